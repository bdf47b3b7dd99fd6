//! The keys of a scenario, checked and given their types and defaults. Nothing here opens a file.
//!
//! The tables of pools, queues and limiters are left to the kinds that they name.

pub mod arrivals;
pub mod connections;
mod distribution;
mod field;
pub mod fleet;
pub mod key;
mod machine;
pub mod node;
pub mod path;
pub mod quantity;
mod rate;
mod resource;
pub mod retry;
pub mod schema;
pub mod services;
mod settings;
pub mod shipped;
mod slowdown;
pub mod steps;
mod traffic;
pub mod unknown;
pub mod variant;
mod workload;
mod writing;

pub use arrivals::{Arrivals, Pattern};
pub use distribution::{Distribution, exponential};
pub use field::{Field, Place};
pub use fleet::Fleet;
pub use key::Key;
use key::{Kind, Shape};
pub use machine::{ColdStart, CpuLimit, Machine};
pub use rate::RateSegment;
pub use resource::Resource;
pub use retry::{Breaker, Retry};
pub use services::{NamedPool, PoolId, Service};
pub use settings::Settings;
pub use steps::{Activity, Demand, Join, Pins, Step, Variation, Via, Wait};
use workload::Surroundings;
pub use workload::Workload;
pub use writing::{inline, to_toml};

use crate::diagnostic::Result;
use crate::{Time, limits};

/// The version of the scenario and result formats.
pub const FORMAT: u32 = 1;
pub const LOADS: std::ops::RangeInclusive<f64> = 0.000_001..=1e6;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub seed: u64,
    pub duration: Option<Time>,
    pub sample_interval: Time,
    /// Tasks that arrive before this are left out of the totals.
    pub warm_up: Time,
    /// The factor on the foreground traffic. The arrivals have it in them already.
    pub load: f64,
    /// As written, each with its place.
    pub targets: Vec<(String, Place)>,
    /// The main service and its pool come first.
    pub services: Vec<Service>,
    pub pools: Vec<NamedPool>,
    pub resources: Vec<Resource>,
    pub shutdown: Option<Shutdown>,
    pub workloads: Vec<Workload>,
    pub unknown: Vec<unknown::Range>,
}

#[derive(Clone, Copy, Debug)]
pub struct Shutdown {
    /// From now on, new tasks are rejected.
    pub at: Time,
    /// When what is left is cancelled; [`Time::NEVER`] for a full drain.
    pub halt_at: Time,
}

const KEYS: &[Key] = &[
    Key::whole("format", 1..=FORMAT, "The version of this format"),
    Key::text("name", "The name in reports; by default, the file's stem"),
    Key::text("description", "Shown in reports").or(""),
    Key::new("seed", Kind::Whole(0, u64::MAX as i128), "The random seed").or("1"),
    Key::positive_duration("duration", "Run exactly this long; by default, until the work ends"),
    Key::positive_duration("sample_interval", "The time between rows of the timeline").or("1s"),
    Key::duration("warm_up", "Earlier tasks are left out of the totals").or("0s"),
    Key::whole("warm_threads", 0..=limits::THREADS, "The main pool's threads at the start").or("0"),
    Key::text("starts_at", "The date and time of 0 s, to line measurements up with"),
    Key::number("load", LOADS, "A factor on the traffic of every foreground workload").or("1.0"),
    Key::new("targets", Kind::List(&Kind::Text), "Conditions such as latency_p99<1s"),
    Key::new("services", Kind::Named(&Kind::Shape(Shape::Service)), "Further services, by name"),
    Key::table("shutdown", SHUTDOWN, "When and how the service stops"),
    Key::new("workload", Kind::List(&Kind::Table(workload::KEYS)), "The work").required("[]"),
    Key::new("unknown", Kind::Named(&Kind::Text), "Keys that are guesses, each with its range"),
    Key::new("variant", Kind::List(&Kind::Table(variant::KEYS)), "Alternatives for sim compare"),
];
const SHUTDOWN: &[Key] = &[
    Key::duration("at", "From now on, new tasks are rejected").required("\"60s\""),
    Key::choice("mode", &DRAINS, "Whether accepted work is finished").or("drain"),
    Key::duration("deadline", "How long a drain may take"),
];
const DRAINS: [(&str, bool); 2] = [("drain", true), ("now", false)];

impl Scenario {
    /// Checks the `top` level and fills in its defaults. `stem` is the default name.
    pub fn read(mut top: Settings<'_>, stem: &str) -> Result<Self> {
        // Before the keys, since a later format may have keys that this one does not know.
        let format = top.or("format", FORMAT);
        if format.integer(1..=u32::MAX)? > FORMAT {
            let cause = format!("this version of sim reads format {FORMAT} only");
            return Err(format.refuse(cause, "install a newer sim"));
        }
        top.declare(services::SURROUNDINGS);
        top.declare(services::KEYS);
        top.allow_only(KEYS)?;
        let services::Layout { services, pools, resources } = services::Layout::read(&mut top)?;
        let mut scenario = Self {
            name: top.read_or("name", stem)?,
            description: top.read("description")?,
            seed: top.read("seed")?,
            duration: top.read_optional("duration")?,
            sample_interval: top.read("sample_interval")?,
            warm_up: top.read("warm_up")?,
            load: top.read("load")?,
            targets: top.list("targets")?.iter().map(read_target).collect::<Result<_>>()?,
            services,
            pools,
            resources,
            shutdown: top.optional_table("shutdown")?.map(read_shutdown).transpose()?,
            workloads: Vec::new(),
            unknown: unknown::Range::read_all(&mut top)?,
        };
        scenario.read_workloads(&mut top)?;
        services::refuse_stray(&mut top, &scenario)?;
        scenario.check_length(&top)?;
        variant::Variant::read_all(&mut top)?;
        Ok(scenario)
    }

    /// Whether each replay has been handed its requests.
    pub fn has_its_requests(&self) -> bool {
        let mut arrivals = self.workloads.iter().map(|workload| &workload.arrivals);
        arrivals.all(|own| own.replay().is_none() || !own.requests().is_empty())
    }

    pub fn pool_ids(&self) -> impl Iterator<Item = PoolId> + Clone + use<> {
        (0..self.pools.len() as u8).map(PoolId)
    }

    pub fn service_of(&self, pool: PoolId) -> &Service {
        &self.services[self.pools[pool.index()].service]
    }

    pub fn fleet_of(&self, pool: PoolId) -> Option<&Fleet> {
        self.service_of(pool).fleet.as_ref()
    }

    /// How many of `pool` there are at the start.
    pub fn replicas_of(&self, pool: PoolId) -> u32 {
        self.fleet_of(pool).map_or(1, |fleet| fleet.replicas)
    }

    /// Whether a server stands in front of `pool`.
    pub fn has_server(&self, pool: PoolId) -> bool {
        self.service_of(pool).has_server && self.machine_owner(pool) == pool
    }

    /// Whether the tasks of `workload` are requests to a server. Background work starts inside.
    pub fn serves(&self, workload: &Workload) -> bool {
        self.has_server(workload.pool) && !workload.background
    }

    /// Whether what a step in `pool` sends to `called` is a request to a server. That of the main service
    /// is for the workloads' callers alone.
    pub fn serves_call(&self, pool: PoolId, called: PoolId) -> bool {
        self.has_server(called) && self.machine_owner(pool) != called && called != PoolId::MAIN
    }

    /// Whether what a step in `pool` sends to `called` goes through a balancer.
    pub fn balances(&self, pool: PoolId, called: PoolId) -> bool {
        self.fleet_of(called).is_some() && self.machine_owner(pool) != self.machine_owner(called)
    }

    /// Whether any task has a step in `pool`.
    pub fn uses(&self, pool: PoolId) -> bool {
        self.workloads.iter().any(|workload| workload.sum(|_, on| f64::from(on == pool)) > 0.0)
    }

    /// The front pool of the service that `pool` belongs to.
    pub fn machine_owner(&self, pool: PoolId) -> PoolId {
        self.service_of(pool).front
    }

    pub fn machine_of(&self, pool: PoolId) -> &Machine {
        &self.service_of(pool).machine
    }

    /// What tells the dice of `pool` from those of the other pools. The main pool needs nothing.
    pub fn dice_name(&self, pool: PoolId) -> &str {
        if pool == PoolId::MAIN { "" } else { &self.pools[pool.index()].name }
    }

    /// How `--set` names a key that stands beside the policy of `pool`, such as `limiter`.
    pub fn key_beside(&self, pool: PoolId, key: &str) -> String {
        format!("{}{key}", self.pools[pool.index()].prefix)
    }

    /// The same for a key of the machine that `pool` runs on.
    pub fn machine_key(&self, pool: PoolId, key: &str) -> String {
        self.key_beside(self.machine_owner(pool), &format!("machine.{key}"))
    }

    /// Each service, by its front pool.
    pub fn machine_owners(&self) -> impl Iterator<Item = PoolId> {
        self.services.iter().map(|service| service.front)
    }

    /// How `--set` names the table of `pool`, such as `pools.NAME`.
    pub fn table_of(&self, pool: PoolId) -> &str {
        &self.pools[pool.index()].table
    }

    pub fn foreground(&self) -> impl Iterator<Item = &Workload> {
        self.workloads.iter().filter(|workload| !workload.background)
    }

    /// The run's duration, or else its last foreground arrival.
    pub fn horizon(&self) -> Time {
        let last_arrival = || self.foreground().map(|workload| workload.arrivals.end()).max();
        self.duration.or_else(last_arrival).unwrap_or_default()
    }

    /// The run's duration, or else about the earliest that it can end.
    pub fn least_length(&self) -> Time {
        let halt = self.shutdown.map_or(Time::NEVER, |shutdown| shutdown.halt_at);
        let end = |workload: &Workload| {
            let last_arrival = workload.arrivals.end();
            last_arrival
                .max(halt.min(last_arrival + Time::from_secs_f64(workload.unhindered_seconds())))
        };
        self.duration.or_else(|| self.foreground().map(end).max()).unwrap_or_default()
    }

    /// About how many rows the timelines of all its pools have together.
    pub fn timeline_rows(&self) -> u64 {
        let rows = self.least_length().as_nanos() / self.sample_interval.as_nanos();
        rows.saturating_mul(self.pools.len() as u64)
    }

    /// About how many tasks of `workload` arrive.
    pub fn expected_tasks(&self, workload: &Workload) -> f64 {
        let cores = self.machine_of(workload.pool).processors();
        let replicas = self.fleet_of(workload.pool).map_or(1, Fleet::most);
        match workload.background {
            true => workload.expected_tasks(self.least_length(), cores) * f64::from(replicas),
            false => {
                workload.expected_tasks(self.duration.unwrap_or(Time::NEVER), cores * replicas)
            }
        }
    }

    /// The same, with their children and calls.
    pub fn expected_jobs(&self, workload: &Workload) -> f64 {
        self.expected_tasks(workload) * (1.0 + steps::descendants(&workload.steps))
    }

    /// About how many jobs a run has.
    pub fn jobs(&self) -> f64 {
        let seconds = self.least_length().as_secs_f64();
        let probes = |fleet: &Fleet| -> f64 {
            let each = fleet.probes().map(|(_, probe)| seconds / probe.every.as_secs_f64());
            each.sum::<f64>() * f64::from(fleet.most())
        };
        let probes = self.services.iter().flat_map(|service| &service.fleet).map(probes);
        self.workloads.iter().map(|workload| self.expected_jobs(workload)).chain(probes).sum()
    }

    fn read_workloads(&mut self, top: &mut Settings<'_>) -> Result<()> {
        let fields = top.list("workload")?;
        let count = fields.len();
        if !(1..=limits::WORKLOADS).contains(&count) {
            return Err(top.refuse(
                "workload",
                format!("the scenario has {count} workloads, and needs 1 to {}", limits::WORKLOADS),
                "a [[workload]] section has `arrivals` and `steps`; `sim new` writes an example",
            ));
        }
        let default_until = self.duration.or(self.shutdown.map(|shutdown| shutdown.at));
        let around = Surroundings {
            load: self.load,
            resources: &self.resources,
            pools: &self.pools,
            default_until: default_until.unwrap_or(Time::NEVER),
        };
        for (index, field) in fields.into_iter().enumerate() {
            let mut table = field.table()?;
            let mut workload = Workload::read(&mut table, index, &around)?;
            if self.workloads.iter().any(|other| other.name == workload.name) {
                return Err(table.refuse("name", "another workload has this name", "rename one"));
            }
            if !workload.background && workload.arrivals.is_endless() {
                let remedy = "give them `until`, or give the scenario a `duration`";
                return Err(table.refuse(
                    "arrivals",
                    "never stop, so the run could never end",
                    remedy,
                ));
            }
            if workload.background
                && workload.arrivals.is_closed()
                && self.fleet_of(workload.pool).is_some()
            {
                let cause =
                    "each replica runs its own background work, which cannot be a closed loop";
                return Err(table.refuse(
                    "arrivals",
                    cause,
                    "use kind = \"steady\", with one replica's rate",
                ));
            }
            steps::mark_what_varies(&mut workload.steps, workload.pool, self, &[]);
            self.workloads.push(workload);
        }
        Ok(())
    }

    /// Refuses a run that is empty by mistake, or too large to finish.
    pub fn check_length(&self, top: &Settings<'_>) -> Result<()> {
        if self.duration.is_none() && self.foreground().next().is_none() {
            let cause = "all workloads are in the background, so nothing keeps the run going";
            return Err(top.refuse("workload", cause, "give the scenario a `duration`"));
        }
        if self.duration.is_some_and(|duration| self.warm_up >= duration) {
            return Err(top.refuse(
                "warm_up",
                "covers the whole run",
                "shorten it, or raise `duration`",
            ));
        }
        let rows = self.timeline_rows();
        if rows >= limits::TIMELINE_ROWS {
            return Err(top.refuse(
                if top.is_stated("duration") && !top.is_stated("sample_interval") {
                    "duration"
                } else {
                    "sample_interval"
                },
                format!(
                    "the timeline would have {rows} rows, past the limit of {}",
                    limits::TIMELINE_ROWS
                ),
                "raise `sample_interval`, or shorten the run",
            ));
        }
        let tasks = self.jobs();
        if tasks > limits::TASKS as f64 {
            return Err(top.refuse(
                "workload",
                format!(
                    "the run would have about {tasks:.0} tasks, past the limit of {}",
                    limits::TASKS
                ),
                "lower the arrivals' `rate`, `count` or `users`, or shorten the run",
            ));
        }
        Ok(())
    }
}

fn read_target(field: &Field<'_>) -> Result<(String, Place)> {
    Ok((field.text()?, field.place()))
}

fn read_shutdown(mut table: Settings<'_>) -> Result<Shutdown> {
    table.allow_only(SHUTDOWN)?;
    let (at, drains): (Time, _) = (table.read("at")?, table.choose("mode", &DRAINS)?);
    let grace = match table.read_optional("deadline")? {
        Some(deadline) if drains => deadline,
        Some(_) => {
            return Err(table.refuse("deadline", "applies to a drain", "use mode = \"drain\""));
        }
        None if drains => Time::NEVER,
        None => Time::ZERO,
    };
    Ok(Shutdown { at, halt_at: at + grace })
}
