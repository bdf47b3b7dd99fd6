//! Tokio's blocking pool (`spawn_blocking`): a thread whenever none is idle, up to a cap.

use super::registry::THREAD_COUNTS;
use super::{Policy, Pool, Reason, Rules, Settings, Setup, WakeOrder};
use crate::Result;

#[derive(Clone)]
pub struct Tokio {
    rules: Rules,
}

impl Tokio {
    pub fn new(settings: &mut Settings<'_>, _: &mut Setup<'_>) -> Result<Self> {
        let max_threads = settings.or("max_threads", 512).integer(THREAD_COUNTS)?;
        let idle_timeout = settings.or("idle_timeout", "10s").duration()?;
        Ok(Self {
            rules: Rules { idle_timeout, wake_order: WakeOrder::Oldest, ..Rules::new(max_threads) },
        })
    }
}

impl Policy for Tokio {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        if !pool.wake() {
            pool.spawn(Reason::Demand);
        }
    }
}
