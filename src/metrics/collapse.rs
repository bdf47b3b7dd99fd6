//! Whether a run has collapsed. `maintainers/methods.md` states the rule.
//!
//! It is judged from a few snapshots that are taken at fixed shares of the time in which tasks arrive,
//! so it does not depend on the timeline's samples.

use std::ops::Range;

use crate::Time;
use crate::basics::backlog::Backlogs;
use crate::scenario::{Scenario, Workload};

const SNAPSHOTS_AT: [f64; 4] = [0.5, 0.9, 0.95, 1.0];
/// Fewer lost tasks than this can be chance.
const FEW: u64 = 10;
/// A service is quick if its tasks take this long at most, or so many times their own work.
const QUICK_SECONDS: f64 = 2.0;
const QUICK_TIMES_WORK: f64 = 20.0;

/// What waits at one moment.
#[derive(Clone, Debug, Default)]
pub struct Queueing {
    /// Jobs that wait for a thread, a permit, a limiter or a core, and whose caller still listens.
    /// Those of closed workloads are left out: their users wait, so they cannot pile up.
    /// There is a count for each workload.
    pub waiting: Vec<u64>,
    pub backlogs: Backlogs,
}

/// Counts of tasks since the start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Flow {
    pub submitted: u64,
    pub completed: u64,
    /// Completed, or failed as the workload's `failure_rate` says.
    pub served: u64,
    pub lost: u64,
    pub timed_out: u64,
    /// The sum over the completed tasks.
    pub latency_s: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Snapshot {
    pub time: Time,
    pub waiting: u64,
    pub backlogs: Backlogs,
    pub flow: Flow,
}

/// The snapshots of one workload, or of all of them together.
pub struct Snapshots {
    pub workloads: Range<usize>,
    traffic_end: Time,
    taken: Vec<Snapshot>,
}

impl Snapshots {
    /// Those of all the workloads come first. If there are several, each has its own too, so that a
    /// healthy one hides nothing.
    pub fn all_of(scenario: &Scenario) -> Vec<Self> {
        let (count, end) = (scenario.workloads.len(), scenario.traffic_end());
        let of = |workloads, traffic_end| Self { workloads, traffic_end, taken: Vec::new() };
        let each =
            scenario.workloads.iter().enumerate().filter(|(_, own)| count > 1 && !own.background);
        let each =
            each.map(|(index, own)| of(index..index + 1, end.min(own.arrivals.last_traffic())));
        std::iter::once(of(0..count, end)).chain(each).collect()
    }

    /// [`Time::NEVER`] after the last.
    pub fn next_due(&self) -> Time {
        SNAPSHOTS_AT
            .get(self.taken.len())
            .map_or(Time::NEVER, |share| self.traffic_end.scaled(*share))
    }

    /// Stands for each snapshot that is due by its time.
    pub fn take(&mut self, snapshot: Snapshot) {
        while self.next_due() <= snapshot.time {
            self.taken.push(snapshot);
        }
    }

    pub fn have_collapsed(&self, scenario: &Scenario, end: Snapshot) -> bool {
        let [_, tenth, twentieth, last] = self.all(end);
        let flow = last.flow.since(tenth.flow);
        if flow.submitted == 0
            || flow.lost > 0 && flow.is_quick(&scenario.workloads[self.workloads.clone()])
        {
            return false;
        }
        // Even a queue at the very limit of its capacity wanders only about this far.
        let chance = 2.0 * (last.flow.submitted as f64).sqrt();
        let a_second = flow.served as f64 / (last.time - tenth.time).as_secs_f64();
        let is_long = |snapshot: Snapshot| snapshot.waiting as f64 > chance.max(a_second);
        let (before, left) = (twentieth.waiting, last.waiting);
        let clears_within_a_run = 20 * before.saturating_sub(left) >= left;
        let is_stuck = before > 0 && is_long(last) && is_long(end) && !clears_within_a_run;
        is_stuck || flow.lost >= FEW && 2 * flow.lost > flow.submitted && flow.lost > flow.served
    }

    /// Whether a queue stood through the second half of the traffic, and ended clearly longer.
    pub fn show_growth(&self, end: Snapshot) -> bool {
        let [half, .., last] = self.all(end);
        last.backlogs.standing > last.time - half.time && 4 * last.waiting > 5 * half.waiting
    }

    /// A run can end before its traffic was expected to.
    fn all(&self, end: Snapshot) -> [Snapshot; 4] {
        std::array::from_fn(|index| self.taken.get(index).copied().unwrap_or(end))
    }
}

impl Flow {
    pub fn plus(self, other: Self) -> Self {
        self.combine(other, |a, b| a + b, self.latency_s + other.latency_s)
    }

    fn since(self, earlier: Self) -> Self {
        self.combine(earlier, |a, b| a - b, self.latency_s - earlier.latency_s)
    }

    fn combine(self, other: Self, count: fn(u64, u64) -> u64, latency_s: f64) -> Self {
        Self {
            submitted: count(self.submitted, other.submitted),
            completed: count(self.completed, other.completed),
            served: count(self.served, other.served),
            lost: count(self.lost, other.lost),
            timed_out: count(self.timed_out, other.timed_out),
            latency_s,
        }
    }

    /// Whether the tasks that are let in get a prompt answer, whatever becomes of the others.
    fn is_quick(&self, workloads: &[Workload]) -> bool {
        let foreground = || workloads.iter().filter(|workload| !workload.background);
        let work = foreground().map(|w| w.unhindered_seconds()).fold(0.0, f64::max);
        let timeouts = foreground().filter_map(|workload| workload.timeout);
        let patience = timeouts.map(|timeout| timeout.after).min().unwrap_or(Time::NEVER);
        // Where losses are often timeouts, the tasks that only just beat their timeout are not quick.
        let in_time = if 10 * self.timed_out > self.lost {
            patience.as_secs_f64() / 2.0
        } else {
            f64::INFINITY
        };
        let quick = QUICK_SECONDS.max(QUICK_TIMES_WORK * work).min(in_time);
        self.latency_s < quick * self.completed as f64 && 2 * self.served >= self.timed_out
    }
}
