//! The search for the cheapest value of one key that meets some targets.
//!
//! More threads can be worse, so nothing is bisected over the whole range. The search climbs a
//! ladder of values from the cheapest, then narrows in below the first that passes, or around the
//! nearest miss if none does. A value counts only once it has passed on fresh seeds too.

use std::collections::BTreeMap;

use super::{Axis, Judgement, Progress, Target, Trials};
use crate::metrics::Metric;
use crate::policy::Policies;
use crate::{Document, Error, Model, Result};

/// Each rung of the ladder is this many times the last.
const RUNG: f64 = 1.3;
/// Rungs tried past the first that passes, to show what more would buy.
const RUNGS_BEYOND: usize = 3;
/// The ladder's top, which is also the most that .NET allows.
const MOST_THREADS: u64 = 32767;

pub struct Tuner<'a> {
    pub document: &'a Document,
    pub policies: &'a Policies,
    pub targets: &'a [Target],
    /// Its values go from the cheapest up.
    pub knob: Knob,
    pub runs: u32,
    pub progress: Progress<'a>,
}

pub struct Knob {
    pub axis: Axis,
    /// It counts threads from 1, so a value that no run reaches is as good as any above it.
    is_thread_count: bool,
    /// Java refuses a core size above the maximum, so past this the maximum moves along.
    pushes_maximum_from: Option<usize>,
}

/// One value that was tried.
pub struct Attempt {
    pub place: usize,
    pub model: Model,
    /// One for each target.
    pub judgements: Vec<Judgement>,
    /// The same on fresh seeds, if it came to that.
    pub confirmation: Option<Vec<Judgement>>,
    pub peak_threads: f64,
    pub mean_threads: f64,
}

impl Knob {
    pub fn given(axis: Axis) -> Self {
        Self { axis, is_thread_count: false, pushes_maximum_from: None }
    }

    /// `min_threads`, or what stands for it in the model's policy.
    pub fn usual(model: &Model) -> Result<Self> {
        let (policy, pool) = (model.policy_name(), &model.resolved["pool"]);
        let keys: &[&str] = match policy {
            "tomcat" | "tokio" => &["max_threads"],
            _ => &["min_threads", "threads", "parallelism"],
        };
        let key = keys.iter().find(|key| pool.get(key).is_some()).ok_or_else(|| {
            let cause = format!("the policy `{policy}` has no thread count to tune");
            Error::input(cause, "name a key and its values with --vary KEY=1..100")
        })?;
        let maximum = pool["max_threads"].as_u64().filter(|_| *key == "min_threads");
        let most = maximum.filter(|_| policy != "java").unwrap_or(MOST_THREADS).min(MOST_THREADS);
        let values = (1..=most).map(|threads| threads.to_string()).collect();
        Ok(Self {
            axis: Axis { key: format!("pool.{key}"), values },
            is_thread_count: true,
            pushes_maximum_from: maximum.filter(|_| policy == "java").map(|max| max as usize),
        })
    }

    /// The keys and values to set for the value at `place`.
    pub fn settings(&self, place: usize) -> Vec<(&str, &str)> {
        let value = self.axis.values[place].as_str();
        let pushed = self.pushes_maximum_from.filter(|from| place >= *from);
        let maximum = pushed.map(|_| ("pool.max_threads", value));
        std::iter::once((self.axis.key.as_str(), value)).chain(maximum).collect()
    }

    /// The places of the rungs. A short list is tried in full.
    fn ladder(&self) -> impl Iterator<Item = usize> + use<> {
        let last = self.axis.values.len() - 1;
        let factor = if last < 64 { 1.0 } else { RUNG };
        let next = move |place: usize| ((place as f64 * factor) as usize + 1).min(last);
        std::iter::successors(Some(0), move |&place| (place < last).then(|| next(place)))
    }
}

impl Attempt {
    /// The judgements that count: those on fresh seeds, if there are any.
    pub fn latest(&self) -> &[Judgement] {
        self.confirmation.as_ref().unwrap_or(&self.judgements)
    }

    pub fn passes(&self) -> bool {
        self.latest().iter().all(|judgement| judgement.met)
    }

    pub fn never_missed(&self) -> bool {
        self.judgements.iter().chain(self.latest()).all(|j| j.runs_met == j.runs)
    }

    /// By how much it misses the target that it misses most.
    pub fn shortfall(&self, targets: &[Target]) -> f64 {
        let excess = |(target, judgement): (&Target, &Judgement)| target.excess(judgement.value);
        targets.iter().zip(self.latest()).map(excess).fold(f64::NEG_INFINITY, f64::max)
    }
}

/// Attempts by place. A value that the scenario does not allow has its error instead.
type Tried = BTreeMap<usize, Result<Attempt>>;

impl Tuner<'_> {
    /// The attempts from the cheapest up. The first that passes has been confirmed.
    pub fn search(&self) -> Result<Vec<Attempt>> {
        let mut tried = Tried::new();
        loop {
            if let Some(place) = self.next_rung(&tried).or_else(|| self.next_between(&tried)) {
                match self.attempt(place) {
                    Err(error @ Error::UnknownName(_)) => return Err(error),
                    attempt => tried.insert(place, attempt),
                };
                continue;
            }
            let cheapest = tried.values_mut().flatten().find(|attempt| attempt.passes());
            let Some(attempt) = cheapest.filter(|attempt| attempt.confirmation.is_none()) else {
                break;
            };
            let fresh = Trials::simulate(&attempt.model, self.runs..3 * self.runs, self.progress)?;
            attempt.confirmation = Some(self.judge(&fresh));
        }
        if tried.values().all(Result::is_err) {
            return tried.into_values().collect();
        }
        Ok(tried.into_values().flatten().collect())
    }

    /// The scenario with the value at `place`.
    pub fn document_at(&self, place: usize) -> Result<Document> {
        let mut document = self.document.clone();
        for (key, value) in self.knob.settings(place) {
            document.set_by("--vary", key, value)?;
        }
        Ok(document)
    }

    pub fn judge(&self, trials: &Trials) -> Vec<Judgement> {
        self.targets.iter().map(|target| target.judge(&trials.0)).collect()
    }

    fn attempt(&self, place: usize) -> Result<Attempt> {
        let model = Model::new(&self.document_at(place)?, self.policies)?;
        let trials = Trials::simulate(&model, 0..self.runs, self.progress)?;
        Ok(Attempt {
            place,
            model,
            judgements: self.judge(&trials),
            confirmation: None,
            peak_threads: trials.values(Metric::known("peak_threads")).fold(0.0, f64::max),
            mean_threads: trials.mean(Metric::known("mean_threads")).unwrap_or_default(),
        })
    }

    fn next_rung(&self, tried: &Tried) -> Option<usize> {
        let attempts = || tried.values().flatten();
        let unreached = |attempt: &Attempt| attempt.peak_threads <= attempt.place as f64;
        let from_first_pass = attempts().skip_while(|attempt| !attempt.passes()).count();
        if from_first_pass > RUNGS_BEYOND || self.knob.is_thread_count && attempts().any(unreached)
        {
            return None;
        }
        self.knob.ladder().find(|place| !tried.contains_key(place))
    }

    fn next_between(&self, tried: &Tried) -> Option<usize> {
        let attempts = || tried.values().flatten();
        let shortfall = |attempt: &Attempt| attempt.shortfall(self.targets);
        let nearest_miss = || attempts().min_by(|a, b| shortfall(a).total_cmp(&shortfall(b)));
        let focus = attempts().find(|attempt| attempt.passes()).or_else(nearest_miss)?;
        let below = tried.range(..focus.place).next_back();
        let above = tried.range(focus.place + 1..).next().filter(|_| !focus.passes());
        let halfway = below.into_iter().chain(above).map(|(place, _)| place.midpoint(focus.place));
        halfway.into_iter().find(|place| !tried.contains_key(place))
    }
}
