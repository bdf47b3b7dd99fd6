//! `sim run --perfetto`.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::compare::{BATCH, sandbox, words};

fn of_phase<'a>(trace: &'a Value, phase: &'a str) -> impl Iterator<Item = &'a Value> {
    trace["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == phase)
}

#[test]
fn each_thread_has_a_track_with_its_steps_back_to_back() {
    let sandbox = sandbox(BATCH);
    sandbox.ok(&words("run s.toml --perfetto --no-charts --out o"));
    let trace = sandbox.json("o/trace.json");
    let mut tracks: BTreeMap<u64, Vec<(f64, f64)>> = BTreeMap::new();
    for slice in of_phase(&trace, "X") {
        let times = (slice["ts"].as_f64().unwrap(), slice["dur"].as_f64().unwrap());
        tracks.entry(slice["tid"].as_u64().unwrap()).or_default().push(times);
    }
    let ten_seconds: Vec<_> = (0..10).map(|second| (f64::from(second) * 1e6, 1e6)).collect();
    assert_eq!(tracks.into_values().collect::<Vec<_>>(), [ten_seconds.clone(), ten_seconds]);
    assert_eq!(of_phase(&trace, "M").filter(|event| event["name"] == "thread_name").count(), 2);
    let pending = of_phase(&trace, "C").filter(|event| event["name"] == "pending");
    let pending: Vec<_> = pending.map(|event| event["args"]["value"].as_u64().unwrap()).collect();
    assert_eq!(pending[1..4], [18, 16, 14]);

    sandbox.ok(&words("run s.toml --no-charts --out o"));
    assert!(!sandbox.path("o/trace.json").exists(), "a stale trace goes");
}

#[test]
fn a_long_trace_stops_at_its_limit_and_says_so() {
    let sandbox =
        sandbox(&BATCH.replace("count = 20", "count = 310000").replace("\"1s\"", "\"1ms\""));
    let finished = sandbox.sim(&words("run s.toml --perfetto --no-charts --out o"));
    assert!(finished.stderr.contains("trace.json ends at 150 s"), "{}", finished.stderr);
    assert!(std::fs::metadata(sandbox.path("o/trace.json")).unwrap().len() < 100 << 20);
}
