//! The queue of future events.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;
use crate::runtime::Event;

const EMPTY: u128 = u128::MAX;
/// The heap is refilled with one in this many of the events, but with no fewer than the least.
const REFILL_SHARE: usize = 16;
const LEAST_REFILL: usize = 256;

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
    #[inline]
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
    #[inline]
    pub fn pop(&mut self) -> Event {
        let next = if self.soon.is_empty() { EMPTY } else { self.take_next() };
        unpack(std::mem::replace(&mut self.first, next) as u64)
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
        let left = self.later.len().saturating_sub(count);
        self.horizon = match left {
            0 => EMPTY,
            _ => *self.later.select_nth_unstable_by_key(left, |entry| Reverse(*entry)).1,
        };
        self.soon.extend(self.later.drain(left..).map(Reverse));
        self.most_soon = 2 * count;
    }
}

#[inline]
fn pack(event: Event) -> u64 {
    let (kind, number): (u64, u32) = match event {
        Event::Resume(worker) => (0, worker),
        Event::IoDone(job) => (1, job),
        Event::Unwind(job) => (2, job),
        Event::PermitTimeout(job) => (3, job),
        Event::CallerTimeout(workload) => (4, workload),
        Event::IdleTimeout => (5, 0),
        Event::Shutdown => (6, 0),
        Event::Halt => (7, 0),
        Event::Submit(job) => (8, job),
        Event::Arrival(workload) => (9, workload),
        Event::PolicyTimer => (10, 0),
    };
    kind << 32 | u64::from(number)
}

#[inline]
fn unpack(packed: u64) -> Event {
    let number = packed as u32;
    match packed >> 32 {
        0 => Event::Resume(number),
        1 => Event::IoDone(number),
        2 => Event::Unwind(number),
        3 => Event::PermitTimeout(number),
        4 => Event::CallerTimeout(number),
        5 => Event::IdleTimeout,
        6 => Event::Shutdown,
        7 => Event::Halt,
        8 => Event::Submit(number),
        9 => Event::Arrival(number),
        _ => Event::PolicyTimer,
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
                    let event = Event::Resume(random.random_range(0..4));
                    queue.push(time, event);
                    plain.push(Reverse((time, event)));
                } else if let Some(Reverse(earliest)) = plain.pop() {
                    assert_eq!((queue.next_time(), queue.pop()), earliest);
                }
            }
        }
        assert_eq!(queue.next_time(), Time::NEVER);
    }

    #[test]
    fn packing_keeps_every_kind_and_its_order() {
        let packed: Vec<u64> = (0..=10).map(|kind| pack(unpack(kind << 32 | 7))).collect();
        assert!(packed.iter().map(|packed| packed >> 32).eq(0..=10));
        assert!(packed.into_iter().map(unpack).is_sorted());
    }
}
