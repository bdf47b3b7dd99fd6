//! Who wins a comparison, and who may not.

use crate::compare::{BATCH, sandbox, words};
use crate::conformance::column;

const SHEDDING: &str = "name = 'shedding'\nduration = '10s'\n[[workload]]\n\
    arrivals = { kind = 'steady', rate = 100 }\nsteps = [{ block = '1s' }]";

#[test]
fn one_that_loses_most_of_its_tasks_is_marked_and_is_not_first_even_among_its_like() {
    let sandbox = sandbox(SHEDDING);
    let pool = |threads| format!("--policy java:min_threads={threads},queue_capacity=0");
    let said =
        sandbox.ok(&words(&format!("compare s.toml --runs 2 --out o {} {}", pool(10), pool(30))));
    assert!(said.contains("No contender is first"), "{said}");
    let table = sandbox.read("o/compare.csv");
    assert!(!column(&table, "rank").contains(&"1"));
    // The tasks after the thirtieth are refused, until the first ends.
    for file in ["report.html", "report.md", "compare.svg", "compare.csv"] {
        assert!(sandbox.read(&format!("o/{file}")).contains("of its tasks from 0.3 s"), "{file}");
    }
}

#[test]
fn the_report_leads_with_the_winner_where_it_loses_and_the_noise() {
    let sandbox = sandbox(BATCH);
    sandbox.write("t.toml", BATCH.replace("count = 20", "count = 40"));
    // Twenty threads on one core make the work five times as long.
    let crowded = BATCH
        .replace("block", "cpu")
        .replace("machine = {", "machine = { cores = 1, oversubscription_cost = 0.2,");
    sandbox.write("crowded.toml", crowded);
    let policies = "--policy fixed:threads=1 --policy fixed:threads=40 --policy fixed:threads=20";
    sandbox.ok(&words(&format!("compare s.toml t.toml crowded.toml --runs 3 --out o {policies}")));
    let report = sandbox.read("o/report.md");
    let lead: Vec<&str> = report.lines().filter(|line| line.starts_with("- ")).take(3).collect();
    assert!(
        lead[0].contains("“fixed:threads=40” wins overall: it is first, alone or tied, in 2 of 3"),
        "{report}"
    );
    assert!(
        lead[1].contains("It loses in crowded") && lead[1].contains("fixed:threads=1”"),
        "{report}"
    );
    assert!(
        lead[2].contains("“fixed:threads=20” is within the noise in s and crowded"),
        "{report}"
    );
}
