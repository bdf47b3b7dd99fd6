//! The queue of future events.

use super::heap::{EMPTY, Heap};
use crate::Time;
use crate::executor::{JobId, WorkerId};
use crate::ring::Ring;
use crate::scenario::PoolId;
use crate::world::Event;

/// A new event passes at most this many in the sorted row. Beyond that, the heap is quicker.
const MOST_PASSED: usize = 8;

/// Gives events back by time, then in the order that [`Event`] documents.
///
/// Each is packed into one integer, which compares without a branch. The earliest is kept apart,
/// since it is looked at far more often than it is taken. Most queues are short, or are filled
/// nearly in order, so an event joins a sorted row if it can do so near an end.
pub struct EventQueue {
    first: u128,
    row: Ring<u128>,
    heap: Heap,
}

impl Default for EventQueue {
    fn default() -> Self {
        Self { first: EMPTY, row: Ring::default(), heap: Heap::default() }
    }
}

impl EventQueue {
    #[inline(always)]
    pub fn push(&mut self, time: Time, event: Event) {
        let entry = u128::from(time.as_nanos()) << 64 | u128::from(pack(event));
        // No event packs into all ones, so half of the integer tells.
        if self.first as u64 == EMPTY as u64 {
            self.first = entry;
        } else if entry < self.first {
            self.row.push_front(std::mem::replace(&mut self.first, entry));
        } else {
            self.insert(entry);
        }
    }

    /// [`Time::NEVER`] if the queue is empty.
    #[inline(always)]
    pub fn next_time(&self) -> Time {
        Time::from_nanos((self.first >> 64) as u64)
    }

    /// Takes the event that is due at [`EventQueue::next_time`].
    #[inline(always)]
    pub fn pop(&mut self) -> Packed {
        let event = Packed(self.first as u64);
        self.first = if self.heap.is_empty() {
            self.row.pop_front().unwrap_or(EMPTY)
        } else {
            self.take_from_either()
        };
        event
    }

    /// The nearest events of a long queue, in any order. None of a short one.
    pub fn upcoming(&self) -> impl Iterator<Item = Event> {
        self.heap.upcoming().map(|entry| unpack(entry as u64))
    }

    #[inline(always)]
    fn insert(&mut self, entry: u128) {
        let mut place = self.row.len();
        if place > MOST_PASSED && entry < self.row[place - 1 - MOST_PASSED] {
            return self.heap.push(entry);
        }
        self.row.push_back(entry);
        while place > 0 && entry < self.row[place - 1] {
            (self.row[place], self.row[place - 1]) = (self.row[place - 1], entry);
            place -= 1;
        }
    }

    #[inline(never)]
    fn take_from_either(&mut self) -> u128 {
        match self.row.get(0) {
            Some(entry) if entry < self.heap.least() => self.row.pop_front().unwrap_or(entry),
            _ => self.heap.pop(),
        }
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
    use std::cmp::Reverse;
    use std::collections::BinaryHeap;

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
