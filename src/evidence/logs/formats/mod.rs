//! Which format a file has. The reader of its shape finds the columns, and hands the rows to a [`Collector`].

mod access;
mod columns;
mod json;
mod known;
mod pattern;
mod tables;
mod w3c;

pub use columns::Columns;
pub use known::{FORMATS, Format, MOMENTS, Moment, Shape, View};
pub use pattern::Pattern;

use super::clock::TIME_COLUMNS;
use super::collector::Collector;
use super::records::TextFile;
use super::requests::LogFile;
use super::skipped::listed;
use super::table::{self, position};
use crate::Diagnostic;
use crate::diagnostic::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Server {
    Nginx,
    Apache,
    Tomcat,
}

/// How a file is to be read.
pub struct Choice {
    /// As `format` has it.
    pub name: &'static str,
    pub format: &'static Format,
    /// What to do, if the file looks like another format than the user named.
    pub doubt: Option<String>,
}

/// The beginning of a file, taken apart once for all the formats.
struct Head<'a> {
    file: &'a TextFile<'a>,
    json_names: Vec<String>,
    headers: Vec<Vec<String>>,
}

/// The format that the user names, or else the one that the file is recognised as.
pub fn choose(text: &TextFile<'_>, log: &LogFile) -> Result<Choice> {
    let headers = table::headers(text).map(|(_, names)| names).collect();
    let head = Head { file: text, json_names: json::names(text), headers };
    let first_fit = |(name, formats): &(&'static str, &'static [Format])| {
        Some((*name, formats.iter().find(|format| format.fits(&head, &log.columns))?))
    };
    let found = FORMATS.iter().find_map(first_fit);
    let specific = found.filter(|(_, format)| format.moment.is_some());
    if let Some((title, remedy)) = other_kind(text).filter(|_| specific.is_none()) {
        let cause = format!("{} is {title}, which sim does not read as a log", text.name.display());
        return Err(Diagnostic::input(cause, remedy));
    }
    let Some(named) = FORMATS.iter().find(|(name, _)| Some(*name) == log.format) else {
        let (name, format) = found.ok_or_else(|| head.unknown(&log.columns))?;
        return Ok(Choice { name, format, doubt: None });
    };
    let suits = |format: &&Format| (format.shape == Shape::Json) == text.is_json();
    let fitting = first_fit(named).map(|(_, format)| format);
    let format = fitting.or(named.1.iter().find(suits)).unwrap_or(&named.1[0]);
    let doubt = |(name, other): (&str, &Format)| {
        format!("it looks like {}: set format = \"{name}\", or give --format {name}", other.title)
    };
    if let Some(other) = specific
        .filter(|(_, other)| other.only.is_some_and(|only| other.signature.contains(&only.0)))
        && format.moment.is_none()
        && log.conditions.is_empty()
    {
        let cause = format!("{}: its rows are metrics, not requests", text.name.display());
        return Err(Diagnostic::input(cause, doubt(other)));
    }
    // Servers' access logs look alike, and a pattern of the user's own says more than a likeness.
    let is_alike = |other: &Format| {
        matches!((format.shape, other.shape), (Shape::Access(_), Shape::Access(_)))
    };
    let other = found.filter(|(_, other)| fitting.is_none() && !is_alike(other));
    let other = other.filter(|(name, _)| log.pattern.is_none() && *name != "csv");
    Ok(Choice { name: named.0, format, doubt: other.map(doubt) })
}

/// Whether the file has OpenTelemetry's traces.
pub fn holds_traces(text: &TextFile<'_>) -> bool {
    other_kind(text).is_some_and(|(title, _)| title == known::TRACES)
}

/// Whether the file has the counters of a pool.
pub fn holds_counters(text: &TextFile<'_>) -> bool {
    let has_level = |names: Vec<String>| {
        position(&names, &TIME_COLUMNS).is_some()
            && names.iter().any(|name| super::measurements::is_level(name))
    };
    other_kind(text).is_some_and(|(_, remedy)| remedy == known::OVERLAY)
        || known_format(text).is_none()
            && !text.is_json()
            && table::headers(text).any(|(_, names)| has_level(names))
}

/// The name of its format, if it is recognised as the log of a particular program.
pub fn known_format(text: &TextFile<'_>) -> Option<&'static str> {
    choose(text, &LogFile::default())
        .ok()
        .filter(|choice| choice.format.moment.is_some())
        .map(|choice| choice.name)
}

/// Whether it is a log that shows what users saw.
pub fn is_logged_outside(text: &TextFile<'_>) -> bool {
    known_format(text).is_some_and(|format| View::of(format) == View::Outside)
}

/// What a file is, if it is known to have no measurements.
pub fn other_than_measurements(text: &TextFile<'_>) -> Option<&'static str> {
    let log = || choose(text, &LogFile::default()).ok().map(|choice| choice.format);
    match other_kind(text) {
        Some((title, remedy)) => (remedy != known::OVERLAY).then_some(title),
        None => log()
            .filter(|log| log.moment.is_some() || log.shape == Shape::Access(None))
            .map(|log| log.title),
    }
}

fn other_kind(text: &TextFile<'_>) -> Option<(&'static str, &'static str)> {
    let beginning = text.beginning();
    let fits = |words: &[&str]| words.iter().all(|word| beginning.contains(word));
    known::OTHERS.iter().find(|other| fits(other.0)).map(|other| (other.1, other.2))
}

impl Head<'_> {
    fn unknown(&self, columns: &Columns) -> Diagnostic {
        let name = self.file.name.display();
        if self.json_names.is_empty() && self.file.is_json() {
            return json::has_no_lines(self.file);
        }
        let widest = self.headers.iter().rev().max_by_key(|names| names.len());
        let fields = Some(&self.json_names).filter(|names| !names.is_empty()).or(widest);
        let time = columns
            .time
            .as_ref()
            .map_or("with a usual name".to_owned(), |time| format!("`{time}`"));
        let cause = format!(
            "{name} is in no format that sim knows, and has no column of times {time}. It has: {}",
            listed(fields.map_or(&[], Vec::as_slice))
        );
        let names: Vec<&str> = FORMATS.iter().map(|(name, _)| *name).collect();
        let remedy = format!(
            "for a table or JSON lines, name that column with `time_column` (--time-column). For a server's own pattern, \
             give `format` (--format) and `log_format` (--log-format). The formats are {}",
            names.join(", ")
        );
        Diagnostic::input(cause, remedy)
    }
}

impl Format {
    fn fits(&self, head: &Head<'_>, columns: &Columns) -> bool {
        let has_fields = |names: &Vec<String>| {
            let has = |name: &str| position(names, &[name]).is_some();
            let has_own_time = self.moment.is_none() && columns.time.as_deref().is_some_and(has);
            (has_own_time || position(names, self.time).is_some()) && self.fields().all(has)
        };
        let lines = || head.file.sample();
        match self.shape {
            Shape::Table => !head.file.is_json() && head.headers.iter().any(has_fields),
            Shape::Headless(_) => tables::is_headless_jmeter(head.file),
            Shape::Json => has_fields(&head.json_names),
            Shape::W3c => self.signature.iter().all(|directive| {
                let has = |directive| lines().any(|line| line.starts_with(directive));
                directive.strip_prefix('!').map_or_else(|| has(*directive), |absent| !has(absent))
            }),
            Shape::Line(pattern) => {
                let pattern = Pattern::of(self, pattern);
                lines().any(|line| pattern.fits(line))
            }
            Shape::Access(server) => lines().any(|line| access::is_of(server, line)),
        }
    }

    /// Those that each of its requests has, besides a time.
    fn fields(&self) -> impl Iterator<Item = &'static str> {
        self.signature.iter().copied().chain(self.duration.map(|(name, _)| name))
    }

    /// What to check if a file does not read as this format.
    pub(super) fn remedy(&self) -> String {
        let expected = match self.shape {
            Shape::Table | Shape::Headless(_) | Shape::Json => {
                "`time_column` (--time-column) must name a column of numbers, or of times such as 2025-03-14 \
                 09:30:00, and `duration_column` one of numbers. If only some rows are requests, pick them with `where`"
            }
            Shape::W3c => "a W3C log has a `#Fields:` line with `time`",
            Shape::Line(_) => "the lines must be in the server's default pattern",
            Shape::Access(_) => "`log_format` (--log-format) must be the server's own pattern",
        };
        format!("it was read as {}: {expected}. Or choose another `format` (--format)", self.title)
    }

    pub(super) fn read(&self, file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
        match (self.shape, &log.file.pattern) {
            (_, Some(pattern)) => pattern.read(file, log),
            (Shape::Table | Shape::Headless(_), _) => tables::read(file, log),
            (Shape::Json, _) => json::read(file, log),
            (Shape::W3c, _) => w3c::read(file, log),
            (Shape::Line(pattern), _) => Pattern::of(self, pattern).read(file, log),
            (Shape::Access(server), _) => access::read(file, server, log),
        }
    }
}
