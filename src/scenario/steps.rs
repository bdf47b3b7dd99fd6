//! What a task does, step by step.

use super::{Distribution, Field, Resource, Settings};
use crate::{Result, Time, limits};

#[derive(Clone, Debug)]
pub enum Step {
    Timed(Activity, Demand),
    Fork { children: u32, join: Join, wait: Wait, steps: Vec<Step> },
    Hold { resource: usize, wait: Wait, timeout: Option<Time>, steps: Vec<Step> },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Cpu,
    Block,
    Await,
    SyncWait,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Join {
    All,
    Any,
    None,
}

/// Whether a waiting task keeps its thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Await,
    Block,
}

/// How long a timed step takes.
#[derive(Clone, Debug)]
pub struct Demand {
    pub duration: Distribution,
    pub slowdowns: Vec<Slowdown>,
}

impl Demand {
    /// How long a step that would take `usual` does take, if it starts at `now`.
    #[inline]
    pub fn slowed(&self, usual: Time, now: Time) -> Time {
        let slowdowns =
            self.slowdowns.iter().filter(|slow| (slow.start..slow.until).contains(&now));
        slowdowns.fold(usual, |time, slow| time.scaled(slow.factor).min(Time::LONGEST))
    }
}

/// A step that starts within `start..until` takes `factor` times as long.
#[derive(Clone, Copy, Debug)]
pub struct Slowdown {
    pub start: Time,
    pub until: Time,
    pub factor: f64,
}

const ACTIVITIES: [(&str, Activity); 4] = [
    ("cpu", Activity::Cpu),
    ("block", Activity::Block),
    ("await", Activity::Await),
    ("sync_wait", Activity::SyncWait),
];
const KINDS: [&str; 6] = ["cpu", "block", "await", "sync_wait", "fork", "hold"];
const WAITS: [(&str, Wait); 2] = [("await", Wait::Await), ("block", Wait::Block)];
const JOINS: [(&str, Join); 3] = [("all", Join::All), ("any", Join::Any), ("none", Join::None)];

/// Reads the key `steps` of a workload (depth 1), a fork or a hold.
pub fn read(parent: &mut Settings<'_>, resources: &[Resource], depth: usize) -> Result<Vec<Step>> {
    let field = parent.require("steps", "[{ block = \"50ms\" }]")?;
    if depth > limits::STEP_DEPTH {
        let cause = format!("steps nest deeper than the limit of {}", limits::STEP_DEPTH);
        return Err(field.error(cause, "put some of them in series instead"));
    }
    let steps = field.list()?.into_iter().map(|step| read_step(step.table()?, resources, depth));
    let steps = steps.collect::<Result<Vec<_>>>()?;
    if steps.is_empty() {
        return Err(parent.error("steps", "is empty", "add a step, such as { block = \"50ms\" }"));
    }
    let count = descendants(&steps);
    if count > f64::from(limits::DESCENDANTS) {
        return Err(parent.error(
            "steps",
            format!("one task forks {count} children, past the limit of {}", limits::DESCENDANTS),
            "nested forks multiply: lower a `fork` count",
        ));
    }
    Ok(steps)
}

fn read_step(mut table: Settings<'_>, resources: &[Resource], depth: usize) -> Result<Step> {
    let kinds: Vec<&str> = KINDS.into_iter().filter(|kind| table.is_stated(kind)).collect();
    if let [first, second, ..] = kinds[..] {
        let remedy = format!("write two steps: {{ {first} = ... }}, {{ {second} = ... }}");
        return Err(table.error(second, format!("cannot share a step with `{first}`"), remedy));
    }
    let step =
        if let Some(&(key, activity)) = ACTIVITIES.iter().find(|(key, _)| table.is_stated(key)) {
            let duration = Distribution::read(table.require(key, "\"50ms\"")?)?;
            let slowdowns = table.get("slow").map_or(Ok(Vec::new()), read_slowdowns)?;
            Step::Timed(activity, Demand { duration, slowdowns })
        } else if table.is_stated("fork") {
            Step::Fork {
                children: table.require("fork", "4")?.integer(1..=limits::DESCENDANTS)?,
                join: table.or("join", "all").choice(&JOINS)?,
                wait: table.or("wait", "await").choice(&WAITS)?,
                steps: read(&mut table, resources, depth + 1)?,
            }
        } else if let Some(name) = table.get("hold") {
            Step::Hold {
                resource: find_resource(&name, resources)?,
                wait: table.or("wait", "block").choice(&WAITS)?,
                timeout: table.get("timeout").map(|field| field.duration()).transpose()?,
                steps: read(&mut table, resources, depth + 1)?,
            }
        } else {
            table.allow_only(&KINDS)?;
            return Err(table.error(
                "",
                "the step is empty",
                format!("use one of {}", KINDS.join(", ")),
            ));
        };
    table.finish()?;
    if let Step::Fork { join: Join::None, wait: Wait::Block, .. } = step {
        let cause = "there is nothing to block on with join = \"none\"";
        return Err(table.error("wait", cause, "remove `wait`, or join \"all\" or \"any\""));
    }
    Ok(step)
}

fn find_resource(field: &Field<'_>, resources: &[Resource]) -> Result<usize> {
    let name = field.text()?;
    resources.iter().position(|resource| resource.name == name).ok_or_else(|| {
        let names: Vec<&str> = resources.iter().map(|resource| resource.name.as_str()).collect();
        let remedy = match crate::error::nearest(&name, &names) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("declare it under [resources], as in {name} = {{ capacity = 10 }}"),
        };
        field.error(format!("unknown resource {name:?}"), remedy)
    })
}

fn read_slowdowns(field: Field<'_>) -> Result<Vec<Slowdown>> {
    let fields = if field.is_table() { vec![field] } else { field.list()? };
    let read_one = |field: Field<'_>| {
        let mut table = field.table()?;
        let slowdown = Slowdown {
            start: table.or("start", "0s").duration()?,
            until: table.get("until").map_or(Ok(Time::NEVER), |field| field.duration())?,
            factor: table.require("factor", "10")?.number(0.0..=1e6)?,
        };
        table.finish()?;
        if slowdown.until <= slowdown.start {
            return Err(table.error(
                "until",
                "is not after `start`",
                "both count from the run's start",
            ));
        }
        Ok(slowdown)
    };
    fields.into_iter().map(read_one).collect()
}

/// The sum of `value` over all that one task does, each child's steps included.
pub fn sum(steps: &[Step], value: &impl Fn(&Step) -> f64) -> f64 {
    let nested = |step: &Step| match step {
        Step::Timed(..) => 0.0,
        Step::Fork { children, steps, .. } => f64::from(*children) * sum(steps, value),
        Step::Hold { steps, .. } => sum(steps, value),
    };
    steps.iter().map(|step| value(step) + nested(step)).sum()
}

/// How many children, and children of children, one task forks.
pub fn descendants(steps: &[Step]) -> f64 {
    sum(steps, &|step| match step {
        Step::Fork { children, .. } => f64::from(*children),
        _ => 0.0,
    })
}

/// The mean seconds that one task and its children spend on `activity`.
pub fn seconds_in(steps: &[Step], activity: Activity, logged_mean_seconds: f64) -> f64 {
    sum(steps, &|step| match step {
        Step::Timed(kind, demand) if *kind == activity => {
            demand.duration.mean_seconds(logged_mean_seconds)
        }
        _ => 0.0,
    })
}

/// About how long one task takes if it never queues, in seconds.
pub fn unhindered_seconds(steps: &[Step], logged_mean_seconds: f64) -> f64 {
    let seconds = |step: &Step| match step {
        Step::Timed(_, demand) => demand.duration.mean_seconds(logged_mean_seconds),
        Step::Fork { join: Join::None, .. } => 0.0,
        Step::Fork { steps, .. } | Step::Hold { steps, .. } => {
            unhindered_seconds(steps, logged_mean_seconds)
        }
    };
    steps.iter().map(seconds).sum()
}

/// Whether any step takes its duration from a log.
pub fn use_logged_durations(steps: &[Step]) -> bool {
    let logged = |step: &Step| {
        matches!(step, Step::Timed(_, Demand { duration: Distribution::Logged { .. }, .. }))
    };
    sum(steps, &|step| f64::from(logged(step))) > 0.0
}
