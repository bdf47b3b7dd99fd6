//! The simulated machine: everything takes the time that `[machine]` says, with its noise.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::Exp1;

use super::cores::Cores;
use super::events::EventQueue;
use crate::Time;
use crate::policy::WorkerId;
use crate::runtime::{Event, Host};
use crate::scenario::Machine;
use crate::workload::Key;

pub struct SimulatedHost<'m> {
    machine: &'m Machine,
    events: EventQueue,
    cores: Cores,
    noise: Xoshiro256PlusPlus,
}

impl<'m> SimulatedHost<'m> {
    pub fn new(machine: &'m Machine, seed: u64) -> Self {
        let noise = Key::of_machine(seed).sequence();
        Self { machine, events: EventQueue::default(), cores: Cores::new(machine), noise }
    }

    /// At one instant, the end of a `cpu` step comes before all else.
    #[inline]
    pub fn next_event(&mut self) -> Option<(Time, Event)> {
        if self.cores.next_finish() <= self.events.next_time() {
            self.cores.finish_next()
        } else {
            self.events.pop()
        }
    }

    /// Schedules `event` for `due`, plus an exponential delay with this mean.
    #[inline]
    fn schedule_late(&mut self, due: Time, mean: Time, event: Event) {
        let delay = if mean == Time::ZERO { mean } else { mean.scaled(self.noise.sample(Exp1)) };
        self.events.push(due + delay, event);
    }

    #[inline]
    fn resume_after(&mut self, now: Time, worker: WorkerId, delay: Time) -> bool {
        if delay > Time::ZERO {
            self.events.push(now + delay, Event::Resume(worker));
        }
        delay > Time::ZERO
    }
}

impl Host for SimulatedHost<'_> {
    #[inline]
    fn schedule(&mut self, at: Time, event: Event) {
        self.events.push(at, event);
    }

    fn begin_io(&mut self, now: Time, job: u32, duration: Time) {
self.schedule_late(now + duration, self.machine.wake_delay, Event::IoDone(job));
    }

    fn start(&mut self, now: Time, worker: WorkerId) {
        let delay = self.machine.start_delay(self.noise.random());
        self.events.push(now + delay, Event::Resume(worker));
    }

    fn start_asleep(&mut self, _: WorkerId) {}

    #[inline]
    fn wake(&mut self, now: Time, worker: WorkerId) {
        self.schedule_late(now, self.machine.thread_wake, Event::Resume(worker));
    }

    #[inline]
    fn block(&mut self, now: Time, worker: WorkerId, duration: Time) {
self.schedule_late(now + duration, self.machine.wake_delay, Event::Resume(worker));
    }

    fn compute(&mut self, now: Time, worker: WorkerId, duration: Time) {
        let jitter = self.machine.cpu_jitter * (2.0 * self.noise.random::<f64>() - 1.0);
        self.cores.start(now, worker, duration.scaled(1.0 + jitter));
    }

    #[inline]
    fn pause(&mut self, now: Time, worker: WorkerId) -> bool {
        self.resume_after(now, worker, self.machine.dispatch_cost)
    }

    fn spin(&mut self, now: Time, worker: WorkerId) -> bool {
        self.resume_after(now, worker, self.machine.spin_wait)
    }

    fn exit(&mut self, _: WorkerId) {}
}
