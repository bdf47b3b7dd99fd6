//! The table of formats. A further server's log is one more row.

use super::Server::{self, Apache, Nginx, Tomcat};
use crate::evidence::logs::clock::{TIME_COLUMNS, Unit};

/// One way in which requests are written down.
#[derive(Debug)]
pub struct Format {
    pub title: &'static str,
    pub shape: Shape,
    /// The fields that tell it from others, besides its time and its duration.
    pub signature: &'static [&'static str],
    /// The names that the field of times may have.
    pub time: &'static [&'static str],
    /// Unknown if any program may have written the file.
    pub moment: Option<Moment>,
    pub duration: Option<(&'static str, Unit)>,
    /// A field, and the value that it has in the rows that are requests. Of a line, a phrase that it has.
    pub only: Option<(&'static str, &'static str)>,
    /// The field that has the method and the path, if its name would not tell.
    pub request: Option<&'static str>,
    /// The field that says how many requests a sampled row stands for.
    pub count: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Table,
    /// A table without a header, which begins with these columns.
    Headless(&'static [&'static str]),
    Json,
    /// The signature is directives, such as `#Fields:`. One behind a `!` must be absent.
    W3c,
    /// Lines of a pattern in nginx's notation. The fields of the signature are numbers.
    Line(&'static str),
    /// An access log whose pattern the user may give.
    Access(Option<Server>),
}

/// Which moment of a request is logged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    Start,
    End,
}

pub const MOMENTS: [(&str, Moment); 2] = [("start", Moment::Start), ("end", Moment::End)];

/// From where a file sees the requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum View {
    /// That of a proxy or a client, whose times have the wait for a thread.
    Outside,
    /// Any program may have written the file.
    Unsure,
    /// The server's own, which begins once a thread has the request.
    Inside,
}

impl View {
    /// `format` is a name among [`FORMATS`].
    pub fn of(format: &str) -> Self {
        match format {
            "aspnetcore" | "serilog" | "tomcat" | "appinsights" => Self::Inside,
            "access" | "json" | "csv" => Self::Unsure,
            _ => Self::Outside,
        }
    }
}

use Moment::{End, Start};
use Shape::{Access, Headless, Json, Line, Table, W3c};

const MS: Unit = Unit::MILLISECONDS;
const S: Unit = Unit::SECONDS;

/// Each name of `format`, with the ways in which it is written. A file is the first that fits it.
pub const FORMATS: [(&str, &[Format]); 17] = [
    ("aspnetcore", &[ASP_NET_CORE]),
    ("iis", &[ASP_NET_CORE, row("a W3C log", W3c, &["#Fields:"]).time(&["time"], End)]),
    (
        "serilog",
        &[
            row("Serilog's compact JSON", Json, &["RequestMethod", "StatusCode"])
                .time(&["@t"], End)
                .duration("Elapsed", MS),
            row("Serilog's JSON", Json, &["Properties.RequestMethod", "Properties.StatusCode"])
                .time(&["Timestamp"], End)
                .duration("Properties.Elapsed", MS),
            row("Serilog's text", Line(SERILOG_FILE), &["status"])
                .time(&["time"], End)
                .duration("Elapsed", MS)
                .only("", "responded"),
            row("Serilog's text", Line(SERILOG_CONSOLE), &["status"])
                .time(&["time"], End)
                .duration("Elapsed", MS)
                .only("", "responded"),
        ],
    ),
    (
        "caddy",
        &[row("Caddy's log", Json, &["request.proto", "request.uri", "size"])
            .time(&["ts"], End)
            .duration("duration", S)],
    ),
    (
        "traefik",
        &[
            row("Traefik's JSON log", Json, &["DownstreamStatus"])
                .time(&["StartUTC", "StartLocal"], Start)
                .duration("Duration", Unit::NANOSECONDS),
            row("Traefik's log", Line(TRAEFIK), &["count"])
                .time(&["time"], Start)
                .duration("duration", MS),
        ],
    ),
    (
        "envoy",
        &[
            row("Envoy's JSON log", Json, &["response_code"])
                .time(&["start_time"], Start)
                .duration("duration", MS),
            row("Envoy's log", Line(ENVOY), &["status", "bytes_received", "bytes_sent"])
                .time(&["start_time"], Start)
                .duration("duration", MS),
            row("Istio's log", Line(ISTIO), &["status", "bytes_received", "bytes_sent"])
                .time(&["start_time"], Start)
                .duration("duration", MS),
        ],
    ),
    (
        "haproxy",
        &[row("HAProxy's HTTP log", Line(HAPROXY), &["TR", "Tw", "Tc", "Tr", "status"])
            .time(&["request_date"], Start)
            .duration("Ta", MS)],
    ),
    (
        "alb",
        &[row("an AWS load balancer's log", Line(LOAD_BALANCER), &["request_processing_time"])
            .time(&["request_creation_time"], Start)
            .duration("target_processing_time", S)],
    ),
    (
        "k6",
        &[
            row("k6's CSV", Table, &["metric_name"])
                .time(&["timestamp"], End)
                .duration("metric_value", MS)
                .only("metric_name", "http_req_duration"),
            row("k6's JSON", Json, &["metric"])
                .time(&["data.time"], End)
                .duration("data.value", MS)
                .only("metric", "http_req_duration"),
        ],
    ),
    (
        "jmeter",
        &[
            row("JMeter's CSV", Table, &["label"])
                .time(&["timeStamp"], Start)
                .duration("elapsed", MS),
            row("JMeter's CSV", Headless(JMETER), &[])
                .time(&["timeStamp"], Start)
                .duration("elapsed", MS),
        ],
    ),
    (
        "appinsights",
        &[
            APPLICATION_INSIGHTS
                .time(&["timestamp"], Start)
                .duration("duration", MS)
                .only("itemType", "request"),
            APPLICATION_INSIGHTS
                .time(&["TimeGenerated"], Start)
                .duration("DurationMs", MS)
                .only("Type", "AppRequests"),
        ],
    ),
    (
        "nginx",
        &[
            row("nginx's log", Access(Some(Nginx)), &[]).time(&[], End),
            row("nginx's JSON log", Json, &["remote_addr"])
                .time(&["msec", "time_iso8601", "time_local", "timestamp", "time"], End)
                .duration("request_time", S),
        ],
    ),
    ("apache", &[row("Apache's log", Access(Some(Apache)), &[]).time(&[], Start)]),
    ("tomcat", &[row("Tomcat's log", Access(Some(Tomcat)), &[]).time(&[], End)]),
    ("access", &[row("an access log", Access(None), &[])]),
    ("json", &[row("JSON lines", Json, &[])]),
    ("csv", &[row("a table", Table, &[])]),
];

const ASP_NET_CORE: Format = row("ASP.NET Core's W3C log", W3c, &["#Start-Date:", "!#Software:"])
    .time(&["time"], Start)
    .duration("time-taken", MS);
const APPLICATION_INSIGHTS: Format = Format {
    request: Some("name"),
    count: Some("itemCount"),
    ..row("an export of Application Insights", Table, &["resultCode", "itemCount"])
};

// Whatever follows a pattern on its line is ignored, since servers add new fields at the end.
const SERILOG_FILE: &str = "$time [$level] HTTP $method $path responded $status in $Elapsed ms";
const SERILOG_CONSOLE: &str = "[$time $level] HTTP $method $path responded $status in $Elapsed ms";
const TRAEFIK: &str = r#"$client - $user [$time] "$request" $status $size "$referer" "$user_agent" $count $router $server ${duration}ms"#;
const ENVOY: &str = r#"[$start_time] "$request" $status $flags $bytes_received $bytes_sent $duration $upstream_time "$client""#;
const ISTIO: &str = r#"[$start_time] "$request" $status $flags $details $termination "$failure" $bytes_received $bytes_sent $duration $upstream_time "$client""#;
const HAPROXY: &str = r#"$client [$request_date] $frontend $backend/$server $TR/$Tw/$Tc/$Tr/$Ta $status $counters "$request"#;
const LOAD_BALANCER: &str = r#"$type $time $elb $client $target $request_processing_time $target_processing_time $response_processing_time $elb_status_code $target_status_code $received_bytes $sent_bytes "$request" "$user_agent" $ssl_cipher $ssl_protocol $target_group_arn "$trace_id" "$domain_name" "$chosen_cert_arn" $matched_rule_priority $request_creation_time "#;
const JMETER: &[&str] = &[
    "timeStamp",
    "elapsed",
    "label",
    "responseCode",
    "responseMessage",
    "threadName",
    "dataType",
    "success",
];

/// What is not a log: words that its beginning has, what it is, and what to do with it.
pub const OTHERS: [(&[&str], &str, &str); 10] = [
    (&["\"resourceSpans\""], TRACES, DRAFT),
    (&["\"batches\"", "\"resource\""], TRACES, DRAFT),
    (&["\"traceId\"", "\"localEndpoint\""], "Zipkin's JSON", CONVERT),
    (&["\"traceID\"", "\"spans\"", "\"operationName\""], "Jaeger's JSON", CONVERT),
    (&["RUN\t", "\nREQUEST\t"], "Gatling's simulation.log", OWN_LOG),
    (&["<testResults"], "JMeter's XML", "have JMeter save CSV"),
    (&["\"log\"", "\"creator\"", "\"entries\""], "a browser's HAR file", OWN_LOG),
    (&["\"metric\"", "\"values\""], "the answer to a Prometheus query", OVERLAY),
    (&["Counter Name", "Counter Type"], "the CSV of dotnet-counters", OVERLAY),
    (&["\"Events\"", "\"provider\""], "the JSON of dotnet-counters", OVERLAY),
];
pub const TRACES: &str = "OpenTelemetry's JSON";
pub const OVERLAY: &str =
    "draw it over a run with --observed, or give it to `sim new --from` beside a log";
const DRAFT: &str = "make a scenario of these traces with `sim new --from`";
const CONVERT: &str = "export the traces as OTLP JSON, and give that to `sim new --from`";
const OWN_LOG: &str = "use the server's own log, or a CSV with `timestamp` and `duration_ms`";

const fn row(title: &'static str, shape: Shape, signature: &'static [&'static str]) -> Format {
    Format {
        title,
        shape,
        signature,
        time: &TIME_COLUMNS,
        moment: None,
        duration: None,
        only: None,
        request: None,
        count: None,
    }
}

impl Format {
    const fn time(self, names: &'static [&'static str], moment: Moment) -> Self {
        Self { time: names, moment: Some(moment), ..self }
    }

    const fn duration(self, name: &'static str, unit: Unit) -> Self {
        Self { duration: Some((name, unit)), ..self }
    }

    const fn only(self, field: &'static str, value: &'static str) -> Self {
        Self { only: Some((field, value)), ..self }
    }
}
