//! `sim compare`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use rayon::prelude::*;

use super::console;
use super::scenario_args::{Common, load, runs_parser};
use crate::experiment::{Comparison, Contender};
use crate::policy::Policies;
use crate::report::compare::{Report, Table};
use crate::report::format;
use crate::report::run::tables;
use crate::{Document, Error, Model, Result, limits};

/// Set beside the scenario's own pool when neither `--policy` nor a `[[variant]]` names any.
const DEFAULT_POLICIES: [&str; 4] = ["dotnet", "adaptive", "tomcat", "thread-per-task"];

#[derive(clap::Args)]
pub struct Args {
    /// Scenario files
    #[arg(required = true, value_name = "SCENARIO")]
    scenarios: Vec<PathBuf>,
    /// A pool to compare, as in dotnet:min_threads=200. The first of several is the baseline; one
    /// alone meets the scenario's pool [default: the scenario's variants, or else a standard set]
    #[arg(long, value_name = "SPEC")]
    policy: Vec<String>,
    /// Seeds for each contender
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = runs_parser())]
    runs: u32,
    #[command(flatten)]
    common: Common,
}

pub fn execute(args: &Args, policies: &Policies) -> Result<ExitCode> {
    let mut fields = Vec::new();
    let mut compared = 0;
    for path in &args.scenarios {
        let documents = documents(args, path, policies)?;
        compared += documents.len();
        if compared > limits::COMPARED {
            let cause =
                format!("scenarios times contenders pass the limit of {}", limits::COMPARED);
            return Err(Error::input(cause, "compare fewer at once, or use `sim sweep`"));
        }
        fields.push(contenders(documents, policies)?);
    }
    let name = if let [field] = &fields[..] { field[0].model.name() } else { "scenarios" };
    let mut output = args.common.output(name, "compare")?;
    fields.iter().flat_map(|field| field[0].model.notes()).for_each(|note| console::note(note));
    for Contender { name, model } in fields.iter().flatten() {
        let warn = |warning| console::warn(&format!("{}, {name}: {warning}", model.name()));
        model.warnings().iter().for_each(warn);
    }

    let bar = console::progress(compared as u64 * u64::from(args.runs), "Comparing");
    let run = |field| Comparison::run(field, args.runs, &|| bar.inc(1));
    let comparisons: Vec<Result<_>> = fields.into_par_iter().map(run).collect();
    let comparisons = comparisons.into_iter().collect::<Result<Vec<_>>>()?;
    drop(bar);

    let command = command(args);
    let report = Report::new(&comparisons, &command);
    report.write(&mut output)?;
    output.commit()?;
    print(&report)?;
    let page = output.folder().join("report.html");
    console::say(&format!("Results: {} and the files beside it", page.display()))?;
    Ok(ExitCode::SUCCESS)
}

/// What to compare on one scenario, by name, with the baseline first.
fn documents(args: &Args, path: &Path, policies: &Policies) -> Result<Vec<(String, Document)>> {
    let file = load(path)?;
    let under = |spec: Option<&str>| -> Result<Document> {
        let mut document = file.clone();
        args.common.apply(&mut document, spec)?;
        Ok(document)
    };
    let mut documents = Vec::new();
    for spec in &args.policy {
        documents.push((spec.clone(), under(Some(spec))?));
    }
    if documents.len() > 1 {
        return Ok(documents);
    }
    let written = under(None)?;
    if documents.is_empty() {
        for variant in written.variants()? {
            documents.push((variant.name.clone(), variant.apply(&written)?));
        }
    }
    let own = Model::new(&written, policies)?;
    if documents.is_empty() {
        for name in DEFAULT_POLICIES {
            let mut document = written.clone();
            document.set_policy(name)?;
            if name != own.policy_name() {
                documents.push((name.to_owned(), document));
                continue;
            }
            let standard = Model::new(&document, policies)?;
            if standard.resolved["pool"] != own.resolved["pool"] {
                documents.push((format!("{} with defaults", tables::policy(&standard)), document));
            }
        }
    }
    documents.insert(0, (format!("{} as written", own.policy_name()), written));
    Ok(documents)
}

fn contenders(documents: Vec<(String, Document)>, policies: &Policies) -> Result<Vec<Contender>> {
    let mut contenders: Vec<Contender> = Vec::new();
    for (mut name, document) in documents {
        if contenders.iter().any(|earlier| earlier.name == name) {
            name += &format!(" ({})", contenders.len() + 1);
        }
        contenders.push(Contender { name, model: Model::new(&document, policies)? });
    }
    Ok(contenders)
}

/// The command line without `--out`, so that the report's bytes do not depend on its folder.
fn command(args: &Args) -> String {
    let program = PathBuf::from(std::env::args_os().next().unwrap_or_default());
    let mut words =
        vec![program.file_stem().unwrap_or_default().display().to_string(), "compare".into()];
    words.extend(args.scenarios.iter().map(|path| path.display().to_string()));
    let mut flag = |name: &str, value: String| words.extend([name.to_owned(), value]);
    args.policy.iter().for_each(|spec| flag("--policy", spec.clone()));
    args.common.sets.iter().for_each(|set| flag("--set", set.clone()));
    args.common.seed.iter().for_each(|seed| flag("--seed", seed.to_string()));
    flag("--runs", args.runs.to_string());
    words.iter().map(|word| format::shell_word(word)).collect::<Vec<_>>().join(" ")
}

fn print(report: &Report<'_>) -> Result<()> {
    let block = |heading: &str, sentences: &[String], table: &Table| {
        console::say(heading)?;
        console::print("")?;
        console::say_list(sentences)?;
        console::print(&format!(
            "\n{}\n",
            format::table(&table.header, &table.rows, console::width())
        ))
    };
    for section in &report.sections {
        let heading =
            format!("{}: means ± half their 95% interval; latency covers all tasks", section.name);
        block(&heading, &section.verdict, &section.results)?;
    }
    let heading = "Overall: geometric means of the ratios to the baseline";
    report.overall.iter().try_for_each(|overall| block(heading, &report.verdict, overall))
}
