//! The command line. Only this module prints.

mod check;
mod console;
mod editors;
mod new;
mod observed_args;
mod real;
mod run;
mod scenario_args;
mod sketch;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::policy::Policies;
use crate::{Error, Result};

/// Simulate adaptive thread pools: why they starve, and what to set.
#[derive(Parser)]
#[command(name = "sim", version, max_term_width = 100)]
#[command(
    after_help = "Exit status: 0 done, 2 bad input or usage, 3 a target was not met, 1 anything else."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Simulate a scenario, chart it and explain it
    Run(Box<run::Args>),
    /// Write a commented scenario: a shipped example, or one from a few flags
    New(Box<new::Args>),
    /// Validate a scenario and say what it will do
    Check(check::Args),
    /// Run a scenario on real threads, .NET or Java, beside its prediction
    Real(real::Args),
    /// Print the JSON Schema of scenarios, for editors
    Schema,
    /// Print a shell's completion script
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Runs the `sim` command line on the process's arguments, with these policies to choose from.
pub fn main(policies: &Policies) -> ExitCode {
    dispatch(Cli::parse().command, policies).unwrap_or_else(|error| {
        console::error(&error);
        ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
    })
}

fn dispatch(command: Command, policies: &Policies) -> Result<ExitCode> {
    match command {
        Command::Run(args) => run::execute(&args, policies),
        Command::New(args) => new::execute(&args, policies),
        Command::Check(args) => check::execute(&args, policies),
        Command::Schema => editors::schema(),
        Command::Completions { shell } => editors::completions(shell),
        Command::Real(args) => real::execute(&args, policies),
    }
}
