//! What a tuning found: its sentences, `tune.json` and its curve.

mod chart;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value, json};

use super::format::{number, shell_word};
use super::target;
use crate::experiment::{Bottleneck, Candidate, Judgement, Limit, Tuning};
use crate::scenario::PoolId;

impl Tuning {
    pub(crate) fn headline(&self) -> String {
        let targets: Vec<&str> =
            self.tuner.targets.iter().map(|target| target.text.as_str()).collect();
        let targets = targets.join(" and ");
        match self.outcome() {
            Ok(_) if self.is_moot() => format!(
                "Every value of {} that was tried meets {targets}, so there is nothing to set.",
                self.tuner.ladder.axis.key
            ),
            Ok(best) => format!(
                "{} is the cheapest setting found that meets {targets}.",
                self.setting(best)
            ),
            Err(_) => format!(
                "No value of {} was found that meets {targets}.",
                self.tuner.ladder.axis.key
            ),
        }
    }

    pub(crate) fn sentences(&self) -> Vec<String> {
        let said = |lead: &str, judgements: &[Judgement]| -> Vec<String> {
            let pairs = self.tuner.targets.iter().zip(judgements);
            pairs
                .map(|(t, judgement)| format!("{lead}, {}", target::sentence(t, judgement)))
                .collect()
        };
        let mut sentences = said("As written", &self.as_written);
        match self.outcome() {
            Ok(_) if self.is_moot() => {}
            Ok(best) => {
                sentences.extend(said("With this setting, on fresh seeds", best.latest()));
                let (peak, mean) = (number(best.peak_threads), number(best.mean_threads));
                sentences.push(format!("The thread count peaks at {peak}, and averages {mean}."));
                sentences.extend(self.margin(best));
                if let Some(worse) =
                    self.candidates.iter().find(|a| a.place > best.place && !a.passes())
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
                let shortfall = |candidate: &Candidate| candidate.shortfall(&self.tuner.targets);
                let nearest = self
                    .candidates
                    .iter()
                    .rev()
                    .min_by(|a, b| shortfall(a).total_cmp(&shortfall(b)));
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
        let Some(best) = self.cheapest().filter(|_| !self.is_moot()) else { return Vec::new() };
        let ladder = &self.tuner.ladder;
        let flag = |(key, value)| format!("--set {}", shell_word(&format!("{key}={value}")));
        let flags: Vec<String> = ladder.settings(best.place).into_iter().map(flag).collect();
        [ladder.lines_to_paste(&best.model), vec![("sim", flags.join(" "))]].concat()
    }

    fn outcome(&self) -> Result<&Candidate, &Bottleneck> {
        self.cheapest().ok_or_else(|| self.bottleneck.as_ref().expect("no candidate passes"))
    }

    /// The targets do not tell the values apart, and the cheapest may be harmful in other ways.
    fn is_moot(&self) -> bool {
        self.candidates.iter().all(Candidate::passes) && self.as_written.iter().all(|j| j.met)
    }

    /// A dearer setting that never missed, if the cheapest did now and then.
    fn margin(&self, best: &Candidate) -> Option<String> {
        if best.never_missed() {
            return None;
        }
        // The dearest, as those just above the cheapest may have been lucky.
        let safest = self.candidates.iter().rfind(|a| a.place > best.place && a.never_missed())?;
        Some(format!(
            "That is on the edge. For a margin, {} held in all {} of its runs.",
            self.setting(safest),
            safest.latest()[0].runs
        ))
    }

    fn setting(&self, candidate: &Candidate) -> String {
        let settings = self.tuner.ladder.settings(candidate.place).into_iter();
        settings.map(|(key, value)| format!("{key} = {value}")).collect::<Vec<_>>().join(" with ")
    }

    fn explain(&self, bottleneck: &Bottleneck) -> String {
        let dearest = &self.candidates[self.candidates.len() - 1];
        let scenario = &dearest.model.scenario;
        let name = |limit: &Limit| match limit {
            Limit::Cores(pool) => {
                let cores = scenario.machine_of(*pool).cores;
                format!("the CPU ({} = {cores})", scenario.machine_key(*pool, "cores"))
            }
            Limit::Resource(name, capacity) => {
                format!("the resource `{name}` (capacity = {capacity})")
            }
            Limit::Pool(pool) if *pool != PoolId::MAIN => {
                format!("the pool `{}`", scenario.pools[pool.index()].name)
            }
            Limit::Pool(pool) => match dearest.model.pool(*pool).rules.max_threads {
                most if *pool == self.tuner.ladder.pool
                    && f64::from(most) == dearest.peak_threads =>
                {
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

impl Serialize for Tuning {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settings = |candidate: &Candidate| -> Map<String, Value> {
            let typed = |value: &str| serde_json::from_str(value).unwrap_or_else(|_| json!(value));
            let settings = self.tuner.ladder.settings(candidate.place).into_iter();
            settings.map(|(key, value)| (key.to_owned(), typed(value))).collect()
        };
        let tried = self.candidates.iter().map(|candidate| {
            json!({
                "setting": settings(candidate),
                "met": candidate.passes(),
                "targets": target::json(&self.tuner.targets, &candidate.judgements),
                "confirmation": candidate.confirmation.as_ref().map(|c| target::json(&self.tuner.targets, c)),
                "peak_threads": candidate.peak_threads,
                "mean_threads": candidate.mean_threads,
            })
        });
        let paste = self.lines_to_paste().into_iter().map(|(place, line)| (place, json!(line)));
        let document = json!({
            "format": crate::scenario::FORMAT,
            "sim_version": env!("CARGO_PKG_VERSION"),
            "seed": self.tuner.model.seed(),
            "met": self.outcome().is_ok(),
            "recommended": self.outcome().ok().map(settings),
            "bottleneck": self.outcome().err().map(|bottleneck| self.explain(bottleneck)),
            "paste": paste.collect::<Value>(),
            "as_written": target::json(&self.tuner.targets, &self.as_written),
            "tried": tried.collect::<Value>(),
            "scenario": self.tuner.model.in_full,
        });
        document.serialize(serializer)
    }
}
