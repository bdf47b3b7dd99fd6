//! The queue of future events.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;
use crate::executor::{JobId, WorkerId};
use crate::scenario::PoolId;
use crate::world::Event;

const EMPTY: u128 = u128::MAX;
/// The heap is refilled with one in this many of the events, but with no fewer than the least.
const REFILL_SHARE: usize = 16;
const LEAST_REFILL: usize = 256;
const SAMPLES_BELOW: usize = 16;

/// Gives events back by time, then in the order that [`Event`] documents.
///
/// Each is packed into one integer, which compares without a branch. The earliest is kept beside
/// the heap, since it is looked at far more often than it is taken. The distant ones of a long
/// queue wait unsorted, so that the heap stays in the processor's cache.
pub struct EventQueue {
    first: u128,
    soon: BinaryHeap<Reverse<u128>>,
    most_soon: usize,
    /// None of `soon` is after it, and none of `later` before it.
    horizon: u128,
    later: Vec<u128>,
}

impl Default for EventQueue {
    fn default() -> Self {
        let (soon, most_soon) = (BinaryHeap::new(), 2 * LEAST_REFILL);
        Self { first: EMPTY, soon, most_soon, horizon: EMPTY, later: Vec::new() }
    }
}

impl EventQueue {
    #[inline(always)]
    pub fn push(&mut self, time: Time, event: Event) {
        let entry = u128::from(time.as_nanos()) << 64 | u128::from(pack(event));
        if self.first == EMPTY {
            self.first = entry;
        } else {
            self.put_back(entry.max(self.first));
            self.first = entry.min(self.first);
        }
    }

    /// [`Time::NEVER`] if the queue is empty.
    #[inline]
    pub fn next_time(&self) -> Time {
        Time::from_nanos((self.first >> 64) as u64)
    }

    /// Takes the event that is due at [`EventQueue::next_time`].
    #[inline(always)]
    pub fn pop(&mut self) -> Packed {
        let next = if self.soon.is_empty() { EMPTY } else { self.take_next() };
        Packed(std::mem::replace(&mut self.first, next) as u64)
    }

    /// The nearest events of a long queue, in any order. None of a short one.
    pub fn upcoming(&self) -> impl Iterator<Item = Event> {
        let count = if self.later.is_empty() { 0 } else { self.soon.len() };
        self.soon.iter().take(count).map(|entry| unpack(entry.0 as u64))
    }

    #[inline]
    fn put_back(&mut self, entry: u128) {
        if entry > self.horizon {
            return self.later.push(entry);
        }
        self.soon.push(Reverse(entry));
        if self.soon.len() > self.most_soon {
            self.refill();
        }
    }

    /// Leaves `soon` empty only if `later` is.
    #[inline]
    fn take_next(&mut self) -> u128 {
        let next = self.soon.pop().map_or(EMPTY, |entry| entry.0);
        if self.soon.is_empty() && !self.later.is_empty() {
            self.refill();
        }
        next
    }

    #[cold]
    fn refill(&mut self) {
        self.later.extend(self.soon.drain().map(|entry| entry.0));
        let count = LEAST_REFILL.max(self.later.len() / REFILL_SHARE);
        self.horizon = if count < self.later.len() { self.estimate_nth(count) } else { EMPTY };
        let mut soon = std::mem::take(&mut self.soon).into_vec();
        let mut index = 0;
        while let Some(&entry) = self.later.get(index) {
            if entry <= self.horizon {
                soon.push(Reverse(self.later.swap_remove(index)));
            } else {
                index += 1;
            }
        }
        self.most_soon = 2 * count.max(soon.len());
        self.soon = soon.into();
    }

    /// One of `later` that has about `rank` before it. A sample is far quicker than an exact selection.
    fn estimate_nth(&self, rank: usize) -> u128 {
        let stride = (rank / SAMPLES_BELOW).max(1);
        let mut sample: Vec<u128> = self.later.iter().step_by(stride).copied().collect();
        let place = (rank / stride).min(sample.len() - 1);
        *sample.select_nth_unstable(place).1
    }
}

/// An event as a queue keeps it.
#[derive(Clone, Copy)]
pub struct Packed(u64);

impl Packed {
    /// The usual kinds are spelled out, so that the compiler joins this test to the world's.
    #[inline(always)]
    pub fn unpack(self) -> Event {
        match self.0 >> 32 {
            RESUME => Event::Resume(WorkerId::from_bits(self.0 as u32)),
            ARRIVAL => Event::Arrival(self.0 as u8),
            _ => unpack(self.0),
        }
    }
}

const RESUME: u64 = 0;
const ARRIVAL: u64 = 10;

#[inline(always)]
fn pack(event: Event) -> u64 {
    let (kind, number): (u64, u32) = match event {
        Event::Resume(worker) => (RESUME, worker.bits()),
        Event::IoDone(job) => (1, job.bits()),
        Event::Unwind(job) => (2, job.bits()),
        Event::PermitTimeout(job) => (3, job.bits()),
        Event::CallerTimeout(workload) => (4, workload.into()),
        Event::IdleTimeout(pool) => (5, pool.0.into()),
        Event::Shutdown => (6, 0),
        Event::Halt => (7, 0),
        Event::Admitted(job) => (8, job.bits()),
        Event::Submit(job) => (9, job.bits()),
        Event::Arrival(workload) => (ARRIVAL, workload.into()),
        Event::PolicyTimer(pool) => (11, pool.0.into()),
        Event::Alarm(alarm) => (12, alarm),
    };
    kind << 32 | u64::from(number)
}

#[inline(never)]
fn unpack(packed: u64) -> Event {
    let number = packed as u32;
    let (job, pool) = (JobId::from_bits(number), PoolId(number as u8));
    match packed >> 32 {
        RESUME => Event::Resume(WorkerId::from_bits(number)),
        1 => Event::IoDone(job),
        2 => Event::Unwind(job),
        3 => Event::PermitTimeout(job),
        4 => Event::CallerTimeout(number as u8),
        5 => Event::IdleTimeout(pool),
        6 => Event::Shutdown,
        7 => Event::Halt,
        8 => Event::Admitted(job),
        9 => Event::Submit(job),
        ARRIVAL => Event::Arrival(number as u8),
        11 => Event::PolicyTimer(pool),
        _ => Event::Alarm(number),
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn a_queue_that_swells_and_drains_agrees_with_a_plain_heap() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let (mut queue, mut plain) = (EventQueue::default(), BinaryHeap::new());
        for (chance_of_push, times) in [(0.8, 1 << 40), (0.1, 1 << 40), (0.7, 3), (0.0, 3)] {
            for _ in 0..20_000 {
                if random.random_bool(chance_of_push) {
                    let time = Time::from_nanos(random.random_range(0..times));
                    let event =
                        Event::Resume(WorkerId::new(PoolId::MAIN, random.random_range(0..4)));
                    queue.push(time, event);
                    plain.push(Reverse((time, event)));
                } else if let Some(Reverse(earliest)) = plain.pop() {
                    assert_eq!((queue.next_time(), queue.pop().unpack()), earliest);
                }
            }
        }
        assert_eq!(queue.next_time(), Time::NEVER);
    }

    #[test]
    fn packing_keeps_every_kind_and_its_order() {
        let packed: Vec<u64> = (0..=12).map(|kind| pack(unpack(kind << 32 | 7))).collect();
        assert!(packed.iter().map(|packed| packed >> 32).eq(0..=12));
        assert!(packed.into_iter().map(unpack).is_sorted());
    }
}
