//! What is observed of a run: totals, the timeline, a deadlock, a collapse, and where the time goes.
//!
//! Each has a clock of its own, so that no total depends on the timeline's interval.

mod census;
mod curves;
mod deadlock;
mod invariants;
mod looks;
mod standstill;

use curves::Curves;
use looks::Looks;
use standstill::Standstill;

use super::callers::Callers;
use super::fleet::Fleet;
use super::gates::Gates;
use super::guards::Guards;
use super::jobs::{Job, Jobs};
use super::moves::Agenda;
use super::permits::Permits;
use super::replicas::{Replica, Service};
use super::station::Station;
use super::{Host, permits_of};
use crate::basics::backlog::Backlogs;
use crate::limits::{self, Excess};
use crate::metrics::{Deadlock, Ending, Ledger, Levels, Recorder, Run, TaskRecord, Usage};
use crate::scenario::{PoolId, Scenario};
use crate::simulate::executor::{Executor, StationId};
use crate::{Model, Outcome, Time};

/// A deadlock is looked for each second. That is thinned out where there are more jobs than this,
/// or more seconds have passed, so that it stays cheap.
const JOBS_CHECKED_PER_SECOND: u64 = 256;
const SECONDS_ALL_CHECKED: u64 = 4096;

/// What to keep of a run, besides its totals.
#[derive(Clone, Copy, Debug)]
pub struct Keep {
    pub timeline: bool,
    pub tasks: bool,
    /// Where the time goes, and the distribution of the latencies.
    pub account: bool,
}

impl Keep {
    pub const TOTALS: Self = Self { timeline: false, tasks: false, account: false };
    pub const TIMELINE: Self = Self { timeline: true, ..Self::TOTALS };
    pub const ACCOUNT: Self = Self { account: true, ..Self::TIMELINE };
}

/// The parts of a world, to look at.
pub struct View<'a> {
    pub model: &'a Model,
    pub now: Time,
    pub is_halted: bool,
    pub agenda: &'a Agenda,
    pub jobs: &'a Jobs,
    pub callers: &'a [Callers<'a>],
    pub services: &'a [Service<'a>],
    pub replicas: &'a [Replica],
    pub stations: &'a [Station],
    pub ledgers: &'a [Ledger],
    pub gates: &'a Gates,
    pub permits: &'a [Permits],
    pub guards: &'a Guards,
    pub host: &'a dyn Host,
}

impl View<'_> {
    fn executor(&self, station: StationId) -> &Executor {
        &self.stations[station.index()].executor
    }

    fn pool_of(&self, job: &Job) -> PoolId {
        self.stations[job.station.index()].pool
    }

    fn replica_of(&self, station: StationId) -> &Replica {
        &self.replicas[self.stations[station.index()].replica]
    }

    /// The place in the world of a `resource` that `job` holds or waits for.
    fn permits_of(&self, resource: usize, job: &Job) -> usize {
        permits_of(self.model, resource, || self.replica_of(job.station))
    }

    fn service_of(&self, pool: PoolId) -> &Service<'_> {
        &self.services[self.model.scenario.pools[pool.index()].service]
    }

    /// Those of the service of `pool` that listen.
    fn replicas_of(&self, pool: PoolId) -> impl Iterator<Item = &Replica> {
        let all = self.service_of(pool).replicas.iter().map(|place| &self.replicas[*place]);
        all.filter(|replica| replica.listens())
    }

    /// The fleet whose front `pool` is.
    fn fleet_at(&self, pool: PoolId) -> Option<&Fleet<'_>> {
        self.service_of(pool)
            .fleet
            .as_ref()
            .filter(|_| self.model.scenario.machine_owner(pool) == pool)
    }

    fn usage(&self, pool: PoolId) -> Usage {
        let own = |replica: &Replica| Usage {
            uptime: self.now - replica.listens_since,
            cpu_time: self.executor(replica.front()).view().cpu.read(self.now),
            throttled: self.host.time_throttled(self.now, replica.front()),
        };
        self.replicas_of(pool).map(own).fold(self.service_of(pool).past, Usage::plus)
    }

    /// Sums over the replicas.
    fn levels(&self, pool: PoolId) -> Levels {
        let mut levels = Levels {
            blocked: Some(0),
            goal: self.ledgers[pool.index()].goal(),
            usage: self.usage(pool),
            hidden_requests: self.model.pool(pool).server.map(|_| 0),
            replicas_ready: self
                .fleet_at(pool)
                .map(|fleet| if self.is_halted { 0 } else { fleet.ready() }),
            ..Levels::default()
        };
        let stations = self.replicas_of(pool).filter_map(|replica| replica.station_of(pool));
        stations.for_each(|station| self.stations[station.index()].add_to(&mut levels));
        levels
    }

    fn executors(&self) -> impl Iterator<Item = &Executor> {
        self.stations.iter().map(|station| &station.executor)
    }
}

pub struct Observer<'m> {
    /// The tasks as their callers see them, beside the first pool's threads.
    pub tasks: Recorder<'m>,
    /// Each of the other pools, with all that comes to it from outside.
    visits: Vec<Recorder<'m>>,
    pub looks: Looks,
    curves: Curves,
    /// For each pool, those of its replicas that have ended.
    ended_backlogs: Vec<Backlogs>,
    seed: u64,
    next_sample: Time,
    /// A run that has not ended when its timeline would be full is refused, whether or not that is kept.
    last_sample: Time,
    /// A deadlock does not end a run with a `duration`, so there only its last stretch is watched.
    next_deadlock_check: Time,
    standstill: Standstill,
    /// The earliest of those, the next snapshot, the next look and the end.
    next_checkpoint: Time,
    is_done: bool,
    /// The one that ended the run, if one did.
    deadlock: Option<Deadlock>,
    /// Counted in debug builds only.
    events: u64,
}

impl<'m> Observer<'m> {
    pub fn new(scenario: &'m Scenario, seed: u64, keep: Keep) -> Self {
        let most_rows = limits::TIMELINE_ROWS.div_ceil(scenario.pools.len() as u64);
        let last_sample = scenario.sample_interval.times(most_rows);
        Self {
            tasks: Recorder::new(scenario, keep.tasks).with_distribution(keep.account),
            visits: scenario
                .pool_ids()
                .skip(1)
                .map(|pool| Recorder::of_pool(scenario, pool))
                .collect(),
            looks: Looks::new(scenario, keep.account),
            curves: Curves::new(scenario, keep.account),
            ended_backlogs: vec![Backlogs::default(); scenario.pools.len()],
            seed,
            next_sample: if keep.timeline { Time::ZERO } else { last_sample },
            last_sample,
            next_deadlock_check: match scenario.duration {
                None => Time::ZERO,
                Some(duration) if duration > standstill::PATIENCE => {
                    duration - standstill::PATIENCE
                }
                Some(_) => Time::NEVER,
            },
            standstill: Standstill::default(),
            next_checkpoint: Time::ZERO,
            is_done: false,
            deadlock: None,
            events: 0,
        }
    }

    pub fn next_checkpoint(&self) -> Time {
        self.next_checkpoint
    }

    pub fn is_done(&self) -> bool {
        self.is_done
    }

    pub fn stop(&mut self) {
        // No event comes before this checkpoint, so a host need not ask at each whether to go on.
        (self.is_done, self.next_checkpoint) = (true, Time::ZERO);
    }

    #[inline(always)]
    pub fn begin_visit(&mut self, now: Time, pool: PoolId, job: &mut Job) {
        if let Some(place) = pool.index().checked_sub(1) {
            job.entered = now;
            self.visits[place].submitted(job.workload(), now);
        }
    }

    /// A thread has taken `job` for the first time.
    #[inline(always)]
    pub fn start(&mut self, now: Time, job: &mut Job, stations: &[Station]) {
        job.started = now;
        if std::mem::take(&mut job.measures_wait) && job.parent.is_none() {
            self.tasks.started(job.workload(), job.arrived, now);
        }
        if job.entered != Time::NEVER {
            self.visits[stations[job.station.index()].pool.index() - 1].started(
                job.workload(),
                job.entered,
                now,
            );
        }
    }

    #[inline(always)]
    pub fn end_visit(&mut self, now: Time, job: &mut Job, stations: &[Station], outcome: Outcome) {
        if job.entered != Time::NEVER {
            self.record_visit(now, job, stations, outcome);
            job.entered = Time::NEVER;
        }
    }

    /// Gives every task and visit that has no outcome yet this one.
    pub fn end_all(&mut self, now: Time, jobs: &Jobs, stations: &[Station], outcome: Outcome) {
        for (_, job) in jobs.live() {
            if job.is_open_task() {
                self.tasks.ended(job.record(now, outcome));
            }
            if job.entered != Time::NEVER {
                self.record_visit(now, job, stations, outcome);
            }
        }
    }

    /// A replica has ended, and with it any backlog of this pool.
    pub fn note_ended_backlog(&mut self, pool: PoolId, own: Backlogs) {
        let cleared = Backlogs {
            longest_cleared: own.longest_cleared.max(own.standing),
            standing: Time::ZERO,
        };
        self.ended_backlogs[pool.index()] = self.ended_backlogs[pool.index()].worst(cleared);
    }

    /// Does whatever is due, and stops if the run has come to its end.
    #[cold]
    pub fn checkpoint(&mut self, view: &View<'_>) -> Result<(), Excess> {
        let (now, duration) = (view.now, view.model.scenario.duration);
        if now == self.next_sample {
            self.sample(view)?;
        }
        if now == self.tasks.next_snapshot() {
            let queueing = view.queueing(&self.ended_backlogs);
            self.recorders()
                .zip(queueing)
                .for_each(|(own, queueing)| own.take_snapshot(now, &queueing));
        }
        if now == self.looks.next {
            self.looks.look(view);
        }
        if now == self.next_deadlock_check {
            self.check_for_deadlock(view);
        }
        let due = self.next_sample.min(self.next_deadlock_check).min(self.looks.next);
        self.next_checkpoint =
            due.min(self.tasks.next_snapshot()).min(duration.unwrap_or(Time::NEVER));
        if Some(now) == duration || self.deadlock.is_some() {
            self.stop();
        }
        Ok(())
    }

    pub fn finish(&mut self, view: &View<'_>) -> Run {
        if cfg!(debug_assertions) {
            self.check_invariants(view);
        }
        let (scenario, seed, end) = (&view.model.scenario, self.seed, view.now);
        let stands_still = self.standstill.look(view);
        let mut deadlock = self.deadlock.take().or_else(|| deadlock::find(view, stands_still));
        if self.looks.occupancy.looks.last().is_some_and(|last| last.time < end) {
            self.looks.look(view);
        }
        self.end_all(end, view.jobs, view.stations, Outcome::Unfinished);
        let queueing = view.queueing(&self.ended_backlogs);
        let pools = self.recorders().zip(scenario.pool_ids()).zip(queueing);
        let mut runs = pools.map(|((recorder, pool), queueing)| {
            recorder.finish(Ending {
                seed,
                end,
                ledger: &view.ledgers[pool.index()],
                usage: view.usage(pool),
                fleet: view.service_of(pool).fleet.as_ref().map(|fleet| &fleet.history),
                deadlock: deadlock.take(),
                queueing,
            })
        });
        let mut run = runs.next().expect("a scenario has a pool");
        run.pools = scenario.pools[1..].iter().map(|pool| pool.name.clone()).zip(runs).collect();
        run.summary.pools =
            run.pools.iter().map(|(name, own)| (name.clone(), own.summary.clone())).collect();
        let history = |front| Some((front, view.fleet_at(front)?.history.clone()));
        run.fleets = scenario.machine_owners().filter_map(history).collect();
        std::mem::take(&mut self.curves).give_to(&mut run);
        run.occupancy = std::mem::take(&mut self.looks.occupancy);
        run
    }

    /// One for each pool.
    fn recorders(&mut self) -> impl Iterator<Item = &mut Recorder<'m>> {
        std::iter::once(&mut self.tasks).chain(&mut self.visits)
    }

    fn record_visit(&mut self, now: Time, job: &Job, stations: &[Station], outcome: Outcome) {
        let visit = TaskRecord { arrived: job.entered, ..job.record(now, outcome) };
        self.visits[stations[job.station.index()].pool.index() - 1].ended(visit);
    }

    fn sample(&mut self, view: &View<'_>) -> Result<(), Excess> {
        if view.now >= self.last_sample {
            return Err(Excess::TimelineRows);
        }
        for (recorder, pool) in self.recorders().zip(view.model.scenario.pool_ids()) {
            recorder.sample(view.now, view.levels(pool));
            recorder.sample_series(&view.ledgers[pool.index()].logged);
        }
        self.curves.sample(view);
        self.next_sample += view.model.scenario.sample_interval;
        Ok(())
    }

    fn check_for_deadlock(&mut self, view: &View<'_>) {
        let second = view.now.as_nanos() / Time::from_secs(1).as_nanos();
        let stride = (1 + second / SECONDS_ALL_CHECKED).next_power_of_two();
        let every = (1 + view.jobs.capacity() as u64 / JOBS_CHECKED_PER_SECOND).next_power_of_two();
        let stands_still = self.standstill.look(view);
        if view.model.scenario.duration.is_none() && (second / stride + 1).is_multiple_of(every) {
            self.deadlock = deadlock::find(view, stands_still);
        }
        self.next_deadlock_check = Time::from_secs(second + stride);
    }
}
