//! Users' text, and what reports and the terminal make of it.

use crate::compare::{BATCH, sandbox, words};
use crate::files::contents;

#[test]
fn no_control_character_reaches_a_file_or_the_terminal() {
    let name = r#""a\u001b[2J\u009b\u202e\u2066\u200fz""#;
    let workload = BATCH.replace("\"batch\"", name);
    let sandbox = sandbox(&format!(
        "name = {name}\ndescription = {name}\n{workload}[[variant]]\nname = {name}"
    ));
    let mut texts = Vec::new();
    for line in [
        "check s.toml",
        "run s.toml --tasks",
        "compare s.toml --runs 1",
        "run s.toml --set workload.b.x=1",
    ] {
        let finished = sandbox.sim(&words(line));
        texts.extend([finished.stdout, finished.stderr]);
    }
    let folder = "results/a__2J____z";
    let files = [folder, &format!("{folder}/compare")].map(|folder| contents(&sandbox, folder));
    assert!(files[1].contains_key("report.html"));
    texts.extend(files.into_iter().flatten().flat_map(|(_, bytes)| String::from_utf8(bytes)));
    for text in texts {
        assert!(
            !text.contains(['\u{1b}', '\u{9b}', '\u{202e}', '\u{2066}', '\u{200f}']),
            "{text:?}"
        );
    }
    let stored = sandbox.json(&format!("{folder}/summary.json"));
    assert_eq!(
        stored["scenario"]["name"].to_string(),
        serde_json::from_str::<serde_json::Value>(name).unwrap().to_string()
    );
}

#[test]
fn no_folder_has_the_name_of_a_windows_device() {
    let sandbox = sandbox(BATCH);
    for name in ["CON", "nul.txt", "Lpt1", "console"] {
        sandbox.ok(&words(&format!("run s.toml --no-charts --set name={name}")));
    }
    let folders: Vec<String> = contents(&sandbox, "results").into_keys().collect();
    assert_eq!(folders, ["_CON", "_Lpt1", "_nul.txt", "console"]);
}

#[test]
fn a_report_keeps_its_description_as_text_and_its_command_works() {
    let sandbox = sandbox(BATCH);
    sandbox.write("-x y.toml", format!("description = '1. x'\n{BATCH}"));
    sandbox.ok(&[
        &words("compare --policy fixed:threads=4 --runs 1 --out a --")[..],
        &["-x y.toml"],
    ]
    .concat());
    let report = sandbox.read("a/report.md");
    assert!(report.contains("\n1\\. x\n"), "{report}");
    let pasted = shlex::split(report.lines().last().unwrap()).unwrap();
    let pasted: Vec<&str> = pasted[1..].iter().map(String::as_str).chain(["--out", "b"]).collect();
    sandbox.ok(&pasted);
    assert_eq!(sandbox.read("b/report.md"), report);
}

#[test]
fn a_comparison_warns_once_of_unreadable_rows_and_so_do_its_reports() {
    let sandbox = sandbox(&BATCH.replace("\"burst\", count = 20", "'trace', file = 'log.csv'"));
    let row = |n: u32| if n < 10 { format!("{n}\n") } else { "broken\n".to_owned() };
    sandbox.write("log.csv", format!("time_s\n{}", (0..60).map(row).collect::<String>()));
    let stderr = sandbox.sim(&words("compare s.toml --runs 1 --out .")).stderr;
    for text in [stderr, sandbox.read("report.md"), sandbox.read("report.html")] {
        assert_eq!(text.matches("50 of 60").count(), 1, "{text}");
    }
}
