//! `compare.png`.

use super::tables::{SHOWN, typical};
use super::{Report, Section};
use crate::experiment::Entry;
use crate::metrics::Metric;
use crate::report::chart::{Bar, BarGroup, BarRow, Bars};

const CHARTED: [Metric; 4] =
    [Metric::ALL_P99, Metric::GOODPUT, Metric::PEAK_THREADS, Metric::THREAD_SECONDS];

impl Report<'_> {
    pub fn chart(&self) -> Bars {
        let columns = || SHOWN.into_iter().filter(|(metric, _)| CHARTED.contains(metric));
        let row = |entry: &Entry| BarRow {
            name: entry.name.clone(),
            colour: self.colour(entry),
            bars: columns().map(|(metric, _)| bar(entry, metric)).collect(),
        };
        let several = self.sections.len() > 1;
        let group = |section: &Section<'_>| BarGroup {
            heading: if several { section.name.to_owned() } else { String::new() },
            rows: section.comparison.entries.iter().map(row).collect(),
        };
        let lead = if several {
            "Each scenario has its own scales."
        } else {
            &self.sections[0].verdict[0]
        };
        Bars {
            title: self.title.clone(),
            subtitle: format!(
                "{lead} Means of {}, with 95% intervals; where runs are far apart, medians with ranges. Latency covers all tasks.",
                self.runs
            ),
            columns: columns().map(|(_, heading)| heading.to_owned()).collect(),
            groups: self.sections.iter().map(group).collect(),
        }
    }
}

fn bar(entry: &Entry, metric: Metric) -> Bar {
    if metric.is_time() && entry.trials.deadlocked_runs() > 0 {
        return Bar { value: f64::INFINITY, interval: None, text: "deadlock".to_owned() };
    }
    let (value, interval) = match entry.trials.estimate(metric) {
        Some(e) if entry.mean_misleads(metric) => {
            (e.median, Some((e.min, e.max)).filter(|_| e.max.is_finite()))
        }
        Some(e) => (e.mean, e.low.zip(e.high)),
        None => (0.0, None),
    };
    Bar { value, interval, text: typical(entry, metric) }
}
