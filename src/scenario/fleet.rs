//! `[fleet]`: the replicas of a service, their balancer, and what starts and ends them.

use super::{Key, Settings};
use crate::diagnostic::Result;
use crate::{Time, limits};

#[derive(Clone, Debug)]
pub struct Fleet {
    /// At 0 s.
    pub replicas: u32,
    pub balancer: Balancing,
    pub startup: Time,
    pub grace: Time,
    pub slow_start: Time,
    pub readiness: Option<Probe>,
    pub liveness: Option<Probe>,
    pub deploy: Option<Deploy>,
    pub crash_at: Option<Time>,
    pub autoscale: Option<Autoscale>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Balancing {
    RoundRobin,
    LeastRequests,
    Random,
}

#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub every: Time,
    pub timeout: Time,
    pub failures: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Deploy {
    pub at: Time,
    pub surge: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Autoscale {
    pub cpu: f64,
    pub min: u32,
    pub max: u32,
}

/// So many replicas may be on their way out at once, besides those that a deploy adds.
const MOST_ENDING: u32 = 100;
/// Kubernetes counts in seconds. Far shorter periods would make a run all probes.
const LEAST_PERIOD: Time = Time::from_millis(100);

const COUNTS: std::ops::RangeInclusive<u32> = 1..=limits::REPLICAS;
const BALANCERS: [(&str, Balancing); 3] = [
    ("round-robin", Balancing::RoundRobin),
    ("least-requests", Balancing::LeastRequests),
    ("random", Balancing::Random),
];
const PROBE: &[Key] = &[
    Key::positive_duration("every", "The time between two probes").or("10s"),
    Key::positive_duration("timeout", "A probe fails if its answer takes longer").or("1s"),
    Key::whole("failures", 1..=u32::MAX, "How many must fail in a row").or("3"),
];
const AT: Key = Key::duration("at", "When it happens").required("\"60s\"");
const DEPLOY: &[Key] =
    &[AT, Key::whole("surge", COUNTS, "How many new replicas start at once").or("1")];
const AUTOSCALE: &[Key] = &[
    Key::number("cpu", 0.01..=1.0, "The share of cpu_limit, or else of cores, to aim for")
        .required("0.7"),
    Key::whole("min", COUNTS, "The fewest replicas").or("1"),
    Key::whole("max", COUNTS, "The most replicas").required("10"),
];
pub const KEYS: &[Key] = &[
    Key::whole(
        "replicas",
        COUNTS,
        "How many there are at the start; by default, 1 or autoscale.min",
    ),
    Key::choice("balancer", &BALANCERS, "How a task picks its replica").or("round-robin"),
    Key::duration("startup", "From a replica's launch until it listens").or("2s"),
    Key::duration("grace", "How long an ending replica may take to answer its requests").or("30s"),
    Key::duration("slow_start", "How long a new replica's share of the tasks takes to rise")
        .or("0s"),
    Key::table("readiness", PROBE, "A probe that takes a replica out of the balancer"),
    Key::table("liveness", PROBE, "A probe that restarts a replica"),
    Key::table("deploy", DEPLOY, "Replaces every replica in turn"),
    Key::table("crash", &[AT], "One replica dies, and is restarted"),
    Key::table("autoscale", AUTOSCALE, "Sizes the fleet by its use of the CPU"),
];

impl Fleet {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        table.allow_only(KEYS)?;
        let autoscale = table.optional_table("autoscale")?.map(read_autoscale).transpose()?;
        let replicas = table.read_or("replicas", autoscale.map_or(1, |own| own.min))?;
        Ok(Self {
            replicas,
            balancer: table.choose("balancer", &BALANCERS)?,
            startup: table.read("startup")?,
            grace: table.read("grace")?,
            slow_start: table.read("slow_start")?,
            readiness: table.optional_table("readiness")?.map(read_probe).transpose()?,
            liveness: table.optional_table("liveness")?.map(read_probe).transpose()?,
            deploy: table.optional_table("deploy")?.map(read_deploy).transpose()?,
            crash_at: table.optional_table("crash")?.map(read_crash).transpose()?,
            autoscale,
        })
    }

    /// The most replicas that it may want.
    pub fn most(&self) -> u32 {
        self.autoscale.map_or(0, |own| own.max).max(self.replicas)
    }

    /// The most that exist at once, with those that start and end.
    pub fn room(&self) -> u32 {
        let surge = self.deploy.map_or(0, |deploy| deploy.surge.min(self.most()));
        let changes = self.deploy.is_some() || self.autoscale.is_some();
        self.most() + if changes { self.most().min(surge + MOST_ENDING) } else { 0 }
    }

    /// Each that it has, by its key.
    pub fn probes(&self) -> impl Iterator<Item = (&'static str, Probe)> + use<> {
        let both = [("readiness", self.readiness), ("liveness", self.liveness)];
        both.into_iter().filter_map(|(key, probe)| Some((key, probe?)))
    }
}

fn read_probe(mut table: Settings<'_>) -> Result<Probe> {
    table.allow_only(PROBE)?;
    let every = table.read("every")?;
    if every < LEAST_PERIOD {
        return Err(table.refuse("every", "is too short", "use 100ms or more"));
    }
    Ok(Probe { every, timeout: table.read("timeout")?, failures: table.read("failures")? })
}

fn read_deploy(mut table: Settings<'_>) -> Result<Deploy> {
    table.allow_only(DEPLOY)?;
    Ok(Deploy { at: table.read("at")?, surge: table.read("surge")? })
}

fn read_crash(mut table: Settings<'_>) -> Result<Time> {
    table.allow_only(&[AT])?;
    table.read("at")
}

fn read_autoscale(mut table: Settings<'_>) -> Result<Autoscale> {
    table.allow_only(AUTOSCALE)?;
    let (cpu, min, max) = (table.read("cpu")?, table.read("min")?, table.read("max")?);
    if max < min {
        return Err(table.refuse("max", format!("is below min = {min}"), "raise it, or lower min"));
    }
    Ok(Autoscale { cpu, min, max })
}
