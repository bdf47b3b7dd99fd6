//! Arrivals of kind `trace`: which log, which part of it, and how many times its traffic.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::workload::Surroundings;
use super::{Field, Settings};
use crate::logs::{
    Columns, DATE_ORDERS, DECIMAL_MARKS, Format, Instant, Log, Remarks, Request, Source, Spelling,
    UNITS,
};
use crate::{Result, Time, limits};

/// A log, or a part of it, made ready to replay.
#[derive(Clone, Debug)]
pub struct Trace {
    /// In order of arrival, counted from the `start` of the arrivals.
    pub requests: Arc<Vec<Request>>,
    /// What the log's clock shows at that start.
    pub origin: Instant,
    pub remarks: Remarks,
}

/// The logs that a document and its clones have read, so that a sweep reads each only once.
#[derive(Clone, Default)]
pub struct Shelf(Arc<Mutex<HashMap<Source, Shelved>>>);

struct Shelved {
    log: Log,
    /// The replays that some model still uses, by their window and the bits of their factor.
    replays: HashMap<(Time, Time, u64), Weak<Vec<Request>>>,
}

impl fmt::Debug for Shelf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Shelf").finish_non_exhaustive()
    }
}

impl Trace {
    /// `span` is the time from the arrivals' `start` to their `until`.
    pub fn read(
        table: &mut Settings<'_>,
        around: &Surroundings<'_>,
        span: Time,
        needs_durations: bool,
    ) -> Result<Self> {
        let source = read_source(table, around.folder, needs_durations)?;
        let factor = table.or("multiply", 1.0).number(0.000_001..=1e6)?;
        table.allow_only(&["from", "to"])?;

        let mut shelf = around.shelf.0.lock().unwrap_or_else(PoisonError::into_inner);
        if !shelf.contains_key(&source) {
            let shelved = Shelved { log: Log::read(&source)?, replays: HashMap::new() };
            shelf.insert(source.clone(), shelved);
        }
        let Shelved { log, replays } = shelf.get_mut(&source).expect("it was just put there");
        let mut edge = |key| table.get(key).map(|at| read_edge(&at, log, &source)).transpose();
        let (from, to) = (edge("from")?.unwrap_or_default(), edge("to")?.unwrap_or(Time::NEVER));
        let window = select(table, log, from, to)?;
        let count = (window.len() as f64 * factor).round().max(1.0) as usize;
        if count > limits::LOG_ROWS {
            let cause = format!("gives {count} tasks, past the limit of {}", limits::LOG_ROWS);
            return Err(table.error("multiply", cause, "lower it, or narrow `from` and `to`"));
        }
        let requests = if factor == 1.0 && window.len() == log.requests.len() {
            log.requests.clone()
        } else {
            let shared = replays.entry((from, to, factor.to_bits())).or_default();
            let requests = shared.upgrade().unwrap_or_else(|| multiply(window, from, count).into());
            *shared = Arc::downgrade(&requests);
            requests
        };

        let origin = clock_at(log, from);
        let mut trace = Self { requests, origin, remarks: log.remarks.clone() };
        let notes = &mut trace.remarks.notes;
        if window.len() < log.requests.len() {
            notes.push(format!("Requests between `from` and `to`: {}.", window.len()));
        }
        if factor != 1.0 {
            notes.push(format!("The traffic is multiplied by {factor}. Tasks: {count}."));
        }
        notes.push(format!("The replay starts at {origin} on the log's clock."));
        trace.remarks.notes = vec![format!("{}: {}", source.path.display(), notes.join(" "))];
        trace.warn(&source, span);
        Ok(trace)
    }

    fn warn(&mut self, source: &Source, span: Time) {
        let (name, warnings) = (source.path.display(), &mut self.remarks.warnings);
        let all = self.requests.len();
        let late = all - self.requests.partition_point(|request| request.offset < span);
        if late > 0 {
            warnings.push(format!(
                "{name}: {late} of {all} requests are not replayed, since they come after \
                 `until`, the run's `duration` or its shutdown."
            ));
        }
        if source.needs_durations {
            warnings.push(format!(
                "{name}: logged durations already include the queueing that the simulation adds. \
                 If the service was overloaded then, that wait counts twice: take the durations \
                 from a calm period."
            ));
        } else if self.requests.iter().any(|request| request.logged > Time::ZERO) {
            self.remarks.notes[0] +=
                " No step uses the logged durations, which already include queueing.";
        }
    }
}

fn read_source(table: &mut Settings<'_>, folder: &Path, needs_durations: bool) -> Result<Source> {
    let mut file = table.require("file", "\"access.log\"")?;
    let path = folder.join(file.text()?);
    let whole_path = path.canonicalize().and_then(|_| std::path::absolute(&path));
    let whole_path = whole_path.map_err(|error| {
        let cause = format!("cannot read {}: {error}", path.display());
        file.error(cause, "give an absolute path, or one relative to the scenario's folder")
    })?;
    // The scenario in summary.json must find the log from another folder.
    file.rewrite(whole_path.to_string_lossy().into_owned());

    let formats = [
        ("csv", None),
        ("iis", Some(Format::Iis)),
        ("nginx", Some(Format::Nginx)),
        ("jmeter", Some(Format::Jmeter)),
        ("k6", Some(Format::K6)),
    ];
    let format = match table.or("format", "csv").choice(&formats)? {
        Some(format) => format,
        None => Format::Csv(Columns {
            time: table.get("time_column").map(|field| field.text()).transpose()?,
            date: table.get("date_column").map(|field| field.text()).transpose()?,
            duration: table.get("duration_column").map(|field| field.text()).transpose()?,
        }),
    };
    let usual_meaning = if format.logs_the_end() { "end" } else { "start" };
    Ok(Source {
        path,
        format,
        time_is_end: table
            .or("time_is", usual_meaning)
            .choice(&[("start", false), ("end", true)])?,
        time_unit: optional(table, "time_unit", &UNITS)?,
        duration_unit: optional(table, "duration_unit", &UNITS)?,
        spelling: Spelling {
            day_first: optional(table, "date_order", &DATE_ORDERS)?,
            decimal_comma: optional(table, "decimal", &DECIMAL_MARKS)?,
        },
        spread: table.or("spread", true).flag()?,
        needs_durations,
    })
}

fn optional<T: Clone>(
    table: &mut Settings<'_>,
    key: &'static str,
    options: &[(&str, T)],
) -> Result<Option<T>> {
    table.get(key).map(|field| field.choice(options)).transpose()
}

/// One end of the window, as the time since the log's first arrival.
fn read_edge(field: &Field<'_>, log: &Log, source: &Source) -> Result<Time> {
    let Some(text) = field.text().ok().filter(|text| text.contains([':', '/'])) else {
        return field.duration();
    };
    let instant = log.origin.read_near(&text, source.spelling.day_first).ok_or_else(|| {
        let remedy =
            "write \"2025-03-14 09:30:00\", \"09:30\", or a time into the log, as in \"10m\"";
        field.error(format!("{text:?} is not a time, or not only one"), remedy)
    })?;
    Ok(Time::from_nanos(instant.since(log.origin).max(0).unsigned_abs()))
}

fn clock_at(log: &Log, offset: Time) -> Instant {
    log.origin.at(log.origin.nanos.saturating_add_unsigned(offset.as_nanos()))
}

/// The requests within `from..to`.
fn select<'a>(table: &Settings<'_>, log: &'a Log, from: Time, to: Time) -> Result<&'a [Request]> {
    let index = |time| log.requests.partition_point(|request| request.offset < time);
    let window = log.requests.get(index(from)..index(to)).unwrap_or_default();
    let end = clock_at(log, log.requests[log.requests.len() - 1].offset);
    let remedy =
        format!("the log runs from {} to {end}: set `from` and `to` within that", log.origin);
    match window.last() {
        None if from > Time::ZERO => Err(table.error("from", "the window is empty", remedy)),
        None => Err(table.error("to", "the window is empty", remedy)),
        Some(last) if last.offset - from > Time::LONGEST => {
            Err(table.error("file", "the log is longer than the limit of 365 days", remedy))
        }
        Some(_) => Ok(window),
    }
}

/// `count` requests with the rise and fall of `window`, counted from `from`.
///
/// The copies of a request share out the gap up to the next one, so they make no burst of their own.
fn multiply(window: &[Request], from: Time, count: usize) -> Vec<Request> {
    const GOLDEN_RATIO: f64 = 1.618_033_988_749_895;
    let (last, stride) = (window.len() - 1, window.len() as f64 / count as f64);
    let mean_gap = (window[last].offset - window[0].offset).scaled(1.0 / last.max(1) as f64);
    let request = |number: usize| {
        // Taking every second request would miss one of two kinds that alternate.
        let wobble = if stride > 1.0 { (number as f64 * GOLDEN_RATIO).fract() } else { 0.0 };
        let position = (number as f64 + wobble) * stride;
        let index = (position as usize).min(last);
        let Request { offset, logged } = window[index];
        let gap = window.get(index + 1).map_or(mean_gap, |next| next.offset - offset);
        Request { offset: offset - from + gap.scaled(position.fract()), logged }
    };
    (0..count).map(request).collect()
}
