//! Tomcat's executor: Java's pool with a queue that declines tasks until the pool is full grown.

use crate::diagnostic::Result;
use crate::limits;
use crate::policy::config::{
    IDLE_TIMEOUT, MAX_THREADS, UNLIMITED, check_min_max, is_among, millis, properties,
};
use crate::policy::{
    Admission, Description, Harness, Key, Knob, Next, Policy, Pool, PoolConfig, Reason, Rules,
    Settings, Setup, WakeOrder,
};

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
const DEFAULT_IDLE_MILLIS: u32 = 60_000;
const KEYS: &[Key] = &[
    Key::whole(
        "min_threads",
        0..=limits::THREADS,
        "Threads that start with the pool, and stay; by default, 10",
    ),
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
            may_refuse: settings.read::<u32>("queue_capacity")? < UNLIMITED,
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
        if !is_among(key, KEYS) {
            return Vec::new();
        }
        // Both ends are always given, as a maximum below the spare threads keeps the server from starting.
        let (min, max) = (self.min_threads, self.rules.max_threads);
        let mut xml = format!("minSpareThreads=\"{min}\" maxThreads=\"{max}\"");
        let mut spring = vec![("min-spare", min.to_string()), ("max", max.to_string())];
        if key == "queue_capacity" || self.queue_capacity < UNLIMITED as usize {
            xml += &format!(" maxQueueSize=\"{}\"", self.queue_capacity);
            spring.push(("max-queue-capacity", self.queue_capacity.to_string()));
        }
        let idle = millis(self.rules.idle_timeout);
        if key == "idle_timeout" || idle != DEFAULT_IDLE_MILLIS {
            // Spring Boot has no property for this, and the two elements have a name each.
            return vec![
                ("server.xml", format!("{xml} threadsMaxIdleTime=\"{idle}\"")),
                ("server.xml, on an <Executor>", format!("{xml} maxIdleTime=\"{idle}\"")),
            ];
        }
        // To Spring Boot, no spare threads mean the default.
        let spring =
            (min > 0).then(|| ("Spring Boot", properties("server.tomcat.threads", &spring)));
        [("server.xml", xml)].into_iter().chain(spring).collect()
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        let caution = "In server.xml, a <Connector> that names an executor ignores these attributes. \
                       Put them on the <Executor> then.";
        Vec::from_iter(is_among(key, KEYS).then(|| caution.to_owned()))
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
