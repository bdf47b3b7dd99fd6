//! CPU limits, and the other prices of more threads.

use threadpool_sim::{Run, simulate};

use crate::compare::{BATCH, sandbox, words};
use crate::conformance::column;
use crate::support::{model, punctual};

fn on(machine: &str, pool: &str, workloads: &[(&str, &str)]) -> Run {
    let workload = |(arrivals, steps): &(&str, &str)| {
        format!("[[workload]]\narrivals = {{ kind = 'burst', {arrivals} }}\nsteps = [{steps}]\n")
    };
    let workloads: String = workloads.iter().map(workload).collect();
    let machine = format!("machine = {{ {machine}, wake_delay = '0s', thread_start = '0s' }}");
    simulate(&model(&format!("{machine}\npool = {{ {pool} }}\n{workloads}")), 1).unwrap()
}

#[track_caller]
fn assert_near(found: f64, expected: f64, share: f64) {
    assert!((found - expected).abs() <= share * expected, "{found} is not {expected}");
}

const MANY: &str = "policy = 'fixed', threads = 64";

#[test]
fn a_quota_is_spent_and_renewed_as_linux_does_it() {
    let sixteen = ("count = 16", "{ cpu = '10ms' }");
    for (limit, pool, work, ends, stopped) in [
        ("0.4", MANY, ("count = 1", "{ cpu = '200ms' }"), 0.44, 0.24),
        ("'1000m'", MANY, sixteen, 0.103_75, 0.093_75),
        ("1", "policy = 'fixed', threads = 1", sixteen, 0.16, 0.0),
        (
            "0.5, cpu_period = '10ms'",
            MANY,
            ("count = 3", "{ cpu = '10ms' }"),
            0.05 + 0.005 / 3.0,
            0.05 - 0.025 / 3.0,
        ),
    ] {
        let summary = on(&format!("cores = 32, cpu_limit = {limit}"), pool, &[work]).summary;
        assert_near(summary.duration_s, ends, 1e-4);
        assert_near(summary.throttled_percent, 100.0 * stopped / ends, 1e-4);
    }
}

#[test]
fn a_spent_quota_stops_the_work_that_needs_no_processor_too() {
    let heavy = ("count = 16", "{ cpu = '50ms' }");
    let light =
        [("count = 1", "{ block = '20ms' }"), ("count = 1, start = '30ms'", "{ await = '1ms' }")];
    let summary = on("cores = 32, cpu_limit = 2", MANY, &[heavy, light[0], light[1]]).summary;
    assert_eq!(
        [1, 2].map(|index| summary.workloads[index].1.last_finish_s),
        [Some(0.1), Some(0.101)]
    );
    // Of all 32 cores.
    assert_near(summary.cpu_percent, 100.0 * 0.8 / 0.3125 / 32.0, 1e-4);
}

#[test]
fn dotnet_counts_the_limit_as_its_processors_and_so_misses_that_it_is_throttled() {
    let threads = |machine: &str| {
        let toml = format!(
            "duration = '20s'\nmachine = {{ {machine}, starvation_rate = 1 }}\n[[workload]]\n\
             arrivals = {{ kind = 'burst', count = 99 }}\nsteps = [{{ cpu = '1h' }}]"
        );
        simulate(&model(&toml), 1)
            .unwrap()
            .timeline
            .iter()
            .map(|sample| sample.threads)
            .collect::<Vec<_>>()
    };
    // At 1.5 it reads 75%, and injects as if the cores were idle. At 2 it reads 100%, and brakes.
    let (fractional, whole) =
        (threads("cores = 32, cpu_limit = 1.5"), threads("cores = 32, cpu_limit = 2"));
    assert!(fractional[20] >= 20 && whole[20] <= 8, "{fractional:?} {whole:?}");
    let pool =
        on("cores = 32, cpu_limit = 2.1", "policy = 'java'", &[("count = 9", "{ block = '1s' }")]);
    assert_eq!(pool.summary.peak_threads, 3);
}

#[test]
fn the_cost_of_oversubscription_levels_off_at_its_cap() {
    for (cap, ends) in [("", 16.0 * 2.5), (", oversubscription_cap = 0.3", 16.0 * 1.3)] {
        let machine = format!("cores = 4, oversubscription_cost = 0.1{cap}");
        assert_near(
            on(&machine, MANY, &[("count = 64", "{ cpu = '1s' }")]).summary.duration_s,
            ends,
            1e-6,
        );
    }
}

#[test]
fn cold_code_is_slow_at_first_and_threads_take_memory() {
    let machine = "cores = 4, thread_memory = '256KB', cold_start = { factor = 5, over = '10s' }";
    let at = |start: &str| {
        on(
            machine,
            MANY,
            &[(&format!("count = 1, start = '{start}'"), "{ cpu = '1s' }, { block = '1s' }")],
        )
        .summary
    };
    assert_eq!(
        ["0s", "5s", "20s"].map(|start| at(start).totals.latency_max_s),
        [6.0, 4.0, 2.0].map(Some)
    );
    assert_eq!(at("0s").peak_memory_mb, Some(16.0));
}

#[test]
fn throughput_follows_the_universal_scalability_law() {
    for n in [1.0, 4.0, 16.0, 64.0] {
        let top = "duration = '200s'\npool = { policy = 'fixed', threads = 64 }\n\
                   resources.db = { capacity = 100, contention = 0.05, coherency = 0.001 }";
        let users = format!("kind = 'closed', users = {n}");
        let run = punctual(top, &[(&users, "[{ hold = 'db', steps = [{ block = '50ms' }] }]")]);
        let law = n / 0.05 / (1.0 + 0.05 * (n - 1.0) + 0.001 * n * (n - 1.0));
        assert_near(run.summary.totals.goodput_per_s, law, 0.02);
    }
}

#[test]
fn users_start_evenly_over_their_ramp() {
    let top = "duration = '12s'\npool = { policy = 'fixed', threads = 64 }";
    let run = punctual(top, &[("kind = 'closed', users = 40, ramp = '10s'", "[{ block = '1h' }]")]);
    assert_eq!([1, 5, 10, 12].map(|second| run.timeline[second].running), [4, 20, 40, 40]);
}

#[test]
fn a_limit_is_swept_in_millicores_and_named_as_the_bottleneck() {
    let sandbox = sandbox(&BATCH.replace("block", "cpu"));
    sandbox.ok(&words("sweep s.toml --vary machine.cpu_limit=500m..2000m:x2 --runs 1 --out o"));
    let table = sandbox.read("o/sweep.csv");
    assert_eq!(column(&table, "machine.cpu_limit"), ["0.5", "1", "2"]);
    assert_eq!(column(&table, "last_finish_s"), ["39.925", "19.95", "10"]);
    sandbox.sim(&words(
        "tune s.toml --set machine.cpu_limit=1 --runs 1 --target latency_max<5s --out t",
    ));
    assert!(
        sandbox.json("t/tune.json")["bottleneck"]
            .as_str()
            .unwrap()
            .contains("machine.cpu_limit = 1)")
    );
    for (set, word) in
        [("cpu_limit=2cpu", "1500m"), ("cpu_period=10ms", "cpu_limit"), ("thread_memory=256", "KB")]
    {
        sandbox.refused(&words(&format!("check s.toml --set machine.{set}")), &[word]);
    }
}

#[test]
fn a_limit_without_its_m_gets_a_warning() {
    let sandbox = crate::compare::sandbox(crate::compare::BATCH);
    let warned = sandbox.sim(&["check", "s.toml", "--set", "machine.cpu_limit=1500"]).stderr;
    assert!(warned.contains("write \"1500m\""), "{warned}");
}
