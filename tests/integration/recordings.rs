//! The simulator against recordings of real .NET and Java pools. `docs/accuracy.md` has the method.

use std::collections::BTreeMap;
use std::path::Path;

use threadpool_sim::{Model, Run};

use crate::support::{median, model, repo, runs, shipped};

const SEEDS: u64 = 15;
/// Each measure, with the error that is always allowed.
const MEASURES: [(&str, f64); 7] = [
    ("threads", 0.05),
    ("running", 0.05),
    ("pending", 0.05),
    ("completed", 0.05),
    ("rejected", 0.05),
    ("latency_p50_s", 0.15),
    ("latency_p99_s", 0.15),
];
const KNOWN_MISSES: [&str; 3] = ["burst-default", "sync-wait-net5", "sync-wait-no-coop"];

/// One run: for each measure a curve from the first second on, or a single total.
type Measured = BTreeMap<&'static str, Vec<f64>>;
type Row = BTreeMap<String, f64>;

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

/// The error of each measure, with its limit.
fn check(case: &str, sets: &[(&str, &str)]) -> [(f64, f64); 7] {
    let folder = format!("tests/data/cases/{case}");
    errors(&shipped(&format!("{folder}/scenario.toml"), sets), &repo(&folder))
}

fn errors(model: &Model, recording: &Path) -> [(f64, f64); 7] {
    let truth = recorded(recording);
    let found: Vec<Measured> = runs(model, SEEDS).iter().map(simulated).collect();
    MEASURES.map(|(measure, floor)| {
        let from_the_others = |index: usize| {
            error(measure, &truth[index..=index], &[&truth[..index], &truth[index + 1..]].concat())
        };
        let spread = (0..truth.len()).map(from_the_others).sum::<f64>() / truth.len() as f64;
        (error(measure, &found, &truth), floor.max(1.5 * spread))
    })
}

fn passes(errors: &[(f64, f64)]) -> bool {
    errors.iter().all(|(error, limit)| error <= limit)
}

/// With `--nocapture`, this prints the table in `docs/accuracy.md`.
#[test]
fn only_the_known_cases_miss() {
    let folders = std::fs::read_dir(repo("tests/data/cases")).unwrap().map(|entry| entry.unwrap());
    let folders = folders.filter(|entry| entry.path().is_dir());
    let mut cases: Vec<String> =
        folders.map(|entry| entry.file_name().into_string().unwrap()).collect();
    cases.sort();
    assert_eq!(cases.len(), 25);
    let (mut misses, mut thread_error) = (Vec::new(), 0.0);
    for case in &cases {
        let errors = check(case, &[]);
        let cells = errors.map(|(error, limit)| match (100.0 * error, 100.0 * limit) {
            (error, limit) if error > limit => format!("**{error:.1}** > {limit:.1}"),
            (error, _) => format!("{error:.1}"),
        });
        println!("| `{case}` | {} |", cells.join(" | "));
        misses.extend((!passes(&errors)).then_some(case.as_str()));
        thread_error += errors[0].0 / cases.len() as f64;
    }
    println!("mean error of the thread curve: {:.1}%", 100.0 * thread_error);
    assert!(misses.iter().all(|case| KNOWN_MISSES.contains(case)), "{misses:?}");
    assert!(thread_error <= 0.04);
}

/// Their scenarios state 1.2 threads a second, but their own timelines show less.
#[test]
fn two_misses_pass_at_the_starvation_rate_that_was_recorded() {
    assert!(passes(&check("sync-wait-net5", &[("machine.starvation_rate", "1.07")])));
    assert!(passes(&check("sync-wait-no-coop", &[("machine.starvation_rate", "1.12")])));
}

/// Tomcat's connector plays no part at this load, so its table is left out.
#[test]
fn request_threads_wait_on_a_small_executor_as_they_did_in_tomcat() {
    let folder = repo("tests/data/servers/tomcat-executor");
    let toml = std::fs::read_to_string(folder.join("scenario.toml")).unwrap();
    let errors = errors(&model(&toml.replace("[server]\nkind = \"tomcat\"", "")), &folder);
    assert!(passes(&errors), "{errors:?}");
}
