//! The `[machine]` table: cores, and the small imperfections that keep a pool out of lockstep.

use super::{Key, Settings};
use crate::diagnostic::Result;
use crate::{Time, limits};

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

pub const KEYS: &[Key] = &[
    Key::whole("cores", 1..=limits::CORES, "The number of cores").or("8"),
    Key::duration("wake_delay", "The mean lateness of timed waits").or("50us"),
    Key::duration("thread_start", "The mean time to start a thread").or("100us"),
    Key::number("thread_start_jitter", 0.0..=1.0, "The share of that time which is random"),
    Key::duration("thread_wake", "The mean time to wake an idle thread"),
    Key::duration("dispatch_cost", "The time between two items on one thread"),
    Key::duration("spin_wait", "How long a thread spins before it tells the pool that it waits"),
    Key::duration("time_slice", "The scheduler's time slice"),
    Key::number("cpu_jitter", 0.0..=1.0, "The share by which a cpu step varies"),
    Key::number(
        "oversubscription_cost",
        0.0..=100.0,
        "The cost of more runnable threads than cores",
    )
    .or("0.0"),
    Key::duration("clock_tick", "The step of the coarse clock; 15.625ms on Windows").or("4ms"),
    Key::number("starvation_rate", 1.0..=2.0, "Threads a second that a starved .NET pool adds")
        .or("1.3"),
];

impl Machine {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        table.allow_only(KEYS)?;
        let (cores, wake_delay) = (table.read("cores")?, table.read("wake_delay")?);
        // Asking for punctual timers asks for the textbook machine, so the other noise goes too.
        let noisy = wake_delay > Time::ZERO;
        let time = |default| if noisy { default } else { "0s" };
        let share = |default| if noisy { default } else { 0.0 };
        let machine = Self {
            cores,
            wake_delay,
            thread_start: table.read("thread_start")?,
            thread_start_jitter: table.read_or("thread_start_jitter", share(0.5))?,
            thread_wake: table.read_or("thread_wake", time("50us"))?,
            dispatch_cost: table.read_or("dispatch_cost", time("2us"))?,
            spin_wait: table.read_or("spin_wait", time("15us"))?,
            time_slice: table.read_or("time_slice", time("3ms"))?,
            cpu_jitter: table.read_or("cpu_jitter", share(0.02))?,
            oversubscription_cost: table.read("oversubscription_cost")?,
            clock_tick: table.read("clock_tick")?,
            starvation_rate: table.read("starvation_rate")?,
        };
        if machine.clock_tick > Time::from_millis(100) {
            let remedy = "use 100ms at most: Linux has 1ms to 10ms, and Windows 15.625ms";
            return Err(table.refuse("clock_tick", "is too coarse", remedy));
        }
        Ok(machine)
    }

    /// How long one thread takes to start, for a `uniform` draw from 0 to 1.
    pub fn start_delay(&self, uniform: f64) -> Time {
        self.thread_start.scaled(1.0 + self.thread_start_jitter * (2.0 * uniform - 1.0))
    }
}
