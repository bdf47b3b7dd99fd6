//! A commented scenario, drafted from several kinds of evidence. Each file gives what it knows best.

mod busy;
mod causes;
mod files;
mod rates;
mod requests;
mod saturation;
mod service;
mod shapes;
mod spells;
mod steps;
mod suspect;

use std::collections::BTreeMap;
use std::fmt::Display;

pub use files::Evidence;
pub use requests::Figures;
use service::Service;
use steps::Step;
pub use suspect::{Kind, Suspect};

use super::facts::{CAPACITY, Facts};
use super::logs::traces::Callee;
use super::logs::{Instant, Remarks, View};
use super::stack::{DOTNET, Stack};
use super::traffic::{self, Served, Traffic};
use crate::diagnostic::Result;
use crate::limits;
use crate::numbers::percent;

/// The steps that a user may say their code waits in.
pub const WAITS: [&str; 3] = ["await", "block", "sync_wait"];
/// Longer runs get a coarser timeline.
const MOST_ROWS: f64 = 3600.0;
/// Each may have two pools.
const MOST_SERVICES: usize = 12;

/// What the user says, which goes before any file.
#[derive(Default)]
pub struct Hints {
    pub stack: Option<&'static Stack>,
    /// Keys of the main service, each with its value in TOML.
    pub keys: Vec<(String, String)>,
    /// Each route with the step that its code waits in. A later one wins.
    pub waits: Vec<(String, &'static str)>,
    /// For files without requests.
    pub work: Option<Work>,
}

/// A workload that the user describes. Its durations are in TOML.
pub struct Work {
    pub rate: f64,
    /// The kind of each, and its duration.
    pub steps: Vec<(&'static str, String)>,
    pub timeout: Option<String>,
    pub length_s: f64,
}

impl Hints {
    pub fn states(&self, start_of_key: &str) -> bool {
        self.keys.iter().any(|(key, _)| key.starts_with(start_of_key))
    }

    fn wait_of(&self, route: &str) -> Option<&'static str> {
        let fits = |(pattern, _): &&(String, _)| pattern == "*" || busy::are_alike(pattern, route);
        self.waits.iter().rfind(fits).map(|(_, wait)| *wait)
    }
}

#[derive(Clone)]
pub struct Draft {
    /// By the numbers that they have in the traces.
    services: BTreeMap<u32, Service>,
    main: u32,
    pub is_stack_known: bool,
    is_web_service: bool,
    workloads: Vec<Workload>,
    unknown: Vec<Unknown>,
    /// Whole seconds.
    length_s: f64,
    origin: Option<Instant>,
    /// Further keys of the top level.
    top: String,
    /// What the files show, for the draft's first comment.
    story: Vec<String>,
    /// What a run of it should repeat.
    pub shown: Option<Figures>,
    pub suspect: Option<Suspect>,
    pub remarks: Remarks,
}

#[derive(Clone, Default)]
struct Workload {
    name: String,
    heading: String,
    /// Further keys of its own, and those of its arrivals.
    keys: String,
    arrivals: String,
    steps: Vec<Step>,
    holds_its_thread: bool,
    /// The requests in a second and their mean length, in the calm.
    calm_rate: f64,
    calm_s: f64,
}

/// A line of `[unknown]`, with its comment.
#[derive(Clone)]
struct Unknown(String);

impl Unknown {
    fn new(key: String, low: impl Display, high: impl Display, why: &str) -> Self {
        Self(format!(
            "{}\"{key}\" = \"{low}..{high}\"\n",
            if why.is_empty() { String::new() } else { comment(why) }
        ))
    }
}

impl Draft {
    pub fn new(mut evidence: Evidence, hints: &Hints) -> Result<Self> {
        let origin = evidence.traffic.first().map(|traffic| traffic.origin);
        evidence
            .traffic
            .iter_mut()
            .zip(std::iter::repeat(origin).flatten())
            .for_each(|(traffic, origin)| traffic.count_from(origin));
        let mut draft = Self {
            services: BTreeMap::new(),
            main: evidence.traffic.last().map_or(0, |traffic| traffic.main),
            is_stack_known: true,
            is_web_service: true,
            workloads: Vec::new(),
            unknown: Vec::new(),
            length_s: 0.0,
            origin: origin.filter(|origin| origin.is_dated()),
            top: String::new(),
            story: Vec::new(),
            shown: None,
            suspect: None,
            remarks: std::mem::take(&mut evidence.remarks),
        };
        draft.add_services(&evidence, hints);
        match &hints.work {
            Some(work) => draft.add_work(work),
            None => draft.add_requests(&evidence, hints)?,
        }
        draft.remarks.notes.extend(draft.story.clone());
        Ok(draft)
    }

    fn add_services(&mut self, evidence: &Evidence, hints: &Hints) {
        let traces = evidence.traffic.last().filter(|traffic| traffic.format.is_none());
        let behind = traces.map(served_behind).unwrap_or_default();
        let traced = |number: &u32| traces.and_then(|traces| traces.services.get(number));
        let numbers: Vec<u32> = std::iter::once(self.main).chain(behind.keys().copied()).collect();
        let owner = |facts: &Facts| {
            let is_named =
                |number: &&u32| traced(number).is_some_and(|service| facts.names(&service.name));
            let has_its_stack = |number: &&u32| {
                facts.stack.is_some()
                    && traced(number).is_some_and(|service| service.stack == facts.stack)
            };
            let is_unsure = traced(&self.main).is_none_or(|main| main.stack.is_none());
            let by_stack = numbers.iter().find(has_its_stack).filter(|_| !is_unsure);
            // An error that has come up through a caller names both.
            *numbers.iter().rfind(is_named).or(by_stack).unwrap_or(&self.main)
        };
        for number in &numbers {
            let facts: Vec<&Facts> =
                evidence.facts.iter().filter(|facts| owner(facts) == *number).collect();
            let by_facts = facts.iter().find_map(|facts| facts.stack);
            let shown = traced(number).and_then(|service| service.stack).or(by_facts);
            let mut service = match behind.get(number).zip(traced(number)) {
                Some((served, traced)) => {
                    let is_taken = |name: &str| {
                        ["main", "fan-out"].contains(&name)
                            || self.services.values().any(|other| other.name == name)
                    };
                    let service = Service::new(
                        busy::unique_name(&traced.name, is_taken),
                        shown.unwrap_or(&DOTNET),
                    );
                    let others = 1.0 - served.len() as f64 / traced.requests as f64;
                    self.remarks.warnings.extend((others > 0.1).then(|| {
                        format!("{} of the requests to `{}` come from elsewhere, and the draft lacks that load.", percent(others), service.name)
                    }));
                    service
                }
                None => {
                    let by_logs = evidence.traffic.iter().rev().find_map(|traffic| traffic.stack);
                    let stack = hints.stack.or(shown).or(by_logs);
                    self.is_stack_known = stack.is_some() || hints.states("pool.");
                    let mut main = Service::new(String::new(), stack.unwrap_or(&DOTNET));
                    hints.keys.iter().for_each(|(key, value)| main.set(key, value, ""));
                    self.is_web_service = hints.stack.is_some() || main.has_own_pool();
                    main
                }
            };
            self.remarks.warnings.extend(service.learn(&facts));
            if *number == self.main && hints.states(CAPACITY) {
                service.needs_connections(false);
            }
            let served = behind
                .get(number)
                .cloned()
                .or(evidence.traffic.first().map(|traffic| traffic.requests.iter().collect()));
            let inside = evidence
                .traffic
                .last()
                .filter(|traffic| *number == self.main && traffic.view == View::Inside);
            let instances = served
                .into_iter()
                .chain(inside.map(|traffic| traffic.requests.iter().collect()))
                .map(|served| traffic::instances(&served));
            if let Some(instances @ 2..) = instances.max() {
                service.set(
                    "fleet.replicas",
                    instances.min(limits::REPLICAS),
                    "so many served at once",
                );
            }
            for facts in facts {
                let of = if numbers.len() > 1 {
                    traced(number).map(|own| format!(", taken to be of `{}`", own.name))
                } else {
                    None
                };
                self.remarks.notes.push(facts.describe(&of.unwrap_or_default()));
            }
            self.remarks.warnings.extend(service.stack.stand_in.map(|text| format!("{text}.")));
            self.services.insert(*number, service);
        }
        self.remarks.warnings.dedup();
        self.remarks.warnings.extend((!self.is_stack_known).then(|| "no file tells the runtime, so the draft is of ASP.NET Core. Give --server or --policy.".to_owned()));
    }

    fn add_work(&mut self, work: &Work) {
        let main = &self.services[&self.main];
        let step = |(kind, duration): &(&str, String)| {
            let via = if self.is_web_service { main.stack.via(kind) } else { "" };
            let step = Step::new("", &format!("{kind} = {duration}{via}"));
            let is_query = *kind != "cpu" && main.connections().is_some();
            if is_query { main.hold(step) } else { step }
        };
        let steps = work.steps.iter().map(step).collect();
        let timeout = |timeout| format!("timeout = {timeout} # how long a caller waits\n");
        self.workloads.push(Workload {
            name: "requests".to_owned(),
            heading: "As you have described it.".to_owned(),
            keys: work.timeout.as_ref().map(timeout).unwrap_or_default(),
            arrivals: format!("kind = \"poisson\"\nrate = {}\n", toml::Value::from(work.rate)),
            steps,
            ..Workload::default()
        });
        self.length_s = work.length_s;
    }

    /// The scenario. With a `value`, it has the suspect.
    pub fn toml(&self, value: Option<f64>) -> String {
        let mut draft = self.clone();
        if let Some((suspect, value)) = self.suspect.zip(value) {
            suspect.add_to(&mut draft, value);
        }
        let Self { mut services, mut unknown, main, length_s, .. } = draft;
        let mut tables = Vec::new();
        for (number, service) in &mut services {
            let (is_main, is_known) = (*number == main, service.stack != &DOTNET);
            unknown.extend(service.complete(
                if is_main { self.is_stack_known } else { is_known },
                !is_main || self.is_web_service,
            ));
            tables.insert(if is_main { 0 } else { tables.len() }, service.toml());
        }
        let mut text =
            comment("A draft. Check each line that is marked GUESS, since no file could tell.");
        text.extend(self.story.first().map(|_| format!("#\n{}", comment(&self.story.join(" ")))));
        text += &format!("\nduration = \"{length_s}s\"\n");
        text.extend(self.origin.map(|origin| {
            format!("starts_at = \"{origin}\" # lines --observed up with the run\n")
        }));
        text.extend(
            (length_s > MOST_ROWS)
                .then(|| format!("sample_interval = \"{}s\"\n", (length_s / MOST_ROWS).ceil())),
        );
        text += &self.top;
        if !unknown.is_empty() {
            let heading = comment(
                "Advice holds across these ranges. Once you know a value, write it where its key is, and remove its line here.",
            );
            text += &format!("\n{heading}[unknown]\n");
            text.extend(unknown.into_iter().take(limits::UNKNOWN_KEYS).map(|line| line.0));
        }
        text.extend(tables);
        text.extend(draft.workloads.iter().map(|Workload { name, heading, keys, arrivals, steps, .. }| {
            format!("\n{}[[workload]]\nname = \"{name}\"\n{keys}steps = {}\n\n[workload.arrivals]\n{arrivals}", comment(heading), Step::toml(steps))
        }));
        text
    }
}

/// The requests that each further service has served for the main one.
fn served_behind(traces: &Traffic) -> BTreeMap<u32, Vec<&Served>> {
    let mut behind = BTreeMap::<u32, Vec<&Served>>::new();
    for request in &traces.requests {
        request.each_call(&mut |_, call| {
            if let (Callee::Service(number), Some(served)) = (call.callee, &call.served) {
                behind.entry(number).or_default().push(served);
            }
        });
    }
    while behind.len() > MOST_SERVICES {
        let rarest =
            behind.iter().min_by_key(|(_, served)| served.len()).map(|(number, _)| *number);
        behind.retain(|number, _| Some(*number) != rarest);
    }
    behind
}

fn comment(text: &str) -> String {
    textwrap::fill(text, textwrap::Options::new(100).initial_indent("# ").subsequent_indent("# "))
        + "\n"
}

/// To three significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
