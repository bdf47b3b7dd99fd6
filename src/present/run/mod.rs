//! The report of one scenario: its explanation, charts, tables and summary.

pub mod charts;
mod diagram;
#[cfg(feature = "files")]
pub mod files;
pub mod fleet;
#[cfg(feature = "files")]
pub mod runs_csv;
pub mod service;
mod summary;
pub mod tables;
#[cfg(feature = "files")]
pub mod trace;
pub mod verdict;

pub use diagram::diagram;
pub use summary::summary_json;

use super::chart::Figure;
use super::explanation::Explanation;
use super::format::{Table, seconds};
use crate::Model;
use crate::study::{Cliff, Observed, Replications};

/// All that the terminal and the page show of a run.
pub struct Report {
    pub title: String,
    /// The pool, the machine, and which run the explanation is of.
    pub setting: String,
    pub headline: Option<String>,
    pub explanation: Explanation,
    pub warnings: Vec<String>,
    pub totals: Vec<Table>,
    /// Empty unless asked for.
    pub figures: Vec<(&'static str, Figure)>,
    /// The path of a task, for the page. Absent unless asked for.
    pub diagram: Option<serde_json::Value>,
    /// Those of single replicas, which only the page shows.
    pub replicas: Vec<Figure>,
    /// That which reproduces it.
    pub command: String,
    pub command_to_try: Option<String>,
}

impl Report {
    pub fn new(
        model: &Model,
        runs: &Replications,
        explanation: Explanation,
        cliff: Option<&Cliff>,
    ) -> Self {
        let shown = runs.worst();
        let (length, seed) = (seconds(shown.summary.duration_s), shown.seed);
        let seeds = match runs.runs().len() {
            1 => format!("{length}, seed {seed}"),
            count => format!("{count} runs. The story is that of seed {seed} ({length})."),
        };
        Self {
            title: model.name().to_owned(),
            setting: format!("{}; {seeds}", tables::setting(model)),
            headline: Some(explanation.verdict.clone()),
            explanation,
            warnings: [model.warnings(), &verdict::warnings(runs, cliff)].concat(),
            totals: tables::totals(runs),
            figures: Vec::new(),
            diagram: None,
            replicas: fleet::single_replicas(model, runs.shown().first()),
            command: String::new(),
            command_to_try: None,
        }
    }
}

/// The charts of a run by the stems of their files, with the three curves first.
pub fn figures(
    model: &Model,
    runs: &Replications,
    observed: Option<&Observed>,
) -> Vec<(&'static str, Figure)> {
    let mut timeline = charts::timeline(model, runs);
    observed.inspect(|observed| observed.add_to(&mut timeline, runs));
    let mut figures = vec![("timeline", timeline), ("service", service::service(model, runs))];
    figures.extend(
        service::distribution(model, runs.shown().first()).map(|figure| ("latency", figure)),
    );
    figures
        .extend(charts::hill_climbing(model, runs.first()).map(|figure| ("hill-climbing", figure)));
    figures.extend(charts::series(model, runs).map(|figure| ("series", figure)));
    figures
}
