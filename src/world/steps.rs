//! Runs a job's steps, up to the next one that takes time.

use super::jobs::State;
use super::{Event, Host, World};
use crate::Time;
use crate::executor::{Doing, HostCall, Item, JobId, WorkerId};
use crate::metrics::{Outcome, Refuser};
use crate::scenario::{Activity, Demand, Variation, Via, Wait};
use crate::workload::{Fork, Op};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// The thread computes or waits, inside the item.
    KeepsThread,
    /// The item is over, though the job may not be.
    FreesThread,
}

impl<H: Host> World<'_, H> {
    /// A cancelled or failed job passes through here too. It skips every op but those that clean
    /// up, and for that it needs no `worker`.
    #[inline(always)]
    pub(super) fn run_job(&mut self, worker: Option<WorkerId>, mut id: JobId) -> Progress {
        loop {
            let job = &mut self.jobs[id];
            let op = &self.ops[job.workload()][job.position as usize];
            job.position += 1;
            let is_unusual = job.failed | job.cancelled | job.parent.is_some();
            if let (Op::End, false) = (op, is_unusual)
                && self.callers[job.workload()].ends_plainly
                    & !job.is_visiting
                    & job.answer.is_none()
            {
                // What `end_job` comes to for most tasks.
                (job.answer, self.ending) = (Some(Outcome::Completed), Some(Outcome::Completed));
                self.recorder.ended(job.record(self.now, Outcome::Completed));
                self.jobs.retire(id);
                return Progress::FreesThread;
            }
            let skipping = is_unusual && (job.failed || self.is_cancelled(id));
            let progress = match (op, worker.filter(|_| !skipping)) {
                (Op::End, _) => match self.end_job(id) {
                    Some(parent) => {
                        id = parent;
                        None
                    }
                    None => Some(Progress::FreesThread),
                },
                (Op::Timed(activity, demand), Some(worker)) => {
                    self.begin_timed(worker, id, *activity, demand)
                }
                _ => self.coordinate(worker, id, op, skipping),
            };
            if let Some(progress) = progress {
                return progress;
            }
        }
    }

    /// Runs a cancelled job to its end.
    #[inline(never)]
    pub(super) fn unwind(&mut self, id: JobId) {
        self.run_job(None, id);
        self.ending = None;
    }

    pub(super) fn on_io_done(&mut self, id: JobId) {
        let awaited = self.jobs[id].state == State::Awaiting;
        self.offer_part(if awaited { Item::Run(id) } else { Item::Completion(id) }, None);
    }

    /// Makes a job wait for something other than time, with or without its thread.
    pub(super) fn begin_wait(
        &mut self,
        worker: WorkerId,
        id: JobId,
        state: State,
        wait: Wait,
    ) -> Progress {
        let job = &mut self.jobs[id];
        (job.state, job.since) = (state, self.now);
        if !wait.keeps_thread() {
            return Progress::FreesThread;
        }
        job.worker = Some(worker);
        let executor = &mut self.executors[worker.pool()];
        if !wait.tells_pool() || !executor.worker(worker).in_pool {
            executor.begin_wait(worker, Doing::Blocked(id));
        } else if self.host.spin(self.now, worker) {
            executor.begin_wait(worker, Doing::Spinning(id));
        } else {
            executor.block_openly(worker, id);
        }
        Progress::KeepsThread
    }

    /// Wakes the thread that a waiting job has kept.
    pub(super) fn end_wait(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        job.state = State::Running;
        let worker = job.worker.take().expect("the job has kept its thread");
        let executor = &mut self.executors[worker.pool()];
        if !matches!(executor.worker(worker).doing, Doing::Spinning(_)) {
            executor.host_calls().push(HostCall::Wake(worker));
        }
    }

    /// Asks the policy, and rejects the task if it says no.
    pub(super) fn may_block(&mut self, worker: WorkerId, id: JobId) -> bool {
        let allowed = self.executors[worker.pool()].may_block(worker);
        if !allowed {
            self.recorder.refused(Refuser::Pool(worker.pool()));
            self.reject_task(id);
        }
        allowed
    }

    /// The ops that involve other jobs.
    #[inline(never)]
    fn coordinate(
        &mut self,
        worker: Option<WorkerId>,
        id: JobId,
        op: &Op,
        skipping: bool,
    ) -> Option<Progress> {
        match (op, worker.filter(|_| !skipping)) {
            (Op::Fork(fork), Some(worker)) => return self.fork(worker, id, *fork),
            (&Op::Acquire { resource, wait, timeout, .. }, Some(worker)) => {
                return self.acquire(worker, id, resource, wait, timeout);
            }
            (Op::Fork(Fork { after, .. }) | Op::Acquire { after, .. }, None) => {
                self.jobs[id].position = *after;
            }
            (&Op::AfterCall { call }, _) => return self.after_guarded_call(worker, id, call),
            (Op::Release { resource }, _) => self.release(worker, *resource),
            (Op::Timed(..) | Op::End, _) => {}
        }
        None
    }

    #[inline(never)]
    pub(super) fn is_cancelled(&self, id: JobId) -> bool {
        self.jobs.lineage(id).any(|id| self.jobs[id].cancelled)
    }

    #[inline(always)]
    fn begin_timed(
        &mut self,
        worker: WorkerId,
        id: JobId,
        activity: Activity,
        demand: &Demand,
    ) -> Option<Progress> {
        let (now, job) = (self.now, &mut self.jobs[id]);
        let usual = match std::mem::replace(&mut job.first_demand, Time::NEVER) {
            Time::NEVER => self.callers[job.workload()].draw(job, job.position - 1, demand),
            drawn => drawn,
        };
        let mut duration = demand.slowed(usual, now);
        if let Some(variation) = &demand.varies {
            duration = self.varied(duration, variation);
        }
        match activity {
            Activity::Block => {
                if duration > demand.timeout {
                    (self.jobs[id].failed, duration) = (true, demand.timeout);
                }
                self.executors[worker.pool()].begin_wait(worker, Doing::Blocked(id));
                self.host.block(now, worker, duration);
                Some(Progress::KeepsThread)
            }
            Activity::Cpu => {
                self.executors[worker.pool()].worker(worker).doing = Doing::Computing(id);
                self.host.compute(now, worker, duration);
                Some(Progress::KeepsThread)
            }
            Activity::Await | Activity::SyncWait => {
                self.begin_io(worker, id, activity, demand, duration)
            }
        }
    }

    #[inline(never)]
    fn varied(&self, duration: Time, variation: &Variation) -> Time {
        let contention = variation.contended.iter().map(|index| {
            let resource = &self.model.scenario.resources[*index];
            resource.factor(resource.capacity - self.permits[*index].free)
        });
        let cold_start = variation.cold_start.map(|cold| cold.factor_at(self.now));
        duration.scaled(contention.chain(cold_start).product()).min(Time::LONGEST)
    }

    #[inline(never)]
    fn begin_io(
        &mut self,
        worker: WorkerId,
        id: JobId,
        activity: Activity,
        demand: &Demand,
        duration: Time,
    ) -> Option<Progress> {
        let (state, wait) = match activity {
            Activity::Await => (State::Awaiting, Wait::Await),
            _ if self.may_block(worker, id) => (State::SyncWaiting, Wait::SyncWait),
            _ => return None,
        };
        if demand.via != Via::Queue || demand.timeout != Time::NEVER {
            return Some(self.begin_special_io(worker, id, (state, wait), demand, duration));
        }
        self.host.start_timer(worker.pool(), self.now + duration, Event::IoDone(id));
        Some(self.begin_wait(worker, id, state, wait))
    }

    /// Returns the parent if it goes on in this thread.
    #[inline(never)]
    fn end_job(&mut self, id: JobId) -> Option<JobId> {
        let job = &self.jobs[id];
        let (parent, failure_rate) =
            (job.parent, self.callers[job.workload()].workload.failure_rate);
        let failed = job.failed || parent.is_none() && job.dice.fails(failure_rate);
        let outcome = if failed { Outcome::Failed } else { Outcome::Completed };
        let is_visiting = job.is_visiting;
        let ending = if job.cancelled | job.parent.is_some() {
            self.outcome_unless_cut_short(id, outcome)
        } else {
            outcome
        };
        self.ending = Some(ending);
        if is_visiting {
            self.leave(id, ending);
            if self.is_request(id) {
                self.end_request(id, outcome);
                return None;
            }
        }
        let continued = match parent {
            Some(parent) => self.join(id, parent),
            None => {
                self.answer(id, outcome);
                None
            }
        };
        self.jobs.retire(id);
        // The item goes on, and may end at an `await`.
        self.ending.take_if(|_| continued.is_some());
        continued
    }

    #[inline(never)]
    fn outcome_unless_cut_short(&self, id: JobId, outcome: Outcome) -> Outcome {
        match self.is_cancelled(id) {
            true if self.jobs[id].rejected => Outcome::Rejected,
            true => Outcome::Cancelled,
            false => outcome,
        }
    }
}
