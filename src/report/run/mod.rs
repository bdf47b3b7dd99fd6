//! The report of one scenario: its files, charts, tables and verdict.

pub mod charts;
mod files;
pub mod tables;
pub mod verdict;

use super::Output;
use crate::experiment::Replications;
use crate::{Model, Result};
pub use files::summary_json;

/// Files that a run writes only sometimes, so that an earlier run's must go.
const OPTIONAL_FILES: [&str; 6] = [
    "timeline.png",
    "timeline.svg",
    "hill-climbing.png",
    "hill-climbing.svg",
    "hill-climbing.csv",
    "tasks.csv",
];

/// Stages the CSV files of a run. `prefix` is empty, or a subfolder with its slash.
pub fn write_tables(
    output: &mut Output,
    prefix: &str,
    model: &Model,
    runs: &Replications,
) -> Result<()> {
    for name in OPTIONAL_FILES {
        output.outdate(&format!("{prefix}{name}"));
    }
    files::write_timeline(output, &format!("{prefix}timeline.csv"), runs)?;
    files::write_decisions(output, &format!("{prefix}decisions.csv"), runs.first())?;
    files::write_climb(output, &format!("{prefix}hill-climbing.csv"), runs.first())?;
    files::write_tasks(output, &format!("{prefix}tasks.csv"), model, runs.first())
}

/// Stages the charts of a run.
pub fn write_charts(
    output: &mut Output,
    prefix: &str,
    model: &Model,
    runs: &Replications,
) -> Result<()> {
    output.picture(&format!("{prefix}timeline"), &charts::timeline(model, runs).draw()?)?;
    match charts::hill_climbing(model, runs.first()) {
        Some(figure) => output.picture(&format!("{prefix}hill-climbing"), &figure.draw()?),
        None => Ok(()),
    }
}
