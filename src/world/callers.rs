//! A task as its caller sees it: arrival, timeout, retries, and one final outcome.

use std::collections::{BTreeSet, VecDeque};

use super::jobs::{Job, Jobs, State};
use super::pace::{Pace, Runaway};
use super::{Event, Host, Phase, World};
use crate::executor::JobId;
use crate::metrics::Outcome;
use crate::remedy::RetryBudget;
use crate::ring::Ring;
use crate::scenario::{Arrivals, Demand, Distribution, Pattern, PoolId, Workload};
use crate::workload::{Dice, Op, Schedule};
use crate::{Model, Time, limits};

/// A closed user who is rejected comes back no sooner than this, or they would spin in no time.
const REJECTION_ROUND_TRIP: Time = Time::from_millis(1);

/// The callers of one workload.
pub struct Callers<'m> {
    /// A copy, which saves following a pointer several times for each task.
    pub workload: Workload,
    pub ops: &'m [Op],
    /// Its rank among the priorities: 0 for the highest.
    pub level: u8,
    /// Whether its tasks go to the main pool, with no server or limiter on the way.
    pub enters_directly: bool,
    /// Whether its tasks are requests to the server.
    pub is_served: bool,
    /// Whether a task that runs to its end is simply done: none fails by design, and no user comes back.
    pub ends_plainly: bool,
    /// Tasks that are due while the producer is busy. `None` if it is not.
    pub backlog: Option<VecDeque<JobId>>,
    /// [`Time::NEVER`] after the last.
    pub next_arrival: Time,
    dice: Dice,
    schedule: Schedule<'m>,
    arrived: u32,
    /// How many tasks each closed user has had.
    turns: Vec<u64>,
    pace: Pace,
    budget: Option<RetryBudget>,
    /// Deadline, job and generation. One timeout serves all, so they expire in order.
    deadlines: Ring<(Time, JobId, u32)>,
}

impl<'m> Callers<'m> {
    pub fn all(model: &'m Model, seed: u64) -> Vec<Self> {
        let workloads = &model.scenario.workloads;
        let priorities: BTreeSet<i32> =
            workloads.iter().map(|workload| workload.priority).collect();
        let callers = |(index, workload): (usize, &'m Workload)| {
            let dice = Dice::of_workload(seed, &workload.name);
            let is_limited =
                model.main_pool().limiter.is_some() || model.bulkheads[index].is_some();
            let is_served = model.scenario.serves(workload);
            Self {
                workload: workload.clone(),
                ops: &model.programs[index].ops,
                level: priorities.range(workload.priority + 1..).count() as u8,
                enters_directly: workload.pool == PoolId::MAIN && !is_limited && !is_served,
                is_served,
                ends_plainly: workload.failure_rate == 0.0 && !workload.arrivals.is_closed(),
                backlog: None,
                next_arrival: Time::NEVER,
                dice,
                schedule: Schedule::new(&workload.arrivals, dice),
                arrived: 0,
                turns: Vec::new(),
                pace: Pace::default(),
                budget: workload.retry.and_then(|retry| retry.budget).map(RetryBudget::new),
                deadlines: Ring::default(),
            }
        };
        workloads.iter().enumerate().map(callers).collect()
    }

    /// Returns the first deadline that somebody still waits for.
    fn drop_answered(&mut self, jobs: &Jobs) -> Option<(Time, JobId)> {
        loop {
            let (deadline, id, generation) = self.deadlines.get(0)?;
            if jobs[id].generation == generation && jobs[id].answer.is_none() {
                return Some((deadline, id));
            }
            self.deadlines.pop_front();
        }
    }

    #[inline(always)]
    fn prepare(&self, job: Job) -> Job {
        let first_demand = match &self.ops[job.position as usize] {
            Op::Timed(_, demand) => self.draw(&job, job.position, demand),
            _ => Time::NEVER,
        };
        Job { in_foreground: !self.workload.background, first_demand, ..job }
    }

    #[inline(always)]
    pub fn draw(&self, job: &Job, step: u32, demand: &Demand) -> Time {
        job.dice.demand(step, demand, || self.workload.arrivals.logged(job.number))
    }
}

impl<H: Host> World<'_, H> {
    pub(super) fn begin_arrivals(&mut self, workload: usize) {
        let callers = &mut self.callers[workload];
        if let Arrivals { pattern: Pattern::Closed { users, ramp, .. }, start, .. } =
            callers.workload.arrivals
        {
            callers.turns = vec![0; users as usize];
            let joins = |user| start + ramp.scaled(f64::from(user) / f64::from(users));
            (0..users).for_each(|user| self.plan_turn(workload, user, joins(user)));
        } else if let Some(first) = callers.schedule.next() {
            callers.next_arrival = first;
            self.arriving += u32::from(!callers.workload.background);
            self.host.schedule(first, Event::Arrival(workload as u8));
        }
    }

    /// Submits all the workload's tasks that are due at one instant.
    #[inline(always)]
    pub(super) fn on_arrival(&mut self, workload: usize) {
        let due = self.callers[workload].next_arrival;
        let mut next = due;
        while next == due && !self.over {
            let callers = &mut self.callers[workload];
            let dice = callers.dice.task(callers.arrived.into());
            let job = Job::new(workload as u8, callers.workload.pool, callers.arrived, dice, due);
            let job = Job { state: State::Queued, ..callers.prepare(job) };
            callers.arrived = callers.arrived.wrapping_add(1);
            next = callers.schedule.next().unwrap_or(Time::NEVER);
            callers.next_arrival = next;
            let id = self.insert_job(job);
            self.recorder.submitted(workload, due);
            self.submit(id, workload);
        }
        match next {
            Time::NEVER => self.arriving -= u32::from(!self.callers[workload].workload.background),
            next => self.host.schedule(next, Event::Arrival(workload as u8)),
        }
    }

    pub(super) fn begin_attempt(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        let workload = job.workload();
        match std::mem::replace(&mut job.state, State::Queued) {
            State::Thinking => self.recorder.submitted(workload, job.arrived),
            _ => self.recorder.retried(workload, job.arrived),
        }
        self.submit(id, workload);
    }

    #[inline(always)]
    fn submit(&mut self, id: JobId, workload: usize) {
        let callers = &mut self.callers[workload];
        let job = || &self.jobs[id];
        if let Some(budget) = callers.budget.as_mut().filter(|_| job().earlier_attempts == 0) {
            budget.note_first_attempt(self.now);
        }
        if let Some(timeout) = callers.workload.timeout {
            let deadline = self.now + timeout.after;
            if callers.deadlines.is_empty() {
                self.host.schedule(deadline, Event::CallerTimeout(workload as u8));
            }
            callers.deadlines.push_back((deadline, id, job().generation));
            // Dropping the answered ones keeps a long timeout from costing memory.
            callers.drop_answered(&self.jobs);
        }
        match &mut callers.backlog {
            Some(backlog) if self.phase == Phase::Open => backlog.push_back(id),
            _ => self.offer_task(id, workload),
        }
    }

    pub(super) fn on_caller_timeout(&mut self, workload: usize) {
        let cancels =
            self.callers[workload].workload.timeout.is_some_and(|timeout| timeout.cancels);
        while let Some((deadline, id)) = self.callers[workload].drop_answered(&self.jobs) {
            if deadline > self.now {
                return self.host.schedule(deadline, Event::CallerTimeout(workload as u8));
            }
            if self.is_request_to_kestrel(id) {
                self.close_connection(id);
            } else {
                self.jobs[id].cancelled |= cancels;
            }
            self.answer(id, Outcome::TimedOut);
        }
    }

    /// Tells the caller how an attempt ended, unless they have stopped listening.
    pub(super) fn answer(&mut self, id: JobId, outcome: Outcome) {
        if self.jobs[id].answer.is_some() {
            return;
        }
        self.jobs[id].answer = Some(outcome);
        if outcome != Outcome::Completed && self.retry(id, outcome) {
            return;
        }
        let job = &self.jobs[id];
        self.recorder.ended(job.record(self.now, outcome));
        let arrivals = &self.callers[job.workload()].workload.arrivals;
        if let Pattern::Closed { think, .. } = arrivals.pattern {
            self.come_back(id, think, outcome);
        }
    }

    /// Gives every task that has no outcome yet this one, and frees all jobs.
    pub(super) fn end_all_tasks(&mut self, outcome: Outcome) {
        for (_, job) in self.jobs.live() {
            if job.is_open_task() {
                self.recorder.ended(job.record(self.now, outcome));
            }
        }
        self.entrances.end_all(self.now, &self.jobs, outcome);
        self.jobs.abandon_all();
    }

    pub(super) fn add_job(&mut self, job: Job) -> JobId {
        self.insert_job(self.callers[job.workload()].prepare(job))
    }

    #[inline(always)]
    fn insert_job(&mut self, job: Job) -> JobId {
        let id = self.jobs.insert(job);
        if id.index() > limits::LIVE_TASKS as usize {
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
        let retry = self.callers[job.workload()].workload.retry;
        let retry = retry.filter(|retry| u32::from(job.earlier_attempts) < retry.max);
        let Some(retry) = retry.filter(|_| self.phase == Phase::Open) else { return false };
        if self.callers[job.workload()]
            .budget
            .as_mut()
            .is_some_and(|budget| !budget.allows_retry(self.now))
        {
            return false;
        }
        let next = self.add_job(Job {
            earlier_attempts: job.earlier_attempts + 1,
            measures_wait: job.measures_wait && outcome == Outcome::Rejected,
            state: State::BackingOff,
            ..Job::new(job.workload, job.pool, job.number, job.dice.next_attempt(), job.arrived)
        });
        let backoff = job.dice.backoff(&retry, job.earlier_attempts);
        self.host.schedule(self.now + backoff, Event::Submit(next));
        true
    }

    /// Plans a closed user's next task.
    #[inline(never)]
    fn come_back(&mut self, id: JobId, think: Distribution, outcome: Outcome) {
        let (workload, user) = (self.jobs[id].workload(), self.jobs[id].number);
        let callers = &mut self.callers[workload];
        let (attempts, scenario) =
            (1 + u64::from(self.jobs[id].earlier_attempts), &self.model.scenario);
        if let Some(runaway) =
            callers.pace.count_turn(self.now, attempts, &callers.workload, scenario)
        {
            return self.fail_for_pace(workload, runaway);
        }
        let think = callers.dice.turn(user, callers.turns[user as usize] - 1).think(&think);
        let instant = outcome == Outcome::Rejected || self.jobs[id].arrived == self.now;
        let least = if instant && outcome != Outcome::Completed {
            REJECTION_ROUND_TRIP
        } else {
            Time::ZERO
        };
        self.plan_turn(workload, user, self.now + think.max(least));
    }

    #[cold]
    fn fail_for_pace(&mut self, workload: usize, runaway: Runaway) {
        let users = format!("the users of `{}`", self.callers[workload].workload.name);
        match runaway {
            Runaway::ClockStands => self.fail(
                format!("{users} take turns that last no time, so the run would never advance"),
                "give `think` a duration, or keep the `slow` factors above 0",
            ),
            Runaway::TooManyTasks => self.fail(
                format!("{users} come back so fast that they would pass the limit of {} tasks", limits::TASKS),
                "give `think` a duration (else a rejected user is back in 1 ms), or shorten the run",
            ),
        }
    }

    fn plan_turn(&mut self, workload: usize, user: u32, due: Time) {
        let callers = &mut self.callers[workload];
        if due < callers.workload.arrivals.until && self.phase == Phase::Open {
            let turn = &mut callers.turns[user as usize];
            let job = Job::new(
                workload as u8,
                callers.workload.pool,
                user,
                callers.dice.turn(user, *turn),
                due,
            );
            *turn += 1;
            let job = self.add_job(job);
            self.host.schedule(due, Event::Submit(job));
        }
    }
}
