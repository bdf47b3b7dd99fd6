//! Getting started: no file at all, `sim new`, `sim check` and completions.

use crate::support::{Sandbox, repo};

#[test]
fn flags_alone_run_what_new_writes() {
    let sandbox = Sandbox::new();
    let flags = ["--cores", "2", "--burst", "6", "--block", "1s", "--policy", "fixed:threads=3"];
    assert!(sandbox.ok(&[&["run", "--out", "a"], &flags[..]].concat()).contains("All 6 tasks"));
    assert!(sandbox.path("a/timeline.png").exists());
    let finish = sandbox.json("a/summary.json")["last_finish_s"].as_f64().unwrap();
    assert!((finish - 2.0).abs() < 0.05, "two rounds of three, not {finish}");
    sandbox.ok(&[&["new"], &flags[..]].concat());
    sandbox.ok(&["run", "scenario.toml", "--out", "b", "--no-charts"]);
    assert_eq!(sandbox.read("a/timeline.csv"), sandbox.read("b/timeline.csv"));
}

#[test]
fn half_a_description_names_what_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.refused(&["run"], &["--rate"]);
    sandbox.refused(&["run", "--rate", "5"], &["--block"]);
    sandbox.refused(&["run", "--rate", "5", "--block", "5"], &["no unit"]);
    sandbox.refused(&["run", "s.toml", "--cores", "4"], &["--set"]);
    sandbox.refused(&["new", "brust"], &["did you mean `burst`"]);
}

#[test]
fn every_example_works_outside_the_checkout() {
    let sandbox = Sandbox::new();
    for entry in std::fs::read_dir(repo("scenarios")).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        if let Some(name) = file.strip_suffix(".toml") {
            sandbox.ok(&["new", name]);
            assert!(sandbox.ok(&["check", &file]).contains("is valid"));
        }
    }
}

#[test]
fn new_keeps_an_edited_file() {
    let sandbox = Sandbox::new();
    sandbox.write("long.toml", "mine");
    sandbox.refused(&["new", "long"], &["exists", "--force"]);
    assert_eq!(sandbox.read("long.toml"), "mine");
}

#[test]
fn check_applies_littles_law() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["new", "--cores", "4", "--rate", "100", "--cpu", "50ms", "--block", "150ms"]);
    let report = sandbox.ok(&["check", "scenario.toml"]);
    for fact in ["6,000 tasks", "125% of the cores", "wants 20 threads"] {
        assert!(report.contains(fact), "{report}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(Sandbox::new().ok(&["completions", shell]).contains("observed-shift"));
    }
}
