//! A pool's measured curves: `dotnet-counters` CSV and JSON, or a plain table.

use std::path::Path;

use serde::Deserialize;

use super::clock::{Clock, Instant, TIME_COLUMNS, Unit};
use super::records::TextFile;
use super::skipped::{Flaw, Skipped};
use super::spelling::{Questions, Spelling};
use super::table::{Table, same_name};
use crate::diagnostic::Result;
use crate::{Diagnostic, limits};

/// The names of each curve, as a column or as a counter. The first is ours.
const CURVES: [&[&str]; 3] = [
    &["threads", "thread count", "ThreadPool Thread Count", "dotnet.thread_pool.thread.count"],
    &["running"],
    &[
        "pending",
        "queue",
        "queue length",
        "ThreadPool Queue Length",
        "dotnet.thread_pool.queue.length",
    ],
];
const COUNTER_COLUMNS: [&str; 3] = ["Counter Name", "Counter Type", "Mean/Increment"];
const REMEDY: &str = "give the CSV or JSON of `dotnet-counters collect` with the System.Runtime \
                      counters, or a CSV with `time_s` and any of `threads`, `running`, `pending`";

pub struct Measurements {
    /// Threads, running and pending, of which at least one has a point.
    pub curves: [Measured; 3],
    /// The time of the first point.
    pub origin: Instant,
    /// Whether the times are plain numbers, which count from the start of the run.
    pub is_relative: bool,
    pub warnings: Vec<String>,
}

#[derive(Default)]
pub struct Measured {
    /// `(seconds since the origin, value)`, in order of time.
    pub points: Vec<(f64, f64)>,
    /// Whether each value is the change since the one before.
    pub holds_differences: bool,
}

impl Measurements {
    pub fn read(path: &Path, spelling: Spelling) -> Result<Self> {
        spelling.read(path, ["--observed-date-order", "--observed-decimal"], |questions| {
            let file = TextFile::open(path, limits::OBSERVED_BYTES)?;
            let mut points = Points::default();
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
    clock: Clock,
    /// For each curve, its levels and its differences.
    values: [[Vec<(i64, f64)>; 2]; 3],
    kept_rows: usize,
    skipped: Skipped,
    warnings: Vec<String>,
}

#[derive(Deserialize)]
struct Event {
    timestamp: String,
    name: String,
    #[serde(rename = "counterType")]
    kind: String,
    value: serde_json::Value,
}

impl Points {
    fn read_table(&mut self, file: TextFile<'_>, questions: &mut Questions) -> Result<()> {
        let values = [&CURVES.concat()[..], &COUNTER_COLUMNS[..1]].concat();
        let mut table = Table::find(file, &[&TIME_COLUMNS, &values], REMEDY)?;
        let time = table.column(&TIME_COLUMNS).unwrap_or_default();
        let counter = COUNTER_COLUMNS.map(|name| table.column(&[name]));
        let curves = CURVES.map(|names| table.column(names));
        let last_column = counter.iter().chain(&curves).flatten().fold(time, |a, b| a.max(*b));
        questions.separated_by(table.separator);
        questions.day_first.usual = counter[0].map(|_| false);
        self.clock.unit = Unit::in_name(&table.names[time]);
        while table.advance()? && !self.skipped.is_hopeless(self.kept_rows) {
            let (mut cells, mut kind) =
                (curves.map(|at| at.map_or("", |at| table.cell(at))), "Metric");
            if let [Some(name), Some(kind_column), Some(value)] = counter {
                let Some(curve) = curve_of(table.cell(name)) else { continue };
                (cells[curve], kind) = (table.cell(value), table.cell(kind_column));
            }
            let row = table.check_row(last_column);
            let row = row.and_then(|()| self.add(table.cell(time), cells, kind, questions));
            row.unwrap_or_else(|flaw| self.skipped.add(table.records.line, flaw));
        }
        Ok(())
    }

    /// Takes the events one by one, since the file is whole only after a clean stop.
    fn read_json(&mut self, file: TextFile<'_>, questions: &mut Questions) -> Result<()> {
        let name = file.path.display();
        let text = file.into_text()?;
        let events = text.split_once("\"Events\"").and_then(|(_, after)| after.split_once('['));
        let no_events = || Diagnostic::input(format!("{name} has no list of `Events`"), REMEDY);
        let (mut rest, mut counted, mut line) = (events.ok_or_else(no_events)?.1, 0, 1);
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            if rest.starts_with(']') {
                return Ok(());
            }
            let position = text.len() - rest.len();
            line += text[std::mem::replace(&mut counted, position)..position].matches('\n').count();
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Event>();
            let event = match stream.next() {
                Some(Ok(event)) => event,
                Some(Err(error)) if !error.is_eof() && rest.contains('}') => {
                    let cause =
                        format!("{name}, line {line}: in the event at byte {position}: {error}");
                    return Err(Diagnostic::input(cause, "mend that event, or remove it"));
                }
                _ => {
                    self.warnings.push(format!(
                        "{name} is cut off, as after a crash. Every whole event in it was read."
                    ));
                    return Ok(());
                }
            };
            rest = &rest[stream.byte_offset()..];
            let Some(curve) = curve_of(&event.name) else { continue };
            let (mut cells, value) = ([""; 3], event.value.to_string());
            cells[curve] = value.trim_matches('"');
            let row = self.add(&event.timestamp, cells, &event.kind, questions);
            row.unwrap_or_else(|flaw| self.skipped.add(line as u64, flaw));
        }
    }

    /// `cells` has each curve's value, empty if the row has none. `kind` is a counter's type.
    fn add(
        &mut self,
        time: &str,
        cells: [&str; 3],
        kind: &str,
        questions: &mut Questions,
    ) -> Result<(), Flaw> {
        let is_difference = same_name(kind, "Rate");
        if !is_difference && !same_name(kind, "Metric") {
            return Err(Flaw::new("a type that is neither Metric nor Rate", kind));
        }
        let possible = if is_difference { -1e12..1e12 } else { 0.0..1e12 };
        let mut values = [None; 3];
        for (value, cell) in values.iter_mut().zip(cells).filter(|(_, cell)| !cell.is_empty()) {
            let number = questions.number(cell).filter(|number| possible.contains(number));
            *value = Some(number.ok_or_else(|| Flaw::new("an unreadable value", cell))?);
        }
        if values == [None; 3] {
            return Err(Flaw::new("no value", time));
        }
        let nanos = self.clock.read(time, questions)?;
        for (lists, value) in self.values.iter_mut().zip(values) {
            lists[usize::from(is_difference)].extend(value.map(|value| (nanos, value)));
        }
        self.kept_rows += 1;
        Ok(())
    }

    fn finish(mut self, path: &Path) -> Result<Measurements> {
        let what = "thread counts or queue lengths";
        self.warnings.extend(self.skipped.judge(path, self.kept_rows, what, REMEDY)?);
        let origin = self.clock.earliest(path, "write them as dates, or name the column time_s")?;
        // A file with both the old counters and the new has the levels, which say more.
        let curves = self.values.map(|[levels, differences]| {
            let holds_differences = levels.is_empty() && !differences.is_empty();
            let mut points = if holds_differences { differences } else { levels };
            points.sort_by_key(|(nanos, _)| *nanos);
            let point =
                |(nanos, value): (i64, f64)| (nanos.abs_diff(origin.nanos) as f64 / 1e9, value);
            Measured { points: points.into_iter().map(point).collect(), holds_differences }
        });
        let is_relative = self.clock.unit.is_some() && !origin.is_dated();
        Ok(Measurements { curves, origin, is_relative, warnings: self.warnings })
    }
}

/// The curve that a counter measures. Its name may be followed by a unit and by tags.
fn curve_of(counter: &str) -> Option<usize> {
    let name = counter.split(['(', '[', '（']).next()?;
    CURVES.iter().position(|names| names.iter().any(|known| same_name(name, known)))
}
