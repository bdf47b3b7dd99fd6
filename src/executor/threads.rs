//! The life of a pool's threads: starting, sleeping, waking and exiting.

use super::sleepers::Sleepers;
use super::{Worker, WorkerId};
use crate::Time;
use crate::metrics::Ledger;
use crate::policy::{Next, Reason, WakeOrder};
use crate::scenario::PoolId;

/// Something for the host to do, once the event at hand has been handled.
#[derive(Clone, Copy, Debug)]
pub enum HostCall {
    Start(WorkerId),
    StartAsleep(WorkerId),
    Wake(WorkerId),
    Exit(WorkerId),
    PolicyTimer(Time),
    IdleTimer(Time),
}

pub struct Threads {
    pool: PoolId,
    pub workers: Vec<Worker>,
    pub idle: Sleepers,
    /// Threads that have left the count, but linger in case they are wanted again.
    standby: Sleepers,
    idle_timeout: Time,
    idle_timer_set: bool,
    spare_ids: Vec<WorkerId>,
    pub host_calls: Vec<HostCall>,
    pub ledger: Ledger,
}

impl Threads {
    pub fn new(pool: PoolId, idle_timeout: Time) -> Self {
        Self {
            pool,
            workers: Vec::new(),
            idle: Sleepers::default(),
            standby: Sleepers::default(),
            idle_timeout,
            idle_timer_set: false,
            spare_ids: Vec::new(),
            host_calls: Vec::new(),
            ledger: Ledger::default(),
        }
    }

    #[inline(always)]
    pub fn wake(&mut self, order: WakeOrder) -> Option<WorkerId> {
        let worker = self.idle.pop(order)?;
        self.host_calls.push(HostCall::Wake(worker));
        Some(worker)
    }

    pub fn spawn(&mut self, now: Time, reason: Reason) -> WorkerId {
        self.ledger.change_threads(now, 1, reason);
        let recalled = self.standby.pop(WakeOrder::Newest);
        let worker = recalled.unwrap_or_else(|| self.new_id());
        self.host_calls.push(recalled.map_or(HostCall::Start(worker), HostCall::Wake));
        worker
    }

    pub fn prestart(&mut self, now: Time) {
        let worker = self.new_id();
        self.ledger.change_threads(now, 1, Reason::Prestart);
        self.host_calls.push(HostCall::StartAsleep(worker));
        self.stop(now, worker, Next::Sleep);
    }

    /// A thread outside the pool and its counts, on which a caller runs an item itself.
    pub fn borrow_caller(&mut self) -> WorkerId {
        let caller = self.new_id();
        self.host_calls.extend([HostCall::StartAsleep(caller), HostCall::Wake(caller)]);
        caller
    }

    #[inline(always)]
    pub fn stop(&mut self, now: Time, worker: WorkerId, how: Next) {
        let deadline = now + self.idle_timeout;
        match how {
            Next::Work | Next::Sleep => self.idle.push(worker, deadline),
            Next::Standby(reason) => {
                self.ledger.change_threads(now, -1, reason);
                self.standby.push(worker, deadline);
            }
            Next::Exit(reason) => {
                self.ledger.change_threads(now, -1, reason);
                return self.dismiss(worker);
            }
        }
        self.set_idle_timer(deadline);
    }

    /// Ends a thread that is not, or no longer, in the thread count.
    pub fn dismiss(&mut self, worker: WorkerId) {
        self.workers[worker.index()] = Worker::FRESH;
        self.host_calls.push(HostCall::Exit(worker));
        self.spare_ids.push(worker);
    }

    /// Ends the threads that have stood by for too long, and plans the next idle timeout.
    pub fn after_idle_timeout(&mut self, now: Time) {
        while self.standby.next_deadline() <= now
            && let Some(worker) = self.standby.remove_next()
        {
            self.dismiss(worker);
        }
        self.idle_timer_set = false;
        self.set_idle_timer(self.idle.next_deadline().min(self.standby.next_deadline()));
    }

    /// Ends all `count` threads at once.
    pub fn halt(&mut self, now: Time, count: u32) {
        self.ledger.change_threads(now, -(count as i32), Reason::Shutdown);
        (self.idle, self.standby) = Default::default();
        self.workers.fill(Worker::FRESH);
    }

    fn new_id(&mut self) -> WorkerId {
        self.spare_ids.pop().unwrap_or_else(|| {
            self.workers.push(Worker::FRESH);
            WorkerId::new(self.pool, self.workers.len() - 1)
        })
    }

    fn set_idle_timer(&mut self, deadline: Time) {
        if !self.idle_timer_set && deadline != Time::NEVER {
            self.idle_timer_set = true;
            self.host_calls.push(HostCall::IdleTimer(deadline));
        }
    }
}
