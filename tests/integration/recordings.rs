//! The simulator against recordings of real pools and servers. `docs/accuracy.md` has the method.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use threadpool_sim::{Model, Run, simulate};

use crate::generated;
use crate::support::{median, repo, shipped};

const SEEDS: u64 = 15;
/// Each measure, with the error that is always allowed.
const MEASURES: [(&str, f64); 10] = [
    ("threads", 0.05),
    ("running", 0.05),
    ("pending", 0.05),
    ("completed", 0.05),
    ("rejected", 0.05),
    ("failed", 0.05),
    ("timed_out", 0.05),
    ("latency_p50_s", 0.15),
    ("latency_p99_s", 0.15),
    ("restarts", 0.1),
];
const MANY_SETS: usize = 40;
/// These pass with few sets of seeds, or none.
const MISSES: [&str; 8] = [
    "async-flat",
    "sync-wait-net5",
    "sync-wait-no-coop",
    "kestrel-http-result-net8",
    "virtual-jdk25",
    "tomcat-hikari-full",
    "kestrel-deploy",
    "tomcat-crash",
];
/// These pass with some sets, and miss with others.
const AT_THE_EDGE: [&str; 6] = [
    "burst-default",
    "climb-bottleneck",
    "cpu-long",
    "kestrel-block-slow",
    "kestrel-delay-result",
    "kestrel-inline",
];
const FEWEST_FOR_LATENCY: f64 = 50.0;

/// One run: for each measure a curve from the first second on, or a single total.
type Measured = BTreeMap<&'static str, Vec<f64>>;
type Row = BTreeMap<String, f64>;
/// The error of each measure that counts, with its limit.
type Errors = [Option<(f64, f64)>; 10];

fn recorded(case: &Path) -> Vec<Measured> {
    let rows = |file| -> Vec<Row> {
        csv::Reader::from_path(case.join(file)).unwrap().deserialize().map(Result::unwrap).collect()
    };
    let timeline = rows("timeline.csv");
    let run = |totals: &Row| {
        let is_fleet = totals.contains_key("restarts");
        let samples = timeline.iter().filter(|sample| sample["run"] == totals["run"]);
        let curves = MEASURES[..3]
            .iter()
            .map(|(name, _)| (*name, samples.clone().map(|s| s[*name]).collect()));
        let totals =
            MEASURES[3..].iter().map(|(name, _)| (*name, vec![*totals.get(*name).unwrap_or(&0.0)]));
        as_judged(curves.chain(totals).collect(), is_fleet)
    };
    rows("totals.csv").iter().map(run).collect()
}

fn simulated(run: &Run) -> Measured {
    let (samples, totals) = (run.timeline[1..].iter(), &run.summary.totals);
    let measured = Measured::from([
        ("threads", samples.clone().map(|sample| sample.threads.into()).collect()),
        ("running", samples.clone().map(|sample| sample.running.into()).collect()),
        ("pending", samples.map(|sample| sample.pending.into()).collect()),
        ("completed", vec![totals.completed as f64]),
        ("rejected", vec![totals.rejected as f64]),
        ("failed", vec![totals.failed as f64]),
        ("timed_out", vec![totals.timed_out as f64]),
        ("latency_p50_s", vec![totals.latency_p50_s.unwrap_or(0.0)]),
        ("latency_p99_s", vec![totals.latency_p99_s.unwrap_or(0.0)]),
        ("restarts", vec![run.summary.restarts as f64]),
    ]);
    as_judged(measured, run.timeline[0].replicas_ready.is_some())
}

/// The recordings of fleets cannot tell a rejected task from a failed one.
fn as_judged(mut run: Measured, is_fleet: bool) -> Measured {
    if is_fleet {
        run.insert("failed", vec![run["rejected"][0] + run["failed"][0]]);
        run.insert("rejected", vec![0.0]);
    }
    run
}

fn error(measure: &str, found: &[Measured], truth: &[Measured]) -> f64 {
    let at = |runs: &[Measured], index: usize| median(runs, |run| run[measure][index]);
    let points = 0..truth[0][measure].len();
    let least_scale = if measure.ends_with("_s") { 0.02 } else { 10.0 };
    let scale = points.clone().map(|index| at(truth, index)).fold(least_scale, f64::max);
    let sum: f64 = points.clone().map(|index| (at(found, index) - at(truth, index)).abs()).sum();
    sum / points.len() as f64 / scale
}

/// For the `set`th set of seeds.
fn errors(model: &Model, recording: &Path, set: u64) -> Errors {
    let truth = recorded(recording);
    let run = |seed| simulated(&simulate(model, set * SEEDS + seed).unwrap());
    let found: Vec<Measured> = (1..=SEEDS).into_par_iter().map(run).collect();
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

/// The largest error as a share of its limit. Up to 1 is a pass.
fn worst(errors: &Errors) -> f64 {
    errors.iter().flatten().map(|(error, limit)| error / limit).fold(0.0, f64::max)
}

/// The errors of one case on one set of seeds after another.
fn sets(case: &str, changes: &[(&str, &str)]) -> impl Iterator<Item = Errors> + use<> {
    let (model, folder) = (
        shipped(&format!("tests/data/{case}/scenario.toml"), changes),
        repo(&format!("tests/data/{case}")),
    );
    (0..).map(move |set| errors(&model, &folder, set))
}

/// A case that passes with nine sets of ten fails this once in ten thousand times.
fn comes_within(case: &str, changes: &[(&str, &str)], times_the_limit: f64) -> bool {
    sets(case, changes).take(4).any(|errors| worst(&errors) <= times_the_limit)
}

fn cases(kind: &str) -> Vec<String> {
    let folders = std::fs::read_dir(repo(&format!("tests/data/{kind}"))).unwrap();
    let mut cases: Vec<_> =
        folders.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    cases.sort();
    cases
}

#[test]
fn only_the_known_cases_miss() {
    for (kind, count) in [("cases", 25), ("servers", 17), ("connections", 3), ("fleets", 6)] {
        assert_eq!(cases(kind).len(), count);
        for case in cases(kind).iter().filter(|case| !MISSES.contains(&case.as_str())) {
            let leeway = if AT_THE_EDGE.contains(&case.as_str()) { 1.5 } else { 1.0 };
            assert!(comes_within(&format!("{kind}/{case}"), &[], leeway), "{case}");
        }
    }
}

/// Their scenarios state 1.2 threads a second, but their own timelines show less.
#[test]
fn two_misses_come_close_at_the_starvation_rate_that_was_recorded() {
    for (case, rate) in [("cases/sync-wait-net5", "1.07"), ("cases/sync-wait-no-coop", "1.12")] {
        assert!(comes_within(case, &[("machine.starvation_rate", rate)], 1.25), "{case}");
    }
}

const KINDS: [(&str, &str, f64); 4] = [
    ("cases", "Bare pools", 0.03),
    ("servers", "Servers, and further JVM pools", 0.07),
    ("connections", "Connection pools", 0.08),
    ("fleets", "Fleets", 0.08),
];

/// A row of the full tables. Its errors are the medians over `sets`.
fn row(case: &str, passed: usize, sets: &[Errors]) -> String {
    let cell = |measure: usize| {
        let Some((_, limit)) = sets[0][measure] else { return "-".to_owned() };
        match 100.0 * median(sets, |errors| errors[measure].unwrap().0) {
            error if error > 100.0 * limit => format!("**{error:.1}** > {:.1}", 100.0 * limit),
            error => format!("{error:.1}"),
        }
    };
    format!(
        "| `{case}` | {passed} | {} |\n",
        Vec::from_iter((0..MEASURES.len()).map(cell)).join(" | ")
    )
}

#[test]
#[ignore = "takes minutes"]
fn the_generated_accuracy_is_that_over_many_sets_of_seeds() {
    let mut headline =
        "| Recordings of | Within tolerance, typically | With the worst and the best seeds | \
        Mean error of the thread curve |\n|---|--:|--:|--:|\n"
            .to_owned();
    let mut tables = String::new();
    for (kind, title, most_thread_error) in KINDS {
        let measures = MEASURES.map(|(name, _)| name).join(" | ");
        tables += &format!("## {title}\n\n| Case | Passes, of {MANY_SETS} | {measures} |\n|---|");
        tables += &("--:|".repeat(1 + MEASURES.len()) + "\n");
        let (cases, mut passes, mut thread_error) = (cases(kind), [0; MANY_SETS], 0.0);
        for case in &cases {
            let sets: Vec<Errors> = sets(&format!("{kind}/{case}"), &[]).take(MANY_SETS).collect();
            let passed = sets.iter().filter(|errors| worst(errors) <= 1.0).count();
            tables += &row(case, passed, &sets);
            let is_known = MISSES.contains(&case.as_str()) || AT_THE_EDGE.contains(&case.as_str());
            assert!(is_known || 10 * passed >= 9 * MANY_SETS, "{case}");
            for (errors, passes) in sets.iter().zip(&mut passes) {
                *passes += usize::from(worst(errors) <= 1.0);
                thread_error += errors[0].unwrap().0 / (cases.len() * MANY_SETS) as f64;
            }
        }
        assert!(thread_error <= most_thread_error);
        passes.sort_unstable();
        let [least, typical, most] = [0, MANY_SETS / 2, MANY_SETS - 1].map(|place| passes[place]);
        let (all, percent) = (cases.len(), 100.0 * thread_error);
        let range = if least < most { format!("{least} to {most}") } else { least.to_string() };
        headline += &format!("| {title} | {typical} of {all} | {range} | {percent:.1}% |\n");
        tables += "\n";
    }
    generated::figures("docs/accuracy.md", "accuracy", &headline);
    generated::renew("maintainers/recordings.md", "cases", &tables);
}
