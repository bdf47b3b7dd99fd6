//! The running totals of one workload.

use hdrhistogram::Histogram;
use hdrhistogram::iterators::IterationValue;

use super::buckets::Buckets;
use super::collapse::Flow;
use super::summary::AllTasks;
use super::{Outcome, TaskRecord, Totals};
use crate::Time;

/// The share of tasks without a known latency that a mean may leave out.
const NEGLIGIBLE: f64 = 0.01;
/// The share of tasks that may be in flight at the end for longer than the median task took.
const IN_FLIGHT: f64 = 0.05;

/// Sums are in nanoseconds. They and the extremes are exact; percentiles are good to 0.1%.
pub struct Tally {
    /// Tasks that arrive earlier are left out. [`Time::NEVER`] for a background workload.
    pub counted_from: Time,
    pub submitted: u64,
    pub retries: u64,
    pub started: u64,
    pub wait_sum: u128,
    outcomes: [u64; 6],
    latencies: Buckets,
    latency_sum: u128,
    shortest: Time,
    longest: Time,
    last_finish: Time,
    /// A task is slow if it takes longer.
    pub slow_above: Time,
    slow: u64,
    overdue: u64,
    /// Errors that the workload's `failure_rate` picked. They are answers, and not the pool's doing.
    by_design: u64,
    /// How long those took.
    errors: Buckets,
    /// How long the unfinished tasks had waited when the run ended.
    ages: Buckets,
}

impl Tally {
    pub fn new(counted_from: Time, slow_above: Time) -> Self {
        Self {
            counted_from,
            submitted: 0,
            retries: 0,
            started: 0,
            wait_sum: 0,
            outcomes: [0; 6],
            latencies: Buckets::default(),
            latency_sum: 0,
            shortest: Time::NEVER,
            longest: Time::ZERO,
            last_finish: Time::ZERO,
            slow_above,
            slow: 0,
            overdue: 0,
            by_design: 0,
            errors: Buckets::default(),
            ages: Buckets::default(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, outcome: Outcome, latency: Time, now: Time) {
        self.outcomes[outcome as usize] += 1;
        if outcome == Outcome::Completed {
            self.latencies.add(latency.as_nanos());
            self.latency_sum += u128::from(latency.as_nanos());
            self.shortest = self.shortest.min(latency);
            self.longest = self.longest.max(latency);
            self.last_finish = now;
        }
    }

    /// Follows [`Tally::add`] for a task that was slow or did not complete. Returns whether it was troubled.
    pub fn add_unusual(&mut self, task: &TaskRecord, latency: Time) -> bool {
        let is_late = latency > self.slow_above;
        match task.outcome {
            Outcome::Completed => self.slow += 1,
            Outcome::Unfinished => {
                self.ages.add(latency.as_nanos());
                self.overdue += u64::from(is_late);
                return is_late;
            }
            _ if task.is_by_design => {
                self.errors.add(latency.as_nanos());
                self.by_design += 1;
            }
            _ => {}
        }
        !task.is_by_design
    }

    /// Latencies in seconds, each with the share of all tasks that completed within it.
    pub fn distribution(&self) -> Vec<(f64, f64)> {
        let (latencies, mut within) = (self.latencies.histogram(), 0);
        let point = |bucket: IterationValue<u32>| {
            within += bucket.count_since_last_iteration();
            (bucket.value_iterated_to() as f64 / 1e9, within as f64 / self.submitted as f64)
        };
        latencies.iter_recorded().map(point).collect()
    }

    /// The tasks that have no outcome yet.
    pub fn open(&self) -> u64 {
        self.submitted - self.outcomes.iter().sum::<u64>()
    }

    pub fn flow(&self) -> Flow {
        let [completed, rejected, failed, timed_out, ..] = self.outcomes;
        Flow {
            submitted: self.submitted,
            completed,
            served: completed + self.by_design,
            lost: rejected + timed_out + failed - self.by_design,
            timed_out,
            latency_s: self.latency_sum as f64 / 1e9,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.submitted += other.submitted;
        self.retries += other.retries;
        self.started += other.started;
        self.slow += other.slow;
        self.overdue += other.overdue;
        self.by_design += other.by_design;
        self.wait_sum += other.wait_sum;
        self.outcomes = std::array::from_fn(|index| self.outcomes[index] + other.outcomes[index]);
        self.latencies.merge(&other.latencies);
        self.errors.merge(&other.errors);
        self.ages.merge(&other.ages);
        self.latency_sum += other.latency_sum;
        self.shortest = self.shortest.min(other.shortest);
        self.longest = self.longest.max(other.longest);
        self.last_finish = self.last_finish.max(other.last_finish);
    }

    pub fn totals(&self, seconds: f64) -> Totals {
        let [completed, rejected, failed, timed_out, cancelled, unfinished] = self.outcomes;
        let if_any = |time: Time| (completed > 0).then(|| time.as_secs_f64());
        let mean = |sum: u128, count: u64| (count > 0).then(|| sum as f64 / count as f64 / 1e9);
        let latencies = self.latencies.histogram();
        let percentile = |quantile| {
            let bucket = latencies.value_at_quantile(quantile);
            let middle = Time::from_nanos(latencies.median_equivalent(bucket));
            if_any(middle.max(self.shortest).min(self.longest))
        };
        let mut totals = Totals {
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
            slow: self.slow,
            overdue: self.overdue,
            failed_by_design: self.by_design,
            all: None,
        };
        totals.all = if completed == self.outcomes.iter().sum::<u64>() {
            AllTasks::all_completed(&totals)
        } else {
            Some(self.all_tasks(&latencies))
        };
        totals
    }

    fn all_tasks(&self, latencies: &Histogram<u32>) -> AllTasks {
        let ages = self.ages.histogram();
        let known = latencies.clone() + self.errors.histogram() + &ages;
        let tasks = self.outcomes.iter().sum::<u64>() as f64;
        let share = |count: u64| count as f64 / tasks;
        let percentile = |quantile: f64| {
            let rank = (quantile * tasks).ceil();
            if rank > known.len() as f64 {
                return f64::INFINITY;
            }
            let bucket = known.value_at_quantile((rank - 0.5) / known.len() as f64);
            known.median_equivalent(bucket) as f64 / 1e9
        };
        let older_than = |quantile| {
            let nanos = latencies.value_at_quantile(quantile);
            share(ages.len() - ages.count_between(0, nanos))
        };
        let lost_many = 1.0 - share(known.len()) > NEGLIGIBLE;
        AllTasks {
            mean_s: if lost_many { f64::INFINITY } else { known.mean() / 1e9 },
            p50_s: percentile(0.5),
            p95_s: percentile(0.95),
            p99_s: percentile(0.99),
            max_s: percentile(1.0),
            cut_short: older_than(1.0) > NEGLIGIBLE || older_than(0.5) > IN_FLIGHT,
        }
    }
}
