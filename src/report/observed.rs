//! A user's measurements, laid over a simulated run.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::chart::{Figure, INK, PURPLE, Series};
use super::format::{count, number, seconds};
use super::run::charts;
use crate::Model;
use crate::diagnostic::Result;
use crate::experiment::Replications;
use crate::logs::{Measured, Measurements, Remarks, Spelling};
use crate::metrics::{Curve, mean_distance};

/// What the user says about a file of measurements.
pub struct Reading {
    pub spelling: Spelling,
    /// Seconds by which to move the measurements later.
    pub shift_s: f64,
    /// For each of [`Curve::ALL`], the level before the first of its differences.
    pub starts: [Option<u32>; 3],
}

/// Measured levels on the run's clock.
pub struct Observed {
    name: String,
    curves: Vec<(Curve, Vec<(f64, f64)>)>,
    /// The time in the run of the first measurement.
    start_s: f64,
    pub remarks: Remarks,
}

impl Observed {
    pub fn read(path: &Path, reading: &Reading, model: &Model) -> Result<Self> {
        let measurements = Measurements::read(path, reading.spelling)?;
        let (aligned_s, how) = align(&measurements, model);
        let (name, start_s) = (path.display().to_string(), aligned_s + reading.shift_s);
        let mut notes = vec![format!(
            "{name}: {how} The first sample is at {} in the run; --observed-shift moves it.",
            seconds(start_s)
        )];
        let (mut curves, mut warnings) = (Vec::new(), measurements.warnings);
        for (index, measured) in measurements.curves.into_iter().enumerate() {
            let (curve, start) = (Curve::ALL[index], reading.starts[index]);
            if start.is_some() && !measured.holds_differences {
                let flag = format!("--observed-start-{}", curve.name());
                warnings
                    .push(format!("{flag} has no effect: {name} holds no differences of that."));
            }
            if measured.points.is_empty() {
                continue;
            }
            notes.push(format!("Samples of {}: {}.", curve.name(), regularity(&measured.points)));
            let (points, warning) = levels(measured, curve, start);
            warnings.extend(warning.map(|warning| format!("{name} {warning}")));
            curves
                .push((curve, points.into_iter().map(|(t, level)| (t + start_s, level)).collect()));
        }
        let remarks = Remarks { notes: vec![notes.join(" ")], warnings };
        Ok(Self { name, curves, start_s, remarks })
    }

    /// A sentence for each curve, with its error.
    pub fn sentences(&self, runs: &Replications) -> Vec<String> {
        let end_s = end_s(runs);
        let sentence = |(curve, points): &(Curve, Vec<(f64, f64)>)| {
            let (name, predicted) = (curve.name(), predicted(runs, *curve));
            let Some(error) = mean_distance(&predicted, points) else {
                return format!(
                    "No error for {name}: it was observed from {} to {}, and the run covers 0 s to \
                     {}. Line them up with --observed-shift.",
                    seconds(points[0].0),
                    seconds(points[points.len() - 1].0),
                    seconds(end_s)
                );
            };
            let shared: Vec<_> = within(points, end_s).collect();
            let peak =
                |points: &[(f64, f64)]| points.iter().map(|point| point.1).fold(0.0, f64::max);
            format!(
                "Observed {name}: mean error {:.1}% of the peak, over the {} of {} within the run. \
                 The peak is {} observed and {} simulated.",
                100.0 * error,
                number(shared.len() as f64),
                count(points.len() as f64, "sample"),
                number(peak(&shared)),
                number(peak(&predicted))
            )
        };
        self.curves.iter().map(sentence).collect()
    }

    /// The value of `observed` in `summary.json`.
    pub fn to_json(&self, runs: &Replications) -> Value {
        let error = |(curve, points): &(Curve, Vec<(f64, f64)>)| {
            (curve.name().to_owned(), json!(mean_distance(&predicted(runs, *curve), points)))
        };
        json!({
            "file": self.name,
            "start_s": self.start_s,
            "errors": self.curves.iter().map(error).collect::<Map<_, _>>(),
            "notes": self.remarks.notes,
            "warnings": self.remarks.warnings,
        })
    }

    /// Draws the measurements on the timeline of a run.
    pub fn add_to(&self, figure: &mut Figure, runs: &Replications) {
        for (curve, points) in &self.curves {
            // A real pool that took somewhat longer than the run is worth seeing; hours more are not.
            let points = within(points, 1.5 * end_s(runs));
            let label = format!("Observed {}", curve.name());
            let (panel, series) = match curve {
                Curve::Threads => (0, Series::dashed(&label, INK, points)),
                Curve::Running => (0, Series::thin_line(&label, PURPLE, points)),
                Curve::Pending => (1, Series::dashed(&label, INK, points)),
            };
            figure.panels[panel].series.push(series);
        }
    }
}

/// The time in the run of the first measurement, and how that was found.
fn align(measurements: &Measurements, model: &Model) -> (f64, &'static str) {
    let origin = measurements.origin;
    if measurements.is_relative {
        return (origin.nanos as f64 / 1e9, "Its times count from the start of the run.");
    }
    let ends = measurements.curves.iter().filter_map(|curve| curve.points.last());
    let length_s = ends.map(|point| point.0).fold(0.0, f64::max);
    let mut by_clock = model.scenario.workloads.iter().filter_map(|workload| {
        let since_log = origin.since(workload.arrivals.replay()?.origin) as f64 / 1e9;
        Some(workload.arrivals.start.as_secs_f64() + since_log)
    });
    let overlapping = -length_s..=model.scenario.horizon().as_secs_f64();
    match by_clock.clone().find(|start_s| overlapping.contains(start_s)) {
        Some(start_s) => (start_s, "It is lined up with the replayed log by their clocks."),
        None if by_clock.next().is_some() => {
            (0.0, "Its clock does not overlap the replayed log's, perhaps for a time zone.")
        }
        None => (0.0, "It is taken to start with the run."),
    }
}

/// The curve as levels, with a warning if it had to be summed from differences.
fn levels(
    measured: Measured,
    curve: Curve,
    start: Option<u32>,
) -> (Vec<(f64, f64)>, Option<String>) {
    let Measured { mut points, holds_differences } = measured;
    if !holds_differences {
        return (points, None);
    }
    let (mut sum, mut lowest) = (0.0, 0.0f64);
    for point in &mut points {
        sum += point.1;
        (point.1, lowest) = (sum, lowest.min(sum));
    }
    let (name, least) = (curve.name(), lowest.abs());
    let level = start.map_or(least, f64::from);
    points.iter_mut().for_each(|point| point.1 += level);
    let source = match start {
        None => format!("assumed to be {level}, the least possible; give it with"),
        Some(_) if level < least => {
            format!("at least {least}, or it would fall below 0, but {level} by")
        }
        Some(_) => format!("{level}, from"),
    };
    let warning = format!(
        "holds differences of {name}, not levels, as .NET 9 and 10 write them. The starting level \
         is {source} --observed-start-{name}."
    );
    (points, Some(warning))
}

/// The number of samples, with the gaps and repeated times that a starving process leaves.
fn regularity(points: &[(f64, f64)]) -> String {
    let steps = points.windows(2).map(|pair| pair[1].0 - pair[0].0);
    let mut steps: Vec<f64> = steps.filter(|step| *step > 0.0).collect();
    steps.sort_by(f64::total_cmp);
    let gaps = steps.iter().filter(|step| **step > 1.5 * steps[(steps.len() - 1) / 2]).count();
    let repeats = points.len() - 1 - steps.len();
    let flaws = [(gaps, "gap"), (repeats, "repeated time")].into_iter().filter(|flaw| flaw.0 > 0);
    let flaws: Vec<String> = flaws.map(|(times, flaw)| count(times as f64, flaw)).collect();
    let with = if flaws.is_empty() { "" } else { ", with " };
    format!("{}{with}{}", number(points.len() as f64), flaws.join(" and "))
}

fn predicted(runs: &Replications, curve: Curve) -> Vec<(f64, f64)> {
    charts::medians(&runs.curve(|sample| Some(curve.of(sample)))).collect()
}

fn end_s(runs: &Replications) -> f64 {
    runs.times().last().unwrap_or_default().as_secs_f64()
}

fn within(points: &[(f64, f64)], end_s: f64) -> impl Iterator<Item = (f64, f64)> {
    points.iter().copied().filter(move |point| (0.0..=end_s).contains(&point.0))
}
