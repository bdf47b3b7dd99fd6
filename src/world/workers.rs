//! The loop of a worker: take an item, run it, and ask the policy what comes next.

use super::jobs::State;
use super::steps::Progress;
use super::{Event, Host, World};
use crate::Time;
use crate::executor::{Doing, Found, Item, JobId, WorkerId};
use crate::metrics::Refuser;
use crate::scenario::PoolId;

/// The stages that a running thread goes round.
#[derive(Clone, Copy)]
pub enum Turn {
    FindItem,
    Run(JobId),
    EndItem,
    /// Nothing more happens until the thread resumes.
    Wait,
}

impl<H: Host> World<'_, H> {
    #[inline(always)]
    pub(super) fn on_resume(&mut self, id: WorkerId) {
        self.resumed = Some(id);
        // Compiled twice, so that in the usual copy the pool and its machine are constants.
        match id.pool() {
            PoolId::MAIN => self.work(id),
            _ => self.work_in_further_pool(id),
        }
    }

    #[inline(never)]
    fn work_in_further_pool(&mut self, id: WorkerId) {
        self.work(id);
    }

    #[inline(always)]
    fn work(&mut self, id: WorkerId) {
        let mut turn = self.resume(id);
        // Each stage mostly leads to the next in this order, and so needs no jump.
        loop {
            if let Turn::Run(job) = turn {
                if self.run_job(Some(id), job) == Progress::KeepsThread {
                    return;
                }
                turn = Turn::EndItem;
            }
            if let Turn::EndItem = turn {
                turn = self.end_item(id);
            }
            if let Turn::FindItem = turn {
                turn = self.find_item(id);
            }
            if let Turn::Wait = turn {
                return;
            }
        }
    }

    /// Reads what `events` will need. In a pool too large for the processor's cache, reads that
    /// are made together overlap, where each event would wait for its own.
    pub fn preload(&self, events: impl Iterator<Item = Event>) {
        let job_of = |event| match event {
            Event::Resume(id) => self.executors[id.pool()].workers()[id.index()].waits_for(),
            Event::IoDone(job) => Some(job),
            _ => None,
        };
        for job in events.filter_map(job_of).map(|job| &self.jobs[job]) {
            std::hint::black_box((job.arrived, job.workload));
        }
    }

    #[inline(always)]
    fn resume(&mut self, id: WorkerId) -> Turn {
        let executor = &mut self.executors[id.pool()];
        let doing = &mut executor.worker(id).doing;
        match *doing {
            Doing::Blocked(job) => {
                executor.end_wait(id);
                Turn::Run(job)
            }
            Doing::Computing(job) => {
                *doing = Doing::Nothing;
                Turn::Run(job)
            }
            Doing::BetweenItems => {
                *doing = Doing::Nothing;
                Turn::FindItem
            }
            Doing::Nothing => {
                if executor.worker_is_ready(id) {
                    Turn::FindItem
                } else {
                    Turn::Wait
                }
            }
            _ => self.resume_rarer(id),
        }
    }

    #[inline(never)]
    fn resume_rarer(&mut self, id: WorkerId) -> Turn {
        let executor = &mut self.executors[id.pool()];
        match std::mem::replace(&mut executor.worker(id).doing, Doing::Nothing) {
            Doing::Given(item) => {
                let worker = executor.worker(id);
                if let Some(producer) = worker.holds_up.take_if(|_| worker.in_pool) {
                    self.release_producer(producer);
                }
                self.begin_item(id, item)
            }
            Doing::Spinning(job) => {
                executor.end_wait(id);
                if self.jobs[job].worker.is_none() {
                    return Turn::Run(job);
                }
                executor.block_openly(id, job);
                Turn::Wait
            }
            Doing::BlockedOpenly(job) => {
                executor.end_wait(id);
                executor.unblock();
                Turn::Run(job)
            }
            Doing::StandingIn(job, _) => self.turn_to_join(id, job),
            Doing::Nothing | Doing::BetweenItems | Doing::Blocked(_) | Doing::Computing(_) => {
                unreachable!("these are the usual ones")
            }
        }
    }

    pub(super) fn turn_to_join(&mut self, worker: WorkerId, job: JobId) -> Turn {
        match self.begin_join(worker, job) {
            Some(Progress::KeepsThread) => Turn::Wait,
            Some(Progress::FreesThread) => Turn::EndItem,
            None => Turn::Run(job),
        }
    }

    #[inline(always)]
    fn find_item(&mut self, id: WorkerId) -> Turn {
        match self.executors[id.pool()].find_item(id) {
            Found::Item(item) => self.begin_item(id, item),
            Found::Dropped(job) => {
                self.recorder.refused(Refuser::Queue(id.pool()));
                self.refuse(Item::Run(job));
                Turn::FindItem
            }
            Found::Nothing => Turn::Wait,
        }
    }

    #[inline(always)]
    pub(super) fn begin_item(&mut self, worker: WorkerId, item: Item) -> Turn {
        let Item::Run(id) = item else { return self.begin_other_item(worker, item) };
        let mut job = &mut self.jobs[id];
        if job.started == Time::NEVER {
            job.started = self.now;
            if std::mem::take(&mut job.measures_wait) && job.parent.is_none() {
                self.recorder.started(job.workload(), job.arrived, self.now);
            }
            if job.is_visiting {
                if !self.begin_visit(id) {
                    self.executors[worker.pool()].begin_item(worker, false);
                    return Turn::EndItem;
                }
                job = &mut self.jobs[id];
            }
        }
        job.state = State::Running;
        self.executors[worker.pool()].begin_item(worker, job.in_foreground);
        Turn::Run(id)
    }

    #[inline(never)]
    fn begin_other_item(&mut self, worker: WorkerId, item: Item) -> Turn {
        self.executors[worker.pool()].begin_item(worker, false);
        match item {
            Item::Completion(job) => self.end_wait(job),
            Item::Chore(chore) => {
                if let Some(job) = self.do_chore(Some(worker), chore) {
                    return self.begin_item(worker, Item::Run(job));
                }
            }
            Item::Run(_) => unreachable!("this is the usual one"),
        }
        Turn::EndItem
    }

    #[inline(always)]
    fn end_item(&mut self, id: WorkerId) -> Turn {
        let executor = &mut self.executors[id.pool()];
        match executor.end_item(id, self.ending.take()) {
            Some(true) if self.host.pause(self.now, id) => {
                executor.worker(id).doing = Doing::BetweenItems;
                Turn::Wait
            }
            Some(true) => Turn::FindItem,
            Some(false) => Turn::Wait,
            None if executor.worker(id).is_nested => self.unnest(id),
            None => self.end_caller(id),
        }
    }

    #[cold]
    fn end_caller(&mut self, id: WorkerId) -> Turn {
        if let Some(producer) = self.executors[id.pool()].dismiss_caller(id) {
            self.release_producer(producer);
        }
        Turn::Wait
    }
}
