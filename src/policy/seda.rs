//! A plain queue-length controller, after SEDA (Welsh, Culler and Brewer, 2001): look at the queue
//! now and then, and add one thread if it is long.

use super::registry::{THREAD_COUNTS, check_min_max};
use super::{Policy, Pool, Reason, Rules, Settings, Setup};
use crate::{Result, Time, limits};

#[derive(Clone)]
pub struct Seda {
    rules: Rules,
    min_threads: u32,
    threshold: usize,
    interval: Time,
    watching: bool,
}

impl Seda {
    pub fn new(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let max_threads = settings.or("max_threads", 32767).integer(THREAD_COUNTS)?;
        let min_threads = settings
            .or("min_threads", setup.cores().min(max_threads))
            .integer(1..=limits::THREADS)?;
        check_min_max(settings, min_threads, max_threads)?;
        let interval = settings.or("interval", "100ms").duration()?;
        if interval < Time::from_millis(1) {
            return Err(settings.error("interval", "is too short", "use 1ms or more"));
        }
        Ok(Self {
            rules: Rules {
                idle_timeout: settings.or("idle_timeout", "5s").duration()?,
                ..Rules::new(max_threads)
            },
            min_threads,
            threshold: settings
                .or("queue_threshold", 0)
                .integer(0..=limits::LIVE_TASKS as usize)?,
            interval,
            watching: false,
        })
    }

    fn watch_if_long(&mut self, pool: &mut Pool) {
        if !self.watching && pool.pending() > self.threshold {
            self.watching = true;
            pool.set_timer(pool.now() + self.interval);
        }
    }
}

impl Policy for Seda {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        if !pool.wake() && pool.threads() < self.min_threads {
            pool.spawn(Reason::Demand);
        }
        self.watch_if_long(pool);
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        if pool.pending() > self.threshold && pool.idle() == 0 {
            pool.spawn(Reason::Custom("long queue"));
        }
        self.watching = false;
        self.watch_if_long(pool);
    }
}
