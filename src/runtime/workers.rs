//! The loop of a worker: take an item, run it, and ask the policy what comes next.

use super::jobs::{JobId, NONE, State};
use super::steps::Progress;
use super::{Event, Host, Runtime};
use crate::Time;
use crate::policy::{Item, Next, WorkerId};

/// What a thread does when it next resumes.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Doing {
    /// Starting, asleep or waking, with no item.
    Nothing,
    /// Starting or waking, with an item in hand.
    Given(Item),
    BetweenItems,
    Computing(JobId),
    /// In a wait that the pool was not told of.
    Blocked(JobId),
    /// About to tell the pool of a wait, unless that ends first.
    Spinning(JobId),
    /// In a wait that it was told of.
    BlockedOpenly(JobId),
}

/// The stages that a running thread goes round.
#[derive(Clone, Copy)]
enum Turn {
    Run(JobId),
    EndItem,
    /// Nothing more happens until the thread resumes.
    Wait,
}

#[derive(Clone, Copy, Debug)]
pub struct Worker {
    pub doing: Doing,
    /// False for a caller that runs an item itself.
    pub in_pool: bool,
    /// Whether it counts in `running`.
    in_foreground: bool,
    item_began: Time,
    /// The workload whose producer waits for this thread to start, or for this caller to finish.
    pub holds_up_producer: Option<u8>,
}

impl Worker {
    const FRESH: Self = Self {
        doing: Doing::Nothing,
        in_pool: true,
        in_foreground: false,
        item_began: Time::ZERO,
        holds_up_producer: None,
    };

    pub fn given(item: Item, in_pool: bool) -> Self {
        Self { doing: Doing::Given(item), in_pool, ..Self::FRESH }
    }
}

impl<H: Host> Runtime<'_, H> {
    #[inline]
    pub(super) fn worker(&mut self, id: WorkerId) -> &mut Worker {
        if id as usize >= self.workers.len() {
            self.workers.resize(id as usize + 1, Worker::FRESH);
        }
        &mut self.workers[id as usize]
    }

    #[inline(always)]
    pub(super) fn on_resume(&mut self, id: WorkerId) {
        self.pool.current = id;
        let mut turn = self.resume(id);
        loop {
            turn = match turn {
                Turn::Run(job) if self.run_job(id, job) == Progress::KeepsThread => return,
                Turn::Run(_) | Turn::EndItem => self.end_item(id),
                Turn::Wait => return,
            };
        }
    }

    /// Reads what `events` will need. In a pool too large for the processor's cache, reads that
    /// are made together overlap, where each event would wait for its own.
    pub fn preload(&self, events: impl Iterator<Item = Event>) {
        let job_of = |event| match event {
            Event::Resume(id) => match self.workers[id as usize].doing {
                Doing::Blocked(job) => Some(job),
                _ => None,
            },
            Event::IoDone(job) => Some(job),
            _ => None,
        };
        for job in events.filter_map(job_of).map(|job| &self.jobs[job]) {
            std::hint::black_box((job.arrived, job.workload));
        }
    }

    #[inline(always)]
    fn resume(&mut self, id: WorkerId) -> Turn {
        match std::mem::replace(&mut self.worker(id).doing, Doing::Nothing) {
            Doing::Nothing => match self.policy.on_worker_ready(&mut self.pool) {
                Next::Work => self.next_item(id),
                how => self.stop_worker(id, how),
            },
            Doing::BetweenItems => self.next_item(id),
            Doing::Given(item) => {
                let worker = &mut self.workers[id as usize];
                if worker.in_pool
                    && let Some(workload) = worker.holds_up_producer.take()
                {
                    self.release_producer(workload.into());
                }
                self.begin_item(id, item)
            }
            Doing::Blocked(job) => Turn::Run(job),
            Doing::Computing(job) => {
                self.pool.cpu.stop(self.pool.now);
                Turn::Run(job)
            }
            Doing::Spinning(job) if self.jobs[job].worker == NONE => Turn::Run(job),
            Doing::Spinning(job) => {
                self.block_openly(id, job);
                Turn::Wait
            }
            Doing::BlockedOpenly(job) => {
                self.pool.blocked -= 1;
                self.policy.on_unblocked(&mut self.pool);
                Turn::Run(job)
            }
        }
    }

    #[inline(always)]
    fn begin_item(&mut self, id: WorkerId, item: Item) -> Turn {
        let worker = &mut self.workers[id as usize];
        worker.item_began = self.pool.now;
        let job_id = match item {
            Item::Run(job) => job,
            Item::Completion(job) => {
                self.end_wait(job);
                return Turn::EndItem;
            }
        };
        let job = &mut self.jobs[job_id];
        if job.position == 0 {
            job.started = self.pool.now;
            if std::mem::take(&mut job.measures_wait) {
                self.recorder.started(job.workload(), job.arrived, self.pool.now);
            }
        }
        job.state = State::Running;
        worker.in_foreground = worker.in_pool && job.in_foreground;
        self.running += u32::from(worker.in_foreground);
        Turn::Run(job_id)
    }

    #[inline(always)]
    fn end_item(&mut self, id: WorkerId) -> Turn {
        let worker = &mut self.workers[id as usize];
        self.running -= u32::from(std::mem::take(&mut worker.in_foreground));
        if !worker.in_pool {
            self.end_caller(id);
            return Turn::Wait;
        }
        self.pool.item_began = worker.item_began;
        self.pool.finished_items += 1;
        match self.policy.on_item_finished(&mut self.pool) {
            Next::Work if self.host.pause(self.pool.now, id) => {
                self.workers[id as usize].doing = Doing::BetweenItems;
                Turn::Wait
            }
            Next::Work => self.next_item(id),
            how => self.stop_worker(id, how),
        }
    }

    #[inline(always)]
    fn next_item(&mut self, id: WorkerId) -> Turn {
        loop {
            if let Some(item) = self.pool.take(id) {
                self.policy.on_item_taken(&mut self.pool);
                return self.begin_item(id, item);
            }
            match self.policy.on_queue_empty(&mut self.pool) {
                Next::Work => {}
                how => return self.stop_worker(id, how),
            }
        }
    }

    #[inline(never)]
    fn stop_worker(&mut self, id: WorkerId, how: Next) -> Turn {
        self.pool.stop(id, how);
        for _ in 0..self.pool.queues.give_up_local(id, false) {
            self.policy.on_queued(&mut self.pool);
        }
        self.policy.on_worker_stopped(&mut self.pool);
        Turn::Wait
    }

    #[cold]
    fn end_caller(&mut self, id: WorkerId) {
        let caller = std::mem::replace(&mut self.workers[id as usize], Worker::FRESH);
        self.pool.dismiss(id);
        if let Some(workload) = caller.holds_up_producer {
            self.release_producer(workload.into());
        }
    }
}
