//! A user's measurements, as levels on a run's clock.

use std::path::{Path, PathBuf};

use crate::Model;
use crate::diagnostic::Result;
use crate::logs::{Measured, Measurements, Remarks, Spelling};
use crate::metrics::Curve;
use crate::numbers::{count, number, seconds};

/// What the user says about a file of measurements.
#[derive(Default)]
pub struct Reading {
    pub spelling: Spelling,
    /// Seconds by which to move the measurements later.
    pub shift_s: f64,
    /// For each of [`Curve::ALL`], the level before the first of its differences.
    pub starts: [Option<u32>; 3],
    /// For each of them, the series that the user names.
    pub chosen: [Option<String>; 3],
}

/// Measured levels on the run's clock.
pub struct Observed {
    pub path: PathBuf,
    pub curves: Vec<(Curve, Vec<(f64, f64)>)>,
    /// The time in the run of the first measurement.
    pub start_s: f64,
    pub remarks: Remarks,
}

impl Observed {
    pub fn read(path: &Path, reading: &Reading, model: &Model) -> Result<Self> {
        let measurements = Measurements::read(path, reading.spelling, &reading.chosen)?;
        let (aligned_s, how) = align(&measurements, model);
        let (name, start_s) = (path.display().to_string(), aligned_s + reading.shift_s);
        let mut notes = vec![format!(
            "{name}: {how} The first sample is at {} in the run; --observed-shift moves it.",
            seconds(start_s)
        )];
        notes.extend(measurements.remarks.notes);
        let (mut curves, mut warnings) = (Vec::new(), measurements.remarks.warnings);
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
            notes.push(format!(
                "Samples of {}: {}, from `{}`.",
                curve.name(),
                regularity(&measured.points),
                measured.name
            ));
            let (points, warning) = levels(measured, curve, start);
            warnings.extend(warning.map(|warning| format!("{name} {warning}")));
            curves
                .push((curve, points.into_iter().map(|(t, level)| (t + start_s, level)).collect()));
        }
        let remarks = Remarks { notes: vec![notes.join(" ")], warnings };
        Ok(Self { path: path.to_owned(), curves, start_s, remarks })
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
    let replays = model.scenario.workloads.iter().filter_map(|workload| {
        Some((workload.arrivals.start.as_secs_f64(), workload.arrivals.replay()?.origin))
    });
    let clocks = model.scenario.starts_at.map(|start| (0.0, start)).into_iter().chain(replays);
    let mut by_clock = clocks.map(|(at_s, clock)| {
        (at_s + origin.since(clock) as f64 / 1e9, clock.has_zone() && origin.has_zone())
    });
    let overlapping = -length_s..=model.scenario.horizon().as_secs_f64();
    match by_clock.clone().find(|(start_s, _)| overlapping.contains(start_s)) {
        Some((start_s, true)) => (start_s, "It is lined up with the scenario by their clocks."),
        Some((start_s, false)) => (
            start_s,
            "It is lined up with the scenario by their clocks, which are taken to be in one time zone.",
        ),
        None if by_clock.next().is_some() => {
            (0.0, "Its clock does not overlap the scenario's, perhaps for a time zone.")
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
    let Measured { mut points, holds_differences, .. } = measured;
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
