//! The JSON Schema and `sim check` accept the same scenarios.

use serde_json::Value;

use crate::support::{Sandbox, repo};

const SMALL: &str = r#"
    shutdown = { at = "1s" }
    resources = { db = { capacity = 1 } }
    variant = [{ name = "v" }]
    [[workload]]
    arrivals = { kind = "trace", file = "log.csv" }
    steps = [{ hold = "db", steps = [{ cpu = "1ms", slow = { factor = 2 } }] }]
    retry = { max = 1 }
"#;

fn schema() -> Value {
    serde_json::from_str(&Sandbox::new().ok(&["schema"])).unwrap()
}

fn validate(scenario: &Value) -> Result<(), String> {
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("urn:scenario", schema()).unwrap();
    let index = compiler.compile("urn:scenario", &mut schemas).unwrap();
    schemas.validate(scenario, index).map_err(|error| format!("{error:#}"))
}

fn small() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", SMALL);
    sandbox.write("log.csv", "time\n0\n");
    sandbox
}

/// The names that the readers offer in place of a wrong one.
fn offered(sandbox: &Sandbox, policy: &str, set: &str) -> Vec<String> {
    let stderr = sandbox.sim(&["check", "s.toml", "--policy", policy, "--set", set]).stderr;
    let (_, names) = stderr.split_once("alid here: ").unwrap_or_else(|| panic!("{set}: {stderr}"));
    let mut names: Vec<String> = names.trim().split(", ").map(str::to_owned).collect();
    names.sort();
    names
}

fn keys(table: &Value) -> Vec<String> {
    let mut keys: Vec<String> = table["properties"].as_object().unwrap().keys().cloned().collect();
    keys.sort();
    keys
}

#[test]
fn every_shipped_scenario_is_valid() {
    for entry in std::fs::read_dir(repo("scenarios")).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let scenario = toml::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
            assert_eq!(validate(&scenario), Ok(()), "{}", path.display());
        }
    }
}

#[test]
fn every_policy_has_its_keys_and_valid_defaults() {
    let (sandbox, schema) = (small(), schema());
    let cases = schema["$defs"]["MainPool"]["allOf"].as_array().unwrap();
    for policy in offered(&sandbox, "dotnet", "pool.policy=zzz") {
        let case = cases.iter().find(|case| case["if"]["properties"]["policy"]["const"] == policy);
        assert_eq!(keys(&case.expect(&policy)["then"]), offered(&sandbox, &policy, "pool.zzz=1"));
        sandbox.ok(&["run", "s.toml", "--policy", &policy, "--no-charts", "--out", "out"]);
        assert_eq!(validate(&sandbox.json("out/summary.json")["scenario"]), Ok(()), "{policy}");
    }
}

#[test]
fn each_table_has_the_keys_that_its_reader_offers() {
    let (sandbox, schema) = (small(), schema());
    for (path, pointer) in [
        ("", ""),
        ("machine.", "/properties/machine"),
        ("shutdown.", "/properties/shutdown"),
        ("variant.0.", "/properties/variant/items"),
        ("workload.0.", "/properties/workload/items"),
        ("workload.0.retry.", "/properties/workload/items/properties/retry"),
        ("workload.0.arrivals.", "/$defs/Arrivals/allOf/4/then"),
        ("workload.0.steps.0.steps.0.slow.", "/$defs/Step/anyOf/0/properties/slow/anyOf/0"),
    ] {
        let offered = offered(&sandbox, "dotnet", &format!("{path}zzz=1"));
        assert_eq!(keys(schema.pointer(pointer).unwrap()), offered, "{path}");
    }
}

#[test]
fn the_schema_and_the_readers_agree_on_right_and_wrong() {
    let sandbox = small();
    let further = |more: &str| format!("{{ b = {{ policy = 'java', {more} }} }}");
    for (key, value, is_valid) in [
        ("duraton", "'1s'", false),
        ("duration", "'5'", false),
        ("duration", "'1.5 m'", true),
        ("pool", "{ threads = 4 }", false),
        ("pool", "{ policy = 'fixed', threads = 'cores+1' }", true),
        ("pool", "{ policy = 'fixed', threads = '2 x cores + 1' }", true),
        ("pool", "{ policy = 'fixed', threads = 'cores+2' }", false),
        ("pool", "{ machine = { cores = 2 } }", false),
        ("machine", "{ cores = 0 }", false),
        ("pools", &further("machine = { cores = 2 }, queue = { kind = 'lifo' }"), true),
        ("pools", &further("version = 8"), false),
        ("limiter", "{ kind = 'fixed', limit = 3, queue = 1 }", true),
        ("limiter", "{ kind = 'fixed' }", false),
        ("queue", "{ kind = 'stack' }", false),
    ] {
        let toml = format!("{key} = {value}\n{SMALL}");
        sandbox.write("s.toml", &toml);
        let accepted = sandbox.sim(&["check", "s.toml"]).code == Some(0);
        let conforms = validate(&toml::from_str(&toml).unwrap()).is_ok();
        assert_eq!((accepted, conforms), (is_valid, is_valid), "{key} = {value}");
    }
}
