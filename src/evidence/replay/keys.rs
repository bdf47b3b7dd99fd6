//! The keys of a replay: which log, which part of it, and how many times its traffic.

use std::path::{Path, PathBuf};

use super::{LogStore, Replay};
use crate::Time;
use crate::diagnostic::Result;
use crate::evidence::logs::{
    Columns, DATE_ORDERS, DECIMAL_MARKS, FORMATS, LogFile, MOMENTS, Moment, Pattern, Shape,
    Spelling, UNITS,
};
use crate::scenario::arrivals::{self, Replayed};
use crate::scenario::key::Kind;
use crate::scenario::{Key, Place, Settings};

#[derive(Clone, Debug)]
pub struct ReplayKeys {
    pub file: LogFile,
    pub(super) file_place: Place,
    pub(super) factor: f64,
    pub(super) factor_place: Place,
    pub(super) from: Edge,
    pub(super) to: Edge,
}

/// One end of the part that is replayed.
#[derive(Clone, Debug)]
pub(super) struct Edge {
    /// The time since the log's first arrival, unless the edge is given on the log's clock.
    pub offset: Time,
    pub on_the_clock: Option<String>,
    pub place: Place,
}

pub const KEYS: &[Key] = &[
    Key::text("file", "The log: absolute, or relative to the scenario").required("\"access.log\""),
    Key::choice("format", &FORMATS, "The log's format; by default, it is recognised"),
    Key::text("time_column", "In a table or JSON: the column of times"),
    Key::text("date_column", "In a table or JSON: the column of dates, if they stand apart"),
    Key::text("duration_column", "In a table or JSON: the column of durations"),
    Key::text("log_format", "For nginx, apache and tomcat: the server's own pattern"),
    Key::new(
        "where",
        Kind::Named(&Kind::Either(&[Kind::Text, Kind::Whole(0, i64::MAX as i128), Kind::Flag])),
        "The value that each of these fields must have",
    ),
    Key::choice("time_is", &MOMENTS, "Which moment of a request is logged"),
    Key::choice("time_unit", &UNITS, "The unit of times that are numbers"),
    Key::choice("duration_unit", &UNITS, "The unit of durations"),
    Key::choice("date_order", &DATE_ORDERS, "How to read 01/02/2025"),
    Key::choice("decimal", &DECIMAL_MARKS, "The decimal mark"),
    Key::flag("spread", "Whether whole seconds are spread out").or("true"),
    Key::number("multiply", 0.000_001..=1e6, "A factor on the traffic").or("1.0"),
    Key::text("from", "Where to start: a time into the log, as in 10m, or one on its clock"),
    Key::text("to", "Where to stop, likewise"),
];

impl ReplayKeys {
    /// Checks the keys, without opening the log. Its path starts from `folder`.
    pub fn read(
        table: &mut Settings<'_>,
        wanted: &Replayed,
        logs: &LogStore,
        folder: &Path,
    ) -> Result<Self> {
        table.declare(arrivals::COMMON);
        table.allow_only(KEYS)?;
        let mut file = table.field("file")?;
        let (path, stored) = logs.locate(&file.text()?, folder);
        file.rewrite(stored);
        Ok(Self {
            file: read_file(table, path, wanted.needs_durations)?,
            file_place: table.place("file"),
            factor: wanted.load * table.read::<f64>("multiply")?,
            factor_place: table.place("multiply"),
            from: read_edge(table, "from", Time::ZERO)?,
            to: read_edge(table, "to", Time::NEVER)?,
        })
    }
}

impl Replay {
    /// Fills in what only the log could tell, so that the scenario in full keeps its meaning.
    pub fn record_format(&self, arrivals: &mut Settings<'_>) {
        arrivals.or("format", self.format);
        arrivals.or("time_is", MOMENTS[usize::from(self.moment == Moment::End)].0);
    }
}

fn read_file(table: &mut Settings<'_>, path: PathBuf, needs_durations: bool) -> Result<LogFile> {
    let (format, columns, pattern) = read_format(table)?;
    Ok(LogFile {
        path,
        format,
        columns,
        pattern,
        moment: table.choose_optional("time_is", &MOMENTS)?,
        time_unit: table.choose_optional("time_unit", &UNITS)?,
        duration_unit: table.choose_optional("duration_unit", &UNITS)?,
        spelling: Spelling {
            day_first: table.choose_optional("date_order", &DATE_ORDERS)?,
            decimal_comma: table.choose_optional("decimal", &DECIMAL_MARKS)?,
        },
        spread: table.read("spread")?,
        needs_durations,
        conditions: read_conditions(table)?,
    })
}

fn read_format(
    table: &mut Settings<'_>,
) -> Result<(Option<&'static str>, Columns, Option<Pattern>)> {
    let text = table.read_optional::<String>("log_format")?;
    // Only nginx writes its patterns with dollars.
    if text.as_ref().is_some_and(|text| text.contains('$')) {
        table.or("format", "nginx");
    }
    let named = table.choose_optional("format", &FORMATS.map(|format| (format.0, format)))?;
    let shapes = || named.iter().flat_map(|(_, formats)| *formats).map(|format| format.shape);
    let has_columns = text.is_none()
        && (named.is_none() || shapes().any(|shape| matches!(shape, Shape::Table | Shape::Json)));
    let keys @ [time, date, duration] = ["time_column", "date_column", "duration_column"];
    if let Some(key) = keys.into_iter().find(|key| !has_columns && table.is_stated(key)) {
        return Err(table.refuse(key, "only tables and JSON have columns", "remove it"));
    }
    let columns = Columns {
        time: table.read_optional(time)?,
        date: table.read_optional(date)?,
        duration: table.read_optional(duration)?,
    };
    let parse = |text: String| match shapes().next() {
        Some(Shape::Access(Some(server))) => Pattern::parse(server, &text).map_err(|cause| {
            table.refuse(
                "log_format",
                cause,
                "copy the pattern from the server's configuration, between single quotes",
            )
        }),
        _ => Err(table.refuse(
            "log_format",
            "a pattern means different things to nginx, Apache and Tomcat",
            "set `format` (--format) to nginx, apache or tomcat",
        )),
    };
    Ok((named.map(|(name, _)| name), columns, text.map(parse).transpose()?))
}

fn read_conditions(table: &mut Settings<'_>) -> Result<Vec<(String, String)>> {
    let mut conditions = Vec::new();
    if let Some(mut fields) = table.optional_table("where")? {
        for (name, field) in fields.entries() {
            let whole = || field.integer(0..=i64::MAX).map(|number| number.to_string()).ok();
            let other = whole().or_else(|| Some(field.flag().ok()?.to_string()));
            conditions.push((name, other.map_or_else(|| field.text(), Ok)?));
        }
    }
    Ok(conditions)
}

fn read_edge(table: &mut Settings<'_>, key: &'static str, default: Time) -> Result<Edge> {
    let text = table.get(key).and_then(|field| field.text().ok());
    let on_the_clock = text.filter(|text| text.contains([':', '/']));
    let offset = if on_the_clock.is_some() { None } else { table.read_optional(key)? };
    Ok(Edge { offset: offset.unwrap_or(default), on_the_clock, place: table.place(key) })
}
