//! Calls that have a `retry` or a `breaker`. A refusal or a failure stops at such a call, whose caller
//! then decides in [`Op::AfterCall`](crate::workload::Op) what becomes of the task.

use std::collections::BTreeMap;

use super::jobs::{ByJob, State};
use super::steps::Progress;
use super::{Event, Host, World};
use crate::Time;
use crate::executor::{Doing, JobId, WorkerId};
use crate::metrics::Refuser;
use crate::remedy::{CircuitBreaker, RetryBudget};
use crate::scenario::Wait;
use crate::workload::Op;

#[derive(Default)]
pub struct Guards {
    /// By the workload and the position of the step. All its tasks share them.
    shared: BTreeMap<(u8, u32), Shared>,
    /// By the calling job.
    calls: ByJob<Call>,
    /// The jobs that such calls have started, including those that nobody waits for any more.
    callees: ByJob<()>,
}

struct Shared {
    budget: Option<RetryBudget>,
    breaker: Option<CircuitBreaker>,
}

#[derive(Clone, Copy, Default)]
struct Call {
    earlier_attempts: u8,
    /// Absent if the breaker refused the attempt.
    callee: Option<JobId>,
    was_refused: bool,
    is_backing_off: bool,
}

impl Guards {
    /// Tells the attempts at one call apart.
    pub fn attempt_of(&self, caller: JobId) -> u8 {
        self.calls.get(caller).map_or(0, |call| call.earlier_attempts)
    }

    pub fn is_callee(&self, job: JobId) -> bool {
        self.callees.get(job).is_some()
    }

    /// Whether `caller` has given up on this attempt at a call.
    pub fn has_given_up(&self, caller: JobId, callee: JobId) -> bool {
        self.is_callee(callee)
            && self.calls.get(caller).is_none_or(|call| call.callee != Some(callee))
    }

    pub fn note_callee(&mut self, caller: JobId, callee: JobId) {
        *self.callees.slot(callee) = Some(());
        self.calls.slot(caller).get_or_insert_default().callee = Some(callee);
    }

    /// A child has ended. Returns false if it was an attempt that its caller has given up on.
    pub fn end_child(&mut self, caller: JobId, child: JobId, was_refused: bool) -> bool {
        if self.callees.remove(child).is_none() {
            return true;
        }
        let current = self.calls.slot(caller).as_mut().filter(|call| call.callee == Some(child));
        current.map(|call| call.was_refused = was_refused).is_some()
    }
}

impl<H: Host> World<'_, H> {
    /// Returns whether the breaker lets the call at `position` through.
    pub(super) fn begin_guarded_call(&mut self, id: JobId, position: u32) -> bool {
        let (now, job) = (self.now, &self.jobs[id]);
        let guard = self.model.programs[job.workload()].guards[&position];
        let shared = self.guards.shared.entry((job.workload, position)).or_insert_with(|| Shared {
            budget: guard.retry.and_then(|retry| retry.budget).map(RetryBudget::new),
            breaker: guard.breaker.map(CircuitBreaker::new),
        });
        let call = self.guards.calls.slot(id).get_or_insert_default();
        match call.earlier_attempts {
            0 => shared.budget.iter_mut().for_each(|budget| budget.note_first_attempt(now)),
            _ => self.recorder.retried(job.workload(), job.arrived),
        }
        let admits = shared.breaker.as_mut().is_none_or(|breaker| breaker.admits(now));
        (call.was_refused, call.is_backing_off) = (!admits, false);
        if !admits {
            self.recorder.refused(Refuser::Breaker { workload: job.workload(), op: position });
        }
        admits
    }

    /// Without a `worker`, the job is only being wound up.
    pub(super) fn after_guarded_call(
        &mut self,
        worker: Option<WorkerId>,
        id: JobId,
        position: u32,
    ) -> Option<Progress> {
        // The job may have skipped the call.
        let call = self.guards.calls.remove(id).filter(|call| !call.is_backing_off)?;
        let (now, job, is_wanted) = (self.now, self.jobs[id], !self.is_cancelled(id));
        let shared =
            self.guards.shared.get_mut(&(job.workload, position)).expect("the call was made");
        let went_wrong = call.was_refused || job.failed;
        if let Some(breaker) = shared.breaker.as_mut().filter(|_| call.callee.is_some()) {
            breaker.record(now, went_wrong);
        }
        let retry = self.model.programs[job.workload()].guards[&position].retry;
        if let Some((worker, retry)) = worker.zip(retry).filter(|_| went_wrong && is_wanted)
            && u32::from(call.earlier_attempts) < retry.max
            && shared.budget.as_mut().is_none_or(|budget| budget.allows_retry(now))
        {
            let next = Call {
                earlier_attempts: call.earlier_attempts + 1,
                is_backing_off: true,
                ..Call::default()
            };
            *self.guards.calls.slot(id) = Some(next);
            (self.jobs[id].failed, self.jobs[id].position) = (false, position);
            let dice = job.dice.child(position, call.earlier_attempts.into());
            return self.back_off(worker, id, dice.backoff(&retry, call.earlier_attempts));
        }
        if call.was_refused && !job.failed {
            self.reject_task(id);
        }
        None
    }

    /// The caller pauses in the way that it waits for the call, which is its next op.
    fn back_off(&mut self, worker: WorkerId, id: JobId, pause: Time) -> Option<Progress> {
        let job = &self.jobs[id];
        let Op::Fork(call) = self.callers[job.workload()].ops[job.position as usize] else {
            unreachable!("a guard belongs to a call")
        };
        let state = match call.wait {
            _ if pause == Time::ZERO => return None,
            Wait::Await => State::Awaiting,
            Wait::SyncWait if self.may_block(worker, id) => State::SyncWaiting,
            Wait::SyncWait => return None,
            _ => {
                self.executors[worker.pool()].begin_wait(worker, Doing::Blocked(id));
                self.host.block(self.now, worker, pause);
                return Some(Progress::KeepsThread);
            }
        };
        self.host.start_timer(worker.pool(), self.now + pause, Event::IoDone(id));
        Some(self.begin_wait(worker, id, state, call.wait))
    }
}
