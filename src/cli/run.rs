//! `sim run`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use super::console;
use super::destination::Destination;
use super::observed_args::ObservedArgs;
use super::scenario_args::{
    Common, files_read, for_sharing, load, path_word, program, runs_parser,
};
use super::sketch::Sketch;
use super::target::{Targets, exit_code};
use crate::diagnostic::Result;
use crate::metrics::{Measure, Target};
use crate::policy::Policies;
use crate::present::explanation::Explanation;
use crate::present::folder::Output;
use crate::present::format;
use crate::present::run::{self as report, Report, tables, verdict};
use crate::simulate::Trace;
use crate::simulate::world::Keep;
use crate::study::{Checked, Cliff, Replications, Unknowns};
use crate::{Diagnostic, Document, Model, limits, present};

#[derive(clap::Args)]
pub struct Args {
    /// A scenario file, or the summary.json of an earlier run. Or describe the work with flags
    scenario: Option<PathBuf>,
    /// Replace the scenario's pool, as in dotnet:min_threads=200,version=8
    #[arg(long, value_name = "SPEC")]
    policy: Option<String>,
    #[command(flatten)]
    pub common: Common,
    /// Repeat on N seeds, and report medians with ranges [default: 1, or 20 to judge a target]
    #[arg(long, value_name = "N", value_parser = runs_parser())]
    runs: Option<u32>,
    /// Print the classic `Time | Threads | Running | Pending` table
    #[arg(long)]
    table: bool,
    /// Also say how each pool grew and shrank
    #[arg(long)]
    growth: bool,
    /// Write tasks.csv, with a row for each task
    #[arg(long)]
    tasks: bool,
    /// Write trace.json, with a track for each thread, to open in Perfetto
    #[arg(long)]
    perfetto: bool,
    /// Draw no charts, and write no report.html
    #[arg(long)]
    no_charts: bool,
    /// Keep the scenario's earlier results, and write these into results/<name>-after
    #[arg(long)]
    keep: bool,
    #[command(flatten)]
    targets: Targets,
    #[command(flatten)]
    sketch: Sketch,
    #[command(flatten)]
    observed: ObservedArgs,
}

pub fn execute(args: &Args, policies: &Policies) -> Result<ExitCode> {
    let written = match &args.scenario {
        Some(path) if args.sketch.is_empty() => load(path)?,
        Some(_) => {
            let cause = "a scenario file cannot be combined with flags that describe a scenario";
            return Err(Diagnostic::input(
                cause,
                "change the file with --set, as in machine.cores=4",
            ));
        }
        None => args.sketch.document()?,
    };
    let document = args.common.apply(&written, &args.policy, policies)?;
    let model = Model::new(&document, policies)?;
    Unknowns::check(&document, &model, policies)?;
    console::advise(&model);
    let targets = args.targets.parse(&model)?;
    let observed = args.observed.read(&model)?;
    let mut output = args.output(&document, &model)?;

    let count = args.runs(&written, !targets.is_empty());
    let runs = simulate(&model, count, Keep { tasks: args.tasks, ..Keep::ACCOUNT })?;
    let cliff = (count == 1).then(|| Cliff::near(&model, runs.first())).flatten();
    present::run::files::write_tables(&mut output, "", &model, &runs, args.tasks)?;
    let rows = runs.runs().iter().map(|run| (Vec::new(), run.seed, &run.summary));
    present::run::runs_csv::write(
        &mut output,
        &[""; 0],
        &Measure::of_experiments(&model.scenario),
        rows,
    )?;
    // Changes are tried on just what the command to try will read.
    let source =
        if args.scenario.is_some() { document } else { document.as_stored(&model.in_full) };
    let explanation = Explanation::of(&model, &runs, Some((&source, policies)));
    policies.check_controllers()?;
    let summary =
        report::summary_json(&model, &runs, &explanation, cliff.as_ref(), observed.as_ref());
    output.json("summary.json", &summary)?;
    let scenario = args.scenario_words(output.folder());
    let files = files_read(&source).into_iter().chain([output.folder().join("summary.json")]);
    let shared = for_sharing(&scenario, files);
    let mut report = Report {
        command: args.command(&shared, count),
        command_to_try: explanation.command(&program(), &shared),
        ..Report::new(&model, &runs, explanation, cliff.as_ref())
    };
    let mismatch = observed.as_ref().and_then(|observed| observed.warning(&runs));
    report.warnings.extend(mismatch.map(Into::into));
    if !args.no_charts {
        report.figures = report::figures(&model, &runs, observed.as_ref());
        report.diagram = report::diagram(&model, runs.worst(), &report.explanation);
        present::run::files::write_charts(&mut output, "", &report.figures)?;
        output.write("report.html", |file| present::page::run(file, &report))?;
    }
    if args.perfetto {
        write_trace(&mut output, &model, runs.shown())?;
    }
    output.commit()?;

    if args.table {
        tables::classic(&runs).chain([String::new()]).try_for_each(|line| console::print(&line))?;
    }
    report.command_to_try = report.explanation.command(&program(), &scenario);
    print(&report, args.growth)?;
    if let Some(observed) = &observed {
        console::say_list(&observed.sentences(&runs))?;
        console::print("")?;
    }
    let file = |name| output.folder().join(name).display().to_string();
    console::say(&match args.no_charts {
        true => format!("Results: {} and the files beside it", file("summary.json")),
        false => format!(
            "Results: {}, {} and the files beside them",
            file("timeline.png"),
            file("report.html")
        ),
    })?;
    verdict::warnings(&runs, cliff.as_ref()).iter().for_each(|warning| console::warn(warning));
    mismatch.into_iter().for_each(console::warn);
    let summaries: Vec<_> = runs.runs().iter().map(|run| &run.summary).collect();
    let checked = Checked::of(targets, &summaries, (&source, &model, policies));
    checked.sentences().iter().try_for_each(|sentence| console::say(sentence))?;
    Ok(exit_code(checked.is_met()))
}

impl Args {
    fn output(&self, document: &Document, model: &Model) -> Result<Output> {
        let name = format!("{}{}", model.name(), if self.keep { "-after" } else { "" });
        let destination = Destination {
            observed: self.observed.file(),
            is_exact: self.keep,
            ..Destination::new(std::slice::from_ref(document), &name, "")
        };
        let further =
            [("runs.csv", true), ("report.html", !self.no_charts), ("trace.json", self.perfetto)];
        let further =
            further.into_iter().filter_map(|(name, is_written)| is_written.then_some(name));
        let files = present::run::files::files(model, self.tasks, !self.no_charts).chain(further);
        destination.open(&self.common, files)
    }

    /// The arguments that name this scenario to another command.
    fn scenario_words(&self, folder: &Path) -> Vec<String> {
        let Some(path) = &self.scenario else {
            return vec![path_word(&folder.join("summary.json"))];
        };
        let mut words = vec![path_word(path)];
        words.extend(self.common.words(self.policy.as_slice()));
        words
    }

    fn command(&self, scenario: &[String], runs: u32) -> String {
        let mut words = [&[program(), "run".to_owned()], scenario].concat();
        words.extend(self.keep.then(|| "--keep".to_owned()));
        words.extend(["--runs".to_owned(), runs.to_string()]);
        format::shell_command(&words)
    }

    fn runs(&self, scenario: &Document, has_targets: bool) -> u32 {
        let judging = (has_targets && self.common.seed.is_none()).then_some(Target::RUNS);
        // One stored run is repeated as it was, unless it is to meet a new target.
        let stored =
            scenario.stored_runs().filter(|runs| *runs > 1 || self.targets.target.is_empty());
        self.runs.or(stored).or(judging).unwrap_or(1)
    }
}

/// Replicates with a progress bar.
pub fn simulate(model: &Model, runs: u32, keep: Keep) -> Result<Replications> {
    const TICKS_PER_RUN: f64 = 1e6;
    let bar = console::progress(u64::from(runs) * TICKS_PER_RUN as u64, "Simulating");
    Replications::simulate(model, runs, keep, &|share| bar.inc((share * TICKS_PER_RUN) as u64))
}

fn write_trace(output: &mut Output, model: &Model, runs: &Replications) -> Result<()> {
    let trace = Trace::of(model, runs.first());
    if trace.end.as_secs_f64() < 0.999_999 * runs.first().summary.duration_s {
        console::warn(&format!(
            "trace.json ends at {}, where it reached the limit of {} steps. Shorten the run or lighten its load.",
            format::seconds(trace.end.as_secs_f64()),
            format::number(limits::TRACE_SLICES as f64)
        ));
    }
    output.write("trace.json", |file| present::run::trace::write(file, model, runs, &trace))
}

fn print(report: &Report, has_details: bool) -> Result<()> {
    report.headline.iter().try_for_each(|headline| console::say(&format!("{headline}.")))?;
    console::say(&format!("{}: {}", report.title, report.setting))?;
    for part in report.explanation.parts.iter().filter(|part| has_details || !part.is_detail) {
        console::print(&format!("\n{}", part.heading))?;
        console::say_list(&part.sentences)?;
        if let Some(command) = report.command_to_try.as_ref().filter(|_| part.leads_to_command) {
            // It is never wrapped, so that it can be pasted.
            console::print(&format!("\n    {}", format::plain(command)))?;
        }
    }
    let tables: Vec<String> =
        report.totals.iter().map(|table| table.for_terminal(console::width())).collect();
    console::print(&format!("\n{}\n", tables.join("\n\n")))
}
