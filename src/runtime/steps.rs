//! Runs a job's steps, up to the next one that takes time.

use super::jobs::{Job, JobId, NONE, State};
use super::workers::Doing;
use super::{Host, Runtime};
use crate::Time;
use crate::metrics::Outcome;
use crate::policy::{Item, Order, WorkerId};
use crate::scenario::{Activity, Demand, Join, Wait};
use crate::workload::Op;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// The thread computes or waits, inside the item.
    KeepsThread,
    /// The item is over, though the job may not be.
    FreesThread,
}

impl<H: Host> Runtime<'_, H> {
    /// A cancelled or failed job passes through here too: it skips every op but the releases.
    #[inline(always)]
    pub(super) fn run_job(&mut self, worker: WorkerId, mut id: JobId) -> Progress {
        loop {
            let job = &mut self.jobs[id];
            let op = &self.sources[job.workload()].ops[job.position as usize];
            job.position += 1;
            let skipping =
                job.failed | job.cancelled || job.parent != NONE && self.is_cancelled(id);
            let progress = match *op {
                Op::End => match self.end_job(id) {
                    Some(parent) => {
                        id = parent;
                        None
                    }
                    None => Some(Progress::FreesThread),
                },
                Op::Timed(..) if skipping => None,
                Op::Timed(activity, ref demand) => self.begin_timed(worker, id, activity, demand),
                _ => self.coordinate(worker, id, op, skipping),
            };
            if let Some(progress) = progress {
                return progress;
            }
        }
    }

    /// The ops that involve other jobs.
    #[inline(never)]
    fn coordinate(
        &mut self,
        worker: WorkerId,
        id: JobId,
        op: &Op,
        skipping: bool,
    ) -> Option<Progress> {
        match *op {
            Op::Fork { after, .. } | Op::Acquire { after, .. } if skipping => {
                self.jobs[id].position = after;
                None
            }
            Op::Fork { children, join, wait, after } => {
                self.fork(worker, id, (children, join, wait), after)
            }
            Op::Acquire { resource, wait, timeout, .. } => {
                self.acquire(worker, id, resource, wait, timeout)
            }
            Op::Release { resource } => {
                self.release(worker, resource);
                None
            }
            Op::Timed(..) | Op::End => None,
        }
    }

    /// Runs a cancelled job to its end, which needs no thread.
    #[inline(never)]
    pub(super) fn unwind(&mut self, id: JobId) {
        self.run_job(NONE, id);
    }

    pub(super) fn on_io_done(&mut self, id: JobId) {
        let awaited = self.jobs[id].state == State::Awaiting;
        self.offer_part(if awaited { Item::Run(id) } else { Item::Completion(id) }, NONE);
    }

    /// Makes a job wait for something other than time, with or without its thread.
    #[inline(never)]
    pub(super) fn begin_wait(
        &mut self,
        worker: WorkerId,
        id: JobId,
        state: State,
        wait: Wait,
    ) -> Progress {
        let job = &mut self.jobs[id];
        (job.state, job.since) = (state, self.pool.now);
        if wait == Wait::Await {
            return Progress::FreesThread;
        }
        job.worker = worker;
        if !self.workers[worker as usize].in_pool || state == State::WaitingForPermit {
            self.workers[worker as usize].doing = Doing::Blocked(id);
        } else if self.host.spin(self.pool.now, worker) {
            self.workers[worker as usize].doing = Doing::Spinning(id);
        } else {
            self.block_openly(worker, id);
        }
        Progress::KeepsThread
    }

    pub(super) fn block_openly(&mut self, worker: WorkerId, id: JobId) {
        self.workers[worker as usize].doing = Doing::BlockedOpenly(id);
        self.pool.blocked += 1;
        self.policy.on_blocked(&mut self.pool);
    }

    /// Wakes the thread that a waiting job has kept.
    pub(super) fn end_wait(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        job.state = State::Running;
        let worker = std::mem::replace(&mut job.worker, NONE);
        if !matches!(self.workers[worker as usize].doing, Doing::Spinning(_)) {
            self.pool.orders.push(Order::Wake(worker));
        }
    }

    /// Frees a job that has ended, once its children have, and likewise its ancestors.
    #[inline(always)]
    pub(super) fn retire_job(&mut self, mut id: JobId) {
        let mut job = &mut self.jobs[id];
        job.state = State::Ended;
        while job.state == State::Ended && job.live_children == 0 {
            let parent = job.parent;
            self.foreground_jobs -= u32::from(job.in_foreground);
            self.jobs.remove(id);
            if parent == NONE {
                return;
            }
            (id, job) = (parent, &mut self.jobs[parent]);
            job.live_children -= 1;
        }
    }

    #[inline(never)]
    fn is_cancelled(&self, id: JobId) -> bool {
        self.jobs.lineage(id).any(|id| self.jobs[id].cancelled)
    }

    /// Asks the policy, and rejects the task if it says no.
    #[inline(never)]
    fn may_block(&mut self, worker: WorkerId, id: JobId) -> bool {
        let allowed = !self.workers[worker as usize].in_pool || self.policy.may_block(&self.pool);
        if !allowed {
            self.reject_task(id);
        }
        allowed
    }

    #[inline(always)]
    fn begin_timed(
        &mut self,
        worker: WorkerId,
        id: JobId,
        activity: Activity,
        demand: &Demand,
    ) -> Option<Progress> {
        let (now, job) = (self.pool.now, &mut self.jobs[id]);
        let usual = match std::mem::replace(&mut job.first_demand, Time::NEVER) {
            Time::NEVER => self.sources[job.workload()].draw(job, job.position - 1, demand),
            drawn => drawn,
        };
        let duration = demand.slowed(usual, now);
        match activity {
            Activity::Block => {
                self.workers[worker as usize].doing = Doing::Blocked(id);
                self.host.block(now, worker, duration);
                Some(Progress::KeepsThread)
            }
            Activity::Cpu => {
                self.workers[worker as usize].doing = Doing::Computing(id);
                self.pool.cpu.start(now);
                self.host.compute(now, worker, duration);
                Some(Progress::KeepsThread)
            }
            Activity::Await | Activity::SyncWait => self.begin_io(worker, id, activity, duration),
        }
    }

    #[inline(never)]
    fn begin_io(
        &mut self,
        worker: WorkerId,
        id: JobId,
        activity: Activity,
        duration: Time,
    ) -> Option<Progress> {
        let (state, wait) = match activity {
            Activity::Await => (State::Awaiting, Wait::Await),
            _ if self.may_block(worker, id) => (State::SyncWaiting, Wait::Block),
            _ => return None,
        };
        self.host.begin_io(self.pool.now, id, duration);
        Some(self.begin_wait(worker, id, state, wait))
    }

    #[inline(never)]
    fn fork(
        &mut self,
        worker: WorkerId,
        id: JobId,
        fork: (u32, Join, Wait),
        after: u32,
    ) -> Option<Progress> {
        if self.over {
            // A limit has been passed, and more children would pass it further.
            return Some(Progress::KeepsThread);
        }
        let (children, join, wait) = fork;
        let parent = self.jobs[id];
        self.jobs[id].position = after;
        if wait == Wait::Block && !self.may_block(worker, id) {
            return None;
        }
        for child in 0..children {
            let key = parent.key.child(parent.position - 1, child);
            let job =
                Job::new(parent.workload(), parent.number, key, parent.arrived, State::Queued);
            let child = self.add_job(Job { parent: id, position: parent.position, ..job });
            self.jobs[id].live_children += 1;
            self.offer_part(Item::Run(child), worker);
        }
        self.jobs[id].awaited_children = match join {
            Join::All => children,
            Join::Any => 1,
            Join::None => return None,
        };
        Some(self.begin_wait(worker, id, State::Joining, wait))
    }

    /// Returns the parent if it goes on in this thread.
    #[inline(always)]
    fn end_job(&mut self, id: JobId) -> Option<JobId> {
        let job = &self.jobs[id];
        let continued = if job.parent == NONE {
            let failure_rate = self.sources[job.workload()].workload.failure_rate;
            let failed = job.failed || job.key.fails(failure_rate);
            self.answer(id, if failed { Outcome::Failed } else { Outcome::Completed });
            None
        } else {
            self.join(id)
        };
        self.retire_job(id);
        continued
    }

    #[inline(never)]
    fn join(&mut self, child: JobId) -> Option<JobId> {
        let Job { parent: id, position, failed, .. } = self.jobs[child];
        let parent = &mut self.jobs[id];
        // A child ends just where its parent goes on, which tells this fork from a later one.
        if parent.state != State::Joining || parent.position != position {
            return None;
        }
        parent.failed |= failed;
        parent.awaited_children -= 1;
        if parent.awaited_children > 0 {
            return None;
        }
        if parent.worker != NONE {
            self.end_wait(id);
            return None;
        }
        parent.state = State::Running;
        Some(id)
    }
}
