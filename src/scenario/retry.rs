//! What a caller does about failures: `retry`, and a circuit `breaker`.

use super::key::Kind;
use super::{Key, Settings};
use crate::diagnostic::Result;
use crate::{Time, limits};

#[derive(Clone, Copy, Debug)]
pub struct Retry {
    pub max: u32,
    pub backoff: Time,
    pub multiplier: f64,
    pub max_backoff: Time,
    /// The share of each backoff that is random.
    pub jitter: f64,
    /// Retries may be at most this share of the recent first attempts.
    pub budget: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Breaker {
    pub failure_share: f64,
    pub window: Window,
    /// It judges only once the window has this many outcomes.
    pub min_calls: usize,
    pub open_for: Time,
    pub trial_calls: usize,
}

/// The outcomes that a breaker remembers.
#[derive(Clone, Copy, Debug)]
pub enum Window {
    Calls(usize),
    Time(Time),
}

pub const RETRY: Key = Key::table("retry", RETRY_KEYS, "Whether and when a caller tries again");
const RETRY_KEYS: &[Key] = &[
    Key::whole("max", 0..=limits::RETRIES, "The most retries").required("3"),
    Key::duration("backoff", "The first pause").or("0s"),
    Key::number("multiplier", 1.0..=100.0, "By how much each pause grows").or("2.0"),
    Key::duration("max_backoff", "The longest pause").or("1h"),
    Key::number("jitter", 0.0..=1.0, "The share of a pause that is random").or("0.0"),
    Key::number("budget", 0.0..=1.0, "Retries may be at most this share of recent first attempts"),
];

pub const BREAKER: Key =
    Key::table("breaker", BREAKER_KEYS, "Refuses calls for a while once many fail");
const MOST_CALLS: u32 = 1_000_000;
const WINDOW: Kind =
    Kind::Either(&[Kind::Whole(1, MOST_CALLS as i128), Kind::Duration { may_be_zero: false }]);
const BREAKER_KEYS: &[Key] = &[
    Key::number("failure_share", 0.001..=1.0, "It opens when this share of the window has failed")
        .or("0.5"),
    Key::new("window", WINDOW, "The last so many calls, or those of this long").or("100"),
    Key::whole(
        "min_calls",
        1..=MOST_CALLS,
        "The fewest outcomes that it judges by; by default, the whole window, or 10 for a time",
    ),
    Key::positive_duration("open_for", "How long it then refuses every call").or("60s"),
    Key::whole("trial_calls", 1..=MOST_CALLS, "The calls that then decide whether it closes")
        .or("10"),
];
const MIN_CALLS_IN_A_TIME: usize = 10;

impl Retry {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        table.allow_only(RETRY_KEYS)?;
        Ok(Self {
            max: table.read("max")?,
            backoff: table.read("backoff")?,
            multiplier: table.read("multiplier")?,
            max_backoff: table.read("max_backoff")?,
            jitter: table.read("jitter")?,
            budget: table.read_optional("budget")?,
        })
    }
}

impl Breaker {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        table.allow_only(BREAKER_KEYS)?;
        let field = table.field("window")?;
        let window = match field.is_text() {
            true => Window::Time(field.positive_duration()?),
            false => Window::Calls(field.integer(1..=MOST_CALLS as usize)?),
        };
        let min_calls = match (window, table.read_optional("min_calls")?) {
            (Window::Calls(calls), stated) => stated.unwrap_or(calls).min(calls),
            (Window::Time(_), stated) => stated.unwrap_or(MIN_CALLS_IN_A_TIME),
        };
        Ok(Self {
            failure_share: table.read("failure_share")?,
            window,
            min_calls,
            open_for: table.read("open_for")?,
            trial_calls: table.read("trial_calls")?,
        })
    }
}
