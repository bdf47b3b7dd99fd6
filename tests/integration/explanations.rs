//! What `sim run` says of an incident: what users saw, why, and what to try.

use crate::compare::{BATCH, sandbox, words};
use crate::conformance::column;
use crate::run::{assert_drawn, numbers, numbers_after};
use crate::support::{Sandbox, fault};

/// What is printed, with the sandbox that has the results in `o`.
pub fn run(scenario: &str, flags: &str) -> (String, Sandbox) {
    let sandbox = sandbox(scenario);
    (sandbox.ok(&words(format!("run s.toml --out o {flags}").trim())), sandbox)
}

pub fn service(top: &str, rate: u32, steps: &str) -> String {
    format!(
        "duration = '20s'\n{top}\n[[workload]]\nname = 'api'\n\
         arrivals = {{ kind = 'steady', rate = {rate} }}\nsteps = {steps}\n"
    )
}

/// Pastes the suggested command, and returns the summary that it gives.
pub fn paste(said: &str, sandbox: &Sandbox) -> serde_json::Value {
    let command = said.lines().find_map(|line| line.strip_prefix("    sim ")).expect(said);
    let command = shlex::split(command).unwrap();
    let command: Vec<&str> = command.iter().map(String::as_str).collect();
    sandbox.ok(&[&command[..], &["--out", "tried", "--no-charts"]].concat());
    sandbox.json("tried/summary.json")
}

#[test]
fn a_retry_storm_is_charted_from_where_it_began() {
    let (_, sandbox) = run(&fault("spring"), "");
    let (timeline, service) = (sandbox.read("o/timeline.svg"), sandbox.read("o/service.svg"));
    assert!(timeline.contains("Collapse from 30 s") && timeline.contains("did not complete"));
    assert!(service.contains("Waiting for async") && service.contains("leaves out 89"));
    ["service", "latency"].iter().for_each(|chart| assert_drawn(&sandbox, &format!("o/{chart}")));
}

#[test]
fn the_answer_fits_a_screen_and_has_the_users_own_words() {
    let steps = "[{ name = 'query', block = '200ms', pins = true }]";
    let virtual_threads = "machine.cores = 2\npool = { policy = 'virtual', version = 21 }";
    let (said, _) = run(&service(virtual_threads, 100, steps), "--no-charts");
    assert!(
        said.starts_with("Collapsed. The limit is") && said.contains("the step `query`"),
        "{said}"
    );
    assert!(said.lines().position(|line| line.contains("sim run")).unwrap() < 24, "{said}");

    let steps = "[{ block = '10ms', slow = { start = '5s', factor = 50 } }]";
    let (said, _) = run(&service(virtual_threads, 100, steps), "--no-charts");
    assert!(said.contains("the `block` of `api`") && !said.contains("`await`"), "{said}");
}

#[test]
fn the_command_of_a_calm_run_and_of_one_made_from_flags_works() {
    let sandbox = Sandbox::new();
    let said = sandbox.ok(&words("run --burst 40 --block 1s --cores 2 --no-charts"));
    assert!(paste(&said, &sandbox)["latency_max_s"].as_f64().unwrap() < 2.1);
    let said = sandbox.ok(&words("run --burst 2 --block 1s --policy fixed:threads=4 --no-charts"));
    let command =
        said.lines().find_map(|line| line.strip_prefix("    sim capacity ")).expect(&said);
    let command = shlex::split(command).unwrap();
    sandbox.ok(&["capacity"]
        .into_iter()
        .chain(command.iter().map(String::as_str))
        .collect::<Vec<_>>());
}

#[test]
fn check_counts_slow_spells_and_contention() {
    // 80 a second, for 40 times 50 ms.
    let said = sandbox(&fault("spring")).ok(&words("check s.toml"));
    assert_eq!(numbers_after(&said, "`async` permits")[1], 160.0);
    // Ten users do the work of 10 / (1 + 0.01 * 10 * 9) each second, and no number does more.
    let db = "resources.db = { capacity = 100, coherency = 0.01 }";
    let said = sandbox(&service(db, 100, "[{ hold = 'db', steps = [{ await = '100ms' }] }]"))
        .ok(&words("check s.toml"));
    assert!(said.contains("worth 5.26 at best") && said.contains("Overloaded"), "{said}");
}

#[test]
fn tasks_of_the_warm_up_are_not_denied() {
    let (said, _) = run(BATCH, "--no-charts --set warm_up=500ms");
    assert!(said.contains("All 20 tasks arrived during the warm-up"), "{said}");
}

#[test]
fn a_permits_timeout_counts_as_a_loss_beside_a_failure_rate() {
    let steps = "[{ hold = 'db', wait = 'await', timeout = '1ms', steps = [{ await = '195ms' }] }]\nfailure_rate = 0.001";
    // Ten permits serve every other task.
    let sandbox = sandbox(&service("resources.db.capacity = 10", 100, steps));
    let warned = sandbox.sim(&words("run s.toml --no-charts")).stderr;
    assert!(
        (numbers_after(&warned, "completed tasks only, and ")[0] - 50.0).abs() < 1.0,
        "{warned}"
    );
}

#[test]
fn a_few_tasks_are_not_rounded_away() {
    let sandbox = sandbox(BATCH);
    let finished = sandbox.sim(&words(
        "run s.toml --no-charts --set workload.batch.arrivals.count=20000 --set duration=4.5s",
    ));
    assert!(finished.stdout.contains("99.96% were still waiting"), "{}", finished.stdout);
    assert!(finished.stderr.contains("99.96% of the tasks"), "{}", finished.stderr);
}

#[test]
fn the_timeline_has_the_blocked_threads_and_each_rows_p99() {
    let steps = "[{ cpu = '1ms' }, { sync_wait = { dist = 'exponential', mean = '100ms' } }]";
    let (_, sandbox) = run(
        &service("pool = { policy = 'fixed', threads = 99 }", 300, steps),
        "--no-charts --tasks",
    );
    let (timeline, tasks) = (sandbox.read("o/timeline.csv"), sandbox.read("o/tasks.csv"));
    // Little's law.
    let blocked = numbers(&timeline, "blocked")[1..].iter().sum::<f64>() / 20.0;
    assert!((blocked - 30.0).abs() < 3.0, "{blocked}");
    let ends = column(&tasks, "ended_s").into_iter().zip(column(&tasks, "latency_s"));
    let ends: Vec<(f64, f64)> =
        ends.filter_map(|(end, latency)| end.parse().ok().zip(latency.parse().ok())).collect();
    for (second, p99) in column(&timeline, "latency_p99_s").into_iter().enumerate().skip(1) {
        let mut latencies: Vec<f64> = ends
            .iter()
            .filter(|(end, _)| end.ceil() == second as f64)
            .map(|(_, latency)| *latency)
            .collect();
        latencies.sort_by(f64::total_cmp);
        let exact = latencies[(99 * latencies.len()).div_ceil(100) - 1];
        assert!((p99.parse::<f64>().unwrap() / exact - 1.0).abs() < 0.005, "{p99} for {exact}");
    }
}

#[test]
fn deadlock_and_throttling_are_marked_where_they_begin() {
    let (_, sandbox) = run(&fault("forkjoin-deadlock"), "");
    assert!(sandbox.read("o/service.svg").contains("Deadlock from 0.3 s"));
    let steps = "[{ cpu = '1ms', slow = { start = '8s', factor = 100 } }]";
    let (_, sandbox) =
        run(&service("machine.cpu_limit = 2\npool.policy = 'tomcat'", 100, steps), "");
    assert!(
        (numbers_after(&sandbox.read("o/timeline.svg"), "Throttling from")[0] - 8.1).abs() < 0.11
    );
}

#[test]
fn work_that_outlasts_the_callers_timeout_is_named() {
    let scenario = service("pool = { policy = 'fixed', threads = 99 }", 5, "[{ block = '6s' }]");
    let (said, _) = run(&(scenario + "timeout = '5s'"), "--no-charts");
    let said = Vec::from_iter(said.split_whitespace()).join(" ");
    assert!(said.contains("take 6 s on average, and its callers give up after 5 s"), "{said}");
}
