//! What `sim run` says of an incident: what users saw, why, and what to try.

use crate::compare::{BATCH, sandbox, words};
use crate::conformance::column;
use crate::run::{assert_drawn, numbers, numbers_after};
use crate::support::{Sandbox, fault};

/// What is printed, with the sandbox that has the results in `o`.
fn run(scenario: &str, flags: &str) -> (String, Sandbox) {
    let sandbox = sandbox(scenario);
    (sandbox.ok(&words(format!("run s.toml --out o {flags}").trim())), sandbox)
}

fn service(top: &str, rate: u32, steps: &str) -> String {
    format!(
        "duration = '20s'\n{top}\n[[workload]]\nname = 'api'\n\
         arrivals = {{ kind = 'steady', rate = {rate} }}\nsteps = {steps}\n"
    )
}

/// Pastes the suggested command, for one seed, and returns the summary that it gives.
fn paste(said: &str, sandbox: &Sandbox) -> serde_json::Value {
    let command = said.lines().find_map(|line| line.strip_prefix("    sim ")).expect(said);
    let command = shlex::split(&command.replace("--runs 20", "--runs 1")).unwrap();
    let command: Vec<&str> = command.iter().map(String::as_str).collect();
    sandbox.ok(&[&command[..], &["--out", "tried", "--no-charts"]].concat());
    sandbox.json("tried/summary.json")
}

#[track_caller]
fn assert_in_order(said: &str, parts: &[&str]) {
    parts.iter().fold(said, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in its place:\n{said}")).1
    });
}

#[test]
fn a_retry_storm_is_told_from_the_slow_spell_that_began_it() {
    let (said, sandbox) = run(&fault("spring"), "");
    assert_in_order(
        &said,
        &[
            "were lost",
            "Leaving out the 89",
            "from 30 s until the end",
            "of 200 threads wait for `async`, which is full",
            "A slow spell began it: from 30 s to 90 s",
            "Retries kept it going after 90 s",
            "The thread pool is not the problem",
            "about 160 permits of `async`",
        ],
    );
    // Each task is tried three times.
    assert!((numbers_after(&said, "they were ")[0] - 66.7).abs() < 2.0, "{said}");
    let (timeline, service) = (sandbox.read("o/timeline.svg"), sandbox.read("o/service.svg"));
    assert!(timeline.contains("Collapse from 30 s") && timeline.contains("did not complete"));
    assert!(service.contains("Waiting for async") && service.contains("leaves out 89"));
    ["service", "latency"].iter().for_each(|chart| assert_drawn(&sandbox, &format!("o/{chart}")));
    assert_eq!(paste(&said, &sandbox)["collapsed_runs"], 0);
}

#[test]
fn the_chain_goes_past_a_resource_whose_holders_wait_for_another() {
    let (said, sandbox) = run(&fault("spring-nested"), "--no-charts");
    assert!(
        said.contains("wait for `hikari`, whose holders wait for `async`, which is full"),
        "{said}"
    );
    assert!(!said.contains("resources.hikari"), "{said}");
    assert_eq!(paste(&said, &sandbox)["collapsed_runs"], 0);
    assert!(!sandbox.path("o/report.html").exists());
}

#[test]
fn a_second_permit_is_named_as_a_deadlock_with_and_without_a_timeout() {
    for timeout in ["", ", timeout = '5s'"] {
        let steps = format!(
            "[{{ hold = 'db', steps = [{{ block = '200ms' }}, {{ hold = 'db'{timeout}, steps = [{{ block = '10ms' }}] }}] }}]"
        );
        let (said, sandbox) = run(
            &service("pool.policy = 'tomcat'\nresources.db.capacity = 4", 50, &steps),
            "--no-charts",
        );
        assert!(
            said.contains("a second permit of `db`") && said.to_lowercase().contains("deadlock"),
            "{said}"
        );
        let after = paste(&said, &sandbox);
        assert_eq!((&after["collapsed_runs"], &after["failed"]), (&0.into(), &0.into()));
    }
}

#[test]
fn each_kind_of_limit_is_named_and_its_command_helps() {
    let block = "[{ block = '200ms' }]";
    for (top, steps, cause, is_the_pool) in [
        ("pool = { policy = 'fixed', threads = 10 }", block, "at its maximum of 10 threads", true),
        (
            "machine.cores = 2\npool.policy = 'tomcat'",
            "[{ cpu = '40ms' }]",
            "short of processor time",
            false,
        ),
        (
            "machine.cpu_limit = 2\npool.policy = 'tomcat'",
            "[{ cpu = '40ms' }]",
            "The CPU limit, 2 cores",
            false,
        ),
        (
            "server = { kind = 'tomcat', max_connections = 10 }\npool.policy = 'tomcat'",
            block,
            "Tomcat's connections",
            false,
        ),
        (
            "pool = { policy = 'java', min_threads = 10, queue_capacity = 0 }",
            block,
            "The pool was full, and refused",
            true,
        ),
        (
            "pools.far = { policy = 'fixed', threads = 10 }",
            "[{ call = 'far', wait = 'await', steps = [{ block = '200ms' }] }]",
            "a thread of `far`",
            false,
        ),
    ] {
        let (said, sandbox) = run(&service(top, 100, steps), "--no-charts");
        assert!(said.contains(cause), "{said}");
        assert_eq!(said.contains("is not the problem"), !is_the_pool, "{said}");
        assert!(paste(&said, &sandbox)["completed"].as_u64().unwrap() > 1950, "{said}");
    }
}

#[test]
fn slow_work_is_not_blamed_on_the_pool() {
    let steps = "[{ await = '50ms', slow = { start = '5s', until = '10s', factor = 20 } }]";
    let (said, _) = run(&service("", 100, steps), "--no-charts");
    assert_in_order(
        &said,
        &[
            "25% were slow",
            "from 5 s until 11 s",
            "Tasks hardly queue",
            "The thread pool is not the problem",
            "cannot tell",
        ],
    );
}

#[test]
fn the_command_of_a_calm_run_and_of_one_made_from_flags_works() {
    let sandbox = Sandbox::new();
    let said = sandbox.ok(&words("run --burst 40 --block 1s --cores 2 --no-charts"));
    assert!(paste(&said, &sandbox)["latency_max_s"].as_f64().unwrap() < 1.1);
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
    assert!(finished.stdout.contains("Leaving out the 99.96%"), "{}", finished.stdout);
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
fn nested_pools_are_followed_to_the_last_and_raised_together() {
    let pools = "pool.policy = 'tomcat'\npools.near = { policy = 'fixed', threads = 8 }\npools.far = { policy = 'fixed', threads = 4 }";
    let steps = "[{ call = 'near', steps = [{ call = 'far', steps = [{ block = '100ms' }] }] }]";
    let (said, sandbox) = run(&service(pools, 100, steps), "--no-charts");
    assert_in_order(
        &said,
        &["a thread of `near`, whose holders wait for a thread of `far`", "250% of that capacity"],
    );
    assert!(paste(&said, &sandbox)["completed"].as_u64().unwrap() > 1950, "{said}");
}

#[test]
fn a_lock_gets_no_second_permit() {
    let steps = "[{ hold = 'cache', steps = [{ block = '20ms' }] }]";
    let (said, _) = run(
        &service("pool.policy = 'tomcat'\nresources.cache.capacity = 1", 100, steps),
        "--no-charts",
    );
    assert!(said.contains("hold it for less time") && !said.contains("resources.cache"), "{said}");
}
