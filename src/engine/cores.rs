//! Finite cores, shared equally among the threads that compute.
//!
//! All of them progress at one speed, so one *virtual* clock counts the work that each has had.
//! A thread finishes at a virtual time that is fixed when it starts, and a change in their number
//! changes only the clock's speed.

use super::events::EventQueue;
use crate::Time;
use crate::policy::WorkerId;
use crate::runtime::Event;
use crate::scenario::Machine;

pub struct Cores {
    cores: f64,
    oversubscription_cost: f64,
    /// In virtual time.
    finishes: EventQueue,
    computing: u32,
    virtual_now: Time,
    updated: Time,
    /// How many times longer than on a free core work takes now.
    stretch: f64,
    next_finish: Time,
}

impl Cores {
    pub fn new(machine: &Machine) -> Self {
        Self {
            cores: machine.cores.into(),
            oversubscription_cost: machine.oversubscription_cost,
            finishes: EventQueue::default(),
            computing: 0,
            virtual_now: Time::ZERO,
            updated: Time::ZERO,
            stretch: 1.0,
            next_finish: Time::NEVER,
        }
    }

    pub fn next_finish(&self) -> Time {
        self.next_finish
    }

    pub fn are_full(&self) -> bool {
        f64::from(self.computing) >= self.cores
    }

    pub fn start(&mut self, now: Time, worker: WorkerId, work: Time) {
        self.virtual_now += (now - self.updated).scaled(1.0 / self.stretch);
        self.finishes.push(self.virtual_now + work, Event::Resume(worker));
        self.set_computing(now, self.computing + 1);
    }

    /// Ends the work that finishes at [`Cores::next_finish`].
    pub fn finish_next(&mut self) -> Event {
        self.virtual_now = self.virtual_now.max(self.finishes.next_time());
        let event = self.finishes.pop();
        self.set_computing(self.next_finish, self.computing - 1);
        event
    }

    fn set_computing(&mut self, now: Time, computing: u32) {
        let per_core = (f64::from(computing) / self.cores).max(1.0);
        self.stretch = per_core * (1.0 + self.oversubscription_cost * (per_core - 1.0));
        (self.updated, self.computing) = (now, computing);
        self.next_finish = match self.finishes.next_time() {
            Time::NEVER => Time::NEVER,
            finish => now + (finish - self.virtual_now).scaled(self.stretch),
        };
    }
}
