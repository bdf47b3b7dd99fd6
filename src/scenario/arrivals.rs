//! When a workload's tasks arrive.

use super::trace::Trace;
use super::workload::Surroundings;
use super::{Distribution, RateSegment, Settings, rate};
use crate::{Result, Time, limits};

#[derive(Clone, Debug)]
pub struct Arrivals {
    pub start: Time,
    /// Exclusive. [`Time::NEVER`] if only the end of the run stops them.
    pub until: Time,
    pub pattern: Pattern,
}

#[derive(Clone, Debug)]
pub enum Pattern {
    Burst { count: u32, every: Time, times: u32 },
    Steady(Vec<RateSegment>),
    Poisson(Vec<RateSegment>),
    Closed { users: u32, think: Distribution },
    Trace(Trace),
}

impl Arrivals {
    /// `needs_durations` says whether a step takes its duration from the log.
    pub fn read(
        mut table: Settings<'_>,
        around: &Surroundings<'_>,
        needs_durations: bool,
    ) -> Result<Self> {
        let kinds = ["burst", "steady", "poisson", "closed", "trace"];
        let kind = kinds[table.require("kind", "\"poisson\"")?.index_in(&kinds)?];
        let start = table.or("start", "0s").duration()?;
        let stated_until = table.get("until").map(|field| field.duration()).transpose()?;
        let until = stated_until.unwrap_or(around.default_until);
        let pattern = match kind {
            "burst" => read_burst(&mut table)?,
            "steady" => Pattern::Steady(rate::read(&mut table, start, until)?),
            "poisson" => Pattern::Poisson(rate::read(&mut table, start, until)?),
            "trace" => {
                Pattern::Trace(Trace::read(&mut table, around, until - start, needs_durations)?)
            }
            _ => Pattern::Closed {
                users: table.require("users", "100")?.integer(0..=limits::USERS)?,
                think: Distribution::read(table.or("think", "0s"))?,
            },
        };
        table.finish()?;
        if stated_until.is_some_and(|until| until <= start) {
            return Err(table.error(
                "until",
                "is not after `start`",
                "both count from the run's start",
            ));
        }
        if let Pattern::Closed { think: Distribution::Logged { .. }, .. } = pattern {
            return Err(table.error("think", "cannot come from a log", "give a duration"));
        }
        Ok(Self { start, until, pattern })
    }

    pub fn trace(&self) -> Option<&Trace> {
        match &self.pattern {
            Pattern::Trace(trace) => Some(trace),
            _ => None,
        }
    }

    pub fn is_endless(&self) -> bool {
        self.until == Time::NEVER
            && !matches!(self.pattern, Pattern::Burst { .. } | Pattern::Trace(_))
    }

    /// About when the last task arrives.
    pub fn end(&self) -> Time {
        let last_offset = match &self.pattern {
            Pattern::Burst { every, times, .. } => every.times(u64::from(times - 1)),
            Pattern::Trace(trace) => trace.requests.last().map_or(Time::ZERO, |row| row.offset),
            _ => Time::NEVER,
        };
        self.until.min(self.start + last_offset)
    }

    /// About how many tasks arrive before `horizon`, if a closed user's task takes `task_seconds`.
    pub fn expected(&self, horizon: Time, task_seconds: f64) -> f64 {
        let until = self.until.min(horizon);
        let span = until - self.start;
        match &self.pattern {
            Pattern::Burst { count, every, times } => {
                let fitting = span.as_nanos().div_ceil(every.as_nanos().max(1));
                f64::from(*count) * fitting.min(u64::from(*times)) as f64
            }
            Pattern::Steady(segments) | Pattern::Poisson(segments) => segments
                .iter()
                .map(|segment| RateSegment { end: segment.end.min(until), ..*segment }.arrivals())
                .sum(),
            Pattern::Closed { users, think } => {
                f64::from(*users) * span.as_secs_f64() / (task_seconds + think.mean_seconds(0.0))
            }
            Pattern::Trace(trace) => trace.requests.partition_point(|row| row.offset < span) as f64,
        }
    }

    /// The duration that the log gives for the task with this number.
    pub fn logged(&self, task: u32) -> Time {
        match &self.pattern {
            Pattern::Trace(trace) => trace.requests[task as usize].logged,
            _ => Time::ZERO,
        }
    }

    pub fn logged_mean_seconds(&self) -> f64 {
        let Some(Trace { requests: rows, .. }) = self.trace() else { return 0.0 };
        rows.iter().map(|row| row.logged.as_secs_f64()).sum::<f64>() / rows.len().max(1) as f64
    }
}

fn read_burst(table: &mut Settings<'_>) -> Result<Pattern> {
    let count = table.require("count", "200")?.integer(0..=limits::LIVE_TASKS)?;
    let every = table.get("every").map(|field| field.positive_duration()).transpose()?;
    let times = table.or("times", 1).integer(1..=limits::TASKS as u32)?;
    if times > 1 {
        table.require("every", "\"30s\"")?;
    }
    Ok(Pattern::Burst { count, every: every.unwrap_or_default(), times })
}
