//! The running totals of one workload.

use hdrhistogram::Histogram;

use super::{Outcome, Totals};
use crate::Time;

/// Sums are in nanoseconds. They and the extremes are exact; percentiles are good to 0.1%.
pub struct Tally {
    /// Tasks that arrive earlier are left out.
    pub counted_from: Time,
    pub submitted: u64,
    pub retries: u64,
    pub started: u64,
    pub wait_sum: u128,
    outcomes: [u64; 6],
    latencies: Histogram<u32>,
    latency_sum: u128,
    shortest: Time,
    longest: Time,
    last_finish: Time,
}

impl Tally {
    pub fn new(counted_from: Time) -> Self {
        Self {
            counted_from,
            submitted: 0,
            retries: 0,
            started: 0,
            wait_sum: 0,
            outcomes: [0; 6],
            latencies: Histogram::new(3).expect("three digits is a valid precision"),
            latency_sum: 0,
            shortest: Time::NEVER,
            longest: Time::ZERO,
            last_finish: Time::ZERO,
        }
    }

    #[inline]
    pub fn add(&mut self, outcome: Outcome, latency: Time, now: Time) {
        self.outcomes[outcome as usize] += 1;
        if outcome == Outcome::Completed {
            self.latencies.record(latency.as_nanos()).expect("the histogram grows as needed");
            self.latency_sum += u128::from(latency.as_nanos());
            self.shortest = self.shortest.min(latency);
            self.longest = self.longest.max(latency);
            self.last_finish = now;
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.submitted += other.submitted;
        self.retries += other.retries;
        self.started += other.started;
        self.wait_sum += other.wait_sum;
        self.outcomes = std::array::from_fn(|index| self.outcomes[index] + other.outcomes[index]);
        self.latencies.add(&other.latencies).expect("the histogram grows as needed");
        self.latency_sum += other.latency_sum;
        self.shortest = self.shortest.min(other.shortest);
        self.longest = self.longest.max(other.longest);
        self.last_finish = self.last_finish.max(other.last_finish);
    }

    pub fn totals(&self, seconds: f64) -> Totals {
        let [completed, rejected, failed, timed_out, cancelled, unfinished] = self.outcomes;
        let if_any = |time: Time| (completed > 0).then(|| time.as_secs_f64());
        let mean = |sum: u128, count: u64| (count > 0).then(|| sum as f64 / count as f64 / 1e9);
        let percentile = |quantile| {
            let bucket = self.latencies.value_at_quantile(quantile);
            let middle = Time::from_nanos(self.latencies.median_equivalent(bucket));
            if_any(middle.max(self.shortest).min(self.longest))
        };
        Totals {
            submitted: self.submitted,
            completed,
            rejected,
            failed,
            timed_out,
            cancelled,
            unfinished,
            retries: self.retries,
            goodput_per_s: if seconds > 0.0 { completed as f64 / seconds } else { 0.0 },
            last_finish_s: if_any(self.last_finish),
            latency_mean_s: mean(self.latency_sum, completed),
            latency_p50_s: percentile(0.5),
            latency_p95_s: percentile(0.95),
            latency_p99_s: percentile(0.99),
            latency_max_s: if_any(self.longest),
            queue_wait_mean_s: mean(self.wait_sum, self.started),
        }
    }
}
