//! The .NET thread pool, mechanism by mechanism.
//!
//! One number, the *goal*, caps the workers that may be active. Work makes [`requests`], and a
//! request activates a worker if the goal allows. Three mechanisms move the goal: the [`gate`]
//! thread when the queue starves, [`hill_climbing`] as items finish, and cooperative [`blocking`].

mod blocking;
mod clock;
mod gate;
mod hill_climbing;
mod lateness;
mod requests;
mod sampler;

use super::registry::{THREAD_COUNTS, check_min_max};
use super::{Next, Policy, Pool, QueueOrder, Reason, Rules, Settings, Setup};
use crate::{Result, Time};
use blocking::Blocking;
use clock::CoarseClock;
use gate::Gate;
use hill_climbing::{Climber, Constants};
use requests::{Requests, Scheme};
use sampler::Sampler;

/// The runtime keeps its thread counts in 16 bits.
const MOST_THREADS: u32 = 32767;
/// The newest version that is modelled, and the default.
pub const LATEST: u8 = 10;

#[derive(Clone)]
pub struct Dotnet {
    version: u8,
    min_threads: u32,
    max_threads: u32,
    idle_timeout: Time,
    goal: u32,
    /// Why the goal last rose, and so why a thread above the minimum is created.
    raised_by: Reason,
    clock: CoarseClock,
    requests: Requests,
    gate: Gate,
    climber: Climber,
    /// Absent if hill climbing is off.
    sampler: Option<Sampler>,
    /// Absent if cooperative blocking is off.
    blocking: Option<Blocking>,
}

impl Dotnet {
    pub fn new(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let (cores, machine) = (setup.cores(), &setup.scenario.machine);
        let version = settings.or("version", i64::from(LATEST)).integer(5..=LATEST)?;
        let max_threads = settings.or("max_threads", MOST_THREADS).integer(THREAD_COUNTS)?;
        let max_threads = max_threads.min(MOST_THREADS);
        let min_threads =
            settings.or("min_threads", cores.min(max_threads)).integer(0..=MOST_THREADS)?;
        check_min_max(settings, min_threads, max_threads)?;
        let min_threads = min_threads.max(1);
        let scheme = match version {
            ..=6 => Scheme::EveryDequeue { most_outstanding: cores },
            9.. if !settings.or("serviced", true).flag()? => Scheme::SecondItem,
            _ => Scheme::FirstDequeue,
        };
        let clock = CoarseClock::new(machine.clock_tick);
        Ok(Self {
            version,
            min_threads,
            max_threads,
            idle_timeout: settings.or("idle_timeout", "20s").duration()?,
            goal: min_threads,
            raised_by: Reason::Demand,
            clock,
            requests: Requests::new(scheme),
            gate: Gate::new(machine, clock),
            sampler: settings.or("hill_climbing", true).flag()?.then(Sampler::default),
            climber: Climber::new(Constants::read(settings.table("climbing")?)?),
            blocking: Blocking::read(settings, version, cores)?,
        })
    }

    /// The pool of .NET 5 and earlier, written in C++.
    fn is_native(&self) -> bool {
        self.version == 5
    }

    /// The workers that count against the goal. The native pool counts its idle ones too.
    fn counted(&self, pool: &Pool) -> u32 {
        if self.is_native() { pool.threads() } else { pool.active() }
    }

    /// The level below which neither hill climbing nor an idle exit takes the goal.
    fn floor(&self, pool: &Pool) -> u32 {
        self.goal.min(self.blocking_target(pool))
    }

    fn activate(&self, pool: &mut Pool) {
        if pool.active() < self.goal && !pool.wake() {
            let below_minimum = pool.threads() < self.min_threads;
            pool.spawn(if below_minimum { Reason::Demand } else { self.raised_by });
        }
    }

    fn set_goal(&mut self, pool: &mut Pool, goal: u32, reason: Reason) {
        if goal > self.goal {
            self.raised_by = reason;
        }
        self.goal = goal;
        pool.note_goal(goal, reason);
    }

    /// Changes the goal from outside the hill climber, which then climbs on from there.
    fn force_goal(&mut self, pool: &mut Pool, goal: u32, reason: Reason) {
        let redraw = (reason != Reason::Blocking).then(|| pool.random());
        self.climber.force(goal, redraw);
        self.set_goal(pool, goal, reason);
    }

    /// How a worker stops if more are counted than the goal allows.
    fn surplus(&self, pool: &Pool) -> Option<Next> {
        let how = if self.is_native() { Next::Standby(Reason::HillClimbing) } else { Next::Sleep };
        (self.counted(pool) > self.goal).then_some(how)
    }
}

impl Policy for Dotnet {
    fn rules(&self) -> Rules {
        Rules {
            idle_timeout: self.idle_timeout,
            queue_order: QueueOrder::WorkStealing,
            ..Rules::new(self.max_threads)
        }
    }

    fn on_start(&mut self, pool: &mut Pool) {
        self.clock.shift_phase(pool.random());
        self.climber.draw_interval(pool.random());
        self.set_goal(pool, self.min_threads.max(pool.threads()), Reason::Demand);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        self.request_worker(pool);
    }

    fn on_worker_ready(&mut self, pool: &mut Pool) -> Next {
        self.serve_request(pool)
    }

    fn on_item_taken(&mut self, pool: &mut Pool) {
        self.pass_on_wake_up(pool);
    }

    fn on_item_finished(&mut self, pool: &mut Pool) -> Next {
        self.gate.heartbeat = pool.now();
        self.climb_if_due(pool);
        let Some(how) = self.surplus(pool) else { return Next::Work };
        if self.version <= 6 {
            self.request_worker(pool);
        }
        how
    }

    fn on_queue_empty(&mut self, pool: &mut Pool) -> Next {
        self.serve_request(pool)
    }

    fn on_worker_stopped(&mut self, pool: &mut Pool) {
        if self.requests.any() {
            self.activate(pool);
        }
    }

    fn on_blocked(&mut self, pool: &mut Pool) {
        if self.version >= 10 && pool.queues.give_up_local(pool.current, true) > 0 {
            self.request_worker(pool);
        }
        self.note_blocked(pool);
    }

    fn on_unblocked(&mut self, pool: &mut Pool) {
        self.note_unblocked(pool);
    }

    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        let goal = self.floor(pool).max(self.goal.min(pool.threads() - 1));
        self.force_goal(pool, goal, Reason::Idle);
        true
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        self.run_gate(pool);
    }
}
