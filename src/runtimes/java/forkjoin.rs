//! Java's common `ForkJoinPool`: blind to ordinary blocking, and for the waits that it is told of,
//! content to keep one worker runnable.

use crate::Time;
use crate::diagnostic::Result;
use crate::policy::config::{IDLE_TIMEOUT, NEWEST_JDK, is_among, millis};
use crate::policy::{
    Description, Harness, Key, Knob, Next, Policy, Pool, PoolConfig, QueueOrder, Reason, Rules,
    Settings, Setup,
};

#[derive(Clone)]
pub struct ForkJoin {
    rules: Rules,
    version: u32,
    parallelism: u32,
    keep_alive: Time,
    /// When the last worker fell asleep. The keep-alive runs only while all of them are.
    quiet_since: Time,
    timer_set: bool,
}

/// The pool keeps its thread counts in 16 bits.
const MOST_THREADS: u32 = 32767;
/// From this JDK on, a worker that retires takes the other idle ones with it.
const RETIRES_ALL_FROM: u32 = 22;
const DEFAULT_SPARES: u32 = 256;
/// Nothing can change this in the common pool.
const COMMON_KEEP_ALIVE: Time = Time::from_secs(60);
pub(super) const PARALLELISM: Key = Key::whole(
    "parallelism",
    1..=MOST_THREADS,
    "The target number of active threads; by default, the cores, less one for forkjoin",
);
const KEYS: &[Key] = &[
    Key::whole("version", 17..=NEWEST_JDK, "The JDK version").or("25"),
    PARALLELISM,
    Key::whole("max_spares", 0..=MOST_THREADS, "Extra threads for blocked ones").or("256"),
    IDLE_TIMEOUT.or("60s"),
];

impl PoolConfig for ForkJoin {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let parallelism = settings.read_or("parallelism", setup.cores().max(2) - 1)?;
        let version = settings.read("version")?;
        if version < 25 && parallelism == 1 {
            setup.warn(format!(
                "at parallelism 1, JDK {version}'s CompletableFuture ignores the common pool and starts \
                 a thread for each task. If that is how the work is submitted, use policy = \"thread-per-task\"."
            ));
        }
        let max_threads = parallelism + settings.read::<u32>("max_spares")?;
        let rules = Rules { queue_order: QueueOrder::ForkJoin, ..Rules::new(max_threads) };
        Ok(Self::new(version, parallelism, settings.read("idle_timeout")?, rules))
    }

    fn describe(&self) -> Description {
        Description { version: Some(self.version), ..Description::default() }
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("parallelism", self.parallelism))
    }

    fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        if key == "version" || !is_among(key, KEYS) {
            return Vec::new();
        }
        let (parallelism, most) = (self.parallelism, self.rules.max_threads);
        if self.keep_alive != COMMON_KEEP_ALIVE {
            let constructor = format!(
                "new ForkJoinPool({parallelism}, ForkJoinPool.defaultForkJoinWorkerThreadFactory, \
                 null, false, 0, {most}, 1, null, {}L, TimeUnit.MILLISECONDS)",
                millis(self.keep_alive).max(1)
            );
            return vec![("Java, in place of the common pool", constructor)];
        }
        let option = "-Djava.util.concurrent.ForkJoinPool.common";
        let mut line = format!("{option}.parallelism={parallelism}");
        if key == "max_spares" || most - parallelism != DEFAULT_SPARES {
            line += &format!(" {option}.maximumSpares={}", most - parallelism);
        }
        vec![("JVM option", line)]
    }

    fn harness(&self) -> Option<Harness<'_>> {
        let properties = vec![
            ("policy", "forkjoin".to_owned()),
            ("parallelism", self.parallelism.to_string()),
            ("max_spares", (self.rules.max_threads - self.parallelism).to_string()),
            ("idle_timeout", self.keep_alive.as_nanos().to_string()),
        ];
        Some(Harness::Jvm { properties, min_threads: self.parallelism, grows_by: Reason::Blocking })
    }
}

impl ForkJoin {
    pub(super) fn new(version: u32, parallelism: u32, keep_alive: Time, rules: Rules) -> Self {
        Self { rules, version, parallelism, keep_alive, quiet_since: Time::ZERO, timer_set: false }
    }

    /// Whether the pool does without a new thread when one of `runnable` workers blocks.
    fn gets_by(&self, pool: &Pool, runnable: u32) -> bool {
        runnable > 1 && pool.threads() >= self.parallelism
    }

    fn watch_for_quiet(&mut self, pool: &mut Pool) {
        if pool.active() == 0 && pool.threads() > 0 && !self.timer_set {
            self.timer_set = true;
            pool.set_timer(self.quiet_since + self.keep_alive);
        }
    }
}

fn runnable(pool: &Pool) -> u32 {
    pool.active() - pool.blocked()
}

impl Policy for ForkJoin {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_start(&mut self, pool: &mut Pool) {
        self.watch_for_quiet(pool);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        if runnable(pool) < self.parallelism && !pool.wake() && pool.threads() < self.parallelism {
            pool.spawn(Reason::Demand);
        }
    }

    fn on_queue_empty(&mut self, pool: &mut Pool) -> Next {
        self.quiet_since = pool.now();
        Next::Sleep
    }

    fn on_worker_stopped(&mut self, pool: &mut Pool) {
        self.watch_for_quiet(pool);
    }

    fn may_block(&self, pool: &Pool) -> bool {
        pool.idle() > 0
            || self.gets_by(pool, runnable(pool))
            || pool.threads() < self.rules.max_threads
    }

    fn on_blocked(&mut self, pool: &mut Pool) {
        let before = runnable(pool) + 1;
        let woke_one = before <= self.parallelism && pool.wake();
        if !woke_one && !self.gets_by(pool, before) {
            pool.spawn(Reason::Blocking);
        }
    }

    fn may_add_worker(&self, pool: &Pool) -> bool {
        runnable(pool) < self.parallelism && (pool.idle() > 0 || pool.threads() < self.parallelism)
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        self.timer_set = false;
        if pool.active() == 0 && pool.now() >= self.quiet_since + self.keep_alive {
            while pool.retire(Reason::Idle) && self.version >= RETIRES_ALL_FROM {}
            self.quiet_since = pool.now();
        }
        self.watch_for_quiet(pool);
    }
}
