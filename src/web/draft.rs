//! A scenario from the page's form and from the files that were dropped on it, as `sim new --from` drafts one.

use std::io::Read;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{all_prose, table};
use crate::diagnostic::Result;
use crate::evidence::draft::{Draft, Evidence, Hints, WAITS, Work};
use crate::evidence::facts::CAPACITY;
use crate::evidence::logs::{LogFile, MOMENTS, Source, UNITS};
use crate::evidence::stack::{DOTNET, JAVA, PYTHON, Stack};
use crate::policy::Policies;
use crate::study::Drafted;
use crate::{Diagnostic, limits, text};

const LENGTH_S: f64 = 60.0;

/// What was left empty is for the files to tell.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Form {
    stack: Option<String>,
    replicas: Option<u32>,
    cores: Option<u32>,
    rate: Option<f64>,
    cpu_ms: Option<f64>,
    wait_ms: Option<f64>,
    way: Option<String>,
    connections: Option<u32>,
    timeout_s: Option<f64>,
    duration_unit: String,
    time_is: String,
}

/// The answer has the `text`, or else the fields of the form that it still `needs`. `files` have their names.
pub fn draft(form: &Form, files: &[(String, &[u8])]) -> Result<Value> {
    if let [(name, bytes)] = files
        && let Some(stem) = name.strip_suffix(".toml")
    {
        let mut text = Vec::new();
        let read = text::decode(*bytes).take(limits::SCENARIO_BYTES + 1).read_to_end(&mut text);
        read.map_err(|error| Diagnostic::unreadable(name.as_ref(), &error))?;
        return Ok(
            json!({ "name": stem, "text": String::from_utf8_lossy(&text), "isScenario": true }),
        );
    }
    let source = |(name, bytes): &(String, &[u8])| Source {
        path: name.into(),
        bytes: Some((*bytes).into()),
    };
    let sources: Vec<Source> = files.iter().map(source).collect();
    let evidence = Evidence::read(&sources, &form.reading(), None)?;
    let has_traffic = evidence.has_traffic();
    let told = Vec::from_iter(evidence.facts.iter().map(|facts| facts.describe("")));
    let warnings = evidence.remarks.warnings.clone();
    let asks = |needs: &[&str]| json!({ "needs": needs, "hasTraffic": has_traffic, "notes": all_prose(&told), "warnings": all_prose(&warnings) });

    let stack = form.stack().or(evidence.facts.iter().find_map(|facts| facts.stack));
    let lacks = [
        ("stack", stack.is_none()),
        ("rate", form.rate.is_none()),
        ("wait_ms", form.wait_ms.is_none()),
        ("way", form.way().is_none()),
    ];
    let needs: Vec<&str> =
        lacks.into_iter().filter(|(_, lacks)| *lacks).map(|(field, _)| field).collect();
    if !has_traffic && !needs.is_empty() {
        return Ok(asks(&needs));
    } else if form.way() == Some("sync_wait") && stack.is_some_and(|own| !own.resumes_on_its_pool())
    {
        let cause = "`.Result` and `.Wait()` are ways in which only .NET waits";
        return Err(Diagnostic::input(
            cause,
            "if a request keeps its thread, choose that it blocks",
        ));
    }
    let draft = Draft::new(evidence, &form.hints(has_traffic))?;
    if !draft.is_stack_known {
        return Ok(asks(&["stack"]));
    }
    let drafted = Drafted::of(&draft, &Policies::builtin())?;
    let verdict = drafted.verdict().or(drafted.why_untested(&draft).map(str::to_owned));
    Ok(json!({
        "name": "my-service",
        "text": drafted.text,
        "hasTraffic": has_traffic,
        "verdict": verdict,
        "table": drafted.table().as_ref().map(table),
        "notes": all_prose(&draft.remarks.notes),
        "warnings": all_prose(&draft.remarks.warnings),
    }))
}

impl Form {
    fn stack(&self) -> Option<&'static Stack> {
        match self.stack.as_deref()? {
            "aspnet" => Some(&DOTNET),
            "spring" | "spring-virtual" => Some(&JAVA),
            "fastapi" => Some(&PYTHON),
            _ => None,
        }
    }

    fn reading(&self) -> LogFile {
        LogFile {
            spread: true,
            duration_unit: UNITS
                .iter()
                .find(|unit| unit.0 == self.duration_unit)
                .map(|unit| unit.1),
            moment: MOMENTS.iter().find(|moment| moment.0 == self.time_is).map(|moment| moment.1),
            ..LogFile::default()
        }
    }

    fn way(&self) -> Option<&'static str> {
        WAITS.into_iter().find(|way| Some(*way) == self.way.as_deref())
    }

    /// Where files have the requests, they tell the work.
    fn hints(&self, has_traffic: bool) -> Hints {
        let number = |number: Option<u32>| number.map(|number| number.to_string());
        let quoted = |text: &str| format!("\"{text}\"");
        let first_call = self.stack().and_then(|stack| stack.first_call).filter(|_| !has_traffic);
        let keys = [
            ("machine.cores", number(self.cores)),
            ("machine.first_call", first_call.map(quoted)),
            (
                "pool.policy",
                (self.stack.as_deref() == Some("spring-virtual")).then(|| quoted("virtual")),
            ),
            ("fleet.replicas", number(self.replicas.filter(|replicas| *replicas > 1))),
            (CAPACITY, number(self.connections)),
        ];
        let steps = [(Some("cpu"), self.cpu_ms), (self.way(), self.wait_ms)];
        let step =
            |(kind, ms): (Option<_>, Option<f64>)| Some((kind?, quoted(&format!("{}ms", ms?))));
        Hints {
            stack: self.stack(),
            keys: keys
                .into_iter()
                .filter_map(|(key, value)| Some((key.to_owned(), value?)))
                .collect(),
            waits: Vec::from_iter(self.way().map(|way| ("*".to_owned(), way))),
            work: self.rate.filter(|_| !has_traffic).map(|rate| Work {
                rate,
                steps: steps.into_iter().filter_map(step).collect(),
                timeout: self.timeout_s.map(|seconds| quoted(&format!("{seconds}s"))),
                length_s: LENGTH_S,
            }),
        }
    }
}
