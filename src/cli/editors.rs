//! `sim completions` and `sim schema`: what shells and editors need.

use std::process::ExitCode;

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, console};
use crate::diagnostic::Result;
use crate::policy::Policies;

pub fn completions(shell: Shell) -> Result<ExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "sim", &mut script);
    console::print(String::from_utf8_lossy(&script).trim_end()).map(|()| ExitCode::SUCCESS)
}

pub fn schema(policies: &Policies) -> Result<ExitCode> {
    console::print(&format!("{:#}", policies.schema())).map(|()| ExitCode::SUCCESS)
}
