//! How a wait ends: through a timer or a socket, by running the child inline, or by a timeout.

use crate::support::punctual;

const ONE: &str = "kind = 'burst', count = 1";

fn capped(version: u32, threads: u32) -> String {
    format!(
        "pool = {{ policy = 'dotnet', version = {version}, min_threads = {threads}, max_threads = {threads} }}"
    )
}

#[test]
fn a_timer_jumps_the_queue_and_a_plain_completion_does_not() {
    let queued = ("kind = 'burst', count = 5, start = '1ms'", "[{ block = '1s' }]");
    for (version, via, latency) in [(8, "queue", 5.001), (8, "timer", 1.001), (6, "timer", 1.001)] {
        let waiting = format!("[{{ await = '100ms', via = '{via}' }}]");
        let run = punctual(&capped(version, 1), &[(ONE, &waiting), queued]);
        assert_eq!(run.summary.workloads[0].1.last_finish_s, Some(latency), "{version} {via}");
    }
}

#[test]
fn before_dotnet_10_a_blocked_workers_connection_waits_until_the_global_queue_is_empty() {
    let queued = ("kind = 'burst', count = 5", "[{ block = '1s' }]");
    let waiting = (ONE, "[{ sync_wait = '500ms', via = 'socket' }]");
    // One more task each second keeps the global queue from emptying until they stop.
    let ended = |version| {
        let steady =
            ("kind = 'steady', rate = 1, until = '20s', start = '1500ms'", "[{ block = '1s' }]");
        punctual(&capped(version, 2), &[(ONE, queued.1), waiting, queued, steady]).summary.workloads
            [1]
        .1
        .last_finish_s
    };
    assert!(ended(8) > Some(24.0) && ended(10) < Some(12.0), "{:?}", [8, 10].map(ended));
}

#[test]
fn a_capped_pool_that_waits_for_a_socket_or_a_timer_is_deadlocked() {
    for via in ["socket", "timer"] {
        let steps = format!("[{{ sync_wait = '100ms', via = '{via}' }}]");
        assert!(
            punctual(&capped(10, 2), &[("kind = 'burst', count = 2", &steps)]).summary.deadlocked,
            "{via}"
        );
    }
}

#[test]
fn a_waiter_runs_its_own_children_unless_they_are_async() {
    let fork =
        |wait, step| format!("[{{ fork = 3, wait = '{wait}', steps = [{{ {step} = '1s' }}] }}]");
    let run = |wait, step| punctual(&capped(8, 1), &[(ONE, &fork(wait, step))]);
    let inlined = run("inline", "block");
    assert_eq!((inlined.summary.totals.last_finish_s, inlined.timeline[2].running), (Some(3.0), 1));
    assert!(run("block", "block").summary.deadlocked);
    assert!(run("inline", "await").summary.deadlocked);
    // Java's executor has no queue of the worker's own.
    let java =
        punctual("pool = { policy = 'java', min_threads = 1 }", &[(ONE, &fork("inline", "block"))]);
    assert!(java.summary.deadlocked);
}

#[test]
fn a_wait_that_times_out_fails_and_skips_the_rest() {
    let call = "call = 'main', steps = [{ await = '3s' }], wait =";
    let steps =
        ["block = '3s'", "await = '3s'", "sync_wait = '3s'", "await = '3s', via = 'socket'"]
            .map(str::to_owned);
    let calls = ["'block'", "'await'", "'sync_wait'"].map(|wait| format!("{call} {wait}"));
    for step in steps.iter().chain(&calls) {
        for (timeout, failed, ends) in [("1s", 1, 1.0), ("4s", 0, 13.0)] {
            let steps = format!("[{{ {step}, timeout = '{timeout}' }}, {{ block = '10s' }}]");
            let run = punctual("sample_interval = '1ms'", &[(ONE, &steps)]);
            let ended =
                run.timeline.iter().filter(|sample| sample.completed + sample.lost == 0).count()
                    - 1;
            assert_eq!((run.summary.totals.failed, ended as f64 / 1e3), (failed, ends), "{step}");
            // A called pool goes on with its work.
            assert!(!step.contains("call") || run.summary.duration_s >= 3.0, "{step}");
        }
    }
}

#[test]
fn a_timeout_ends_what_would_be_a_deadlock() {
    let run = punctual(
        &capped(8, 2),
        &[("kind = 'burst', count = 2", "[{ sync_wait = '1s', timeout = '5s' }]")],
    );
    assert_eq!((run.summary.deadlocked, run.summary.duration_s), (false, 5.0));
    assert!(run.summary.totals.failed >= 1);
}
