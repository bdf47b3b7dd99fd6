//! One `[[workload]]`: its arrivals, its steps and how its callers behave.

use std::path::Path;

use super::trace::Shelf;
use super::{Activity, Arrivals, Field, Pattern, Resource, Settings, Step, steps};
use crate::{Result, Time, limits};

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub background: bool,
    pub arrivals: Arrivals,
    pub steps: Vec<Step>,
    /// Higher goes first, in pools that have a priority queue.
    pub priority: i32,
    pub failure_rate: f64,
    pub timeout: Option<Timeout>,
    pub retry: Option<Retry>,
}

/// How long a caller waits for one attempt.
#[derive(Clone, Copy, Debug)]
pub struct Timeout {
    pub after: Time,
    pub cancels: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Retry {
    pub max: u32,
    pub backoff: Time,
    pub multiplier: f64,
    pub max_backoff: Time,
    /// The share of each backoff that is random.
    pub jitter: f64,
}

/// What a workload needs to know of the scenario around it.
pub struct Surroundings<'a> {
    pub resources: &'a [Resource],
    /// The run's duration or its shutdown, if it has either.
    pub default_until: Time,
    /// Where the paths of logs start.
    pub folder: &'a Path,
    pub shelf: &'a Shelf,
}

const KEYS: [&str; 9] = [
    "name",
    "arrivals",
    "steps",
    "background",
    "priority",
    "failure_rate",
    "timeout",
    "on_timeout",
    "retry",
];

impl Workload {
    pub fn read(table: &mut Settings<'_>, index: usize, around: &Surroundings<'_>) -> Result<Self> {
        table.allow_only(&KEYS)?;
        let example = "{ kind = \"poisson\", rate = 100 }";
        let name = table.or("name", format!("workload{}", index + 1)).text()?;
        let steps = steps::read(table, around.resources, 1)?;
        let needs_durations = steps::use_logged_durations(&steps);
        let workload = Self {
            name,
            background: table.or("background", false).flag()?,
            steps,
            priority: table.or("priority", 0).integer(-1000..=1000)?,
            failure_rate: table.or("failure_rate", 0.0).number(0.0..=1.0)?,
            timeout: read_timeout(table)?,
            retry: table.get("retry").map(read_retry).transpose()?,
            arrivals: Arrivals::read(
                table.require("arrivals", example)?.table()?,
                around,
                needs_durations,
            )?,
        };
        if needs_durations && workload.arrivals.trace().is_none() {
            let cause = "a duration is to come from a log, but the arrivals replay none";
            return Err(table.error(
                "steps",
                cause,
                "use arrivals of kind \"trace\", or give a duration",
            ));
        }
        if let Pattern::Closed { think, .. } = workload.arrivals.pattern
            && think.mean_seconds(0.0) + workload.unhindered_seconds() < 1e-6
        {
            let cause =
                "this closed loop takes no time (under 1us a turn), so it would never advance";
            return Err(table.error("arrivals", cause, "give `think` or a step a duration"));
        }
        let at_once = match workload.arrivals.pattern {
            Pattern::Burst { count, .. } | Pattern::Closed { users: count, .. } => count,
            _ => 1,
        };
        let live = f64::from(at_once) * (1.0 + steps::descendants(&workload.steps));
        if live > limits::LIVE_TASKS.into() {
            let cause = format!(
                "{at_once} tasks fork into {live}, past the limit of {} live at once",
                limits::LIVE_TASKS
            );
            return Err(table.error("steps", cause, "lower a `fork` count, or the arrivals"));
        }
        Ok(workload)
    }

    /// About how long one task takes if it never queues.
    pub fn unhindered_seconds(&self) -> f64 {
        steps::unhindered_seconds(&self.steps, self.arrivals.logged_mean_seconds())
    }

    /// The mean time that one task and its children spend on `activity`.
    pub fn seconds_in(&self, activity: Activity) -> f64 {
        steps::seconds_in(&self.steps, activity, self.arrivals.logged_mean_seconds())
    }

    /// About how many tasks arrive before `horizon`, if threads are no constraint.
    pub fn expected_tasks(&self, horizon: Time, cores: u32) -> f64 {
        let Pattern::Closed { users, .. } = self.arrivals.pattern else {
            return self.arrivals.expected(horizon, 0.0);
        };
        let sharing_cores = self.seconds_in(Activity::Cpu) * f64::from(users) / f64::from(cores);
        let patience = self.timeout.map_or(f64::INFINITY, |timeout| timeout.after.as_secs_f64());
        self.arrivals.expected(horizon, self.unhindered_seconds().max(sharing_cores).min(patience))
    }
}

fn read_timeout(table: &mut Settings<'_>) -> Result<Option<Timeout>> {
    let Some(after) = table.get("timeout").map(|field| field.positive_duration()).transpose()?
    else {
        return match table.get("on_timeout") {
            Some(field) => {
                Err(field.error("has no effect without `timeout`", "add timeout = \"5s\""))
            }
            None => Ok(None),
        };
    };
    let cancels =
        table.or("on_timeout", "continue").choice(&[("continue", false), ("cancel", true)])?;
    Ok(Some(Timeout { after, cancels }))
}

fn read_retry(field: Field<'_>) -> Result<Retry> {
    let mut table = field.table()?;
    table.allow_only(&["max", "backoff", "multiplier", "max_backoff", "jitter"])?;
    Ok(Retry {
        max: table.require("max", "3")?.integer(0..=limits::RETRIES)?,
        backoff: table.or("backoff", "0s").duration()?,
        multiplier: table.or("multiplier", 2.0).number(1.0..=100.0)?,
        max_backoff: table.or("max_backoff", "1h").duration()?,
        jitter: table.or("jitter", 0.0).number(0.0..=1.0)?,
    })
}
