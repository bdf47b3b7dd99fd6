//! The data files of a run.

use rayon::prelude::*;
use serde_json::{Map, Value, json};

use super::verdict;
use crate::experiment::Replications;
use crate::metrics::{ClimbStep, Curve, Decision, Metric, Outcome, Run, Sample, TaskRecord};
use crate::report::Output;
use crate::report::format::{cell, exact};
use crate::scenario::FORMAT;
use crate::{Estimate, Model, Result, Time};

type Column = (&'static str, fn(&Sample) -> Option<f64>);

const TIMELINE: [Column; 8] = [
    ("threads", |sample| Some(sample.threads.into())),
    ("running", |sample| Some(sample.running.into())),
    ("pending", |sample| Some(sample.pending.into())),
    ("completed", |sample| Some(sample.completed as f64)),
    ("lost", |sample| Some(sample.lost as f64)),
    ("goal", |sample| sample.goal.map(f64::from)),
    ("cpu_percent", |sample| Some(sample.cpu_percent.into())),
    ("latency_mean_s", |sample| sample.latency_mean_s.map(f64::from)),
];

pub fn write_timeline(output: &mut Output, name: &str, runs: &Replications) -> Result<()> {
    let banded: &[Curve] = if runs.runs().len() > 1 { &Curve::ALL } else { &[] };
    let mut header = vec!["time_s".to_owned()];
    header.extend(TIMELINE.map(|(name, _)| name.to_owned()));
    header.extend(
        banded
            .iter()
            .flat_map(|curve| ["low", "high"].map(|end| format!("{}_{end}", curve.name()))),
    );
    let rounded = |value: Option<f64>| exact(value.map(|value| (value * 1e6).round() / 1e6));
    let record = |&(row, time): &(usize, Time)| -> Vec<String> {
        let medians =
            TIMELINE.map(|(_, value)| runs.spread(row, value).map(|spread| spread.median));
        let bands = banded
            .iter()
            .filter_map(move |curve| runs.spread(row, |sample| Some(curve.of(sample))));
        let ends = bands.flat_map(|spread| [Some(spread.low), Some(spread.high)]);
        std::iter::once(seconds(time)).chain(medians.into_iter().chain(ends).map(rounded)).collect()
    };
    // Each row sorts all the runs. Batches share that among the cores, and keep the memory small.
    let mut rows = runs.times().enumerate();
    let batches = std::iter::from_fn(|| {
        let batch: Vec<_> = rows.by_ref().take(1024).collect();
        (!batch.is_empty()).then(|| batch.par_iter().map(record).collect::<Vec<_>>())
    });
    output.csv(name, &header, batches.flatten())
}

pub fn write_decisions(output: &mut Output, name: &str, run: &Run) -> Result<()> {
    let row = |decision: &Decision| {
        let Decision { time, reason, change, threads, goal } = *decision;
        [
            seconds(time),
            cell(reason.name()),
            change.to_string(),
            threads.to_string(),
            exact(goal.map(f64::from)),
        ]
    };
    output.csv(
        name,
        &["time_s", "reason", "change", "threads", "goal"],
        run.decisions.iter().map(row),
    )
}

pub fn write_climb(output: &mut Output, name: &str, run: &Run) -> Result<()> {
    if run.climb.is_empty() {
        return Ok(());
    }
    let header = [
        "time_s",
        "goal",
        "throughput_per_s",
        "control_setting",
        "wave_magnitude",
        "slope",
        "confidence",
    ];
    let row = |ClimbStep { time, goal, reading: r }: &ClimbStep| {
        [
            time.as_secs_f64(),
            f64::from(*goal),
            r.throughput,
            r.control,
            r.wave_magnitude,
            r.slope,
            r.confidence,
        ]
        .map(|value| value.to_string())
    };
    output.csv(name, &header, run.climb.iter().map(row))
}

pub fn write_tasks(output: &mut Output, name: &str, model: &Model, run: &Run) -> Result<()> {
    if run.tasks.is_empty() {
        return Ok(());
    }
    let header =
        ["workload", "arrived_s", "started_s", "ended_s", "latency_s", "attempts", "outcome"];
    let row = |task: &TaskRecord| {
        let if_ended = |time| if task.outcome == Outcome::Unfinished { Time::NEVER } else { time };
        [
            cell(&model.scenario.workloads[task.workload].name),
            seconds(task.arrived),
            seconds(task.started),
            seconds(if_ended(task.ended)),
            seconds(if_ended(task.ended - task.arrived)),
            task.attempts.to_string(),
            task.outcome.name().to_owned(),
        ]
    };
    output.csv(name, &header, run.tasks.iter().map(row))
}

/// The content of `summary.json`, which a command may add to.
pub fn summary_json(model: &Model, runs: &Replications) -> Map<String, Value> {
    let first = runs.first();
    let mut summary = Map::new();
    let mut put = |key: &str, value: Value| summary.insert(key.to_owned(), value);
    put("format", json!(FORMAT));
    put("sim_version", json!(env!("CARGO_PKG_VERSION")));
    put("seed", json!(first.seed));
    put("runs", json!(runs.runs().len()));
    for (key, value) in
        medians(runs, Metric::ALL.into_iter(), |metric| runs.estimate(|s| metric.of(s)))
    {
        put(&key, value);
    }
    put("deadlocked", json!(2 * runs.deadlocked_runs() >= runs.runs().len()));
    put("deadlocked_runs", json!(runs.deadlocked_runs()));
    put("deadlock", json!(runs.runs().iter().find_map(|run| run.deadlock.as_ref())));
    let workloads = first.summary.workloads.iter().enumerate().map(|(index, (name, _))| {
        let metrics = Metric::ALL.into_iter().filter(Metric::is_per_workload);
        let estimate =
            |metric: Metric| runs.estimate(|s| metric.of_workload(&s.workloads[index].1));
        (name.clone(), Value::Object(medians(runs, metrics, estimate)))
    });
    put("workloads", workloads.collect());
    put("verdict", json!(verdict::sentences(model, first)));
    put("notes", json!(model.notes()));
    put("warnings", json!([model.warnings(), &verdict::warnings(runs)].concat()));
    put("scenario", model.resolved.clone());
    summary
}

/// Each metric's median, and under `intervals` what several runs say about it.
fn medians(
    runs: &Replications,
    metrics: impl Iterator<Item = Metric>,
    estimate: impl Fn(Metric) -> Option<Estimate>,
) -> Map<String, Value> {
    let (mut medians, mut intervals) = (Map::new(), Map::new());
    for metric in metrics {
        let estimate = estimate(metric);
        let median = match estimate.map(|estimate| estimate.median) {
            Some(count) if count.fract() == 0.0 && !metric.name.ends_with("_s") => {
                json!(count as u64)
            }
            other => json!(other),
        };
        medians.insert(metric.name.to_owned(), median);
        intervals.insert(metric.name.to_owned(), json!(estimate));
    }
    if runs.runs().len() > 1 {
        medians.insert("intervals".to_owned(), intervals.into());
    }
    medians
}

fn seconds(time: Time) -> String {
    exact((time != Time::NEVER).then(|| time.as_secs_f64()))
}
