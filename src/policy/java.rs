//! Java's `ThreadPoolExecutor`: core threads, then the queue, then extra threads, then rejection.

use super::registry::{THREAD_COUNTS, UNLIMITED, check_min_max};
use super::{Admission, Policy, Pool, QueueOrder, Reason, Rules, Settings, Setup, WakeOrder};
use crate::Result;

#[derive(Clone)]
pub struct Java {
    rules: Rules,
    core_threads: u32,
    retire_core_threads: bool,
    /// Zero is a direct hand-off.
    queue_capacity: usize,
    on_full: Admission,
}

const ON_FULL: [(&str, Admission); 4] = [
    ("abort", Admission::Reject),
    ("caller-runs", Admission::CallerRuns),
    ("discard", Admission::Reject),
    ("discard-oldest", Admission::ReplaceOldest),
];
const QUEUE_ORDERS: [(&str, QueueOrder); 2] =
    [("fifo", QueueOrder::Fifo), ("priority", QueueOrder::Priority)];

impl Java {
    pub fn new(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let core_threads = settings.or("min_threads", setup.cores()).integer(0..=UNLIMITED)?;
        let max_threads = settings.or("max_threads", core_threads.max(1)).integer(THREAD_COUNTS)?;
        check_min_max(settings, core_threads, max_threads)?;
        let capacity = settings.get("queue_capacity").map(|field| field.integer(0..=UNLIMITED));
        let capacity = capacity.transpose()?.filter(|capacity| *capacity < UNLIMITED);
        let on_full = settings.or("on_full", "abort").choice(&ON_FULL)?;
        let fair = settings.or("fair", false).flag()?;
        let reachable = if capacity.is_some() { max_threads } else { core_threads.max(1) };
        if reachable < max_threads {
            setup.warn(format!(
                "max_threads = {max_threads} is meaningless: an unbounded queue is never full, so \
                 the pool stays at {reachable} threads. Set queue_capacity, or raise min_threads."
            ));
        }
        let java = Self {
            rules: Rules {
                max_threads: reachable,
                idle_timeout: settings.or("idle_timeout", "60s").duration()?,
                wake_order: if capacity == Some(0) && !fair {
                    WakeOrder::Newest
                } else {
                    WakeOrder::Oldest
                },
                queue_order: settings.or("queue_order", "fifo").choice(&QUEUE_ORDERS)?,
                producer_starts_threads: true,
                replaces_queued: on_full == Admission::ReplaceOldest,
            },
            core_threads,
            retire_core_threads: settings.or("retire_min_threads", false).flag()?,
            queue_capacity: capacity.map_or(usize::MAX, |capacity| capacity as usize),
            on_full,
        };
        java.refuse_what_java_does(settings)?;
        Ok(java)
    }

    fn refuse_what_java_does(&self, settings: &Settings<'_>) -> Result<()> {
        if self.rules.queue_order == QueueOrder::Priority && self.queue_capacity != usize::MAX {
            let cause = "Java's priority queue is unbounded";
            Err(settings.error("queue_capacity", cause, "remove it, or use queue_order = \"fifo\""))
        } else if self.on_full == Admission::ReplaceOldest && self.queue_capacity == 0 {
            let cause = "a hand-off queue has no oldest task, and Java would overflow its stack";
            Err(settings.error("on_full", cause, "use \"discard\", or a queue_capacity above 0"))
        } else if self.retire_core_threads && self.rules.idle_timeout == crate::Time::ZERO {
            let cause = "Java lets core threads retire only with a timeout above zero";
            Err(settings.error("idle_timeout", cause, "raise it, or remove retire_min_threads"))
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
            self.on_full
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
