//! Shards that meet other results, or that have come to harm.

use crate::compare::{BATCH, sandbox, words};
use crate::files::contents;
use crate::support::repo;

const SWEEP: &str = "sweep s.toml --vary pool.threads=1,2,4,5 --runs 2";

#[test]
fn a_shard_keeps_a_whole_result_and_replaces_its_own() {
    let sandbox = sandbox(BATCH);
    sandbox.ok(&words(&format!("{SWEEP} --out o")));
    let whole = contents(&sandbox, "o");
    for shard in ["1/2", "1/2", "2/2"] {
        sandbox.ok(&words(&format!("{SWEEP} --shard {shard} --out o")));
        let mut now = contents(&sandbox, "o");
        now.retain(|name, _| !name.ends_with(".jsonl"));
        assert!(now == whole, "{shard}");
    }
    sandbox.ok(&words("merge o --no-charts --out merged"));
    assert_eq!(contents(&sandbox, "merged")["sweep.csv"], whole["sweep.csv"]);

    for (values, rows) in [("1,2", 1), ("1,2,3", 2)] {
        sandbox.ok(&words(&format!(
            "sweep s.toml --vary pool.threads={values} --shard 1/2 --out own"
        )));
        assert_eq!(sandbox.read("own/sweep.csv").lines().count(), 1 + rows);
    }
}

#[test]
fn merge_refuses_a_torn_or_strange_row_until_the_shard_runs_again() {
    let sandbox = sandbox(BATCH);
    let shard = |flags: &str| sandbox.ok(&words(&format!("{SWEEP} --shard {flags}")));
    shard("1/2 --out o");
    shard("2/2 --out o");
    shard("1/2 --out other --seed 9");
    let [own, second, other] = ["o/shard-1", "o/shard-2", "other/shard-1"]
        .map(|stem| sandbox.read(&format!("{stem}-of-2.jsonl")));
    let rows = |journal: &str| journal.split_once('\n').unwrap().1.to_owned();
    let header = own.strip_suffix(&rows(&own)).unwrap();
    for (journal, line) in [
        (own[..own.len() - 9].to_owned(), 3),
        (format!("{own}{{\"point\":"), 4),
        (format!("{own}{}", rows(&other)), 4),
        (format!("{own}{other}"), 4),
        (format!("{own}{}", rows(&second)), 4),
        (format!("{header}{}", rows(&other)), 2),
    ] {
        sandbox.write("o/shard-1-of-2.jsonl", journal);
        sandbox.refused(&["merge", "o"], &[&format!("shard-1-of-2.jsonl:{line}:"), "--shard 1/2"]);
        shard("1/2 --out o");
        sandbox.ok(&words("merge o --no-charts"));
    }
}

#[test]
fn a_harmed_shard_of_format_1_is_refused_too() {
    let sandbox = sandbox(BATCH);
    let [first, second] = [1, 2].map(|n| {
        let path = format!("tests/data/format-1/sweep/shard-{n}-of-2/shard-{n}-of-2.jsonl");
        std::fs::read_to_string(repo(&path)).unwrap()
    });
    sandbox.write("shard-2-of-2.jsonl", second);
    let repeated = format!("{first}{}\n", first.lines().last().unwrap());
    for (journal, line) in [(first.replace(",0,0,0\"}}", "\"}}"), 2), (repeated, 5)] {
        sandbox.write("shard-1-of-2.jsonl", journal);
        sandbox.refused(&["merge", "."], &[&format!("shard-1-of-2.jsonl:{line}:")]);
    }
}
