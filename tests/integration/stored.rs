//! What users stored with format 1 opens in every later release. Never edit these files: a change
//! that fails here needs a migration.

use serde_json::Value;

use crate::support::{Sandbox, repo};

fn stored(name: &str) -> String {
    repo("tests/data/format-1").join(name).to_str().unwrap().to_owned()
}

fn read(name: &str) -> String {
    std::fs::read_to_string(stored(name)).unwrap()
}

fn json(name: &str) -> Value {
    serde_json::from_str(&read(name)).unwrap()
}

/// Whether `new` has every key of `old`, and under `exact` every value too.
fn covers(new: &Value, old: &Value, exact: bool) -> bool {
    match old {
        Value::Object(old) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| covers(new, old, exact)))
        }
        Value::Array(old) if exact => {
            old.iter().enumerate().all(|(index, old)| covers(&new[index], old, exact))
        }
        _ => !exact || new == old,
    }
}

#[test]
fn format_1_keeps_its_defaults_keys_and_columns() {
    let old = json("summary.json");
    for input in ["scenario.toml", "summary.json"] {
        let sandbox = Sandbox::new();
        sandbox.ok(&["run", &stored(input), "--no-charts", "--out", "o"]);
        let new = sandbox.json("o/summary.json");
        assert!(covers(&new, &old, false), "{input}: a key is gone");
        assert!(covers(&new["scenario"], &old["scenario"], true), "{input}: a default has changed");
        for table in ["timeline.csv", "decisions.csv"] {
            assert!(
                sandbox
                    .read(&format!("o/{table}"))
                    .starts_with(read(table).lines().next().unwrap())
            );
        }
    }
}

#[test]
fn the_shipped_scenarios_and_every_pool_keep_their_meaning() {
    let in_full = |file: &str, flags: &[&str]| {
        let sandbox = Sandbox::new();
        sandbox.ok(&[&["run", &stored(file), "--no-charts", "--out", "o"], flags].concat());
        sandbox.json("o/summary.json")["scenario"].take()
    };
    for (file, old) in json("scenarios/in-full.json").as_object().unwrap() {
        assert!(covers(&in_full(&format!("scenarios/{file}"), &[]), old, true), "{file}");
    }
    for (policy, old) in json("pools.json").as_object().unwrap() {
        let new = in_full("scenario.toml", &["--policy", policy]);
        assert!(covers(&new["pool"], old, true), "{policy}");
    }
}

#[test]
fn a_summary_of_several_runs_opens_whole() {
    let (sandbox, old) = (Sandbox::new(), json("five-runs/summary.json"));
    let summary = stored("five-runs/summary.json");
    sandbox.ok(&["run", &summary, "--runs", "5", "--no-charts", "--out", "o"]);
    let new = sandbox.json("o/summary.json");
    assert!(covers(&new, &old, false) && covers(&new["scenario"], &old["scenario"], true));
    assert_eq!((&new["runs"], &new["seed"]), (&old["runs"], &old["seed"]));
    let header = read("five-runs/timeline.csv").lines().next().unwrap().to_owned();
    assert!(sandbox.read("o/timeline.csv").starts_with(&header));
}

#[test]
fn shards_merge_with_every_old_cell_and_empty_new_ones() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["merge", &stored("sweep"), "--out", "o"]);
    let (old, new) = (read("sweep/merged.csv"), sandbox.read("o/sweep.csv"));
    assert_eq!(new.lines().count(), old.lines().count());
    for (row, (old, new)) in old.lines().zip(new.lines()).enumerate() {
        let added = new.strip_prefix(old).unwrap_or_else(|| panic!("{new} lacks {old}"));
        assert!(row == 0 || added.chars().all(|c| c == ','), "{added}");
    }
}
