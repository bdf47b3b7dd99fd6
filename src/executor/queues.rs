//! The queues of a pool: global ones by priority, a local one for each worker, and .NET's two extras.

use std::collections::{BTreeSet, VecDeque};

use rand::{Rng, RngExt};

use super::JobId;

/// One stay in a queue.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// Start or continue this job.
    Run(JobId),
    /// End the `sync_wait` of this job.
    Completion(JobId),
}

impl Item {
    pub fn job(self) -> JobId {
        let (Self::Run(job) | Self::Completion(job)) = self;
        job
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Entry {
    Item(Item),
    /// Stands in for whichever new task the queue's discipline picks.
    NewTask {
        level: u8,
    },
}

/// Workers go by their place in the pool.
#[derive(Debug, Default)]
pub struct Queues {
    global: VecDeque<Entry>,
    /// The global queues of workloads below the highest priority, in order.
    lower: Vec<VecDeque<Entry>>,
    local: Vec<VecDeque<Entry>>,
    /// The workers whose local queue is not empty, so that stealing need not scan them all.
    stocked: BTreeSet<usize>,
    /// Goes before the global queue.
    urgent: VecDeque<Entry>,
    /// Set aside for the next worker, and no longer counted.
    aside: Option<Entry>,
    len: usize,
}

impl Queues {
    pub fn new(levels: usize) -> Self {
        Self { lower: vec![VecDeque::new(); levels - 1], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// As [`Queues::len`], but by looking.
    pub fn count_entries(&self) -> usize {
        let queues = [&self.global, &self.urgent].into_iter().chain(&self.lower).chain(&self.local);
        queues.map(VecDeque::len).sum()
    }

    pub fn push_global(&mut self, item: Entry, level: u8) {
        let queue =
            if level == 0 { &mut self.global } else { &mut self.lower[usize::from(level) - 1] };
        queue.push_back(item);
        self.len += 1;
    }

    pub fn push_local(&mut self, item: Entry, worker: usize) {
        if self.local.len() <= worker {
            self.local.resize_with(worker + 1, VecDeque::new);
        }
        self.local[worker].push_back(item);
        self.stocked.insert(worker);
        self.len += 1;
    }

    pub fn pop_global(&mut self) -> Option<Entry> {
        let item = self
            .global
            .pop_front()
            .or_else(|| self.lower.iter_mut().find_map(VecDeque::pop_front))?;
        self.len -= 1;
        Some(item)
    }

    /// The next item for `worker` under work stealing.
    pub fn pop_or_steal(&mut self, worker: usize, random: &mut impl Rng) -> Option<Entry> {
        if self.len == 0 {
            return self.aside.take();
        }
        self.pop_local(worker, VecDeque::pop_back)
            .or_else(|| self.aside.take())
            .or_else(|| self.urgent.pop_front().inspect(|_| self.len -= 1))
            .or_else(|| self.pop_global())
            .or_else(|| {
                let from = random.random_range(0..self.local.len() as u32) as usize;
                let victim = *self.stocked.range(from..).next().or(self.stocked.first())?;
                self.pop_local(victim, VecDeque::pop_front)
            })
    }

    /// Sets the next item aside. Returns whether there was one.
    pub fn set_aside(&mut self, worker: usize, random: &mut impl Rng) -> bool {
        self.aside = self.pop_or_steal(worker, random);
        self.aside.is_some()
    }

    /// Moves a worker's local items, newest first, to the urgent queue or the global one.
    pub fn give_up_local(&mut self, worker: usize, urgent: bool) -> usize {
        let Some(local) = self.local.get_mut(worker).filter(|local| !local.is_empty()) else {
            return 0;
        };
        let moved = local.len();
        let target = if urgent { &mut self.urgent } else { &mut self.global };
        target.extend(local.drain(..).rev());
        self.stocked.remove(&worker);
        moved
    }

    fn pop_local(
        &mut self,
        worker: usize,
        pop: impl Fn(&mut VecDeque<Entry>) -> Option<Entry>,
    ) -> Option<Entry> {
        let local = self.local.get_mut(worker)?;
        let item = pop(local)?;
        if local.is_empty() {
            self.stocked.remove(&worker);
        }
        self.len -= 1;
        Some(item)
    }
}
