//! A folder of results. Every file is written in full before any of them replaces an earlier one.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::draw::Picture;
use crate::Diagnostic;
use crate::diagnostic::Result;

pub struct Output {
    folder: PathBuf,
    staged: Vec<(PathBuf, AtomicWriteFile)>,
    outdated: Vec<PathBuf>,
}

impl Output {
    /// Creates the folder and makes sure that it can be written to.
    pub fn create(folder: &Path) -> Result<Self> {
        let probe = || AtomicWriteFile::open(folder.join("probe"))?.discard();
        std::fs::create_dir_all(folder).and_then(|()| probe()).map_err(|error| {
            Diagnostic::input(
                format!("cannot write results to {}: {error}", folder.display()),
                "choose another folder with --out",
            )
        })?;
        Ok(Self { folder: folder.to_owned(), staged: Vec::new(), outdated: Vec::new() })
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Stages a file. `name` may lie in a subfolder.
    pub fn write(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let path = self.folder.join(name);
        let stage = || {
            std::fs::create_dir_all(path.parent().unwrap_or(&self.folder))?;
            if path.is_dir() {
                return Err(io::ErrorKind::IsADirectory.into());
            }
            let mut writer = BufWriter::new(AtomicWriteFile::open(&path)?);
            fill(&mut writer)?;
            writer.into_inner().map_err(io::IntoInnerError::into_error)
        };
        let file = stage().map_err(|source| Diagnostic::unwritable(&path, &source))?;
        self.staged.push((path, file));
        Ok(())
    }

    pub fn json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        self.write(name, |file| {
            serde_json::to_writer_pretty(&mut *file, value)?;
            writeln!(file)
        })
    }

    /// Stages a CSV file. Users' text must have been through [`cell`](crate::report::format::cell).
    pub fn csv<R>(
        &mut self,
        name: &str,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = R>,
    ) -> Result<()>
    where
        R: IntoIterator<Item = String>,
    {
        self.write(name, |file| {
            let mut writer = csv::Writer::from_writer(file);
            writer.write_record(header.iter().map(AsRef::as_ref))?;
            rows.into_iter().try_for_each(|row| writer.write_record(row))?;
            writer.flush()
        })
    }

    /// Stages `stem.png` and `stem.svg`.
    pub fn picture(&mut self, stem: &str, picture: &Picture) -> Result<()> {
        let png = picture.png()?;
        self.write(&format!("{stem}.png"), |file| file.write_all(&png))?;
        self.write(&format!("{stem}.svg"), |file| file.write_all(picture.svg().as_bytes()))
    }

    /// Marks a file that an earlier command may have left, and that would not match the new ones.
    pub fn outdate(&mut self, name: &str) {
        self.outdated.push(self.folder.join(name));
    }

    /// Puts the staged files in place, and removes the outdated ones that they do not replace.
    pub fn commit(&mut self) -> Result<()> {
        self.outdated
            .retain(|path| path.is_file() && self.staged.iter().all(|(new, _)| new != path));
        for (path, file) in self.staged.drain(..) {
            file.commit().map_err(|source| Diagnostic::unwritable(&path, &source))?;
        }
        let remove = |path: PathBuf| {
            std::fs::remove_file(&path).map_err(|source| Diagnostic::unwritable(&path, &source))
        };
        self.outdated.drain(..).try_for_each(remove)
    }
}
