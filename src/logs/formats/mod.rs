//! The formats of logs. Each finds the columns of a file, and hands its rows to a [`Collector`].

mod access;
mod columns;
mod json;
mod pattern;
mod tables;
mod w3c;

pub use columns::Columns;
pub use pattern::Pattern;

use super::collector::Collector;
use super::records::TextFile;
use crate::diagnostic::Result;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    Csv(Columns),
    Json(Columns),
    Iis,
    Jmeter,
    K6,
    /// An access log whose pattern is not given.
    Access(Server),
    Pattern(Pattern),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Server {
    Nginx,
    Apache,
    Tomcat,
}

impl Format {
    /// Whether the format's time is usually that of a request's end.
    pub fn logs_the_end(&self) -> bool {
        match self {
            Self::Csv(_) | Self::Json(_) | Self::Jmeter => false,
            Self::Iis | Self::K6 => true,
            Self::Access(server) => *server != Server::Apache,
            Self::Pattern(pattern) => pattern.time_is_end,
        }
    }

    /// What to check if a file does not read as this format.
    pub(super) fn remedy(&self) -> String {
        let expected = match self {
            Self::Csv(_) | Self::Json(_) => {
                "`time_column` (--time-column) must name a column of numbers, or of times such as 2025-03-14 \
                 09:30:00, and `duration_column` one of numbers. If only some rows are requests, pick them with `where`"
            }
            Self::Iis => "an IIS log in W3C format has a `#Fields:` line with `time`",
            Self::Access(_) => "give the server's own pattern as `log_format` (--log-format)",
            Self::Pattern(_) => {
                "the lines must have the fields of their pattern, so check `log_format` against the server's own"
            }
            Self::Jmeter => "JMeter must save CSV, not XML",
            Self::K6 => "k6 writes this format with `--out csv`; it has `http_req_duration` rows",
        };
        format!(
            "{expected}. Or choose another `format` (--format): csv, json, iis, nginx, apache, tomcat, alb, jmeter or k6"
        )
    }

    pub(super) fn read(&self, file: TextFile<'_>, log: &mut Collector<'_>) -> Result<()> {
        match self {
            Self::Csv(columns) => tables::read_csv(file, columns, log),
            Self::Json(columns) => json::read(file, columns, log),
            Self::Iis => w3c::read(file, log),
            Self::Jmeter => tables::read_jmeter(file, log),
            Self::K6 => tables::read_k6(file, log),
            Self::Access(server) => access::read(file, *server, log),
            Self::Pattern(pattern) => pattern.read(file, log),
        }
    }
}

/// The name of the format that the first lines seem to have, or `otlp` for traces.
pub fn recognise(file: &TextFile<'_>) -> &'static str {
    let has = |is_such: fn(&str) -> bool| file.sample().any(is_such);
    if file.begins_with_key("resourceSpans") || file.begins_with_key("batches") {
        "otlp"
    } else if file.is_json() {
        "json"
    } else if has(|line| line.starts_with("#Fields:")) {
        "iis"
    } else if has(|line| line.contains("metric_name") && line.contains("metric_value")) {
        "k6"
    } else if has(|line| line.contains("timeStamp") && line.contains("elapsed"))
        || tables::is_headless_jmeter(file)
    {
        "jmeter"
    } else if has(pattern::is_of_a_load_balancer) {
        "alb"
    } else if has(access::is_a_request) {
        "nginx"
    } else {
        "csv"
    }
}

/// What to say, should a file fail to read, if it seems to have another format than the `given` one.
pub fn remedy_if_other(file: &TextFile<'_>, given: &Format) -> Option<String> {
    let choose = |name: &str| format!("set format = \"{name}\", or give --format {name}");
    match (recognise(file), given) {
        ("otlp", _) => {
            Some("it holds traces: make a scenario of them with `sim new --from`".to_owned())
        }
        ("csv", _)
        | (_, Format::Pattern(_))
        | ("nginx", Format::Access(_))
        | ("json", Format::Json(_)) => None,
        ("iis", Format::Iis) | ("k6", Format::K6) | ("jmeter", Format::Jmeter) => None,
        ("nginx", _) => Some(format!(
            "it looks like an access log: {}. For those servers, say apache or tomcat",
            choose("nginx")
        )),
        (name, _) => Some(format!("it looks like another format: {}", choose(name))),
    }
}
