//! The parts of the manual that come from the code and the tests. With `UPDATE_DOCS=1`, the tests rewrite them.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::Value;

use crate::support::{Sandbox, repo};

/// Two tests may rewrite one page.
static PAGES: Mutex<()> = Mutex::new(());

/// Returns what `page` has between the marks of `name`, which is `text` if the pages are being renewed.
pub fn renew(page: &str, name: &str, text: &str) -> String {
    let _turn = PAGES.lock().unwrap();
    let (whole, mark) =
        (std::fs::read_to_string(repo(page)).unwrap(), format!("<!-- generated: {name} -->\n"));
    let (before, rest) = whole.split_once(&mark).unwrap();
    let (old, after) = rest.split_once("<!-- end -->").unwrap();
    if std::env::var_os("UPDATE_DOCS").is_none() {
        return old.trim().to_owned();
    }
    std::fs::write(repo(page), format!("{before}{mark}\n{}\n\n<!-- end -->{after}", text.trim()))
        .unwrap();
    text.trim().to_owned()
}

fn exactly(page: &str, name: &str, text: &str) {
    assert!(
        renew(page, name, text) == text.trim(),
        "renew the {name} of {page} with UPDATE_DOCS=1"
    );
}

/// Another platform may round differently, and a run then takes another course. So a figure may be off by 1, or by 2%.
pub fn figures(page: &str, name: &str, text: &str) {
    let stated = renew(page, name, text);
    let number = |word: &str| word.trim_end_matches('%').parse::<f64>().ok();
    let agree = |(old, new): (&str, &str)| match number(old).zip(number(new)) {
        Some((old, new)) => (old - new).abs() <= f64::max(1.0, 0.02 * new),
        None => old == new,
    };
    let (old, new) = (stated.split_whitespace(), text.split_whitespace());
    let is_current = old.clone().count() == new.clone().count() && old.zip(new).all(agree);
    assert!(is_current, "renew the {name} of {page} with UPDATE_DOCS=1:\n{text}");
}

/// The tables of keys, from the JSON Schema. One that has been written already is only named.
#[derive(Default)]
struct Keys {
    text: String,
    titles: BTreeMap<String, String>,
}

impl Keys {
    /// `schema` is a table, a list or a map of them, a choice of them, or kinds that share some keys.
    fn add(&mut self, title: &str, schema: &Value) {
        let all = schema["properties"].as_object().into_iter().flatten();
        let keys: Vec<_> = all.filter(|(_, key)| key.is_object()).collect();
        let is_required = |name: &str| {
            schema["required"].as_array().is_some_and(|all| all.contains(&name.into()))
        };
        let rows: String =
            keys.iter().map(|(name, key)| row(name, key, is_required(name))).collect();
        if let Some(earlier) = self.titles.get(&rows) {
            let earlier = if earlier == title { "the one above" } else { earlier };
            return self.text += &format!("{title} has the same keys as {earlier}.\n\n");
        } else if !rows.is_empty() {
            self.text += &format!("### {title}\n\nKey | Default | Meaning\n---|---|---\n{rows}\n");
            self.titles.insert(rows, title.to_owned());
        }
        keys.iter().for_each(|(name, key)| self.add(&format!("`{name}`"), key));
        let several = |name: &str| schema[name].as_array().into_iter().flatten();
        for case in several("allOf") {
            let (tag, kind) = case["if"]["properties"].as_object().unwrap().iter().next().unwrap();
            self.add(&format!("`{tag} = {}`", kind["const"]), &case["then"]);
        }
        // The forms of a value that may be one table or a list of them have the same keys.
        let inner =
            [&schema["items"], &schema["additionalProperties"]].into_iter().chain(several("anyOf"));
        let has_keys = |inner: &&Value| inner.to_string().contains("\"properties\"");
        inner.into_iter().find(has_keys).inspect(|inner| self.add(title, inner));
    }

    fn section(&mut self, heading: &str) {
        self.text += &format!("## {heading}\n\n");
    }
}

fn row(name: &str, key: &Value, is_required: bool) -> String {
    let code = |value: &Value| format!("`{}`", value.to_string().trim_matches('"'));
    let about = key["description"].as_str().unwrap().replace('*', "\\*").replace('<', "\\<");
    let (about, worked_out) = about.split_once("; by default").unwrap_or((&about, ""));
    let default = match &key["default"] {
        Value::Null if is_required => "required".to_owned(),
        Value::Null => worked_out.trim_start_matches([',', ' ']).to_owned(),
        value => code(value).replace("``", ""),
    };
    let choices = key["enum"]
        .as_array()
        .map(|all| format!(": {}", Vec::from_iter(all.iter().map(code)).join(", ")));
    format!("`{name}` | {default} | {about}{}\n", choices.unwrap_or_default())
}

#[test]
fn the_keys_are_those_of_the_schema() {
    let mut schema: Value = serde_json::from_str(&Sandbox::new().ok(&["schema"])).unwrap();
    let (shapes, mut keys) = (schema["$defs"].take(), Keys::default());
    let mut own_section = |name: &str| {
        let about = schema["properties"][name]["description"].clone();
        std::mem::replace(
            &mut schema["properties"][name],
            serde_json::json!({ "description": about }),
        )
    };
    let [workload, machine, resources, fleet] =
        ["workload", "machine", "resources", "fleet"].map(&mut own_section);
    for (heading, title, table) in [
        ("Top level", "Every scenario", &schema),
        ("Workload", "Every workload", &workload),
        ("Arrivals", "Every kind", &shapes["Arrivals"]),
    ] {
        keys.section(heading);
        keys.add(title, table);
    }
    keys.section("Steps");
    for step in shapes["Step"]["anyOf"].as_array().unwrap() {
        let mut step = step.clone();
        let own = step["properties"].as_object_mut().unwrap();
        let is_first = !keys.text.contains("`chance` |");
        let title = format!("The step `{}`", own.keys().next().unwrap());
        // What all steps have, and the tables within them, stand only where they first come.
        own.retain(|name, _| is_first || !["name", "chance"].contains(&name.as_str()));
        own.iter_mut()
            .filter(|(name, _)| !is_first && *name == "slow")
            .for_each(|(_, key)| key["anyOf"] = Value::Null);
        keys.add(&title, &step);
    }
    keys.text += "Every step takes `name` and `chance`.\n\n";
    for (heading, title, table) in [
        ("Distributions", "In place of a duration", &shapes["Distribution"]),
        ("Machine", "Every machine", &machine),
        ("Server", "Every kind", &shapes["Server"]),
        ("Pool", "Every kind", &shapes["MainPool"]),
        ("Resources", "Every resource", &resources),
        ("Fleet", "Every fleet", &fleet),
        ("Limiter", "Every kind", &shapes["Limiter"]),
        ("Queue", "Every kind", &shapes["Queue"]),
    ] {
        keys.section(heading);
        keys.add(title, table);
    }
    exactly("docs/reference.md", "keys", &keys.text);
}

#[test]
fn the_limits_are_those_of_the_source() {
    let source = std::fs::read_to_string(repo("src/basics/limits.rs")).unwrap();
    let row = |lines: &[&str]| {
        let value = lines[1].split_once(" = ").unwrap().1.trim_end_matches(';').replace('_', ",");
        let value = value.replace(" << 20", " MiB").replace(" << 30", " GiB");
        format!("{} | {value}\n", lines[0].trim_matches(['/', ' ', '.']))
    };
    let table = |group: &str| {
        let (heading, limits) = group.split_once("\n\n").unwrap();
        let rows: String = Vec::from_iter(limits.lines()).chunks(2).map(row).collect();
        format!("{heading} | The limit\n---|--:\n{rows}\n")
    };
    let groups = source.split("\n\n// ").filter(|group| group.starts_with("In "));
    exactly("docs/reference.md", "limits", &groups.map(table).collect::<String>());
}

#[test]
fn the_arenas_scores_are_those_of_its_stored_results() {
    let stored = std::fs::read(repo("results/reference/arena/arena.json")).unwrap();
    let stored: Value = serde_json::from_slice(&stored).unwrap();
    let row = |policy: &Value| {
        let [mean, worst] = ["regret", "worst_regret"].map(|key| policy[key].as_f64().unwrap());
        let failures =
            policy["workloads"].as_array().unwrap().iter().filter(|own| !own["failure"].is_null());
        format!(
            "| `{}` | {mean:.2} | {worst:.1} | {} |\n",
            policy["policy"].as_str().unwrap(),
            failures.count()
        )
    };
    let rows: String = stored["policies"].as_array().unwrap().iter().map(row).collect();
    let head = "| Policy | Regret, as a geometric mean | At worst | Workloads that it fails |\n|---|--:|--:|--:|\n";
    exactly("docs/controllers.md", "arena", &format!("{head}{rows}"));
}
