//! Children and calls: starting them, and joining them.

use super::jobs::{Job, State};
use super::nesting::Frame;
use super::steps::Progress;
use super::{Host, World};
use crate::executor::{Doing, HostCall, Item, JobId, WorkerId};
use crate::scenario::{Join, Wait};
use crate::workload::Fork;

impl<H: Host> World<'_, H> {
    pub(super) fn fork(&mut self, worker: WorkerId, id: JobId, fork: Fork) -> Option<Progress> {
        if self.over {
            // A limit has been passed, and more children would pass it further.
            return Some(Progress::KeepsThread);
        }
        let parent = self.jobs[id];
        self.jobs[id].position = fork.after;
        if fork.wait.tells_pool() && !fork.inlines && !self.may_block(worker, id) {
            return None;
        }
        if fork.is_guarded && !self.begin_guarded_call(id, parent.position - 1) {
            return None;
        }
        // A full pool can have the offering thread run a child, and the offer notes that here.
        self.executors[worker.pool()].worker(worker).doing = Doing::StandingIn(id, 0);
        self.jobs[id].worker = Some(worker);
        for number in 0..fork.children {
            let attempt = if fork.is_guarded { self.guards.attempt_of(id) } else { 0 };
            let dice = parent.dice.child(parent.position - 1, number + u32::from(attempt));
            let pool = fork.enters.unwrap_or(parent.pool);
            let job = Job::new(parent.workload, pool, parent.number, dice, parent.arrived);
            let child = Job {
                parent: Some(id),
                position: parent.position,
                state: State::Queued,
                earlier_attempts: attempt,
                ..job
            };
            let child = self.add_job(child);
            self.jobs[id].live_children += 1;
            if fork.is_guarded {
                self.guards.note_callee(id, child);
            }
            match fork.enters {
                Some(_) => self.enter(child),
                None => self.offer_part(Item::Run(child), Some(worker)),
            }
        }
        let job = &mut self.jobs[id];
        job.wait = fork.wait;
        job.awaited = match fork.join {
            Join::All => fork.children,
            Join::Any => 1,
            Join::None => 0,
        };
        if let Doing::StandingIn(_, 1..) = self.executors[worker.pool()].worker(worker).doing {
            self.jobs[id].state = State::StandingIn;
            return Some(Progress::KeepsThread);
        }
        if fork.inlines {
            self.executors[worker.pool()].worker(worker).doing = Doing::Nothing;
            self.jobs[id].state = State::Inlining;
            self.nest(
                worker,
                Frame::Join { parent: id, first_op: parent.position, has_run_one: false },
            );
            return Some(Progress::FreesThread);
        }
        fork.timeout.into_iter().for_each(|timeout| self.set_deadline(id, timeout));
        self.begin_join(worker, id)
    }

    /// Waits for the children that have yet to end, if any have.
    pub(super) fn begin_join(&mut self, worker: WorkerId, id: JobId) -> Option<Progress> {
        self.executors[worker.pool()].worker(worker).doing = Doing::Nothing;
        let job = &mut self.jobs[id];
        (job.state, job.worker) = (State::Running, None);
        let wait = job.wait;
        (job.awaited > 0).then(|| self.begin_wait(worker, id, State::Joining, wait))
    }

    /// `worker` has one child fewer to run for a full pool.
    pub(super) fn end_standing_in(&mut self, worker: WorkerId) {
        let executor = &mut self.executors[worker.pool()];
        if let Doing::StandingIn(_, children) = &mut executor.worker(worker).doing {
            *children -= 1;
            if *children == 0 {
                executor.host_calls().push(HostCall::Wake(worker));
            }
        }
    }

    /// A child has ended. Returns its parent if that goes on in the same thread.
    #[inline(never)]
    pub(super) fn join(&mut self, child: JobId, id: JobId) -> Option<JobId> {
        let Job { position, failed, rejected, .. } = self.jobs[child];
        if !self.guards.end_child(id, child, rejected) {
            return None;
        }
        let parent = &mut self.jobs[id];
        // A child ends just where its parent goes on, which tells this fork from a later one.
        let is_joining =
            matches!(parent.state, State::Joining | State::StandingIn | State::Inlining);
        if !is_joining || parent.position != position || parent.awaited == 0 {
            return None;
        }
        parent.failed |= failed;
        if self.with_deadline.contains(&id) {
            self.return_from_timed_call(id);
            return None;
        }
        parent.awaited -= 1;
        if parent.awaited > 0 || parent.state != State::Joining {
            return None;
        }
        match parent.wait {
            Wait::AwaitChildren => {
                parent.state = State::Running;
                return Some(id);
            }
            Wait::Block | Wait::BlockOnChildren | Wait::BlockOnChildrenUntold => self.end_wait(id),
            Wait::Await => self.offer_part(Item::Run(id), None),
            Wait::SyncWait => self.offer_part(Item::Completion(id), None),
        }
        None
    }
}
