//! A deadlock is a result: it has a start, and says who waits for what.

use crate::support::Sandbox;
use crate::workloads::{burst, exact};

const A_THEN_B: &str =
    "{ hold = 'a', steps = [{ block = '2s' }, { hold = 'b', steps = [{ block = '1s' }] }] }";
const B_THEN_A: &str =
    "{ hold = 'b', steps = [{ block = '3s' }, { hold = 'a', steps = [{ block = '1s' }] }] }";

#[test]
fn locks_taken_in_opposite_orders_are_named_while_other_work_flows() {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", format!(
        "duration = '20s'\nmachine.wake_delay = '0s'\nmachine.thread_start = '0s'\n\
         resources = {{ a = {{ capacity = 1 }}, b = {{ capacity = 1 }} }}\nworkload = [\n\
         {{ name = 'ab', {} }}, {{ name = 'ba', {} }},\n\
         {{ name = 'late', arrivals = {{ kind = 'burst', count = 1, start = '9s' }}, steps = [{A_THEN_B}] }},\n\
         {{ name = 'free', arrivals = {{ kind = 'steady', rate = 1 }}, steps = [{{ block = '1ms' }}] }}]",
        burst(1, A_THEN_B), burst(1, B_THEN_A)
    ));
    let said = sandbox.ok(&["run", "s.toml", "--out", "o"]);
    assert!(said.contains("Deadlock from 3 s"), "{said}");
    assert!(
        said.contains(
            "1 `ab` task holds a thread and a permit of `a`, and waits for a permit of `b`"
        ),
        "{said}"
    );
    assert!(
        said.contains(
            "1 `ba` task holds a thread and a permit of `b`, and waits for a permit of `a`"
        ),
        "{said}"
    );
    let summary = sandbox.json("o/summary.json");
    assert_eq!(summary["deadlock"]["began_s"], 3.0);
    assert_eq!(summary["deadlocked"], true);
    assert_eq!((&summary["completed"], &summary["unfinished"]), (&20.into(), &3.into()));
    assert_eq!(sandbox.read("o/timeline.csv").lines().count(), 1 + 21);
}

#[test]
fn without_a_duration_the_run_ends_at_the_deadlock() {
    let monitor =
        "background = true, arrivals = { kind = 'steady', rate = 1 }, steps = [{ await = '1ms' }]";
    for pool in [
        "policy = 'fixed'",
        "policy = 'java'",
        "max_threads = 2",
        "policy = 'adaptive', max_threads = 2",
    ] {
        for steps in
            ["{ sync_wait = '1ms' }", "{ fork = 1, wait = 'block', steps = [{ block = '1s' }] }"]
        {
            let summary =
                exact("", pool, &[&burst(2, &format!("{{ block = '5s' }}, {steps}")), monitor])
                    .summary;
            assert!(
                summary.deadlocked && (5.0..=6.0).contains(&summary.duration_s),
                "{pool}, {steps}: {summary:?}"
            );
        }
    }
}

#[test]
fn what_will_resolve_itself_is_no_deadlock() {
    let starved = exact("duration = '9s'", "version = 5", &[&burst(99, "{ sync_wait = '1ms' }")]);
    assert_eq!((starved.summary.totals.completed, starved.summary.deadlocked), (0, false));

    let impatient = B_THEN_A.replace("hold = 'a'", "hold = 'a', timeout = '1m'");
    let summary = exact("", "", &[&burst(1, A_THEN_B), &burst(1, &impatient)]).summary;
    assert_eq!(
        (summary.totals.completed, summary.totals.failed, summary.deadlocked),
        (1, 1, false)
    );
}

#[test]
fn a_long_wait_is_no_standstill() {
    for step in ["block", "await", "sync_wait", "via = 'socket', await", "via = 'timer', sync_wait"]
    {
        let summary = exact("", "", &[&burst(1, &format!("{{ {step} = '30m' }}"))]).summary;
        assert_eq!((summary.totals.completed, summary.deadlocked), (1, false), "{step}");
    }
}
