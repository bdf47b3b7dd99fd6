//! An arrival rate that changes over time, in steps and ramps.

use super::Settings;
use crate::{Result, Time};

const RATES: std::ops::RangeInclusive<f64> = 0.0..=1e9;

/// A stretch of time over which the rate changes linearly, or not at all.
#[derive(Clone, Copy, Debug)]
pub struct RateSegment {
    pub start: Time,
    pub end: Time,
    /// Arrivals a second at `start`.
    pub rate: f64,
    /// The change of the rate in a second.
    pub slope: f64,
}

impl RateSegment {
    /// The number of arrivals expected in the whole segment.
    pub fn arrivals(&self) -> f64 {
        let seconds = (self.end - self.start).as_secs_f64();
        seconds * (self.rate + self.slope * seconds / 2.0)
    }

    /// The time by which `count` arrivals are expected in this segment.
    #[inline]
    pub fn time_of(&self, count: f64) -> Time {
        let mean_rate = if self.slope == 0.0 {
            self.rate
        } else {
            f64::midpoint(
                self.rate,
                (self.rate * self.rate + 2.0 * self.slope * count).max(0.0).sqrt(),
            )
        };
        self.start + Time::from_nanos_f64(count * (1e9 / mean_rate))
    }
}

/// Reads `rate` and `changes` into segments that cover `start..until`.
pub fn read(table: &mut Settings<'_>, start: Time, until: Time) -> Result<Vec<RateSegment>> {
    let mut rate = table.require("rate", "100")?.number(RATES)?;
    let mut segments = Vec::new();
    let mut since = start;
    for change in table.get("changes").map_or(Ok(Vec::new()), |field| field.list())? {
        let mut change = change.table()?;
        let at = change.require("at", "\"30s\"")?.duration()?;
        let new_rate = change.require("rate", "200")?.number(RATES)?;
        let over = change.or("over", "0s").duration()?;
        change.finish()?;
        if at < since {
            let remedy = "list changes in order, each after `start` and after the previous ramp";
            return Err(change.error("at", format!("is before {since}"), remedy));
        }
        segments.push(RateSegment { start: since, end: at, rate, slope: 0.0 });
        let slope = (new_rate - rate) / over.as_secs_f64();
        segments.push(RateSegment { start: at, end: at + over, rate, slope });
        (rate, since) = (new_rate, at + over);
    }
    segments.push(RateSegment { start: since, end: Time::NEVER, rate, slope: 0.0 });
    for segment in &mut segments {
        segment.end = segment.end.min(until);
    }
    segments.retain(|segment| segment.start < segment.end && segment.arrivals() > 0.0);
    Ok(segments)
}
