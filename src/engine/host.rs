//! The simulated host: the scenario's machines, and the events that are to come.

use super::events::{EventQueue, Packed};
use super::machine::SimulatedMachine;
use crate::Time;
use crate::executor::WorkerId;
use crate::scenario::{PoolId, Scenario};
use crate::workload::Dice;
use crate::world::{Event, Host};

pub struct SimulatedHost {
    /// Most scenarios have no other, and it is quicker to reach here than in a list.
    main: SimulatedMachine,
    others: Vec<SimulatedMachine>,
    /// For each pool, its machine's place in `others`, unless it runs on the main one.
    places: Vec<Option<u8>>,
    events: EventQueue,
    /// Whether there is only the main machine, and no CPU limit can stop it.
    is_plain: bool,
}

/// Where the next event comes from. At one instant, they come in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Due {
    Cpu(Option<u8>),
    Timer(Option<u8>),
    Other,
}

impl SimulatedHost {
    pub fn new(scenario: &Scenario, seed: u64) -> Self {
        let machine = |pool| {
            let dice = Dice::of_machine(seed).named(scenario.dice_name(pool));
            SimulatedMachine::new(scenario.machine_of(pool), dice)
        };
        let mut others = Vec::new();
        let place = |pool| {
            (scenario.machine_owner(pool) != PoolId::MAIN).then(|| {
                others.push(machine(pool));
                others.len() as u8 - 1
            })
        };
        let places = scenario.pool_ids().map(place).collect();
        let is_plain = others.is_empty() && scenario.machine.cpu_limit.is_none();
        Self {
            main: machine(PoolId::MAIN),
            others,
            places,
            events: EventQueue::default(),
            is_plain,
        }
    }

    /// [`Time::NEVER`] if nothing is left to happen.
    pub fn next_time(&self) -> Time {
        self.next_due().0
    }

    /// Takes the next event, if it comes before `limit` and no stall or CPU limit puts it off.
    #[inline(always)]
    pub fn take_before(&mut self, limit: Time) -> Option<(Time, Packed)> {
        if !self.is_plain {
            return self.take_from_any_machine(limit);
        }
        let (timer, other) = (self.main.timers.next_time(), self.events.next_time());
        let cpu = self.main.cores.next_finish();
        if cpu <= timer.min(other) {
            (cpu < limit).then(|| (cpu, self.main.cores.finish_next()))
        } else if other < timer {
            (other < limit).then(|| (other, self.events.pop()))
        } else if timer < limit {
            Some((timer, self.main.timers.expire()?))
        } else {
            None
        }
    }

    /// The waits that end next, if very many are under way.
    pub fn upcoming(&self) -> impl Iterator<Item = Event> {
        self.others.iter().chain([&self.main]).flat_map(|machine| machine.timers.upcoming())
    }

    #[inline(never)]
    fn take_from_any_machine(&mut self, limit: Time) -> Option<(Time, Packed)> {
        let (time, due) = Some(self.next_due()).filter(|(time, _)| *time < limit)?;
        let (event, place) = match due {
            Due::Cpu(place) => return Some((time, self.at(place).cores.take_next()?)),
            Due::Timer(place) => (self.at(place).timers.expire()?, place),
            Due::Other => {
                let event = self.events.pop();
                let Some(pool) = pool_of(event.unpack()) else { return Some((time, event)) };
                (event, self.place(pool))
            }
        };
        let Some(later) = self.at(place).cores.stopped_until() else { return Some((time, event)) };
        self.events.push(later, event.unpack());
        None
    }

    fn next_due(&self) -> (Time, Due) {
        let due = |machine: &SimulatedMachine, place| {
            let (cpu, timer) = (machine.cores.next_finish(), machine.timers.next_time());
            if cpu <= timer { (cpu, Due::Cpu(place)) } else { (timer, Due::Timer(place)) }
        };
        let mut next = due(&self.main, None).min((self.events.next_time(), Due::Other));
        for (machine, place) in self.others.iter().zip(0..) {
            next = next.min(due(machine, Some(place)));
        }
        next
    }

    fn place(&self, pool: PoolId) -> Option<u8> {
        if pool == PoolId::MAIN { None } else { self.places[pool.index()] }
    }

    fn at(&mut self, place: Option<u8>) -> &mut SimulatedMachine {
        place.map_or(&mut self.main, |place| &mut self.others[usize::from(place)])
    }

    fn machine(&mut self, worker: WorkerId) -> &mut SimulatedMachine {
        self.at(self.place(worker.pool()))
    }

    #[inline(always)]
    fn resume_after(&mut self, now: Time, worker: WorkerId, delay: Time) -> bool {
        if delay > Time::ZERO {
            self.events.push(now + delay, Event::Resume(worker));
        }
        delay > Time::ZERO
    }
}

/// The pool whose own threads make `event` happen. Clients go on while a container stands still.
fn pool_of(event: Event) -> Option<PoolId> {
    match event {
        Event::Resume(worker) => Some(worker.pool()),
        Event::PolicyTimer(pool) | Event::IdleTimeout(pool) => Some(pool),
        _ => None,
    }
}

impl Host for SimulatedHost {
    #[inline(always)]
    fn schedule(&mut self, at: Time, event: Event) {
        self.events.push(at, event);
    }

    fn start_timer(&mut self, pool: PoolId, due: Time, event: Event) {
        self.at(self.place(pool)).timers.start(due, event);
    }

    #[inline(always)]
    fn cpu_time(&self, now: Time, pool: PoolId) -> Time {
        self.place(pool)
            .map_or(&self.main, |place| &self.others[usize::from(place)])
            .cores
            .used(now)
    }

    fn time_throttled(&self, now: Time, pool: PoolId) -> Time {
        self.place(pool)
            .map_or(&self.main, |place| &self.others[usize::from(place)])
            .cores
            .time_stopped(now)
    }

    fn start(&mut self, now: Time, worker: WorkerId) {
        let delay = self.machine(worker).start_delay();
        self.events.push(now + delay, Event::Resume(worker));
    }

    fn start_asleep(&mut self, _: WorkerId) {}

    #[inline(always)]
    fn wake(&mut self, now: Time, worker: WorkerId) {
        let delay = self.machine(worker).wake_delay();
        self.events.push(now + delay, Event::Resume(worker));
    }

    #[inline(always)]
    fn block(&mut self, now: Time, worker: WorkerId, duration: Time) {
        self.machine(worker).timers.start(now + duration, Event::Resume(worker));
    }

    #[inline(always)]
    fn compute(&mut self, now: Time, worker: WorkerId, duration: Time) {
        self.machine(worker).compute(now, worker, duration);
    }

    #[inline(always)]
    fn pause(&mut self, now: Time, worker: WorkerId) -> bool {
        let delay = self.machine(worker).settings.dispatch_cost;
        self.resume_after(now, worker, delay)
    }

    fn spin(&mut self, now: Time, worker: WorkerId) -> bool {
        let delay = self.machine(worker).settings.spin_wait;
        self.resume_after(now, worker, delay)
    }

    fn exit(&mut self, _: WorkerId) {}

    fn halt(&mut self, now: Time) {
        self.others.iter_mut().chain([&mut self.main]).for_each(|machine| machine.cores.halt(now));
    }
}
