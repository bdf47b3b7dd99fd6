//! A folder of results. Every file is written in full before any of them replaces an earlier one,
//! and only results of `sim` are replaced or removed.

use std::fs::{File, TryLockError};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;

use super::authorship;
use super::draw::Picture;
use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::report::format::is_control;

pub struct Output {
    folder: PathBuf,
    /// The folder itself, so that the lock needs no file. Absent where folders cannot be opened.
    lock: Option<File>,
    /// The files that the command reads, with their links resolved.
    inputs: Vec<PathBuf>,
    /// Whether files that are no results may be replaced.
    pub force: bool,
    /// Runs the replacing. A program can put off its signals here, which a library must not.
    pub shield: fn(&mut dyn FnMut()),
    staged: Vec<(PathBuf, AtomicWriteFile)>,
    outdated: Vec<PathBuf>,
}

impl Output {
    /// As [`Output::shared`], and keeps other commands out until it is dropped.
    pub fn create(folder: &Path) -> Result<Self> {
        let output = Self::shared(folder)?;
        // Some cluster file systems have no locks, which is no reason to stop.
        if let Some(Err(TryLockError::WouldBlock)) = output.lock.as_ref().map(File::try_lock) {
            return Err(Diagnostic::input(
                format!("another command is writing its results to {}", folder.display()),
                "wait for it, or choose another folder with --out",
            ));
        }
        Ok(output)
    }

    /// Creates the folder and makes sure that it can be written to.
    pub fn shared(folder: &Path) -> Result<Self> {
        let probe = || AtomicWriteFile::open(folder.join("probe"))?.discard();
        std::fs::create_dir_all(folder).and_then(|()| probe()).map_err(|error| {
            Diagnostic::input(
                format!("cannot write results to {}: {error}", folder.display()),
                "choose another folder with --out",
            )
        })?;
        Ok(Self {
            folder: folder.to_owned(),
            lock: File::open(folder).ok(),
            inputs: Vec::new(),
            force: false,
            shield: |replace| replace(),
            staged: Vec::new(),
            outdated: Vec::new(),
        })
    }

    /// Waits until no other command writes to a shared folder, and then keeps them out.
    pub fn wait_for_turn(&self) {
        let _ = self.lock.as_ref().map(File::lock);
    }

    /// A folder below this one, under the same rules.
    pub fn subfolder(&self, name: &str) -> Result<Self> {
        let mut below = Self::create(&self.folder.join(name))?;
        (below.inputs, below.force, below.shield) = (self.inputs.clone(), self.force, self.shield);
        Ok(below)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Names files that the command reads. Nothing replaces or removes them.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) {
        self.inputs.extend(inputs.into_iter().flat_map(std::fs::canonicalize));
    }

    /// Refuses now the files that would be refused once they are written, which spares a long wait.
    pub fn check(&self, names: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<()> {
        let check = |path: PathBuf| self.may_replace(&path, authorship::is_result);
        names.into_iter().map(|name| self.folder.join(name)).try_for_each(check)
    }

    /// Stages a file. `name` may lie in a subfolder.
    pub fn write(
        &mut self,
        name: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.check([name])?;
        self.stage(name, fill)
    }

    pub fn json(&mut self, name: &str, value: &impl serde::Serialize) -> Result<()> {
        self.write(name, |file| {
            // JSON may hold some control characters as they are. Escaped, they read back the same.
            for c in serde_json::to_string_pretty(value)?.chars() {
                match c != '\n' && is_control(c) {
                    true => write!(file, "\\u{:04x}", u32::from(c))?,
                    false => write!(file, "{c}")?,
                }
            }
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
        let header: Vec<&str> = header.iter().map(AsRef::as_ref).collect();
        self.may_replace(&self.folder.join(name), |path| {
            authorship::is_result(path) || authorship::has_header(path, &header)
        })?;
        self.stage(name, |file| {
            let mut writer = csv::Writer::from_writer(file);
            writer.write_record(header)?;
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

    /// Marks a result that an earlier command may have left, and that would not match the new ones.
    pub fn outdate(&mut self, name: &str) {
        self.outdated.push(self.folder.join(name));
    }

    /// Puts the staged files in place, and removes the outdated ones that they do not replace.
    pub fn commit(&mut self) -> Result<()> {
        let mut outdated = std::mem::take(&mut self.outdated);
        outdated.retain(|path| {
            let is_replaced = self.staged.iter().any(|(new, _)| new == path);
            !is_replaced && authorship::is_result(path) && !self.is_input(path)
        });
        let mut result = Ok(());
        (self.shield)(&mut || result = self.replace(&outdated));
        result
    }

    fn replace(&mut self, outdated: &[PathBuf]) -> Result<()> {
        for (path, file) in self.staged.drain(..) {
            file.commit().map_err(|source| Diagnostic::unwritable(&path, &source))?;
        }
        outdated.iter().try_for_each(|path| {
            std::fs::remove_file(path).map_err(|source| Diagnostic::unwritable(path, &source))
        })
    }

    fn stage(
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

    fn may_replace(&self, path: &Path, is_result: impl Fn(&Path) -> bool) -> Result<()> {
        if self.is_input(path) {
            return Err(Diagnostic::input(
                format!("{} is an input of this command, and would be replaced", path.display()),
                "choose another place with --out",
            ));
        }
        let is_taken = path.symlink_metadata().is_ok() && !path.is_dir();
        if is_taken && !self.force && !is_result(path) {
            return Err(Diagnostic::input(
                format!("{} is not a result of sim, and would be replaced", path.display()),
                "move it, choose another folder with --out, or replace it with --force",
            ));
        }
        Ok(())
    }

    fn is_input(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.inputs.contains(&path))
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        // Closing is not enough while another thread starts a process, which shares the handle.
        let _ = self.lock.as_ref().map(File::unlock);
    }
}
