//! Logs that are tables: any CSV, and those of JMeter and k6.

use std::path::Path;

use super::Columns;
use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::logs::clock::Unit;
use crate::logs::collector::Collector;
use crate::logs::records::TextFile;
use crate::logs::table::{Table, same_name, split};

/// What JMeter writes first, unless it is told otherwise.
const JMETER_COLUMNS: [&str; 8] = [
    "timeStamp",
    "elapsed",
    "label",
    "responseCode",
    "responseMessage",
    "threadName",
    "dataType",
    "success",
];
/// A column that sums up many requests.
const SUMMARIES: [&str; 12] = [
    "Requests/s",
    "requests per second",
    "req/s",
    "rps",
    "qps",
    "request count",
    "Total Request Count",
    "p50",
    "p90",
    "p95",
    "p99",
    "99%",
];

pub fn read_csv(file: TextFile<'_>, columns: &Columns, log: &mut Collector<'_>) -> Result<()> {
    let table = find(file, columns, log)?;
    refuse_metrics(&table, &log.file.path)?;
    read(table, columns, None, log)
}

pub fn read_jmeter(file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
    let columns = in_milliseconds("timeStamp", "elapsed", log);
    let table = match is_headless_jmeter(&file) {
        true => Table::headless(file, &JMETER_COLUMNS),
        false => find(file, &columns, log)?,
    };
    read(table, &columns, None, log)
}

pub fn read_k6(file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
    let columns = in_milliseconds("timestamp", "metric_value", log);
    let table = Table::find(
        file,
        &[&["timestamp"], &["metric_value"], &["metric_name"]],
        &log.file.format.remedy(),
    )?;
    let metric = table.column(&["metric_name"]);
    read(table, &columns, metric, log)
}

/// Whether the first line has a time, a duration and a success where JMeter puts them.
pub fn is_headless_jmeter(file: &TextFile<'_>) -> bool {
    let (_, cells) = split(file.sample().next().unwrap_or_default().as_bytes());
    let is_flag =
        |cell: &String| ["true", "false"].iter().any(|flag| cell.eq_ignore_ascii_case(flag));
    cells.get(7).is_some_and(is_flag)
        && cells[..2].iter().all(|cell| cell.starts_with(|c: char| c.is_ascii_digit()))
}

fn in_milliseconds(time: &str, duration: &str, log: &mut Collector<'_>) -> Columns {
    log.duration_unit.get_or_insert(Unit::MILLISECONDS);
    Columns { time: Some(time.to_owned()), date: None, duration: Some(duration.to_owned()) }
}

fn find<'a>(file: TextFile<'a>, columns: &Columns, log: &Collector<'_>) -> Result<Table<'a>> {
    let wanted = columns.wanted();
    Table::find(
        file,
        &wanted.iter().map(Vec::as_slice).collect::<Vec<_>>(),
        &log.file.format.remedy(),
    )
}

/// With a `metric` column, only the rows of one metric are requests.
fn read(
    mut table: Table<'_>,
    columns: &Columns,
    metric: Option<usize>,
    log: &mut Collector<'_>,
) -> Result<()> {
    let last_column =
        columns.bind(&table.names, log)?.1.into_iter().chain(metric).max().unwrap_or_default();
    let [message, data_type, address] =
        ["responseMessage", "dataType", "URL"].map(|name| table.column(&[name]));
    log.questions.separated_by(table.separator);
    while table.advance()? {
        let (line, cell) = (table.records.line, |column| table.cell(column));
        match table.check_row(last_column) {
            Err(flaw) => log.skip(line, flaw)?,
            Ok(()) if metric.is_some_and(|at| !same_name(cell(at), "http_req_duration")) => {
                log.other_rows += 1
            }
            Ok(()) => {
                let is_transaction = match message {
                    Some(at) => cell(at).starts_with("Number of samples in transaction"),
                    None => data_type.map(cell) == Some("") && address.map(cell) == Some("null"),
                };
                log.add(line, cell, is_transaction)?;
            }
        }
    }
    Ok(())
}

/// Some files have a column of times, but a row for each metric or interval and not for each request.
fn refuse_metrics(table: &Table<'_>, path: &Path) -> Result<()> {
    let has = |names: [&str; 2]| names.iter().all(|name| table.column(&[name]).is_some());
    let (sign, remedy) = if has(["metric_name", "metric_value"]) {
        ("comes from k6".to_owned(), "set format = \"k6\", or give --format k6")
    } else if has(["Counter Name", "Counter Type"]) {
        ("comes from dotnet-counters".to_owned(), "draw it over a run with --observed")
    } else if let Some(column) = table.column(&SUMMARIES) {
        let remedy = "give the rate as arrivals = { kind = \"poisson\", rate = ..., changes = [...] }, or with --rate. \
            If each row is one request after all, rename that column";
        (format!("has the column `{}`", table.names[column]), remedy)
    } else {
        return Ok(());
    };
    Err(Diagnostic::input(
        format!("{} {sign}: its rows are metrics, not requests", path.display()),
        remedy,
    ))
}
