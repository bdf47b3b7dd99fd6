//! What the playground asks of the engine. The answers are JSON for its page, and are no public API.

mod draft;
mod run;
mod tune;

pub use draft::{Form, draft};
pub use run::run;
use serde_json::{Value, json};
pub use tune::tune;

use crate::diagnostic::Result;
use crate::policy::Policies;
use crate::present::format::{Table, plain, stretches};
pub use crate::scenario::inline;
use crate::scenario::shipped::{data_for, examples};
use crate::{Diagnostic, Document, Model, limits};

/// The shipped scenarios, and the policies.
pub fn menu() -> Value {
    let example = |(name, text): (&str, &str)| {
        let scenario = Document::parse(text, name).ok()?.to_json();
        Some(json!({ "name": name, "description": scenario["description"], "text": text }))
    };
    json!({
        "examples": examples().filter_map(example).collect::<Value>(),
        "policies": Policies::builtin().pools.names().collect::<Value>(),
        "mostBytes": limits::SCENARIO_BYTES,
        "version": env!("CARGO_PKG_VERSION"),
    })
}

/// The shipped data files that a scenario needs beside it, by name.
pub fn data(text: &str) -> Value {
    data_for(text).into_iter().collect()
}

/// The scenario with every default filled in, the key that sizes its main pool, and what can be tuned.
pub fn settings(file: &str, text: &str) -> Result<Value> {
    let document = read(file, text)?;
    let model = Model::without_logs(&document, &Policies::builtin())?;
    let knob = model.main_pool().config.knob().map(|knob| {
        let follower =
            knob.follower.filter(|(key, _)| document.stated(&format!("pool.{key}")).is_some());
        json!({ "key": knob.key, "value": knob.value, "most": knob.most, "follower": follower })
    });
    Ok(json!({ "scenario": model.in_full, "knob": knob, "tuning": tune::choices(&model) }))
}

/// The keys that `text` states, before and after `sets`.
pub fn change(text: &str, sets: &[(String, String)]) -> Result<(Value, Value)> {
    let document = read("scenario.toml", text)?;
    Ok((document.to_json(), document.with(sets)?.to_json()))
}

/// What is wrong, and in which line of `text`.
pub fn failure(diagnostic: &Diagnostic, text: &str) -> Value {
    let before = diagnostic.span().and_then(|span| text.get(..span.start));
    let line = before.map(|before| 1 + before.matches('\n').count());
    let (cause, help) = (prose(diagnostic.cause()), prose(diagnostic.help().unwrap_or_default()));
    json!({ "error": { "cause": cause, "help": help, "line": line } })
}

fn read(file: &str, text: &str) -> Result<Document> {
    if text.len() as u64 > limits::SCENARIO_BYTES {
        let limit = limits::SCENARIO_BYTES >> 20;
        let cause = format!("the text is larger than the limit of {limit} MiB for a scenario");
        return Err(Diagnostic::input(cause, "to replay a log, use the command line"));
    }
    let mut document = Document::parse(text, file)?;
    for (name, data) in data_for(text) {
        document.attach(name, data.as_bytes());
    }
    Ok(document)
}

/// A sentence in stretches, of which every second is code.
fn prose(sentence: &str) -> Value {
    json!(stretches(&plain(sentence)))
}

fn all_prose(sentences: &[String]) -> Value {
    sentences.iter().map(|sentence| prose(sentence)).collect()
}

fn table(Table { header, rows }: &Table) -> Value {
    let cells = |cells: &Vec<String>| cells.iter().map(|text| plain(text)).collect::<Value>();
    json!({ "header": cells(header), "rows": rows.iter().map(cells).collect::<Value>() })
}
