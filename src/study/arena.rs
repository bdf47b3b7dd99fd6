//! Policies scored against the best fixed pool, which is chosen with hindsight for each workload.

use std::path::PathBuf;

use rayon::prelude::*;
use statrs::statistics::Statistics;

use super::{Failure, Options, Progress, Trials};
use crate::diagnostic::Result;
use crate::metrics::Metric;
use crate::policy::Policies;
use crate::{Diagnostic, Document, Estimate, Model, Summary, Totals, limits};

const BUILT_IN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/arena.rs"));
const RUNS: u32 = 10;
const DEFAULT_POLICIES: [&str; 5] = ["adaptive", "dotnet", "seda", "thread-per-task", "tomcat"];
/// The sizes that the search for the best fixed pool tries on one seed.
const SIZES_TRIED: u64 = 19;

/// What [`arena`] found.
#[non_exhaustive]
pub struct Arena {
    /// The policies, as they were given.
    pub policies: Vec<String>,
    /// One for each scenario, in order.
    pub workloads: Vec<ScenarioScore>,
    pub(crate) logs: Vec<PathBuf>,
}

/// The policies on one workload.
#[non_exhaustive]
pub struct ScenarioScore {
    /// The scenario's name.
    pub name: String,
    /// The size of the best fixed pool.
    pub best_threads: u32,
    /// That pool's own score.
    pub best: Score,
    /// In the order of the policies.
    pub scores: Vec<Score>,
}

/// Means over the seeds.
#[non_exhaustive]
pub struct Score {
    /// The latency times the cube root of the threads and cores. See `docs/controllers.md`.
    pub cost: f64,
    /// The cost over that of the best fixed pool.
    pub regret: f64,
    /// That of each seed.
    pub(crate) costs: Vec<f64>,
    pub(crate) trials: Trials,
}

/// Scores the policies of `options` on `scenarios`, or on the built-in workloads if there are none.
pub fn arena(
    scenarios: &[Document],
    options: &Options,
    policies: &Policies,
) -> Result<Arena, Diagnostic> {
    ArenaPlan::new(scenarios, options, policies)?.run(&|| ())
}

impl Arena {
    /// The geometric mean of the regrets of the policy at this place.
    pub fn regret(&self, policy: usize) -> f64 {
        self.workloads.iter().map(|bout| bout.scores[policy].regret).geometric_mean()
    }

    /// The least and the greatest that this mean is on one seed.
    pub(crate) fn spread(&self, policy: usize) -> [f64; 2] {
        let on = |seed: usize| {
            self.workloads
                .iter()
                .flat_map(|bout| bout.scores[policy].regrets().nth(seed))
                .geometric_mean()
        };
        let means = || (0..self.workloads[0].best.costs.len()).map(on);
        [Statistics::min(means()), Statistics::max(means())]
    }

    /// The workloads on which it fails, judged as in a comparison.
    pub(crate) fn failures(&self, policy: usize) -> impl Iterator<Item = (&str, Failure)> {
        self.workloads
            .iter()
            .filter_map(move |bout| Some((&*bout.name, bout.scores[policy].failure()?)))
    }

    /// The places of the policies, from the best down. No regret makes up for a failure.
    pub(crate) fn ranked(&self) -> Vec<usize> {
        let faults = |policy| {
            let grave = self.failures(policy).filter(|(_, failure)| failure.disqualifies());
            (grave.count(), self.failures(policy).count())
        };
        let mut places: Vec<usize> = (0..self.policies.len()).collect();
        places.sort_by(|&a, &b| {
            faults(a).cmp(&faults(b)).then(self.regret(a).total_cmp(&self.regret(b)))
        });
        places
    }

    /// The workload on which its regret is highest.
    pub fn worst(&self, policy: usize) -> &ScenarioScore {
        let regret = |bout: &ScenarioScore| bout.scores[policy].regret;
        self.workloads
            .iter()
            .max_by(|a, b| regret(a).total_cmp(&regret(b)))
            .expect("an arena has a workload")
    }
}

/// An arena that has been checked, and has yet to run.
pub struct ArenaPlan<'a> {
    policies: &'a Policies,
    specs: Vec<String>,
    /// Each with its model under each policy.
    pub scenarios: Vec<(Document, Vec<Model>)>,
    pub runs: u32,
}

impl<'a> ArenaPlan<'a> {
    pub fn new(scenarios: &[Document], options: &Options, policies: &'a Policies) -> Result<Self> {
        let scenarios = match scenarios {
            [] => BUILT_IN
                .iter()
                .map(|(name, text)| Document::parse(text, name))
                .collect::<Result<_>>()?,
            given => given.to_vec(),
        };
        let specs = match &options.policies[..] {
            [] => DEFAULT_POLICIES.map(String::from).to_vec(),
            given => given.to_vec(),
        };
        if scenarios.len() * specs.len() > limits::ARENA {
            let cause = format!("scenarios times policies pass the limit of {}", limits::ARENA);
            return Err(Diagnostic::input(cause, "score fewer at once"));
        }
        let prepare = |scenario: &Document| {
            let model = |spec: &String| Model::new(&options.apply(scenario, Some(spec))?, policies);
            let models = specs.iter().map(model).collect::<Result<_>>()?;
            // The fixed pools replace this one, along with what `--set` has done to it.
            Ok((options.apply(scenario, Some(&specs[0]))?, models))
        };
        let scenarios = scenarios.iter().map(prepare).collect::<Result<_>>()?;
        Ok(Self { policies, specs, scenarios, runs: options.runs_or(RUNS)? })
    }

    pub fn expected_runs(&self) -> u64 {
        self.scenarios.len() as u64
            * (SIZES_TRIED + (2 + self.specs.len() as u64) * u64::from(self.runs))
    }

    pub fn run(self, progress: Progress<'_>) -> Result<Arena> {
        let bout = |(document, models): &(Document, Vec<Model>)| {
            let (best_threads, best) = self.best_fixed(document, progress)?;
            if !best.cost.is_normal() {
                let cause = format!(
                    "{}: no task arrives, or none takes any time, so there is nothing to score",
                    models[0].name()
                );
                return Err(Diagnostic::input(cause, "give it foreground work after the warm-up"));
            }
            let score = |model| {
                Score::of(model, self.runs, progress)
                    .map(|score| Score { regret: score.cost / best.cost, ..score })
            };
            let scores = models.iter().map(score).collect::<Result<_>>()?;
            Ok(ScenarioScore { name: models[0].name().to_owned(), best_threads, best, scores })
        };
        // Collected in order first, so that the error is the same whatever the number of threads.
        let bouts: Vec<Result<ScenarioScore>> = self.scenarios.par_iter().map(bout).collect();
        let logs = self.scenarios.iter().flat_map(|(document, _)| document.logs_read()).collect();
        Ok(Arena {
            workloads: bouts.into_iter().collect::<Result<_>>()?,
            policies: self.specs,
            logs,
        })
    }

    fn best_fixed(&self, document: &Document, progress: Progress<'_>) -> Result<(u32, Score)> {
        let score = |threads: u32, runs| {
            let mut fixed = document.clone();
            fixed.set_policy(&format!("fixed:threads={threads}"))?;
            Score::of(&Model::new(&fixed, self.policies)?, runs, progress)
        };
        let cheapest = |sizes: Vec<u32>| -> Result<u32> {
            let costs = sizes
                .into_iter()
                .map(|size| Ok((size, score(size, 1)?.cost)))
                .collect::<Result<Vec<_>>>()?;
            Ok(costs.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)).map_or(1, |(size, _)| size))
        };
        let rough = f64::from(cheapest((0..12).map(|power| 1 << power).collect())?);
        let near = |step: i32| ((rough * 2f64.powf(f64::from(step) / 4.0)).round() as u32).max(1);
        let mut threads = cheapest((-3..=3).map(near).collect())?;
        let mut best = score(threads, self.runs)?;
        // One seed can pick a size that collapses on others.
        while let larger @ ..=limits::THREADS = threads * 5 / 4 + 1 {
            match score(larger, self.runs)? {
                better if better.cost < 0.99 * best.cost => (threads, best) = (larger, better),
                _ => break,
            }
        }
        Ok((threads, best))
    }
}

impl Score {
    fn of(model: &Model, runs: u32, progress: Progress<'_>) -> Result<Self> {
        let trials = Trials::simulate(model, 0..runs, progress)?;
        let cores = f64::from(model.scenario.services[0].machine.cores);
        // A thread's start counts as a second of its life, so that churn is not free.
        let cost = |run: &Summary| {
            latency(run)
                * (run.mean_threads + run.threads_started as f64 / run.duration_s + cores).cbrt()
        };
        let costs: Vec<f64> = trials.runs.iter().map(cost).collect();
        Ok(Self { cost: (&costs).mean(), regret: 1.0, costs, trials })
    }

    pub(crate) fn failure(&self) -> Option<Failure> {
        Failure::of(&self.trials.runs)
    }

    /// The regret of each seed.
    pub(crate) fn regrets(&self) -> impl Iterator<Item = f64> {
        self.costs.iter().map(|cost| self.regret * cost / self.cost)
    }

    /// The least of those and the greatest.
    pub(crate) fn spread(&self) -> [f64; 2] {
        [Statistics::min(self.regrets()), Statistics::max(self.regrets())]
    }

    /// For each workload its p99 over all tasks, as the median of the seeds.
    pub(crate) fn p99s(&self) -> Vec<(&str, f64)> {
        let p99 = |place: usize| {
            let values = self
                .trials
                .runs
                .iter()
                .filter_map(|run| Metric::ALL_P99.of_workload(&run.workloads[place].1));
            Some(Estimate::of_metric(values)?.median)
        };
        let names = self.trials.runs[0].workloads.iter().map(|(name, _)| name.as_str());
        names.enumerate().filter_map(|(place, name)| Some((name, p99(place)?))).collect()
    }

    /// Their geometric mean.
    pub(crate) fn p99_s(&self) -> f64 {
        self.p99s().iter().map(|(_, p99)| p99).geometric_mean()
    }

    pub(crate) fn latency_s(&self) -> f64 {
        self.trials.runs.iter().map(latency).mean()
    }
}

/// The geometric mean of the workloads' means, so that long tasks do not hide the quick ones behind them. A task that
/// did not complete counts as the whole run.
fn latency(run: &Summary) -> f64 {
    let mean = |own: &Totals| {
        let (submitted, completed) = (own.submitted as f64, own.completed as f64);
        (completed * own.latency_mean_s.unwrap_or(0.0) + (submitted - completed) * run.duration_s)
            / submitted
    };
    run.workloads
        .iter()
        .map(|(_, own)| own)
        .filter(|own| own.submitted > 0)
        .map(mean)
        .geometric_mean()
}
