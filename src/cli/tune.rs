//! `sim tune`.

use std::process::ExitCode;

use super::console;
use super::scenario_args::{OneScenario, runs_parser};
use super::target::{Targets, exit_code};
use crate::experiment::{Axis, Bottleneck, Knob, Trials, Tuner};
use crate::policy::Policies;
use crate::report::format::plain;
use crate::report::tune::Report;
use crate::{Model, Result};

#[derive(clap::Args)]
#[command(mut_arg("target", |target| target.required(true)))]
pub struct Args {
    #[command(flatten)]
    input: OneScenario,
    #[command(flatten)]
    targets: Targets,
    /// The key to tune and its values, cheapest first [default: min_threads, or the policy's equivalent]
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Option<String>,
    /// Seeds for each value. The answer is confirmed on twice as many fresh ones
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = runs_parser())]
    runs: u32,
}

pub fn execute(args: &Args, policies: &Policies) -> Result<ExitCode> {
    let document = args.input.load()?;
    let model = Model::new(&document, policies)?;
    let targets = args.targets.parse(&model)?;
    let knob = match &args.vary {
        Some(text) => Knob::given(Axis::parse(text)?),
        None => Knob::usual(&model)?,
    };
    let mut output = args.input.common.output(model.name(), "tune")?;
    console::advise(&model);

    let counter = console::counter("Tuning");
    let progress = &|| counter.inc(1);
    let tuner =
        Tuner { document: &document, policies, targets: &targets, knob, runs: args.runs, progress };
    let attempts = tuner.search()?;
    let as_written = tuner.judge(&Trials::simulate(&model, 0..args.runs, progress)?);
    let best = attempts.iter().find(|attempt| attempt.passes());
    let report = Report {
        model: &model,
        as_written: &as_written,
        targets: &targets,
        knob: &tuner.knob,
        attempts: &attempts,
        outcome: best.ok_or_else(|| Bottleneck::find(&tuner, &attempts)),
    };
    counter.finish_and_clear();
    report.write(&mut output)?;
    output.commit()?;

    console::say(&report.headline())?;
    console::print("")?;
    console::say_list(&report.sentences())?;
    for (place, line) in report.lines_to_paste() {
        console::print(&format!("\n{place}:\n    {}", plain(&line)))?;
    }
    console::print("")?;
    console::say(&format!(
        "Results: {} and tune.png",
        output.folder().join("tune.json").display()
    ))?;
    Ok(exit_code(best.is_some()))
}
