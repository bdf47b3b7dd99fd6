//! When a workload's tasks arrive.

use std::sync::Arc;

use super::key::Shape;
use super::workload::Surroundings;
use super::{Distribution, Key, RateSegment, Settings, rate};
use crate::diagnostic::Result;
use crate::{Time, limits};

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
    Closed { users: u32, think: Distribution, ramp: Time },
    Trace(Replayed),
}

/// Arrivals from a log. Whoever reads that checks their further keys, and hands over the requests.
#[derive(Clone, Debug, Default)]
pub struct Replayed {
    /// The factor on their traffic.
    pub load: f64,
    /// Whether a step takes its duration from the log.
    pub needs_durations: bool,
    /// In order of arrival, counted from `start`.
    requests: Arc<Vec<Request>>,
    mean_logged_seconds: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// When it arrived, counted from the start of the log or of its replay.
    pub offset: Time,
    /// The duration in the log, or zero if it has none.
    pub logged: Time,
}

impl Replayed {
    pub fn receive(&mut self, requests: Arc<Vec<Request>>) {
        let logged = requests.iter().map(|request| request.logged.as_secs_f64()).sum::<f64>();
        (self.mean_logged_seconds, self.requests) = (logged / requests.len() as f64, requests);
    }
}

pub const COMMON: &[Key] = &[
    Key::choice("kind", &KINDS, "How the tasks arrive").required("\"poisson\""),
    Key::duration("start", "When arrivals begin").or("0s"),
    Key::duration("until", "When they end, exclusive; by default, the duration or the shutdown"),
];
pub const KINDS: [(&str, &[Key]); 5] = [
    ("burst", BURST),
    ("steady", rate::KEYS),
    ("poisson", rate::KEYS),
    ("closed", CLOSED),
    ("trace", &[]),
];
const BURST: &[Key] = &[
    Key::whole("count", 0..=limits::LIVE_TASKS, "Tasks at one instant").required("200"),
    Key::positive_duration("every", "The time between bursts"),
    Key::whole("times", 1..=limits::TASKS as u32, "The number of bursts").or("1"),
];
const CLOSED: &[Key] = &[
    Key::whole("users", 0..=limits::USERS, "Each sends again when answered").required("100"),
    Key::shape("think", Shape::Distribution, "The pause before the next task").or("0s"),
    Key::duration("ramp", "The users start evenly spread over this time"),
];

impl Arrivals {
    /// `needs_durations` says whether a step takes its duration from the log.
    pub fn read(
        mut table: Settings<'_>,
        around: &Surroundings<'_>,
        load: f64,
        needs_durations: bool,
    ) -> Result<Self> {
        table.declare(COMMON);
        let keys = table.choose("kind", &KINDS)?;
        if !keys.is_empty() {
            table.allow_only(keys)?;
        }
        let start = table.read("start")?;
        let stated_until: Option<Time> = table.read_optional("until")?;
        let until = stated_until.unwrap_or(around.default_until);
        let pattern = match table.read::<String>("kind")?.as_str() {
            "burst" => read_burst(&mut table, load)?,
            "steady" => Pattern::Steady(rate::read(&mut table, start, until, load)?),
            "poisson" => Pattern::Poisson(rate::read(&mut table, start, until, load)?),
            "trace" => Pattern::Trace(Replayed { load, needs_durations, ..Replayed::default() }),
            _ => Pattern::Closed {
                users: read_count(&mut table, "users", load, limits::USERS)?,
                think: Distribution::read(table.field("think")?)?,
                ramp: table.read_optional("ramp")?.unwrap_or_default(),
            },
        };
        if stated_until.is_some_and(|until| until <= start) {
            return Err(table.refuse(
                "until",
                "is not after `start`",
                "both count from the run's start",
            ));
        }
        if let Pattern::Closed { think: Distribution::Logged { .. }, .. } = pattern {
            return Err(table.refuse("think", "cannot come from a log", "give a duration"));
        }
        Ok(Self { start, until, pattern })
    }

    pub fn replay(&self) -> Option<&Replayed> {
        match &self.pattern {
            Pattern::Trace(replayed) => Some(replayed),
            _ => None,
        }
    }

    /// The requests that are replayed, if any.
    pub fn requests(&self) -> &[Request] {
        self.replay().map_or(&[], |replay| &replay.requests)
    }

    pub fn is_closed(&self) -> bool {
        matches!(self.pattern, Pattern::Closed { .. })
    }

    pub fn is_endless(&self) -> bool {
        self.until == Time::NEVER
            && !matches!(self.pattern, Pattern::Burst { .. } | Pattern::Trace(_))
    }

    /// About when the last task arrives.
    pub fn end(&self) -> Time {
        let last_offset = match &self.pattern {
            Pattern::Burst { every, times, .. } => every.times(u64::from(times - 1)),
            Pattern::Trace(_) => self.requests().last().map_or(Time::ZERO, |row| row.offset),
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
            Pattern::Closed { users, think, ramp } => {
                // On average a user joins half way up the ramp.
                let ramping = span.min(*ramp).as_secs_f64();
                let missed = if ramping > 0.0 {
                    ramping - ramping.powi(2) / (2.0 * ramp.as_secs_f64())
                } else {
                    0.0
                };
                f64::from(*users) * (span.as_secs_f64() - missed)
                    / (task_seconds + think.mean_seconds(0.0))
            }
            Pattern::Trace(_) => self.requests().partition_point(|row| row.offset < span) as f64,
        }
    }

    /// The duration that the log gives for the task with this number.
    pub fn logged(&self, task: u32) -> Time {
        self.requests().get(task as usize).map_or(Time::ZERO, |request| request.logged)
    }

    /// From an even sample of the log.
    pub fn logged_p99_seconds(&self) -> f64 {
        let sample = self.requests().iter().step_by(1 + self.requests().len() / 2000);
        let mut sample: Vec<Time> = sample.map(|request| request.logged).collect();
        sample.sort_unstable();
        sample.get(sample.len() * 99 / 100).map_or(0.0, |time| time.as_secs_f64())
    }

    pub fn logged_mean_seconds(&self) -> f64 {
        self.replay().map_or(0.0, |replay| replay.mean_logged_seconds)
    }
}

/// A number of tasks or users, times `load`.
fn read_count(table: &mut Settings<'_>, key: &'static str, load: f64, most: u32) -> Result<u32> {
    let count = (f64::from(table.read::<u32>(key)?) * load).round();
    if count > most.into() {
        let cause = format!("at load = {load} this is {count}, past the limit of {most}");
        return Err(table.refuse(key, cause, "lower it, or `load`"));
    }
    Ok(count as u32)
}

fn read_burst(table: &mut Settings<'_>, load: f64) -> Result<Pattern> {
    let (count, times) =
        (read_count(table, "count", load, limits::LIVE_TASKS)?, table.read("times")?);
    let every: Option<Time> = table.read_optional("every")?;
    if times > 1 && every.is_none() {
        let cause = "is missing, and `times` needs it";
        return Err(table.refuse("every", cause, "add it, as in every = \"30s\""));
    }
    Ok(Pattern::Burst { count, every: every.unwrap_or_default(), times })
}
