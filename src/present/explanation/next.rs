//! What to try: each remedy with what it was measured to do, and a command for the best.

use super::words::{self, fates};
use crate::Model;
use crate::metrics::{Health, Limit};
use crate::present::format::seconds;
use crate::present::unknown::settings;
use crate::scenario::Resource;
use crate::study::{Change, Finding, Remedy, Sets, Tested};

/// The sentences, with a subcommand and its flags.
type Advice = (Vec<String>, Option<(&'static str, Vec<String>)>);

pub fn advice(model: &Model, finding: &Finding<'_>, remedies: &[(String, Sets)]) -> Advice {
    if finding.health() == Health::Healthy {
        return after_calm(model, finding);
    }
    let Some(tested) = &finding.tested else {
        let guess = finding
            .chain
            .as_ref()
            .and_then(|chain| Some(words::limit(model, *chain.suspects(model).first()?)));
        let guess = guess.map(|limit| format!(" The limit may be {limit}, but that is a guess."));
        let sentence = "This run is too large to repeat unasked, so nothing was tested. A shorter one gets advice.";
        return (vec![sentence.to_owned() + &guess.unwrap_or_default()], None);
    };
    let is_lock = |limit: &&Limit| matches!(limit, Limit::Resource(index) if model.scenario.resources[*index].is_lock());
    let lock = tested.limits.iter().find(is_lock).map(|lock| {
        format!("{} is a lock, so a second permit was not tried.", words::held(model, *lock))
    });
    let Some(best) = tested.remedies.first() else {
        let tried: Vec<String> = tested.in_vain.iter().map(settings).collect();
        let sentence = match tried.is_empty() {
            true => "No setting suggests itself, so none was tried.".to_owned(),
            false => format!("Nothing that was tried helps: {}.", tried.join("; ")),
        };
        return (lock.into_iter().chain([sentence]).collect(), None);
    };
    let remedies = remedies.iter().map(|(sentence, _)| sentence.clone());
    let closing = format!(
        "Each was run on {} seeds{}, use `sim tune`. This runs the first:",
        best.runs.len(),
        match model.scenario.unknown.is_empty() {
            true => ". For a value that lasts",
            false => ", with the guesses as written. For a value that holds across [unknown]",
        }
    );
    let sets =
        best.sets.iter().flat_map(|(key, value)| ["--set".to_owned(), format!("{key}={value}")]);
    let flags = std::iter::once("--keep".to_owned()).chain(sets).collect();
    (lock.into_iter().chain(remedies).chain([closing]).collect(), Some(("run", flags)))
}

pub fn remedies(model: &Model, tested: &Tested) -> Vec<(String, Sets)> {
    tested
        .remedies
        .iter()
        .map(|remedy| (describe(model, tested, remedy), remedy.sets.clone()))
        .collect()
}

/// For those who have stated none: that hardly any task is slow.
pub fn usual_target(model: &Model) -> Option<String> {
    let limit = model.scenario.foreground().map(|workload| workload.slow_above()).max()?;
    Some(format!("latency_p99<{}ms", (limit.as_secs_f64() * 1e3).ceil()))
}

fn after_calm(model: &Model, finding: &Finding<'_>) -> Advice {
    let is_sure = finding.run.summary.totals.completed > 0 && finding.doubt.is_none();
    let Some(target) = usual_target(model).filter(|_| is_sure) else { return Advice::default() };
    let target = ["--target".to_owned(), target];
    let flags = target.into_iter().filter(|_| model.scenario.targets.is_empty()).collect();
    let sentence =
        "This run gives no reason to change anything. To see how much more traffic it can take:";
    (vec![sentence.to_owned()], Some(("capacity", flags)))
}

fn describe(model: &Model, tested: &Tested, remedy: &Remedy) -> String {
    let is_set =
        |resource: &&Resource| remedy.sets.iter().any(|(key, _)| key.starts_with(&resource.key));
    let mut pools =
        model.scenario.resources.iter().filter(is_set).filter_map(|resource| resource.connections);
    let needs_code = pools.any(|own| !own.kind.opens_ahead);
    let is_of_each_replica =
        tested.shortages.iter().map(|limit| model.copies_of(*limit)).min() > Some(1);
    let (what, cost) = match remedy.change {
        Change::Fewer => ("Let fewer work at once".to_owned(), ""),
        Change::RetryBudget => ("Give the retries a budget".to_owned(), ""),
        Change::Loosen => ("Refuse less".to_owned(), ""),
        Change::More if is_of_each_replica => {
            ("Raise each replica's limit".to_owned(), assumption(tested, remedy))
        }
        Change::More => ("Raise the limit".to_owned(), assumption(tested, remedy)),
        Change::TakeTurns(workload) => {
            (format!("Make {} take turns", words::workload(model, workload)), "")
        }
        Change::OpenAhead => (
            "Open the connections before the traffic comes".to_owned(),
            if needs_code { " This kind of pool needs code for that." } else { "" },
        ),
        Change::Grace => {
            ("Let an ending replica finish".to_owned(), " A deploy may then take longer.")
        }
        Change::PatientProbe => (
            "Make the probe more patient".to_owned(),
            " A replica that really hangs is then found later.",
        ),
        Change::SlowStart => (
            "Bring a new replica's traffic up slowly".to_owned(),
            " That is a setting of the balancer.",
        ),
        Change::MoreReplicas if remedy.needs_luck => {
            ("Add replicas".to_owned(), assumption(tested, remedy))
        }
        Change::MoreReplicas => (
            "Add replicas".to_owned(),
            " They have to be paid for, and what they call must bear them.",
        ),
        Change::NewerRuntime => ("Upgrade the runtime".to_owned(), ""),
        Change::Await => {
            ("Await, in place of holding a thread".to_owned(), " That is a change of the code.")
        }
        Change::GivePermitsBack => (
            format!("Give the {}s back", words::unit(model, tested.limits.first().copied())),
            " That is a change of the code.",
        ),
        Change::Bulkhead(workload) => {
            (format!("Turn the excess of {} away", words::workload(model, workload)), "")
        }
        Change::Timeout => ("Give up sooner".to_owned(), ""),
    };
    let (runs, collapses) = (&remedy.runs, remedy.runs.iter().filter(|run| run.collapsed).count());
    let p99 = runs.iter().filter_map(|run| run.totals.latency_p99_s).fold(0.0, f64::max);
    let ending = match collapses {
        0 if runs.iter().all(|run| run.totals.health == Health::Healthy) => {
            format!(", with a p99 of {}", seconds(p99))
        }
        0 => String::new(),
        _ => format!(", and {collapses} of {} runs still collapsed", runs.len()),
    };
    format!(
        "{what}: {}. Then {}{ending}.{cost}",
        settings(&remedy.sets),
        fates(runs.iter().map(|run| &run.totals))
    )
}

/// What having more costs, or takes for granted.
fn assumption(tested: &Tested, remedy: &Remedy) -> &'static str {
    let has = |is: fn(&Limit) -> bool| tested.shortages.iter().any(is);
    if remedy.needs_luck {
        " That holds only if what has just turned slow has room for more. If it is saturated, this makes it worse."
    } else if has(|limit| matches!(limit, Limit::Cores(_))) {
        " That takes more processor time, which has to be paid for."
    } else if has(|limit| matches!(limit, Limit::Timeout { .. })) {
        " Callers then wait longer."
    } else {
        " Check first that the database or service behind it can take more calls at once."
    }
}
