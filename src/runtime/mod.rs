//! What both drivers share: tasks and their steps, workers, resources, callers and shutdown.
//!
//! A [`Runtime`] is a state machine. It is given one [`Event`] at a time, and asks its [`Host`] for
//! whatever takes time. The simulator's host answers from an event queue; the real host has OS
//! threads that sleep and compute.

mod callers;
mod deadlock;
mod host;
mod jobs;
mod model;
mod offers;
mod permits;
mod steps;
mod workers;

pub use host::{Event, Host};
pub use model::Model;

use crate::metrics::{Deadlock, Ending, Levels, Outcome, Recorder, Run};
use crate::policy::{Order, Policy, Pool};
use crate::scenario::Scenario;
use crate::workload::Key;
use crate::{Error, Result, Time, limits};
use callers::Source;
use jobs::Jobs;
use permits::Permits;
use workers::Worker;

/// What to keep of a run, besides its totals and timeline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keep {
    pub tasks: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// Shut down to new tasks.
    Draining,
    /// Without threads or tasks.
    Halted,
}

pub struct Runtime<'m, H> {
    pub host: H,
    scenario: &'m Scenario,
    seed: u64,
    policy: Box<dyn Policy>,
    pool: Pool,
    workers: Vec<Worker>,
    jobs: Jobs,
    sources: Vec<Source<'m>>,
    permits: Vec<Permits>,
    recorder: Recorder<'m>,
    phase: Phase,
    /// Pool threads inside a foreground task.
    running: u32,
    foreground_jobs: u32,
    /// Foreground workloads with arrivals still to come.
    foreground_sources: u32,
    next_sample: Time,
    /// The earlier of the next sample and the end.
    next_checkpoint: Time,
    over: bool,
    failure: Option<Error>,
    deadlock: Option<Deadlock>,
}

impl<'m, H: Host> Runtime<'m, H> {
    pub fn new(model: &'m Model, seed: u64, host: H, keep: Keep) -> Self {
        let scenario = &model.scenario;
        let policy = (model.blueprint)();
        let rules = policy.rules();
        let sources = Source::all(model, seed, rules.queue_order);
        let levels = sources.iter().map(|source| source.level + 1).max().unwrap_or(1);
        let mut runtime = Self {
            host,
            scenario,
            seed,
            policy,
            pool: Pool::new(rules, scenario.machine.cores, levels, Key::of_policy(seed).sequence()),
            workers: Vec::new(),
            jobs: Jobs::default(),
            sources,
            permits: scenario.resources.iter().map(Permits::new).collect(),
            recorder: Recorder::new(scenario, keep.tasks),
            phase: Phase::Open,
            running: 0,
            foreground_jobs: 0,
            foreground_sources: 0,
            next_sample: Time::ZERO,
            next_checkpoint: Time::ZERO,
            over: false,
            failure: None,
            deadlock: None,
        };
        runtime.start();
        runtime
    }

    pub fn now(&self) -> Time {
        self.pool.now
    }

    pub fn is_over(&self) -> bool {
        self.over
    }

    /// When [`Runtime::advance`] next has something to do of its own.
    pub fn next_checkpoint(&self) -> Time {
        self.next_checkpoint
    }

    /// Moves the clock to `time`, or to the end of the run if that comes first, sampling on the
    /// way. Returns whether the run goes on.
    #[inline]
    pub fn advance(&mut self, time: Time) -> bool {
        while time >= self.next_checkpoint && !self.over {
            self.checkpoint();
        }
        if !self.over {
            debug_assert!(time >= self.pool.now, "time never goes back");
            self.pool.now = time;
        }
        !self.over
    }

    #[inline]
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Arrival(workload) => self.on_arrival(workload as usize),
            Event::Resume(worker) if self.phase != Phase::Halted => self.on_resume(worker),
            _ => self.handle_rarer(event),
        }
        if self.foreground_jobs == 0 {
            self.on_drained();
        }
        if !self.pool.orders.is_empty() {
            self.carry_out_orders();
        }
    }

    #[inline(never)]
    fn handle_rarer(&mut self, event: Event) {
        match event {
            _ if self.phase == Phase::Halted => {}
            Event::Submit(job) => self.begin_attempt(job),
            Event::IoDone(job) => self.on_io_done(job),
            Event::Unwind(job) => self.unwind(job),
            Event::PermitTimeout(job) => self.on_permit_timeout(job),
            Event::CallerTimeout(workload) => self.on_caller_timeout(workload as usize),
            Event::IdleTimeout => self.pool.expire_sleepers(self.policy.as_mut()),
            Event::Shutdown => self.phase = Phase::Draining,
            Event::Halt => self.halt(),
            Event::PolicyTimer if self.pool.timer <= self.pool.now => {
                self.pool.timer = Time::NEVER;
                self.policy.on_timer(&mut self.pool);
            }
            Event::PolicyTimer | Event::Arrival(_) | Event::Resume(_) => {}
        }
    }

    /// Ends the run where it stands.
    pub fn stop(&mut self) {
        self.over = true;
    }

    pub fn finish(mut self) -> Result<Run> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let deadlock = self.deadlock.take().or_else(|| self.find_deadlock());
        self.end_all_tasks(Outcome::Unfinished);
        let (end, cpu_time) = (self.pool.now, self.pool.cpu_time());
        Ok(self.recorder.finish(Ending {
            seed: self.seed,
            end,
            ledger: self.pool.ledger,
            cpu_time,
            deadlock,
        }))
    }

    fn start(&mut self) {
        self.pool.prestart(self.scenario.warm_threads);
        self.policy.on_start(&mut self.pool);
        self.carry_out_orders();
        if let Some(shutdown) = self.scenario.shutdown {
            self.host.schedule(shutdown.at, Event::Shutdown);
            if shutdown.halt_at != Time::NEVER {
                self.host.schedule(shutdown.halt_at, Event::Halt);
            }
        }
        for workload in 0..self.sources.len() {
            self.open_source(workload);
        }
        self.checkpoint();
        if self.foreground_jobs == 0 {
            self.on_drained();
        }
    }

    #[cold]
    fn checkpoint(&mut self) {
        self.pool.now = self.next_checkpoint;
        if self.pool.now == self.next_sample {
            self.sample();
        }
        let end = self.scenario.duration.unwrap_or(Time::NEVER);
        self.next_checkpoint = self.next_sample.min(end);
        if self.scenario.duration.is_none() && self.deadlock_check_is_due() {
            self.deadlock = self.find_deadlock();
        }
        self.over |= self.pool.now == end || self.deadlock.is_some();
    }

    fn sample(&mut self) {
        if self.recorder.rows() >= limits::TIMELINE_ROWS {
            return self.fail(
                format!(
                    "the timeline reached the limit of {} rows before the work ended",
                    limits::TIMELINE_ROWS
                ),
                "raise `sample_interval`, or give the scenario a `duration`",
            );
        }
        let levels = Levels {
            threads: self.pool.threads(),
            running: self.running,
            pending: self.pool.pending() as u32,
            goal: self.pool.ledger.goal(),
            cpu_time: self.pool.cpu_time(),
        };
        self.recorder.sample(self.pool.now, levels);
        self.next_sample += self.scenario.sample_interval;
    }

    /// No foreground task is left, for now or for good.
    #[inline]
    fn on_drained(&mut self) {
        if self.phase == Phase::Draining {
            self.halt();
        }
        self.over |= self.foreground_sources == 0 && self.scenario.duration.is_none();
    }

    /// Ends every task and thread at once, as the end of the process would.
    #[cold]
    fn halt(&mut self) {
        self.phase = Phase::Halted;
        self.end_all_tasks(Outcome::Cancelled);
        self.pool.halt();
        (self.running, self.foreground_jobs) = (0, 0);
    }

    #[inline(never)]
    fn carry_out_orders(&mut self) {
        let now = self.pool.now;
        for order in self.pool.orders.drain(..) {
            match order {
                Order::Wake(worker) => self.host.wake(now, worker),
                Order::Start(worker) => self.host.start(now, worker),
                Order::StartAsleep(worker) => self.host.start_asleep(worker),
                Order::Exit(worker) => self.host.exit(worker),
                Order::PolicyTimer(at) => self.host.schedule(at, Event::PolicyTimer),
                Order::IdleTimer(at) => self.host.schedule(at, Event::IdleTimeout),
            }
        }
        self.check_thread_limit();
    }

    fn check_thread_limit(&mut self) {
        if self.pool.threads() > limits::THREADS {
            let cause = format!("the pool passed the limit of {} threads", limits::THREADS);
            self.fail(cause, "use a policy with `max_threads`, or lighten the load");
        }
    }

    /// Ends the run because it has outgrown a stated limit.
    #[cold]
    fn fail(&mut self, cause: String, remedy: &str) {
        let place = format!("{}: at {:.3} s", self.scenario.name, self.pool.now.as_secs_f64());
        self.failure.get_or_insert_with(|| Error::input(format!("{place}, {cause}"), remedy));
        self.over = true;
    }
}
