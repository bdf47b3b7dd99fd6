//! `sim new`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::console;
use super::scenario_args::for_command;
use super::sketch::Sketch;
use crate::diagnostic::{Result, suggest};
use crate::output::Output;
use crate::policy::Policies;
use crate::{Diagnostic, Document, Model};

/// The name and text of each file in `scenarios/`.
const SHIPPED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

#[derive(clap::Args)]
pub struct Args {
    /// A shipped example. Without one, the flags below make the scenario, or else a starter
    example: Option<String>,
    /// List the examples
    #[arg(long, exclusive = true)]
    list: bool,
    /// The file to write, or - for standard output [default: <example>.toml or scenario.toml]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    /// The pool, as in dotnet:min_threads=200,version=8
    #[arg(long, value_name = "SPEC", conflicts_with = "example")]
    policy: Option<String>,
    #[command(flatten)]
    sketch: Sketch,
}

pub fn execute(args: &Args, policies: &Policies) -> Result<ExitCode> {
    if args.list {
        return list().map(|()| ExitCode::SUCCESS);
    }
    let mut logs = Vec::new();
    let (name, text) = match &args.example {
        Some(_) if !args.sketch.is_empty() => {
            let cause = "an example cannot be combined with flags that describe a scenario";
            return Err(Diagnostic::input(cause, "to name the new file, use --out FILE"));
        }
        Some(name) => example(name)?,
        None => {
            let starter = args.sketch.starter();
            let text = starter.as_ref().unwrap_or(&args.sketch).toml(args.policy.as_deref())?;
            let document = Document::from_toml(&text, "command-line")?;
            console::advise(&Model::resolve(&document, policies)?);
            logs = document.logs_read();
            ("scenario", text)
        }
    };
    let path = args.out.clone().unwrap_or_else(|| format!("{name}.toml").into());
    if path == Path::new("-") {
        console::print(text.trim_end())?;
    } else {
        write(&path, &text, &logs, args.force)?;
        console::say(&format!(
            "Wrote {}. `sim check` explains it, and `sim run` simulates it.",
            path.display()
        ))?;
    }
    Ok(ExitCode::SUCCESS)
}

pub fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    SHIPPED.iter().filter_map(|(file, text)| Some((file.strip_suffix(".toml")?, *text)))
}

fn example(given: &str) -> Result<(&'static str, String)> {
    let found = examples().find(|(name, _)| *name == given.trim_end_matches(".toml"));
    found.map(|(name, text)| (name, text.to_owned())).ok_or_else(|| {
        let names: Vec<&str> = examples().map(|(name, _)| name).collect();
        let remedy = format!("{}. To name a new file, use --out FILE", suggest(given, &names));
        Diagnostic::input(format!("there is no example `{given}`"), remedy)
    })
}

fn list() -> Result<()> {
    let width = examples().map(|(name, _)| name.len()).max().unwrap_or_default();
    examples().try_for_each(|(name, text)| {
        let scenario = Document::from_toml(text, name)?.to_json();
        let description = scenario["description"].as_str().unwrap_or_default();
        console::print(&format!("{name:width$}  {description}"))
    })
}

/// Writes the scenario, and beside it the shipped data files that it mentions.
fn write(path: &Path, text: &str, logs: &[PathBuf], force: bool) -> Result<()> {
    let name = path.file_name().and_then(|name| name.to_str()).filter(|_| !path.is_dir());
    let name = name.ok_or_else(|| {
        Diagnostic::input(
            format!("{} is no name for a file", path.display()),
            "write --out my.toml",
        )
    })?;
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    let data = SHIPPED.iter().filter(|(file, _)| !file.ends_with(".toml") && text.contains(file));
    // A scenario is no result, so the rule for files that exist is the one below.
    let mut output = for_command(Output::shared(folder)?, true);
    output.protect(logs);
    for (name, text) in data.copied().chain([(name, text)]) {
        let path = folder.join(name);
        output.write(name, |file| file.write_all(text.as_bytes()))?;
        let exists = path.symlink_metadata().is_ok();
        if !force && exists && !std::fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            let remedy = "choose another place with --out, or replace it with --force";
            return Err(Diagnostic::input(format!("{} exists already", path.display()), remedy));
        }
    }
    output.commit()
}
