//! Jetty's `QueuedThreadPool`: a thread whenever none is idle, and evictions paced for the whole pool.

use crate::diagnostic::Result;
use crate::policy::config::{
    IDLE_TIMEOUT, MAX_THREADS, THREAD_COUNTS, UNLIMITED, check_min_max, is_among, millis,
    properties,
};
use crate::policy::{
    Description, Key, Knob, Next, Policy, Pool, PoolConfig, Reason, Rules, Settings, Setup,
    WakeOrder,
};
use crate::{Time, limits};

#[derive(Clone)]
pub struct Jetty {
    rules: Rules,
    min_threads: u32,
    max_evict_count: u64,
    cores: u32,
    between_evictions: Time,
    next_eviction: Time,
}

const DEFAULT_MINIMUM: u32 = 8;
const KEYS: &[Key] = &[
    Key::whole(
        "min_threads",
        0..=limits::THREADS,
        "Threads that start with the pool, and stay; by default, 8",
    ),
    MAX_THREADS.or("200"),
    IDLE_TIMEOUT.or("60s"),
    Key::whole("max_evict_count", THREAD_COUNTS, "Threads that may retire in one idle timeout")
        .or("1"),
];

impl PoolConfig for Jetty {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let max_threads: u32 = settings.read("max_threads")?;
        let min_threads = settings.read_or("min_threads", max_threads.min(DEFAULT_MINIMUM))?;
        check_min_max(settings, min_threads, max_threads)?;
        // To Jetty, a timeout of zero means that no thread retires.
        let stated: Time = settings.read("idle_timeout")?;
        let idle_timeout = if stated == Time::ZERO { Time::NEVER } else { stated };
        let max_evict_count: u64 = settings.read("max_evict_count")?;
        Ok(Self {
            rules: Rules { idle_timeout, wake_order: WakeOrder::Oldest, ..Rules::new(max_threads) },
            min_threads,
            max_evict_count,
            cores: setup.cores(),
            between_evictions: Time::from_nanos(stated.as_nanos() / max_evict_count),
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
        if !is_among(key, KEYS) {
            return Vec::new();
        }
        let with_room = |threads: u32| UNLIMITED.min(threads + self.servers_threads());
        let (min, max) = (with_room(self.min_threads), with_room(self.rules.max_threads));
        let idle =
            Some(self.rules.idle_timeout).filter(|idle| *idle != Time::NEVER).map_or(0, millis);
        let constructor = format!("new QueuedThreadPool({max}, {min}, {idle})");
        let spring = [
            ("min", min.to_string()),
            ("max", max.to_string()),
            ("idle-timeout", format!("{idle}ms")),
        ];
        match self.max_evict_count {
            1 => vec![
                ("Java", constructor),
                ("Spring Boot", properties("server.jetty.threads", &spring)),
            ],
            count => vec![(
                "Java",
                format!("QueuedThreadPool pool = {constructor}; pool.setMaxEvictCount({count});"),
            )],
        }
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        let caution = format!(
            "The lines below add {} threads, which a Jetty server with one connector takes from the \
             pool on this machine: its acceptors, selectors and reserved threads. Each further \
             connector needs more.",
            self.servers_threads()
        );
        Vec::from_iter(is_among(key, KEYS).then_some(caution))
    }
}

impl Jetty {
    /// The threads that a server must have on top of the modelled ones. It takes more from a larger
    /// pool, and this is the most that Jetty 9 to 12 take.
    ///
    /// Upstream: `AbstractConnector`, `SelectorManager` and `ReservedThreadExecutor`.
    fn servers_threads(&self) -> u32 {
        let taken_from = |size: u32| {
            let acceptors = (self.cores / 8).clamp(1, 4);
            let selectors = (self.cores / 2).min(size / 16).max(1);
            acceptors + selectors + self.cores.min(size / 8).next_power_of_two()
        };
        let mut added = 0;
        while taken_from(self.rules.max_threads + added) > added {
            added += 1;
        }
        added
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
