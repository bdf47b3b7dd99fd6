//! The `[machine]` table: cores, a container's limits, and the small imperfections
//! that keep a pool out of lockstep.

use super::key::Kind;
use super::{Field, Key, Settings, quantity};
use crate::diagnostic::Result;
use crate::{Time, limits};

#[derive(Clone, Debug)]
pub struct Machine {
    /// The host's.
    pub cores: u32,
    pub cpu_limit: Option<CpuLimit>,
    pub thread_memory_bytes: Option<f64>,
    pub cold_start: Option<ColdStart>,
    pub first_call: Time,
    pub wake_delay: Time,
    pub thread_start: Time,
    pub thread_start_jitter: f64,
    pub thread_wake: Time,
    pub dispatch_cost: Time,
    pub spin_wait: Time,
    pub time_slice: Time,
    pub cpu_jitter: f64,
    pub oversubscription_cost: f64,
    pub oversubscription_cap: f64,
    pub clock_tick: Time,
    pub starvation_rate: f64,
}

/// Linux's bandwidth control: so many cores' worth of time in each period.
#[derive(Clone, Copy, Debug)]
pub struct CpuLimit {
    pub cores: f64,
    pub period: Time,
}

#[derive(Clone, Copy, Debug)]
pub struct ColdStart {
    pub factor: f64,
    pub over: Time,
}

/// Kubernetes goes down to a thousandth of a core.
const CPU_LIMITS: std::ops::RangeInclusive<f64> = 0.001..=limits::CORES as f64;
const CPU_AMOUNT: Kind = Kind::Either(&[
    Kind::Number(*CPU_LIMITS.start(), *CPU_LIMITS.end()),
    Kind::Pattern(quantity::CPU_PATTERN),
]);
const COLD_START: &[Key] = &[
    Key::number("factor", 1.0..=1000.0, "How many times as long cpu steps take at 0 s")
        .required("5"),
    Key::positive_duration("over", "By when that has fallen to 1").required("\"10s\""),
];

pub const KEYS: &[Key] = &[
    Key::whole("cores", 1..=limits::CORES, "The cores of one replica").or("8"),
    Key::new("cpu_limit", CPU_AMOUNT, "A container's limit, in cores: 1.5, or 1500m"),
    Key::positive_duration("cpu_period", "The period of that limit").or("100ms"),
    Key::new(
        "thread_memory",
        Kind::Pattern(quantity::MEMORY_PATTERN),
        "The memory of one thread, as in 256KB",
    ),
    Key::table("cold_start", COLD_START, "How slow the code is until it has been compiled"),
    Key::duration(
        "first_call",
        "How long the first call of each path takes to compile and connect",
    ),
    Key::duration("wake_delay", "The mean lateness of timed waits").or("50us"),
    Key::duration("thread_start", "The mean time to start a thread").or("100us"),
    Key::number(
        "thread_start_jitter",
        0.0..=1.0,
        "The share of that time which is random; by default, 0.5",
    ),
    Key::duration("thread_wake", "The mean time to wake an idle thread; by default, 50us"),
    Key::duration("dispatch_cost", "The time between two items on one thread; by default, 2us"),
    Key::duration(
        "spin_wait",
        "How long a thread spins before it tells the pool that it waits; by default, 15us",
    ),
    Key::duration("time_slice", "The scheduler's time slice; by default, 3ms"),
    Key::number("cpu_jitter", 0.0..=1.0, "The share by which a cpu step varies; by default, 0.02"),
    Key::number(
        "oversubscription_cost",
        0.0..=100.0,
        "With r computing threads for each core, work takes 1 + this × (r − 1) times as long",
    )
    .or("0.0"),
    Key::number(
        "oversubscription_cap",
        0.0..=100.0,
        "The most that this cost can add. Measured costs level off at 0.03 to 0.4",
    ),
    Key::duration("clock_tick", "The step of the coarse clock; 15.625ms on Windows").or("4ms"),
    Key::number(
        "starvation_rate",
        1.0..=2.0,
        "Threads a second that a starved .NET pool adds, from 1 to 2",
    )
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
            cpu_limit: read_cpu_limit(&mut table)?,
            thread_memory_bytes: table.get("thread_memory").map(read_memory).transpose()?,
            cold_start: table.optional_table("cold_start")?.map(read_cold_start).transpose()?,
            first_call: table.read_optional("first_call")?.unwrap_or_default(),
            wake_delay,
            thread_start: table.read("thread_start")?,
            thread_start_jitter: table.read_or("thread_start_jitter", share(0.5))?,
            thread_wake: table.read_or("thread_wake", time("50us"))?,
            dispatch_cost: table.read_or("dispatch_cost", time("2us"))?,
            spin_wait: table.read_or("spin_wait", time("15us"))?,
            time_slice: table.read_or("time_slice", time("3ms"))?,
            cpu_jitter: table.read_or("cpu_jitter", share(0.02))?,
            oversubscription_cost: table.read("oversubscription_cost")?,
            oversubscription_cap: table
                .read_optional("oversubscription_cap")?
                .unwrap_or(f64::INFINITY),
            clock_tick: table.read("clock_tick")?,
            starvation_rate: table.read("starvation_rate")?,
        };
        if machine.clock_tick > Time::from_millis(100) {
            let remedy = "use 100ms at most: Linux has 1ms to 10ms, and Windows 15.625ms";
            return Err(table.refuse("clock_tick", "is too coarse", remedy));
        }
        Ok(machine)
    }

    /// The cores' worth of work that it can keep up.
    pub fn capacity(&self) -> f64 {
        self.cpu_limit.map_or(f64::INFINITY, |limit| limit.cores).min(self.cores.into())
    }

    /// The processor count that a runtime sees.
    pub fn processors(&self) -> u32 {
        self.capacity().ceil() as u32
    }

    /// How long one thread takes to start, for a `uniform` draw from 0 to 1.
    pub fn start_delay(&self, uniform: f64) -> Time {
        self.thread_start.scaled(1.0 + self.thread_start_jitter * (2.0 * uniform - 1.0))
    }
}

impl ColdStart {
    /// How many times as long a `cpu` step takes that starts in a process of this `age`.
    pub fn factor_at(self, age: Time) -> f64 {
        1.0 + (self.factor - 1.0) * (self.over - age).as_secs_f64() / self.over.as_secs_f64()
    }
}

fn read_cpu_limit(table: &mut Settings<'_>) -> Result<Option<CpuLimit>> {
    let Some(field) = table.get("cpu_limit") else {
        let refusal =
            table.refuse("cpu_period", "has no effect without `cpu_limit`", "add cpu_limit = 2");
        return if table.is_stated("cpu_period") { Err(refusal) } else { Ok(None) };
    };
    let cores = match field.text() {
        Ok(text) => {
            quantity::cores(&text).filter(|cores| CPU_LIMITS.contains(cores)).ok_or_else(|| {
                let remedy = format!(
                    "write cores or millicores, as in 1.5 or \"1500m\", from 1m to {}",
                    limits::CORES
                );
                field.refuse(format!("{text:?} is no CPU limit"), remedy)
            })?
        }
        Err(_) => field.number(CPU_LIMITS)?,
    };
    let period = table.read("cpu_period")?;
    if !(Time::from_millis(1)..=Time::from_secs(1)).contains(&period) {
        return Err(table.refuse("cpu_period", "is no period that Linux allows", "use 1ms to 1s"));
    }
    Ok(Some(CpuLimit { cores, period }))
}

fn read_memory(field: Field<'_>) -> Result<f64> {
    let bytes =
        field.text().ok().and_then(|text| quantity::bytes(&text)).filter(|bytes| bytes.is_finite());
    let remedy = "write a number and a unit (KB, MB or GB) in quotes, as in \"256KB\"";
    bytes.ok_or_else(|| field.refuse("this is no amount of memory", remedy))
}

fn read_cold_start(mut table: Settings<'_>) -> Result<ColdStart> {
    table.allow_only(COLD_START)?;
    Ok(ColdStart { factor: table.read("factor")?, over: table.read("over")? })
}
