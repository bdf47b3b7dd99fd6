//! The examples in the README, the manual and the scenarios' comments all run.

use std::path::PathBuf;

use crate::support::{Sandbox, model, repo};

fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let paths = std::fs::read_dir(repo(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|found| found == extension)).collect()
}

fn pages() -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| (path.clone(), std::fs::read_to_string(path).unwrap());
    let pages = [files("docs", "md"), files("maintainers", "md"), vec![repo("README.md")]];
    pages.concat().into_iter().map(read).collect()
}

/// The fenced blocks that are marked with exactly this language.
fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    let fenced = page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n'));
    fenced.filter(move |(marked, _)| marked.trim() == language).map(|(_, content)| content)
}

/// Runs the `sim` commands in order, beside a copy of the files that they name. Returns what each printed.
fn run_commands<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<String> {
    let sandbox = Sandbox::new();
    for folder in ["scenarios", "scenarios/outage", "tests/data/published"] {
        std::fs::create_dir_all(sandbox.path(folder)).unwrap();
        for entry in std::fs::read_dir(repo(folder)).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                std::fs::copy(entry.path(), sandbox.path(folder).join(entry.file_name())).unwrap();
            }
        }
    }
    let arguments =
        |line: &'a str| line.strip_prefix("sim ").or(line.strip_prefix("cargo run --release -- "));
    let run = |arguments| {
        let words = shlex::split(arguments).unwrap();
        sandbox.ok(&words.iter().map(String::as_str).collect::<Vec<_>>())
    };
    lines.filter_map(arguments).map(run).collect()
}

#[test]
fn the_manuals_commands_run() {
    let run =
        |(_, page): &(PathBuf, String)| run_commands(blocks(page, "sh").flat_map(str::lines)).len();
    assert!(pages().iter().map(run).sum::<usize>() >= 20);
}

#[test]
fn the_incident_goes_from_evidence_to_a_line_to_paste() {
    let page = std::fs::read_to_string(repo("docs/incident.md")).unwrap();
    let printed = run_commands(blocks(&page, "sh").flat_map(str::lines)).concat();
    assert!(
        printed.contains("The draft repeats") && printed.contains("The limit is the pool"),
        "{printed}"
    );
    // In truth, the peak keeps 14 threads busy.
    let pasted = printed.split("SetMinThreads(").nth(1).and_then(|rest| rest.split(',').next());
    assert!((17..=42).contains(&pasted.unwrap().parse::<u32>().unwrap()), "{printed}");
}

#[test]
fn the_readmes_first_command_prints_its_answer() {
    let page = std::fs::read_to_string(repo("README.md")).unwrap();
    let in_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let printed = run_commands(blocks(&page, "sh").take(1).flat_map(str::lines)).concat();
    let answer = blocks(&page, "text").next().unwrap();
    let is_printed = |part| in_one_line(&printed).contains(&in_one_line(part));
    assert!(answer.split("...").all(is_printed), "{printed}");
}

#[test]
fn the_commands_in_the_scenarios_comments_run() {
    let texts: Vec<String> = files("scenarios", "toml")
        .iter()
        .map(|path| std::fs::read_to_string(path).unwrap())
        .collect();
    let commands =
        texts.iter().flat_map(|text| text.lines()).filter_map(|line| line.strip_prefix("#   "));
    assert!(run_commands(commands.filter(|command| !command.contains("--backend"))).len() >= 8);
}

#[test]
fn the_manuals_scenarios_run() {
    let pages = pages();
    let scenarios: Vec<&str> = pages.iter().flat_map(|(_, page)| blocks(page, "toml")).collect();
    assert!(!scenarios.is_empty());
    for toml in scenarios {
        assert!(threadpool_sim::simulate(&model(toml), 1).unwrap().summary.totals.completed > 0);
    }
}

#[test]
fn the_manuals_rust_is_that_of_the_example() {
    let example = std::fs::read_to_string(repo("examples/doubling.rs")).unwrap();
    let pages = pages();
    let excerpts: Vec<&str> = pages.iter().flat_map(|(_, page)| blocks(page, "rust")).collect();
    assert_eq!(excerpts.iter().filter(|excerpt| example.contains(**excerpt)).count(), 2);
}

/// As GitHub makes it.
fn anchor(heading: &str) -> String {
    let is_kept = |c: &char| c.is_alphanumeric() || " -_".contains(*c);
    String::from_iter(heading.trim().to_lowercase().chars().filter(is_kept)).replace(' ', "-")
}

#[test]
fn the_manuals_links_lead_somewhere() {
    for (path, page) in pages() {
        let targets = page.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for target in targets.filter(|target| !target.starts_with("http")) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let is_it =
                |line: &str| line.starts_with('#') && anchor(line.trim_matches('#')) == heading;
            let has_heading = || std::fs::read_to_string(&file).unwrap().lines().any(is_it);
            assert!(
                file.exists() && (heading.is_empty() || has_heading()),
                "{path:?} links to {target}"
            );
        }
    }
}

#[test]
fn the_manual_stays_short() {
    let words = |path: &PathBuf| std::fs::read_to_string(path).unwrap().split_whitespace().count();
    let manual = files("docs", "md");
    assert!(manual.len() <= 15 && manual.iter().map(words).sum::<usize>() <= 20_000);
}
