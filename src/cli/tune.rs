//! `sim tune`.

use std::process::ExitCode;

use super::console;
use super::scenario_args::{OneScenario, runs_parser};
use super::target::{Targets, exit_code};
use crate::diagnostic::Result;
use crate::experiment::Tuner;
use crate::output;
use crate::policy::Policies;
use crate::report::format::plain;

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
    let (scenario, options) = args.input.load_apart()?;
    let (targets, vary) = (&args.targets.target, args.vary.as_deref());
    let tuner = Tuner::new(&scenario, targets, vary, &options.runs(args.runs), policies)?;
    let mut output = args.input.common.output(tuner.model.name(), "tune")?;
    output.protect(scenario.logs_read());
    output.check(["tune.json", "tune.png", "tune.svg"])?;
    tuner.warnings.iter().for_each(|warning| console::warn(warning));
    console::advise(&tuner.model);

    let counter = console::counter("Tuning");
    let tuning = tuner.run(&|| counter.inc(1))?;
    drop(counter);
    output::tune::write(&mut output, &tuning)?;

    console::say(&tuning.headline())?;
    console::print("")?;
    console::say_list(&tuning.sentences())?;
    for (place, line) in tuning.lines_to_paste() {
        console::print(&format!("\n{place}:\n    {}", plain(&line)))?;
    }
    console::print("")?;
    console::say(&format!(
        "Results: {} and tune.png",
        output.folder().join("tune.json").display()
    ))?;
    Ok(exit_code(tuning.minimum().is_some()))
}
