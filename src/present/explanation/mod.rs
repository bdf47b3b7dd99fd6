//! A [`Finding`] in words: the verdict, what users saw, why, and what to try.

mod json;
mod next;
mod saw;
mod why;
pub mod words;

pub use next::usual_target;
pub use saw::outcomes;

use super::format::shell_command;
use super::run::verdict;
use crate::policy::Policies;
use crate::study::{Doubt, Finding, Replications, Sets};
use crate::{Document, Model};

pub struct Explanation {
    /// The first line, without its full stop.
    pub verdict: String,
    /// Each has a heading and at least one sentence.
    pub parts: Vec<Part>,
    /// `finding` of `summary.json`.
    pub finding: serde_json::Value,
    /// The sentence of each, with what it sets.
    pub remedies: Vec<(String, Sets)>,
    /// The subcommand and the flags of the command to try.
    next: Option<(&'static str, Vec<String>)>,
}

pub struct Part {
    pub heading: &'static str,
    pub sentences: Vec<String>,
    /// Whether the command to try belongs after it.
    pub leads_to_command: bool,
    /// Whether the terminal shows it only to those who ask.
    pub is_detail: bool,
}

impl Explanation {
    /// Of the run that went worst. `source` gives `model`, and allows for experiments.
    pub fn of(model: &Model, runs: &Replications, source: Option<(&Document, &Policies)>) -> Self {
        let finding = Finding::of(model, runs.worst(), source);
        let remedies =
            finding.tested.as_ref().map(|tested| next::remedies(model, tested)).unwrap_or_default();
        let (advice, next) =
            source.map(|_| next::advice(model, &finding, &remedies)).unwrap_or_default();
        let part = |heading, sentences| Part {
            heading,
            sentences,
            leads_to_command: false,
            is_detail: false,
        };
        let pools = if model.pools.len() > 1 { "The pools" } else { "The pool" };
        let mut parts = vec![
            part("What is not known", finding.doubt.iter().flat_map(Doubt::sentences).collect()),
            part("What users saw", saw::sentences(model, &finding)),
            part("Why", why::sentences(model, &finding)),
            Part { leads_to_command: true, ..part("What to try", advice) },
            Part { is_detail: true, ..part(pools, verdict::pools(model, runs.shown())) },
        ];
        parts.retain(|part| !part.sentences.is_empty());
        Self {
            verdict: saw::verdict(model, runs, &finding),
            parts,
            finding: json::of(model, &finding),
            remedies,
            next,
        }
    }

    pub fn sentences(&self) -> impl Iterator<Item = &String> {
        self.parts.iter().flat_map(|part| &part.sentences)
    }

    /// The command to try, for a shell. `scenario` has the words that name the scenario that was run.
    pub fn command(&self, program: &str, scenario: &[String]) -> Option<String> {
        let (subcommand, flags) = self.next.as_ref()?;
        let words = [program, subcommand]
            .into_iter()
            .chain(scenario.iter().chain(flags).map(String::as_str));
        Some(shell_command(&words.collect::<Vec<_>>()))
    }
}
