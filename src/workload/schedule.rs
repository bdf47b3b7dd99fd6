//! The arrival times of an open workload, one at a time.

use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use rand_distr::Exp1;

use super::Key;
use crate::Time;
use crate::scenario::{Arrivals, Pattern, RateSegment};

/// Drawing many at once is quicker than drawing each when it is needed.
const BATCH: usize = 64;

/// Yields arrival times in order. A closed workload has none: its users wait for the pool.
pub struct Schedule<'a> {
    arrivals: &'a Arrivals,
    random: Xoshiro256PlusPlus,
    /// The earliest is last.
    upcoming: Vec<Time>,
    drawn: u64,
    segment: usize,
    /// The arrivals that the current segment expects in all, and up to the latest arrival.
    segment_total: f64,
    segment_passed: f64,
}

impl<'a> Schedule<'a> {
    pub fn new(arrivals: &'a Arrivals, workload: Key) -> Self {
        let segment_total = match &arrivals.pattern {
            Pattern::Steady(segments) | Pattern::Poisson(segments) => {
                segments.first().map_or(0.0, RateSegment::arrivals)
            }
            _ => 0.0,
        };
        let random = workload.sequence();
        Self {
            arrivals,
            random,
            upcoming: Vec::new(),
            drawn: 0,
            segment: 0,
            segment_total,
            segment_passed: 0.0,
        }
    }

    /// Moves on until `gap` more arrivals are expected. A gap of one is steady traffic, and an
    /// exponential gap is Poisson traffic, however the rate changes.
    #[inline(always)]
    fn advance(&mut self, segments: &[RateSegment], gap: f64) -> Option<Time> {
        self.segment_passed += gap;
        while self.segment_passed >= self.segment_total {
            self.segment_passed -= self.segment_total;
            self.segment += 1;
            self.segment_total = segments.get(self.segment)?.arrivals();
        }
        Some(segments.get(self.segment)?.time_of(self.segment_passed))
    }

    #[inline(always)]
    fn draw(&mut self) -> Option<Time> {
        let arrivals = self.arrivals;
        let time = match &arrivals.pattern {
            Pattern::Burst { count, every, times } => {
                let burst = self.drawn.checked_div(u64::from(*count))?;
                (burst < u64::from(*times)).then(|| arrivals.start + every.times(burst))?
            }
            Pattern::Steady(segments) => self.advance(segments, f64::from(self.drawn > 0))?,
            Pattern::Poisson(segments) => {
                let gap = self.random.sample(Exp1);
                self.advance(segments, gap)?
            }
            Pattern::Trace(trace) => {
                arrivals.start + trace.requests.get(self.drawn as usize)?.offset
            }
            Pattern::Closed { .. } => return None,
        };
        self.drawn += 1;
        (time < arrivals.until).then_some(time)
    }

    #[inline(never)]
    fn draw_batch(&mut self) {
        while self.upcoming.len() < BATCH
            && let Some(time) = self.draw()
        {
            self.upcoming.push(time);
        }
        self.upcoming.reverse();
    }
}

impl Iterator for Schedule<'_> {
    type Item = Time;

    #[inline]
    fn next(&mut self) -> Option<Time> {
        if self.upcoming.is_empty() {
            self.draw_batch();
        }
        self.upcoming.pop()
    }
}
