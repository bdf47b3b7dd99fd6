//! Looking at the world: for the timeline, for a deadlock, for a collapse, and when the run ends.
//!
//! Each has a clock of its own, so that no total depends on the timeline's interval.

use super::{Host, Phase, World, deadlock};
use crate::executor::Executor;
use crate::metrics::{Deadlock, Ending, Levels, Outcome, Run};
use crate::scenario::{PoolId, Scenario};
use crate::{Time, limits};

/// A deadlock is looked for each second. That is thinned out where there are more jobs than this,
/// or more seconds have passed, so that it stays cheap.
const JOBS_CHECKED_PER_SECOND: u64 = 256;
const SECONDS_ALL_CHECKED: u64 = 4096;

pub struct Sampling {
    seed: u64,
    next_sample: Time,
    /// [`Time::NEVER`] in a run with a `duration`, which a deadlock does not end.
    next_deadlock_check: Time,
    /// The earliest of those, the next pulse, the next look and the end.
    next_checkpoint: Time,
    /// The one that ended the run, if one did.
    deadlock: Option<Deadlock>,
    /// Counted in debug builds only.
    pub events: u64,
}

impl Sampling {
    pub fn new(seed: u64, scenario: &Scenario) -> Self {
        Self {
            seed,
            next_sample: Time::ZERO,
            next_deadlock_check: scenario.duration.map_or(Time::ZERO, |_| Time::NEVER),
            next_checkpoint: Time::ZERO,
            deadlock: None,
            events: 0,
        }
    }
}

impl<H: Host> World<'_, H> {
    /// When [`World::advance`] next has something to do of its own.
    pub fn next_checkpoint(&self) -> Time {
        self.sampling.next_checkpoint
    }

    /// Ends the run where it stands.
    pub fn stop(&mut self) {
        // No event comes before this checkpoint, so a host need not ask at each whether to go on.
        (self.over, self.sampling.next_checkpoint) = (true, Time::ZERO);
    }

    #[cold]
    pub(super) fn checkpoint(&mut self) {
        self.set_clocks(self.sampling.next_checkpoint);
        if self.now == self.sampling.next_sample {
            self.sample();
        }
        if self.now == self.recorder.next_pulse() {
            self.take_pulse();
        }
        if self.now == self.looks.next {
            self.look();
        }
        if self.now == self.sampling.next_deadlock_check {
            self.check_for_deadlock();
        }
        let (duration, sampling) = (self.model.scenario.duration, &mut self.sampling);
        let due = sampling.next_sample.min(sampling.next_deadlock_check).min(self.looks.next);
        sampling.next_checkpoint =
            due.min(self.recorder.next_pulse()).min(duration.unwrap_or(Time::NEVER));
        if self.over || Some(self.now) == duration || self.sampling.deadlock.is_some() {
            self.stop();
        }
    }

    pub(super) fn into_run(mut self) -> Run {
        if cfg!(debug_assertions) {
            self.check_invariants();
        }
        let deadlock = self.sampling.deadlock.take().or_else(|| self.find_deadlock());
        let mut queueing = self.queueing().into_iter();
        if self.looks.occupancy.looks.last().is_some_and(|last| last.time < self.now) {
            self.look();
        }
        self.end_all_tasks(Outcome::Unfinished);
        let (seed, end) = (self.sampling.seed, self.now);
        let mut ending = |pool, executor: Executor, deadlock| {
            let throttled = self.host.time_throttled(end, pool);
            let cpu_time = executor.view().cpu_time();
            let queueing = queueing.next().unwrap_or_default();
            Ending {
                seed,
                end,
                ledger: executor.into_ledger(),
                cpu_time,
                throttled,
                deadlock,
                queueing,
            }
        };

        let mut run = self.recorder.finish(ending(PoolId::MAIN, self.executors.main, deadlock));
        let further = self.entrances.into_recorders().zip(self.executors.further);
        for ((recorder, executor), id) in further.zip(self.model.scenario.pool_ids().skip(1)) {
            let pool = &self.model.scenario.pools[id.index()];
            let own = recorder.finish(ending(id, executor, None));
            run.summary.pools.push((pool.name.clone(), own.summary.clone()));
            run.pools.push((pool.name.clone(), own));
        }
        run.occupancy = self.looks.occupancy;
        run
    }

    fn sample(&mut self) {
        if self.recorder.rows() * self.model.pools.len() as u64 >= limits::TIMELINE_ROWS {
            let limit = limits::TIMELINE_ROWS;
            return self.fail(
                format!("the timeline reached the limit of {limit} rows before the work ended"),
                "raise `sample_interval`, or give the scenario a `duration`",
            );
        }
        let recorders = std::iter::once(&mut self.recorder).chain(self.entrances.recorders());
        let mut hidden = self.server.as_ref().map(|server| server.hidden);
        for (recorder, executor) in recorders.zip(self.executors.iter()) {
            // The main pool comes first, and no other has a server.
            recorder
                .sample(self.now, Levels { hidden_requests: hidden.take(), ..executor.levels() });
        }
        self.executors.iter_mut().for_each(Executor::sample_series);
        self.sampling.next_sample += self.model.scenario.sample_interval;
    }

    fn take_pulse(&mut self) {
        let queueing = self.queueing();
        let recorders = std::iter::once(&mut self.recorder).chain(self.entrances.recorders());
        recorders.zip(queueing).for_each(|(recorder, own)| recorder.take_pulse(self.now, own));
    }

    fn check_for_deadlock(&mut self) {
        let second = self.now.as_nanos() / Time::from_secs(1).as_nanos();
        let stride = (1 + second / SECONDS_ALL_CHECKED).next_power_of_two();
        let every = (1 + self.jobs.capacity() as u64 / JOBS_CHECKED_PER_SECOND).next_power_of_two();
        if (second / stride + 1).is_multiple_of(every) {
            self.sampling.deadlock = self.find_deadlock();
        }
        self.sampling.next_deadlock_check = Time::from_secs(second + stride);
    }

    fn find_deadlock(&self) -> Option<Deadlock> {
        let view = deadlock::View {
            model: self.model,
            jobs: &self.jobs,
            executors: &self.executors,
            permits: &self.permits,
            entrances: &self.entrances,
            has_work_to_come: self.agenda.has_alarms()
                || self.callers.iter().any(|c| c.next_arrival != Time::NEVER),
            with_deadline: &self.with_deadline,
        };
        if self.phase == Phase::Halted { None } else { deadlock::find(&view) }
    }
}
