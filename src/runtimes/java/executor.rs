//! Java's `ThreadPoolExecutor`: core threads, then the queue, then extra threads, then rejection.

use crate::diagnostic::Result;
use crate::policy::config::{
    IDLE_TIMEOUT, MAX_THREADS, UNLIMITED, check_min_max, is_among, millis, properties,
};
use crate::policy::{
    Admission, Description, Harness, Key, Knob, Policy, Pool, PoolConfig, QueueOrder, Reason,
    Rules, Settings, Setup, WakeOrder,
};

#[derive(Clone)]
pub struct Java {
    rules: Rules,
    core_threads: u32,
    /// As it was set. With an unbounded queue, the pool never gets there.
    max_threads: u32,
    fair: bool,
    retire_core_threads: bool,
    /// Zero is a direct hand-off.
    queue_capacity: usize,
    on_full: OnFull,
}

/// A `RejectedExecutionHandler`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OnFull {
    Abort,
    CallerRuns,
    Discard,
    DiscardOldest,
}

const ON_FULL: [(&str, OnFull); 4] = [
    ("abort", OnFull::Abort),
    ("caller-runs", OnFull::CallerRuns),
    ("discard", OnFull::Discard),
    ("discard-oldest", OnFull::DiscardOldest),
];
const QUEUE_ORDERS: [(&str, QueueOrder); 2] =
    [("fifo", QueueOrder::Fifo), ("priority", QueueOrder::Priority)];

pub const PRIORITY_CAUTION: &str = "The priority queue needs tasks that are Comparable: the \
    highest priority first, and then the oldest. Hand them to execute(), since submit() wraps them \
    and then throws ClassCastException.";

const KEYS: &[Key] = &[
    Key::whole("min_threads", 0..=UNLIMITED, "The core size; by default, the cores"),
    Key { about: "The most threads; by default, the core size", ..MAX_THREADS },
    IDLE_TIMEOUT.or("60s"),
    Key::whole("queue_capacity", 0..=UNLIMITED, "Absent: unbounded. 0: a direct hand-off"),
    Key::choice("queue_order", &QUEUE_ORDERS, "Which task is taken next").or("fifo"),
    Key::choice("on_full", &ON_FULL, "What happens to a task that finds no room").or("abort"),
    Key::flag("fair", "Whether a hand-off wakes the longest idle worker").or("false"),
    Key::flag("retire_min_threads", "Whether core threads time out").or("false"),
];

impl PoolConfig for Java {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let core_threads: u32 = settings.read_or("min_threads", setup.cores())?;
        let max_threads = settings.read_or("max_threads", core_threads.max(1))?;
        check_min_max(settings, core_threads, max_threads)?;
        let capacity =
            settings.read_optional::<u32>("queue_capacity")?.filter(|most| *most < UNLIMITED);
        let on_full = settings.choose("on_full", &ON_FULL)?;
        let fair: bool = settings.read("fair")?;
        let reachable = if capacity.is_some() { max_threads } else { core_threads.max(1) };
        if reachable < max_threads {
            setup.warn(format!(
                "max_threads = {max_threads} is meaningless: an unbounded queue is never full, so \
                 the pool stays at {reachable} threads. Set queue_capacity, or raise min_threads."
            ));
        }
        let java = Self {
            rules: Rules {
                idle_timeout: settings.read("idle_timeout")?,
                wake_order: if capacity == Some(0) && !fair {
                    WakeOrder::Newest
                } else {
                    WakeOrder::Oldest
                },
                queue_order: settings.choose("queue_order", &QUEUE_ORDERS)?,
                producer_starts_threads: true,
                may_refuse: capacity.is_some(),
                replaces_queued: on_full == OnFull::DiscardOldest,
                ..Rules::new(reachable)
            },
            core_threads,
            max_threads,
            fair,
            retire_core_threads: settings.read("retire_min_threads")?,
            queue_capacity: capacity.map_or(usize::MAX, |capacity| capacity as usize),
            on_full,
        };
        java.refuse_what_java_does(settings)?;
        Ok(java)
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Description {
        Description {
            ready_threads: Some(self.core_threads),
            ..Description::sized("min_threads", self.core_threads)
        }
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("min_threads", self.core_threads).raising("max_threads", self.max_threads))
    }

    fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        if !is_among(key, KEYS) {
            return Vec::new();
        }
        let spring = self.spring_properties().map(|lines| ("Spring Boot, for @Async", lines));
        [("Java", self.code())].into_iter().chain(spring).collect()
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        let applies = self.rules.queue_order == QueueOrder::Priority && is_among(key, KEYS);
        Vec::from_iter(applies.then(|| PRIORITY_CAUTION.into()))
    }

    fn harness(&self) -> Option<Harness<'_>> {
        let order =
            if self.rules.queue_order == QueueOrder::Priority { "priority" } else { "fifo" };
        let mut properties = vec![
            ("policy", "java".to_owned()),
            ("min_threads", self.core_threads.to_string()),
            ("max_threads", self.max_threads.to_string()),
            ("on_full", ON_FULL[self.on_full as usize].0.to_owned()),
            ("fair", self.fair.to_string()),
            ("idle_timeout", self.rules.idle_timeout.as_nanos().to_string()),
            ("queue_order", order.to_owned()),
            ("retire_min_threads", self.retire_core_threads.to_string()),
        ];
        if self.queue_capacity != usize::MAX {
            properties.push(("queue_capacity", self.queue_capacity.to_string()));
        }
        let grows_by = match self.queue_capacity {
            0 | usize::MAX => Reason::Demand,
            _ => Reason::QueueFull,
        };
        Some(Harness::Jvm { properties, min_threads: self.core_threads, grows_by })
    }
}

impl Java {
    fn code(&self) -> String {
        let queue = match self.queue_capacity {
            _ if self.rules.queue_order == QueueOrder::Priority => {
                "PriorityBlockingQueue<>()".to_owned()
            }
            usize::MAX => "LinkedBlockingQueue<>()".to_owned(),
            0 => format!("SynchronousQueue<>({})", self.fair),
            capacity => format!("LinkedBlockingQueue<>({capacity})"),
        };
        let handler = match self.on_full {
            OnFull::Abort => "",
            OnFull::CallerRuns => ", new ThreadPoolExecutor.CallerRunsPolicy()",
            OnFull::Discard => ", new ThreadPoolExecutor.DiscardPolicy()",
            OnFull::DiscardOldest => ", new ThreadPoolExecutor.DiscardOldestPolicy()",
        };
        let constructor = format!(
            "new ThreadPoolExecutor({}, {}, {}L, TimeUnit.MILLISECONDS, new {queue}{handler})",
            self.core_threads,
            self.max_threads,
            self.rules.idle_timeout.as_nanos().div_ceil(1_000_000)
        );
        match self.retire_core_threads {
            true => format!(
                "ThreadPoolExecutor pool = {constructor}; pool.allowCoreThreadTimeOut(true);"
            ),
            false => constructor,
        }
    }

    /// Absent if they cannot describe this pool. Spring counts the keep-alive in whole seconds.
    fn spring_properties(&self) -> Option<String> {
        let idle = millis(self.rules.idle_timeout);
        let has_its_queue =
            self.rules.queue_order == QueueOrder::Fifo && !(self.fair && self.queue_capacity == 0);
        let settings = [
            ("core-size", self.core_threads.to_string()),
            ("max-size", self.max_threads.to_string()),
            ("queue-capacity", self.queue_capacity.min(UNLIMITED as usize).to_string()),
            ("keep-alive", format!("{}s", idle / 1000)),
            ("allow-core-thread-timeout", self.retire_core_threads.to_string()),
        ];
        (has_its_queue && self.on_full == OnFull::Abort && idle.is_multiple_of(1000))
            .then(|| properties("spring.task.execution.pool", &settings))
    }

    fn refuse_what_java_does(&self, settings: &Settings<'_>) -> Result<()> {
        if self.rules.queue_order == QueueOrder::Priority && self.queue_capacity != usize::MAX {
            let cause = "Java's priority queue is unbounded";
            Err(settings.refuse(
                "queue_capacity",
                cause,
                "remove it, or use queue_order = \"fifo\"",
            ))
        } else if self.on_full == OnFull::DiscardOldest && self.queue_capacity == 0 {
            let cause = "a hand-off queue has no oldest task, and Java would overflow its stack";
            Err(settings.refuse("on_full", cause, "use \"discard\", or a queue_capacity above 0"))
        } else if self.retire_core_threads && self.rules.idle_timeout == crate::Time::ZERO {
            let cause = "Java lets core threads retire only with a timeout above zero";
            Err(settings.refuse("idle_timeout", cause, "raise it, or remove retire_min_threads"))
        } else {
            Ok(())
        }
    }
}

impl Policy for Java {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn admit(&mut self, pool: &mut Pool) -> Admission {
        if pool.threads() < self.core_threads {
            Admission::NewThread(Reason::Demand)
        } else if pool.pending() < self.queue_capacity {
            Admission::Queue
        } else if self.queue_capacity == 0 && pool.idle() > 0 {
            Admission::IdleThread
        } else if pool.threads() < self.rules.max_threads {
            Admission::NewThread(if self.queue_capacity == 0 {
                Reason::Demand
            } else {
                Reason::QueueFull
            })
        } else {
            match self.on_full {
                OnFull::Abort | OnFull::Discard => Admission::Reject,
                OnFull::CallerRuns => Admission::CallerRuns,
                OnFull::DiscardOldest => Admission::ReplaceOldest,
            }
        }
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        if !pool.wake() && pool.threads() == 0 {
            pool.spawn(Reason::Demand);
        }
    }

    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        self.retire_core_threads || pool.threads() > self.core_threads
    }
}
