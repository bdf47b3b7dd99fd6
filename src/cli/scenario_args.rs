//! The arguments that the commands share.

use std::path::{Path, PathBuf};

use super::console;
use super::new::examples;
use crate::policy::dotnet;
use crate::report::Output;
use crate::{Document, Error, Result, limits};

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
}

impl Common {
    /// Applies `policy` first, so that `--set` can adjust it.
    pub fn apply(&self, document: &mut Document, policy: Option<&str>) -> Result<()> {
        let written = policy.map(|_| document.to_json());
        if let Some(spec) = policy {
            document.set_policy(spec)?;
        }
        for assignment in &self.sets {
            let (key, value) = assignment.split_once('=').ok_or_else(|| {
                Error::input(
                    format!("--set {assignment} has no value"),
                    "write KEY=VALUE, as in pool.min_threads=200",
                )
            })?;
            document.set(key, value)?;
        }
        if let Some((spec, written)) = policy.zip(written) {
            warn_of_lost_version(&written["pool"], document, spec);
        }
        self.seed.map_or(Ok(()), |seed| document.set("seed", &seed.to_string()))
    }

    /// Opens `--out`, or else `results/<name>/<command>`. `command` is empty for `run`.
    pub fn output(&self, name: &str, command: &str) -> Result<Output> {
        let default =
            || Path::new("results").join(folder_name(name)).join(command).components().collect();
        Output::create(&self.out.clone().unwrap_or_else(default))
    }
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
    pub fn load(&self) -> Result<Document> {
        let mut document = load(&self.scenario)?;
        self.common.apply(&mut document, self.policy.as_deref())?;
        Ok(document)
    }
}

/// Loads a scenario, and says how to get a shipped example that is not here.
pub fn load(path: &Path) -> Result<Document> {
    let name = path.file_stem().unwrap_or_default().to_string_lossy();
    if !path.exists() && examples().any(|(example, _)| example == name) {
        let remedy = format!("`sim new {name}` writes the shipped example, as {name}.toml");
        return Err(Error::input(format!("cannot read {}: no such file", path.display()), remedy));
    }
    Document::load(path)
}

/// A comparison would credit to a setting what an unnoticed upgrade did.
fn warn_of_lost_version(written_pool: &serde_json::Value, document: &Document, spec: &str) {
    let pool = &document.to_json()["pool"];
    if let Some(version) = written_pool["version"].as_u64()
        && version != u64::from(dotnet::LATEST)
        && pool["policy"] == "dotnet"
        && pool["version"].is_null()
    {
        console::warn(&format!(
            "{} has .NET {version}, but --policy {spec} replaces all of [pool] and runs .NET {}. \
             Add version={version} to keep it.",
            document.path().display(),
            dotnet::LATEST
        ));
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
        trimmed => trimmed.to_owned(),
    }
}
