//! Measurements in the JSON of `dotnet-counters`, and in that of a Prometheus range query.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{Points, REMEDY};
use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::logs::records::TextFile;
use crate::logs::spelling::Questions;

#[derive(Deserialize)]
struct Event {
    timestamp: String,
    name: String,
    #[serde(rename = "counterType", alias = "counter type")]
    kind: String,
    value: Value,
}

#[derive(Deserialize)]
struct Answer {
    data: Matrix,
}

#[derive(Deserialize)]
struct Matrix {
    result: Vec<Range>,
}

#[derive(Deserialize)]
struct Range {
    metric: BTreeMap<String, String>,
    values: Vec<(f64, String)>,
}

impl Points {
    pub(super) fn read_json(
        &mut self,
        file: TextFile<'_>,
        questions: &mut Questions,
    ) -> Result<()> {
        match ["status", "data"].iter().any(|key| file.begins_with_key(key))
            && !file.begins_with_key("Events")
        {
            true => self.read_prometheus(file, questions),
            false => self.read_events(file, questions),
        }
    }

    fn read_prometheus(&mut self, file: TextFile<'_>, questions: &mut Questions) -> Result<()> {
        let name = file.path.display();
        let answer: Answer = serde_json::from_reader(file.into_reader()).map_err(|error| {
            let cause =
                format!("{name} is not the whole answer to a Prometheus range query: {error}");
            Diagnostic::input(
                cause,
                "save what /api/v1/query_range returns, with a start, an end and a step",
            )
        })?;
        for Range { mut metric, values } in answer.data.result {
            let name = metric.remove("__name__").unwrap_or_default();
            let labels: Vec<String> =
                metric.iter().map(|(label, value)| format!("{label}=\"{value}\"")).collect();
            let Some(series) = self.open(&format!("{name}{{{}}}", labels.join(",")), false) else {
                continue;
            };
            for (time, value) in values {
                let row = self.add(&time.to_string(), [(series, value.as_str())], questions);
                row.unwrap_or_else(|flaw| self.skipped.add(1, flaw));
            }
        }
        Ok(())
    }

    /// Takes the events one by one, since the file is whole only after a clean stop.
    fn read_events(&mut self, file: TextFile<'_>, questions: &mut Questions) -> Result<()> {
        let name = file.path.display();
        let text = file.into_text()?;
        let events = text.split_once("\"Events\"").and_then(|(_, after)| after.split_once('['));
        let no_events = || Diagnostic::input(format!("{name} has no list of `Events`"), REMEDY);
        let (mut rest, mut counted, mut line) = (events.ok_or_else(no_events)?.1, 0, 1);
        loop {
            rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            if rest.starts_with(']') {
                return Ok(());
            }
            let position = text.len() - rest.len();
            line += text[std::mem::replace(&mut counted, position)..position].matches('\n').count();
            let mut stream = serde_json::Deserializer::from_str(rest).into_iter::<Event>();
            let event = match stream.next() {
                Some(Ok(event)) => event,
                Some(Err(error)) if !error.is_eof() && rest.contains('}') => {
                    let cause =
                        format!("{name}, line {line}: in the event at byte {position}: {error}");
                    return Err(Diagnostic::input(cause, "mend that event, or remove it"));
                }
                _ => {
                    self.remarks.warnings.push(format!(
                        "{name} is cut off, as after a crash. Every whole event in it was read."
                    ));
                    return Ok(());
                }
            };
            rest = &rest[stream.byte_offset()..];
            // Until 2023 the tool wrote local time with a Z. It then also went from a space to a T.
            let local = event.timestamp.strip_suffix('Z').filter(|time| time.contains(' '));
            if local.is_some() && self.remarks.notes.is_empty() {
                self.remarks.notes.push(
                    "Its times end in Z, but this version of dotnet-counters wrote local time."
                        .to_owned(),
                );
            }
            let (time, value) = (local.unwrap_or(&event.timestamp), event.value.to_string());
            let row =
                self.add_named(&event.name, &event.kind, time, value.trim_matches('"'), questions);
            row.unwrap_or_else(|flaw| self.skipped.add(line as u64, flaw));
        }
    }
}
