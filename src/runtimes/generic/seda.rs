//! A plain queue-length controller, after SEDA (Welsh, Culler and Brewer, 2001): look at the queue
//! now and then, and add one thread if it is long.

use crate::diagnostic::Result;
use crate::policy::config::{IDLE_TIMEOUT, MAX_THREADS, check_min_max, check_period};
use crate::policy::{
    Description, Key, Knob, Policy, Pool, PoolConfig, Reason, Rules, Settings, Setup,
};
use crate::{Time, limits};

#[derive(Clone)]
pub struct Seda {
    rules: Rules,
    min_threads: u32,
    threshold: usize,
    interval: Time,
    watching: bool,
}

const KEYS: &[Key] = &[
    Key::whole(
        "min_threads",
        1..=limits::THREADS,
        "Threads that start without delay; by default, the cores",
    ),
    MAX_THREADS.or("32767"),
    IDLE_TIMEOUT.or("5s"),
    Key::duration("interval", "How often the queue is looked at").or("100ms"),
    Key::whole("queue_threshold", 0..=limits::LIVE_TASKS, "A longer queue adds a thread").or("0"),
];

impl PoolConfig for Seda {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let max_threads = settings.read("max_threads")?;
        let min_threads = settings.read_or("min_threads", setup.cores().min(max_threads))?;
        check_min_max(settings, min_threads, max_threads)?;
        let interval = settings.read("interval")?;
        check_period(settings, "interval", interval)?;
        Ok(Self {
            rules: Rules {
                idle_timeout: settings.read("idle_timeout")?,
                ..Rules::new(max_threads)
            },
            min_threads,
            threshold: settings.read("queue_threshold")?,
            interval,
            watching: false,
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

impl Seda {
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
