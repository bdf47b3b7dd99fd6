//! Where each format of log keeps a request's time and duration.

use std::path::Path;

use super::clock::{TIME_COLUMNS, Unit};
use super::nginx;
use super::records::TextFile;
use super::requests::Collector;
use super::skipped::Flaw;
use super::table::{Table, same_name};
use crate::Diagnostic;
use crate::diagnostic::Result;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Csv(Columns),
    Iis,
    Nginx,
    Jmeter,
    K6,
}

/// The names of a table's columns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Columns {
    /// Without it, one of [`TIME_COLUMNS`].
    pub time: Option<String>,
    /// If the date is apart from the time of day.
    pub date: Option<String>,
    pub duration: Option<String>,
}

impl Format {
    /// Whether the format's time is usually that of a request's end.
    pub fn logs_the_end(&self) -> bool {
        matches!(self, Self::Iis | Self::Nginx | Self::K6)
    }

    /// What to check if a file does not read as this format.
    pub(super) fn remedy(&self) -> String {
        let expected = match self {
            Self::Csv(_) => {
                "`time_column` must name a column of numbers, or of times such as 2025-03-14 \
                 09:30:00, and `duration_column` one of numbers"
            }
            Self::Iis => "an IIS log in W3C format has a `#Fields:` line with `time`",
            Self::Nginx => "a line of an nginx log has [$time_local], $time_iso8601 or $msec",
            Self::Jmeter => "JMeter must save CSV with field names, not XML",
            Self::K6 => "k6 writes this format with `--out csv`; it has `http_req_duration` rows",
        };
        format!("{expected}. Or choose another `format` (--format): csv, iis, nginx, jmeter or k6")
    }

    pub(super) fn read(&self, file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
        let columns = |time: &str, duration: &str| Columns {
            time: Some(time.to_owned()),
            date: None,
            duration: Some(duration.to_owned()),
        };
        let usual_unit = if *self == Self::Nginx { Unit::SECONDS } else { Unit::MILLISECONDS };
        if !matches!(self, Self::Csv(_)) {
            log.duration_unit.get_or_insert(usual_unit);
        }
        match self {
            Self::Csv(columns) => self.read_table(file, columns, log),
            Self::Jmeter => self.read_table(file, &columns("timeStamp", "elapsed"), log),
            Self::K6 => self.read_table(file, &columns("timestamp", "metric_value"), log),
            Self::Iis => read_iis(file, log),
            Self::Nginx => nginx::read(file, log),
        }
    }

    fn read_table(
        &self,
        file: TextFile<'_>,
        names: &Columns,
        log: &mut Collector<'_>,
    ) -> Result<()> {
        let (path, metric) = (file.path, (*self == Self::K6).then_some("metric_name"));
        let time = names.time.as_deref().map_or(TIME_COLUMNS.to_vec(), |name| vec![name]);
        let others = [names.date.as_deref(), names.duration.as_deref(), metric];
        let mut wanted = vec![&time[..]];
        wanted.extend(others.iter().flatten().map(std::slice::from_ref));
        let mut table = Table::find(file, &wanted, &self.remedy())?;
        if matches!(self, Self::Csv(_)) {
            refuse_metrics(&table, path)?;
        }
        let time = table.column(&time).unwrap_or_default();
        let columns @ [date, duration, metric] = others.map(|name| table.column(&[name?]));
        let last_column = columns.into_iter().flatten().fold(time, usize::max);

        log.questions.separated_by(table.separator);
        log.clock.unit = log.clock.unit.or(Unit::in_name(&table.names[time]));
        if let Some(name) = duration.map(|column| &table.names[column]) {
            log.duration_unit = log.duration_unit.or(Unit::in_name(name));
            log.duration_name = format!("`{name}`");
            if log.duration_unit.is_none() {
                let cause = format!("{}: the column `{name}` has no unit", path.display());
                return Err(Diagnostic::input(
                    cause,
                    "set `duration_unit` to \"s\", \"ms\" or \"us\"",
                ));
            }
        }
        while table.advance()? {
            let is_request = |column| same_name(table.cell(column), "http_req_duration");
            let line = table.records.line;
            match table.check_row(last_column) {
                Err(flaw) => log.skip(line, flaw)?,
                Ok(()) if !metric.is_none_or(is_request) => log.other_rows += 1,
                Ok(()) => {
                    let cell = |column: Option<usize>| column.map_or("", |at| table.cell(at));
                    log.add(line, cell(date), table.cell(time), cell(duration))?;
                }
            }
        }
        Ok(())
    }
}

/// Some tools' files have a column of times, but a row for each metric and not for each request.
fn refuse_metrics(table: &Table<'_>, path: &Path) -> Result<()> {
    let has = |names: [&str; 2]| names.iter().all(|name| table.column(&[name]).is_some());
    let (tool, remedy) = if has(["metric_name", "metric_value"]) {
        ("k6", "set format = \"k6\", or give --format k6")
    } else if has(["Counter Name", "Counter Type"]) {
        ("dotnet-counters", "draw it over a run with --observed")
    } else {
        return Ok(());
    };
    let cause = format!("{} comes from {tool}: its rows are metrics, not requests", path.display());
    Err(Diagnostic::input(cause, remedy))
}

/// The columns follow the latest `#Fields:` line.
fn read_iis(file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
    let mut lines = file.into_lines();
    let (mut width, mut columns) = (0, [None; 3]);
    let mut header_date = String::new();
    log.clock.usual_zone = Some(0);
    log.duration_name = "`time-taken`".to_owned();
    while lines.advance()? {
        // Files that were joined have a byte-order mark in the middle.
        let line = lines.text().trim_start().trim_start_matches('\u{feff}');
        if let Some(directive) = line.strip_prefix('#') {
            let (name, value) = directive.split_once(':').unwrap_or_default();
            let words = || value.split_ascii_whitespace();
            if same_name(name, "Fields") {
                let column = |name| words().position(|word| same_name(word, name));
                (width, columns) = (words().count(), ["date", "time", "time-taken"].map(column));
            } else if same_name(name, "Date") {
                words().next().unwrap_or_default().clone_into(&mut header_date);
            }
            continue;
        }
        let (mut cells, mut count) = ([header_date.as_str(), "", ""], 0);
        for (index, word) in line.split_ascii_whitespace().enumerate() {
            if let Some(wanted) = columns.iter().position(|column| *column == Some(index)) {
                cells[wanted] = word;
            }
            count += 1;
        }
        if columns[1].is_none() {
            log.skip(lines.line, Flaw::new("no `#Fields:` line above that names `time`", line))?;
        } else if count != width {
            log.skip(lines.line, Flaw::new("other fields than `#Fields:` names", line))?;
        } else {
            log.add(lines.line, cells[0], cells[1], cells[2])?;
        }
    }
    Ok(())
}
