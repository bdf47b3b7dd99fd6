//! Tomcat's executor: Java's pool with a queue that declines tasks until the pool is full grown.

use super::registry::{THREAD_COUNTS, UNLIMITED, check_min_max};
use super::{Admission, Next, Policy, Pool, Reason, Rules, Settings, Setup, WakeOrder};
use crate::{Result, limits};

#[derive(Clone)]
pub struct Tomcat {
    rules: Rules,
    min_threads: u32,
    queue_capacity: usize,
    /// Items accepted and not yet finished, by which Tomcat judges whether a thread is free.
    in_flight: u64,
}

impl Tomcat {
    pub fn new(settings: &mut Settings<'_>, _: &mut Setup<'_>) -> Result<Self> {
        let max_threads = settings.or("max_threads", 200).integer(THREAD_COUNTS)?;
        let min_threads =
            settings.or("min_threads", max_threads.min(10)).integer(0..=limits::THREADS)?;
        check_min_max(settings, min_threads, max_threads)?;
        let rules = Rules {
            idle_timeout: settings.or("idle_timeout", "60s").duration()?,
            wake_order: WakeOrder::Oldest,
            producer_starts_threads: true,
            ..Rules::new(max_threads)
        };
        let queue_capacity =
            settings.or("queue_capacity", UNLIMITED).integer(1..=UNLIMITED as usize)?;
        Ok(Self { rules, min_threads, queue_capacity, in_flight: 0 })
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

    fn on_item_finished(&mut self, _: &mut Pool) -> Next {
        self.in_flight -= 1;
        Next::Work
    }

    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        pool.threads() > self.min_threads
    }
}
