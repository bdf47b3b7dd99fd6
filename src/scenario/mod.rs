//! Scenario files: parse ([`Document`]), then check into typed values ([`Scenario`]).
//!
//! The `[pool]` table is left to the policy that it names.

mod arrivals;
mod distribution;
mod document;
mod machine;
mod node;
mod rate;
mod settings;
pub mod steps;
mod trace;
mod variant;
mod workload;

pub use arrivals::{Arrivals, Pattern};
pub use distribution::Distribution;
pub use document::Document;
pub use machine::Machine;
pub use rate::RateSegment;
pub use settings::{Field, Settings};
pub use steps::{Activity, Demand, Join, Step, Wait};
pub use workload::{Retry, Workload};

use std::path::Path;

use crate::{Result, Time, limits};
use trace::Shelf;
use workload::Surroundings;

/// The version of the scenario and result formats.
pub const FORMAT: u32 = 1;

#[derive(Clone, Debug)]
pub struct Scenario {
    pub name: String,
    pub description: String,
    pub seed: u64,
    pub duration: Option<Time>,
    pub sample_interval: Time,
    /// Tasks that arrive before this are left out of the totals.
    pub warm_up: Time,
    pub warm_threads: u32,
    pub machine: Machine,
    pub resources: Vec<Resource>,
    pub shutdown: Option<Shutdown>,
    pub workloads: Vec<Workload>,
}

#[derive(Clone, Debug)]
pub struct Resource {
    pub name: String,
    pub capacity: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Shutdown {
    /// From now on, new tasks are rejected.
    pub at: Time,
    /// When what is left is cancelled; [`Time::NEVER`] for a full drain.
    pub halt_at: Time,
}

const KEYS: [&str; 14] = [
    "format",
    "name",
    "description",
    "seed",
    "duration",
    "sample_interval",
    "warm_up",
    "warm_threads",
    "machine",
    "pool",
    "resources",
    "shutdown",
    "workload",
    "variant",
];

impl Scenario {
    /// Checks `document` and fills in its defaults.
    pub fn read(document: &mut Document) -> Result<Self> {
        let stem = document.path().file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let folder = document.path().parent().map(Path::to_owned).unwrap_or_default();
        let shelf = document.shelf.clone();
        let mut top = document.settings()?;
        let format = top.or("format", FORMAT);
        if format.integer(1..=u32::MAX)? > FORMAT {
            let cause = format!("this version of sim reads format {FORMAT} only");
            return Err(format.error(cause, "install a newer sim"));
        }
        top.allow_only(&KEYS)?;
        let mut scenario = Self {
            name: top.or("name", stem).text()?,
            description: top.or("description", "").text()?,
            seed: top.or("seed", 1).integer(0..=u64::MAX)?,
            duration: top.get("duration").map(|field| field.positive_duration()).transpose()?,
            sample_interval: top.or("sample_interval", "1s").positive_duration()?,
            warm_up: top.or("warm_up", "0s").duration()?,
            warm_threads: top.or("warm_threads", 0).integer(0..=limits::THREADS)?,
            machine: Machine::read(top.table("machine")?)?,
            resources: read_resources(top.table("resources")?)?,
            shutdown: top.get("shutdown").map(read_shutdown).transpose()?,
            workloads: Vec::new(),
        };
        scenario.read_workloads(&mut top, &folder, &shelf)?;
        scenario.check_length(&top)?;
        variant::Variant::read_all(&mut top)?;
        Ok(scenario)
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

    /// About how many tasks of `workload` arrive.
    pub fn expected_tasks(&self, workload: &Workload) -> f64 {
        let until = if workload.background {
            self.least_length()
        } else {
            self.duration.unwrap_or(Time::NEVER)
        };
        workload.expected_tasks(until, self.machine.cores)
    }

    fn read_workloads(
        &mut self,
        top: &mut Settings<'_>,
        folder: &Path,
        shelf: &Shelf,
    ) -> Result<()> {
        let fields = top.get("workload").map_or(Ok(Vec::new()), Field::list)?;
        let count = fields.len();
        if !(1..=limits::WORKLOADS).contains(&count) {
            return Err(top.error(
                "workload",
                format!("the scenario has {count} workloads, and needs 1 to {}", limits::WORKLOADS),
                "a [[workload]] section has `arrivals` and `steps`; `sim new` writes an example",
            ));
        }
        let default_until = self.duration.or(self.shutdown.map(|shutdown| shutdown.at));
        let around = Surroundings {
            resources: &self.resources,
            default_until: default_until.unwrap_or(Time::NEVER),
            folder,
            shelf,
        };
        for (index, field) in fields.into_iter().enumerate() {
            let mut table = field.table()?;
            let workload = Workload::read(&mut table, index, &around)?;
            if self.workloads.iter().any(|other| other.name == workload.name) {
                return Err(table.error("name", "another workload has this name", "rename one"));
            }
            if !workload.background && workload.arrivals.is_endless() {
                let remedy = "give them `until`, or give the scenario a `duration`";
                return Err(table.error(
                    "arrivals",
                    "never stop, so the run could never end",
                    remedy,
                ));
            }
            self.workloads.push(workload);
        }
        Ok(())
    }

    /// Refuses a run that is empty by mistake, or too large to finish.
    fn check_length(&self, top: &Settings<'_>) -> Result<()> {
        if self.duration.is_none() && self.foreground().next().is_none() {
            let cause = "all workloads are in the background, so nothing keeps the run going";
            return Err(top.error("workload", cause, "give the scenario a `duration`"));
        }
        if self.duration.is_some_and(|duration| self.warm_up >= duration) {
            return Err(top.error(
                "warm_up",
                "covers the whole run",
                "shorten it, or raise `duration`",
            ));
        }
        let rows = self.least_length().as_nanos() / self.sample_interval.as_nanos();
        if rows >= limits::TIMELINE_ROWS {
            return Err(top.error(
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
        let tasks = |workload: &Workload| {
            self.expected_tasks(workload) * (1.0 + steps::descendants(&workload.steps))
        };
        let tasks: f64 = self.workloads.iter().map(tasks).sum();
        if tasks > limits::TASKS as f64 {
            return Err(top.error(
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

fn read_resources(mut table: Settings<'_>) -> Result<Vec<Resource>> {
    let read_one = |(name, field): (String, Field<'_>)| {
        let mut resource = field.table()?;
        resource.allow_only(&["capacity"])?;
        Ok(Resource { name, capacity: resource.require("capacity", "10")?.integer(1..=u32::MAX)? })
    };
    table.entries().map(read_one).collect()
}

fn read_shutdown(field: Field<'_>) -> Result<Shutdown> {
    let mut table = field.table()?;
    table.allow_only(&["at", "mode", "deadline"])?;
    let at = table.require("at", "\"60s\"")?.duration()?;
    let drains = table.or("mode", "drain").choice(&[("drain", true), ("now", false)])?;
    let grace = match table.get("deadline") {
        Some(deadline) if drains => deadline.duration()?,
        Some(deadline) => return Err(deadline.error("applies to a drain", "use mode = \"drain\"")),
        None if drains => Time::NEVER,
        None => Time::ZERO,
    };
    Ok(Shutdown { at, halt_at: at + grace })
}
