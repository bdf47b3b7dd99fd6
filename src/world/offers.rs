//! Offering an item to a pool, and doing what its policy decides.

use super::jobs::State;
use super::{Event, Host, Phase, World};
use crate::executor::{Doing, Item, JobId, Producer, Route, WorkerId};
use crate::limits;
use crate::metrics::{Outcome, Refuser};
use crate::policy::Admission;
use crate::scenario::PoolId;

impl<H: Host> World<'_, H> {
    /// Offers a new attempt, through its workload's producer.
    #[inline(always)]
    pub(super) fn offer_task(&mut self, id: JobId, workload: usize) {
        let callers = &self.callers[workload];
        if self.phase != Phase::Open {
            self.recorder.refused(Refuser::Shutdown);
            self.refuse(Item::Run(id));
        } else if callers.enters_directly {
            let route = Route { level: callers.level, is_new: true, ..Route::GLOBAL };
            self.offer_to(PoolId::MAIN, Item::Run(id), route);
        } else if callers.is_served {
            self.send_request(id);
        } else {
            self.enter(id);
        }
    }

    /// Offers a task, a call or a child from another pool, which no limiter has stopped.
    pub(super) fn offer_visitor(&mut self, id: JobId) {
        self.offer(id, Item::Run(id), None, true);
    }

    /// Offers the rest of a job, a child or a completion. `from` is the offering worker, if any.
    #[inline(never)]
    pub(super) fn offer_part(&mut self, item: Item, from: Option<WorkerId>) {
        self.offer(item.job().expect("a chore is no part of a job"), item, from, false);
    }

    /// Lets a producer go on, after the thread that held it up has started or finished.
    #[inline(never)]
    pub(super) fn release_producer(&mut self, producer: Producer) {
        let workload = match producer {
            Producer::Workload(workload) => usize::from(workload),
            Producer::Thread(worker) => return self.end_standing_in(worker),
        };
        let mut backlog = self.callers[workload].backlog.take().unwrap_or_default();
        while let Some(id) = backlog.pop_front() {
            self.offer_task(id, workload);
            if let Some(busy_again) = &mut self.callers[workload].backlog {
                *busy_again = backlog;
                return;
            }
        }
    }

    /// Drops an item that its pool will not run. Its whole task is rejected with it.
    #[inline(never)]
    pub(super) fn refuse(&mut self, item: Item) {
        let id = match item {
            Item::Run(id) | Item::Completion(id) => id,
            Item::Chore(chore) => {
                let job = self.do_chore(None, chore);
                return job.into_iter().for_each(|job| self.offer_part(Item::Run(job), None));
            }
        };
        self.reject_task(id);
        let is_unstarted = self.jobs[id].position == 0 && self.guards.attempt_of(id) == 0;
        match item {
            Item::Completion(_) => self.end_wait(id),
            _ if is_unstarted && !self.jobs[id].is_visiting => self.jobs.retire(id),
            _ if is_unstarted => {
                self.leave(id, Outcome::Rejected);
                if self.is_request(id) {
                    self.respond(id, Outcome::Rejected)
                } else {
                    self.jobs.retire(id)
                }
            }
            // Later, since giving back a permit may offer another item, and so on without limit.
            _ => {
                self.jobs[id].state = State::Running;
                self.host.schedule(self.now, Event::Unwind(id));
            }
        }
    }

    /// Rejects the task that job `id` is, or is part of, unless a guarded call on the way catches that.
    pub(super) fn reject_task(&mut self, mut id: JobId) {
        self.jobs[id].rejected = true;
        while let Some(parent) = self.jobs[id].parent {
            if self.guards.is_callee(id) {
                return self.jobs[id].cancelled = true;
            }
            self.jobs[parent].rejected = true;
            id = parent;
        }
        self.jobs[id].cancelled = true;
        self.answer(id, Outcome::Rejected);
    }

    fn offer(&mut self, id: JobId, item: Item, from: Option<WorkerId>, is_new: bool) {
        let job = &mut self.jobs[id];
        job.state = State::Queued;
        let (pool, level) = (job.pool, self.callers[job.workload()].level);
        let from = from.filter(|worker| worker.pool() == pool);
        self.offer_to(pool, item, Route { level, from, is_new, is_urgent: false });
    }

    #[inline(always)]
    pub(super) fn offer_to(&mut self, pool: PoolId, item: Item, route: Route) {
        if let Some(admission) = self.executors[pool].offer(item, route) {
            self.offer_specially(pool, admission, item, route);
        }
    }

    #[inline(never)]
    fn offer_specially(&mut self, pool: PoolId, admission: Admission, item: Item, route: Route) {
        if admission == Admission::Reject {
            self.recorder.refused(Refuser::Pool(pool));
            return self.refuse(item);
        } else if admission == Admission::ReplaceOldest
            && let Some(oldest) = self.executors[pool].evict_oldest()
        {
            self.recorder.refused(Refuser::Pool(pool));
            self.refuse(oldest);
        }
        let executor = &mut self.executors[pool];
        let Some(worker) = executor.hand_over(item, admission) else {
            return executor.enqueue(item, route);
        };
        let starts = matches!(admission, Admission::NewThread(_));
        let starts_slowly = starts && executor.rules.producer_starts_threads;
        if executor.view().threads() > limits::THREADS {
            self.fail_for_threads();
        }
        if route.is_new && (starts_slowly || admission == Admission::CallerRuns) {
            self.executors[pool].worker(worker).holds_up =
                item.job().and_then(|job| self.hold_up_producer(job, starts));
        }
    }

    /// Makes whoever offered the new job `id` wait, while a thread `starts` or else runs it.
    fn hold_up_producer(&mut self, id: JobId, starts: bool) -> Option<Producer> {
        let job = &self.jobs[id];
        let Some(parent) = job.parent else {
            // A task that has waited at a limiter can find its producer held up already.
            let backlog = &mut self.callers[job.workload()].backlog;
            let is_free = backlog.is_none();
            backlog.get_or_insert_default();
            return is_free.then_some(Producer::Workload(job.workload));
        };
        let worker = self.jobs[parent].worker.filter(|_| !starts)?;
        match &mut self.executors[worker.pool()].worker(worker).doing {
            Doing::StandingIn(_, children) => *children += 1,
            _ => return None,
        }
        Some(Producer::Thread(worker))
    }
}
