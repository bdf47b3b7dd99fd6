//! All that a run has: the clock, the jobs, their callers, the resources and the pools.
//!
//! A [`World`] is a state machine. It is given one [`Event`] at a time, and asks its [`Host`] for
//! whatever takes time. The simulator's host answers from an event queue; the real host has OS
//! threads that sleep and compute. Each pool is an [`Executor`], which knows only its own threads
//! and queues. The files here move jobs between them.

mod callers;
mod census;
mod chores;
mod deadlock;
mod entrances;
mod executors;
mod forks;
mod gate;
mod guards;
mod host;
mod invariants;
mod jobs;
mod line;
mod looks;
mod nesting;
mod offers;
mod pace;
mod permits;
mod sampling;
mod server;
mod sockets;
mod steps;
mod timer_lists;
mod waits;
mod workers;

pub use host::{Event, Host};

use std::collections::BTreeSet;

use crate::diagnostic::Result;
use crate::executor::{Executor, HostCall, JobId, WorkerId};
use crate::metrics::{Outcome, Recorder, Run};
use crate::scenario::PoolId;
use crate::workload::{Dice, Op};
use crate::{Diagnostic, Model, Time, limits};
use callers::Callers;
use chores::Agenda;
use entrances::Entrances;
use executors::Executors;
use guards::Guards;
use jobs::Jobs;
use looks::Looks;
use nesting::Stacks;
use permits::Permits;
use sampling::Sampling;
use server::Server;
use sockets::Sockets;
use timer_lists::TimerLists;

/// What to keep of a run, besides its totals and timeline.
#[derive(Clone, Copy, Debug, Default)]
pub struct Keep {
    pub tasks: bool,
    /// Where the time goes, and the distribution of the latencies.
    pub account: bool,
}

impl Keep {
    pub const ACCOUNT: Self = Self { tasks: false, account: true };
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Open,
    /// Shut down to new tasks.
    Draining,
    /// Without threads or tasks.
    Halted,
}

pub struct World<'m, H> {
    pub host: H,
    /// The thread that resumed last, for a trace to take.
    pub resumed: Option<WorkerId>,
    model: &'m Model,
    now: Time,
    phase: Phase,
    executors: Executors,
    entrances: Entrances<'m>,
    jobs: Jobs,
    /// One for each workload.
    callers: Vec<Callers<'m>>,
    /// Their programs again. Every step waits for this lookup, and here it needs no check of bounds.
    ops: [&'m [Op]; limits::WORKLOADS],
    /// Foreground workloads with arrivals still to come.
    arriving: u32,
    /// One for each resource.
    permits: Vec<Permits>,
    server: Option<Server>,
    agenda: Agenda,
    guards: Guards,
    /// The jobs whose present wait has a timeout.
    with_deadline: BTreeSet<JobId>,
    // These have an entry for each pool.
    sockets: Vec<Sockets>,
    timer_lists: Vec<TimerLists>,
    stacks: Vec<Stacks>,
    recorder: Recorder<'m>,
    sampling: Sampling,
    looks: Looks,
    over: bool,
    /// How the job ended that the thread at hand has just run, until its item ends.
    ending: Option<Outcome>,
    failure: Option<Diagnostic>,
}

impl<'m, H: Host> World<'m, H> {
    pub fn new(model: &'m Model, seed: u64, host: H, keep: Keep) -> Self {
        let (scenario, callers) = (&model.scenario, Callers::all(model, seed));
        let levels =
            callers.iter().map(|callers| usize::from(callers.level) + 1).max().unwrap_or(1);
        let executor = |id| {
            let (pool, dice) =
                (model.pool(id), Dice::of_policy(seed).named(scenario.dice_name(id)));
            let discipline = pool.queue.as_ref().map(|factory| factory());
            Executor::new(id, pool.config.build(), discipline, levels, dice.sequence())
        };
        let mut world = Self {
            host,
            resumed: None,
            model,
            now: Time::ZERO,
            phase: Phase::Open,
            executors: Executors {
                main: executor(PoolId::MAIN),
                further: scenario.pool_ids().skip(1).map(executor).collect(),
            },
            entrances: Entrances::new(model),
            jobs: Jobs::default(),
            ops: std::array::from_fn(|at| callers.get(at).map_or(&[][..], |callers| callers.ops)),
            callers,
            arriving: 0,
            permits: scenario.resources.iter().map(Permits::new).collect(),
            server: Server::new(scenario),
            agenda: Agenda::default(),
            guards: Guards::default(),
            with_deadline: BTreeSet::new(),
            sockets: scenario.pool_ids().map(|pool| Sockets::new(scenario, pool)).collect(),
            timer_lists: vec![Vec::new(); scenario.pools.len()],
            stacks: vec![Vec::new(); scenario.pools.len()],
            recorder: Recorder::new(scenario, keep.tasks).with_distribution(keep.account),
            sampling: Sampling::new(seed, scenario),
            looks: Looks::new(scenario, keep.account),
            over: false,
            ending: None,
            failure: None,
        };
        world.start();
        world
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn is_over(&self) -> bool {
        self.over
    }

    /// Moves the clock to `time`, or to the end of the run if that comes first, sampling on the
    /// way. Returns whether the run goes on.
    pub fn advance(&mut self, time: Time) -> bool {
        while time >= self.next_checkpoint() && !self.over {
            self.checkpoint();
        }
        if !self.over {
            self.set_clocks(time);
        }
        !self.over
    }

    #[inline(always)]
    pub fn handle(&mut self, event: Event) {
        match event {
            Event::Arrival(workload) => self.on_arrival(workload.into()),
            Event::Resume(worker) if self.phase != Phase::Halted => self.on_resume(worker),
            _ => self.handle_rarer(event),
        }
        if self.jobs.in_foreground() == 0 {
            self.on_drained();
        }
        if !self.executors.main.host_calls().is_empty() {
            self.call_host(PoolId::MAIN);
        }
        if !self.executors.further.is_empty() {
            self.call_host_for_all();
        }
        if cfg!(debug_assertions) {
            self.check_invariants_if_due();
        }
    }

    pub fn finish(mut self) -> Result<Run> {
        match self.failure.take() {
            Some(failure) => Err(failure),
            None => Ok(self.into_run()),
        }
    }

    #[inline(never)]
    fn handle_rarer(&mut self, event: Event) {
        match event {
            _ if self.phase == Phase::Halted => {}
            Event::Submit(job) => self.begin_attempt(job),
            Event::Admitted(job) => self.enter(job),
            Event::IoDone(job) => self.on_io_done(job),
            Event::Unwind(job) => self.unwind(job),
            Event::PermitTimeout(job) => self.on_permit_timeout(job),
            Event::CallerTimeout(workload) => self.on_caller_timeout(workload.into()),
            Event::IdleTimeout(pool) => self.executors[pool].on_idle_timeout(),
            Event::PolicyTimer(pool) => self.executors[pool].on_policy_timer(),
            Event::Alarm(alarm) => self.on_alarm(alarm),
            Event::Shutdown => self.phase = Phase::Draining,
            Event::Halt => self.halt(),
            Event::Arrival(_) | Event::Resume(_) => {}
        }
    }

    /// As [`World::advance`], for a time before the next checkpoint.
    #[inline(always)]
    pub fn set_clocks(&mut self, now: Time) {
        debug_assert!(now >= self.now, "time never goes back");
        self.now = now;
        self.executors.main.set_clocks(now, self.host.cpu_time(now, PoolId::MAIN));
        if !self.executors.further.is_empty() {
            self.set_further_clocks();
        }
    }

    #[inline(never)]
    fn set_further_clocks(&mut self) {
        for (executor, pool) in self.executors.further.iter_mut().zip(1..) {
            executor.set_clocks(self.now, self.host.cpu_time(self.now, PoolId(pool)));
        }
    }

    fn start(&mut self) {
        let scenario = &self.model.scenario;
        for pool in scenario.pool_ids() {
            self.executors[pool].start(if pool == PoolId::MAIN {
                scenario.warm_threads
            } else {
                0
            });
        }
        self.call_host_for_all();
        if let Some(shutdown) = scenario.shutdown {
            self.host.schedule(shutdown.at, Event::Shutdown);
            if shutdown.halt_at != Time::NEVER {
                self.host.schedule(shutdown.halt_at, Event::Halt);
            }
        }
        for workload in 0..self.callers.len() {
            self.begin_arrivals(workload);
        }
        self.checkpoint();
        if self.jobs.in_foreground() == 0 {
            self.on_drained();
        }
    }

    /// No foreground task is left, for now or for good.
    fn on_drained(&mut self) {
        if self.phase == Phase::Draining {
            self.halt();
        }
        if self.arriving == 0 && self.model.scenario.duration.is_none() {
            self.stop();
        }
    }

    /// Ends every task and thread at once, as the end of the process would.
    #[cold]
    fn halt(&mut self) {
        self.phase = Phase::Halted;
        self.end_all_tasks(Outcome::Cancelled);
        self.executors.iter_mut().for_each(Executor::halt);
        let at_limiters = self.entrances.gates.iter_mut().flatten().map(|gate| &mut gate.waiting);
        let lines = self.permits.iter_mut().map(|permits| &mut permits.waiters).chain(at_limiters);
        lines.for_each(|line| line.clear(self.now));
        self.server = Server::new(&self.model.scenario);
        self.host.halt(self.now);
    }

    #[inline(never)]
    fn call_host_for_all(&mut self) {
        self.model.scenario.pool_ids().for_each(|pool| self.call_host(pool));
    }

    #[inline(always)]
    fn call_host(&mut self, pool: PoolId) {
        let calls = self.executors[pool].host_calls();
        if let [HostCall::Wake(worker)] = calls[..] {
            calls.clear();
            self.host.wake(self.now, worker);
        } else {
            self.make_any_calls(pool);
        }
    }

    #[inline(never)]
    fn make_any_calls(&mut self, pool: PoolId) {
        let (now, host, executor) = (self.now, &mut self.host, &mut self.executors[pool]);
        for call in executor.host_calls().drain(..) {
            match call {
                HostCall::Wake(worker) => host.wake(now, worker),
                HostCall::Start(worker) => host.start(now, worker),
                HostCall::StartAsleep(worker) => host.start_asleep(worker),
                HostCall::Exit(worker) => host.exit(worker),
                HostCall::PolicyTimer(at) => host.schedule(at, Event::PolicyTimer(pool)),
                HostCall::IdleTimer(at) => host.schedule(at, Event::IdleTimeout(pool)),
            }
        }
        if executor.view().threads() > limits::THREADS {
            self.fail_for_threads();
        }
    }

    #[cold]
    fn fail_for_threads(&mut self) {
        let cause = format!("the pool passed the limit of {} threads", limits::THREADS);
        self.fail(cause, "use a policy with `max_threads`, or lighten the load");
    }

    /// Ends the run because it has outgrown a stated limit.
    #[cold]
    fn fail(&mut self, cause: String, remedy: &str) {
        let place = format!("{}: at {:.3} s", self.model.name(), self.now.as_secs_f64());
        self.failure.get_or_insert_with(|| Diagnostic::input(format!("{place}, {cause}"), remedy));
        self.stop();
    }
}
