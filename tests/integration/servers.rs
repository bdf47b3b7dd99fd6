//! Kestrel and Tomcat's connector, against their rules. `recordings.rs` has them against real runs.

use crate::compare::{BATCH, sandbox, words};
use crate::conformance::column;
use crate::support::{Sandbox, punctual};

const ONE_THREAD: &str =
    "server.kind = 'kestrel'\npool = { policy = 'dotnet', min_threads = 1, max_threads = 1 }";
const SECOND: &str = "[{ block = '1s' }]";

#[test]
fn kestrels_responses_wait_behind_the_handlers_that_were_queued_before_them() {
    let run = punctual(ONE_THREAD, &[("kind = 'burst', count = 5", SECOND)]);
    let totals = run.summary.totals;
    assert_eq!((totals.latency_mean_s, totals.last_finish_s), (Some(5.0), Some(5.0)));
    // At 3 s, just before the third handler ends, two responses wait, each in an I/O queue of its own.
    assert_eq!((run.timeline[3].pending, run.timeline[3].hidden_requests), (2 + 2, Some(2)));
}

#[test]
fn the_counter_hides_what_waits_in_the_socket_engine() {
    let arrivals = [
        ("kind = 'burst', count = 1", "[{ block = '5s' }]"),
        ("kind = 'burst', count = 40, start = '1s'", SECOND),
    ];
    let sample = punctual(ONE_THREAD, &arrivals).timeline[2];
    assert_eq!((sample.pending, sample.hidden_requests), (1, Some(40)));
}

#[test]
fn a_client_that_finds_the_backlog_full_tries_again_as_linux_does() {
    let top = format!("{ONE_THREAD}\nserver.backlog = 2");
    let late = ("kind = 'burst', count = 4, start = '100ms'", "[{ block = '0s' }]");
    // Three fit into the backlog. The fourth gets in with its try at 7 s, or at 11 s.
    for (busy, latency) in [("6s", 7.0), ("8s", 11.0)] {
        let run = punctual(
            &top,
            &[("kind = 'burst', count = 1", &format!("[{{ block = '{busy}' }}]")), late],
        );
        assert_eq!(run.summary.workloads[1].1.latency_max_s, Some(latency));
    }
    let run = punctual(&top, &[("kind = 'burst', count = 1", "[{ block = '200s' }]"), late]);
    assert_eq!((run.summary.totals.failed, run.summary.totals.completed), (1, 4));
}

#[test]
fn kestrel_still_runs_the_handler_of_a_client_that_gave_up() {
    let impatient = format!("{SECOND}\ntimeout = '500ms'");
    let run = punctual(ONE_THREAD, &[("kind = 'steady', rate = 10, until = '1s'", &impatient)]);
    assert_eq!((run.summary.totals.timed_out, run.summary.duration_s), (10, 10.0));
}

#[test]
fn under_kestrel_a_limiter_acts_only_when_the_handler_starts() {
    let top = format!("{ONE_THREAD}\nlimiter = {{ kind = 'fixed', limit = 2 }}");
    // One thread never has two blocking handlers under way, however many are queued.
    for (steps, rejected) in [(SECOND, 0), ("[{ await = '1s' }]", 3)] {
        assert_eq!(
            punctual(&top, &[("kind = 'burst', count = 5", steps)]).summary.totals.rejected,
            rejected
        );
    }
    let flags = "run s.toml --set server.kind=kestrel --set queue.kind=lifo";
    sandbox(BATCH).refused(&words(flags), &["[limiter]"]);
}

#[test]
fn tomcats_idle_connections_keep_those_in_the_backlog_out() {
    let top = "server = { kind = 'tomcat', max_connections = 3, keep_alive = '20s' }\npool.policy = 'tomcat'";
    let run = punctual(top, &[("kind = 'burst', count = 5", SECOND)]);
    assert_eq!((run.timeline[10].running, run.timeline[10].hidden_requests), (0, Some(2)));
    assert_eq!(run.summary.totals.last_finish_s, Some(22.0));

    let closing = top.replace("keep_alive = '20s'", "max_keep_alive_requests = 1");
    let run = punctual(&closing, &[("kind = 'burst', count = 5", SECOND)]);
    assert_eq!(run.summary.totals.last_finish_s, Some(2.0));
}

#[test]
fn one_flag_gives_a_service_with_its_real_defaults() {
    let sandbox = Sandbox::new();
    sandbox.ok(&words("new --server spring --out spring.toml"));
    sandbox.ok(&words("run spring.toml --no-charts --out s"));
    sandbox.ok(&words("run --server kestrel --rate 5 --sync-wait 50ms --no-charts --out k"));
    let [spring, kestrel] =
        ["s", "k"].map(|out| sandbox.json(&format!("{out}/summary.json"))["scenario"].clone());
    assert_eq!([&spring["server"]["max_connections"], &spring["pool"]["max_threads"]], [8192, 200]);
    assert_eq!(kestrel["server"]["backlog"], 512);
    assert_eq!(kestrel["workload"][0]["steps"][0]["via"], "socket");
    assert_eq!(column(&sandbox.read("k/timeline.csv"), "hidden_requests")[0], "0");
}

/// Counts only, and times that nothing can beat.
fn serves_for_real(backend: &str, pool: &str, step: &str, runtime: &str) {
    let sandbox = sandbox(&format!(
        "{pool}\n[[workload]]\nname = 'served'\narrivals = {{ kind = 'steady', rate = 10, until = '1s' }}\nsteps = [{step}]\n\
         [[workload]]\nname = 'failing'\narrivals = {{ kind = 'burst', count = 2 }}\nsteps = [{{ block = '1h', timeout = '10ms' }}]\n\
         [[workload]]\nname = 'impatient'\narrivals = {{ kind = 'burst', count = 3 }}\ntimeout = '100ms'\nsteps = [{{ await = '500ms' }}]"
    ));
    std::fs::create_dir(sandbox.path("tmp")).unwrap();
    let mut command = sandbox.command();
    command.args(words(&format!("real s.toml --backend {backend} --runs 1 --out o")));
    let output = command.env("TMPDIR", sandbox.path("tmp")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let real = sandbox.json("o/real/summary.json");
    assert_eq!([&real["completed"], &real["failed"], &real["timed_out"]], [10, 2, 3]);
    assert!(real["latency_p50_s"].as_f64().unwrap() >= 0.05);
    assert!(real["real"]["runtime"].as_str().unwrap().starts_with(runtime), "{}", real["real"]);
    assert_eq!(sandbox.json("o/sim/summary.json")["scenario"]["server"]["kind"], backend);
    assert_eq!(sandbox.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
#[ignore = "needs the .NET 10 SDK with ASP.NET Core"]
fn kestrel_serves_for_real() {
    serves_for_real("kestrel", "", "{ sync_wait = '50ms', via = 'socket' }", "ASP.NET Core 10.");
}

#[test]
#[ignore = "needs a JDK and Tomcat"]
fn tomcat_serves_for_real() {
    let pools = "pool.policy = 'tomcat'\npools.async = { policy = 'java', min_threads = 2 }";
    serves_for_real(
        "tomcat",
        pools,
        "{ call = 'async', steps = [{ block = '50ms' }] }",
        "Tomcat 1",
    );
}
