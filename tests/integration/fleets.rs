//! Replicas against theory, and against the rules of `docs/scenarios.md`.

use threadpool_sim::{Run, simulate};

use crate::explanations::run;
use crate::support::{Sandbox, model, punctual, repo};
use crate::theory::{SERVICE, erlang_c_wait};

const POISSON: &str = "{ dist = 'exponential', mean = '1s' }";

/// `fleet` has the keys of that table, and each replica has a fixed pool of so many `threads`.
fn fleet(top: &str, threads: u32, fleet: &str, workloads: &[(&str, &str)]) -> Run {
    let pool = format!("pool = {{ policy = 'fixed', threads = {threads} }}");
    punctual(&format!("{top}\n{pool}\nfleet = {{ {fleet} }}"), workloads)
}

/// When the number of ready replicas changed, in seconds, and what it became.
fn changes(run: &Run) -> Vec<(u64, u32)> {
    let changed =
        run.timeline.windows(2).filter(|pair| pair[0].replicas_ready != pair[1].replicas_ready);
    changed
        .map(|pair| (pair[0].time.as_secs_f64() as u64, pair[1].replicas_ready.unwrap()))
        .collect()
}

#[track_caller]
fn assert_near(found: f64, theory: f64) {
    assert!((found / theory - 1.0).abs() < 0.03, "{found} against {theory}");
}

#[test]
fn replicas_behind_a_random_balancer_are_independent_queues() {
    let (top, steps) =
        ("duration = '100000s'\nsample_interval = '1000s'", format!("[{{ block = {POISSON} }}]"));
    let run = fleet(
        top,
        2,
        "replicas = 5, balancer = 'random'",
        &[("kind = 'poisson', rate = 6", &steps)],
    );
    assert_near(run.summary.totals.queue_wait_mean_s.unwrap(), erlang_c_wait(2, 1.2) / SERVICE);
}

#[test]
fn a_shared_resource_is_one_queue_and_any_other_is_each_replicas_own() {
    for (resource, servers, load) in
        [("capacity = 3, shared = true", 3, 2.0), ("capacity = 1", 1, 0.5)]
    {
        let top = format!(
            "duration = '300000s'\nsample_interval = '1000s'\nresources.db = {{ {resource} }}"
        );
        let steps =
            format!("[{{ hold = 'db', wait = 'await', steps = [{{ await = {POISSON} }}] }}]");
        let run = fleet(
            &top,
            1,
            "replicas = 4, balancer = 'random'",
            &[("kind = 'poisson', rate = 2", &steps)],
        );
        assert_near(
            run.summary.totals.latency_mean_s.unwrap() - 1.0,
            erlang_c_wait(servers, load) / SERVICE,
        );
    }
}

#[test]
fn the_other_balancers_spread_a_burst_evenly() {
    for balancer in ["round-robin", "least-requests"] {
        let keys = format!("replicas = 1000, balancer = '{balancer}'");
        let run = fleet("", 1, &keys, &[("kind = 'burst', count = 3000", "[{ block = '1s' }]")]);
        assert_eq!((run.summary.totals.last_finish_s, run.summary.peak_threads), (Some(3.0), 1000));
    }
}

#[test]
fn least_requests_avoids_a_replica_that_is_held_up() {
    let workloads = [
        ("kind = 'burst', count = 1", "[{ block = '100s' }]"),
        ("kind = 'steady', rate = 1, start = '1s', until = '50s'", "[{ block = '500ms' }]"),
    ];
    let worst = |balancer: &str| {
        let run = fleet("", 1, &format!("replicas = 2, balancer = '{balancer}'"), &workloads);
        run.summary.workloads[1].1.latency_max_s.unwrap()
    };
    assert_eq!(worst("least-requests"), 0.5);
    assert!(worst("round-robin") > 90.0);
}

#[test]
fn a_deploy_replaces_each_replica_in_turn_and_loses_only_what_outlasts_the_grace() {
    let load = [("kind = 'steady', rate = 3, start = '100ms'", "[{ block = '5s' }]")];
    let deploy = |keys: &str| {
        fleet("duration = '60s'", 10, &format!("replicas = 3, startup = '10s', {keys}"), &load)
    };
    let run = deploy("deploy.at = '5s'");
    assert_eq!(
        (run.summary.totals.failed, run.summary.peak_replicas, run.summary.restarts),
        (0, 4, 0)
    );
    assert_eq!(changes(&run), []);
    let draining: Vec<_> = (0..60).filter(|second| run.timeline[*second].threads == 40).collect();
    assert!(
        [16, 26, 36].iter().all(|second| draining.contains(second)) && draining.len() <= 15,
        "{draining:?}"
    );
    assert_eq!(deploy("deploy = { at = '5s', surge = 3 }").summary.peak_replicas, 6);
    // Each replica gets a task a second, so 3 of its 5 outlast a grace of 2 s.
    assert!((8..=10).contains(&deploy("deploy.at = '5s', grace = '2s'").summary.totals.failed));
}

#[test]
fn a_crash_fails_its_requests_and_with_no_replica_left_the_rest_are_rejected() {
    let load = [("kind = 'steady', rate = 10, start = '50ms'", "[{ block = '1s' }]")];
    let run = fleet("duration = '30s'", 20, "startup = '5s', crash.at = '10s'", &load);
    assert_eq!(
        (run.summary.totals.failed, run.summary.totals.rejected, run.summary.restarts),
        (10, 50, 1)
    );
    assert_eq!(changes(&run), [(10, 0), (15, 1)]);
}

#[test]
fn restarts_back_off() {
    let keys = "startup = '0s', grace = '0s', liveness = { every = '100ms', timeout = '100ms', failures = 1 }";
    let run = fleet(
        "duration = '1000s'",
        1,
        keys,
        &[("kind = 'steady', rate = 20", "[{ block = '1h' }]")],
    );
    // At once, and then after 10, 20, 40, 80, 160, 300 and 300 s. The next would come after the end.
    assert_eq!(run.summary.restarts, 9);
}

#[test]
fn readiness_takes_a_busy_replica_out_and_one_success_brings_it_back() {
    let keys = "replicas = 2, readiness = { every = '1s', timeout = '500ms', failures = 3 }";
    let run = fleet(
        "duration = '30s'",
        1,
        keys,
        &[("kind = 'burst', count = 1, start = '5s'", "[{ block = '10s' }]")],
    );
    assert!(matches!(changes(&run)[..], [(7 | 8, 1), (15, 2)]), "{:?}", changes(&run));
    assert_eq!(run.summary.restarts, 0);
}

#[test]
fn slow_start_raises_a_share_evenly() {
    for balancer in ["round-robin", "random"] {
        // After the crash, the tasks of the replica that has lasted are quick, and the others' are cold.
        let machine =
            "cores = 64, wake_delay = '0s', cold_start = { factor = 1000, over = '150s' }";
        let toml = format!(
            "duration = '300s'\nwarm_up = '200s'\nmachine = {{ {machine} }}\npool = {{ policy = 'fixed', threads = 64 }}
             fleet = {{ replicas = 2, balancer = '{balancer}', startup = '0s', slow_start = '100s', crash.at = '200s' }}
             [[workload]]\narrivals = {{ kind = 'steady', rate = 500, start = '199s' }}\nsteps = [{{ cpu = '10us' }}]
             timeout = '1ms'"
        );
        let totals = simulate(&model(&toml), 1).unwrap().summary.totals;
        // The mean of w / (1 + w) for w from 0 to 1.
        assert_near(totals.timed_out as f64 / totals.submitted as f64, 1.0 - 2f64.ln());
    }
}

#[test]
fn autoscaling_follows_its_formula() {
    // 30 cores' worth of work, on replicas of 4 cores that aim for a half: 15 of them. Later a fifth of that.
    let arrivals = "kind = 'steady', rate = 59.5, changes = [{ at = '300s', rate = 11 }]";
    let keys = "startup = '1s', autoscale = { cpu = 0.5, min = 2, max = 40 }, replicas = 8";
    let run = fleet("duration = '700s'", 4, keys, &[(arrivals, "[{ cpu = '500ms' }]")]);
    assert!(matches!(changes(&run)[..], [(16, 15), (600, 3)]), "{:?}", changes(&run));

    // From 1 at a hundred times its target, it adds 4, and then doubles.
    let keys = "startup = '1s', autoscale = { cpu = 0.01, max = 30 }";
    let run =
        fleet("duration = '70s'", 4, keys, &[("kind = 'steady', rate = 7", "[{ cpu = '500ms' }]")]);
    assert_eq!(changes(&run), [(16, 5), (31, 10), (46, 20), (61, 30)]);
}

#[test]
fn autoscaling_does_not_help_a_starved_pool() {
    let keys = "autoscale = { cpu = 0.5, min = 2, max = 10 }";
    let run = fleet(
        "duration = '120s'",
        4,
        keys,
        &[("kind = 'steady', rate = 20", "[{ cpu = '5ms' }, { block = '1s' }]")],
    );
    assert!(run.summary.collapsed && run.summary.peak_replicas == 2);
}

#[test]
fn an_ending_replica_gives_back_what_it_held_or_leaked_of_a_shared_resource() {
    for hold in ["steps = [{ block = '1h' }]", "leak = 1, steps = [{ block = '1s' }]"] {
        let workloads = [
            ("kind = 'burst', count = 1", &*format!("[{{ hold = 'db', {hold} }}]")),
            (
                "kind = 'burst', count = 1, start = '5s'",
                "[{ hold = 'db', steps = [{ block = '1s' }] }]",
            ),
        ];
        let run = fleet(
            "resources.db = { capacity = 1, shared = true }",
            2,
            "replicas = 2, crash.at = '10s'",
            &workloads,
        );
        assert_eq!(run.summary.workloads[1].1.last_finish_s, Some(11.0), "{hold}");
    }
}

#[test]
fn a_call_fails_with_its_replica_and_a_retry_finds_another() {
    let far = "services.far = { pool.policy = 'thread-per-task', machine.wake_delay = '0s', fleet = { replicas = 2, crash.at = '1s' } }";
    let outcome = |retry: &str| {
        let steps = format!("[{{ call = 'far', {retry} steps = [{{ block = '2s' }}] }}]");
        let summary = punctual(far, &[("kind = 'burst', count = 2", &steps)]).summary;
        (summary.totals.completed, summary.totals.failed, summary.pools[0].1.restarts)
    };
    assert_eq!([outcome(""), outcome("retry.max = 1,")], [(1, 1, 1), (2, 0, 1)]);
}

#[test]
fn each_replica_has_its_own_background_work_and_limiter() {
    let toml = "duration = '3s'\npool = { policy = 'thread-per-task' }\nfleet.replicas = 3\nlimiter = { kind = 'fixed', limit = 2 }
        [[workload]]\nbackground = true\narrivals = { kind = 'burst', count = 1 }\nsteps = [{ block = '1h' }]
        [[workload]]\narrivals = { kind = 'burst', count = 9, start = '1s' }\nsteps = [{ block = '1s' }]";
    let totals = simulate(&model(toml), 1).unwrap().summary.totals;
    assert_eq!((totals.completed, totals.rejected), (3, 6));
}

#[test]
fn the_first_call_of_each_process_holds_up_those_behind_it() {
    let toml = "machine = { wake_delay = '0s', thread_start = '0s', first_call = '2s' }\npool.policy = 'thread-per-task'
        fleet = { startup = '0s', crash.at = '9.5s' }
        [[workload]]\narrivals = { kind = 'steady', rate = 1, until = '20s' }\nsteps = [{ block = '100ms' }]";
    let totals = simulate(&model(toml), 1).unwrap().summary.totals;
    // Twice, one task waits for 2 s and the next for 1 s.
    assert_near(totals.latency_mean_s.unwrap(), 0.1 + 6.0 / 20.0);
}

#[test]
fn the_shipped_troubles_are_named_and_get_their_remedies() {
    for (name, limit, trigger, remedy) in [
        ("deploy", "pool", "fleet.deploy", "pool.min_threads"),
        ("probes", "fleet", "workload.api.steps.0.slow", "fleet.liveness.timeout"),
        ("more-pods", "resources.postgres", "workload.api.arrivals", "resources.db.capacity"),
    ] {
        let scenario = std::fs::read_to_string(repo(&format!("scenarios/{name}.toml"))).unwrap();
        let finding = run(&scenario, "--no-charts").1.json("o/summary.json")["finding"].take();
        assert_eq!(
            (&finding["limit"], &finding["trigger"]),
            (&limit.into(), &trigger.into()),
            "{name}"
        );
        let mut remedies = finding["remedies"].as_array().unwrap().iter();
        assert!(remedies.any(|one| !one["set"][remedy].is_null()), "{finding}");
    }
}

const SMALL: &str = "duration = '20s'\npool = { policy = 'fixed', threads = 4 }\nfleet.replicas = 2\nresources.db.capacity = 9
    [[workload]]\narrivals = { kind = 'steady', rate = 20 }\nsteps = [{ block = '900ms' }]";

#[test]
fn tune_says_how_many_pods() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SMALL);
    // 24 tasks a second with the headroom, of 0.9 s each, fill 5.4 pools of 4.
    let text = sandbox.ok(&[
        "tune",
        "s.toml",
        "--vary",
        "fleet.replicas=1..8",
        "--target",
        "latency_p99<1s",
        "--runs",
        "2",
    ]);
    assert!(text.contains("\n    replicas: 6\n"), "{text}");
}

#[test]
fn what_a_fleet_cannot_be_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SMALL);
    let far = "workload.0.steps=[{call='far',steps=[{hold='db',steps=[{block='1s'}]}]}]";
    for (sets, words) in [
        (&["fleet.replicas=1001"][..], "1000"),
        (&["fleet.replicas=1000", "pools={a={},b={},c={},d={}}"], "limit of 4096"),
        (&["fleet.autoscale={cpu=0.5,min=3,max=2}"], "below min"),
        (&["fleet.liveness.every=1ms"], "100ms or more"),
        (&["services.far.pool.policy=dotnet", far], "shared = true"),
        (&["resources.db.min=1"], "give the resource a kind"),
    ] {
        let flags = sets.iter().flat_map(|set| ["--set", set]);
        sandbox
            .refused(&["check", "s.toml"].into_iter().chain(flags).collect::<Vec<_>>(), &[words]);
    }
    sandbox.refused(&["real", "s.toml"], &["one process", "[fleet]"]);
}

#[test]
fn probes_that_go_on_for_ever_do_not_hide_a_deadlock() {
    // The one thread waits for a call to its own pool. Only a full queue would bring a second.
    let scenario = "server.kind = 'kestrel'
        fleet.readiness.every = '200ms'
        pool = { policy = 'java', min_threads = 1, max_threads = 4, queue_capacity = 30 }
        [[workload]]
        arrivals = { kind = 'burst', count = 9 }
        steps = [{ call = 'main', wait = 'sync_wait', steps = [{ block = '1s' }] }]";
    for top in ["", "duration = '1h'"] {
        let summary = simulate(&model(&format!("{top}\n{scenario}")), 1).unwrap().summary;
        assert!(summary.deadlocked && summary.totals.unfinished == 9, "{top}");
    }
}
