//! Looking at the world: at each sample interval, and when the run ends.

use super::{Host, Phase, World, deadlock};
use crate::executor::Executor;
use crate::metrics::{Deadlock, Ending, Outcome, Run};
use crate::{Time, limits};

/// With more jobs than this, samples are skipped between checks, so that checking stays cheap.
const JOBS_CHECKED_PER_SAMPLE: u64 = 256;

pub struct Sampling {
    seed: u64,
    next_sample: Time,
    /// The earlier of the next sample and the end.
    next_checkpoint: Time,
    /// The one that ended the run, if one did.
    deadlock: Option<Deadlock>,
    /// Counted in debug builds only.
    pub events: u64,
}

impl Sampling {
    pub fn new(seed: u64) -> Self {
        Self {
            seed,
            next_sample: Time::ZERO,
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
        let duration = self.model.scenario.duration;
        self.sampling.next_checkpoint =
            self.sampling.next_sample.min(duration.unwrap_or(Time::NEVER));
        if duration.is_none() && self.deadlock_check_is_due() {
            self.sampling.deadlock = self.find_deadlock();
        }
        if self.over || Some(self.now) == duration || self.sampling.deadlock.is_some() {
            self.stop();
        }
    }

    pub(super) fn into_run(mut self) -> Run {
        if cfg!(debug_assertions) {
            self.check_invariants();
        }
        let deadlock = self.sampling.deadlock.take().or_else(|| self.find_deadlock());
        self.end_all_tasks(Outcome::Unfinished);
        let (seed, end) = (self.sampling.seed, self.now);
        let ending = |executor: Executor, deadlock| {
            let cpu_time = executor.view().cpu_time();
            Ending { seed, end, ledger: executor.into_ledger(), cpu_time, deadlock }
        };

        let mut run = self.recorder.finish(ending(self.executors.main, deadlock));
        let further = self.entrances.into_recorders().zip(self.executors.further);
        for ((recorder, executor), pool) in further.zip(&self.model.scenario.pools[1..]) {
            let own = recorder.finish(ending(executor, None));
            run.summary.pools.push((pool.name.clone(), own.summary.clone()));
            run.pools.push((pool.name.clone(), own));
        }
        run.longest_lines = self.permits.iter().map(|permits| permits.longest_line).collect();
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
        for (recorder, executor) in recorders.zip(self.executors.iter()) {
            recorder.sample(self.now, executor.levels());
        }
        self.sampling.next_sample += self.model.scenario.sample_interval;
    }

    fn deadlock_check_is_due(&self) -> bool {
        let every = (1 + self.jobs.capacity() as u64 / JOBS_CHECKED_PER_SAMPLE).next_power_of_two();
        self.recorder.rows().is_multiple_of(every)
    }

    fn find_deadlock(&self) -> Option<Deadlock> {
        let view = deadlock::View {
            model: self.model,
            jobs: &self.jobs,
            executors: &self.executors,
            permits: &self.permits,
            entrances: &self.entrances,
            has_arrivals_to_come: self.callers.iter().any(|c| c.next_arrival != Time::NEVER),
        };
        if self.phase == Phase::Halted { None } else { deadlock::find(&view) }
    }
}
