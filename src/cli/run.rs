//! `sim run`.

use std::path::PathBuf;
use std::process::ExitCode;

use super::console;
use super::observed_args::ObservedArgs;
use super::scenario_args::{Common, load, runs_parser};
use super::sketch::Sketch;
use super::target::{self, Targets};
use crate::diagnostic::Result;
use crate::experiment::{Cliff, Replications};
use crate::metrics::{Measure, Target};
use crate::output;
use crate::policy::Policies;
use crate::report::format;
use crate::report::run::{self as report, tables, verdict};
use crate::world::Keep;
use crate::{Diagnostic, Document, Model};

#[derive(clap::Args)]
pub struct Args {
    /// A scenario file, or the summary.json of an earlier run. Or describe the work with flags
    scenario: Option<PathBuf>,
    /// Replace the scenario's pool, as in dotnet:min_threads=200,version=8
    #[arg(long, value_name = "SPEC")]
    policy: Option<String>,
    #[command(flatten)]
    common: Common,
    /// Repeat on N seeds, and report medians with ranges [default: 1, or 20 to judge a target]
    #[arg(long, value_name = "N", value_parser = runs_parser())]
    runs: Option<u32>,
    /// Print the classic `Time | Threads | Running | Pending` table
    #[arg(long)]
    table: bool,
    /// Write tasks.csv, with a row for each task
    #[arg(long)]
    tasks: bool,
    /// Draw no charts
    #[arg(long)]
    no_charts: bool,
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
    let model = Model::resolve(&document, policies)?;
    console::advise(&model);
    let targets = args.targets.parse(&model)?;
    let observed = args.observed.read(&model)?;
    let mut output = args.common.output(model.name(), "")?;
    output.protect(model.logs().chain(args.observed.file()));
    output.check(output::run::files(&model, args.tasks, !args.no_charts))?;
    output.check(["runs.csv"])?;

    let count = args.runs(&written, !targets.is_empty());
    let runs = simulate(&model, count, Keep { tasks: args.tasks })?;
    let cliff = (count == 1).then(|| Cliff::near(&model, runs.first())).flatten();
    output::run::write_tables(&mut output, "", &model, &runs, args.tasks)?;
    let rows = runs.runs().iter().map(|run| (Vec::new(), run.seed, &run.summary));
    output::runs::write(&mut output, &[""; 0], &Measure::of_experiments(&model.scenario), rows)?;
    let mut summary = report::summary_json(&model, &runs, cliff.as_ref());
    summary.extend(observed.iter().map(|observed| ("observed".into(), observed.to_json(&runs))));
    output.json("summary.json", &summary)?;
    if !args.no_charts {
        output::run::write_charts(&mut output, "", &model, &runs, observed.as_ref())?;
    }
    output.commit()?;

    if args.table {
        tables::classic(&runs).chain([String::new()]).try_for_each(|line| console::print(&line))?;
    }
    print_summary(&model, &runs)?;
    if let Some(observed) = &observed {
        console::say_list(&observed.sentences(&runs))?;
        console::print("")?;
    }
    let main_file =
        output.folder().join(if args.no_charts { "summary.json" } else { "timeline.png" });
    console::say(&format!("Results: {} and the files beside it", main_file.display()))?;
    verdict::warnings(&model, &runs, cliff.as_ref())
        .iter()
        .for_each(|warning| console::warn(warning));
    target::check(&targets, &runs)
}

impl Args {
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

fn print_summary(model: &Model, runs: &Replications) -> Result<()> {
    let first = runs.shown().first();
    let length = format::seconds(first.summary.duration_s);
    let seeds = match runs.runs().len() {
        1 => format!("{length}, seed {}", first.seed),
        count if runs.collapsed_runs() == 0 => {
            format!("{count} runs. In the first ({length}, seed {}):", first.seed)
        }
        count => format!("{count} runs. The story is that of seed {} ({length}).", first.seed),
    };
    if let Some(headline) = verdict::headline(runs) {
        console::say(&format!("{headline}."))?;
    }
    console::say(&format!("{}: {}; {seeds}", model.name(), tables::setting(model)))?;
    console::print("")?;
    console::say_list(&verdict::story(model, runs))?;
    console::print(&format!("\n{}\n", tables::totals(runs, console::width())))
}
