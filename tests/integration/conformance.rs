//! One suite for every driver and policy. A busy host can make anything later, so each case asserts
//! only counts, order, and times that nothing can beat.

use serde_json::Value;

use crate::support::Sandbox;

#[test]
fn the_simulator_conforms() {
    every_policy().iter().for_each(|policy| conforms(&["run"], policy));
    java_executor_conforms(&["run"]);
}

#[test]
fn os_threads_conform() {
    let driver = ["real", "--speed", "10", "--runs", "1"];
    every_policy().iter().for_each(|policy| conforms(&driver, policy));
    java_executor_conforms(&driver);
}

#[test]
#[ignore = "needs the .NET 10 SDK"]
fn dotnet_conforms() {
    conforms(&["real", "--backend", "dotnet"], "dotnet");
}

#[test]
#[ignore = "needs a JDK"]
fn java_conforms() {
    let driver = ["real", "--backend", "java"];
    ["java", "forkjoin"].iter().for_each(|policy| conforms(&driver, policy));
    java_executor_conforms(&driver);
}

fn conforms(driver: &[&str], policy: &str) {
    let case = Case { driver, policy };
    every_step_takes_its_time(case);
    a_lock_admits_one_at_a_time(case);
    a_seed_gives_the_same_work(case);
    callers_time_out_and_retry(case);
    a_deadlock_ends_the_run(case);
    if !driver.contains(&"--backend") {
        a_shutdown_cancels_and_rejects(case);
    }
}

fn every_step_takes_its_time(case: Case<'_>) {
    let run = case.run(
        r#"
        [[workload]]
        arrivals = { kind = "burst", count = 2 }
        steps = [
            { cpu = "5ms" },
            { block = "10ms", slow = { factor = 4 } },
            { await = "20ms" },
            { sync_wait = "20ms" },
            { fork = 3, steps = [{ await = "20ms" }, { fork = 2, steps = [{ block = "10ms" }] }] },
            { fork = 2, wait = "block", steps = [{ await = "20ms" }] },
            { fork = 2, join = "any", steps = [{ await = "20ms" }] },
            { fork = 2, join = "none", steps = [{ await = "100ms" }] },
        ]

        [[workload]]
        background = true
        arrivals = { kind = "burst", count = 1 }
        steps = [{ await = "1h" }]
        "#,
    );
    run.has_totals(&[("submitted", 2), ("completed", 2)]);
    assert!(run.times("latency_s").iter().all(|latency| *latency > 0.154), "{case:?}");
    assert!(run.number("duration_s") > 0.254, "{case:?}: the run waits for unjoined children");
}

fn a_lock_admits_one_at_a_time(case: Case<'_>) {
    let run = case.run(
        r#"
        resources.lock.capacity = 1
        [[workload]]
        arrivals = { kind = "burst", count = 5 }
        steps = [{ hold = "lock", steps = [{ block = "20ms" }] }]
        "#,
    );
    run.has_totals(&[("completed", 5)]);
    let mut ends = run.times("ended_s");
    ends.sort_by(f64::total_cmp);
    assert!((1..).zip(ends).all(|(turn, end)| end >= 0.02 * f64::from(turn) - 1e-9), "{case:?}");
}

/// The reference is the textbook machine with a thread for each task, where nothing is late.
fn a_seed_gives_the_same_work(case: Case<'_>) {
    let scenario = r#"
        seed = 7
        machine = { wake_delay = "0s", thread_start = "0s" }
        [[workload]]
        arrivals = { kind = "poisson", rate = 100, until = "300ms" }
        failure_rate = 0.3
        steps = [
            { fork = 2, steps = [{ await = { dist = "exponential", mean = "40ms" } }] },
            { await = { dist = "uniform", min = "1ms", max = "90ms" } },
        ]
        "#;
    let ideal = Case { driver: &["run"], policy: "thread-per-task" }.run(scenario);
    let run = case.run(scenario);
    assert!(ideal.number("failed") > 0.0 && ideal.number("completed") > 0.0);
    assert_eq!(run.column("arrived_s"), ideal.column("arrived_s"), "{case:?}");
    assert_eq!(run.column("outcome"), ideal.column("outcome"), "{case:?}");
    let mut latencies = run.times("latency_s").into_iter().zip(ideal.times("latency_s"));
    assert!(latencies.all(|(latency, least)| latency > least - 1e-6), "{case:?}");
}

fn callers_time_out_and_retry(case: Case<'_>) {
    let run = case.run(
        r#"
        duration = "2s"
        [[workload]]
        arrivals = { kind = "closed", users = 3, think = "1h" }
        timeout = "20ms"
        retry = { max = 2, backoff = "10ms" }
        steps = [{ await = "1h" }]

        [[workload]]
        arrivals = { kind = "burst", count = 1 }
        steps = [{ block = "1h" }]
        "#,
    );
    run.has_totals(&[("submitted", 4), ("timed_out", 3), ("retries", 6), ("unfinished", 1)]);
    assert_eq!(run.number("duration_s"), 2.0, "{case:?}");
    assert_eq!(column(&run.timeline, "time_s"), ["0", "1", "2"], "{case:?}");
    let held = if case.policy == "virtual" { "0" } else { "1" };
    assert_eq!(column(&run.timeline, "running")[2], held, "{case:?}");
}

fn a_deadlock_ends_the_run(case: Case<'_>) {
    let run = case.run(
        r#"
        resources.lock.capacity = 1
        [[workload]]
        arrivals = { kind = "burst", count = 2 }
        steps = [{ hold = "lock", steps = [{ hold = "lock", steps = [{ block = "1ms" }] }] }]
        "#,
    );
    run.has_totals(&[("unfinished", 2)]);
    assert_eq!(run.summary["deadlocked"], true, "{case:?}");
    assert!(case.driver[0] == "run" || run.summary["partial"] == true, "{case:?}");
}

fn a_shutdown_cancels_and_rejects(case: Case<'_>) {
    let run = case.run(
        r#"
        shutdown = { at = "100ms", mode = "now" }
        [[workload]]
        arrivals = { kind = "burst", count = 3, every = "200ms", times = 2, until = "1s" }
        steps = [{ block = "1h" }]
        "#,
    );
    run.has_totals(&[("submitted", 6), ("cancelled", 3), ("rejected", 3)]);
}

/// Two tasks start core threads, three are queued, two start extra threads, and three are left.
fn java_executor_conforms(driver: &[&str]) {
    let scenario = r#"
        [[workload]]
        arrivals = { kind = "steady", rate = 1000, until = "9500us" }
        steps = [{ block = "2s" }]
        "#;
    for (on_full, rejected) in [("abort", [7, 8, 9]), ("discard-oldest", [2, 3, 4])] {
        let policy = format!("java:min_threads=2,max_threads=4,queue_capacity=3,on_full={on_full}");
        let run = Case { driver, policy: &policy }.run(scenario);
        run.has_totals(&[("peak_threads", 4)]);
        let outcome = |task| if rejected.contains(&task) { "rejected" } else { "completed" };
        assert_eq!(run.column("outcome"), (0..10).map(outcome).collect::<Vec<_>>(), "{driver:?}");
    }
}

/// The names that the binary offers in place of an unknown one, so that none can be forgotten.
fn every_policy() -> Vec<String> {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        "[[workload]]\narrivals = { kind = 'burst', count = 1 }\nsteps = [{ cpu = '1ms' }]",
    );
    let message = sandbox.sim(&["run", "s.toml", "--policy", "x"]).stderr;
    let (_, names) = message.trim().rsplit_once("here: ").expect(&message);
    names.split(", ").map(String::from).collect()
}

#[derive(Clone, Copy, Debug)]
struct Case<'a> {
    driver: &'a [&'a str],
    policy: &'a str,
}

struct Results<'a> {
    case: Case<'a>,
    summary: Value,
    timeline: String,
    tasks: String,
}

impl<'a> Case<'a> {
    fn run(self, scenario: &str) -> Results<'a> {
        let sandbox = Sandbox::new();
        sandbox.write("case.toml", scenario);
        let flags = ["case.toml", "--policy", self.policy, "--tasks", "--no-charts", "--out", "."];
        sandbox.ok(&[self.driver, &flags].concat());
        let folder = if self.driver[0] == "real" { "real/" } else { "" };
        Results {
            case: self,
            summary: sandbox.json(&format!("{folder}summary.json")),
            timeline: sandbox.read(&format!("{folder}timeline.csv")),
            tasks: sandbox.read(&format!("{folder}tasks.csv")),
        }
    }
}

impl Results<'_> {
    #[track_caller]
    fn has_totals(&self, totals: &[(&str, u64)]) {
        for (key, expected) in totals {
            assert_eq!(self.summary[key], *expected, "{key} of {:?}", self.case);
        }
    }

    fn number(&self, key: &str) -> f64 {
        self.summary[key].as_f64().unwrap()
    }

    fn column(&self, name: &str) -> Vec<&str> {
        column(&self.tasks, name)
    }

    fn times(&self, name: &str) -> Vec<f64> {
        self.column(name).iter().map(|cell| cell.parse().unwrap()).collect()
    }
}

pub fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let mut rows = csv.lines().map(|line| line.split(','));
    let index = rows.next().unwrap().position(|header| header == name).unwrap();
    rows.map(|mut cells| cells.nth(index).unwrap()).collect()
}
