//! A pool's measured curves. Every kind of file yields named series, and each curve is one of them.

mod json;
mod names;
mod tables;

use std::path::Path;

use super::Remarks;
use super::clock::{Clock, Instant};
use super::records::TextFile;
use super::skipped::{Flaw, Skipped};
use super::spelling::{Questions, Spelling};
use super::table::same_name;
use crate::diagnostic::Result;
use crate::{Diagnostic, limits};

const REMEDY: &str = "give the CSV or JSON of `dotnet-counters collect` with the System.Runtime counters, a Prometheus \
    range query's JSON, Grafana's CSV, or a CSV with `time_s` and any of `threads`, `running`, `pending`";
const MOST_SERIES: usize = 1000;

pub struct Measurements {
    /// Threads, running and pending, of which at least one has a point.
    pub curves: [Measured; 3],
    /// The time of the first point.
    pub origin: Instant,
    /// Whether the times are plain numbers, which count from the start of the run.
    pub is_relative: bool,
    pub remarks: Remarks,
}

#[derive(Default)]
pub struct Measured {
    /// That of its series.
    pub name: String,
    /// `(seconds since the origin, value)`, in order of time.
    pub points: Vec<(f64, f64)>,
    /// Whether each value is the change since the one before.
    pub holds_differences: bool,
}

impl Measurements {
    /// `chosen` has the series that the user names for each curve.
    pub fn read(path: &Path, spelling: Spelling, chosen: &[Option<String>; 3]) -> Result<Self> {
        spelling.read(path, ["--observed-date-order", "--observed-decimal"], |questions| {
            let file = TextFile::open(path, limits::OBSERVED_BYTES)?;
            let mut points = Points { chosen: chosen.clone(), ..Points::default() };
            if file.is_json() {
                points.read_json(file, questions)?;
            } else {
                points.read_table(file, questions)?;
            }
            points.finish(path)
        })
    }
}

#[derive(Default)]
struct Points {
    chosen: [Option<String>; 3],
    clock: Clock,
    series: Vec<Series>,
    kept_rows: usize,
    skipped: Skipped,
    remarks: Remarks,
}

struct Series {
    name: String,
    holds_differences: bool,
    /// How well it suits each curve, if at all. Lower is better.
    ranks: [Option<usize>; 3],
    points: Vec<(i64, f64)>,
}

impl Points {
    fn ranks(&self, name: &str) -> [Option<usize>; 3] {
        [0, 1, 2].map(|curve| names::rank(name, curve, self.chosen[curve].as_deref()))
    }

    /// Adds a series. Returns its place if a curve might want its points.
    fn open(&mut self, name: &str, holds_differences: bool) -> Option<usize> {
        let is_twin = self
            .series
            .iter()
            .any(|one| one.name == name && one.holds_differences == holds_differences);
        let unique = if is_twin {
            format!("{name} (series {})", self.series.len() + 1)
        } else {
            name.to_owned()
        };
        let ranks = self.ranks(&unique);
        let is_wanted = ranks != [None; 3];
        if is_wanted || self.series.len() < MOST_SERIES {
            self.series.push(Series { name: unique, holds_differences, ranks, points: Vec::new() });
        }
        is_wanted.then(|| self.series.len() - 1)
    }

    /// For a file with a row for each value. `kind` is a counter's type.
    fn add_named(
        &mut self,
        name: &str,
        kind: &str,
        time: &str,
        value: &str,
        questions: &mut Questions,
    ) -> Result<(), Flaw> {
        let is_difference = same_name(kind, "Rate");
        let series = match self
            .series
            .iter()
            .position(|one| one.name == name && one.holds_differences == is_difference)
        {
            Some(known) => (self.series[known].ranks != [None; 3]).then_some(known),
            None if self.series.len() < MOST_SERIES => self.open(name, is_difference),
            None => None,
        };
        match series {
            None => Ok(()),
            Some(_) if !is_difference && !same_name(kind, "Metric") => {
                Err(Flaw::new("a type that is neither Metric nor Rate", kind))
            }
            Some(series) => self.add(time, [(series, value)], questions),
        }
    }

    /// `cells` has the value of some series at one time.
    fn add<'a>(
        &mut self,
        time: &str,
        cells: impl IntoIterator<Item = (usize, &'a str)>,
        questions: &mut Questions,
    ) -> Result<(), Flaw> {
        let mut values = Vec::new();
        for (series, cell) in cells
            .into_iter()
            .filter(|(_, cell)| !matches!(*cell, "" | "null" | "undefined" | "NaN"))
        {
            // Grafana rounds 1234 to "1.23 K".
            let (digits, factor) =
                cell.strip_suffix('K').map_or((cell, 1.0), |digits| (digits.trim_end(), 1e3));
            let possible =
                if self.series[series].holds_differences { -1e12..1e12 } else { 0.0..1e12 };
            let number = questions
                .number(digits)
                .map(|number| number * factor)
                .filter(|number| possible.contains(number));
            values.push((series, number.ok_or_else(|| Flaw::new("an unreadable value", cell))?));
        }
        if values.is_empty() {
            return Err(Flaw::new("no value", time));
        }
        let nanos = self.clock.read(time, questions)?;
        values
            .into_iter()
            .for_each(|(series, value)| self.series[series].points.push((nanos, value)));
        self.kept_rows += 1;
        Ok(())
    }

    fn finish(mut self, path: &Path) -> Result<Measurements> {
        let picked = [self.pick(0, path)?, self.pick(1, path)?, self.pick(2, path)?];
        if picked == [None; 3] && self.skipped.rows() == 0 && !self.series.is_empty() {
            let cause = format!(
                "{} holds no thread counts or queue lengths under a usual name. It has: {}",
                path.display(),
                self.names(0..self.series.len())
            );
            return Err(Diagnostic::input(
                cause,
                "name them with --observed-threads and --observed-pending",
            ));
        }
        let warnings =
            self.skipped.judge(path, self.kept_rows, "thread counts or queue lengths", REMEDY)?;
        self.remarks.warnings.extend(warnings);
        let first = picked
            .iter()
            .flatten()
            .flat_map(|at| &self.series[*at].points)
            .map(|point| point.0)
            .min();
        let origin = self.clock.earliest(path, "write them as dates, or name the column time_s")?;
        let origin = origin.at(first.unwrap_or(origin.nanos));
        let measured = |Series { name, holds_differences, points, .. }: &Series| {
            let point =
                |(nanos, value): &(i64, f64)| (nanos.abs_diff(origin.nanos) as f64 / 1e9, *value);
            let mut points: Vec<_> = points.iter().map(point).collect();
            points.sort_by(|a, b| a.0.total_cmp(&b.0));
            Measured { name: name.clone(), points, holds_differences: *holds_differences }
        };
        let curves = picked.map(|at| at.map(|at| measured(&self.series[at])).unwrap_or_default());
        let is_relative = self.clock.unit.is_some() && !origin.is_dated();
        Ok(Measurements { curves, origin, is_relative, remarks: self.remarks })
    }

    /// The one series that suits `curve` best, if any does.
    fn pick(&mut self, curve: usize, path: &Path) -> Result<Option<usize>> {
        // A file with both the old counters and the new has the levels, which say more.
        let rank = |one: &Series| {
            Some((one.holds_differences, one.ranks[curve].filter(|_| !one.points.is_empty())?))
        };
        let best = self.series.iter().filter_map(rank).min();
        let candidates: Vec<usize> = (0..self.series.len())
            .filter(|at| best.is_some() && rank(&self.series[*at]) == best)
            .collect();
        let (file, name) = (path.display(), names::CURVES[curve][0]);
        let remedy = format!(
            "choose one with --observed-{name}, by its name or by a part that no other has"
        );
        match (&candidates[..], &self.chosen[curve]) {
            ([], Some(chosen)) if self.skipped.rows() == 0 || self.kept_rows > 0 => {
                let cause = format!(
                    "{file} has no values of a series `{chosen}`. It has: {}",
                    self.names(0..self.series.len())
                );
                Err(Diagnostic::input(cause, remedy))
            }
            ([] | [_], _) => Ok(candidates.first().copied()),
            (_, chosen) => {
                let cause = format!(
                    "{file} has several series that could be {name}: {}",
                    self.names(candidates.iter().copied())
                );
                if chosen.is_some() || self.chosen == [None, None, None] {
                    return Err(Diagnostic::input(cause, remedy));
                }
                self.remarks.warnings.push(format!("{cause}. None of them is used: {remedy}."));
                Ok(None)
            }
        }
    }

    /// Each on a line of its own, since labels make them long.
    fn names(&self, places: impl Iterator<Item = usize>) -> String {
        places
            .take(30)
            .map(|at| format!("\n  {}", self.series[at].name.chars().take(300).collect::<String>()))
            .collect()
    }
}
