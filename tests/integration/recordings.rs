//! The simulator against recordings of real pools and servers. `docs/accuracy.md` has the method.

use std::collections::BTreeMap;
use std::path::Path;

use threadpool_sim::{Model, Run};

use crate::support::{median, model, repo, runs, shipped};

const SEEDS: u64 = 15;
/// Each measure, with the error that is always allowed.
const MEASURES: [(&str, f64); 9] = [
    ("threads", 0.05),
    ("running", 0.05),
    ("pending", 0.05),
    ("completed", 0.05),
    ("rejected", 0.05),
    ("failed", 0.05),
    ("timed_out", 0.05),
    ("latency_p50_s", 0.15),
    ("latency_p99_s", 0.15),
];
const FEWEST_FOR_LATENCY: f64 = 50.0;

/// One run: for each measure a curve from the first second on, or a single total.
type Measured = BTreeMap<&'static str, Vec<f64>>;
type Row = BTreeMap<String, f64>;
/// The error of each measure that counts, with its limit.
type Errors = [Option<(f64, f64)>; 9];

fn recorded(case: &Path) -> Vec<Measured> {
    let rows = |file| -> Vec<Row> {
        csv::Reader::from_path(case.join(file)).unwrap().deserialize().map(Result::unwrap).collect()
    };
    let timeline = rows("timeline.csv");
    let run = |totals: &Row| {
        let samples = timeline.iter().filter(|sample| sample["run"] == totals["run"]);
        let curves = MEASURES[..3]
            .iter()
            .map(|(name, _)| (*name, samples.clone().map(|s| s[*name]).collect()));
        let totals =
            MEASURES[3..].iter().map(|(name, _)| (*name, vec![*totals.get(*name).unwrap_or(&0.0)]));
        curves.chain(totals).collect()
    };
    rows("totals.csv").iter().map(run).collect()
}

fn simulated(run: &Run) -> Measured {
    let (samples, totals) = (run.timeline[1..].iter(), &run.summary.totals);
    Measured::from([
        ("threads", samples.clone().map(|sample| sample.threads.into()).collect()),
        ("running", samples.clone().map(|sample| sample.running.into()).collect()),
        ("pending", samples.map(|sample| sample.pending.into()).collect()),
        ("completed", vec![totals.completed as f64]),
        ("rejected", vec![totals.rejected as f64]),
        ("failed", vec![totals.failed as f64]),
        ("timed_out", vec![totals.timed_out as f64]),
        ("latency_p50_s", vec![totals.latency_p50_s.unwrap_or(0.0)]),
        ("latency_p99_s", vec![totals.latency_p99_s.unwrap_or(0.0)]),
    ])
}

fn error(measure: &str, found: &[Measured], truth: &[Measured]) -> f64 {
    let at = |runs: &[Measured], index: usize| median(runs, |run| run[measure][index]);
    let points = 0..truth[0][measure].len();
    let least_scale = if measure.ends_with("_s") { 0.02 } else { 10.0 };
    let scale = points.clone().map(|index| at(truth, index)).fold(least_scale, f64::max);
    let sum: f64 = points.clone().map(|index| (at(found, index) - at(truth, index)).abs()).sum();
    sum / points.len() as f64 / scale
}

fn check(folder: &str, sets: &[(&str, &str)]) -> Errors {
    let folder = format!("tests/data/{folder}");
    errors(&shipped(&format!("{folder}/scenario.toml"), sets), &repo(&folder))
}

fn errors(model: &Model, recording: &Path) -> Errors {
    let truth = recorded(recording);
    let found: Vec<Measured> = runs(model, SEEDS).iter().map(simulated).collect();
    // Kestrel's queue is a sawtooth, whose phase is chance.
    let is_kestrel = recording.file_name().unwrap().to_string_lossy().starts_with("kestrel-");
    let has_latency = median(&truth, |run| run["completed"][0]) >= FEWEST_FOR_LATENCY;
    MEASURES.map(|(measure, floor)| {
        let from_the_others = |index: usize| {
            error(measure, &truth[index..=index], &[&truth[..index], &truth[index + 1..]].concat())
        };
        let spread = (0..truth.len()).map(from_the_others).sum::<f64>() / truth.len() as f64;
        let limit = (if is_kestrel { 2.0 * floor } else { floor }).max(1.5 * spread);
        (has_latency || !measure.starts_with("latency"))
            .then(|| (error(measure, &found, &truth), limit))
    })
}

fn passes(errors: &Errors) -> bool {
    errors.iter().flatten().all(|(error, limit)| error <= limit)
}

/// Returns the cases, those that miss, and the mean error of the thread curve. With `--nocapture`,
/// this prints a table of `docs/accuracy.md`.
fn check_all(kind: &str) -> (usize, Vec<String>, f64) {
    let folders = std::fs::read_dir(repo(&format!("tests/data/{kind}"))).unwrap();
    let mut cases: Vec<_> =
        folders.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    cases.sort();
    let (mut misses, mut thread_error, mut table) = (Vec::new(), 0.0, String::new());
    for case in &cases {
        let errors = check(&format!("{kind}/{case}"), &[]);
        let cells =
            errors.map(|cell| match cell.map(|(error, limit)| (100.0 * error, 100.0 * limit)) {
                None => "-".to_owned(),
                Some((error, limit)) if error > limit => format!("**{error:.1}** > {limit:.1}"),
                Some((error, _)) => format!("{error:.1}"),
            });
        table += &format!("| `{case}` | {} |\n", cells.join(" | "));
        misses.extend((!passes(&errors)).then(|| case.clone()));
        thread_error += errors[0].unwrap().0 / cases.len() as f64;
    }
    println!("{table}mean error of the thread curve: {:.1}%", 100.0 * thread_error);
    (cases.len(), misses, thread_error)
}

#[test]
fn only_the_known_bare_pools_miss() {
    let (cases, misses, thread_error) = check_all("cases");
    let known = ["async-flat", "burst-default", "sync-wait-net5", "sync-wait-no-coop"];
    assert!(misses.iter().all(|case| known.contains(&case.as_str())), "{misses:?}");
    assert!(cases == 25 && thread_error <= 0.03, "{thread_error}");
}

#[test]
fn only_the_known_servers_miss() {
    let (cases, misses, thread_error) = check_all("servers");
    let known = ["kestrel-http-result-net8", "virtual-jdk25"];
    assert!(misses.iter().all(|case| known.contains(&case.as_str())), "{misses:?}");
    assert!(cases == 17 && thread_error <= 0.07, "{thread_error}");
}

/// Their scenarios state 1.2 threads a second, but their own timelines show less.
#[test]
fn two_misses_pass_at_the_starvation_rate_that_was_recorded() {
    assert!(passes(&check("cases/sync-wait-net5", &[("machine.starvation_rate", "1.07")])));
    assert!(passes(&check("cases/sync-wait-no-coop", &[("machine.starvation_rate", "1.12")])));
}

/// Tomcat's connector plays no part at this load, so its table is left out.
#[test]
fn request_threads_wait_on_a_small_executor_as_they_did_in_tomcat() {
    let folder = repo("tests/data/servers/tomcat-executor");
    let toml = std::fs::read_to_string(folder.join("scenario.toml")).unwrap();
    let errors = errors(&model(&toml.replace("[server]\nkind = \"tomcat\"", "")), &folder);
    assert!(passes(&errors), "{errors:?}");
}
