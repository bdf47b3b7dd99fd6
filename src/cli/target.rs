//! `--target`, which turns a command into a check.

use std::process::ExitCode;

use super::console;
use crate::Model;
use crate::diagnostic::Result;
use crate::study::Target;

#[derive(clap::Args)]
pub struct Targets {
    /// A condition such as "latency_p99<500ms", "api.goodput>=90" or "rejected<1%". A miss exits with 3
    /// [default: the scenario's `targets`]
    #[arg(long = "target", value_name = "CONDITION")]
    pub target: Vec<String>,
}

impl Targets {
    pub fn parse(&self, model: &Model) -> Result<Vec<Target>> {
        let targets = Target::parse_all(&self.target, &model.scenario)?;
        Target::warnings(&targets, &model.scenario)
            .iter()
            .for_each(|warning| console::warn(warning));
        Ok(targets)
    }
}

pub fn exit_code(met: bool) -> ExitCode {
    ExitCode::from(if met { 0 } else { 3 })
}
