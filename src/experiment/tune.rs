//! The search for the cheapest value of one key that meets some targets.
//!
//! More threads can be worse, so nothing is bisected over the whole range. The search climbs a
//! ladder of values from the cheapest, then narrows in below the first that passes, or around the
//! nearest miss if none does. A value counts only once it has passed on fresh seeds too.

use std::collections::BTreeMap;

use super::{Bottleneck, Judgement, Ladder, Options, Progress, Target, Trials};
use crate::diagnostic::Result;
use crate::metrics::{Measure, Metric, Scope};
use crate::policy::Policies;
use crate::{Diagnostic, Document, Model};

const RUNS: u32 = 10;
/// Rungs tried past the first that passes, to show what more would buy.
const RUNGS_BEYOND: usize = 3;

/// What [`tune`] found. It serialises as `tune.json`.
pub struct Tuning {
    pub(crate) tuner: Tuner,
    /// How the scenario does as it is written.
    pub(crate) as_written: Vec<Judgement>,
    /// From the cheapest up.
    pub(crate) candidates: Vec<Candidate>,
    /// Why none passes, if none does.
    pub(crate) bottleneck: Option<Bottleneck>,
}

/// Finds the cheapest value of one key that meets all of `targets`, such as `"latency_p99<500ms"`.
///
/// `vary` gives the key and its values, as `--vary` does. Without it, the key is the one that the
/// main pool's [`PoolConfig::knob`](crate::policy::PoolConfig::knob) names.
pub fn tune(
    scenario: &Document,
    targets: &[&str],
    vary: Option<&str>,
    options: &Options,
    policies: &Policies,
) -> Result<Tuning, Diagnostic> {
    Tuner::new(scenario, targets, vary, options, policies)?.run(&|| ())
}

impl Tuning {
    /// The cheapest setting that meets the targets, as keys with their values.
    pub fn minimum(&self) -> Option<Vec<(&str, &str)>> {
        self.cheapest().map(|cheapest| self.tuner.ladder.settings(cheapest.place))
    }

    pub(crate) fn cheapest(&self) -> Option<&Candidate> {
        self.candidates.iter().find(|candidate| candidate.passes())
    }
}

/// A tuning that has been checked, and has yet to run.
pub struct Tuner {
    document: Document,
    pub model: Model,
    pub policies: Policies,
    pub targets: Vec<Target>,
    pub ladder: Ladder,
    pub warnings: Vec<String>,
    runs: u32,
}

/// One value that was tried.
pub struct Candidate {
    pub place: usize,
    pub model: Model,
    /// One for each target.
    pub judgements: Vec<Judgement>,
    /// The same on fresh seeds, if it came to that.
    pub confirmation: Option<Vec<Judgement>>,
    pub peak_threads: f64,
    pub mean_threads: f64,
}

impl Candidate {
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

/// Candidates by place. A value that the scenario does not allow has its error instead.
type Tried = BTreeMap<usize, Result<Candidate>>;

impl Tuner {
    pub fn new(
        scenario: &Document,
        targets: &[impl AsRef<str>],
        vary: Option<&str>,
        options: &Options,
        policies: &Policies,
    ) -> Result<Self> {
        let document = options.apply_once(scenario)?;
        let model = Model::resolve(&document, policies)?;
        let targets = Target::parse_all(targets, &model)?;
        if targets.is_empty() {
            let remedy = "give one, as in --target 'latency_p99<500ms'";
            return Err(Diagnostic::input("there is no target to tune for", remedy));
        }
        let ladder =
            vary.map_or_else(|| Ladder::usual(&model), |vary| Ladder::given(vary, &model))?;
        let warnings =
            [options.warnings(scenario, policies), Target::warnings(&targets, &model)].concat();
        let (policies, runs) = (policies.clone(), options.runs_or(RUNS)?);
        Ok(Self { document, model, policies, targets, ladder, warnings, runs })
    }

    pub fn run(self, progress: Progress<'_>) -> Result<Tuning> {
        let candidates = self.search(progress)?;
        let as_written = self.judge(&Trials::simulate(&self.model, 0..self.runs, progress)?);
        let none_passes = !candidates.iter().any(Candidate::passes);
        let bottleneck = none_passes.then(|| Bottleneck::find(&self, &candidates, progress));
        Ok(Tuning { tuner: self, as_written, candidates, bottleneck })
    }

    /// The candidates from the cheapest up. The first that passes has been confirmed.
    fn search(&self, progress: Progress<'_>) -> Result<Vec<Candidate>> {
        let mut tried = Tried::new();
        loop {
            if let Some(place) = self.next_rung(&tried).or_else(|| self.next_between(&tried)) {
                match self.candidate(place, progress) {
                    Err(error) if error.is_unknown_name() => return Err(error),
                    candidate => tried.insert(place, candidate),
                };
                continue;
            }
            let cheapest = tried.values_mut().flatten().find(|candidate| candidate.passes());
            let Some(candidate) = cheapest.filter(|candidate| candidate.confirmation.is_none())
            else {
                break;
            };
            let fresh = Trials::simulate(&candidate.model, self.runs..3 * self.runs, progress)?;
            candidate.confirmation = Some(self.judge(&fresh));
        }
        if tried.values().all(Result::is_err) {
            return tried.into_values().collect();
        }
        Ok(tried.into_values().flatten().collect())
    }

    /// The scenario with the value at `place`.
    pub fn document_at(&self, place: usize) -> Result<Document> {
        let mut document = self.document.clone();
        for (key, value) in self.ladder.settings(place) {
            document.set_by("--vary", key, value)?;
        }
        Ok(document)
    }

    pub fn judge(&self, trials: &Trials) -> Vec<Judgement> {
        self.targets.iter().map(|target| target.judge(&trials.0)).collect()
    }

    fn candidate(&self, place: usize, progress: Progress<'_>) -> Result<Candidate> {
        let model = Model::resolve(&self.document_at(place)?, &self.policies)?;
        let trials = Trials::simulate(&model, 0..self.runs, progress)?;
        let of_pool = |metric| match self.ladder.pool.index() {
            0 => Measure::from(metric),
            pool => Measure { metric, scope: Scope::Pool(model.scenario.pools[pool].name.clone()) },
        };
        let (peak, mean) = (of_pool(Metric::PEAK_THREADS), of_pool(Metric::MEAN_THREADS));
        Ok(Candidate {
            place,
            model,
            judgements: self.judge(&trials),
            confirmation: None,
            peak_threads: trials.values(peak).fold(0.0, f64::max),
            mean_threads: trials.mean(mean).unwrap_or_default(),
        })
    }

    fn next_rung(&self, tried: &Tried) -> Option<usize> {
        let candidates = || tried.values().flatten();
        let unreached = |candidate: &Candidate| candidate.peak_threads <= candidate.place as f64;
        let from_first_pass = candidates().skip_while(|candidate| !candidate.passes()).count();
        if from_first_pass > RUNGS_BEYOND
            || self.ladder.is_thread_count && candidates().any(unreached)
        {
            return None;
        }
        self.ladder.rungs().find(|place| !tried.contains_key(place))
    }

    fn next_between(&self, tried: &Tried) -> Option<usize> {
        let candidates = || tried.values().flatten();
        let shortfall = |candidate: &Candidate| candidate.shortfall(&self.targets);
        let nearest_miss = || candidates().min_by(|a, b| shortfall(a).total_cmp(&shortfall(b)));
        let focus = candidates().find(|candidate| candidate.passes()).or_else(nearest_miss)?;
        let below = tried.range(..focus.place).next_back();
        let above = tried.range(focus.place + 1..).next().filter(|_| !focus.passes());
        let halfway = below.into_iter().chain(above).map(|(place, _)| place.midpoint(focus.place));
        halfway.into_iter().find(|place| !tried.contains_key(place))
    }
}
