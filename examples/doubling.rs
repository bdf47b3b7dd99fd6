//! A policy of your own, with every command of `sim`. It doubles the pool while work waits.
//!
//!     cargo run --release --example doubling -- run scenarios/long.toml --policy doubling

use threadpool_sim::policy::{
    Key, Knob, Policies, Policy, Pool, PoolConfig, Reason, Rules, Settings, Setup,
};
use threadpool_sim::{Diagnostic, Time};

#[derive(Clone)]
struct Doubling {
    min_threads: u32,
    interval: Time,
}

const KEYS: &[Key] = &[
    Key::whole("min_threads", 1..=1000, "Threads that start without delay"),
    Key::positive_duration("interval", "How often the pool may double").or("250ms"),
];

impl PoolConfig for Doubling {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings, setup: &mut Setup) -> Result<Self, Diagnostic> {
        let min_threads = settings.read_or("min_threads", setup.cores().min(1000))?;
        Ok(Self { min_threads, interval: settings.read("interval")? })
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("min_threads", self.min_threads).up_to(1000))
    }

    fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        match key {
            "min_threads" => vec![("pool.conf", format!("min-threads {}", self.min_threads))],
            _ => Vec::new(),
        }
    }
}

impl Policy for Doubling {
    fn rules(&self) -> Rules {
        let mut rules = Rules::new(1000);
        rules.idle_timeout = Time::from_secs(10);
        rules
    }

    fn on_start(&mut self, pool: &mut Pool) {
        pool.set_timer(self.interval);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        if !pool.wake() && pool.threads() < self.min_threads {
            pool.spawn(Reason::Demand);
        }
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        for _ in 0..pool.pending().min(pool.threads() as usize) {
            pool.spawn(Reason::Custom("doubling"));
        }
        pool.log("items for each thread", pool.pending() as f64 / f64::from(pool.threads().max(1)));
        pool.set_timer(pool.now() + self.interval);
    }
}

fn main() -> std::process::ExitCode {
    let policies = Policies::builtin().with_pool::<Doubling>("doubling");
    threadpool_sim::cli::main(&policies)
}
