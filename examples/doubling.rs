//! A policy of your own, with every command of `sim`. It doubles the pool while work waits.
//!
//!     cargo run --release --example doubling -- run scenarios/long.toml --policy doubling

use threadpool_sim::Time;
use threadpool_sim::policy::{Policies, Policy, Pool, Reason, Rules};

#[derive(Clone)]
struct Doubling {
    cores: u32,
    interval: Time,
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
        if !pool.wake() && pool.threads() < self.cores {
            pool.spawn(Reason::Demand);
        }
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        for _ in 0..pool.pending().min(pool.threads() as usize) {
            pool.spawn(Reason::Custom("doubling"));
        }
        pool.set_timer(pool.now() + self.interval);
    }
}

fn main() -> std::process::ExitCode {
    let policies = Policies::builtin().with("doubling", |settings, setup| {
        let interval = settings.or("interval", "250ms").positive_duration()?;
        Ok(Doubling { cores: setup.cores(), interval })
    });
    threadpool_sim::cli::main(&policies)
}
