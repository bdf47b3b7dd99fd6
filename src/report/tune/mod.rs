//! What a tuning found: its sentences, `tune.json` and its curve.

mod chart;
mod paste;

use serde_json::{Map, Value, json};

use super::format::number;
use super::{Output, target};
use crate::experiment::{Attempt, Bottleneck, Judgement, Knob, Limit, Target};
use crate::{Model, Result};

pub struct Report<'a> {
    /// The scenario as written, and how it does.
    pub model: &'a Model,
    pub as_written: &'a [Judgement],
    pub targets: &'a [Target],
    pub knob: &'a Knob,
    pub attempts: &'a [Attempt],
    pub outcome: Result<&'a Attempt, Bottleneck>,
}

impl Report<'_> {
    pub fn headline(&self) -> String {
        let targets: Vec<&str> = self.targets.iter().map(|target| target.text.as_str()).collect();
        let targets = targets.join(" and ");
        match self.outcome {
            Ok(_) if self.is_moot() => format!(
                "Every value of {} that was tried meets {targets}, so there is nothing to set.",
                self.knob.axis.key
            ),
            Ok(best) => format!(
                "{} is the cheapest setting found that meets {targets}.",
                self.setting(best)
            ),
            Err(_) => format!("No value of {} was found that meets {targets}.", self.knob.axis.key),
        }
    }

    pub fn sentences(&self) -> Vec<String> {
        let said = |lead: &str, judgements: &[Judgement]| -> Vec<String> {
            let pairs = self.targets.iter().zip(judgements);
            pairs
                .map(|(t, judgement)| format!("{lead}, {}", target::sentence(t, judgement)))
                .collect()
        };
        let mut sentences = said("As written", self.as_written);
        match &self.outcome {
            Ok(_) if self.is_moot() => {}
            Ok(best) => {
                sentences.extend(said("With this setting, on fresh seeds", best.latest()));
                let (peak, mean) = (number(best.peak_threads), number(best.mean_threads));
                sentences.push(format!("The thread count peaks at {peak}, and averages {mean}."));
                sentences.extend(self.margin(best));
                if let Some(worse) =
                    self.attempts.iter().find(|a| a.place > best.place && !a.passes())
                {
                    sentences.push(format!(
                        "More is not always better: {} misses.",
                        self.setting(worse)
                    ));
                }
                if self.as_written.iter().all(|judgement| judgement.met) {
                    sentences.push(
                        "The scenario is good enough as written: nothing has to change.".into(),
                    );
                }
            }
            Err(bottleneck) => {
                let shortfall = |attempt: &Attempt| attempt.shortfall(self.targets);
                let nearest =
                    self.attempts.iter().rev().min_by(|a, b| shortfall(a).total_cmp(&shortfall(b)));
                if let Some(nearest) = nearest {
                    sentences.extend(said(
                        &format!("At best, with {}", self.setting(nearest)),
                        nearest.latest(),
                    ));
                }
                sentences.push(self.explain(bottleneck));
            }
        }
        sentences
    }

    /// Where to put the setting, and the line for that place.
    pub fn lines_to_paste(&self) -> Vec<(&'static str, String)> {
        let lines = |best: &&Attempt| paste::lines(&best.model, &self.knob.settings(best.place));
        self.outcome.as_ref().ok().filter(|_| !self.is_moot()).map(lines).unwrap_or_default()
    }

    pub fn write(&self, output: &mut Output) -> Result<()> {
        let settings = |attempt: &Attempt| -> Map<String, Value> {
            let typed = |value: &str| serde_json::from_str(value).unwrap_or_else(|_| json!(value));
            let settings = self.knob.settings(attempt.place).into_iter();
            settings.map(|(key, value)| (key.to_owned(), typed(value))).collect()
        };
        let tried = self.attempts.iter().map(|attempt| {
            json!({
                "setting": settings(attempt),
                "met": attempt.passes(),
                "targets": target::json(self.targets, &attempt.judgements),
                "confirmation": attempt.confirmation.as_ref().map(|c| target::json(self.targets, c)),
                "peak_threads": attempt.peak_threads,
                "mean_threads": attempt.mean_threads,
            })
        });
        let paste = self.lines_to_paste().into_iter().map(|(place, line)| (place, json!(line)));
        let document = json!({
            "format": crate::scenario::FORMAT,
            "sim_version": env!("CARGO_PKG_VERSION"),
            "seed": self.model.seed(),
            "met": self.outcome.is_ok(),
            "recommended": self.outcome.as_ref().ok().map(|best| settings(best)),
            "bottleneck": self.outcome.as_ref().err().map(|bottleneck| self.explain(bottleneck)),
            "paste": paste.collect::<Value>(),
            "as_written": target::json(self.targets, self.as_written),
            "tried": tried.collect::<Value>(),
            "scenario": self.model.resolved,
        });
        output.json("tune.json", &document)?;
        output.picture("tune", &chart::draw(self)?)
    }

    /// The targets do not tell the values apart, and the cheapest may be harmful in other ways.
    fn is_moot(&self) -> bool {
        self.attempts.iter().all(Attempt::passes) && self.as_written.iter().all(|j| j.met)
    }

    /// A dearer setting that never missed, if the cheapest did now and then.
    fn margin(&self, best: &Attempt) -> Option<String> {
        if best.never_missed() {
            return None;
        }
        // The dearest, as those just above the cheapest may have been lucky.
        let safest = self.attempts.iter().rfind(|a| a.place > best.place && a.never_missed())?;
        Some(format!(
            "That is on the edge. For a margin, {} held in all {} of its runs.",
            self.setting(safest),
            safest.latest()[0].runs
        ))
    }

    fn setting(&self, attempt: &Attempt) -> String {
        let settings = self.knob.settings(attempt.place).into_iter();
        settings.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(" with ")
    }

    fn explain(&self, bottleneck: &Bottleneck) -> String {
        let dearest = &self.attempts[self.attempts.len() - 1];
        let name = |limit: &Limit| match limit {
            Limit::Cores(cores) => format!("the CPU (machine.cores = {cores})"),
            Limit::Resource(name, capacity) => {
                format!("the resource `{name}` (capacity = {capacity})")
            }
            Limit::Pool => match dearest.model.resolved["pool"]["max_threads"].as_f64() {
                Some(most) if most == dearest.peak_threads => {
                    format!("the pool's limit (max_threads = {most})")
                }
                _ => "the pool, in some way that the values tried do not change".to_owned(),
            },
        };
        match bottleneck {
            Bottleneck::Conflict => {
                "The bottleneck is the targets themselves: each is met by some value, but none meets them all.".to_owned()
            }
            Bottleneck::Work(target, judgement) => format!(
                "The bottleneck is the work itself: even with no limit on threads, cores or resources, {}",
                target::sentence(target, judgement)
            ),
            Bottleneck::Limits(limits) if limits.is_empty() => {
                "The bottleneck is no single limit, but the pool, the CPU and the resources together.".to_owned()
            }
            Bottleneck::Limits(limits) => format!(
                "The bottleneck is {}: that is enough for a miss with every other limit lifted.",
                limits.iter().map(name).collect::<Vec<_>>().join(", and also ")
            ),
        }
    }
}
