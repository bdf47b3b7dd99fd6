//! A pool of constant size, all started at once: the server of queueing theory.

use super::{Field, Policy, Pool, QueueOrder, Rules, Settings, Setup};
use crate::error::suggest;
use crate::scenario::{Activity, Scenario};
use crate::{Result, limits};

#[derive(Clone)]
pub struct Fixed {
    threads: u32,
}

impl Fixed {
    pub fn new(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let field = settings.or("threads", setup.cores());
        let threads = if field.is_text() {
            textbook_size(&field, setup.scenario)?
        } else {
            field.integer(1..=limits::THREADS)?
        };
        Ok(Self { threads })
    }
}

impl Policy for Fixed {
    fn rules(&self) -> Rules {
        Rules { queue_order: QueueOrder::Priority, ..Rules::new(self.threads) }
    }

    fn on_start(&mut self, pool: &mut Pool) {
        pool.prestart(self.threads);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        pool.wake();
    }
}

fn textbook_size(field: &Field<'_>, scenario: &Scenario) -> Result<u32> {
    const RULES: [&str; 4] = ["cores", "cores+1", "2*cores+1", "cores*(1+wait/compute)"];
    let rule = field.text()?.replace(' ', "").replace(['x', '×'], "*");
    let cores = scenario.machine.cores;
    match RULES.iter().position(|known| *known == rule) {
        Some(0) => Ok(cores),
        Some(1) => Ok(cores + 1),
        Some(2) => Ok(2 * cores + 1),
        Some(_) => {
            let total = |activity| -> f64 {
                let tasks = scenario.foreground();
                tasks.map(|w| scenario.expected_tasks(w) * w.seconds_in(activity)).sum()
            };
            let wait = total(Activity::Block) + total(Activity::SyncWait);
            let threads = (f64::from(cores) * (1.0 + wait / total(Activity::Cpu))).round();
            if threads <= f64::from(limits::THREADS) {
                return Ok(threads as u32);
            }
            let cause = "this rule divides by the compute time, and the tasks have next to none";
            Err(field.error(cause, "add a `cpu` step, or give a number of threads"))
        }
        None => Err(field.error("is neither a number nor a known rule", suggest(&rule, &RULES))),
    }
}
