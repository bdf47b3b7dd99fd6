//! Targets and their outcomes, in words and as JSON.

use serde_json::{Value, json};

use super::format;
use super::unknown::settings;
use crate::study::{Checked, Judgement, Obstacle, Target};

impl Checked {
    pub fn sentences(&self) -> Vec<String> {
        let judged = self.examiner.targets.iter().zip(&self.judgements);
        let miss = self.miss.iter().map(|(case, exam)| {
            format!(
                "But [unknown] allows {}, and there {}",
                settings(case),
                self.examiner.outcome(exam)
            )
        });
        judged
            .map(|(target, own)| format!("Target {}", sentence(target, own)))
            .chain(miss)
            .collect()
    }
}

/// `latency_p99<500ms is met: 212 ms (it held in 20 of 20 runs).`
pub fn sentence(target: &Target, judgement: &Judgement) -> String {
    let Judgement { met, runs, runs_met, .. } = *judgement;
    let outcome = if met { "met" } else { "missed" };
    let held = format!("it held in {runs_met} of {runs} runs");
    let tally = match runs {
        1 => String::new(),
        _ if met && runs_met < runs => {
            format!(" ({held}; at worst, {})", value(target, judgement.worst))
        }
        _ => format!(" ({held})"),
    };
    format!("{} is {outcome}: {}{tally}.", target.text, value(target, judgement.value))
}

fn value(target: &Target, value: Result<f64, Obstacle>) -> String {
    match value {
        Ok(share) if target.is_share => format::percent(share / 100.0),
        Ok(value) => format::metric(target.measure.metric, Some(value)),
        Err(Obstacle::Deadlock) => "the pool deadlocked".to_owned(),
        Err(Obstacle::LostTasks) => {
            "too many tasks were rejected, timed out or otherwise lost".to_owned()
        }
        Err(Obstacle::Backlog) => "the run ended on a backlog of unfinished tasks".to_owned(),
        Err(Obstacle::NoTasks) => "there was no task to measure".to_owned(),
    }
}

pub fn json(targets: &[Target], judgements: &[Judgement]) -> Value {
    let one = |(target, judgement): (&Target, &Judgement)| {
        json!({
            "target": target.text,
            "met": judgement.met,
            "value": judgement.value.ok(),
            "obstacle": judgement.value.is_err().then(|| value(target, judgement.value)),
            "runs": judgement.runs,
            "runs_met": judgement.runs_met,
        })
    };
    targets.iter().zip(judgements).map(one).collect()
}
