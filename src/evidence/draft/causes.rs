//! What the spells of longer waits mean: a slow dependency, or a queue for connections.

use super::service::Service;
use super::spells::Spell;
use super::steps::{Slowness, Step, Wait};
use super::{Unknown, Workload, rounded, shapes};
use crate::evidence::facts::CAPACITY;
use crate::numbers::{number, seconds};

/// More work than this many times the usual is a surge.
pub const SURGE: f64 = 1.3;
/// Routes that keep more than this share of a pool's connections busy in the calm cannot all be using it.
const FULL: f64 = 0.8;
/// Hardly any query is quicker.
const QUERY_S: f64 = 0.001;

/// The table of a `slow` or a `surge`. One that lasts to `length_s` has no known end.
pub fn window(spell: Spell, length_s: f64, factor: f64) -> String {
    let (start, until) = (spell.from_s.max(0.0).floor(), spell.until_s.ceil().min(length_s));
    format!(
        "{{ start = \"{start}s\", until = \"{}s\", factor = {} }}",
        until.max(start + 1.0),
        rounded(factor)
    )
}

/// Reads the spells of a file that has no queue for threads in its times. Returns what it has found, in sentences.
pub fn explain(
    workloads: &mut [Workload],
    main: &mut Service,
    length_s: f64,
    has_traffic_risen: bool,
) -> Vec<String> {
    let mut slowed: Vec<(Wait, Slowness)> = Vec::new();
    each_wait(workloads, |_, wait, _| {
        slowed.extend(wait.slowness.map(|slowness| (wait, slowness)))
    });
    // A starved pool lengthens every wait that needs it. Of those, only the first that can starve it may be the cause.
    let (is_alone, has_independent) =
        (slowed.len() == 1, slowed.iter().any(|(wait, _)| wait.is_independent));
    let may_count = |wait: &Wait, slowness: &Slowness| {
        !has_independent
            && !has_traffic_risen
            && (is_alone || wait.holds_its_thread)
            && slowness.least_factor > SURGE
    };
    let candidates = slowed.iter().filter(|(wait, slowness)| may_count(wait, slowness));
    let first_s =
        candidates.map(|(_, slowness)| slowness.spell.from_s).fold(f64::INFINITY, f64::min);
    let counts = |wait: &Wait, slowness: &Slowness| {
        wait.is_independent || may_count(wait, slowness) && slowness.spell.from_s == first_s
    };
    slowed.retain(|(wait, slowness)| counts(wait, slowness) && wait.is_untraced);
    // How many of those would be under way at their calm length, outside their spells and in them.
    let busy = |rate: fn(&Slowness) -> f64| {
        slowed.iter().map(|(wait, slowness)| wait.mean_s * rate(slowness)).sum::<f64>()
            / main.replicas()
    };
    let (usual, most) = (busy(|slowness| slowness.rates.0), busy(|slowness| slowness.rates.1));
    let (is_queue, connections) = (most > SURGE * usual, main.connections());
    if is_queue {
        main.needs_connections(false);
        main.guess(
            CAPACITY,
            most,
            "requests queued inside the server, and about so many got on at once",
        );
    }
    let mut found = Vec::new();
    each_wait(workloads, |step, wait, key| {
        let Some(slowness) = wait.slowness.filter(|slowness| counts(&wait, slowness)) else {
            return;
        };
        let name = key.split('.').nth(1).unwrap_or_default();
        let when = format!(
            "from {} to {}",
            seconds(slowness.spell.from_s.max(0.0).floor()),
            seconds(slowness.spell.until_s.ceil())
        );
        if wait.is_untraced && is_queue {
            found.push(format!(
                "`{name}` got more traffic {when}, and queued for something other than a thread."
            ));
        } else {
            // Whatever is beyond that was the wait for a connection.
            let longest = connections
                .filter(|_| wait.is_untraced)
                .map_or(f64::INFINITY, |connections| connections / most);
            let factor = if wait.is_independent || is_alone {
                slowness.factor
            } else {
                slowness.least_factor
            };
            let factor = factor.min(longest).max(1.0);
            step.slow = Some(window(slowness.spell, length_s, factor));
            found.push(format!(
                "A wait of `{name}` took {} times as long {when}.",
                number((10.0 * factor).round() / 10.0)
            ));
        }
        if wait.is_untraced && (is_queue || connections.is_some()) {
            hold(step, main);
        }
    });
    found.dedup();
    found
}

/// A log does not show which requests take a connection, so all do that the pool has room for.
/// The busiest of the others gets a query of unknown length.
pub fn hold_where_possible(
    workloads: &mut [Workload],
    main: &Service,
    connections: f64,
) -> Option<Unknown> {
    let mut order: Vec<&mut Workload> = workloads.iter_mut().collect();
    order.sort_by(|a, b| a.calm_s.total_cmp(&b.calm_s));
    let (mut room, mut others) = (FULL * connections * main.replicas(), Vec::new());
    for workload in order {
        let busy = workload.calm_rate * workload.calm_s;
        let waits = workload.steps.iter_mut().filter(|step| step.wait.is_some());
        if busy <= room {
            room -= busy;
            waits.for_each(|step| hold(step, main));
        } else {
            waits.for_each(|step| {
                step.remark +=
                    " It holds no connection here, since the pool is too small for all of that time."
            });
            others.push(workload);
        }
    }
    let busiest = others.into_iter().max_by(|a, b| a.calm_rate.total_cmp(&b.calm_rate))?;
    let longest_s = Some(room / busiest.calm_rate).filter(|longest_s| *longest_s > QUERY_S)?;
    let wait = busiest.steps.iter().find(|step| step.wait.is_some())?.kind();
    let mut query = main.hold(Step::new("", &format!("{wait} = {}", shapes::duration(QUERY_S))));
    query.remark = "GUESS: a query of unknown length.".to_owned();
    let depth = std::iter::successors(query.inner.first(), |step| step.inner.first()).count();
    let key = format!(
        "workload.{}.steps.{}{}.{wait}",
        busiest.name,
        busiest.steps.len(),
        ".steps.0".repeat(depth)
    );
    busiest.steps.push(query);
    let why = "A log does not show how long a request holds a connection. The pool has no room for all of its wait, and at most for this. The query is added to the wait, so a long one overstates the latency.";
    Some(Unknown::new(key, shapes::time(QUERY_S), shapes::time(longest_s), why))
}

pub fn each_wait(workloads: &mut [Workload], mut visit: impl FnMut(&mut Step, Wait, String)) {
    for workload in workloads {
        Step::each_wait(&mut workload.steps, &format!("workload.{}", workload.name), &mut visit);
    }
}

fn hold(step: &mut Step, service: &Service) {
    *step = service.hold(std::mem::take(step));
    step.remark = "GUESS: it holds a connection all that time.".to_owned();
}
