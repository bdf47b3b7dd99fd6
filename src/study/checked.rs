//! Whether some runs meet their targets, and whether that holds across `[unknown]`.

use super::{Bar, Evaluator, Exam, Examiner, Judge, Judgement, Sets, Target, Terms, Unknowns};
use crate::policy::Policies;
use crate::{Document, Model, Summary};

pub struct Checked {
    pub examiner: Examiner,
    /// One for each target.
    pub judgements: Vec<Judgement>,
    /// Values that `[unknown]` allows, with which a target is missed after all.
    pub miss: Option<(Sets, Exam)>,
}

impl Checked {
    pub fn of(
        targets: Vec<Target>,
        runs: &[&Summary],
        (document, model, policies): (&Document, &Model, &Policies),
    ) -> Self {
        let judgements = targets.iter().map(|target| target.judge(runs.iter().copied())).collect();
        let examiner = Examiner { policies: policies.clone(), targets };
        let mut checked = Self { examiner, judgements, miss: None };
        if checked.is_met() && !checked.judgements.is_empty() {
            let terms = Terms::plain(0..runs.len() as u32, Bar::Targets);
            let evaluator = &Evaluator::new(policies, &|| ());
            let judge = Judge { document, examiner: &checked.examiner, terms, evaluator };
            checked.miss = Unknowns::new(model, |_| false).miss(&judge);
        }
        checked
    }

    pub fn is_met(&self) -> bool {
        self.miss.is_none() && self.judgements.iter().all(|judgement| judgement.met)
    }
}
