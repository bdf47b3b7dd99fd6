//! What holds a scenario back, and where its threads' time goes.

use serde_json::{Value, json};

use super::explanation::words;
use super::format::shell_word;
use crate::metrics::{Limit, Position};
use crate::scenario::PoolId;
use crate::study::{Bottleneck, Diagnosis};

/// Smaller shares of the time are not named.
const NOTABLE: f64 = 0.1;

impl Diagnosis {
    /// The bottleneck, and then where the time of the threads of `pool` goes.
    pub(super) fn sentences(&self, pool: PoolId) -> Vec<String> {
        [vec![self.sentence()], self.time_sentences(pool)].concat()
    }

    pub(super) fn limit_key(&self) -> Option<String> {
        let Bottleneck::Limits(limits) = &self.bottleneck else { return None };
        Some(self.model.limit_key(*limits.first()?))
    }

    /// How to tune the bottleneck instead of `tuned`, if it is another key that counts something.
    pub(super) fn other_key(&self, tuned: &str) -> Option<String> {
        let Bottleneck::Limits(limits) = &self.bottleneck else { return None };
        let key = limits
            .iter()
            .filter_map(|limit| self.model.size_key(*limit))
            .find(|key| key != tuned)?;
        Some(format!("To tune that, add --vary {}.", shell_word(&format!("{key}=1..1000"))))
    }

    fn sentence(&self) -> String {
        match &self.bottleneck {
            Bottleneck::Conflict => {
                "The bottleneck is the targets themselves: each is met by some \
                value, but none meets them all in enough of its runs."
                    .to_owned()
            }
            Bottleneck::Work(failed) => format!(
                "The bottleneck is the work itself: even with no limit on threads, cores or resources, {}",
                failed.0.outcome(&failed.1)
            ),
            Bottleneck::Limits(limits) if limits.is_empty() => {
                "The bottleneck cannot be told, since the experiments could not be run.".to_owned()
            }
            Bottleneck::Limits(limits) => format!(
                "The bottleneck is {}: with that lifted, the miss is gone.",
                words::list(limits.iter().map(|limit| words::limit(&self.model, *limit)))
            ),
        }
    }

    /// Where the time of the threads of `pool` goes, then that of what they wait for, and so on.
    fn time_sentences(&self, pool: PoolId) -> Vec<String> {
        let sentence = |(held, shares): (Limit, Vec<(Position, f64)>)| {
            let part = |(position, share): &(Position, f64)| {
                let step = words::step(&self.model, position.workload, position.op);
                let waits = position
                    .wants
                    .map(|wanted| format!(", waiting for {}", words::held(&self.model, wanted)));
                format!("{:.0}% to {step}{}", (100.0 * share).floor(), waits.unwrap_or_default())
            };
            let parts: Vec<String> = shares.iter().map(part).collect();
            let whose = match held {
                Limit::Pool(_) if self.model.pools.len() == 1 => "the busy threads".to_owned(),
                Limit::Pool(_) => format!("the busy threads of `{}`", self.name(held)),
                _ => format!(
                    "the held {}s of `{}`",
                    words::unit(&self.model, Some(held)),
                    self.name(held)
                ),
            };
            format!("Where the time of {whose} goes: {}.", parts.join("; "))
        };
        self.chain(pool).into_iter().map(sentence).collect()
    }

    /// The same as a list.
    pub(super) fn time_json(&self, pool: PoolId) -> Value {
        let mut rows = Vec::new();
        for (held, shares) in self.chain(pool) {
            rows.extend(shares.iter().map(|(position, share)| {
                json!({
                    "held": if let Limit::Pool(_) = held { "thread" } else { "permit" },
                    "of": self.name(held),
                    "share": share,
                    "workload": self.model.scenario.workloads[position.workload].name,
                    "step": self.model.programs[position.workload].path_of(position.op),
                    "waits_for": position.wants.map(|wanted| self.name(wanted)),
                })
            }));
        }
        rows.into()
    }

    fn chain(&self, pool: PoolId) -> Vec<(Limit, Vec<(Position, f64)>)> {
        // Tasks that await hold no thread, so no chain of threads leads to what they wait for.
        let limits =
            if let Bottleneck::Limits(limits) = &self.bottleneck { &limits[..] } else { &[] };
        let is_held = |limit: &Limit| matches!(limit, Limit::Resource(_) | Limit::Pool(_));
        let mut to_visit: Vec<Limit> = limits.iter().copied().filter(is_held).collect();
        to_visit.push(Limit::Pool(pool));
        let mut chain: Vec<(Limit, Vec<_>)> = Vec::new();
        while let Some(held) = to_visit.pop() {
            let mut shares = self.occupancy.shares(held);
            shares.truncate(shares.partition_point(|(_, share)| *share >= NOTABLE).max(1));
            if !shares.is_empty() && chain.iter().all(|(seen, _)| *seen != held) {
                to_visit.extend(shares[0].0.wants);
                chain.push((held, shares));
            }
        }
        chain
    }

    fn name(&self, held: Limit) -> &str {
        match held {
            Limit::Pool(pool) => &self.model.scenario.pools[pool.index()].name,
            Limit::Resource(resource) => &self.model.scenario.resources[resource].name,
            Limit::Connections(_) => "server",
            _ => "limiter",
        }
    }
}
