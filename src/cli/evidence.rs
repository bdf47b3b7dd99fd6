//! `sim new --from`.

use std::path::PathBuf;

use super::console;
use super::log_args::LogArgs;
use super::sketch::Sketch;
use crate::diagnostic::Result;
use crate::evidence::draft::{Draft, Evidence, WAITS};
use crate::evidence::logs::{LogFile, Source};
use crate::policy::Policies;
use crate::present::draft::still_needed;
use crate::study::Drafted;
use crate::{Diagnostic, Document, Model};

#[derive(clap::Args)]
#[command(next_help_heading = "A draft from evidence")]
pub struct EvidenceArgs {
    /// A log, traces in OTLP JSON, counters, configuration, a thread dump or the text of an error. Give it once for each file
    #[arg(long, value_name = "FILE", conflicts_with_all = ["example", "burst", "users", "log"])]
    pub from: Vec<PathBuf>,
    /// How the code of a route waits, as in '/orders/*=await'. The route '*' is all of them [default: block]
    #[arg(long, value_name = "ROUTE=await|block|sync_wait", requires = "from", value_parser = wait)]
    wait: Vec<(String, &'static str)>,
    /// The service to take from the traces [default: the one at which most begin]
    #[arg(long, value_name = "NAME", requires = "from")]
    service: Option<String>,
}

impl EvidenceArgs {
    /// Files without requests get a diagnosis, and no draft unless flags describe the work.
    pub fn draft(
        &self,
        sketch: &Sketch,
        policy: Option<&str>,
        policies: &Policies,
    ) -> Result<Option<Drafted>> {
        let sources: Vec<Source> =
            self.from.iter().map(|path| Source { path: path.clone(), bytes: None }).collect();
        let evidence =
            Evidence::read(&sources, &reading(&sketch.reading)?, self.service.as_deref())?;
        let mut hints = sketch.hints(policy)?;
        hints.waits.clone_from(&self.wait);
        match (evidence.has_traffic(), &hints.work) {
            (true, Some(_)) => {
                let cause = "the files have requests, so flags cannot describe the work too";
                return Err(Diagnostic::input(
                    cause,
                    "leave out --rate and the steps. --wait says how a route waits",
                ));
            }
            (false, None) => {
                evidence.remarks.warnings.iter().for_each(|warning| console::warn(warning));
                evidence.facts.iter().try_for_each(|facts| console::say(&facts.describe("")))?;
                console::print("")?;
                console::say(
                    "No scenario was written. For one, add a log or traces with another --from, or add these numbers:",
                )?;
                return console::say_list(&still_needed(
                    &evidence.facts,
                    hints.states("machine.cores"),
                ))
                .map(|()| None);
            }
            _ => {}
        }
        let draft = Draft::new(evidence, &hints)?;
        draft.remarks.notes.iter().for_each(|note| console::note(note));
        draft.remarks.warnings.iter().for_each(|warning| console::warn(warning));
        let drafted = Drafted::of(&draft, policies)?;
        drafted.why_untested(&draft).into_iter().for_each(console::warn);
        Ok(Some(drafted))
    }
}

/// The flags are checked as the keys of a replay are.
fn reading(flags: &LogArgs) -> Result<LogFile> {
    let replay =
        format!("[[workload]]\narrivals = {}\nsteps = [{{ cpu = '1ms' }}]", flags.arrivals("log"));
    let document = Document::parse(&replay, "command-line")?;
    let file = Model::without_logs(&document, &Policies::builtin())?.logs.remove(0);
    Ok(LogFile { path: PathBuf::new(), ..file })
}

fn wait(text: &str) -> Result<(String, &'static str), &'static str> {
    let (route, wait) = text.rsplit_once('=').unwrap_or_default();
    let wait = WAITS
        .into_iter()
        .find(|known| *known == wait.replace('-', "_"))
        .filter(|_| !route.is_empty());
    Ok((
        route.to_owned(),
        wait.ok_or("write ROUTE=await, ROUTE=block or ROUTE=sync_wait, as in '/orders/*=await'")?,
    ))
}
