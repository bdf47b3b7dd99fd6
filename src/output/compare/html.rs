//! `report.html`: one file that needs no network. The template escapes all text, and the charts'
//! data travels in an attribute, so nothing that a user wrote is ever inside a script.

use std::io::{Result, Write};

use askama::Template;
use serde_json::{Value, json};

use crate::Sample;
use crate::experiment::Entry;
use crate::metrics::Metric;
use crate::report::compare::{METHOD, Report, Section};
use crate::report::format::plain;

/// Of each curve. Longer timelines keep the peak of each stretch.
const MOST_POINTS: usize = 1000;

#[derive(Template)]
#[template(path = "report.html", config = "src/output/compare/page/askama.toml")]
struct Page<'a> {
    report: &'a Report<'a>,
}

pub fn write(file: &mut dyn Write, report: &Report<'_>) -> Result<()> {
    let page = Page { report }.render().map_err(askama::Error::into_io_error)?;
    page.lines().try_for_each(|line| writeln!(file, "{}", plain(line)))
}

impl Page<'_> {
    const METHOD: &'static str = METHOD;
    const VERSION: &'static str = env!("CARGO_PKG_VERSION");
    const UPLOT_LICENCE: &'static str = include_str!("vendor/uPlot.LICENSE");
    const STYLES: [&'static str; 2] =
        [include_str!("vendor/uPlot.min.css"), include_str!("page/report.css")];
    const SCRIPTS: [&'static str; 2] =
        [include_str!("vendor/uPlot.iife.min.js"), include_str!("page/report.js")];

    fn chart_data(&self, section: &Section<'_>) -> Value {
        let entries = &section.comparison.entries;
        let longest = entries.iter().map(|entry| entry.example.timeline.len()).max().unwrap_or(0);
        let stride = longest.div_ceil(MOST_POINTS).max(1);
        let pool = |entry: &Entry| {
            let stretches = || entry.example.timeline.chunks(stride);
            let curve = |value: fn(&Sample) -> Option<f64>| -> Value {
                let peak = |rows: &[Sample]| rows.iter().filter_map(value).reduce(f64::max);
                stretches().map(|rows| short(peak(rows))).collect()
            };
            let colour = self.report.colour(entry);
            json!({
                "name": plain(&entry.name),
                "colour": format!("rgb({},{},{})", colour.0, colour.1, colour.2),
                "p99": short(entry.trials.mean(Metric::ALL_P99)),
                "cost": short(entry.trials.mean(Metric::THREAD_SECONDS)),
                "time": stretches().map(|rows| rows[0].time.as_secs_f64()).collect::<Value>(),
                "threads": curve(|sample| Some(sample.threads.into())),
                "pending": curve(|sample| Some(sample.pending.into())),
                "latency": curve(|sample| sample.latency_mean_s.map(f64::from)),
            })
        };
        entries.iter().map(pool).collect()
    }
}

/// A count in full, and anything else to three digits, to keep the page small.
fn short(value: Option<f64>) -> Value {
    match value {
        Some(count) if count.fract() == 0.0 => json!(count as u64),
        _ => json!(value.and_then(|value| format!("{value:.2e}").parse::<f64>().ok())),
    }
}
