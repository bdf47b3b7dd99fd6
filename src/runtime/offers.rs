//! Offering an item to the pool, and doing what the policy decides.

use super::jobs::{JobId, NONE, State};
use super::workers::Worker;
use super::{Event, Host, Phase, Runtime};
use crate::metrics::Outcome;
use crate::policy::{Admission, Item, Order, QueueOrder, WorkerId};

impl<H: Host> Runtime<'_, H> {
    /// Offers a new attempt, through its workload's producer.
    #[inline(always)]
    pub(super) fn offer_task(&mut self, id: JobId) {
        if self.phase != Phase::Open {
            return self.refuse(Item::Run(id));
        }
        let workload = self.jobs[id].workload;
        if let Some(worker) = self.offer(Item::Run(id), workload.into(), NONE) {
            self.workers[worker as usize].holds_up_producer = Some(workload);
            self.sources[usize::from(workload)].backlog.get_or_insert_default();
        }
    }

    /// Lets a producer that was busy with `worker` catch up.
    #[inline(never)]
    pub(super) fn release_producer(&mut self, workload: usize) {
        let mut backlog = self.sources[workload].backlog.take().unwrap_or_default();
        while let Some(id) = backlog.pop_front() {
            self.offer_task(id);
            if let Some(busy_again) = &mut self.sources[workload].backlog {
                *busy_again = backlog;
                return;
            }
        }
    }

    /// Offers the rest of a task, a child or a completion. `from` is the offering worker, if any.
    #[inline(never)]
    pub(super) fn offer_part(&mut self, item: Item, from: WorkerId) {
        let (Item::Run(id) | Item::Completion(id)) = item;
        self.jobs[id].state = State::Queued;
        self.offer(item, self.jobs[id].workload(), from);
    }

    /// Returns the thread that a producer would have to wait for, if any.
    #[inline(always)]
    fn offer(&mut self, item: Item, workload: usize, from: WorkerId) -> Option<WorkerId> {
        let admission = self.policy.admit(&mut self.pool);
        if !matches!(admission, Admission::Queue) {
            return self.offer_specially(admission, item, workload, from);
        }
        self.enqueue(item, workload, from);
        None
    }

    #[inline(never)]
    fn offer_specially(
        &mut self,
        admission: Admission,
        item: Item,
        workload: usize,
        from: WorkerId,
    ) -> Option<WorkerId> {
        let (taker, waited_for) = match admission {
            Admission::Queue => (None, false),
            Admission::NewThread(reason) => {
                (self.pool.spawn_worker(reason), self.pool.rules.producer_starts_threads)
            }
            Admission::IdleThread => (self.pool.wake_worker(), false),
            Admission::CallerRuns => {
                let caller = self.pool.new_id();
                self.pool.orders.extend([Order::StartAsleep(caller), Order::Wake(caller)]);
                (Some(caller), true)
            }
            Admission::ReplaceOldest => {
                if let Some(oldest) = self.pool.queues.pop_global() {
                    self.refuse(oldest);
                }
                (None, false)
            }
            Admission::Reject => {
                self.refuse(item);
                return None;
            }
        };
        match taker {
            Some(worker) => {
                *self.worker(worker) = Worker::given(item, admission != Admission::CallerRuns)
            }
            None => self.enqueue(item, workload, from),
        }
        self.check_thread_limit();
        taker.filter(|_| waited_for)
    }

    #[inline(always)]
    fn enqueue(&mut self, item: Item, workload: usize, from: WorkerId) {
        let from_pool = from != NONE && self.workers[from as usize].in_pool;
        if from_pool && self.pool.rules.queue_order == QueueOrder::WorkStealing {
            self.pool.queues.push_local(item, from);
        } else {
            self.pool.queues.push_global(item, self.sources[workload].level);
        }
        self.policy.on_queued(&mut self.pool);
    }

    /// Drops an item that the pool will not run. Its whole task is rejected with it.
    #[inline(never)]
    fn refuse(&mut self, item: Item) {
        let (Item::Run(id) | Item::Completion(id)) = item;
        self.reject_task(id);
        match item {
            Item::Completion(_) => self.end_wait(id),
            Item::Run(_) if self.jobs[id].position == 0 => self.retire_job(id),
            // Later, since giving back a permit may offer another item, and so on without limit.
            Item::Run(_) => {
                self.jobs[id].state = State::Running;
                self.host.schedule(self.pool.now, Event::Unwind(id));
            }
        }
    }

    /// Rejects the task that job `id` is, or is part of.
    pub(super) fn reject_task(&mut self, id: JobId) {
        let task = self.jobs.lineage(id).last().unwrap_or(id);
        self.jobs[task].cancelled = true;
        self.answer(task, Outcome::Rejected);
    }
}
