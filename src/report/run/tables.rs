//! The tables that a run prints.

use crate::Model;
use crate::experiment::Replications;
use crate::metrics::{Curve, Metric};
use crate::report::format::{self, count, exact};

/// Shown only where they are not zero.
pub const RARE: [&str; 7] =
    ["rejected", "failed", "timed_out", "cancelled", "unfinished", "retries", "cpu_percent"];
/// Left to `summary.json`.
const MINOR: [&str; 4] = ["latency_p95_s", "thread_seconds", "threads_started", "duration_s"];

/// The pool and the machine in a few words: `dotnet 10, min_threads 8, on 8 cores`.
pub fn setting(model: &Model) -> String {
    let pool = &model.resolved["pool"];
    let size = ["min_threads", "threads"]
        .iter()
        .find_map(|key| Some(format!(", {key} {}", pool.get(key)?)));
    let cores = count(model.scenario.machine.cores.into(), "core");
    format!("{}{}, on {cores}", policy(model), size.unwrap_or_default())
}

/// The policy with its version, if it has one: `dotnet 10`.
pub fn policy(model: &Model) -> String {
    let version = model.resolved["pool"].get("version").map(|version| format!(" {version}"));
    format!("{}{}", model.policy_name(), version.unwrap_or_default())
}

/// The totals, overall and for each workload, with intervals if there are several runs.
pub fn totals(runs: &Replications, width: usize) -> String {
    const MOST_WORKLOAD_COLUMNS: usize = 6;
    let several = runs.runs().len() > 1;
    let workloads = &runs.first().summary.workloads;
    let workloads = &workloads[..if (2..=MOST_WORKLOAD_COLUMNS).contains(&workloads.len()) {
        workloads.len()
    } else {
        0
    }];
    let mut header = vec!["", if several { "median" } else { "total" }];
    header.extend(several.then_some("mean's 95% interval"));
    header.extend(workloads.iter().map(|(name, _)| name.as_str()));

    let mut rows = Vec::new();
    for metric in Metric::ALL.into_iter().filter(|metric| !MINOR.contains(&metric.name)) {
        let estimate = runs.estimate(|summary| metric.of(summary));
        if RARE.contains(&metric.name) && estimate.is_none_or(|estimate| estimate.mean == 0.0) {
            continue;
        }
        let show = |value| format::metric(metric, value);
        let mut row = vec![metric.label(), show(estimate.map(|estimate| estimate.median))];
        if several {
            let interval = estimate.map(|e| format!("{} to {}", show(e.low), show(e.high)));
            row.push(interval.unwrap_or_default());
        }
        for index in (0..workloads.len()).filter(|_| metric.is_per_workload()) {
            let estimate = runs.estimate(|summary| metric.of_workload(&summary.workloads[index].1));
            row.push(show(estimate.map(|estimate| estimate.median)));
        }
        rows.push(row);
    }
    format::table(&header, &rows, width)
}

/// The classic monitor loop's output, a line for each sample.
pub fn classic(runs: &Replications) -> impl Iterator<Item = String> {
    let line = |time: &str, [threads, running, pending]: [String; 3]| {
        format!("{time:>4} | {threads:>7} | {running:>7} | {pending:>7}")
    };
    let header = line("Time", ["Threads", "Running", "Pending"].map(String::from));
    std::iter::once(header).chain(runs.times().enumerate().map(move |(row, time)| {
        let median = |curve: Curve| {
            runs.spread(row, |sample| Some(curve.of(sample))).map(|spread| spread.median)
        };
        line(&time.as_secs_f64().to_string(), Curve::ALL.map(|curve| exact(median(curve))))
    }))
}
