//! Limiters, queues, retry budgets and circuit breakers.

use threadpool_sim::experiment::{Options, compare};
use threadpool_sim::policy::Policies;
use threadpool_sim::{Document, Run, simulate};

use crate::support::{model, punctual, repo, shipped};

/// Goodput as a share of the capacity, under `load` times that. A task takes 50 ms on average.
fn goodput(remedy: &str, threads: u32, work: &str, load: f64) -> f64 {
    let capacity = f64::from(threads) / 0.05;
    let toml = format!(
        "duration = '60s'\n{remedy}\npool = {{ policy = 'fixed', threads = {threads} }}\n[[workload]]\n\
         arrivals = {{ kind = 'poisson', rate = {} }}\ntimeout = '500ms'\nsteps = [{{ block = {work} }}]",
        load * capacity
    );
    simulate(&model(&toml), 1).unwrap().summary.totals.goodput_per_s / capacity
}

const REMEDIES: [&str; 5] = [
    "limiter.kind = 'aimd'",
    "limiter.kind = 'vegas'",
    "limiter.kind = 'gradient'",
    "queue.kind = 'codel'",
    "queue.kind = 'adaptive-lifo'",
];
const STEADY: &str = "'50ms'";
const VARIED: &str = "{ dist = 'lognormal', median = '45ms', p99 = '130ms' }";

#[test]
fn at_twice_the_capacity_each_remedy_keeps_the_goodput_up() {
    for (threads, work) in [4, 10, 50].into_iter().flat_map(|n| [(n, STEADY), (n, VARIED)]) {
        assert!(goodput("", threads, work, 2.0) < 0.1);
        for remedy in REMEDIES {
            let share = goodput(remedy, threads, work, 2.0);
            assert!(share >= 0.8, "{share} with {remedy} on {threads} threads and {work}");
        }
    }
}

#[test]
fn at_half_the_capacity_no_remedy_does_harm() {
    for remedy in REMEDIES {
        let share = goodput(remedy, 10, VARIED, 0.5) / goodput("", 10, VARIED, 0.5);
        assert!(share >= 0.99, "{share} with {remedy}");
    }
}

/// This is why the defaults are not the library's.
#[test]
fn with_the_librarys_own_defaults_each_limiter_falls_short() {
    for (limiter, threads, work) in [
        (
            "kind = 'aimd', min_limit = 20, max_limit = 200, backoff_ratio = 0.9, growth = 0",
            4,
            STEADY,
        ),
        ("kind = 'vegas', step_share = 0", 50, VARIED),
        (
            "kind = 'gradient', min_limit = 20, max_limit = 200, smoothing = 0.2, queue_size = 4, warm_up_samples = 10, heeds_losses = false",
            4,
            STEADY,
        ),
    ] {
        let share =
            goodput(&format!("limiter = {{ windowed = false, {limiter} }}"), threads, work, 2.0);
        assert!(share < 0.8, "{share} with {limiter}");
    }
}

/// Ten calls a second for a minute, to a service that takes a second until 30 s, and 10 ms afterwards.
fn calling(keys: &str) -> Run {
    let steps = format!(
        "[{{ call = 'other', timeout = '100ms', {keys}, steps = [{{ block = '10ms', slow = {{ until = '30s', factor = 100 }} }}] }}]"
    );
    let pools = "pool.policy = 'tomcat'\npools.other.policy = 'tomcat'";
    punctual(pools, &[("kind = 'steady', rate = 10, until = '60s'", &steps)])
}

fn calls(run: &Run) -> u64 {
    run.summary.pools[0].1.totals.submitted
}

#[test]
fn a_call_that_times_out_is_tried_again_after_its_backoff() {
    for wait in ["block", "await", "sync_wait"] {
        let run = calling(&format!("wait = '{wait}', retry = {{ max = 2, backoff = '125ms' }}"));
        // The third try begins after 575 ms, so it saves the five tasks that came just before 30 s.
        let totals = &run.summary.totals;
        assert_eq!((totals.failed, totals.completed), (295, 305), "{wait}");
        assert_eq!((totals.retries, calls(&run)), (2 * 300 - 2, 600 + 2 * 300 - 2), "{wait}");
        assert!((totals.latency_max_s.unwrap() - 0.585).abs() < 1e-3, "{wait}");
    }
}

#[test]
fn a_call_that_is_refused_is_tried_again_and_then_rejects_its_task() {
    let pools =
        "pools.other = { policy = 'java', min_threads = 1, max_threads = 1, queue_capacity = 0 }";
    let steps =
        "[{ call = 'other', retry = { max = 1, backoff = '1500ms' }, steps = [{ block = '1s' }] }]";
    let totals = punctual(pools, &[("kind = 'burst', count = 3", steps)]).summary.totals;
    assert_eq!((totals.completed, totals.rejected, totals.last_finish_s), (2, 1, Some(2.5)));
}

#[test]
fn a_budget_keeps_the_retries_to_its_share() {
    let on_calls = calling("retry = { max = 5, budget = 0.2 }").summary.totals;
    let steps = "[{ block = '1ms' }]\nfailure_rate = 1\nretry = { max = 5, budget = 0.2 }";
    let on_tasks =
        punctual("", &[("kind = 'steady', rate = 10, until = '30s'", steps)]).summary.totals;
    for retries in [on_calls.retries, on_tasks.retries] {
        assert!((57..=60).contains(&retries), "{retries}");
    }
}

#[test]
fn a_breaker_opens_tries_a_few_calls_and_closes() {
    let run = calling(
        "breaker = { failure_share = 0.5, window = 20, open_for = '9950ms', trial_calls = 5 }",
    );
    // It opens at 2 s. The trials from 12 s and from 22.5 s fail, and those from 33 s close it.
    let totals = &run.summary.totals;
    assert_eq!((totals.failed, totals.rejected, totals.completed), (30, 300, 270));
    assert_eq!(calls(&run), 300);

    // Ten calls are enough for a window of time.
    let timed = calling("breaker = { window = '5s', open_for = '1h' }").summary.totals;
    assert_eq!((timed.failed, timed.completed), (10, 0));
}

#[test]
fn with_a_librarys_values_a_breaker_needs_a_hundred_calls_in_its_window() {
    let page = std::fs::read_to_string(repo("docs/advice.md")).unwrap();
    let rows = page.split("## Circuit breakers").nth(1).unwrap().lines();
    let rows: Vec<Vec<&str>> = rows
        .filter(|row| row.starts_with("| `"))
        .map(|row| row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect())
        .collect();
    for library in [2, 3] {
        let mut document = Document::load(repo("tests/data/faults/breaker.toml")).unwrap();
        let mut set = |key: &str, value| {
            document.set(&format!("workload.api.steps.0.breaker.{key}"), value).unwrap()
        };
        rows.iter().for_each(|row| set(row[1], row[library]));
        set("window", "30s");
        // Every call fails, but only 60 come in each window.
        document.set("workload.api.arrivals", "{ kind = 'steady', rate = 2 }").unwrap();
        let model = threadpool_sim::Model::new(&document, &Policies::builtin()).unwrap();
        let totals = threadpool_sim::simulate(&model, 1).unwrap().summary.totals;
        assert!(totals.rejected == 0 && totals.failed > 230, "{totals:?}");
    }
}

#[test]
fn each_shipped_surprise_has_its_remedy() {
    for (name, remedies) in [
        ("container", &["one worker", "a limit of 8 CPUs"][..]),
        ("database", &["20 connections", "a vegas limiter"]),
        ("retry-budget", &["a retry budget", "a circuit breaker"]),
    ] {
        let scenario = Document::load(repo(&format!("scenarios/{name}.toml"))).unwrap();
        let found =
            compare(&[scenario], &Options::default().runs(3), &Policies::builtin()).unwrap();
        let entries = &serde_json::to_value(found).unwrap()["scenarios"][0]["contenders"];
        for remedy in remedies {
            let entry = entries.as_array().unwrap().iter().find(|entry| entry["name"] == *remedy);
            assert_eq!(entry.unwrap()["verdict"], "better", "{name}: {remedy}");
        }
    }
    let storm = |sets| {
        simulate(&shipped("scenarios/retry-budget.toml", sets), 1).unwrap().summary.collapsed
    };
    assert!(storm(&[]) && !storm(&[("workload.api.steps.0.retry.budget", "0.1")]));
}
