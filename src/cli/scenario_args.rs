//! The arguments that the commands share.

use std::path::{Path, PathBuf};

use super::{console, signals};
use crate::diagnostic::Result;
use crate::experiment::Options;
use crate::output::Output;
use crate::policy::Policies;
use crate::report::format::shell_command;
use crate::scenario::shipped::examples;
use crate::{Diagnostic, Document, limits};

#[derive(clap::Args)]
pub struct Common {
    /// Override one scenario key, such as pool.min_threads=200 or workload.api.arrivals.rate=50
    #[arg(long = "set", value_name = "KEY=VALUE")]
    pub sets: Vec<String>,
    /// The (first) random seed [default: the scenario's]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    /// The folder for the results [default: results/<name>, in a subfolder for commands but `run`]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Replace files in that folder even if sim did not write them
    #[arg(long)]
    pub force: bool,
}

impl Common {
    pub fn options(&self, specs: &[String]) -> Result<Options> {
        let mut options = specs.iter().fold(Options::default(), |all, spec| all.policy(spec));
        for assignment in &self.sets {
            let (key, value) = assignment.split_once('=').ok_or_else(|| {
                Diagnostic::input(
                    format!("--set {assignment} has no value"),
                    "write KEY=VALUE, as in pool.min_threads=200",
                )
            })?;
            options = options.set(key, value);
        }
        Ok(self.seed.iter().fold(options, |options, seed| options.set("seed", &seed.to_string())))
    }

    /// `written` on the pool `spec`, if one is given, with the overrides.
    pub fn apply(
        &self,
        written: &Document,
        spec: &Option<String>,
        policies: &Policies,
    ) -> Result<Document> {
        let options = self.options(spec.as_slice())?;
        options.warnings(written, policies).iter().for_each(|warning| console::warn(warning));
        options.apply_once(written)
    }

    /// `--policy`, `--set` and `--seed` as they were given. `--out` is left out, so that a report's
    /// bytes do not depend on its folder.
    pub fn words(&self, specs: &[String]) -> Vec<String> {
        let flags = specs.iter().map(|spec| ("--policy", spec.clone()));
        let flags = flags.chain(self.sets.iter().map(|set| ("--set", set.clone())));
        let flags = flags.chain(self.seed.map(|seed| ("--seed", seed.to_string())));
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }

    /// The command line that reproduces a result.
    pub fn command(
        &self,
        subcommand: &str,
        scenarios: &[PathBuf],
        specs: &[String],
        runs: u32,
    ) -> String {
        let mut words = vec![program(), subcommand.to_owned()];
        words.extend(scenarios.iter().map(|path| path_word(path)).chain(self.words(specs)));
        shell_command(&[words, vec!["--runs".to_owned(), runs.to_string()]].concat())
    }

    /// `--out`, or else `results/<name>/<command>`. `command` is empty for `run`.
    pub fn folder(&self, name: &str, command: &str) -> PathBuf {
        let default =
            || Path::new("results").join(folder_name(name)).join(command).components().collect();
        self.out.clone().unwrap_or_else(default)
    }

    /// Opens that folder.
    pub fn output(&self, name: &str, command: &str) -> Result<Output> {
        Ok(for_command(Output::create(&self.folder(name, command))?, self.force))
    }
}

/// Gives `output` what only a command has: `--force`, and a say over signals.
pub fn for_command(mut output: Output, force: bool) -> Output {
    (output.force, output.shield) = (force, signals::postpone);
    output
}

/// One scenario file under one policy.
#[derive(clap::Args)]
pub struct OneScenario {
    /// A scenario file, or the summary.json of an earlier run
    scenario: PathBuf,
    /// Replace the scenario's pool, as in dotnet:min_threads=200,version=8
    #[arg(long, value_name = "SPEC")]
    policy: Option<String>,
    #[command(flatten)]
    pub common: Common,
}

impl OneScenario {
    pub fn load(&self, policies: &Policies) -> Result<Document> {
        self.common.apply(&load(&self.scenario)?, &self.policy, policies)
    }

    /// The scenario as it is written, and what is to be changed in it.
    pub fn load_apart(&self) -> Result<(Document, Options)> {
        Ok((load(&self.scenario)?, self.common.options(self.policy.as_slice())?))
    }
}

/// Loads a scenario, and says how to get a shipped example that is not here.
pub fn load(path: &Path) -> Result<Document> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if !path.exists() && examples().any(|(example, _)| example == name) {
        let remedy = format!("`sim new {name}` writes the shipped example, as {name}.toml");
        return Err(Diagnostic::input(
            format!("cannot read {}: no such file", path.display()),
            remedy,
        ));
    }
    Document::read(path)
}

/// The name that this program was called by.
pub fn program() -> String {
    let path = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    path.file_stem().unwrap_or_default().display().to_string()
}

/// A path as an argument, which will not be taken for a flag.
pub fn path_word(path: &Path) -> String {
    match path.display().to_string() {
        like_a_flag if like_a_flag.starts_with('-') => format!("./{like_a_flag}"),
        path => path,
    }
}

/// Parses `--runs`.
pub fn runs_parser() -> impl clap::builder::TypedValueParser<Value = u32> {
    clap::value_parser!(u32).range(1..=i64::from(limits::RUNS))
}

/// A scenario's name as one harmless part of a path.
fn folder_name(name: &str) -> String {
    let harmless = |c: char| if c.is_alphanumeric() || "-_. ".contains(c) { c } else { '_' };
    let name: String = name.chars().take(60).map(harmless).collect();
    match name.trim_matches(['.', ' ']) {
        "" => "scenario".to_owned(),
        device if is_device(device) => format!("_{device}"),
        trimmed => trimmed.to_owned(),
    }
}

/// Whether Windows keeps the name for a device, which it does with any extension.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name).trim_end().to_ascii_uppercase();
    let port = stem.strip_suffix(char::is_numeric);
    matches!(&*stem, "CON" | "PRN" | "AUX" | "NUL") || matches!(port, Some("COM" | "LPT"))
}
