//! `compare.png`.

use super::tables::{SHOWN, mean};
use super::{Report, Section};
use crate::experiment::Entry;
use crate::metrics::Metric;
use crate::report::chart::{Bar, BarGroup, BarRow, Bars};

const CHARTED: [&str; 4] = ["all_latency_p99_s", "goodput_per_s", "peak_threads", "thread_seconds"];

pub fn bars(report: &Report<'_>) -> Bars {
    let columns = || SHOWN.into_iter().filter(|(name, _)| CHARTED.contains(name));
    let row = |entry: &Entry| BarRow {
        name: entry.name.clone(),
        colour: report.colour(entry),
        bars: columns().map(|(name, _)| bar(entry, Metric::known(name))).collect(),
    };
    let several = report.sections.len() > 1;
    let group = |section: &Section<'_>| BarGroup {
        heading: if several { section.name.to_owned() } else { String::new() },
        rows: section.comparison.entries.iter().map(row).collect(),
    };
    let lead =
        if several { "Each scenario has its own scales." } else { &report.sections[0].verdict[0] };
    Bars {
        title: report.title.clone(),
        subtitle: format!(
            "{lead} Means of {}, with 95% intervals. Latency covers all tasks.",
            report.runs
        ),
        columns: columns().map(|(_, heading)| heading.to_owned()).collect(),
        groups: report.sections.iter().map(group).collect(),
    }
}

fn bar(entry: &Entry, metric: Metric) -> Bar {
    if metric.is_time() && entry.trials.deadlocked_runs() > 0 {
        return Bar { value: f64::INFINITY, interval: None, text: "deadlock".to_owned() };
    }
    let estimate = entry.trials.estimate(metric);
    Bar {
        value: estimate.map_or(0.0, |estimate| estimate.mean),
        interval: estimate.and_then(|estimate| estimate.low.zip(estimate.high)),
        text: mean(entry, metric),
    }
}
