//! The shipped scenarios against what other people measured.

use threadpool_sim::Run;

use crate::generated;
use crate::support::{median, repo, runs, shipped};

const SEEDS: u64 = 15;

fn threads_at(runs: &[Run], second: usize) -> f64 {
    median(runs, |run| run.timeline[second.min(run.timeline.len() - 1)].threads.into())
}

fn end(runs: &[Run]) -> f64 {
    median(runs, |run| run.summary.totals.last_finish_s.unwrap())
}

/// The median thread curve's mean distance from a published one, as a share of its peak.
fn distance(runs: &[Run], published: &str) -> f64 {
    let mut reader = csv::Reader::from_path(repo("tests/data/published").join(published)).unwrap();
    let rows: Vec<(usize, f64, f64, f64)> = reader.deserialize().map(Result::unwrap).collect();
    let peak = rows.iter().map(|row| row.1).fold(0.0, f64::max);
    let sum: f64 = rows.iter().map(|row| (threads_at(runs, row.0) - row.1).abs()).sum();
    sum / rows.len() as f64 / peak
}

#[track_caller]
fn assert_near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not {expected} ± {tolerance}");
}

#[test]
fn long_tasks_starve_the_pool_as_published() {
    let runs = runs(&shipped("scenarios/long.toml", &[]), SEEDS);
    assert_near(threads_at(&runs, 60), 96.0, 4.0);
    assert_near(median(&runs, |run| run.summary.peak_threads.into()), 126.0, 5.0);
    assert_near(end(&runs), 165.0, 5.0);
    assert_near(distance(&runs, "long.csv"), 0.0, 0.03);
}

#[test]
fn a_minimum_of_200_runs_them_all_at_once() {
    assert_near(end(&runs(&shipped("scenarios/long-min200.toml", &[]), SEEDS)), 61.0, 0.99);
}

#[test]
fn threads_retire_between_bursts_as_published() {
    let runs = runs(&shipped("scenarios/burst.toml", &[]), SEEDS);
    assert_near(threads_at(&runs, 3), 202.0, 1.0);
    assert!((23..=29).all(|second| threads_at(&runs, second) < 10.0));
    assert_near(distance(&runs, "burst.csv"), 0.0, 0.06);
}

#[test]
fn toubs_experiment_is_slow_on_5_and_quick_on_6() {
    assert_near(end(&runs(&shipped("scenarios/toub.toml", &[]), SEEDS)), 32.5, 3.25);
    assert!(end(&runs(&shipped("scenarios/toub.toml", &[("pool.version", "6")]), SEEDS)) < 2.0);
}

#[test]
fn gosses_pool_never_recovers() {
    for run in runs(&shipped("scenarios/gosse.toml", &[]), SEEDS) {
        let (middle, last) = (run.timeline[60], run.timeline[120]);
        assert_eq!(last.completed, middle.completed);
        assert!(last.threads >= middle.threads + 60 && last.pending > middle.pending);
    }
}

#[test]
fn microsofts_endpoints_come_out_in_their_order() {
    let completed = ["sleep", "result", "await"].map(|endpoint| {
        let runs = runs(&shipped(&format!("scenarios/microsoft-{endpoint}.toml"), &[]), SEEDS);
        median(&runs, |run| run.summary.totals.completed as f64)
    });
    assert!(completed[0] < completed[1] && completed[1] < completed[2], "{completed:?}");
}

#[test]
fn the_generated_table_has_each_prediction() {
    let of = |name: &str, sets| runs(&shipped(&format!("scenarios/{name}.toml"), sets), SEEDS);
    let completed = |name| median(&of(name, &[]), |run| run.summary.totals.completed as f64);
    let (long, burst) = (of("long", &[]), of("burst", &[]));
    let rows = [
        ("`long` | Threads at 60 s | 96", threads_at(&long, 60)),
        ("`long` | The most threads | 126", median(&long, |run| run.summary.peak_threads.into())),
        ("`long` | Seconds until the last task ends | 165", end(&long)),
        ("`long` | Error of the thread curve, in percent |", 100.0 * distance(&long, "long.csv")),
        (
            "`long-min200` | Seconds until the last task ends | about 60",
            end(&of("long-min200", &[])),
        ),
        ("`burst` | Threads in a burst | 202", threads_at(&burst, 3)),
        ("`burst` | Threads between bursts | 7 to 9", threads_at(&burst, 26)),
        (
            "`burst` | Error of the thread curve, in percent |",
            100.0 * distance(&burst, "burst.csv"),
        ),
        ("`toub` | Seconds on .NET 5 | 32.5", end(&of("toub", &[]))),
        ("`toub` | Seconds on .NET 6 | 1.37", end(&of("toub", &[("pool.version", "6")]))),
        ("`gosse` | Tasks that complete, of 600 | It never recovers", completed("gosse")),
        ("`microsoft-sleep` | Requests | 140", completed("microsoft-sleep")),
        ("`microsoft-result` | Requests | 454", completed("microsoft-result")),
        ("`microsoft-await` | Requests | 2390", completed("microsoft-await")),
    ];
    let rows = rows.map(|(row, found)| format!("| {row} | {} |\n", (10.0 * found).round() / 10.0));
    let head = "| Scenario | Measure | Published | Predicted |\n|---|---|--:|--:|\n";
    generated::figures("docs/accuracy.md", "published", &format!("{head}{}", rows.concat()));
}

#[test]
fn a_retry_storm_outlasts_its_trigger() {
    let completed_late = |sets| {
        let run = &runs(&shipped("scenarios/retry-storm.toml", sets), 1)[0];
        (run.timeline[120].completed - run.timeline[60].completed) as f64
    };
    assert_eq!(completed_late(&[]), 0.0);
    assert_near(completed_late(&[("workload.api.retry.max", "0")]), 60.0 * 120.0, 400.0);
}

#[test]
fn hill_climbing_finds_the_top_and_follows_it() {
    // Four cores are full with 4 x (2 + 8) / 2 threads, and then with 4 x (2 + 16) / 2.
    let runs = runs(&shipped("scenarios/moving-hill.toml", &[]), 3);
    let goal_at = |second: usize| median(&runs, |run| run.timeline[second].goal.unwrap().into());
    assert_near(goal_at(85), 20.0, 4.0);
    assert_near(goal_at(175), 36.0, 6.0);
}
