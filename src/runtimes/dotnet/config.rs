//! The `[pool]` table of `dotnet`.
//!
//! Upstream: `PortableThreadPool.cs`.

use super::{Dotnet, blocking, hill_climbing};
use crate::Time;
use crate::diagnostic::Result;
use crate::policy::config::{IDLE_TIMEOUT, MAX_THREADS, check_min_max};
use crate::policy::{Description, Harness, Key, Knob, Policy, PoolConfig, Settings, Setup};
use crate::scenario::Machine;

/// `MaxPossibleThreadCount`: the runtime keeps its thread counts in 16 bits.
pub const MOST_THREADS: u32 = 32767;

#[derive(Clone)]
pub struct Config {
    pub version: u32,
    pub min_threads: u32,
    pub max_threads: u32,
    pub idle_timeout: Time,
    /// False for the wake-ups that 9 and 10 had until servicing releases of 2026 took them back.
    pub serviced: bool,
    pub hill_climbing: bool,
    pub climbing: hill_climbing::Constants,
    pub cooperative_blocking: bool,
    pub blocking: blocking::Constants,
    /// Absent without the governor.
    pub governor_ceiling: Option<u32>,
    pub machine: Machine,
    pub has_passed_health_check: bool,
}

const KEYS: &[Key] = &[
    Key::whole("version", 5..=11, "The .NET version; 5 is the native pool").or("10"),
    Key::whole(
        "min_threads",
        0..=MOST_THREADS,
        "Threads that start without delay; by default, the cores",
    ),
    MAX_THREADS.or("32767"),
    IDLE_TIMEOUT.or("20s"),
    Key::flag("serviced", "Whether .NET 9 or 10 has its updates of 2026").or("true"),
    Key::flag("hill_climbing", "Whether hill climbing runs").or("true"),
    Key::table("climbing", hill_climbing::KEYS, "The constants of hill climbing"),
    Key::flag(
        "cooperative_blocking",
        "Whether workers blocked on tasks bring in threads; by default, true from .NET 6",
    ),
    Key::table("blocking", blocking::KEYS, "The constants of cooperative blocking"),
    Key::flag("governor", "Whether ThreadPoolGovernor.cs raises the minimum by feedback"),
    Key::whole(
        "governor_ceiling",
        1..=MOST_THREADS,
        "The highest minimum that it sets; by default, 500",
    ),
];

impl PoolConfig for Config {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let version = settings.read("version")?;
        let max_threads = MOST_THREADS.min(settings.read("max_threads")?);
        let min_threads = settings.read_or("min_threads", setup.cores().min(max_threads))?;
        check_min_max(settings, min_threads, max_threads)?;
        let config = Self {
            version,
            min_threads: min_threads.max(1),
            max_threads,
            serviced: match version {
                9 | 10 => settings.read("serviced")?,
                _ => settings.read_optional("serviced")?.unwrap_or(true),
            },
            idle_timeout: settings.read("idle_timeout")?,
            hill_climbing: settings.read("hill_climbing")?,
            climbing: hill_climbing::Constants::read(settings.table("climbing")?)?,
            cooperative_blocking: settings.read_or("cooperative_blocking", version >= 6)?,
            blocking: blocking::Constants::read(settings.table("blocking")?)?,
            governor_ceiling: read_governor(settings)?,
            machine: setup.scenario.machine_of(setup.pool).clone(),
            has_passed_health_check: setup.scenario.has_server(setup.pool),
        };
        if let Some(ceiling) = config.governor_ceiling.filter(|most| *most <= config.min_threads) {
            setup.warn(format!(
                "the governor can do nothing: governor_ceiling ({ceiling}) is not above the minimum \
                 of {} threads. Raise governor_ceiling.",
                config.min_threads
            ));
        }
        let (key, cause) = match version {
            ..6 if config.cooperative_blocking => ("cooperative_blocking", "came with .NET 6"),
            ..9 | 11.. if !config.serviced => ("serviced", "applies to .NET 9 and 10"),
            _ => return Ok(config),
        };
        Err(settings.refuse(key, cause, "remove it, or change `version`"))
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(Dotnet::new(self))
    }

    fn describe(&self) -> Description {
        Description {
            version: Some(self.version),
            ready_threads: Some(self.min_threads),
            addition: self.governor_ceiling.map(|_| "a governor"),
            ..Description::sized("min_threads", self.min_threads)
        }
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("min_threads", self.min_threads).up_to(self.max_threads))
    }

    fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        super::paste::lines(self, key)
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        super::paste::cautions(self, key)
    }

    fn harness(&self) -> Option<Harness<'_>> {
        Some(Harness::Dotnet(self))
    }
}

fn read_governor(settings: &mut Settings<'_>) -> Result<Option<u32>> {
    match settings.read_optional("governor")? {
        Some(true) => settings.read_or("governor_ceiling", 500).map(Some),
        _ if settings.is_stated("governor_ceiling") => Err(settings.refuse(
            "governor_ceiling",
            "has no effect without the governor",
            "add governor = true",
        )),
        _ => Ok(None),
    }
}
