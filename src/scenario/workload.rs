//! One `[[workload]]`: its arrivals, its steps and how its callers behave.

use super::key::{Kind, Shape};
use super::slowdown::Slowdown;
use super::{
    Activity, Arrivals, Key, NamedPool, Pattern, PoolId, Resource, Retry, Settings, Step, retry,
    services, steps,
};
use crate::diagnostic::Result;
use crate::{Time, limits};

#[derive(Clone, Debug)]
pub struct Workload {
    pub name: String,
    pub background: bool,
    /// Where its tasks arrive.
    pub pool: PoolId,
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

/// What a workload needs to know of the scenario around it.
pub struct Surroundings<'a> {
    /// The factor on foreground traffic.
    pub load: f64,
    pub resources: &'a [Resource],
    pub pools: &'a [NamedPool],
    /// The run's duration or its shutdown, if it has either.
    pub default_until: Time,
}

const ON_TIMEOUT: [(&str, bool); 2] = [("continue", false), ("cancel", true)];

pub const KEYS: &[Key] = &[
    Key::text(
        "name",
        "For reports and --set, and it decides the random draws; by default, workload1 and so on",
    ),
    Key::shape("arrivals", Shape::Arrivals, "When its tasks arrive")
        .required("{ kind = \"poisson\", rate = 100 }"),
    steps::STEPS,
    Key::text("pool", "The pool or service that its tasks arrive at; by default, the main one"),
    Key::shape("limiter", Shape::Limiter, "Admits this workload's tasks, before their pool does"),
    Key::flag("background", "Takes threads, but counts in no totals").or("false"),
    Key::new("priority", Kind::Whole(-1000, 1000), "Higher goes first, in a priority queue")
        .or("0"),
    Key::number("failure_rate", 0.0..=1.0, "The share of attempts that fail").or("0.0"),
    Key::positive_duration("timeout", "How long a caller waits for an attempt"),
    Key::choice("on_timeout", &ON_TIMEOUT, "What becomes of the work then").or("continue"),
    retry::RETRY,
];

impl Workload {
    pub fn read(table: &mut Settings<'_>, index: usize, around: &Surroundings<'_>) -> Result<Self> {
        table.allow_only(KEYS)?;
        let name = table.read_or("name", format!("workload{}", index + 1))?;
        let find = |name| services::find_pool(&name, around.pools, &around.pools[0]);
        let pool = table.get("pool").map_or(Ok(PoolId::MAIN), find)?;
        let steps = steps::read(table, around, pool, 1)?;
        let needs_durations = steps::use_logged_durations(&steps);
        let background = table.read("background")?;
        let load = if background { 1.0 } else { around.load };
        let workload = Self {
            name,
            background,
            pool,
            steps,
            priority: table.read("priority")?,
            failure_rate: table.read("failure_rate")?,
            timeout: read_timeout(table)?,
            retry: table.optional_table("retry")?.map(Retry::read).transpose()?,
            arrivals: Arrivals::read(
                table.field("arrivals")?.table()?,
                around,
                load,
                needs_durations,
            )?,
        };
        if needs_durations && workload.arrivals.replay().is_none() {
            let cause = "a duration is to come from a log, but the arrivals replay none";
            return Err(table.refuse(
                "steps",
                cause,
                "use arrivals of kind \"trace\", or give a duration",
            ));
        }
        if let Pattern::Closed { ref think, .. } = workload.arrivals.pattern
            && think.mean_seconds(0.0) + workload.unhindered_seconds() < 1e-6
        {
            let cause =
                "this closed loop takes no time (under 1us a turn), so it would never advance";
            return Err(table.refuse("arrivals", cause, "give `think` or a step a duration"));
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
            return Err(table.refuse("steps", cause, "lower a `fork` count, or the arrivals"));
        }
        Ok(workload)
    }

    /// About how long one task takes if it never queues.
    pub fn unhindered_seconds(&self) -> f64 {
        self.seconds_of(&self.steps)
    }

    /// The mean time that one task and its children spend on `activity`, in any pool.
    pub fn seconds_in(&self, activity: Activity) -> f64 {
        self.seconds_on(activity, |_| true)
    }

    /// The same, in the pools that `counts` picks.
    pub fn seconds_on(&self, activity: Activity, counts: impl Fn(PoolId) -> bool) -> f64 {
        self.sum(|step, pool| match step {
            Step::Timed(kind, _) if *kind == activity && counts(pool) => {
                self.seconds_of(std::slice::from_ref(step))
            }
            _ => 0.0,
        })
    }

    /// The sum of `value` over all the steps of one task and its children, each with its pool.
    pub fn sum(&self, value: impl Fn(&Step, PoolId) -> f64) -> f64 {
        steps::sum(&self.steps, self.pool, &value)
    }

    /// The `slow` windows of all its steps.
    pub fn slowdowns(&self) -> impl Iterator<Item = &Slowdown> {
        let mut all = Vec::new();
        steps::each(&self.steps, 1.0, &mut |step, _| {
            if let Step::Timed(_, demand) = step {
                all.push(&demand.slowdowns);
            }
        });
        all.into_iter().flatten()
    }

    /// About how long some of its steps take if they never queue.
    pub fn seconds_of(&self, steps: &[Step]) -> f64 {
        let logged = self.arrivals.logged_mean_seconds();
        steps::unhindered_seconds(steps, &|demand| demand.duration.mean_seconds(logged), |chance| {
            chance
        })
    }

    /// A task counts as slow if it takes longer than this: twice the sum of its steps' 99th
    /// percentiles, and at least as much more than that sum as a person would notice.
    pub fn slow_above(&self) -> Time {
        // Nobody notices less than a tenth of a second, unless the work itself is a hundred times as quick.
        const NOTICEABLE_SECONDS: (f64, f64) = (0.02, 0.1);
        let logged = self.arrivals.logged_p99_seconds();
        let own = steps::unhindered_seconds(
            &self.steps,
            &|demand| demand.duration.p99_seconds(logged),
            f64::ceil,
        );
        Time::from_secs_f64(
            own + own.max((100.0 * own).clamp(NOTICEABLE_SECONDS.0, NOTICEABLE_SECONDS.1)),
        )
    }

    /// About how many tasks arrive before `horizon`, if threads are no constraint.
    pub fn expected_tasks(&self, horizon: Time, cores: u32) -> f64 {
        let Pattern::Closed { users, .. } = self.arrivals.pattern else {
            return self.arrivals.expected(horizon, 0.0);
        };
        let sharing_cores = self.seconds_on(Activity::Cpu, |pool| pool == self.pool)
            * f64::from(users)
            / f64::from(cores);
        let patience = self.timeout.map_or(f64::INFINITY, |timeout| timeout.after.as_secs_f64());
        self.arrivals.expected(horizon, self.unhindered_seconds().max(sharing_cores).min(patience))
    }
}

fn read_timeout(table: &mut Settings<'_>) -> Result<Option<Timeout>> {
    match table.read_optional("timeout")? {
        Some(after) => {
            Ok(Some(Timeout { after, cancels: table.choose("on_timeout", &ON_TIMEOUT)? }))
        }
        None if table.is_stated("on_timeout") => {
            let cause = "has no effect without `timeout`";
            Err(table.refuse("on_timeout", cause, "add timeout = \"5s\""))
        }
        None => Ok(None),
    }
}
