//! Further pools, calls between them, and what stands at their entrances.

use serde_json::{Value, json};
use threadpool_sim::Run;

use crate::compare::{sandbox, words};
use crate::conformance::column;
use crate::support::repo;
use crate::workloads::{burst, exact};

const FIXED: &str = "policy = 'fixed', threads = ";

/// A fixed main pool with `main` threads, and a pool `b` that has the keys `b`.
fn run(main: u32, b: &str, workloads: &[&str]) -> Run {
    exact(&format!("pools.b = {{ {b} }}"), &format!("{FIXED}{main}"), workloads)
}

fn finish(run: &Run) -> f64 {
    run.summary.totals.last_finish_s.unwrap()
}

fn call(wait: &str) -> String {
    format!("{{ call = 'b', wait = '{wait}', steps = [{{ block = '1s' }}] }}")
}

#[test]
fn a_call_waits_as_the_step_of_that_name_does() {
    let b = format!("{FIXED}9");
    assert_eq!(finish(&run(2, &b, &[&burst(6, &call("block"))])), 3.0);
    assert_eq!(finish(&run(2, &b, &[&burst(6, &call("await"))])), 1.0);
    assert_eq!(finish(&run(3, &b, &[&burst(2, &call("sync_wait"))])), 1.0);
    // No thread is left to run a completion.
    assert!(run(2, &b, &[&burst(2, &call("sync_wait"))]).summary.deadlocked);

    let threads_after = |wait| {
        let top = format!("duration = '20ms'\npools.b = {{ {b} }}");
        exact(&top, "", &[&burst(9, &call(wait))]).summary.peak_threads
    };
    // .NET adds a thread for each core at once, but only for a wait that it is told of.
    assert_eq!((threads_after("block"), threads_after("sync_wait")), (2, 4));
}

#[test]
fn pools_share_the_cores_unless_one_has_its_own_machine() {
    let (here, there) =
        (burst(2, "{ cpu = '1s' }"), format!("pool = 'b', {}", burst(2, "{ cpu = '1s' }")));
    assert_eq!(finish(&run(2, &format!("{FIXED}2"), &[&here, &there])), 2.0);
    let own = format!("{FIXED}2, machine = {{ cores = 4, wake_delay = '0s' }}");
    let apart = run(2, &own, &[&here, &there]).summary;
    assert_eq!(
        (apart.duration_s, apart.cpu_percent, apart.pools[0].1.cpu_percent),
        (1.0, 100.0, 50.0)
    );
}

#[test]
fn a_parent_whose_children_ran_elsewhere_goes_on_in_its_own_pool() {
    let steps = "{ fork = 4, on = 'b', steps = [{ block = '1s' }] }, { block = '2s' }";
    let run = run(1, &format!("{FIXED}2"), &[&burst(1, steps)]);
    let running = |run: &Run| [1, 3].map(|second| run.timeline[second].running);
    assert_eq!((finish(&run), running(&run), running(&run.pools[0].1)), (4.0, [0, 1], [2, 0]));
    let b = &run.summary.pools[0].1.totals;
    assert_eq!((b.completed, b.queue_wait_mean_s, b.latency_max_s), (4, Some(0.5), Some(2.0)));
}

#[test]
fn a_refused_call_ends_its_task_as_rejected() {
    let b = "policy = 'java', min_threads = 1, queue_capacity = 2";
    let summary =
        run(9, b, &[&burst(5, &format!("{}, {{ block = '1s' }}", call("block")))]).summary;
    assert_eq!(
        (summary.totals.completed, summary.totals.rejected, summary.duration_s),
        (3, 2, 4.0)
    );
    assert_eq!(summary.pools[0].1.totals.rejected, 2);
}

#[test]
fn a_full_pool_that_lets_the_caller_run_holds_the_callers_thread() {
    let b = "policy = 'java', min_threads = 1, queue_capacity = 0, on_full = 'caller-runs'";
    let send = "{ fork = 1, on = 'b', join = 'none', steps = [{ block = '1s' }] }";
    // The first is handed off at once. The only request thread must then run the second itself.
    let totals = run(1, b, &[&burst(2, send)]).summary.totals;
    assert_eq!((totals.latency_mean_s, totals.latency_max_s), (Some(0.5), Some(1.0)));
}

fn deadlock(scenario: &str) -> Value {
    let noiseless = "machine = { wake_delay = '0s', thread_start = '0s' }";
    let sandbox = sandbox(&format!("{noiseless}\n{scenario}"));
    sandbox.ok(&words("run s.toml --no-charts --out o"));
    sandbox.json("o/summary.json")["deadlock"].take()
}

#[test]
fn a_pool_that_calls_itself_deadlocks_when_its_last_thread_does_so() {
    let scenario = |threads| {
        format!(
            "pool = {{ {FIXED}{threads} }}\n[[workload]]\nname = 'w'\n\
             arrivals = {{ kind = 'steady', rate = 1, until = '4s' }}\n\
             steps = [{{ block = '10s' }}, {{ call = 'main', steps = [{{ block = '1s' }}] }}]"
        )
    };
    // The four tasks arrive at 0, 1, 2 and 3 s, so the last calls at 13 s.
    assert_eq!(deadlock(&scenario(4))["began_s"], 13.0);
    assert_eq!(deadlock(&scenario(5)), Value::Null);
}

#[test]
fn two_pools_that_call_each_other_deadlock_when_the_second_calls() {
    let found = deadlock(&format!(
        "pools = {{ a = {{ {FIXED}1 }}, b = {{ {FIXED}1 }} }}\nworkload = [\n\
         {{ name = 'x', pool = 'a', {} }},\n{{ name = 'y', pool = 'b', {} }}]",
        burst(1, "{ block = '2s' }, { call = 'b', steps = [{ block = '1s' }] }"),
        burst(1, "{ block = '3s' }, { call = 'a', steps = [{ block = '1s' }] }"),
    ));
    assert_eq!(found["began_s"], 3.0);
    let stuck = found["stuck"].as_array().unwrap();
    let x = |holds: &[&str], waits_for| json!({ "workload": "x", "count": 1, "holds": holds, "waits_for": waits_for });
    assert!(stuck.contains(&x(&["a thread of `a`"], "a call to return")), "{found}");
    assert!(stuck.contains(&x(&[], "a free thread of `b`")), "{found}");
}

#[test]
fn a_cycle_through_a_pool_and_a_resource_is_a_deadlock() {
    // One task holds the lock and needs a thread of `b`, whose only thread waits for the lock.
    let found = deadlock(&format!(
        "pools.b = {{ {FIXED}1 }}\nresources.lock.capacity = 1\nworkload = [\n{{ {} }},\n{{ pool = 'b', {} }}]",
        burst(1, &format!("{{ hold = 'lock', steps = [{{ block = '4s' }}, {}] }}", call("await"))),
        burst(1, "{ block = '1s' }, { hold = 'lock', steps = [{ block = '1s' }] }"),
    ));
    assert_eq!(found["began_s"], 4.0);
}

#[test]
fn a_limiter_a_queue_and_a_policy_combine() {
    // Tasks of 10 s arrive a second apart. Three are admitted, one waits for that, and two are lost.
    let sandbox = sandbox(
        "machine = { wake_delay = '0s', thread_start = '0s' }\nqueue.kind = 'lifo'\n\
         limiter = { kind = 'fixed', limit = 3, queue = 1 }\n\
         pool = { policy = 'tomcat', max_threads = 1 }\n[[workload]]\n\
         arrivals = { kind = 'steady', rate = 1, until = '6s' }\nsteps = [{ block = '10s' }]",
    );
    sandbox.ok(&words("run s.toml --no-charts --tasks --out o"));
    assert_eq!(column(&sandbox.read("o/tasks.csv"), "started_s"), ["0", "30", "10", "20", "", ""]);
}

#[test]
fn an_unknown_pool_gets_the_nearest_name() {
    for (keys, step) in [
        ("pool = 'pricng'", "{ block = '1s' }"),
        ("", "{ call = 'pricng', steps = [{ block = '1s' }] }"),
        ("", "{ fork = 1, on = 'pricng', steps = [{ block = '1s' }] }"),
    ] {
        let arrivals = "arrivals = { kind = 'burst', count = 1 }";
        let sandbox = sandbox(&format!(
            "[pools.pricing]\n[[workload]]\n{arrivals}\nsteps = [{step}]\n{keys}"
        ));
        let line = format!("s.toml:{}:", if keys.is_empty() { 4 } else { 5 });
        sandbox.refused(
            &words("run s.toml"),
            &[&line, "unknown pool or service \"pricng\"", "did you mean `pricing`"],
        );
    }
}

/// Twenty calls of a second each, which take 20 / n seconds on n threads of `b`.
const CALLS: &str = "machine = { wake_delay = '0s', thread_start = '0s' }\n\
    pools.b = { policy = 'java', min_threads = 2, max_threads = 2 }\n[[workload]]\n\
    arrivals = { kind = 'burst', count = 20 }\n\
    steps = [{ call = 'b', wait = 'await', steps = [{ block = '1s' }] }]";

#[test]
fn a_further_pool_has_its_totals_and_its_timeline() {
    let sandbox = sandbox(CALLS);
    sandbox.ok(&words(
        "run s.toml --no-charts --out o --set pools.b.max_threads=5 --set pools.b.min_threads=5",
    ));
    let b = &sandbox.json("o/summary.json")["pools"]["b"];
    assert_eq!([&b["peak_threads"], &b["mean_threads"], &b["completed"]], [5, 5, 20]);
    assert_eq!(column(&sandbox.read("o/pools.csv"), "pending"), ["0", "15", "10", "5", "0"]);
}

#[test]
fn sweep_and_tune_reach_its_keys_and_its_metrics() {
    let sandbox = sandbox(CALLS);
    sandbox.ok(&words(
        "sweep s.toml --out o --vary pools.b.min_threads=1,2 --metric pools.b.peak_threads",
    ));
    let table = sandbox.read("o/sweep.csv");
    assert_eq!(column(&table, "last_finish_s"), ["20", "10"]);
    assert_eq!(column(&table, "pools.b.peak_threads"), ["1", "2"]);

    sandbox.ok(&words("tune s.toml --out t --runs 2 --target pools.b.latency_max<2.5s"));
    let found = sandbox.json("t/tune.json");
    assert_eq!(
        found["recommended"],
        json!({ "pools.b.min_threads": 12, "pools.b.max_threads": 12 })
    );
    assert!(found["paste"]["Java"].as_str().unwrap().starts_with("new ThreadPoolExecutor(12, 12,"));

    assert_eq!(
        sandbox.sim(&words("tune s.toml --out t --runs 2 --target latency_max<2.5s")).code,
        Some(3)
    );
    assert!(
        sandbox.json("t/tune.json")["bottleneck"]
            .as_str()
            .unwrap()
            .contains("is the pool `b` (java, min_threads = max_threads = 2):")
    );
}

#[test]
fn calls_run_on_real_threads_too() {
    let sandbox = sandbox(CALLS);
    sandbox.ok(&words("real s.toml --speed 50 --runs 1 --no-charts --out o"));
    let real = sandbox.json("o/real/summary.json");
    assert_eq!([&real["completed"], &real["pools"]["b"]["peak_threads"]], [20, 2]);
    assert!(real["last_finish_s"].as_f64().unwrap() >= 10.0);
    sandbox.refused(&words("real s.toml --backend dotnet"), &["`[pools]`", "--backend threads"]);
}

#[test]
fn the_shipped_services_are_both_drawn() {
    let sandbox = sandbox(&std::fs::read_to_string(repo("scenarios/two-services.toml")).unwrap());
    sandbox.ok(&words("run s.toml --out o"));
    let svg = sandbox.read("o/timeline.svg");
    assert_eq!(svg.matches("Pending in the queue").count(), 2);
    assert!(svg.contains("Pool “main”: dotnet 10") && svg.contains("Pool “pricing”: tomcat"));
    // 40 calls a second of about 0.9 s each want more than its 20 threads.
    assert_eq!(sandbox.json("o/summary.json")["pools"]["pricing"]["peak_threads"], 20);
}

#[test]
fn a_child_that_waited_at_a_limiter_does_not_hold_its_parent_again() {
    let scenario = "machine.cores = 2
        [pools.near]
        policy = 'java'
        min_threads = 1
        max_threads = 4
        queue_capacity = 3
        on_full = 'caller-runs'
        limiter = { kind = 'fixed', limit = 2, queue = 9 }
        [[workload]]
        arrivals = { kind = 'closed', users = 6, think = '15ms', until = '2s' }
        steps = [{ fork = 2, on = 'near', steps = [{ fork = 2, on = 'near', join = 'none', steps = [{ cpu = '20ms' }] }] }]";
    let totals =
        threadpool_sim::simulate(&crate::support::model(scenario), 1).unwrap().summary.totals;
    assert_eq!(totals.completed + totals.rejected, totals.submitted);
}
