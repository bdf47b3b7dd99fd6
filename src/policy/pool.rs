//! A policy's view of its pool, and the orders that it can give.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use super::idle::Sleepers;
use super::queues::Queues;
use super::{Item, Next, Policy, QueueOrder, Reason, Rules, WakeOrder};
use crate::Time;
use crate::metrics::{CpuMeter, Ledger};

pub type WorkerId = u32;

/// Something for the driver to do once the policy's hook has returned.
#[derive(Clone, Copy, Debug)]
pub enum Order {
    Start(WorkerId),
    StartAsleep(WorkerId),
    Wake(WorkerId),
    Exit(WorkerId),
    PolicyTimer(Time),
    IdleTimer(Time),
}

/// What a policy can measure and do. Counts reflect an order as soon as it is given.
#[derive(Debug)]
pub struct Pool {
    pub(crate) now: Time,
    pub(crate) rules: Rules,
    pub(crate) queues: Queues,
    pub(crate) cpu: CpuMeter,
    pub(crate) ledger: Ledger,
    pub(crate) orders: Vec<Order>,
    /// The worker that the current hook is about.
    pub(crate) current: WorkerId,
    pub(crate) blocked: u32,
    pub(crate) finished_items: u64,
    pub(crate) item_began: Time,
    pub(crate) timer: Time,
    idle: Sleepers,
    standby: Sleepers,
    idle_timer_set: bool,
    spare_ids: Vec<WorkerId>,
    next_id: WorkerId,
    random: Xoshiro256PlusPlus,
}

impl Pool {
    /// The time since the run began.
    pub fn now(&self) -> Time {
        self.now
    }

    /// Live threads: active and idle.
    pub fn threads(&self) -> u32 {
        self.ledger.threads()
    }

    /// Threads asleep for want of work.
    pub fn idle(&self) -> u32 {
        self.idle.len() as u32
    }

    /// Threads that are starting, waking, computing or blocked inside an item.
    pub fn active(&self) -> u32 {
        self.threads() - self.idle()
    }

    /// Active threads in a wait that the pool was told of. A `block` step is not among them.
    pub fn blocked(&self) -> u32 {
        self.blocked
    }

    /// Items in the queues.
    pub fn pending(&self) -> usize {
        self.queues.len()
    }

    /// Items finished since the run began.
    pub fn finished_items(&self) -> u64 {
        self.finished_items
    }

    /// When its worker took the item that finished last.
    pub fn item_began(&self) -> Time {
        self.item_began
    }

    /// Processor time used since the run began, summed over the cores.
    pub fn cpu_time(&self) -> Time {
        self.cpu.used(self.now)
    }

    /// A number from 0 up to 1, from a stream that the run's seed decides.
    pub fn random(&mut self) -> f64 {
        self.random.random()
    }

    /// Wakes an idle thread. Returns whether there was one.
    pub fn wake(&mut self) -> bool {
        self.wake_worker().is_some()
    }

    /// Starts a thread. Returns false at [`Rules::max_threads`].
    pub fn spawn(&mut self, reason: Reason) -> bool {
        self.spawn_worker(reason).is_some()
    }

    /// Adds idle threads, at no cost in time, until the pool has `threads` or its maximum.
    pub fn prestart(&mut self, threads: u32) {
        while self.threads() < threads.min(self.rules.max_threads) {
            let worker = self.new_id();
            self.ledger.change_threads(self.now, 1, Reason::Prestart);
            self.orders.push(Order::StartAsleep(worker));
            self.stop(worker, Next::Sleep);
        }
    }

    /// Ends the thread that has been idle longest. Returns whether there was one.
    pub fn retire(&mut self, reason: Reason) -> bool {
        let worker = self.idle.pop(WakeOrder::Oldest);
        worker.map(|worker| self.stop(worker, Next::Exit(reason))).is_some()
    }

    /// Asks for [`Policy::on_timer`] at the time `at`, in place of any earlier request.
    pub fn set_timer(&mut self, at: Time) {
        let at = at.max(self.now);
        if std::mem::replace(&mut self.timer, at) != at && at != Time::NEVER {
            self.orders.push(Order::PolicyTimer(at));
        }
    }

    /// Records the thread count that the policy now aims for, for the charts and `decisions.csv`.
    pub fn note_goal(&mut self, goal: u32, reason: Reason) {
        self.ledger.change_goal(self.now, goal, reason);
    }
}

/// The driver's side.
impl Pool {
    pub(crate) fn new(rules: Rules, cores: u32, levels: usize, random: Xoshiro256PlusPlus) -> Self {
        Self {
            now: Time::ZERO,
            rules,
            queues: Queues::new(levels),
            cpu: CpuMeter::new(cores),
            ledger: Ledger::default(),
            orders: Vec::new(),
            current: 0,
            blocked: 0,
            finished_items: 0,
            item_began: Time::ZERO,
            timer: Time::NEVER,
            idle: Sleepers::default(),
            standby: Sleepers::default(),
            idle_timer_set: false,
            spare_ids: Vec::new(),
            next_id: 0,
            random,
        }
    }

    pub(crate) fn new_id(&mut self) -> WorkerId {
        self.spare_ids.pop().unwrap_or_else(|| {
            self.next_id += 1;
            self.next_id - 1
        })
    }

    #[inline]
    pub(crate) fn wake_worker(&mut self) -> Option<WorkerId> {
        let worker = self.idle.pop(self.rules.wake_order)?;
        self.orders.push(Order::Wake(worker));
        Some(worker)
    }

    pub(crate) fn spawn_worker(&mut self, reason: Reason) -> Option<WorkerId> {
        if self.threads() >= self.rules.max_threads {
            return None;
        }
        self.ledger.change_threads(self.now, 1, reason);
        let recalled = self.standby.pop(WakeOrder::Newest);
        let worker = recalled.unwrap_or_else(|| self.new_id());
        self.orders.push(recalled.map_or(Order::Start(worker), Order::Wake));
        Some(worker)
    }

    #[inline]
    pub(crate) fn take(&mut self, worker: WorkerId) -> Option<Item> {
        match self.rules.queue_order {
            QueueOrder::WorkStealing => self.queues.pop_or_steal(worker, &mut self.random),
            _ => self.queues.pop_global(),
        }
    }

    /// Sets an item aside for the next worker. Returns whether there was one.
    pub(crate) fn reserve_item(&mut self) -> bool {
        self.queues.reserve(self.current, &mut self.random)
    }

    #[inline]
    pub(crate) fn stop(&mut self, worker: WorkerId, how: Next) {
        let deadline = self.now + self.rules.idle_timeout;
        match how {
            Next::Work | Next::Sleep => self.idle.push(worker, deadline),
            Next::Standby(reason) => {
                self.ledger.change_threads(self.now, -1, reason);
                self.standby.push(worker, deadline);
            }
            Next::Exit(reason) => {
                self.ledger.change_threads(self.now, -1, reason);
                return self.dismiss(worker);
            }
        }
        self.set_idle_timer(deadline);
    }

    /// Ends a thread that is not, or no longer, in the thread count.
    pub(crate) fn dismiss(&mut self, worker: WorkerId) {
        self.orders.push(Order::Exit(worker));
        self.spare_ids.push(worker);
    }

    pub(crate) fn expire_sleepers(&mut self, policy: &mut dyn Policy) {
        while self.idle.next_deadline() <= self.now {
            if !policy.on_idle_timeout(self) {
                self.idle.keep_next();
            } else if let Some(worker) = self.idle.remove_next() {
                self.stop(worker, Next::Exit(Reason::Idle));
            }
        }
        while self.standby.next_deadline() <= self.now
            && let Some(worker) = self.standby.remove_next()
        {
            self.dismiss(worker);
        }
        self.idle_timer_set = false;
        self.set_idle_timer(self.idle.next_deadline().min(self.standby.next_deadline()));
    }

    /// Drops every thread and item at once.
    pub(crate) fn halt(&mut self) {
        self.ledger.change_threads(self.now, -(self.threads() as i32), Reason::Shutdown);
        self.cpu.stop_all(self.now);
        (self.queues, self.idle, self.standby) = Default::default();
        self.blocked = 0;
        self.orders.extend((0..self.next_id).map(Order::Exit));
    }

    fn set_idle_timer(&mut self, deadline: Time) {
        if !self.idle_timer_set && deadline != Time::NEVER {
            self.idle_timer_set = true;
            self.orders.push(Order::IdleTimer(deadline));
        }
    }
}
