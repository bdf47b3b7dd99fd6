//! The queues of a pool: global ones by priority, a local one for each worker, and .NET's two extras.

use std::collections::{BTreeSet, VecDeque};

use rand::{Rng, RngExt};

use super::WorkerId;

/// One stay in a queue.
#[derive(Clone, Copy, Debug)]
pub enum Item {
    /// Start or continue this job.
    Run(u32),
    /// End the `sync_wait` of this job.
    Completion(u32),
}

#[derive(Debug, Default)]
pub struct Queues {
    global: VecDeque<Item>,
    /// The global queues of workloads below the highest priority, in order.
    lower: Vec<VecDeque<Item>>,
    local: Vec<VecDeque<Item>>,
    /// The workers whose local queue is not empty, so that stealing need not scan them all.
    stocked: BTreeSet<WorkerId>,
    /// Goes before the global queue.
    urgent: VecDeque<Item>,
    /// Set aside for the next worker, and no longer counted.
    reserved: Option<Item>,
    len: usize,
}

impl Queues {
    pub fn new(levels: usize) -> Self {
        Self { lower: vec![VecDeque::new(); levels - 1], ..Self::default() }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn push_global(&mut self, item: Item, level: usize) {
        let queue = if level == 0 { &mut self.global } else { &mut self.lower[level - 1] };
        queue.push_back(item);
        self.len += 1;
    }

    pub fn push_local(&mut self, item: Item, worker: WorkerId) {
        if self.local.len() <= worker as usize {
            self.local.resize_with(worker as usize + 1, VecDeque::new);
        }
        self.local[worker as usize].push_back(item);
        self.stocked.insert(worker);
        self.len += 1;
    }

    #[inline]
    pub fn pop_global(&mut self) -> Option<Item> {
        let item = self
            .global
            .pop_front()
            .or_else(|| self.lower.iter_mut().find_map(VecDeque::pop_front))?;
        self.len -= 1;
        Some(item)
    }

    /// The next item for `worker` under work stealing.
    pub fn pop_or_steal(&mut self, worker: WorkerId, random: &mut impl Rng) -> Option<Item> {
        if self.len == 0 {
            return self.reserved.take();
        }
        self.pop_local(worker, VecDeque::pop_back)
            .or_else(|| self.reserved.take())
            .or_else(|| self.urgent.pop_front().inspect(|_| self.len -= 1))
            .or_else(|| self.pop_global())
            .or_else(|| {
                let from = random.random_range(0..self.local.len() as WorkerId);
                let victim = *self.stocked.range(from..).next().or(self.stocked.first())?;
                self.pop_local(victim, VecDeque::pop_front)
            })
    }

    /// Sets the next item aside. Returns whether there was one.
    pub fn reserve(&mut self, worker: WorkerId, random: &mut impl Rng) -> bool {
        self.reserved = self.pop_or_steal(worker, random);
        self.reserved.is_some()
    }

    /// Moves a worker's local items, newest first, to the urgent queue or the global one.
    #[inline]
    pub fn give_up_local(&mut self, worker: WorkerId, urgent: bool) -> usize {
        let Some(local) = self.local.get_mut(worker as usize).filter(|local| !local.is_empty())
        else {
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
        worker: WorkerId,
        pop: impl Fn(&mut VecDeque<Item>) -> Option<Item>,
    ) -> Option<Item> {
        let local = self.local.get_mut(worker as usize)?;
        let item = pop(local)?;
        if local.is_empty() {
            self.stocked.remove(&worker);
        }
        self.len -= 1;
        Some(item)
    }
}
