//! The text of an error that a pool of threads or of connections has caused.

use super::{CAPACITY, CONNECTION_TIMEOUT, DATABASE, Facts, KIND, Shortage};
use crate::diagnostic::Result;
use crate::evidence::stack::{DOTNET, JAVA, PYTHON};
use crate::numbers::{count, number, seconds};

type Reader = fn(&str, &mut Facts);

/// Each by a phrase of its message.
const ERRORS: [(&str, Reader); 5] = [
    ("WORKER: (Busy=", redis),
    ("Connection is not available, request timed out", hikari),
    ("prior to obtaining a connection from the pool", sqlclient),
    ("The connection pool has been exhausted", npgsql),
    ("QueuePool limit of size", sqlalchemy),
];
/// A message is looked at this far on either side of its phrase.
const REACH: usize = 400;
const CAUSE: &str = "Caused by: ";
const UNREACHABLE: &str = "the draft has a database that gives connections, and yours did not. No setting that it leads to will mend this error.";

pub fn has_one(text: &str) -> bool {
    let text = in_one_line(text);
    ERRORS.iter().any(|(phrase, _)| text.contains(phrase))
}

/// Takes the first error of each kind.
pub fn read(text: &str, facts: &mut Facts) -> Result<()> {
    let text = in_one_line(text);
    for (phrase, read) in ERRORS {
        let Some((before, _)) = text.split_once(phrase) else { continue };
        let rest = &text[before.len()..];
        // The classes of its causes can stand far down in a stack trace.
        let classes = rest.split(CAUSE).skip(1).filter_map(|cause| cause.split([' ', ':']).next());
        let causes = classes.map(|class| format!(" {CAUSE}{class}"));
        read(&(rest.chars().take(REACH).collect::<String>() + &causes.collect::<String>()), facts);
        facts.mentions.push(' ');
        facts.mentions.extend(before.chars().skip(before.chars().count().saturating_sub(REACH)));
    }
    Ok(())
}

/// A pasted message may be wrapped anywhere.
fn in_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The whole number just after the first `label`.
fn after(text: &str, label: &str) -> Option<u32> {
    text.split_once(label)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Upstream: `ExceptionFactory.cs` of StackExchange.Redis.
fn redis(text: &str, facts: &mut Facts) {
    facts.stack = Some(&DOTNET);
    let Some((busy, min)) = after(text, "Busy=").zip(after(text, "Min=")) else { return };
    let queued = after(text, "QueuedItems=");
    facts.set("pool.min_threads", min);
    let workers = count(busy.into(), "busy worker");
    let queue = queued
        .map_or(String::new(), |items| format!(", and {} queued", count(items.into(), "item")));
    let side = if busy > min { "above" } else { "within" };
    let meaning = match queued {
        _ if busy <= min => {
            "so the pool was not starved at that moment. Look at Redis, the network and the size of the values"
        }
        Some(items) if items > busy => {
            "so the pool is starved. Redis may well have answered, with no thread free to take the answer"
        }
        _ => {
            "so the pool may have been starved. One error without a long queue does not prove that"
        }
    };
    facts.diagnosis.push(format!(
        "It shows {workers}, {side} a minimum of {}{queue}, {meaning}.",
        number(min.into())
    ));
    facts.ran_out = (busy > min).then_some(Shortage::Threads);
}

/// Upstream: `createTimeoutException` in `HikariPool.java`. Older versions give no counts.
/// Its cause, if it has one, is the last failure to open a connection.
fn hikari(text: &str, facts: &mut Facts) {
    facts.stack = Some(&JAVA);
    let waited_s = after(text, "timed out after ").map(|ms| (f64::from(ms) / 50.0).round() / 20.0);
    let is_a_failure_to_open = |cause: &str| {
        let class = cause.split([' ', ':']).next().unwrap_or_default();
        [
            "SQLException",
            "ConnectException",
            "CommunicationsException",
            "SQLServerException",
            "SQLNonTransientConnectionException",
        ]
        .iter()
        .any(|ending| class.ends_with(ending))
    };
    match after(text, "total=") {
        Some(0) => {
            facts.set_text(KIND, "hikari");
            facts.diagnosis.push("HikariCP had no connection at all, so it could not open one. Look at the database and the network, and not at the pool's size.".to_owned());
            facts.warnings.push(UNREACHABLE.to_owned());
        }
        total if text.split(CAUSE).skip(1).any(is_a_failure_to_open) => {
            facts.set_text(KIND, "hikari");
            match total {
                Some(total) => facts.set(DATABASE, total),
                None => facts.warnings.push(UNREACHABLE.to_owned()),
            }
            facts.diagnosis.push("The driver's error follows it, so HikariCP has probably failed to open a connection. Read that `Caused by` first, since a larger pool would not help.".to_owned());
        }
        total => exhausted(facts, ("hikari", "HikariCP"), total, waited_s),
    }
    let waiting = after(text, "waiting=").map(|threads| count(threads.into(), "further thread"));
    facts.diagnosis.extend(
        waiting.map(|threads| {
            format!("{threads} waited, and could serve no other request meanwhile.")
        }),
    );
}

fn sqlclient(_: &str, facts: &mut Facts) {
    facts.stack = Some(&DOTNET);
    exhausted(facts, ("sqlclient", "SqlClient"), None, None);
}

/// Upstream: `PoolingDataSource.cs`.
fn npgsql(text: &str, facts: &mut Facts) {
    facts.stack = Some(&DOTNET);
    let waited_s = text.split_once("Timeout").and_then(|(_, rest)| after(rest, "(currently "));
    exhausted(facts, ("npgsql", "Npgsql"), after(text, "(currently "), waited_s.map(f64::from));
}

/// Upstream: `QueuePool._do_get` in `pool/impl.py`.
fn sqlalchemy(text: &str, facts: &mut Facts) {
    facts.stack = Some(&PYTHON);
    let size = after(text, "size ")
        .zip(after(text, "overflow "))
        .map(|(size, overflow)| size.saturating_add(overflow));
    exhausted(facts, ("sqlalchemy", "SQLAlchemy"), size, after(text, "timeout ").map(f64::from));
}

fn exhausted(
    facts: &mut Facts,
    (kind, title): (&str, &str),
    size: Option<u32>,
    waited_s: Option<f64>,
) {
    let (size, waited_s) =
        (size.filter(|size| *size > 0), waited_s.filter(|waited_s| *waited_s > 0.0));
    facts.set_text(KIND, kind);
    size.inspect(|size| facts.set(CAPACITY, size));
    waited_s.inspect(|waited_s| facts.set_text(CONNECTION_TIMEOUT, &format!("{waited_s}s")));
    facts.ran_out = Some(Shortage::Connections);
    facts.diagnosis.push(format!(
        "{title}'s pool{} had no free connection{}. The error does not say why: the traffic may have risen, the queries may have turned slow, \
         or connections may leak. If it does not pass when the traffic falls, look for a leak.",
        size.map_or(String::new(), |size| format!(" of {}", number(size.into()))),
        waited_s.map_or(String::new(), |waited_s| format!(" for {}", seconds(waited_s)))
    ));
}
