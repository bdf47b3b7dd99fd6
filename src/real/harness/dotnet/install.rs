//! Finds the user's .NET, and compiles the harness with it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::real::harness::{excerpt, folder_with, output_of, program};

/// Each framework's name, and what people call it.
const RUNTIME: (&str, &str) = ("Microsoft.NETCore.App", ".NET");
const ASP_NET: (&str, &str) = ("Microsoft.AspNetCore.App", "ASP.NET Core");
const SOURCES: [(&str, &str); 9] = [
    ("Harness.cs", include_str!("Harness.cs")),
    ("ThreadPoolGovernor.cs", include_str!("../../../../governor/ThreadPoolGovernor.cs")),
    ("Clock.cs", include_str!("Clock.cs")),
    ("Plan.cs", include_str!("Plan.cs")),
    ("Records.cs", include_str!("Records.cs")),
    ("PoolEvents.cs", include_str!("PoolEvents.cs")),
    ("Jobs.cs", include_str!("Jobs.cs")),
    ("Io.cs", include_str!("Io.cs")),
    ("Kestrel.cs", include_str!("Kestrel.cs")),
];
const INSTALL: &str = "install the .NET SDK from https://dotnet.microsoft.com/download, and put \
                       `dotnet` on the PATH or its folder in DOTNET_ROOT";

pub struct Install {
    pub program: PathBuf,
    /// The runtime, and then ASP.NET Core if it is wanted.
    pub frameworks: Vec<Framework>,
}

pub struct Framework {
    pub name: &'static str,
    title: &'static str,
    pub version: String,
    libraries: PathBuf,
}

impl Install {
    /// The newest frameworks of this major version.
    pub fn find(major: u32, with_kestrel: bool) -> Result<Self> {
        let program = program("DOTNET_ROOT", "", "dotnet");
        let listing = output_of(&program, "--list-runtimes", INSTALL)?;
        let find = |(name, title): (&'static str, &'static str)| {
            let lines = listing.lines().filter_map(|line| line.strip_prefix(name));
            let all: Vec<(&str, PathBuf)> = lines.filter_map(version_and_folder).collect();
            let found = all.iter().rfind(|(version, _)| version.starts_with(&format!("{major}.")));
            let (version, libraries) = found.cloned().ok_or_else(|| {
                let versions: Vec<&str> = all.iter().map(|(version, _)| *version).collect();
                Diagnostic::input(
                    format!(
                        "`pool.version` asks for {title} {major}, which is not installed: {} has [{}]",
                        program.display(),
                        versions.join(", ")
                    ),
                    format!(
                        "install {title} {major} from https://dotnet.microsoft.com/download, or choose \
                         another with --set pool.version=N"
                    ),
                )
            })?;
            Ok(Framework { name, title, version: version.to_owned(), libraries })
        };
        let wanted = [RUNTIME].into_iter().chain(with_kestrel.then_some(ASP_NET));
        Ok(Self { frameworks: wanted.map(find).collect::<Result<_>>()?, program })
    }

    /// `ASP.NET Core 8.0.15 on .NET 8.0.15`.
    pub fn title(&self) -> String {
        let title = |one: &Framework| format!("{} {}", one.title, one.version);
        self.frameworks.iter().rev().map(title).collect::<Vec<_>>().join(" on ")
    }

    /// The harness's assembly in the cache folder, compiled if it is not there yet.
    pub fn harness(&self) -> Result<PathBuf> {
        let mut sources = DefaultHasher::new();
        (SOURCES, self.title()).hash(&mut sources);
        let cache = dirs::cache_dir().ok_or_else(|| {
            Diagnostic::input("there is no cache folder for the .NET harness", "set HOME")
        })?;
        let version = &self.frameworks[0].version;
        let folder = cache.join(format!("threadpool-sim/{version}-{:x}", sources.finish()));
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
        let files =
            self.frameworks.iter().flat_map(|one| one.libraries.read_dir()).flatten().flatten();
        let is_managed = |name: &str| {
            let is_ours =
                ["System.", "Microsoft.AspNetCore.", "Microsoft.Extensions.", "netstandard."];
            is_ours.iter().any(|start| name.starts_with(start))
                && name.ends_with(".dll")
                && !name.contains("Native")
        };
        let libraries = files.filter(|file| is_managed(&file.file_name().to_string_lossy()));
        // Too many for a command line on Windows.
        let references: String =
            libraries.map(|file| format!("-r:\"{}\"\n", file.path().display())).collect();
        let list = build_folder.join("references");
        std::fs::write(&list, references)
            .map_err(|source| Diagnostic::unwritable(&list, &source))?;
        let output = Command::new(&self.program)
            .arg(sdk.join("Roslyn/bincore/csc.dll"))
            .args(["-nologo", "-noconfig", "-optimize", "-langversion:9", "-out:Harness.dll"])
            .arg("@references")
            .args((self.frameworks.len() > 1).then_some("-define:KESTREL"))
            .args(SOURCES.map(|(name, _)| name))
            .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
            .env("TMPDIR", build_folder)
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
