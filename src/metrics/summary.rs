//! The totals of a run, and the names under which they are reported.

use crate::error::suggest;
use crate::{Error, Result};

/// How a task ended, as its caller sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Completed,
    Rejected,
    Failed,
    TimedOut,
    Cancelled,
    Unfinished,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        ["completed", "rejected", "failed", "timed_out", "cancelled", "unfinished"][self as usize]
    }
}

/// What became of the tasks of one workload, or of all foreground workloads. The six outcomes add
/// up to `submitted`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Totals {
    /// Tasks that arrived. A retry is not another task.
    pub submitted: u64,
    /// Tasks that succeeded while their caller still waited.
    pub completed: u64,
    /// Tasks that the pool refused or discarded.
    pub rejected: u64,
    /// Tasks that ended in an error.
    pub failed: u64,
    /// Tasks whose caller gave up.
    pub timed_out: u64,
    /// Tasks cut off by a shutdown.
    pub cancelled: u64,
    /// Tasks without an outcome when the run ended.
    pub unfinished: u64,
    /// Attempts after the first.
    pub retries: u64,
    /// Completed tasks a second.
    pub goodput_per_s: f64,
    /// When the last completed task ended.
    pub last_finish_s: Option<f64>,
    /// Mean time from first arrival to the end, over completed tasks.
    pub latency_mean_s: Option<f64>,
    /// The median of that time.
    pub latency_p50_s: Option<f64>,
    /// Its 95th percentile.
    pub latency_p95_s: Option<f64>,
    /// Its 99th percentile.
    pub latency_p99_s: Option<f64>,
    /// Its maximum.
    pub latency_max_s: Option<f64>,
    /// Mean time from arrival until a thread first took the task.
    pub queue_wait_mean_s: Option<f64>,
    /// `None` if no task arrived.
    pub(crate) all: Option<AllTasks>,
}

/// Latency over all tasks, which a pool cannot improve by dropping its slow ones: a lost task counts
/// as infinitely slow, and an unfinished one at its age when the run ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AllTasks {
    /// Infinite if more than 1% of the tasks were lost. Fewer are left out.
    pub mean_s: f64,
    pub p50_s: f64,
    pub p95_s: f64,
    pub p99_s: f64,
    pub max_s: f64,
    /// The run ended on a backlog, not merely with tasks in flight, so these are lower bounds.
    pub cut_short: bool,
}

impl AllTasks {
    pub(super) fn all_completed(totals: &Totals) -> Option<Self> {
        Some(Self {
            mean_s: totals.latency_mean_s?,
            p50_s: totals.latency_p50_s?,
            p95_s: totals.latency_p95_s?,
            p99_s: totals.latency_p99_s?,
            max_s: totals.latency_max_s?,
            cut_short: false,
        })
    }
}

/// The totals of one run.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Summary {
    /// All foreground tasks.
    pub totals: Totals,
    /// Each foreground workload, by name.
    pub workloads: Vec<(String, Totals)>,
    /// The length of the run.
    pub duration_s: f64,
    /// The most threads at any moment.
    pub peak_threads: u32,
    /// The time-weighted mean of the thread count.
    pub mean_threads: f64,
    /// The thread count summed over time.
    pub thread_seconds: f64,
    /// Threads created.
    pub threads_started: u64,
    /// The cores' mean load.
    pub cpu_percent: f64,
    /// Whether some tasks could never have finished.
    pub deadlocked: bool,
}

/// One number of a [`Summary`], under its name in `summary.json`.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    pub name: &'static str,
    source: Source,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Tasks(fn(&Totals) -> Option<f64>),
    Pool(fn(&Summary) -> f64),
}

impl Metric {
    pub const ALL: [Self; 22] = [
        Self::tasks("submitted", |totals| Some(totals.submitted as f64)),
        Self::tasks("completed", |totals| Some(totals.completed as f64)),
        Self::tasks("rejected", |totals| Some(totals.rejected as f64)),
        Self::tasks("failed", |totals| Some(totals.failed as f64)),
        Self::tasks("timed_out", |totals| Some(totals.timed_out as f64)),
        Self::tasks("cancelled", |totals| Some(totals.cancelled as f64)),
        Self::tasks("unfinished", |totals| Some(totals.unfinished as f64)),
        Self::tasks("retries", |totals| Some(totals.retries as f64)),
        Self::tasks("goodput_per_s", |totals| Some(totals.goodput_per_s)),
        Self::tasks("last_finish_s", |totals| totals.last_finish_s),
        Self::tasks("latency_mean_s", |totals| totals.latency_mean_s),
        Self::tasks("latency_p50_s", |totals| totals.latency_p50_s),
        Self::tasks("latency_p95_s", |totals| totals.latency_p95_s),
        Self::tasks("latency_p99_s", |totals| totals.latency_p99_s),
        Self::tasks("latency_max_s", |totals| totals.latency_max_s),
        Self::tasks("queue_wait_mean_s", |totals| totals.queue_wait_mean_s),
        Self::pool("peak_threads", |summary| summary.peak_threads.into()),
        Self::pool("mean_threads", |summary| summary.mean_threads),
        Self::pool("thread_seconds", |summary| summary.thread_seconds),
        Self::pool("threads_started", |summary| summary.threads_started as f64),
        Self::pool("cpu_percent", |summary| summary.cpu_percent),
        Self::pool("duration_s", |summary| summary.duration_s),
    ];

    /// What experiments report besides [`Metric::ALL`]. See [`AllTasks`].
    const OVER_ALL_TASKS: [Self; 6] = [
        Self::tasks("all_latency_mean_s", |totals| Some(totals.all?.mean_s)),
        Self::tasks("all_latency_p50_s", |totals| Some(totals.all?.p50_s)),
        Self::tasks("all_latency_p95_s", |totals| Some(totals.all?.p95_s)),
        Self::tasks("all_latency_p99_s", |totals| Some(totals.all?.p99_s)),
        Self::tasks("all_latency_max_s", |totals| Some(totals.all?.max_s)),
        Self::tasks("incomplete_percent", |totals| {
            let incomplete = totals.submitted - totals.completed;
            Some(100.0 * incomplete as f64 / totals.submitted.max(1) as f64)
        }),
    ];

    /// [`Metric::ALL`], then the metrics over all tasks.
    pub fn every() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().chain(Self::OVER_ALL_TASKS)
    }

    /// The metric with a name that is written in this crate.
    pub fn known(name: &'static str) -> Self {
        Self::named(name).expect("the name is a metric's")
    }

    /// For a latency of completed tasks, the same over all tasks.
    pub fn over_all_tasks(self) -> Self {
        let twin = |metric: &Self| metric.name.strip_prefix("all_") == Some(self.name);
        Self::OVER_ALL_TASKS.into_iter().find(twin).unwrap_or(self)
    }

    const fn tasks(name: &'static str, get: fn(&Totals) -> Option<f64>) -> Self {
        Self { name, source: Source::Tasks(get) }
    }

    const fn pool(name: &'static str, get: fn(&Summary) -> f64) -> Self {
        Self { name, source: Source::Pool(get) }
    }

    /// The metric with this name. It may go without its unit, `_s` or `_per_s`.
    pub fn named(name: &str) -> Result<Self> {
        let matches =
            |metric: &Self| matches!(metric.name.strip_prefix(name), Some("" | "_s" | "_per_s"));
        Self::every().find(matches).ok_or_else(|| {
            let names: Vec<&str> = Self::every().map(|metric| metric.name).collect();
            Error::input(format!("unknown metric `{name}`"), suggest(name, &names))
        })
    }

    /// The name as people read it, without the unit of a time.
    pub fn label(&self) -> String {
        let name = if self.is_time() { &self.name[..self.name.len() - 2] } else { self.name };
        name.replace("_per_s", " a second").replace('_', " ")
    }

    /// Whether it is a length of time, in seconds.
    pub fn is_time(&self) -> bool {
        self.name.ends_with("_s") && !self.name.ends_with("_per_s")
    }

    /// Whether each workload has its own.
    pub fn is_per_workload(&self) -> bool {
        matches!(self.source, Source::Tasks(_))
    }

    pub fn of(&self, summary: &Summary) -> Option<f64> {
        match self.source {
            Source::Tasks(get) => get(&summary.totals),
            Source::Pool(get) => Some(get(summary)),
        }
    }

    pub fn of_workload(&self, totals: &Totals) -> Option<f64> {
        match self.source {
            Source::Tasks(get) => get(totals),
            Source::Pool(_) => None,
        }
    }
}
