//! The simulated machine: everything takes the time that `[machine]` says, with its noise.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;

use super::cores::Cores;
use super::events::EventQueue;
use super::timers::Timers;
use crate::Time;
use crate::policy::WorkerId;
use crate::runtime::{Event, Host};
use crate::scenario::Machine;
use crate::workload::Key;

pub struct SimulatedHost<'m> {
    machine: &'m Machine,
    cores: Cores,
    timers: Timers,
    events: EventQueue,
    noise: Xoshiro256PlusPlus,
}

impl<'m> SimulatedHost<'m> {
    pub fn new(machine: &'m Machine, seed: u64) -> Self {
        let mut noise = Key::of_machine(seed).sequence();
        let timers = Timers::new(machine, Xoshiro256PlusPlus::from_rng(&mut noise));
        Self { machine, cores: Cores::new(machine), timers, events: EventQueue::default(), noise }
    }

    /// At one instant, `cpu` steps end first, then timed waits, and then come all other events.
    #[inline]
    pub fn next_event(&mut self) -> Option<(Time, Event)> {
        loop {
            let (timer, other) = (self.timers.next_time(), self.events.next_time());
            let cpu = self.cores.next_finish();
            if cpu <= timer.min(other) {
                return (cpu != Time::NEVER).then(|| (cpu, self.cores.finish_next()));
            } else if other < timer {
                return Some((other, self.events.pop()));
            } else if let Some(event) = self.timers.expire() {
                return Some((timer, event));
            }
        }
    }

    /// The waits that end next, if very many are under way.
    pub fn upcoming(&self) -> impl Iterator<Item = Event> {
        self.timers.upcoming()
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
        self.timers.start(now + duration, Event::IoDone(job));
    }

    fn start(&mut self, now: Time, worker: WorkerId) {
        let delay = self.machine.start_delay(self.noise.random());
        self.events.push(now + delay, Event::Resume(worker));
    }

    fn start_asleep(&mut self, _: WorkerId) {}

    #[inline]
    fn wake(&mut self, now: Time, worker: WorkerId) {
        let delay = match self.machine.thread_wake {
            Time::ZERO => Time::ZERO,
            mean => mean.scaled(self.noise.sample(Exp1)),
        };
        self.events.push(now + delay, Event::Resume(worker));
    }

    #[inline]
    fn block(&mut self, now: Time, worker: WorkerId, duration: Time) {
        self.timers.start(now + duration, Event::Resume(worker));
    }

    fn compute(&mut self, now: Time, worker: WorkerId, duration: Time) {
        let mut scatter = duration.scaled(self.machine.cpu_jitter);
        if self.cores.are_full() {
            // Real threads take turns, so those that start together do not end together.
            scatter = scatter.max(duration.min(self.machine.time_slice).scaled(0.5));
        }
        let work = duration - scatter + scatter.scaled(2.0 * self.noise.random::<f64>());
        self.cores.start(now, worker, work);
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
