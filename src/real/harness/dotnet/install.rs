//! Finds the user's .NET, and compiles the harness with it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::real::harness::{excerpt, folder_with, output_of, program};

pub const FRAMEWORK: &str = "Microsoft.NETCore.App";
const SOURCES: [(&str, &str); 6] = [
    ("Harness.cs", include_str!("Harness.cs")),
    ("Clock.cs", include_str!("Clock.cs")),
    ("Plan.cs", include_str!("Plan.cs")),
    ("Records.cs", include_str!("Records.cs")),
    ("PoolEvents.cs", include_str!("PoolEvents.cs")),
    ("Jobs.cs", include_str!("Jobs.cs")),
];
const REFERENCES: [&str; 6] =
    ["Private.CoreLib", "Runtime", "Collections", "Console", "Linq", "Threading"];
const INSTALL: &str = "install the .NET SDK from https://dotnet.microsoft.com/download, and put \
                       `dotnet` on the PATH or its folder in DOTNET_ROOT";

pub struct Install {
    pub program: PathBuf,
    /// Of the runtime, in full.
    pub version: String,
    libraries: PathBuf,
}

impl Install {
    /// The newest runtime of this major version.
    pub fn find(major: u32) -> Result<Self> {
        let program = program("DOTNET_ROOT", "", "dotnet");
        let listing = output_of(&program, "--list-runtimes", INSTALL)?;
        let lines = listing.lines().filter_map(|line| line.strip_prefix(FRAMEWORK));
        let runtimes: Vec<(&str, PathBuf)> = lines.filter_map(version_and_folder).collect();
        match runtimes.iter().rfind(|(version, _)| version.starts_with(&format!("{major}."))) {
            Some((version, libraries)) => {
                Ok(Self { program, version: (*version).to_owned(), libraries: libraries.clone() })
            }
            None => {
                let versions: Vec<&str> = runtimes.iter().map(|(version, _)| *version).collect();
                Err(Diagnostic::input(
                    format!(
                        "`pool.version` asks for .NET {major}, which is not installed: {} has [{}]",
                        program.display(),
                        versions.join(", ")
                    ),
                    format!("install .NET {major}, or choose another with --set pool.version=N"),
                ))
            }
        }
    }

    /// The harness's assembly in the cache folder, compiled if it is not there yet.
    pub fn harness(&self) -> Result<PathBuf> {
        let mut sources = DefaultHasher::new();
        SOURCES.hash(&mut sources);
        let cache = dirs::cache_dir().ok_or_else(|| {
            Diagnostic::input("there is no cache folder for the .NET harness", "set HOME")
        })?;
        let folder = cache.join(format!("threadpool-sim/{}-{:x}", self.version, sources.finish()));
        let assembly = folder.join("Harness.dll");
        if !assembly.is_file() {
            let build_folder = folder_with(&SOURCES)?;
            self.compile(build_folder.path())?;
            let store = || {
                std::fs::create_dir_all(&folder)?;
                let staged = tempfile::NamedTempFile::new_in(&folder)?.into_temp_path();
                std::fs::copy(build_folder.path().join("Harness.dll"), &staged)?;
                Ok(staged.persist(&assembly)?)
            };
            store().map_err(|source| Diagnostic::unwritable(&assembly, &source))?;
        }
        Ok(assembly)
    }

    /// Calls the SDK's compiler on the runtime's own libraries. A project would need a package for
    /// any version but the SDK's, and would leave build servers running.
    fn compile(&self, build_folder: &Path) -> Result<()> {
        let sdks = output_of(&self.program, "--list-sdks", INSTALL)?;
        let (_, sdk) =
            sdks.lines().filter_map(version_and_folder).next_back().ok_or_else(|| {
                Diagnostic::failed(".NET is installed without an SDK").with_help(INSTALL)
            })?;
        let reference =
            |name| format!("-r:{}", self.libraries.join(format!("System.{name}.dll")).display());
        let output = Command::new(&self.program)
            .arg(sdk.join("Roslyn/bincore/csc.dll"))
            .args(["-nologo", "-noconfig", "-optimize", "-langversion:9", "-out:Harness.dll"])
            .args(REFERENCES.map(reference))
            .args(SOURCES.map(|(name, _)| name))
            .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
            .current_dir(build_folder)
            .output();
        let cause = match output {
            Ok(output) if output.status.success() => return Ok(()),
            Ok(output) => excerpt(&[output.stdout, output.stderr].concat()),
            Err(error) => error.to_string(),
        };
        Err(Diagnostic::failed(format!("cannot compile the harness with {}", sdk.display()))
            .with_details(cause))
    }
}

/// Reads `8.0.15 [/usr/share/dotnet/sdk]`.
fn version_and_folder(line: &str) -> Option<(&str, PathBuf)> {
    let (version, parent) = line.trim().strip_suffix(']')?.split_once(" [")?;
    Some((version, Path::new(parent).join(version)))
}
