//! `adaptive`: quick when threads are blocked and the queue waits, restrained when more buy nothing.
//!
//! A *limit* caps the workers that run; those in a wait that the pool was told of do not count.
//! While work waits and the cores have room, the limit grows by a quarter every 10 ms. That is
//! right for blocking and wrong for a bottleneck, and no counter tells the two apart, so the
//! [`auditor`] finds out by experiment, and puts a ceiling on the limit where threads are wasted.

mod auditor;
mod window;

use super::config::{IDLE_TIMEOUT, MAX_THREADS, THREAD_COUNTS, check_min_max};
use super::{
    Description, Key, Knob, Next, Policy, Pool, PoolConfig, QueueOrder, Reason, Rules, Settings,
    Setup,
};
use crate::Time;
use crate::diagnostic::Result;
use auditor::Auditor;

const TICK: Time = Time::from_millis(10);
/// For each such time in which nothing has happened, the ticks are one more [`TICK`] apart.
const LULL: Time = Time::from_secs(60);
const GROWTH: f64 = 0.25;
/// About what a host can start without the starting itself becoming the load.
const MOST_ADDED_IN_A_TICK: f64 = 16.0;
const CORES_ARE_FULL: f64 = 0.97;
/// If nothing finishes for this long on full cores, long computations may hold up short items.
const STALL: Time = Time::from_millis(500);

const BACKLOG: Reason = Reason::Custom("backlog");
const NO_GAIN: Reason = Reason::Custom("no gain");

#[derive(Clone)]
pub struct Adaptive {
    rules: Rules,
    cores: u32,
    min_threads: u32,
    limit: u32,
    auditor: Auditor,
    /// The time and the processor time at the previous tick. `None` while the pool is idle.
    last_tick: Option<(Time, Time)>,
    last_finish: Time,
    /// When an item last came, blocked or finished, or the limit moved.
    last_stir: Time,
    /// The last tick that found no more than the minimum of workers.
    last_uncrowded: Time,
    work_waited: bool,
}

const KEYS: &[Key] = &[
    Key::whole("min_threads", THREAD_COUNTS, "Threads that start without delay"),
    MAX_THREADS.or("32767"),
    IDLE_TIMEOUT.or("10s"),
];

impl PoolConfig for Adaptive {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let max_threads = settings.read("max_threads")?;
        let min_threads = settings.read_or("min_threads", setup.cores().min(max_threads))?;
        check_min_max(settings, min_threads, max_threads)?;
        let idle_timeout = settings.read("idle_timeout")?;
        Ok(Self {
            rules: Rules {
                idle_timeout,
                queue_order: QueueOrder::WorkStealing,
                ..Rules::new(max_threads)
            },
            cores: setup.cores(),
            min_threads,
            limit: min_threads,
            auditor: Auditor::new(min_threads),
            last_tick: None,
            last_finish: Time::ZERO,
            last_stir: Time::ZERO,
            last_uncrowded: Time::ZERO,
            work_waited: false,
        })
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Description {
        Description::sized("min_threads", self.min_threads)
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("min_threads", self.min_threads).up_to(self.rules.max_threads))
    }
}

impl Adaptive {
    /// Sets one more worker going, if the limit allows.
    fn activate(&self, pool: &mut Pool, reason: Reason) -> bool {
        working(pool) < self.limit && (pool.wake() || pool.spawn(reason))
    }

    /// How many more workers the queue and the cores have use for.
    fn wanted(&self, pool: &Pool, cpu_load: f64) -> u32 {
        if cpu_load >= CORES_ARE_FULL {
            return u32::from(
                pool.now() - self.last_finish >= STALL && self.limit < 2 * self.cores,
            );
        }
        // A queue that has only just formed says little if the workers mostly compute.
        if cpu_load >= 0.5 && !self.work_waited {
            return 0;
        }
        let limit = f64::from(self.limit);
        let to_fill_the_cores = limit * (1.0 / cpu_load - 1.0);
        (limit * GROWTH).min(to_fill_the_cores).min(MOST_ADDED_IN_A_TICK).ceil() as u32
    }

    fn set_limit(&mut self, pool: &mut Pool, limit: u32, reason: Reason) {
        let limit = limit.clamp(self.min_threads, self.rules.max_threads);
        if std::mem::replace(&mut self.limit, limit) != limit {
            self.stir(pool);
        }
        pool.note_goal(self.limit, reason);
    }

    fn tick_again(&mut self, pool: &mut Pool) {
        self.last_tick = Some((pool.now(), pool.cpu_time()));
        let lulls = (pool.now() - self.last_stir).as_nanos() / LULL.as_nanos();
        pool.set_timer(pool.now() + TICK.times(1 + lulls));
    }

    /// Ends a lull: the next tick comes when it would have come without one.
    fn stir(&mut self, pool: &mut Pool) {
        let quiet = pool.now() - std::mem::replace(&mut self.last_stir, pool.now());
        if let Some((then, _)) = self.last_tick.filter(|_| quiet >= LULL) {
            let ticks = (pool.now() - then).as_nanos().div_ceil(TICK.as_nanos());
            pool.set_timer(then + TICK.times(ticks.max(1)));
        }
    }
}

fn working(pool: &Pool) -> u32 {
    pool.active() - pool.blocked()
}

impl Policy for Adaptive {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_start(&mut self, pool: &mut Pool) {
        self.set_limit(pool, pool.threads(), Reason::Demand);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        self.stir(pool);
        self.activate(pool, Reason::Demand);
        if self.last_tick.is_none() {
            self.last_finish = pool.now();
            self.tick_again(pool);
        }
    }

    fn on_item_finished(&mut self, pool: &mut Pool) -> Next {
        self.stir(pool);
        self.last_finish = pool.now();
        if pool.item_began() <= self.last_uncrowded + TICK {
            self.auditor.note_uncrowded_item(pool.now() - pool.item_began());
        }
        if working(pool) <= self.limit {
            Next::Work
        } else if pool.threads() - pool.blocked() > self.auditor.ceiling() {
            Next::Exit(NO_GAIN)
        } else {
            Next::Sleep
        }
    }

    fn on_blocked(&mut self, pool: &mut Pool) {
        self.stir(pool);
        if pool.pending() > 0 {
            self.activate(pool, Reason::Blocking);
        }
    }

    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        self.set_limit(pool, self.limit.min(pool.threads() - 1), Reason::Idle);
        true
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        let Some((then, cpu_then)) = self.last_tick.take() else { return };
        let available = (pool.now() - then).as_secs_f64() * f64::from(self.cores);
        let cpu_load = (pool.cpu_time() - cpu_then).as_secs_f64() / available;
        let waiting = if working(pool) >= self.limit { pool.pending() as u32 } else { 0 };

        if working(pool) <= self.min_threads {
            self.last_uncrowded = pool.now();
        }
        self.auditor.observe(pool.now(), working(pool), pool.finished_items(), waiting > 0);
        let limit =
            (self.limit + self.wanted(pool, cpu_load).min(waiting)).min(self.auditor.ceiling());
        self.set_limit(pool, limit, if limit < self.limit { NO_GAIN } else { BACKLOG });
        self.work_waited = waiting > 0;
        for _ in 0..pool.pending() {
            if !self.activate(pool, BACKLOG) {
                break;
            }
        }
        if pool.pending() > 0 || working(pool) > self.min_threads {
            self.tick_again(pool);
        } else {
            self.auditor.reset();
        }
    }
}
