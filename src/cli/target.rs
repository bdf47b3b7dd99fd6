//! `--target`, which turns a command into a check.

use std::process::ExitCode;

use super::console;
use crate::experiment::{Replications, Target};
use crate::report::target::sentence;
use crate::{Model, Result};

#[derive(clap::Args)]
pub struct Targets {
    /// A condition such as 'latency_p99<500ms', 'api.goodput>=90' or 'rejected<1%'. A miss exits with 3
    #[arg(long = "target", value_name = "CONDITION")]
    target: Vec<String>,
}

impl Targets {
    pub fn parse(&self, model: &Model) -> Result<Vec<Target>> {
        let targets = self.target.iter().map(|text| Target::parse(text, model));
        let targets = targets.collect::<Result<Vec<_>>>()?;
        for target in targets.iter().filter(|target| target.lacks_timeout(model)) {
            console::warn(&format!(
                "--target {} tests nothing, as no task can time out. Give the workload a \
                 timeout, as in timeout = \"5s\".",
                target.text
            ));
        }
        Ok(targets)
    }
}

/// Says how the runs do on each target.
pub fn check(targets: &[Target], runs: &Replications) -> Result<ExitCode> {
    let mut all_met = true;
    for target in targets {
        let judgement = target.judge(runs.runs().iter().map(|run| &run.summary));
        console::say(&format!("Target {}", sentence(target, &judgement)))?;
        all_met &= judgement.met;
    }
    Ok(exit_code(all_met))
}

pub fn exit_code(met: bool) -> ExitCode {
    ExitCode::from(if met { 0 } else { 3 })
}
