//! Why tasks were slow or lost: what the run showed, and then what further runs confirmed.

use super::words::{self, moment, share};
use crate::Model;
use crate::metrics::{Awaited, Deadlock, Limit, Mark, StuckTasks};
use crate::model::program::Op;
use crate::policy::Unmounting;
use crate::present::format::{count, number, seconds};
use crate::scenario::{Activity, Pattern, PoolId};
use crate::study::{Chain, End, Finding, Link, Tested, Trigger};

pub fn sentences(model: &Model, finding: &Finding<'_>) -> Vec<String> {
    let mut sentences =
        Vec::from_iter(finding.run.deadlock.iter().map(|found| deadlock(model, found)));
    let Some(chain) = &finding.chain else { return sentences };
    let refuser = finding.run.refusals.iter().max_by_key(|(_, refused)| **refused);
    let refusals = refuser.map(|(limit, refused)| {
        let attempts = were(*refused as f64, "attempt");
        match limit {
            Limit::Fleet(front) => format!(
                "{attempts} refused since no replica{} was ready.",
                words::of_machine(model, *front)
            ),
            _ => format!("{attempts} refused by {}.", words::limit(model, *limit)),
        }
    });
    // Where nothing queues, a step takes the time only if tasks are slow.
    let totals = &finding.run.summary.totals;
    let has_queue =
        !chain.links.is_empty() || 2 * (totals.rejected + totals.failed) <= totals.troubled();
    let waits = (has_queue && sentences.is_empty()).then(|| waits(model, chain));
    let seen: Vec<String> = waits.into_iter().chain(refusals).collect();
    sentences.extend(too_long(model, finding));
    sentences.extend((!seen.is_empty()).then(|| seen.join(" ")));
    sentences.extend(
        model.scenario.machine_owners().filter_map(|front| replicas(model, finding, front)),
    );
    sentences.extend(finding.tested.iter().flat_map(|tested| confirmed(model, chain, tested)));
    sentences
}

/// Of the first workload that times out, and would do so without any queue.
fn too_long(model: &Model, finding: &Finding<'_>) -> Option<String> {
    let mut all = model.scenario.foreground().zip(&finding.run.summary.workloads);
    all.find_map(|(workload, (name, totals))| {
        let (own, patience) = (workload.seconds_of(&workload.steps), workload.timeout?.after.as_secs_f64());
        (totals.timed_out > 0 && own >= patience).then(|| {
            format!(
                "Even without a queue, the steps of `{name}` take {} on average, and its callers give up after {}.",
                seconds(own),
                seconds(patience)
            )
        })
    })
}

/// What took replicas away from the fleet at `front`, if anything did.
fn replicas(model: &Model, finding: &Finding<'_>, front: PoolId) -> Option<String> {
    let (history, of) = (finding.run.fleet_at(front)?, words::of_machine(model, front));
    let times =
        |number: u64| if number == 1 { "once".to_owned() } else { count(number as f64, "time") };
    let restarts = (history.restarts_by_probe > 0)
        .then(|| format!("restarted {}", times(history.restarts_by_probe)));
    let removals = (history.removals > 0)
        .then(|| format!("taken out of the balancer {}", times(history.removals)));
    let probes = history.has_failed_probes().then(|| {
        let what = words::list(restarts.into_iter().chain(removals));
        format!("A probe waits behind the requests, and fails as they do. So a replica{of} was {what}, and left its traffic to the others.")
    });
    let cut_off = (history.cut_off > 0).then(|| {
        format!(
            "{} cut off when the grace of a replica{of} was over.",
            were(history.cut_off as f64, "request")
        )
    });
    let crash = history.marks.iter().find(|(_, mark)| *mark == Mark::Crash);
    let crash = crash.map(|(at, _)| {
        format!("A replica{of} crashed at {}, and its requests failed.", moment(*at))
    });
    [crash, probes, cut_off].into_iter().flatten().reduce(|all, next| all + " " + &next)
}

fn were(number: f64, noun: &str) -> String {
    format!("{} {}", count(number, noun), if number == 1.0 { "was" } else { "were" })
}

fn waits(model: &Model, Chain { links, end }: &Chain<'_>) -> String {
    let mut queues: Vec<String> = links.iter().map(|link| words::held(model, link.held)).collect();
    if let End::Cycle(place) = end {
        queues.push(format!("{} again", queues[*place]));
    }
    if let End::Unheld(held) = end {
        queues.push(words::held(model, *held));
    }
    let queues = match queues.is_empty() {
        true => "Tasks hardly queue.".to_owned(),
        false => format!("Tasks wait for {}.", queues.join(", whose holders wait for ")),
    };
    let holders = |link: &Link<'_>, step: crate::metrics::Position| {
        let (holders, size) =
            (number(link.holders.round().max(1.0)), number(link.size.round().max(1.0)));
        let noun = match link.held {
            Limit::Pool(_) => "threads",
            Limit::Resource(index) if model.scenario.resources[index].connections.is_some() => {
                "connections"
            }
            _ => "holders",
        };
        let who = match &*size {
            "1" => "Its one holder is".to_owned(),
            _ if 2.0 * link.holders < link.size => format!("The busy {noun} are"),
            all if all == holders => format!("All {size} {noun} are"),
            _ => format!("On average, {holders} of {size} {noun} are"),
        };
        format!("{who} in {}.{}", words::step(model, step.workload, step.op), growth(model, link))
    };
    let ending = match (end, links.last()) {
        (End::Step(kind), Some(last)) => holders(last, kind.position),
        (End::Cycle(_), Some(last)) => holders(last, last.holder.position),
        (End::Step(kind), None) => format!(
            "Their time goes into {}.",
            words::step(model, kind.position.workload, kind.position.op)
        ),
        (End::Cores { pool, throttled: stopped @ 0.005.., .. }, _) => {
            format!(
                "The CPU limit{} stopped every thread for {} of that time.",
                words::of_machine(model, *pool),
                share(*stopped)
            )
        }
        (End::Cores { pool, busy, .. }, _) => {
            format!("The cores{} were {:.0}% busy.", words::of_machine(model, *pool), 100.0 * busy)
        }
        (End::Unheld(_), _) => "No task holds one.".to_owned(),
        _ => return "The trouble was too brief to tell where the time went.".to_owned(),
    };
    format!("{queues} {ending}")
}

/// Why a pool has no more threads at work, if its size does not say. It is led by a space.
fn growth(model: &Model, link: &Link<'_>) -> String {
    let (Limit::Pool(id), step) = (link.held, link.holder.position) else { return String::new() };
    let (pool, op) = (model.pool(id), &model.programs[step.workload].ops[step.op as usize]);
    match pool.config.describe().ready_threads {
        _ if pool.rules.unmounting != Unmounting::Never
            && matches!(op, Op::Timed(Activity::Block, _)) =>
        {
            " That wait pins its carrier.".to_owned()
        }
        Some(ready) if ready < pool.rules.max_threads => {
            let whose =
                if model.scenario.fleet_of(id).is_some() { "Each replica's" } else { "The" };
            format!(" {whose} pool starts only {ready} threads without delay.")
        }
        _ => String::new(),
    }
}

fn confirmed(model: &Model, chain: &Chain<'_>, tested: &Tested) -> Vec<String> {
    let limits = match &tested.limits[..] {
        [] => format!(
            "More threads, cores or {}s would not help: a run with all of those unlimited went about as badly.",
            words::unit(model, None)
        ),
        [Limit::Fleet(_)] => {
            "With probes that never fail, a further run went much better.".to_owned()
        }
        limits => format!(
            "With {} lifted, a further run went much better.{}",
            words::list(limits.iter().map(|limit| words::limit(model, *limit))),
            if limits.len() > 1 { " Lifting fewer was not enough." } else { "" }
        ),
    };
    let leak = tested.leak.map(|step| {
        format!(
            "Some {}s that go into {} never come back. A larger pool would only run out later.",
            words::unit(model, tested.limits.first().copied()),
            words::step(model, step.workload, step.op)
        )
    });
    let trigger = tested.triggers.split_first().map(|(first, others)| {
        let together = match others.len() {
            0 => String::new(),
            others => format!(", together with {others} more like it"),
        };
        format!(
            " {} began it{together}: a run without that had little or no trouble.",
            beginning(model, *first)
        )
    });
    let victims = chain.culprit().filter(|_| !tested.victims.is_empty() && leak.is_none()).map(|culprit| {
        let shared = chain.resource_of(model, tested.victims[0]).or(chain.links.first().map(|link| link.held));
        let shared = shared.map_or("the cores".to_owned(), |shared| words::limit(model, shared));
        format!(
            "{} {} only for sharing {shared} with {}, and did well in a run without that workload.",
            words::list(tested.victims.iter().map(|victim| words::workload(model, *victim))),
            if tested.victims.len() == 1 { "is a victim. It suffers" } else { "are victims. They suffer" },
            words::workload(model, culprit.workload)
        )
    });
    let retries = if tested.retries_harm {
        " Retries make it worse, since a budget for them helped."
    } else {
        ""
    };
    let holds_permits = |link: &Link<'_>| matches!(link.held, Limit::Resource(_));
    let is_circle =
        matches!(chain.end, End::Cycle(place) if chain.links[place..].iter().all(holds_permits));
    let circle = is_circle.then(|| {
        format!(
            "Tasks hold a {} while they wait for another, which can lock up at any size. The lasting cure is code that \
             takes one at a time, or always in one order.",
            words::unit(model, chain.links.last().map(|link| link.held))
        )
    });
    [leak.unwrap_or(limits) + &trigger.unwrap_or_default() + retries]
        .into_iter()
        .chain(circle)
        .chain(victims)
        .collect()
}

fn beginning(model: &Model, trigger: Trigger) -> String {
    match trigger {
        Trigger::SlowSpell { workload, op } => {
            format!("The slow spell in {}", words::step(model, workload, op))
        }
        Trigger::Traffic(workload) => match model.scenario.workloads[workload].arrivals.pattern {
            Pattern::Burst { count, .. } => format!(
                "The burst of {} {} tasks",
                number(count.into()),
                words::workload(model, workload)
            ),
            _ => format!("The change in the traffic of {}", words::workload(model, workload)),
        },
        Trigger::ColdStart(pool) => format!("The cold start{}", words::of_machine(model, pool)),
        Trigger::FirstCall(pool) => {
            format!("The slow first call{}", words::of_machine(model, pool))
        }
        Trigger::Deploy(pool) => format!("The deploy{}", words::of_machine(model, pool)),
        Trigger::Crash(pool) => format!("The crash{}", words::of_machine(model, pool)),
        Trigger::Shutdown => format!(
            "The shutdown at {}",
            moment(model.scenario.shutdown.map(|own| own.at).unwrap_or_default())
        ),
    }
}

fn deadlock(model: &Model, deadlock: &Deadlock) -> String {
    let describe = |stuck: &StuckTasks| {
        let verb = if stuck.count == 1 { "s" } else { "" };
        let (all_held, waits_for) = words::stuck(model, stuck);
        let holds = match all_held.join(" and ") {
            nothing if nothing.is_empty() => nothing,
            held => format!("hold{verb} {held}, and "),
        };
        let tasks =
            count(stuck.count as f64, &format!("{} task", words::workload(model, stuck.workload)));
        let wanted = match stuck.waits_for {
            Awaited::Permit(_) if all_held.contains(&waits_for) => {
                waits_for.replacen("a ", "a second ", 1)
            }
            _ => waits_for,
        };
        format!("{tasks} {holds}wait{verb} for {wanted}")
    };
    let stuck: Vec<String> = deadlock.stuck.iter().map(describe).collect();
    format!("Deadlock from {}: {}.", seconds(deadlock.began_s), stuck.join("; "))
}
