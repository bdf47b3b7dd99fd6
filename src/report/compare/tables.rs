//! The tables of a comparison, as text.

use std::cmp::Ordering;

use crate::Estimate;
use crate::experiment::{Comparison, Entry, Overall};
use crate::metrics::Metric;
use crate::report::format::{self, number};

/// The metrics shown, with their headings.
pub const SHOWN: [(Metric, &str); 7] = [
    (Metric::ALL_P50, "p50 latency"),
    (Metric::ALL_P99, "p99 latency"),
    (Metric::QUEUE_WAIT, "queue wait"),
    (Metric::GOODPUT, "goodput a second"),
    (Metric::INCOMPLETE, "% not completed"),
    (Metric::PEAK_THREADS, "peak threads"),
    (Metric::THREAD_SECONDS, "thread-seconds"),
];

pub struct Table {
    pub header: Vec<&'static str>,
    pub rows: Vec<Vec<String>>,
}

/// From the best down.
pub fn results(comparison: &Comparison) -> Table {
    let row = |(rank, entry): (usize, &Entry)| {
        let cells = metrics().map(|metric| match entry.trials.estimate(metric) {
            Some(Estimate { min, max, .. }) if entry.mean_misleads(metric) => {
                let [min, max] = [min, max].map(|end| format::metric(metric, Some(end)));
                format!("{} ({min} to {max})", typical(entry, metric))
            }
            estimate => typical(entry, metric) + &margin(metric, estimate),
        });
        [entry.name.clone(), rank.to_string()].into_iter().chain(cells).collect()
    };
    let header = ["", "rank"].into_iter().chain(SHOWN.map(|(_, heading)| heading)).collect();
    Table { header, rows: comparison.ranked().into_iter().map(row).collect() }
}

pub fn differences(comparison: &Comparison) -> Table {
    let row = |entry: &Entry| {
        let cell = |metric| match entry.difference(comparison.baseline(), metric) {
            Some(difference) if difference.is_clear => {
                let mean = difference.estimate.mean;
                let sign = if mean > 0.0 { "+" } else { "" };
                let margin = margin(metric, Some(difference.estimate));
                format!("{sign}{}{margin}", format::metric(metric, Some(mean)))
            }
            Some(_) => "no clear difference".to_owned(),
            None => "-".to_owned(),
        };
        std::iter::once(entry.name.clone()).chain(metrics().map(cell)).collect()
    };
    let header = std::iter::once("").chain(SHOWN.map(|(_, heading)| heading)).collect();
    Table { header, rows: comparison.entries[1..].iter().map(row).collect() }
}

pub fn overall(all: &[Overall<'_>]) -> Table {
    let compared = || SHOWN.into_iter().filter(|(metric, _)| *metric != Metric::INCOMPLETE);
    let row = |overall: &Overall<'_>| {
        let counts = [Ordering::Less, Ordering::Equal, Ordering::Greater]
            .map(|order| overall.count(order).to_string());
        let ratios = compared().map(|(metric, _)| {
            overall.ratio(metric).map_or("-".to_owned(), |r| format!("×{}", number(r)))
        });
        std::iter::once(overall.name.to_owned()).chain(counts).chain(ratios).collect()
    };
    let counts = ["", "better in", "unclear in", "worse in"];
    let header = counts.into_iter().chain(compared().map(|(_, heading)| heading)).collect();
    Table { header, rows: all.iter().map(row).collect() }
}

/// The mean over the runs, or the median where that would mislead. A mere lower bound is marked.
pub fn typical(entry: &Entry, metric: Metric) -> String {
    let pick = |e: Estimate| if entry.mean_misleads(metric) { e.median } else { e.mean };
    let value = entry.trials.estimate(metric).map(pick);
    format::metric_or_bound(metric, value, entry.trials.cut_short())
}

/// Left out where it is too small to show in the figure's three digits.
fn margin(metric: Metric, estimate: Option<Estimate>) -> String {
    let margin = estimate.and_then(|e| Some(e.high? - e.mean).filter(|m| *m > 5e-4 * e.mean.abs()));
    margin.map_or(String::new(), |margin| {
        let two_digits = format!("{margin:.1e}").parse().ok();
        format!(" ±{}", format::metric(metric, two_digits))
    })
}

fn metrics() -> impl Iterator<Item = Metric> {
    SHOWN.into_iter().map(|(metric, _)| metric)
}
