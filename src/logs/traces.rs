//! OpenTelemetry traces in OTLP JSON: one document, or one on each line.
//!
//! Only times, routes and the kinds of calls are kept, so no other value can reach a scenario.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use serde::Deserialize;
use serde_json::Value;

use super::fields::{is_failure, path_in};
use super::records::TextFile;
use super::routes::Routes;
use super::skipped::listed;
use super::{Instant, Remarks};
use crate::diagnostic::Result;
use crate::numbers::{number, seconds};
use crate::{Diagnostic, limits};

/// The requests that one service served.
pub struct Traces {
    pub requests: Vec<Served>,
    /// By their numbers.
    pub routes: Vec<String>,
    pub origin: Instant,
    /// That of the service's SDK, such as `dotnet` or `java`.
    pub language: String,
    pub remarks: Remarks,
}

pub struct Served {
    pub route: u32,
    /// Since the origin.
    pub arrived_s: f64,
    pub lasted_s: f32,
    /// Also true if it has no duration.
    pub has_failed: bool,
    /// In order.
    pub waits: Box<[Wait]>,
}

impl Served {
    /// How long it took, if it succeeded.
    pub fn seconds(&self) -> Option<f32> {
        (!self.has_failed).then_some(self.lasted_s)
    }

    pub fn ended_s(&self) -> f64 {
        self.arrived_s + f64::from(self.lasted_s)
    }
}

/// A time in which one call was under way, or several.
#[derive(Clone, Copy)]
pub struct Wait {
    /// What was called, in our own words.
    pub callee: &'static str,
    pub seconds: f32,
    pub has_overlap: bool,
}

#[derive(Deserialize)]
struct Export {
    #[serde(rename = "resourceSpans", alias = "batches", default)]
    resources: Vec<Resource>,
}

#[derive(Deserialize)]
struct Resource {
    #[serde(default)]
    resource: Attributes,
    #[serde(rename = "scopeSpans", alias = "instrumentationLibrarySpans", default)]
    scopes: Vec<Scope>,
}

#[derive(Deserialize)]
struct Scope {
    #[serde(default)]
    spans: Vec<Span>,
}

#[derive(Deserialize, Default)]
struct Attributes {
    #[serde(default)]
    attributes: Vec<Attribute>,
}

#[derive(Deserialize)]
struct Attribute {
    key: String,
    #[serde(default)]
    value: BTreeMap<String, Value>,
}

#[derive(Deserialize, Default)]
#[serde(rename_all = "camelCase", default)]
struct WrittenSpan {
    trace_id: String,
    span_id: String,
    parent_span_id: Option<String>,
    name: String,
    kind: Value,
    start_time_unix_nano: Value,
    end_time_unix_nano: Value,
    attributes: Vec<Attribute>,
    status: Value,
}

/// What is kept of a span as the file streams by.
#[derive(Deserialize)]
#[serde(try_from = "WrittenSpan")]
struct Span {
    id: u64,
    parent: Option<u64>,
    start: i64,
    end: i64,
    role: Role,
}

enum Role {
    Request { method: String, path: String, has_failed: bool },
    Call(&'static str),
    Inner,
}

fn attribute(attributes: &[Attribute], keys: &[&str]) -> Option<String> {
    let found =
        keys.iter().find_map(|key| attributes.iter().find(|attribute| attribute.key == *key))?;
    found
        .value
        .values()
        .next()
        .map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
}

impl TryFrom<WrittenSpan> for Span {
    type Error = &'static str;

    fn try_from(span: WrittenSpan) -> Result<Self, Self::Error> {
        let id = |id: &str| {
            let mut hasher = DefaultHasher::new();
            (&span.trace_id, id).hash(&mut hasher);
            hasher.finish()
        };
        let nanos = |time: &Value| {
            let nanos = time
                .as_i64()
                .or(time.as_f64().map(|nanos| nanos as i64))
                .or_else(|| time.as_str()?.parse().ok());
            nanos
                .filter(|nanos| Instant::utc(*nanos).is_dated())
                .ok_or("a span lacks its start or its end in nanoseconds since 1970")
        };
        let get = |keys: &[&str]| attribute(&span.attributes, keys);
        let is_kind = |number: i32, name: &str| {
            span.kind == number || span.kind.as_str().is_some_and(|kind| kind.ends_with(name))
        };
        let method = get(&["http.request.method", "http.method"]);
        let database = get(&["db.system.name", "db.system"]);
        let role = if is_kind(2, "SERVER") || is_kind(5, "CONSUMER") {
            let path = get(&["http.route", "url.path", "http.target"])
                .unwrap_or_else(|| span.name.clone());
            let status =
                get(&["http.response.status_code", "http.status_code"]).unwrap_or_default();
            let has_failed = span.status["code"] == 2
                || span.status["code"] == "STATUS_CODE_ERROR"
                || is_failure(&status);
            let method = method
                .unwrap_or_else(|| span.name.split(' ').next().unwrap_or_default().to_owned());
            Role::Request { method, path: path_in(&path).to_owned(), has_failed }
        } else if let Some(system) = database {
            Role::Call(if matches!(&*system, "redis" | "memcached") {
                "a cache"
            } else {
                "a database"
            })
        } else if is_kind(3, "CLIENT") || is_kind(4, "PRODUCER") {
            Role::Call(if method.is_some() { "an HTTP call" } else { "a call" })
        } else {
            Role::Inner
        };
        let (start, end) = (nanos(&span.start_time_unix_nano)?, nanos(&span.end_time_unix_nano)?);
        let parent = span.parent_span_id.as_deref().filter(|parent| !parent.is_empty()).map(id);
        Ok(Self { id: id(&span.span_id), parent, start, end: end.max(start), role })
    }
}

#[derive(Default)]
struct Service {
    language: String,
    spans: Vec<Span>,
}

impl Service {
    /// How many requests it got from outside the traces, and how many in all.
    fn requests(&self) -> (usize, usize) {
        let requests = self.spans.iter().filter(|span| matches!(span.role, Role::Request { .. }));
        (requests.clone().filter(|span| span.parent.is_none()).count(), requests.count())
    }
}

impl Traces {
    /// Without the name of a service, it takes the one at which most traces begin.
    pub fn read(file: TextFile<'_>, chosen: Option<&str>) -> Result<Self> {
        let (name, mut remarks) = (file.path.display(), Remarks::default());
        let mut services = read_services(file, &mut remarks)?;
        services.retain(|_, service| service.requests().1 > 0);
        let names: Vec<String> = services.keys().cloned().collect();
        let busiest =
            names.iter().max_by_key(|name| services[*name].requests()).map(String::as_str);
        let Some((service, Service { language, mut spans })) =
            chosen.or(busiest).and_then(|one| services.remove_entry(one))
        else {
            return Err(match busiest {
                None => Diagnostic::input(
                    format!("{name} has no span of the kind SERVER"),
                    "export the traces of the service that takes the requests",
                ),
                Some(_) => Diagnostic::input(
                    format!("{name} has no requests of that service"),
                    format!("give --service one of: {}", listed(&names)),
                ),
            });
        };
        // An exporter that retries sends some spans twice.
        let mut seen = HashSet::new();
        spans.retain(|span| seen.insert((span.id, span.start)));
        let (requests, routes, origin) = served(&spans);
        let span = requests.iter().map(|request| request.arrived_s).fold(0.0, f64::max);
        let mut durations: Vec<f32> =
            requests.iter().filter_map(|request| request.seconds()).collect();
        durations.sort_by(f32::total_cmp);
        let [median, longest] = [durations.get(durations.len() / 2), durations.last()]
            .map(|found| found.map_or("unknown".to_owned(), |found| seconds((*found).into())));
        remarks.notes.push(format!(
            "{name}: Requests read: {}, from the server spans of `{service}`. They span {}, at a rate of {} a second. \
             Of those that did not fail, the median took {median} and the longest {longest}.",
            requests.len(), seconds(span), number(requests.len() as f64 / span.max(1.0))
        ));
        if names.len() > 1 && chosen.is_none() {
            remarks.notes.push(format!(
                "Most traces begin at `{service}`. --service chooses among: {}.",
                listed(&names)
            ));
        }
        Ok(Self { requests, routes, origin, language, remarks })
    }
}

fn read_services(file: TextFile<'_>, remarks: &mut Remarks) -> Result<BTreeMap<String, Service>> {
    let (name, mut services, mut count) =
        (file.path.display(), BTreeMap::<String, Service>::new(), 0);
    for export in serde_json::Deserializer::from_reader(file.into_reader()).into_iter::<Export>() {
        let export = match export {
            Ok(export) => export,
            Err(error) if error.is_eof() && count > 0 => {
                remarks
                    .warnings
                    .push(format!("{name} is cut off. Every whole line of it was read."));
                break;
            }
            Err(error) => {
                return Err(Diagnostic::input(
                    format!("{name} is not OTLP JSON: {error}"),
                    "give what the collector's file exporter writes, with format: json",
                ));
            }
        };
        for Resource { resource, scopes } in export.resources {
            let get = |key| attribute(&resource.attributes, &[key]).unwrap_or_default();
            let service = services.entry(get("service.name")).or_default();
            service.language = get("telemetry.sdk.language");
            count += scopes.iter().map(|scope| scope.spans.len()).sum::<usize>();
            service.spans.extend(scopes.into_iter().flat_map(|scope| scope.spans));
        }
        if count > limits::SPANS {
            return Err(Diagnostic::input(
                format!("{name} has more spans than the limit of {}", limits::SPANS),
                "cut out the minutes that matter",
            ));
        }
    }
    Ok(services)
}

/// The requests among `spans`, the names of their routes, and when the first began.
fn served(spans: &[Span]) -> (Vec<Served>, Vec<String>, Instant) {
    let mut children: HashMap<u64, Vec<&Span>> = HashMap::new();
    spans.iter().for_each(|span| {
        span.parent.into_iter().for_each(|parent| children.entry(parent).or_default().push(span))
    });
    let starts = spans
        .iter()
        .filter(|span| matches!(span.role, Role::Request { .. }))
        .map(|span| span.start);
    let (origin, mut routes) = (starts.min().unwrap_or_default(), Routes::default());
    let request = |span: &Span| {
        let Role::Request { method, path, has_failed } = &span.role else { return None };
        // Each list of children is taken once, so that a cycle of parents ends.
        let (mut calls, mut inner) = (Vec::new(), vec![span.id]);
        while let Some(parent) = inner.pop() {
            for child in children.remove(&parent).unwrap_or_default() {
                match child.role {
                    Role::Call(callee) => {
                        calls.push((child.start.max(span.start), child.end.min(span.end), callee))
                    }
                    Role::Inner => inner.push(child.id),
                    Role::Request { .. } => {}
                }
            }
        }
        Some(Served {
            route: routes.number(method, path),
            arrived_s: (span.start - origin) as f64 / 1e9,
            lasted_s: (span.end - span.start) as f32 / 1e9,
            has_failed: *has_failed,
            waits: waits(calls),
        })
    };
    (spans.iter().filter_map(request).collect(), routes.into_names(), Instant::utc(origin))
}

/// Calls that overlap make one wait.
fn waits(mut calls: Vec<(i64, i64, &'static str)>) -> Box<[Wait]> {
    calls.retain(|(start, end, _)| start < end);
    calls.sort_unstable();
    let (mut waits, mut busy_until) = (Vec::<Wait>::new(), 0);
    for (start, end, callee) in calls {
        let seconds = (end - start.max(busy_until)).max(0) as f32 / 1e9;
        match waits.last_mut().filter(|_| start < busy_until) {
            Some(wait) => (wait.seconds, wait.has_overlap) = (wait.seconds + seconds, true),
            None => waits.push(Wait { callee, seconds, has_overlap: false }),
        }
        busy_until = busy_until.max(end);
    }
    waits.into()
}
