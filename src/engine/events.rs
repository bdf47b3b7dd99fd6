//! The queue of future events.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::Time;
use crate::runtime::Event;

/// Gives events back by time, then in the order that [`Event`] documents.
#[derive(Default)]
pub struct EventQueue {
    heap: BinaryHeap<Reverse<(Time, Event)>>,
}

impl EventQueue {
    #[inline]
    pub fn push(&mut self, time: Time, event: Event) {
        self.heap.push(Reverse((time, event)));
    }

    #[inline]
    pub fn next_time(&self) -> Time {
        self.heap.peek().map_or(Time::NEVER, |entry| entry.0.0)
    }

    #[inline]
    pub fn pop(&mut self) -> Option<(Time, Event)> {
        self.heap.pop().map(|entry| entry.0)
    }
}
