//! Tells a deadlock from outside: tasks are left, none moves, and none waits for mere time.

use crate::workload::Op;
use crate::{Model, Time};

/// Longer than .NET takes to add a thread to a starved pool.
const PATIENCE: Time = Time::from_secs(3);

/// A harness's signs of life.
#[derive(Clone, Copy, Default)]
pub struct Pulse {
    pub threads: u32,
    /// Foreground steps begun so far.
    pub steps: u64,
    pub has_pending: bool,
    /// Whether any foreground task or child is under way.
    pub has_jobs: bool,
    /// Whether any is in a step that ends by itself.
    pub foreground_waits: bool,
    pub background_waits: bool,
}

pub struct Stall {
    max_threads: u32,
    last_arrival: Time,
    background_holds_permits: bool,
    previous: Pulse,
    last_hope: Time,
}

impl Stall {
    pub fn new(model: &Model) -> Self {
        let workloads = model.scenario.workloads.iter().zip(&model.programs);
        let background = workloads.filter(|(workload, _)| workload.background);
        let mut background_ops = background.flat_map(|(_, program)| &program.ops);
        Self {
            max_threads: (model.blueprint)().rules().max_threads,
            last_arrival: model.scenario.horizon(),
            background_holds_permits: background_ops.any(|op| matches!(op, Op::Acquire { .. })),
            previous: Pulse::default(),
            last_hope: Time::ZERO,
        }
    }

    pub fn feel(&mut self, now: Time, pulse: Pulse) {
        let previous = std::mem::replace(&mut self.previous, pulse);
        let may_grow = pulse.threads > previous.threads
            || pulse.threads < self.max_threads && now < self.last_arrival;
        let thread_may_come = pulse.has_pending && (may_grow || pulse.background_waits);
        let permit_may_come = self.background_holds_permits && pulse.background_waits;
        let moves = pulse.steps != previous.steps || pulse.foreground_waits;
        if !pulse.has_jobs || moves || thread_may_come || permit_may_come {
            self.last_hope = now;
        }
    }

    pub fn deadlocked_since(&self, now: Time) -> Option<Time> {
        Some(self.last_hope).filter(|since| now - *since > PATIENCE)
    }
}
