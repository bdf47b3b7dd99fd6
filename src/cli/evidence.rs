//! `sim new --from`.

use std::path::Path;

use super::console;
use super::log_args::LogArgs;
use super::sketch::{Server, Sketch};
use crate::diagnostic::Result;
use crate::draft::Draft;
use crate::logs::traces::Traces;
use crate::logs::{TextFile, recognise};
use crate::scenario::Scenario;
use crate::{Diagnostic, Document, limits};

const ROUTES: &str = "Read the routes in the draft before you share it. A personal name that looks like a word can stay in one.";

/// The scenario that a log or some traces suggest. `service` picks one from traces.
pub fn toml(
    path: &Path,
    service: Option<&str>,
    sketch: &Sketch,
    policy: Option<&str>,
) -> Result<String> {
    let file = TextFile::open(path, limits::LOG_BYTES)?;
    let (draft, server) = match recognise(&file) {
        "otlp" if sketch.reading != LogArgs::default() => {
            let cause = format!(
                "{} holds traces, so the flags for reading a log do not apply",
                path.display()
            );
            return Err(Diagnostic::input(cause, "leave them out"));
        }
        "otlp" => {
            let traces = Traces::read(file, service)?;
            let servers = [("dotnet", Server::Kestrel), ("java", Server::Tomcat)];
            let server = servers.into_iter().find(|(language, _)| *language == traces.language);
            (Draft::from_traces(traces), server.map(|(_, server)| server))
        }
        _ if service.is_some() => {
            let cause = format!("{} holds no traces, so it has no services", path.display());
            return Err(Diagnostic::input(cause, "pick the requests of a log with --where"));
        }
        format => (
            from_log(path, format, &sketch.reading)?,
            (sketch.reading.format.as_deref() == Some("tomcat")).then_some(Server::Tomcat),
        ),
    };
    draft
        .remarks
        .notes
        .iter()
        .chain([&draft.calm_part(), &ROUTES.to_owned()])
        .for_each(|note| console::note(note));
    draft
        .remarks
        .warnings
        .iter()
        .chain(&draft.caution())
        .for_each(|warning| console::warn(warning));
    Ok(draft.toml(&sketch.service(policy, server, true)?))
}

fn from_log(path: &Path, usual_format: &str, reading: &LogArgs) -> Result<Draft> {
    // The flags are checked as the keys of a replay are.
    let replay = format!(
        "[[workload]]\narrivals = {}\nsteps = [{{ cpu = '1ms' }}]",
        reading.arrivals(path, usual_format)?
    );
    let scenario = Scenario::read(&mut Document::from_toml(&replay, "command-line")?)?;
    let file = &scenario.workloads[0].arrivals.trace().expect("it replays a log").file;
    let mut log = file.collect(None, true)?;
    let format = reading.format.as_deref().unwrap_or(usual_format);
    log.remarks.notes = vec![format!(
        "{}, read as {format} (see --format): {}",
        path.display(),
        log.remarks.notes.join(" ")
    )];
    Ok(Draft::from_log(log))
}
