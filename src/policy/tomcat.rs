//! Tomcat's executor: Java's pool with a queue that declines tasks until the pool is full grown.

use super::config::{IDLE_TIMEOUT, MAX_THREADS, UNLIMITED, check_min_max};
use super::{
    Admission, Description, Harness, Key, Knob, Next, Policy, Pool, PoolConfig, Reason, Rules,
    Settings, Setup, WakeOrder,
};
use crate::diagnostic::Result;
use crate::limits;

#[derive(Clone)]
pub struct Tomcat {
    rules: Rules,
    min_threads: u32,
    queue_capacity: usize,
    /// Items accepted and not yet finished, by which Tomcat judges whether a thread is free.
    in_flight: u64,
}

/// The default of a connector and of Spring Boot.
const DEFAULT_SPARES: u32 = 10;
/// The default of an `<Executor>`, which is the highest.
const EXECUTOR_SPARES: u32 = 25;
const KEYS: &[Key] = &[
    Key::whole("min_threads", 0..=limits::THREADS, "Threads that start with the pool, and stay"),
    MAX_THREADS.or("200"),
    IDLE_TIMEOUT.or("60s"),
    Key::whole("queue_capacity", 1..=UNLIMITED, "The most tasks that wait").or("2147483647"),
];

impl PoolConfig for Tomcat {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, _: &mut Setup<'_>) -> Result<Self> {
        let max_threads: u32 = settings.read("max_threads")?;
        let min_threads = settings.read_or("min_threads", max_threads.min(DEFAULT_SPARES))?;
        check_min_max(settings, min_threads, max_threads)?;
        let rules = Rules {
            idle_timeout: settings.read("idle_timeout")?,
            wake_order: WakeOrder::Oldest,
            producer_starts_threads: true,
            ..Rules::new(max_threads)
        };
        Ok(Self {
            rules,
            min_threads,
            queue_capacity: settings.read("queue_capacity")?,
            in_flight: 0,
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
        let spare = ("minSpareThreads", "min-spare", self.min_threads);
        let most = ("maxThreads", "max", self.rules.max_threads);
        let settings = match key {
            // A maximum below the spare threads can keep the server from starting.
            "max_threads" if self.rules.max_threads < EXECUTOR_SPARES => vec![spare, most],
            "max_threads" => vec![most],
            "min_threads" => vec![spare],
            _ => return Vec::new(),
        };
        let attributes = settings.iter().map(|(name, _, n)| format!("{name}=\"{n}\""));
        let properties =
            settings.iter().map(|(_, name, n)| format!("server.tomcat.threads.{name}={n}"));
        vec![
            ("server.xml", attributes.collect::<Vec<_>>().join(" ")),
            ("Spring Boot", properties.collect::<Vec<_>>().join("\n")),
        ]
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        let caution = "In server.xml, a <Connector> that names an executor ignores these attributes. \
                       Put them on the <Executor> then.";
        self.lines_to_paste(key).first().map(|_| caution.to_owned()).into_iter().collect()
    }

    fn harness(&self) -> Option<Harness<'_>> {
        let properties = vec![
            ("policy", "tomcat".to_owned()),
            ("min_threads", self.min_threads.to_string()),
            ("max_threads", self.rules.max_threads.to_string()),
            ("idle_timeout", self.rules.idle_timeout.as_nanos().to_string()),
            ("queue_capacity", self.queue_capacity.to_string()),
        ];
        Some(Harness::Jvm { properties, min_threads: self.min_threads, grows_by: Reason::Demand })
    }
}

impl Policy for Tomcat {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_start(&mut self, pool: &mut Pool) {
        pool.prestart(self.min_threads);
    }

    fn admit(&mut self, pool: &mut Pool) -> Admission {
        let all_busy = self.in_flight >= pool.threads().into();
        let queue_full = pool.pending() >= self.queue_capacity;
        let admission = if (all_busy || queue_full) && pool.threads() < self.rules.max_threads {
            Admission::NewThread(Reason::Demand)
        } else if queue_full {
            return Admission::Reject;
        } else {
            Admission::Queue
        };
        self.in_flight += 1;
        admission
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        pool.wake();
    }

    fn on_dropped(&mut self, _: &mut Pool) {
        self.in_flight -= 1;
    }

    fn on_item_finished(&mut self, _: &mut Pool) -> Next {
        self.in_flight -= 1;
        Next::Work
    }

    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        pool.threads() > self.min_threads
    }
}
