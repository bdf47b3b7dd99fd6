//! A log read into the arrivals and durations of its requests.

use std::path::PathBuf;
use std::sync::Arc;

use super::clock::{Clock, Instant, Unit};
use super::records::TextFile;
use super::skipped::{Flaw, Skipped};
use super::spelling::{Questions, Spelling};
use super::{Format, Remarks};
use crate::diagnostic::Result;
use crate::{Diagnostic, Time, limits};

/// A log, and all that the user says about how to read it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LogFile {
    pub path: PathBuf,
    pub format: Format,
    pub spelling: Spelling,
    pub time_unit: Option<Unit>,
    pub duration_unit: Option<Unit>,
    pub time_is_end: bool,
    /// Whether requests that share a whole second are spread over it.
    pub spread: bool,
    /// Whether a request is useless without its duration.
    pub needs_durations: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// When it arrived, counted from the start of the log or of its replay.
    pub offset: Time,
    /// The duration in the log, or zero if it has none.
    pub logged: Time,
}

pub struct Log {
    /// In order of arrival. There is at least one.
    pub requests: Arc<Vec<Request>>,
    /// When the first arrived.
    pub origin: Instant,
    pub remarks: Remarks,
}

impl Log {
    /// Reads `bytes` if they are given, and else the file.
    pub fn read(file: &LogFile, bytes: Option<&Arc<[u8]>>) -> Result<Self> {
        file.spelling.read(&file.path, ["`date_order`", "`decimal`"], |questions| {
            let mut collector = Collector::new(file, questions);
            let text = match bytes {
                Some(bytes) => TextFile::in_memory(&file.path, bytes.clone()),
                None => TextFile::open(&file.path, limits::LOG_BYTES),
            };
            file.format.read(text?, &mut collector)?;
            collector.finish()
        })
    }
}

/// Takes the cells that a format finds in each row.
pub struct Collector<'a> {
    file: &'a LogFile,
    pub questions: &'a mut Questions,
    pub clock: Clock,
    pub duration_unit: Option<Unit>,
    /// Where the durations stand, for the user.
    pub duration_name: String,
    /// Rows that are about something else than a request.
    pub other_rows: u64,
    /// Each request's time and duration, in nanoseconds.
    rows: Vec<(i64, i64)>,
    /// How many of them have no duration.
    untimed: usize,
    /// Whether a row was skipped for want of one.
    lacks_durations: bool,
    skipped: Skipped,
    date_and_time: String,
}

impl<'a> Collector<'a> {
    fn new(file: &'a LogFile, questions: &'a mut Questions) -> Self {
        let mut clock = Clock::default();
        clock.unit = file.time_unit;
        Self {
            file,
            questions,
            clock,
            duration_unit: file.duration_unit,
            duration_name: String::new(),
            other_rows: 0,
            rows: Vec::new(),
            untimed: 0,
            lacks_durations: false,
            skipped: Skipped::default(),
            date_and_time: String::new(),
        }
    }

    /// `date` is empty if `time` includes it, and `duration` if the row has none.
    pub fn add(&mut self, line: u64, date: &str, time: &str, duration: &str) -> Result<()> {
        match self.read_row(date, time, duration) {
            Err(flaw) => self.skip(line, flaw),
            Ok(_) if self.rows.len() == limits::LOG_ROWS => Err(Diagnostic::input(
                format!(
                    "{} has more requests than the limit of {}",
                    self.file.path.display(),
                    limits::LOG_ROWS
                ),
                "cut out the hours that matter",
            )),
            Ok((time, duration)) => {
                self.untimed += usize::from(duration.is_none());
                self.rows.push((time, duration.unwrap_or(0)));
                Ok(())
            }
        }
    }

    pub fn skip(&mut self, line: u64, flaw: Flaw) -> Result<()> {
        self.skipped.add(line, flaw);
        if self.skipped.is_hopeless(self.rows.len()) { self.judge().map(drop) } else { Ok(()) }
    }

    fn judge(&self) -> Result<Vec<String>> {
        let LogFile { path, format, .. } = self.file;
        let remedy = match self.lacks_durations {
            true => "give the step a duration of its own, or use a log with durations: \
                     `duration_column` in csv, $request_time in nginx, time-taken in IIS"
                .to_owned(),
            false => format.remedy(),
        };
        self.skipped.judge(path, self.rows.len(), "requests", &remedy)
    }

    fn read_row(
        &mut self,
        date: &str,
        time: &str,
        logged: &str,
    ) -> Result<(i64, Option<i64>), Flaw> {
        let duration = match self.duration_unit.filter(|_| !matches!(logged, "" | "-")) {
            None => None,
            Some(unit) => {
                let number = self.questions.number(logged).map(|n| n * unit.nanos as f64);
                let nanos = number.or_else(|| Some(logged.parse::<Time>().ok()?.as_nanos() as f64));
                let nanos = nanos.filter(|n| (0.0..=Time::LONGEST.as_nanos() as f64).contains(n));
                Some(nanos.ok_or_else(|| Flaw::new("an unreadable duration", logged))?.round()
                    as i64)
            }
        };
        let time = if date.is_empty() {
            time
        } else {
            self.date_and_time.clear();
            self.date_and_time.extend([date, " ", time]);
            &self.date_and_time
        };
        let nanos = self.clock.read(time, self.questions)?;
        if duration.is_none() && self.file.needs_durations {
            self.lacks_durations = true;
            return Err(Flaw::new("no duration, which a \"logged\" step needs", time));
        }
        Ok((nanos, duration))
    }

    fn finish(mut self) -> Result<Log> {
        let LogFile { path, spread, time_is_end, .. } = self.file;
        let warnings = self.judge()?;
        let earliest = self.clock.earliest(path, "set `time_unit` to \"s\" or \"d\"")?;
        let remarks = Remarks { notes: self.notes(), warnings };
        if let Some(step) = self.clock.coarse_step().filter(|_| *spread) {
            spread_evenly(&mut self.rows, step.nanos);
        }
        if *time_is_end {
            self.rows.iter_mut().for_each(|(time, duration)| *time -= *duration);
        }
        self.rows.sort_unstable();
        let origin = earliest.at(self.rows[0].0);
        let request = |(time, duration): (i64, i64)| Request {
            offset: Time::from_nanos(time.abs_diff(origin.nanos)),
            logged: Time::from_nanos(duration.unsigned_abs()),
        };
        let requests: Vec<Request> = self.rows.into_iter().map(request).collect();
        Ok(Log { requests: requests.into(), origin, remarks })
    }

    fn notes(&self) -> Vec<String> {
        let (read, skipped) = (self.rows.len(), self.skipped.rows());
        let mut counts = format!("Requests read: {read}. Rows skipped: {skipped}.");
        if self.other_rows > 0 {
            counts += &format!(" Rows of other metrics: {}.", self.other_rows);
        }
        let timed = self.duration_unit.filter(|_| self.untimed < read);
        let unit = self.clock.unit.map_or("dates and times of day", |unit| unit.name);
        let meaning = match (self.file.time_is_end, timed) {
            (false, _) => "each request's start",
            (true, Some(_)) => "each request's end, so it arrives its duration earlier",
            (true, None) => "each request's end; with no duration, that stands in for its start",
        };
        let mut notes = vec![counts, format!("Times are read as {unit}, and as {meaning}.")];
        notes.extend(self.clock.coarse_step().map(|Unit { name, .. }| match self.file.spread {
            true => {
                format!("They are whole {name}, so the requests of each are spread evenly over it.")
            }
            false => format!("They are whole {name}, and the requests of each arrive at once."),
        }));
        if let Some(unit) = timed {
            notes.push(format!("Durations are {}, in {}.", self.duration_name, unit.name));
            let untimed = self.untimed;
            notes.extend((untimed > 0).then(|| format!("Requests without one: {untimed}.")));
        }
        notes
    }
}

/// Spreads the rows that share a time over the `step` that follows it, in the order of the file.
fn spread_evenly(rows: &mut [(i64, i64)], step: i64) {
    rows.sort_by_key(|(time, _)| *time);
    for group in rows.chunk_by_mut(|a, b| a.0 == b.0) {
        let count = group.len() as i64;
        group.iter_mut().zip(0..).for_each(|((time, _), index)| *time += step * index / count);
    }
}
