//! Collapse as a result of its own, and the totals that tell of it.

use threadpool_sim::{Summary, simulate};

use crate::compare::{BATCH, sandbox, words};
use crate::conformance::column;
use crate::run::numbers;
use crate::support::{fault, model};

/// Ten threads, which serve 100 tasks a second.
fn served(top: &str, arrivals: &str, further: &str) -> Summary {
    let toml = format!(
        "{top}\nmachine = {{ wake_delay = '0s', thread_start = '0s' }}\npool = {{ policy = 'fixed', threads = 10 }}\n\
         [[workload]]\narrivals = {{ {arrivals} }}\nsteps = [{{ block = '100ms' }}]\n{further}"
    );
    simulate(&model(&toml), 1).unwrap().summary
}

#[test]
fn an_overload_that_stays_is_a_collapse() {
    let overload = "kind = 'poisson', rate = 130";
    let backlog = served("duration = '60s'", overload, "");
    assert_eq!((backlog.collapsed, backlog.recovery_s), (true, None));
    assert!(served("duration = '60s'", overload, "timeout = '1s'").collapsed);
}

#[test]
fn a_busy_service_a_burst_and_a_service_that_sheds_load_have_not_collapsed() {
    let shedding = "duration = '60s'\nlimiter = { kind = 'fixed', limit = 20 }";
    for (top, arrivals) in [
        ("duration = '60s'", "kind = 'poisson', rate = 95"),
        ("", "kind = 'burst', count = 5000"),
        ("duration = '60s'", "kind = 'closed', users = 1000"),
        (shedding, "kind = 'poisson', rate = 500"),
    ] {
        assert!(!served(top, arrivals, "").collapsed, "{top} {arrivals}");
    }
}

#[test]
fn work_that_was_fired_and_forgotten_can_be_the_backlog() {
    for (threads, collapses) in [(8, true), (12, false)] {
        let toml = format!(
            "duration = '60s'\npool.policy = 'tomcat'\npools.async = {{ policy = 'java', min_threads = {threads} }}\n\
             [[workload]]\narrivals = {{ kind = 'steady', rate = 50 }}\n\
             steps = [{{ fork = 1, on = 'async', join = 'none', steps = [{{ block = '200ms' }}] }}]"
        );
        assert_eq!(simulate(&model(&toml), 1).unwrap().summary.collapsed, collapses);
    }
}

#[test]
fn recovery_runs_from_the_start_of_the_backlog_until_it_clears() {
    // Ten seconds at 150 leave 500 tasks, and at 50 those take ten more.
    let changes = "changes = [{ at = '10s', rate = 150 }, { at = '20s', rate = 50 }]";
    let summary = served("duration = '60s'", &format!("kind = 'steady', rate = 50, {changes}"), "");
    assert!(!summary.collapsed);
    assert!((summary.recovery_s.unwrap() - 20.0).abs() < 0.3, "{:?}", summary.recovery_s);
}

#[test]
fn a_minority_of_collapses_is_the_headline_and_misses_the_target() {
    let sandbox = sandbox(&fault("api"));
    let run = "run s.toml --set machine.cores=4 --no-charts --out o";
    let finished = sandbox.sim(&words(&format!("{run} --target latency_p99<1s")));
    assert_eq!(finished.code, Some(3));
    let table = sandbox.read("o/runs.csv");
    assert_eq!(numbers(&table, "seed"), (1..=20).map(f64::from).collect::<Vec<_>>());
    // The two outcomes are far apart, so what is left at the end tells them too.
    let stuck = numbers(&table, "unfinished").into_iter().map(|left| (left > 150.0).to_string());
    assert_eq!(column(&table, "collapsed"), stuck.collect::<Vec<_>>());
    let collapsed = table.matches(",true,").count();
    assert!((2..14).contains(&collapsed), "{collapsed}");
    let summary = sandbox.json("o/summary.json");
    assert_eq!(summary["collapsed_runs"], collapsed);
    assert!(finished.stdout.contains(&format!("{collapsed} of 20 runs collapse")), "{finished:?}");
    for (name, interval) in summary["intervals"].as_object().unwrap() {
        assert!(interval["low"].as_f64().is_none_or(|low| low >= 0.0), "{name}");
    }

    let warning = sandbox.sim(&words(run)).stderr;
    assert!(warning.contains(&format!("{collapsed} of 20")), "{warning}");
}

#[test]
fn a_scenario_holds_its_targets_and_its_load() {
    let sandbox = sandbox(&format!("targets = ['latency_max<11s']\n{BATCH}"));
    for (flags, code, runs, submitted) in [
        ("", 0, 20, 20),
        (" --set load=1.5", 3, 20, 30),
        (" --set load=1.5 --target latency_max<16s --seed 4", 0, 1, 30),
    ] {
        let finished = sandbox.sim(&words(&format!("run s.toml --no-charts --out o{flags}")));
        let summary = sandbox.json("o/summary.json");
        assert_eq!(finished.code, Some(code), "{flags}");
        assert_eq!([&summary["runs"], &summary["submitted"]], [runs, submitted], "{flags}");
    }
}

#[test]
fn a_summary_repeats_all_of_its_runs() {
    let sandbox = sandbox(BATCH);
    sandbox.ok(&words("run s.toml --no-charts --runs 5 --out a"));
    sandbox.ok(&words("run a/summary.json --no-charts --out b"));
    assert_eq!(column(&sandbox.read("b/runs.csv"), "seed"), ["1", "2", "3", "4", "5"]);
}

#[test]
fn a_comparison_and_a_sweep_count_collapses_and_list_their_runs() {
    let sandbox = sandbox(&format!(
        "duration = '60s'\n{}",
        BATCH.replace("\"burst\", count = 20", "'steady', rate = 10")
    ));
    sandbox.ok(&words("sweep s.toml --vary pool.threads=2,20 --runs 2 --no-charts --out s"));
    sandbox.ok(&words("compare s.toml --policy fixed:threads=20 --runs 2 --out c"));
    assert_eq!(column(&sandbox.read("s/sweep.csv"), "collapsed_runs"), ["2", "0"]);
    for table in ["s/runs.csv", "c/runs.csv"].map(|name| sandbox.read(name)) {
        assert_eq!(column(&table, "collapsed"), ["true", "true", "false", "false"]);
        assert_eq!(column(&table, "seed"), ["1", "2", "1", "2"]);
        assert_eq!(column(&table, "peak_threads"), ["2", "2", "20", "20"]);
    }
    for shard in ["1/2", "2/2"] {
        sandbox.ok(&words(&format!(
            "sweep s.toml --vary pool.threads=2,20 --runs 2 --out m --shard {shard}"
        )));
    }
    sandbox.ok(&words("merge m --no-charts"));
    assert_eq!(sandbox.read("m/runs.csv"), sandbox.read("s/runs.csv"));
}

#[test]
fn idle_workers_do_not_hide_a_deadlock() {
    let sandbox = sandbox(&fault("forkjoin-deadlock"));
    sandbox.ok(&words("run s.toml --no-charts --out o"));
    // The holder awaits, and the next three tasks take all three workers.
    let began = sandbox.json("o/summary.json")["deadlock"]["began_s"].as_f64().unwrap();
    assert!((began - 0.3).abs() < 0.01, "{began}");
}

#[test]
fn no_total_depends_on_the_sampling() {
    let summary = |interval: &str| {
        let toml = format!(
            "sample_interval = '{interval}'\npool = {{ policy = 'fixed', threads = 4 }}\n[[workload]]\n\
             arrivals = {{ kind = 'steady', rate = 100, until = '30s' }}\nsteps = [{{ sync_wait = '200ms' }}]"
        );
        format!("{:?}", simulate(&model(&toml), 1).unwrap().summary)
    };
    assert_eq!(summary("10ms"), summary("7s"));
}
