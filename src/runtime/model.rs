//! A scenario that has been checked and is ready to run.

use crate::policy::{Blueprint, Policies, QueueOrder, Setup};
use crate::scenario::Scenario;
use crate::workload::Program;
use crate::{Document, Result};

/// A checked scenario with its policy, ready to run any number of times on any number of threads.
#[derive(Clone)]
pub struct Model {
    pub(crate) scenario: Scenario,
    pub(crate) programs: Vec<Program>,
    pub(crate) blueprint: Blueprint,
    /// The scenario with every default filled in.
    pub(crate) resolved: serde_json::Value,
    warnings: Vec<String>,
    notes: Vec<String>,
}

impl Model {
    /// Checks `document`, whose `pool.policy` must be one of `policies`.
    pub fn new(document: &Document, policies: &Policies) -> Result<Self> {
        let mut document = document.clone();
        let scenario = Scenario::read(&mut document)?;
        let (mut warnings, mut notes) = (Vec::new(), Vec::new());
        for trace in scenario.workloads.iter().filter_map(|workload| workload.arrivals.trace()) {
            warnings.extend_from_slice(&trace.remarks.warnings);
            notes.extend_from_slice(&trace.remarks.notes);
        }
        let mut setup = Setup { scenario: &scenario, warnings: &mut warnings };
        let blueprint = policies.build(document.settings()?.table("pool")?, &mut setup)?;
        let first_priority = scenario.workloads[0].priority;
        if scenario.workloads.iter().any(|workload| workload.priority != first_priority)
            && blueprint().rules().queue_order != QueueOrder::Priority
        {
            setup.warn(
                "`priority` has no effect: this pool has no priority queue. `fixed` has one, and \
                 so has `java` with queue_order = \"priority\".",
            );
        }
        let programs = scenario.workloads.iter().map(|w| Program::new(&w.steps)).collect();
        Ok(Self { scenario, programs, blueprint, resolved: document.to_json(), warnings, notes })
    }

    /// The scenario's name.
    pub fn name(&self) -> &str {
        &self.scenario.name
    }

    /// The scenario's seed.
    pub fn seed(&self) -> u64 {
        self.scenario.seed
    }

    /// Settings that are legal, but unlikely to do what their author hopes.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// What was assumed in reading each log that the scenario replays.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    pub(crate) fn policy_name(&self) -> &str {
        self.resolved["pool"]["policy"].as_str().unwrap_or_default()
    }
}
