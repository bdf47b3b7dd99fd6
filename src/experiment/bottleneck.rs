//! Why no setting meets the targets, found by experiment: lift every limit, then put each back.

use super::{Attempt, Judgement, Target, Trials, Tuner};
use crate::{Model, Result, limits};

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
    Pool,
    Cores(u32),
    Resource(String, u32),
}

impl Bottleneck {
    /// `attempts` holds at least one, and none that passes.
    pub fn find(tuner: &Tuner<'_>, attempts: &[Attempt]) -> Self {
        let never_met = |index: &usize| attempts.iter().all(|a| !a.latest()[*index].met);
        let unmet: Vec<usize> = (0..tuner.targets.len()).filter(never_met).collect();
        if unmet.is_empty() {
            return Self::Conflict;
        }
        let dearest = &attempts[attempts.len() - 1];
        let scenario = &dearest.model.scenario;
        let mut all = vec![Limit::Cores(scenario.machine.cores), Limit::Pool];
        all.extend(scenario.resources.iter().map(|r| Limit::Resource(r.name.clone(), r.capacity)));

        let miss_with = |kept: Option<&Limit>| -> Result<Option<(usize, Judgement)>> {
            let mut document = tuner.document_at(dearest.place)?;
            for limit in all.iter().filter(|limit| Some(*limit) != kept) {
                match limit {
                    Limit::Pool => document.set_policy("thread-per-task"),
                    Limit::Cores(_) => document.set("machine.cores", &limits::CORES.to_string()),
                    Limit::Resource(name, _) => {
                        document.set(&format!("resources.{name}.capacity"), &u32::MAX.to_string())
                    }
                }?;
            }
            let model = Model::new(&document, tuner.policies)?;
            let judgements = tuner.judge(&Trials::simulate(&model, 0..RUNS, tuner.progress)?);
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
