//! A scenario as TOML, laid out as people write one: a table for each part, and the rest inline.

use serde_json::Value;

pub fn to_toml(scenario: &Value) -> String {
    let (mut keys, mut tables) = (String::new(), String::new());
    for (key, value) in scenario.as_object().into_iter().flatten() {
        match value {
            Value::Object(_) => tables += &format!("\n[{key}]\n{}", lines(value)),
            Value::Array(items) if items.first().is_some_and(Value::is_object) => {
                tables.extend(items.iter().map(|item| format!("\n[[{key}]]\n{}", lines(item))));
            }
            _ => keys += &format!("{key} = {}\n", inline(value)),
        }
    }
    keys + &tables
}

fn lines(table: &Value) -> String {
    entries(table).map(|entry| entry + "\n").collect()
}

fn entries(table: &Value) -> impl Iterator<Item = String> {
    let is_bare = |key: &str| {
        !key.is_empty() && key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    table.as_object().into_iter().flatten().map(move |(key, value)| {
        format!(
            "{} = {}",
            if is_bare(key) { key.clone() } else { Value::from(key.as_str()).to_string() },
            inline(value)
        )
    })
}

/// `value` in TOML, on one line.
pub fn inline(value: &Value) -> String {
    match value {
        Value::Object(_) => format!("{{ {} }}", entries(value).collect::<Vec<_>>().join(", ")),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::String(text) => toml::Value::from(text.as_str()).to_string(),
        _ => value.to_string(),
    }
}
