//! Why no setting meets the targets, found by experiment: lift every limit, then put each back.

use super::{Candidate, Judgement, Progress, Target, Trials, Tuner};
use crate::diagnostic::Result;
use crate::scenario::PoolId;
use crate::{Model, limits};

/// Enough to tell a limit that matters from one that does not.
const RUNS: u32 = 2;

pub enum Bottleneck {
    /// Each target is met by some value, but none meets them all, or not on fresh seeds.
    Conflict,
    /// This target is missed even with every limit lifted.
    Work(Box<Target>, Judgement),
    /// Each of these is enough to miss a target. If there are none, it takes several together.
    Limits(Vec<Limit>),
}

#[derive(Clone, PartialEq)]
pub enum Limit {
    Pool(PoolId),
    /// Of the machine that this pool owns.
    Cores(PoolId),
    Resource(String, u32),
}

impl Bottleneck {
    /// `candidates` holds at least one, and none that passes.
    pub fn find(tuner: &Tuner, candidates: &[Candidate], progress: Progress<'_>) -> Self {
        let never_met = |index: &usize| candidates.iter().all(|a| !a.latest()[*index].met);
        let unmet: Vec<usize> = (0..tuner.targets.len()).filter(never_met).collect();
        if unmet.is_empty() {
            return Self::Conflict;
        }
        let dearest = &candidates[candidates.len() - 1];
        let scenario = &dearest.model.scenario;
        let owners = scenario.machine_owners();
        let mut all: Vec<Limit> = owners.map(Limit::Cores).collect();
        all.extend(scenario.pool_ids().map(Limit::Pool));
        all.extend(scenario.resources.iter().map(|r| Limit::Resource(r.name.clone(), r.capacity)));

        let miss_with = |kept: Option<&Limit>| -> Result<Option<(usize, Judgement)>> {
            let mut document = tuner.document_at(dearest.place)?;
            for limit in all.iter().filter(|limit| Some(*limit) != kept) {
                match limit {
                    Limit::Pool(pool) => document.unbound_pool(&scenario.table_of(*pool)),
                    Limit::Cores(pool) => document.set_by(
                        "--set",
                        &scenario.machine_key(*pool, "cores"),
                        &limits::CORES.to_string(),
                    ),
                    Limit::Resource(name, _) => document.set_by(
                        "--set",
                        &format!("resources.{name}.capacity"),
                        &u32::MAX.to_string(),
                    ),
                }?;
            }
            let model = Model::resolve(&document, &tuner.policies)?;
            let judgements = tuner.judge(&Trials::simulate(&model, 0..RUNS, progress)?);
            Ok(unmet.iter().map(|&index| (index, judgements[index])).find(|(_, j)| !j.met))
        };
        // An experiment that outgrows a stated limit shows nothing, and is passed over.
        if let Ok(Some((index, judgement))) = miss_with(None) {
            return Self::Work(Box::new(tuner.targets[index].clone()), judgement);
        }
        let binds = |limit: &&Limit| matches!(miss_with(Some(limit)), Ok(Some(_)));
        Self::Limits(all.iter().filter(binds).cloned().collect())
    }
}
