//! The `[machine]` table: cores, and the small imperfections that keep a pool out of lockstep.

use super::Settings;
use crate::{Result, Time, limits};

#[derive(Clone, Debug)]
pub struct Machine {
    pub cores: u32,
    pub wake_delay: Time,
    pub thread_start: Time,
    pub thread_start_jitter: f64,
    pub thread_wake: Time,
    pub dispatch_cost: Time,
    pub spin_wait: Time,
    pub time_slice: Time,
    pub cpu_jitter: f64,
    pub oversubscription_cost: f64,
    pub clock_tick: Time,
    pub starvation_rate: f64,
}

impl Machine {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        let cores = table.or("cores", 8).integer(1..=limits::CORES)?;
        let wake_delay = table.or("wake_delay", "50us").duration()?;
        // Asking for punctual timers asks for the textbook machine, so the other noise goes too.
        let noisy = wake_delay > Time::ZERO;
        let time = |default| if noisy { default } else { "0s" };
        let share = |default| if noisy { default } else { 0.0 };
        let machine = Self {
            cores,
            wake_delay,
            thread_start: table.or("thread_start", "100us").duration()?,
            thread_start_jitter: table.or("thread_start_jitter", share(0.5)).number(0.0..=1.0)?,
            thread_wake: table.or("thread_wake", time("50us")).duration()?,
            dispatch_cost: table.or("dispatch_cost", time("2us")).duration()?,
            spin_wait: table.or("spin_wait", time("15us")).duration()?,
            time_slice: table.or("time_slice", time("3ms")).duration()?,
            cpu_jitter: table.or("cpu_jitter", share(0.02)).number(0.0..=1.0)?,
            oversubscription_cost: table.or("oversubscription_cost", 0.0).number(0.0..=100.0)?,
            clock_tick: table.or("clock_tick", "4ms").duration()?,
            starvation_rate: table.or("starvation_rate", 1.3).number(1.0..=2.0)?,
        };
        table.finish()?;
        if machine.clock_tick > Time::from_millis(100) {
            let remedy = "use 100ms at most: Linux has 1ms to 10ms, and Windows 15.625ms";
            return Err(table.error("clock_tick", "is too coarse", remedy));
        }
        Ok(machine)
    }

    /// How long one thread takes to start, for a `uniform` draw from 0 to 1.
    pub fn start_delay(&self, uniform: f64) -> Time {
        self.thread_start.scaled(1.0 + self.thread_start_jitter * (2.0 * uniform - 1.0))
    }
}
