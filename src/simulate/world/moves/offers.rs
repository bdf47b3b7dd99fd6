//! A job's way into a pool, and what becomes of it if it is turned away.

use std::collections::VecDeque;

use crate::Outcome;
use crate::limits::{self, Excess};
use crate::metrics::Limit;
use crate::policy::Admission;
use crate::scenario::PoolId;
use crate::simulate::executor::{Doing, Item, JobId, Producer, Route, StationId, WorkerId};
use crate::simulate::world::gates::Passage;
use crate::simulate::world::jobs::{Role, State};
use crate::simulate::world::station::Station;
use crate::simulate::world::{Event, Host, World};

impl<H: Host> World<'_, H> {
    /// A task, a call or a child comes to its pool from outside.
    #[inline(always)]
    pub(super) fn arrive(&mut self, id: JobId, pool: PoolId, is_request: bool) {
        self.observer.begin_visit(self.at.now, pool, &mut self.jobs[id]);
        if is_request { self.send_request(id) } else { self.enter(id) }
    }

    /// Takes a job as far as the limiters let it, and then offers it to its pool.
    #[inline(always)]
    pub(in crate::simulate::world) fn enter(&mut self, id: JobId) {
        match self.pass_gates(id) {
            Passage::Admitted => self.offer_job(Item::Run(id), None, true),
            Passage::Waits => {}
            Passage::Refused(refuser) => self.refuse(Item::Run(id), refuser),
        }
    }

    #[inline(always)]
    pub(super) fn pass_gates(&mut self, id: JobId) -> Passage {
        let job = &mut self.jobs[id];
        if !self.gates.stand_before(job) {
            return Passage::Admitted;
        }
        job.is_gated = true;
        let passage = self.gates.pass(self.at.now, id, job, self.stations[job.station].pool);
        if passage == Passage::Waits {
            (job.state, job.since) = (State::AtLimiter, self.at.now);
        }
        passage
    }

    #[inline(never)]
    pub(super) fn leave_gates(&mut self, id: JobId, outcome: Outcome) {
        // The pool has done its work, but to a limiter an answer that nobody waited for is a loss.
        let is_late =
            self.jobs.lineage(id).any(|id| self.jobs[id].answer == Some(Outcome::TimedOut));
        let outcome = if is_late { Outcome::TimedOut } else { outcome };
        // Later, since the pool may refuse the next job, which then leaves too, and so on.
        self.gates.leave(self.at.now, id, outcome, |next| {
            self.jobs[next].state = State::Running;
            self.host.schedule(self.at.now, Event::Admitted(next));
        });
    }

    /// Offers a job or its completion. `from` is the offering worker, if any.
    #[inline(always)]
    pub(super) fn offer_job(&mut self, item: Item, from: Option<WorkerId>, is_new: bool) {
        let job = &mut self.jobs[item.job().expect("a chore is no part of a job")];
        job.state = State::Queued;
        let (station, level) = (job.station, self.callers[job.workload()].level);
        let from = from.filter(|worker| worker.station() == station);
        let site = match item {
            Item::Run(_) => (job.workload() as u64) << 32 | u64::from(job.position),
            _ => Route::GLOBAL.site,
        };
        self.offer(station, item, Route { level, from, is_new, is_urgent: false, site });
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, station: StationId, item: Item, route: Route) {
        let (executor, at) = self.executor(station);
        if let Some(admission) = executor.offer(at, item, route) {
            self.offer_unqueued(station, admission, item, route);
        }
    }

    /// Drops an item that will not be run. Its whole task is rejected with it.
    #[inline(never)]
    pub(super) fn refuse(&mut self, item: Item, refuser: Limit) {
        let id = match item {
            Item::Run(id) | Item::Completion(id) => id,
            Item::Chore(chore) => {
                self.observer.tasks.refused(refuser);
                let job = self.do_queued_chore(None, chore);
                return job.into_iter().for_each(|job| self.offer_job(Item::Run(job), None, false));
            }
        };
        self.count_refusal(id, refuser);
        self.reject_task(id);
        if let Item::Completion(_) = item {
            self.wake_thread_of(id);
        } else if self.jobs[id].position > 0 || self.guards.attempt_of(id) > 0 {
            // Later, since giving back a permit may offer another item, and so on without limit.
            self.jobs[id].state = State::Running;
            self.host.schedule(self.at.now, Event::Unwind(id));
        } else {
            self.leave_gates(id, Outcome::Rejected);
            match self.jobs[id].is_request {
                true => {
                    self.tell_server(id, |server, id, desk| server.on_handler_refused(id, desk))
                }
                false => _ = self.finish_job(id, Outcome::Rejected),
            }
        }
    }

    pub(super) fn count_refusal(&mut self, id: JobId, refuser: Limit) {
        if self.jobs[id].role != Role::Probe {
            self.observer.tasks.refused(refuser);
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

    #[inline(never)]
    fn offer_unqueued(
        &mut self,
        station: StationId,
        admission: Admission,
        item: Item,
        route: Route,
    ) {
        if admission == Admission::Reject {
            return self.refuse(item, Limit::Pool(self.stations[station].pool));
        } else if admission == Admission::ReplaceOldest
            && let Some(oldest) = self.stations[station].executor.evict_oldest(&mut self.at)
        {
            self.refuse(oldest, Limit::Pool(self.stations[station].pool));
        }
        let (executor, at) = self.executor(station);
        let Some(worker) = executor.hand_over(at, (item, route), admission) else {
            return executor.enqueue(at, item, route);
        };
        let starts = matches!(admission, Admission::NewThread(_));
        let starts_slowly = starts && executor.rules.producer_starts_threads;
        if executor.workers().len() as u32 > limits::THREADS {
            self.fail(Excess::Threads);
        }
        if route.is_new && (starts_slowly || admission == Admission::CallerRuns) {
            self.stations[station].executor.worker(worker).holds_up =
                item.job().and_then(|job| self.hold_up_producer(job, starts));
        }
    }

    /// Makes whoever offered the new job `id` wait, while a thread `starts` or else runs it.
    fn hold_up_producer(&mut self, id: JobId, starts: bool) -> Option<Producer> {
        let job = &self.jobs[id];
        let Some(parent) = job.parent else {
            let station = &mut self.stations[job.station];
            // A task that has waited at a limiter can find its producer held up already.
            let is_free = job.is_task() && station.backlog(job.workload).is_none();
            station.held_up.extend(is_free.then(|| (job.workload, VecDeque::new())));
            return is_free.then_some(Producer::Workload(job.workload, job.station));
        };
        // No thread can run what it has sent to another process.
        let [from, to] = [self.jobs[parent].station, job.station].map(|own| &self.stations[own]);
        let in_fleet = |station: &Station| self.model.scenario.fleet_of(station.pool).is_some();
        let is_remote =
            job.is_request || from.replica != to.replica && (in_fleet(from) || in_fleet(to));
        // A child that has waited at a limiter comes after its parent has done offering.
        let is_offering = self.jobs[parent].state == State::Running;
        let worker = self.jobs[parent].worker.filter(|_| is_offering && !starts && !is_remote)?;
        match &mut self.stations[worker.station()].executor.worker(worker).doing {
            Doing::StandingIn(_, children) => *children += 1,
            _ => return None,
        }
        Some(Producer::Thread(worker))
    }
}
