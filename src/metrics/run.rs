//! Everything that one run leaves behind.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{ClimbStep, Decision, Sample, Summary, TaskRecord};

/// The result of one run, simulated or real.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// The seed that it used.
    pub seed: u64,
    /// Its totals.
    pub summary: Summary,
    /// The pool's state at each sample interval.
    pub timeline: Vec<Sample>,
    /// When and why the pool changed size.
    pub decisions: Vec<Decision>,
    pub(crate) deadlock: Option<Deadlock>,
    pub(crate) climb: Vec<ClimbStep>,
    pub(crate) longest_lines: BTreeMap<usize, usize>,
    /// Empty unless asked for.
    pub(crate) tasks: Vec<TaskRecord>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Deadlock {
    pub began_s: f64,
    pub stuck: Vec<StuckTasks>,
}

/// Tasks of one workload that are stuck in the same way.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct StuckTasks {
    pub workload: String,
    pub count: u64,
    pub holds: Vec<String>,
    pub waits_for: String,
}
