//! The host's cores, against those of the scenario.

use crate::diagnostic::Result;
use crate::scenario::{Activity, PoolId, Scenario};

pub fn available() -> u32 {
    std::thread::available_parallelism().map_or(1, |count| count.get() as u32)
}

/// Whether the host has just this many cores, or can be confined to them.
pub fn can_match(cores: u32) -> bool {
    cores == available() || cores < available() && cfg!(target_os = "linux")
}

pub fn computes(scenario: &Scenario) -> bool {
    wanted(scenario) > 0
}

/// The cores of all the machines on which something computes. The host's stand in for them all.
pub fn wanted(scenario: &Scenario) -> u32 {
    computing_machines(scenario).map(|owner| scenario.machine_of(owner).cores).sum()
}

fn computing_machines(scenario: &Scenario) -> impl Iterator<Item = PoolId> {
    scenario.machine_owners().filter(|owner| {
        let is_there = |pool| scenario.machine_owner(pool) == *owner;
        scenario.workloads.iter().any(|workload| workload.seconds_on(Activity::Cpu, is_there) > 0.0)
    })
}

/// A warning if `cpu` steps would have another number of cores than the scenario gives them.
pub fn mismatch(scenario: &Scenario) -> Option<String> {
    let (wanted, host) = (wanted(scenario), available());
    let owners: Vec<PoolId> = computing_machines(scenario).collect();
    if let Some(owner) =
        owners.iter().find(|owner| scenario.machine_of(**owner).cpu_limit.is_some())
    {
        return Some(format!(
            "{} is not enforced on real threads: the pools see it as their processor count, but nothing \
             is throttled. To enforce it, run sim in a container with that limit.",
            scenario.machine_key(*owner, "cpu_limit")
        ));
    }
    if owners.len() > 1 {
        let warning = "the scenario has `cpu` steps on several machines, but here they all share this host's cores, which may spoil the comparison.";
        return Some(warning.to_owned());
    }
    let key = scenario.machine_key(*owners.first()?, "cores");
    (!can_match(wanted)).then(|| {
        format!(
            "the scenario has `cpu` steps on {wanted} cores, but this host has {host}, which \
             spoils the comparison. Use --set {key}={host}."
        )
    })
}

/// Keeps this thread, and the threads and processes that it starts, on at most `cores` cores.
#[cfg(target_os = "linux")]
pub fn confine(cores: u32) -> Result<()> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

    let narrow = |allowed: CpuSet| {
        let mut chosen = CpuSet::new();
        let cpus = (0..CpuSet::MAX_CPU).filter(|cpu| allowed.is_set(*cpu));
        cpus.take(cores as usize).for_each(|cpu| chosen.set(cpu));
        sched_setaffinity(None, &chosen)
    };
    sched_getaffinity(None).and_then(narrow).map_err(|error| {
        crate::Diagnostic::failed(format!("cannot keep the run on {cores} cores: {error}"))
    })
}

#[cfg(not(target_os = "linux"))]
pub fn confine(_: u32) -> Result<()> {
    Ok(())
}
