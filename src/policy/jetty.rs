//! Jetty's `QueuedThreadPool`: a thread whenever none is idle, and evictions paced for the whole pool.

use super::config::{IDLE_TIMEOUT, MAX_THREADS, THREAD_COUNTS, check_min_max};
use super::{
    Description, Key, Knob, Next, Policy, Pool, PoolConfig, Reason, Rules, Settings, Setup,
    WakeOrder,
};
use crate::diagnostic::Result;
use crate::{Time, limits};

#[derive(Clone)]
pub struct Jetty {
    rules: Rules,
    min_threads: u32,
    between_evictions: Time,
    next_eviction: Time,
}

const DEFAULT_MINIMUM: u32 = 8;
const KEYS: &[Key] = &[
    Key::whole("min_threads", 0..=limits::THREADS, "Threads that start with the pool, and stay"),
    MAX_THREADS.or("200"),
    IDLE_TIMEOUT.or("60s"),
    Key::whole("max_evict_count", THREAD_COUNTS, "Threads that may retire in one idle timeout")
        .or("1"),
];

impl PoolConfig for Jetty {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, _: &mut Setup<'_>) -> Result<Self> {
        let max_threads: u32 = settings.read("max_threads")?;
        let min_threads = settings.read_or("min_threads", max_threads.min(DEFAULT_MINIMUM))?;
        check_min_max(settings, min_threads, max_threads)?;
        // To Jetty, a timeout of zero means that no thread retires.
        let stated: Time = settings.read("idle_timeout")?;
        let idle_timeout = if stated == Time::ZERO { Time::NEVER } else { stated };
        let evictions: u64 = settings.read("max_evict_count")?;
        Ok(Self {
            rules: Rules { idle_timeout, wake_order: WakeOrder::Oldest, ..Rules::new(max_threads) },
            min_threads,
            between_evictions: Time::from_nanos(stated.as_nanos() / evictions),
            next_eviction: idle_timeout,
        })
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Description {
        Description::sized("max_threads", self.rules.max_threads)
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("max_threads", self.rules.max_threads))
    }

    fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        let (min, max) = (self.min_threads, self.rules.max_threads);
        if key != "min_threads" && key != "max_threads" {
            return Vec::new();
        }
        vec![
            ("Java", format!("new QueuedThreadPool({max}, {min})")),
            (
                "Spring Boot",
                format!("server.jetty.threads.min={min}\nserver.jetty.threads.max={max}"),
            ),
        ]
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        let caution = "A Jetty server takes its acceptors, selectors and reserved threads from this \
                       pool. They are not modelled, so add them to the maximum.";
        (key == "max_threads").then(|| caution.to_owned()).into_iter().collect()
    }
}

impl Policy for Jetty {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_start(&mut self, pool: &mut Pool) {
        pool.prestart(self.min_threads);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        if !pool.wake() && pool.spawn(Reason::Demand) {
            self.next_eviction = pool.now() + self.rules.idle_timeout;
        }
    }

    fn on_queue_empty(&mut self, pool: &mut Pool) -> Next {
        if pool.threads() <= self.min_threads || pool.now() < self.next_eviction {
            return Next::Sleep;
        }
        // Evictions that nobody claimed are kept for one idle timeout, and no longer.
        let oldest_kept = pool.now() + self.between_evictions - self.rules.idle_timeout;
        self.next_eviction = self.next_eviction.max(oldest_kept) + self.between_evictions;
        Next::Exit(Reason::Idle)
    }

    /// The thread looks at the queue again, and so asks again to be evicted.
    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        if pool.threads() > self.min_threads {
            pool.wake();
        }
        false
    }
}
