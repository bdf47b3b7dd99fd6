//! The verdict, and what users saw.

use super::words::{self, fates, moment, share};
use crate::metrics::{Health, Limit, Totals};
use crate::present::format::{count, seconds};
use crate::study::{Finding, Replications};
use crate::{Model, Time};

/// Further workloads in trouble are only counted.
const MOST_WORKLOADS: usize = 4;

pub fn verdict(model: &Model, runs: &Replications, finding: &Finding<'_>) -> String {
    let verdict = as_written(model, runs, finding);
    match &finding.doubt {
        Some(doubt) => format!(
            "It depends on {}. With the guesses as written: {verdict}",
            words::list(doubt.keys().map(str::to_owned))
        ),
        None if finding.health() == Health::Healthy && !model.scenario.unknown.is_empty() => {
            format!("{verdict}, even with the worst values under [unknown]")
        }
        None => verdict,
    }
}

fn as_written(model: &Model, runs: &Replications, finding: &Finding<'_>) -> String {
    let (totals, all) = (&finding.run.summary.totals, runs.runs().len());
    let alike =
        |run: &&crate::Run| run.summary.totals.health >= finding.health().min(Health::Collapsed);
    let alike = runs.runs().iter().filter(alike).count();
    let state = match finding.health() {
        Health::Healthy if totals.submitted == 0 => return "No task is counted".to_owned(),
        Health::Healthy if all > 1 => return format!("Healthy, in all {all} runs"),
        Health::Healthy => return "Healthy".to_owned(),
        Health::Degraded if all > 1 => format!("Degraded, in {alike} of {all} runs"),
        _ if all > 1 => {
            format!("{alike} of {all} runs collapse{}", if alike == 1 { "s" } else { "" })
        }
        Health::Degraded => "Degraded".to_owned(),
        Health::Collapsed => "Collapsed".to_owned(),
        Health::Deadlocked => "Deadlocked".to_owned(),
    };
    let Some(tested) = &finding.tested else { return state };
    let named = words::list(tested.limits.iter().map(|limit| words::limit(model, *limit)));
    match tested.limits[..] {
        [] => state,
        [Limit::Resource(index), ..] if tested.leak.is_some() => {
            let resource = &model.scenario.resources[index];
            format!("{state}. The {}s of `{}` leak", resource.unit(), resource.name)
        }
        [Limit::Fleet(front)] => format!(
            "{state}. Failed probes take the replicas{} away",
            words::of_machine(model, front)
        ),
        [_] => format!("{state}. The limit is {named}"),
        _ => format!("{state}. The limits are {named}"),
    }
}

pub fn sentences(model: &Model, finding: &Finding<'_>) -> Vec<String> {
    let (run, summary) = (finding.run, &finding.run.summary);
    if summary.totals.submitted == 0 && run.warm_up_tasks > 0 {
        return vec![format!(
            "All {} arrived during the warm-up of {}, which the totals leave out. Shorten `warm_up` to count them.",
            count(run.warm_up_tasks as f64, "task"),
            seconds(model.scenario.warm_up.as_secs_f64())
        )];
    }
    let mut sentences = vec![outcomes(&summary.totals)];
    let mut troubled: Vec<_> = model.scenario.foreground().zip(&summary.workloads).collect();
    troubled.retain(|(_, (_, own))| own.health > Health::Healthy);
    troubled.sort_by(|a, b| b.1.1.harm().total_cmp(&a.1.1.harm()));
    let slow = |workload: &crate::scenario::Workload, own: &Totals| match own.slow {
        0 => String::new(),
        _ => format!(
            " Slow means over {}.",
            seconds(
                format!("{:.1e}", workload.slow_above().as_secs_f64()).parse().unwrap_or_default()
            )
        ),
    };
    if let ([(workload, (_, own))], 1) = (&troubled[..], summary.workloads.len()) {
        sentences[0] += &slow(workload, own);
    } else {
        sentences.extend(troubled.iter().take(MOST_WORKLOADS).map(|(workload, (name, own))| {
            format!(
                "`{name}` {} {}: {}.{}",
                if own.health == Health::Degraded { "is" } else { "has" },
                own.health.name(),
                fates([own].into_iter()),
                slow(workload, own)
            )
        }));
        let more = troubled.len().saturating_sub(MOST_WORKLOADS);
        sentences.extend(
            (more > 0)
                .then(|| format!("The trouble reaches {} more.", count(more as f64, "workload"))),
        );
    }
    sentences.extend(finding.span.map(|span| {
        let end = Time::from_secs_f64(summary.duration_s);
        let is_over = !summary.collapsed && span.last_end < end.scaled(0.99);
        let until =
            if is_over { moment(span.last_end) } else { format!("the end, at {}", moment(end)) };
        let spells = Some(summary.spells.len())
            .filter(|spells| *spells > 1)
            .map(|spells| format!(", in {spells} spells"));
        let backlog = (summary.totals.left_over > 0 && !summary.deadlocked)
            .then_some(" It ends on a backlog that it cannot clear.");
        format!(
            "The trouble lasted from {} until {until}{}.{}",
            moment(span.first_arrival),
            spells.unwrap_or_default(),
            backlog.unwrap_or_default()
        )
    }));
    sentences
}

/// The fates and the latency, for any totals.
pub fn outcomes(totals: &Totals) -> String {
    let fates = match totals.submitted {
        0 => return "No task arrived.".to_owned(),
        tasks => format!("Of {}, {}.", count(tasks as f64, "task"), fates([totals].into_iter())),
    };
    let Some((p50, p99)) = totals.latency_p50_s.zip(totals.latency_p99_s) else { return fates };
    let (p50, p99) = (seconds(p50), seconds(p99));
    match totals.troubled() - totals.slow {
        0 => format!("{fates} Half took at most {p50}, and 99% at most {p99}."),
        _ => format!(
            "{fates} Of the {} that completed, half took at most {p50}, and 99% at most {p99}.",
            share(totals.completed as f64 / totals.submitted as f64)
        ),
    }
}
