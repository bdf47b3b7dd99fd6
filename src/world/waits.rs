//! Waits that take a detour through a timer or a socket, or that can time out.
//!
//! Two things may race to end such a wait, and the loser can arrive after the job has moved on. So
//! each carries a [`Waiter`], which tells whether the wait is still on.

use super::chores::{Alarm, Chore};
use super::jobs::{Job, State};
use super::sockets::{Exchange, SocketEvent};
use super::steps::Progress;
use super::{Host, World};
use crate::Time;
use crate::executor::{JobId, Route, WorkerId};
use crate::scenario::{Demand, PoolId, Via, Wait};

/// A job in one particular wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waiter {
    job: JobId,
    generation: u32,
    position: u32,
    attempt: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Ending {
    pub waiter: Waiter,
    pub timed_out: bool,
}

impl Ending {
    pub fn in_time(waiter: Waiter) -> Self {
        Self { waiter, timed_out: false }
    }
}

impl<H: Host> World<'_, H> {
    /// Begins an `await` or a `sync_wait` that has a `via` or a `timeout`.
    pub(super) fn begin_special_io(
        &mut self,
        worker: WorkerId,
        id: JobId,
        (state, wait): (State, Wait),
        demand: &Demand,
        duration: Time,
    ) -> Progress {
        let (pool, waiter) = (worker.pool(), self.waiter(id));
        self.jobs[id].awaited = 1;
        let is_under_way = match demand.via {
            Via::Socket => self.request_over_http(worker, Exchange { waiter, duration }),
            via => {
                let due = self.now + duration;
                let due = if via == Via::Timer { self.on_a_tick(pool, due) } else { due };
                self.set_alarm(pool, due, Alarm::IoDone(waiter, via));
                true
            }
        };
        if demand.timeout != Time::NEVER {
            self.set_deadline(id, demand.timeout);
        }
        self.begin_wait(worker, id, if is_under_way { state } else { State::Queued }, wait)
    }

    pub(super) fn set_deadline(&mut self, id: JobId, timeout: Time) {
        self.with_deadline.insert(id);
        self.set_alarm(self.jobs[id].pool, self.now + timeout, Alarm::Deadline(self.waiter(id)));
    }

    /// The last child of a call that has a deadline has ended.
    pub(super) fn return_from_timed_call(&mut self, id: JobId) {
        let (waiter, job) = (self.waiter(id), self.jobs[id]);
        match job.wait {
            Wait::Block => _ = self.finish_wait(Ending::in_time(waiter)),
            _ => self.deliver_completion(job.pool, waiter, Via::Queue),
        }
    }

    /// Sends a completion on its way to a thread. It takes one even if nobody waits any more.
    pub(super) fn deliver_completion(&mut self, pool: PoolId, waiter: Waiter, via: Via) {
        self.set_state(waiter, State::Queued);
        match via {
            Via::Queue => {
                self.queue_chore(pool, Chore::EndWait(Ending::in_time(waiter)), Route::GLOBAL)
            }
            Via::Socket => self.post_socket_event(pool, SocketEvent::Reply(waiter)),
            Via::Timer => self.add_due_timer(pool, Ending::in_time(waiter)),
        }
    }

    /// A thread that waits wakes by itself. An awaiting job needs one, so starvation delays its timeout.
    pub(super) fn on_deadline(&mut self, pool: PoolId, waiter: Waiter) {
        if !self.is_waiting(waiter) {
            return;
        }
        let ending = Ending { waiter, timed_out: true };
        if self.jobs[waiter.job].worker.is_some() {
            self.finish_wait(ending);
        } else if self.executors[pool].rules.has_dotnet_queues() {
            self.add_due_timer(pool, ending);
        } else {
            self.queue_chore(pool, Chore::EndWait(ending), Route::GLOBAL);
        }
    }

    /// Returns the job if it has no thread, and so goes on in the one at hand.
    pub(super) fn finish_wait(&mut self, Ending { waiter, timed_out }: Ending) -> Option<JobId> {
        let id = self.is_waiting(waiter).then_some(waiter.job)?;
        self.with_deadline.remove(&id);
        let job = &mut self.jobs[id];
        (job.awaited, job.failed) = (0, job.failed || timed_out);
        if job.worker.is_none() {
            return Some(id);
        }
        self.end_wait(id);
        None
    }

    /// The I/O of `waiter` is under way, so for now it needs no thread.
    pub(super) fn note_io_under_way(&mut self, waiter: Waiter) {
        let has_thread = self.jobs[waiter.job].worker.is_some();
        self.set_state(waiter, if has_thread { State::SyncWaiting } else { State::Awaiting });
    }

    fn set_state(&mut self, waiter: Waiter, state: State) {
        if self.is_waiting(waiter) {
            self.jobs[waiter.job].state = state;
        }
    }

    fn waiter(&self, id: JobId) -> Waiter {
        let Job { generation, position, .. } = self.jobs[id];
        Waiter { job: id, generation, position, attempt: self.guards.attempt_of(id) }
    }

    fn is_waiting(&self, waiter: Waiter) -> bool {
        self.waiter(waiter.job) == waiter && self.jobs[waiter.job].awaited > 0
    }
}
