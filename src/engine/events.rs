//! The queue of future events.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;
use crate::runtime::Event;

const EMPTY: u128 = u128::MAX;

/// Gives events back by time, then in the order that [`Event`] documents.
///
/// Each is packed into one integer, which compares without a branch. The earliest is kept beside
/// the heap, since it is looked at far more often than it is taken.
pub struct EventQueue {
    first: u128,
    rest: BinaryHeap<Reverse<u128>>,
}

impl Default for EventQueue {
    fn default() -> Self {
        Self { first: EMPTY, rest: BinaryHeap::new() }
    }
}

impl EventQueue {
    #[inline]
    pub fn push(&mut self, time: Time, event: Event) {
        let entry = u128::from(time.as_nanos()) << 64 | u128::from(pack(event));
        if self.first == EMPTY {
            self.first = entry;
        } else {
            self.rest.push(Reverse(entry.max(self.first)));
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
        let next = if self.rest.is_empty() { None } else { self.rest.pop() };
        unpack(std::mem::replace(&mut self.first, next.map_or(EMPTY, |entry| entry.0)) as u64)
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
    use super::*;

    #[test]
    fn packing_keeps_every_kind_and_its_order() {
        let packed: Vec<u64> = (0..=10).map(|kind| pack(unpack(kind << 32 | 7))).collect();
        assert!(packed.iter().map(|packed| packed >> 32).eq(0..=10));
        assert!(packed.into_iter().map(unpack).is_sorted());
    }
}
