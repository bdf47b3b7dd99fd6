//! Steps, arrivals and the life cycle of a task, in cases small enough to work out by hand.

use threadpool_sim::{Run, Totals};

use crate::support::{model, runs};

/// One run on two cores without noise. `top` holds further top-level keys.
pub fn exact(top: &str, pool: &str, workloads: &[&str]) -> Run {
    let workloads: Vec<String> = workloads.iter().map(|keys| format!("{{ {keys} }}")).collect();
    let toml = format!(
        "{top}\npool = {{ {pool} }}\nworkload = [{}]\n\
         machine = {{ cores = 2, wake_delay = '0s', thread_start = '0s' }}\n\
         resources = {{ a = {{ capacity = 1 }}, b = {{ capacity = 1 }} }}",
        workloads.join(", ")
    );
    runs(&model(&toml), 1).remove(0)
}

pub fn burst(count: u32, steps: &str) -> String {
    format!("arrivals = {{ kind = 'burst', count = {count} }}, steps = [{steps}]")
}

fn on_fixed(threads: u32, workload: &str) -> Totals {
    exact("", &format!("policy = 'fixed', threads = {threads}"), &[workload]).summary.totals
}

fn finish(threads: u32, count: u32, steps: &str) -> f64 {
    on_fixed(threads, &burst(count, steps)).last_finish_s.unwrap()
}

#[test]
fn each_step_takes_and_frees_threads_as_documented() {
    assert_eq!(finish(2, 6, "{ block = '1s' }"), 3.0);
    assert_eq!(finish(1, 6, "{ await = '1s' }"), 1.0);
    assert_eq!(finish(6, 6, "{ cpu = '1s' }"), 3.0);
    assert_eq!(finish(3, 2, "{ sync_wait = '1s' }"), 1.0);
    assert_eq!(finish(9, 3, "{ hold = 'a', steps = [{ block = '1s' }] }, { block = '2s' }"), 5.0);
    assert_eq!(finish(1, 3, "{ hold = 'a', wait = 'await', steps = [{ await = '1s' }] }"), 3.0);
}

#[test]
fn joins_wait_for_all_any_or_none() {
    let fork =
        |keys| finish(2, 1, &format!("{{ fork = 4, {keys}, steps = [{{ block = '1s' }}] }}"));
    assert_eq!(fork("join = 'all'"), 2.0);
    assert_eq!(fork("join = 'any'"), 1.0);
    assert_eq!(fork("join = 'none'"), 0.0);
    assert_eq!(fork("wait = 'block'"), 4.0);
    assert_eq!(fork("wait = 'block', join = 'any'"), 1.0);
}

#[test]
fn the_losers_of_one_fork_do_not_complete_the_next() {
    let race = "{ fork = 2, join = 'any', steps = [{ hold = 'a', steps = [{ block = '1s' }] }] }";
    assert_eq!(finish(9, 1, &format!("{race}, {{ fork = 1, steps = [{{ block = '5s' }}] }}")), 6.0);
}

#[test]
fn children_that_nobody_joins_keep_the_run_going() {
    let workload = burst(1, "{ fork = 1, join = 'none', steps = [{ block = '7s' }] }");
    assert_eq!(exact("", "policy = 'fixed'", &[&workload]).summary.duration_s, 7.0);
}

#[test]
fn oversubscription_has_its_cost() {
    let toml = format!(
        "machine = {{ cores = 1, wake_delay = '0s', oversubscription_cost = 0.25 }}\n\
         pool = {{ policy = 'fixed', threads = 3 }}\nworkload = [{{ {} }}]",
        burst(3, "{ cpu = '1s' }")
    );
    assert_eq!(runs(&model(&toml), 1)[0].summary.duration_s, 3.0 * (1.0 + 2.0 * 0.25));
}

#[test]
fn a_wait_for_a_permit_can_time_out() {
    for wait in ["block", "await"] {
        let hold = format!(
            "{{ hold = 'a', wait = '{wait}', timeout = '1500ms', steps = [{{ block = '1s' }}] }}"
        );
        let totals = on_fixed(9, &burst(5, &hold));
        assert_eq!((totals.completed, totals.failed), (2, 3));
    }
}

#[test]
fn work_goes_on_after_a_timeout_unless_it_is_cancelled() {
    let run = |on_timeout| {
        let workload = format!(
            "{}, timeout = '2500ms', on_timeout = '{on_timeout}'",
            burst(10, "{ block = '1s' }")
        );
        let summary = exact("", "policy = 'fixed', threads = 1", &[&workload]).summary;
        (summary.totals.completed, summary.totals.timed_out, summary.duration_s)
    };
    assert_eq!(run("continue"), (2, 8, 10.0));
    assert_eq!(run("cancel"), (2, 8, 3.0));
}

#[test]
fn retries_back_off_and_count_apart() {
    let workload = format!(
        "{}, failure_rate = 1, retry = {{ max = 3, backoff = '1s', max_backoff = '3s' }}",
        burst(1, "{ block = '1s' }")
    );
    let summary = exact("", "policy = 'fixed'", &[&workload]).summary;
    assert_eq!(
        (summary.totals.submitted, summary.totals.failed, summary.totals.retries),
        (1, 1, 3)
    );
    assert_eq!(summary.duration_s, 4.0 + 1.0 + 2.0 + 3.0);

    let workload =
        format!("{}, failure_rate = 0.5, retry = {{ max = 1 }}", burst(10_000, "{ await = '1s' }"));
    assert!(on_fixed(1, &workload).failed.abs_diff(2500) < 150);
}

#[test]
fn a_shutdown_drains_or_cuts_off() {
    let outcomes = |keys| {
        let workload =
            "arrivals = { kind = 'steady', rate = 2, until = '5s' }, steps = [{ block = '1s' }]";
        let run = exact(
            &format!("duration = '9s'\nshutdown = {{ at = '2500ms', {keys} }}"),
            "policy = 'fixed', threads = 1",
            &[workload],
        );
        assert_eq!(run.timeline[9].threads, 0);
        (run.summary.totals.completed, run.summary.totals.cancelled, run.summary.totals.rejected)
    };
    assert_eq!(outcomes("mode = 'drain'"), (5, 0, 5));
    assert_eq!(outcomes("deadline = '1s'"), (3, 2, 5));
    assert_eq!(outcomes("mode = 'now'"), (2, 3, 5));
}

#[test]
fn rates_step_and_ramp() {
    let submitted = |kind| {
        let changes = "[{ at = '10s', rate = 0 }, { at = '20s', rate = 1000, over = '10s' }]";
        on_fixed(1, &format!("arrivals = {{ kind = '{kind}', rate = 100, changes = {changes}, until = '25s' }}, steps = [{{ block = '0s' }}]")).submitted
    };
    assert_eq!(submitted("steady"), 1000 + 1250);
    assert!(submitted("poisson").abs_diff(2250) < 150);
}

#[test]
fn a_slow_spell_applies_to_steps_that_start_in_it() {
    assert_eq!(
        finish(1, 5, "{ block = '1s', slow = { start = '2s', until = '6s', factor = 3 } }"),
        9.0
    );
}

#[test]
fn closed_users_think_between_tasks() {
    let totals = on_fixed(
        9,
        "arrivals = { kind = 'closed', users = 3, think = '3s', until = '10s' }, steps = [{ block = '1s' }]",
    );
    assert_eq!((totals.completed, totals.last_finish_s), (9, Some(9.0)));
}

#[test]
fn rejected_users_do_not_stop_the_clock() {
    let workload =
        "arrivals = { kind = 'closed', users = 2, until = '1s' }, steps = [{ block = '1s' }]";
    let totals = exact("", "policy = 'java', min_threads = 1, queue_capacity = 0", &[workload])
        .summary
        .totals;
    assert_eq!((totals.completed, totals.rejected), (1, 1000));
}

#[test]
fn warm_up_and_background_work_stay_out_of_the_totals() {
    let steady =
        "arrivals = { kind = 'steady', rate = 1, until = '10s' }, steps = [{ block = '500ms' }]";
    let monitor = format!("{}, background = true", burst(1, "{ block = '1h' }"));
    let run = exact("warm_up = '4s'", "policy = 'tokio'", &[steady, &monitor]);
    assert_eq!((run.summary.totals.submitted, run.summary.duration_s), (6, 9.5));
    assert_eq!((run.timeline[1].threads, run.timeline[1].running), (2, 0));
}

#[test]
fn every_policy_meets_the_same_work() {
    let workload = "arrivals = { kind = 'poisson', rate = 9, until = '20s' }, \
                    steps = [{ fork = 2, steps = [{ await = { dist = 'exponential', mean = '1s' } }] }]";
    let totals = |policy| exact("", &format!("policy = '{policy}'"), &[workload]).summary.totals;
    for policy in ["dotnet", "java", "forkjoin", "adaptive"] {
        assert_eq!(totals(policy), totals("thread-per-task"), "{policy}");
    }
}
