//! A task as its caller sees it: arrival, timeout, retries, and one final outcome.

use std::collections::{BTreeSet, VecDeque};

use super::jobs::{Job, JobId, Jobs, NONE, State};
use super::{Event, Host, Model, Phase, Runtime};
use crate::metrics::{Outcome, TaskRecord};
use crate::policy::QueueOrder;
use crate::scenario::{Arrivals, Demand, Distribution, Pattern, Workload};
use crate::workload::{Key, Op, Program, Schedule};
use crate::{Time, limits};

/// A closed user who is rejected comes back no sooner than this, or they would spin in no time.
const REJECTION_ROUND_TRIP: Time = Time::from_millis(1);

/// The callers of one workload.
pub struct Source<'m> {
    /// A copy, which saves following a pointer several times for each task.
    pub workload: Workload,
    pub program: &'m Program,
    pub ops: &'m [Op],
    /// Its global queue: 0 for the highest priority.
    pub level: usize,
    /// Tasks that are due while the producer is busy. `None` if it is not.
    pub backlog: Option<VecDeque<JobId>>,
    /// [`Time::NEVER`] after the last.
    pub next_arrival: Time,
    key: Key,
    schedule: Schedule<'m>,
    arrived: u32,
    /// How many tasks each closed user has had.
    turns: Vec<u64>,
    /// Deadline, job and generation. One timeout serves all, so they expire in order.
    deadlines: VecDeque<(Time, JobId, u32)>,
}

impl<'m> Source<'m> {
    pub fn all(model: &'m Model, seed: u64, order: QueueOrder) -> Vec<Self> {
        let workloads = &model.scenario.workloads;
        let honoured = workloads.iter().filter(|_| order == QueueOrder::Priority);
        let priorities: BTreeSet<i32> = honoured.map(|workload| workload.priority).collect();
        let source = |(workload, program): (&'m Workload, &'m Program)| {
            let key = Key::of_workload(seed, &workload.name);
            Self {
                workload: workload.clone(),
                program,
                ops: &program.ops,
                level: priorities.range(workload.priority + 1..).count(),
                backlog: None,
                next_arrival: Time::NEVER,
                key,
                schedule: Schedule::new(&workload.arrivals, key),
                arrived: 0,
                turns: Vec::new(),
                deadlines: VecDeque::new(),
            }
        };
        workloads.iter().zip(&model.programs).map(source).collect()
    }

    /// Returns the first deadline that somebody still waits for.
    fn drop_answered(&mut self, jobs: &Jobs) -> Option<(Time, JobId)> {
        loop {
            let &(deadline, id, generation) = self.deadlines.front()?;
            if jobs[id].generation == generation && !jobs[id].answered {
                return Some((deadline, id));
            }
            self.deadlines.pop_front();
        }
    }

    #[inline(always)]
    pub fn draw(&self, job: &Job, step: u32, demand: &Demand) -> Time {
        job.key.demand(step, demand, || self.workload.arrivals.logged(job.number))
    }
}

impl<H: Host> Runtime<'_, H> {
    pub(super) fn open_source(&mut self, workload: usize) {
        let source = &mut self.sources[workload];
        if let Arrivals { pattern: Pattern::Closed { users, .. }, start, .. } =
            source.workload.arrivals
        {
            source.turns = vec![0; users as usize];
            (0..users).for_each(|user| self.plan_turn(workload, user, start));
        } else if let Some(first) = source.schedule.next() {
            source.next_arrival = first;
            self.foreground_sources += u32::from(!source.workload.background);
            self.host.schedule(first, Event::Arrival(workload as u32));
        }
    }

    /// Submits all the workload's tasks that are due at one instant.
    #[inline(always)]
    pub(super) fn on_arrival(&mut self, workload: usize) {
        let due = self.sources[workload].next_arrival;
        let mut next = due;
        while next == due && !self.over {
            let source = &mut self.sources[workload];
            let key = source.key.task(source.arrived.into());
            let job = Job::new(workload, source.arrived, key, due, State::Thinking);
            source.arrived = source.arrived.wrapping_add(1);
            next = source.schedule.next().unwrap_or(Time::NEVER);
            source.next_arrival = next;
            let job = self.add_job(job);
            self.begin_attempt(job);
        }
        match next {
            Time::NEVER => {
                self.foreground_sources -= u32::from(!self.sources[workload].workload.background)
            }
            next => self.host.schedule(next, Event::Arrival(workload as u32)),
        }
    }

    #[inline(always)]
    pub(super) fn begin_attempt(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        let workload = job.workload();
        match std::mem::replace(&mut job.state, State::Queued) {
            State::Thinking => self.recorder.submitted(workload, job.arrived),
            _ => self.recorder.retried(workload, job.arrived),
        }
        let source = &mut self.sources[workload];
        if let Some(timeout) = source.workload.timeout {
            let deadline = self.pool.now + timeout.after;
            if source.deadlines.is_empty() {
                self.host.schedule(deadline, Event::CallerTimeout(workload as u32));
            }
            source.deadlines.push_back((deadline, id, job.generation));
            // Dropping the answered ones keeps a long timeout from costing memory.
            source.drop_answered(&self.jobs);
        }
        match &mut source.backlog {
            Some(backlog) if self.phase == Phase::Open => backlog.push_back(id),
            _ => self.offer_task(id),
        }
    }

    #[inline(never)]
    pub(super) fn on_caller_timeout(&mut self, workload: usize) {
        let cancels =
            self.sources[workload].workload.timeout.is_some_and(|timeout| timeout.cancels);
        while let Some((deadline, id)) = self.sources[workload].drop_answered(&self.jobs) {
            if deadline > self.pool.now {
                return self.host.schedule(deadline, Event::CallerTimeout(workload as u32));
            }
            self.jobs[id].cancelled |= cancels;
            self.answer(id, Outcome::TimedOut);
        }
    }

    /// Tells the caller how an attempt ended, unless they have stopped listening.
    #[inline(always)]
    pub(super) fn answer(&mut self, id: JobId, outcome: Outcome) {
        if std::mem::replace(&mut self.jobs[id].answered, true) {
            return;
        }
        if outcome != Outcome::Completed && self.retry(id, outcome) {
            return;
        }
        let job = &self.jobs[id];
        self.recorder.ended(record(job, self.pool.now, outcome));
        let arrivals = &self.sources[job.workload()].workload.arrivals;
        if let Pattern::Closed { think, .. } = arrivals.pattern {
            self.come_back(id, think, outcome);
        }
    }

    /// Gives every task that has no outcome yet this one, and frees all jobs.
    pub(super) fn end_all_tasks(&mut self, outcome: Outcome) {
        for (_, job) in self.jobs.live() {
            if job.parent == NONE && !job.answered && job.state != State::Thinking {
                self.recorder.ended(record(job, self.pool.now, outcome));
            }
        }
        self.jobs.abandon_all();
    }

    #[inline(always)]
    pub(super) fn add_job(&mut self, job: Job) -> JobId {
        let source = &self.sources[job.workload()];
        let in_foreground = !source.workload.background;
        let first_demand = match &source.ops[job.position as usize] {
            Op::Timed(_, demand) => source.draw(&job, job.position, demand),
            _ => Time::NEVER,
        };
        self.foreground_jobs += u32::from(in_foreground);
        let id = self.jobs.insert(Job { in_foreground, first_demand, ..job });
        if id == limits::LIVE_TASKS {
            self.fail_for_live_tasks();
        }
        id
    }

    #[cold]
    fn fail_for_live_tasks(&mut self) {
        self.fail(
            format!("tasks and their children passed the limit of {} live at once", limits::LIVE_TASKS),
            "lower the arrivals or the `fork` counts, shorten the run, or give the pool more threads",
        );
    }

    /// Plans another attempt, if the caller has one left.
    #[inline(never)]
    fn retry(&mut self, id: JobId, outcome: Outcome) -> bool {
        let job = self.jobs[id];
        let retry = self.sources[job.workload()].workload.retry;
        let retry = retry.filter(|retry| u32::from(job.earlier_attempts) < retry.max);
        let Some(retry) = retry.filter(|_| self.phase == Phase::Open) else { return false };
        let next = self.add_job(Job {
            earlier_attempts: job.earlier_attempts + 1,
            measures_wait: job.measures_wait && outcome == Outcome::Rejected,
            ..Job::new(
                job.workload(),
                job.number,
                job.key.next_attempt(),
                job.arrived,
                State::BackingOff,
            )
        });
        let backoff = job.key.backoff(&retry, job.earlier_attempts);
        self.host.schedule(self.pool.now + backoff, Event::Submit(next));
        true
    }

    /// Plans a closed user's next task.
    #[inline(never)]
    fn come_back(&mut self, id: JobId, think: Distribution, outcome: Outcome) {
        let (workload, user) = (self.jobs[id].workload(), self.jobs[id].number);
        let source = &self.sources[workload];
        let think = source.key.turn(user, source.turns[user as usize] - 1).think(&think);
        let instant = outcome == Outcome::Rejected || self.jobs[id].arrived == self.pool.now;
        let least = if instant && outcome != Outcome::Completed {
            REJECTION_ROUND_TRIP
        } else {
            Time::ZERO
        };
        self.plan_turn(workload, user, self.pool.now + think.max(least));
    }

    fn plan_turn(&mut self, workload: usize, user: u32, due: Time) {
        let source = &mut self.sources[workload];
        if due < source.workload.arrivals.until && self.phase == Phase::Open {
            let turn = &mut source.turns[user as usize];
            let job = Job::new(workload, user, source.key.turn(user, *turn), due, State::Thinking);
            *turn += 1;
            let job = self.add_job(job);
            self.host.schedule(due, Event::Submit(job));
        }
    }
}

fn record(job: &Job, ended: Time, outcome: Outcome) -> TaskRecord {
    TaskRecord {
        workload: job.workload(),
        arrived: job.arrived,
        started: job.started,
        ended,
        attempts: job.earlier_attempts + 1,
        outcome,
    }
}
