//! The stated limits. Input past one is refused instead of exhausting time or memory.
//!
//! `docs/reference.md` has a table for each group whose heading begins with "In", made from these comments.

use crate::{Diagnostic, Time};

// In a scenario

/// Its file.
pub const SCENARIO_BYTES: u64 = 1 << 20;
/// A `summary.json`, in which a scenario is many times as long.
pub const SUMMARY_BYTES: u64 = 128 << 20;
/// Workloads.
pub const WORKLOADS: usize = 256;
/// Pools, over all services.
pub const POOLS: usize = 64;
/// Replicas of one service.
pub const REPLICAS: u32 = 1000;
/// Pools of all the replicas that can exist at once.
pub const REPLICATED_POOLS: u32 = 4096;
/// Their resources.
pub const REPLICATED_RESOURCES: u32 = 100_000;
/// Cores.
pub const CORES: u32 = 4096;
/// Threads of one pool.
pub const THREADS: u32 = 1_000_000;
/// Users of one workload.
pub const USERS: u32 = 1_000_000;
/// Steps within steps.
pub const STEP_DEPTH: usize = 16;
/// All the children and calls of one task, with their retries.
pub const DESCENDANTS: u32 = 1_000_000;
/// Retries of a task or a call.
pub const RETRIES: u32 = 100;
/// Keys of `[unknown]`.
pub const UNKNOWN_KEYS: usize = 64;
/// Percentiles of one distribution.
pub const PERCENTILES: usize = 1000;

// In a run

/// Tasks and children that are live at once, which take about 2 GB.
pub const LIVE_TASKS: u32 = 16_000_000;
/// Tasks and children in all.
pub const TASKS: u64 = 1_000_000_000;
/// Rows of the timeline, over all pools.
pub const TIMELINE_ROWS: u64 = 5_000_000;
/// Those rows over all of `--runs`.
pub const REPLICATED_ROWS: u64 = 20_000_000;
/// Rows of `tasks.csv`.
pub const TASK_RECORDS: u64 = 20_000_000;
/// Series that a policy logs.
pub const SERIES: usize = 16;

// In your evidence

/// A log.
pub const LOG_BYTES: u64 = 16 << 30;
/// Its requests, after `multiply`.
pub const LOG_ROWS: usize = 50_000_000;
/// One line.
pub const LINE_BYTES: u64 = 1 << 20;
/// Spans of traces.
pub const SPANS: usize = 10_000_000;
/// An `--observed` file.
pub const OBSERVED_BYTES: u64 = 1 << 30;
/// Configuration, or the text of an error.
pub const CONFIGURATION_BYTES: u64 = 1 << 20;
/// A thread dump.
pub const THREAD_DUMP_BYTES: u64 = 256 << 20;
/// Files for one draft.
pub const EVIDENCE_FILES: usize = 256;
/// How many times a gzipped file may expand.
pub const GZIP_FACTOR: u64 = 200;
/// The size to which it may expand in any case.
pub const GZIP_FREE_BYTES: u64 = 64 << 20;

// In a command

/// `--runs`.
pub const RUNS: u32 = 100_000;
/// Pairs of a scenario and a contender in `sim compare`.
pub const COMPARED: usize = 256;
/// Pairs of a scenario and a policy in `sim arena`.
pub const ARENA: usize = 4096;
/// Points of a sweep.
pub const SWEEP_POINTS: usize = 100_000;
/// Its runs.
pub const SWEEP_RUNS: u64 = 10_000_000;
/// Free keys of a fit.
pub const FREE_KEYS: usize = 6;
/// Arrivals and durations that `sim real` draws ahead for a runtime.
pub const PLAN_NUMBERS: u64 = 20_000_000;

// Bounds that refuse no input, or that a flag changes

/// Steps of threads in `trace.json`. With its counters, they take up to 100 MB.
pub const TRACE_SLICES: usize = 300_000;
/// Values of those counters.
pub const TRACE_COUNTS: usize = 100_000;
/// Kinds of item that a policy can tell apart.
pub const KINDS: usize = 64;
/// The default of `sim real --thread-cap`.
pub const REAL_THREADS: u32 = 2000;
/// Of `sim real --speed`.
pub const SPEEDS: std::ops::RangeInclusive<f64> = 0.01..=10_000.0;

/// What only the run itself could show to be too much.
#[derive(Clone)]
pub enum Excess {
    Threads,
    LiveTasks,
    Memory { live_tasks: usize },
    TimelineRows,
    ClockStands { workload: String },
    Turns { workload: String },
    Policy(Diagnostic),
}

impl Excess {
    pub fn diagnose(&self, scenario: &str, at: Time) -> Diagnostic {
        let fewer = "lower the arrivals or the `fork` counts, shorten the run, or give the pool more threads";
        let (cause, remedy) = match self {
            Self::Policy(failure) => return failure.clone(),
            Self::Threads => (
                format!("the pool passed the limit of {THREADS} threads"),
                "use a policy with `max_threads`, or lighten the load",
            ),
            Self::LiveTasks => (
                format!("tasks and their children passed the limit of {LIVE_TASKS} live at once"),
                fewer,
            ),
            Self::Memory { live_tasks } => (
                format!("{live_tasks} tasks had piled up, and there was no memory for more"),
                fewer,
            ),
            Self::TimelineRows => (
                format!(
                    "the timeline reached the limit of {TIMELINE_ROWS} rows before the work ended"
                ),
                "raise `sample_interval`, or give the scenario a `duration`",
            ),
            Self::ClockStands { workload } => (
                format!(
                    "the users of `{workload}` take turns that last no time, so the run would never advance"
                ),
                "give `think` a duration, or keep the `slow` factors above 0",
            ),
            Self::Turns { workload } => (
                format!(
                    "the users of `{workload}` come back so fast that they would pass the limit of {TASKS} tasks"
                ),
                "give `think` a duration (else a rejected user is back in 1 ms), or shorten the run",
            ),
        };
        Diagnostic::input(format!("{scenario}: at {:.3} s, {cause}", at.as_secs_f64()), remedy)
    }
}
