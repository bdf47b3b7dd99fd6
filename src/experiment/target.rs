//! A condition on a run's totals, such as `latency_p99<500ms`, that dropping work cannot satisfy.

use crate::error::suggest;
use crate::metrics::{Metric, Totals};
use crate::{Error, Model, Result, Summary, Time};

/// A target is met when it holds in this share of the runs.
const CONFIDENCE: f64 = 0.9;
const OUTCOMES: [&str; 6] =
    ["completed", "rejected", "failed", "timed_out", "cancelled", "unfinished"];

#[derive(Clone, Debug)]
pub struct Target {
    pub text: String,
    pub metric: Metric,
    pub bound: f64,
    /// The bound is a percentage of the submitted tasks.
    pub is_share: bool,
    workload: Option<String>,
    pub is_ceiling: bool,
    is_strict: bool,
}

/// What several runs say about a target.
#[derive(Clone, Copy, Debug)]
pub struct Judgement {
    pub met: bool,
    pub runs: usize,
    pub runs_met: usize,
    /// The value that nine runs in ten are at least as good as, or why there is none.
    pub value: Result<f64, Obstacle>,
    pub worst: Result<f64, Obstacle>,
}

/// Why a run has no value to hold against the bound.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Deadlock,
    LostTasks,
    Backlog,
    NoTasks,
}

impl Target {
    pub fn parse(text: &str, model: &Model) -> Result<Self> {
        let wrong = |cause: &str| {
            Error::input(
                format!("--target {text}: {cause}"),
                "write METRIC<BOUND with <, <=, > or >=, in quotes for the shell: \
                 'latency_p99<500ms', 'api.goodput>=90', 'rejected<1%'",
            )
        };
        let at = text.rfind(['<', '>']).ok_or_else(|| wrong("there is no comparison"))?;
        let (subject, bound) = (text[..at].trim(), &text[at + 1..]);
        let (is_strict, bound) = (!bound.starts_with('='), bound.trim_start_matches('=').trim());
        let (workload, name) = match subject.rsplit_once('.') {
            Some((workload, name)) => (Some(workload.to_owned()), name),
            None => (None, subject),
        };
        let metric = Metric::named(name)?;
        if let Some(workload) = &workload {
            let names: Vec<&str> = model.scenario.foreground().map(|w| w.name.as_str()).collect();
            if !names.contains(&workload.as_str()) {
                let cause =
                    format!("--target {text}: no foreground workload is named `{workload}`");
                return Err(Error::input(cause, suggest(workload, &names)));
            }
            if !metric.is_per_workload() {
                return Err(wrong("this metric belongs to the pool, not to a workload"));
            }
        }
        let is_share = bound.ends_with('%') && OUTCOMES.contains(&metric.name);
        let is_percent = is_share || metric.name.ends_with("_percent");
        let number = if is_percent { bound.trim_end_matches('%').trim() } else { bound };
        let bound = match number.parse::<f64>().ok().filter(|number| number.is_finite()) {
            Some(number) if !metric.is_time() || name == metric.name => number,
            _ if metric.is_time() => {
                bound.parse::<Time>().map_err(|cause| wrong(&cause))?.as_secs_f64()
            }
            _ => return Err(wrong(&format!("{bound:?} is not a number"))),
        };
        let is_ceiling = text[at..].starts_with('<');
        let metric = metric.over_all_tasks();
        Ok(Self { text: text.to_owned(), metric, bound, is_share, workload, is_ceiling, is_strict })
    }

    pub fn judge<'a>(&self, runs: impl IntoIterator<Item = &'a Summary>) -> Judgement {
        let mut values: Vec<_> = runs.into_iter().map(|summary| self.value(summary)).collect();
        values.sort_by(|a, b| self.excess(*a).total_cmp(&self.excess(*b)));
        let value = if values.contains(&Err(Obstacle::Deadlock)) {
            Err(Obstacle::Deadlock)
        } else {
            values[(CONFIDENCE * values.len() as f64).ceil() as usize - 1]
        };
        let holds = |value| self.excess(value) < 0.0 || !self.is_strict && value == Ok(self.bound);
        let runs_met = values.iter().filter(|value| holds(**value)).count();
        let worst = values[values.len() - 1];
        Judgement { met: holds(value), runs: values.len(), runs_met, value, worst }
    }

    /// Whether it counts timeouts where no caller has one.
    pub fn lacks_timeout(&self, model: &Model) -> bool {
        let is_meant = |name: &String| self.workload.as_ref().is_none_or(|meant| meant == name);
        let mut meant = model.scenario.foreground().filter(|workload| is_meant(&workload.name));
        self.metric.name == "timed_out" && meant.all(|workload| workload.timeout.is_none())
    }

    /// How far `value` lies on the wrong side of the bound, as a share of the bound.
    pub fn excess(&self, value: Result<f64, Obstacle>) -> f64 {
        let sign = if self.is_ceiling { 1.0 } else { -1.0 };
        let scale = if self.bound == 0.0 { 1.0 } else { self.bound.abs() };
        value.map_or(f64::INFINITY, |value| sign * (value - self.bound) / scale)
    }

    fn value(&self, summary: &Summary) -> Result<f64, Obstacle> {
        if summary.deadlocked {
            return Err(Obstacle::Deadlock);
        }
        if !self.metric.is_per_workload() {
            return self.metric.of(summary).ok_or(Obstacle::NoTasks);
        }
        let named = summary.workloads.iter().find(|(name, _)| Some(name) == self.workload.as_ref());
        let totals = named.map_or(&summary.totals, |(_, totals)| totals);
        if self.metric.is_time() {
            self.check_times(totals)?;
        }
        match self.metric.of_workload(totals).ok_or(Obstacle::NoTasks)? {
            f64::INFINITY => Err(Obstacle::LostTasks),
            count if self.is_share => Ok(100.0 * count / totals.submitted.max(1) as f64),
            value => Ok(value),
        }
    }

    /// Whether enough tasks came to an end for their times to be believed.
    fn check_times(&self, totals: &Totals) -> Result<(), Obstacle> {
        let all = totals.all.ok_or(Obstacle::NoTasks)?;
        let counts_lost_tasks = self.metric.name.starts_with("all_");
        if all.mean_s.is_infinite() && !counts_lost_tasks {
            Err(Obstacle::LostTasks)
        } else if all.cut_short {
            Err(Obstacle::Backlog)
        } else {
            Ok(())
        }
    }
}
