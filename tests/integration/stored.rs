//! What users stored with format 1 opens in every later release. Never edit these files: a change
//! that fails here needs a migration.

use serde_json::Value;

use crate::support::{Sandbox, repo};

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
    let stored = |name: &str| repo("tests/data/format-1").join(name);
    let read = |name: &str| std::fs::read_to_string(stored(name)).unwrap();
    let old: Value = serde_json::from_str(&read("summary.json")).unwrap();
    for input in ["scenario.toml", "summary.json"] {
        let sandbox = Sandbox::new();
        sandbox.ok(&["run", stored(input).to_str().unwrap(), "--no-charts", "--out", "o"]);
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
