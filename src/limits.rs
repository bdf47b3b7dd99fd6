//! The stated limits. Input past one is refused instead of exhausting time or memory.

pub const SCENARIO_BYTES: u64 = 1 << 20;
/// With its defaults and its indentation, a scenario in `summary.json` is many times as long.
pub const SUMMARY_BYTES: u64 = 128 << 20;
pub const WORKLOADS: usize = 256;
/// The main pool and the further ones.
pub const POOLS: usize = 64;
pub const CORES: u32 = 4096;
pub const THREADS: u32 = 1_000_000;
pub const USERS: u32 = 1_000_000;
pub const STEP_DEPTH: usize = 16;
/// Children and further descendants of one task.
pub const DESCENDANTS: u32 = 1_000_000;
/// Tasks and children in memory at once, and so also the largest burst.
pub const LIVE_TASKS: u32 = 16_000_000;
/// Tasks and children expected in one run.
pub const TASKS: u64 = 1_000_000_000;
/// Rows of `tasks.csv`, which are kept in memory.
pub const TASK_RECORDS: u64 = 20_000_000;
/// Steps of threads in `trace.json`, and the values of its counters. Together they take up to 100 MB.
pub const TRACE_SLICES: usize = 300_000;
pub const TRACE_COUNTS: usize = 100_000;
pub const RETRIES: u32 = 100;
pub const TIMELINE_ROWS: u64 = 5_000_000;
/// Those that one policy logs.
pub const SERIES: usize = 16;
pub const RUNS: u32 = 100_000;
/// Timeline rows of all the replications that are held at once.
pub const REPLICATED_ROWS: u64 = 50_000_000;
/// The default of `sim real --thread-cap`.
pub const REAL_THREADS: u32 = 2000;
/// Arrivals and durations that are drawn ahead for a .NET or Java harness.
pub const PLAN_NUMBERS: u64 = 20_000_000;
pub const SPEEDS: std::ops::RangeInclusive<f64> = 0.01..=10_000.0;
pub const LOG_BYTES: u64 = 16 << 30;
/// Logs shrink 10 to 50 times. A gzip may expand this many times, or to this size if that is more.
pub const GZIP_FACTOR: u64 = 200;
pub const GZIP_FREE_BYTES: u64 = 64 << 20;
/// Spans in a file of traces.
pub const SPANS: usize = 10_000_000;
/// Keys that one fit varies.
pub const FREE_KEYS: usize = 6;
/// One line of a log or of a file of measurements.
pub const LINE_BYTES: u64 = 1 << 20;
/// Requests in one log, and tasks in its replay.
pub const LOG_ROWS: usize = 50_000_000;
/// A file given to `--observed`.
pub const OBSERVED_BYTES: u64 = 1 << 30;
/// Scenarios times contenders in one comparison.
pub const COMPARED: usize = 256;
/// Scenarios times policies in one arena.
pub const ARENA: usize = 4096;
pub const SWEEP_POINTS: usize = 100_000;
pub const SWEEP_RUNS: u64 = 10_000_000;
