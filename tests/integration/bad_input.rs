//! Bad scenarios exit with 2, and the message has the place, the key, the cause and the remedy.

use crate::support::Sandbox;

const BURST: &str = "{ kind = 'burst', count = 2 }";
const BLOCK: &str = "{ block = '1s' }";

/// `top` is line 1, the arrivals are line 3 and the steps line 4.
#[track_caller]
fn refused(top: &str, arrivals: &str, steps: &str, words: &[&str]) {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s.toml",
        format!("{top}\n[[workload]]\narrivals = {arrivals}\nsteps = [{steps}]\n"),
    );
    sandbox.refused(&["run", "s.toml"], words);
}

#[test]
fn mistakes_at_the_top() {
    for (top, words) in [
        ("durration = '1s'", &["unknown key `durration`", "did you mean `duration`"][..]),
        ("duration = 5", &["duration", "no unit"]),
        ("duration = '-5s'", &["duration", "negative"]),
        ("duration = 5s", &["not valid TOML", "quotes"]),
        ("format = 2", &["format", "newer"]),
        ("machine.cores = 0", &["machine.cores", "1 to 4096"]),
        ("machine.starvation_rate = nan", &["machine.starvation_rate", "1 to 2"]),
        ("pool.min_thread = 5", &["did you mean `min_threads`"]),
        ("pool.policy = 'dotnot'", &["did you mean `dotnet`", "tomcat"]),
        (
            "pool = { min_threads = 9, max_threads = 3 }",
            &["min_threads (9) is above max_threads (3)"],
        ),
        ("pool = { policy = 'java', max_threads = 3 }", &["pool.max_threads", "min_threads (8)"]),
        (
            "pool = { policy = 'fixed', min_threads = 3 }",
            &["unknown key `pool.min_threads`", "threads"],
        ),
        ("pool = { policy = 'fixed', threads = 'cores*(1+wait/compute)' }", &["`cpu` step"]),
        ("pool = { version = 5, cooperative_blocking = true }", &[".NET 6"]),
        (
            "pool = { policy = 'java', queue_capacity = 0, on_full = 'discard-oldest' }",
            &["hand-off"],
        ),
        ("resources.db.capacity = 0", &["resources.db.capacity"]),
        (
            "shutdown = { at = '1s', mode = 'now', deadline = '1s' }",
            &["shutdown.deadline", "drain"],
        ),
        ("duration = '1000h'\nsample_interval = '1ms'", &["sample_interval", "limit of 5000000"]),
    ] {
        let place = format!("s.toml:{}:", top.lines().count());
        refused(top, BURST, BLOCK, &[words, &[&place]].concat());
    }
}

#[test]
fn mistakes_in_arrivals() {
    for (arrivals, words) in [
        ("{ kind = 'poisson', rate = 5 }", &["could never end", "until"][..]),
        ("{ kind = 'poisson', rate = -5, until = '1s' }", &["arrivals.rate"]),
        ("{ kind = 'poisson', rate = nan, until = '1s' }", &["arrivals.rate"]),
        ("{ kind = 'poisson', rat = 5, until = '1s' }", &["did you mean `rate`"]),
        ("{ kind = 'steady', rate = 5, start = '2s', until = '1s' }", &["not after `start`"]),
        ("{ kind = 'burst', count = 9_000_000_000 }", &["arrivals.count", "16000000"]),
        ("{ kind = 'burst', count = 2, times = 2 }", &["every", "missing"]),
        (
            "{ kind = 'steady', rate = 1, until = '9s', changes = [{ at = '5s', rate = 2 }, { at = '1s', rate = 3 }] }",
            &["changes.1.at", "in order"],
        ),
    ] {
        refused("", arrivals, BLOCK, &[words, &["s.toml:3:"]].concat());
    }
    refused(
        "duration = '1s'",
        "{ kind = 'closed', users = 1 }",
        "{ cpu = '0s' }",
        &["s.toml:3:", "takes no time"],
    );
    let forks = "{ fork = 1000, steps = [{ block = '1s' }] }";
    refused("", "{ kind = 'burst', count = 99_000 }", forks, &["s.toml:4:", "live at once"]);
    refused("", BURST, "{ block = '8000h' }", &["sample_interval", "timeline"]);
    refused(
        "duration = '1h'",
        "{ kind = 'poisson', rate = 1e9 }",
        BLOCK,
        &["limit of 1000000000", "rate"],
    );
}

#[test]
fn mistakes_in_steps() {
    let nested = |depth, fork| {
        (0..depth)
            .fold(BLOCK.to_owned(), |inner, _| format!("{{ fork = {fork}, steps = [{inner}] }}"))
    };
    for (steps, words) in [
        ("", &["steps", "empty"][..]),
        ("{ blok = '1s' }", &["did you mean `block`"]),
        ("{ block = '1s', cpu = '1s' }", &["two steps"]),
        ("{ block = { dist = 'uniform', min = '2s', max = '1s' } }", &["block.min", "above max"]),
        ("{ block = { dist = 'lognormal', median = '2s', p99 = '1s' } }", &["block.p99", "below"]),
        (
            "{ hold = 'db', steps = [{ block = '1s' }] }",
            &["unknown resource \"db\"", "[resources]"],
        ),
        (&nested(17, 1), &["limit of 16"]),
        (&nested(500, 1), &["16 deep"]),
        (&nested(4, 100), &["limit of 1000000", "multiply"]),
    ] {
        refused("", BURST, steps, &[words, &["s.toml:4:"]].concat());
    }
}

#[test]
fn mistakes_around_the_file() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.toml", "");
    sandbox.write("huge.toml", "#".repeat(2 << 20));
    sandbox.write(
        "s.toml",
        format!("[[workload]]\nname = 'api'\narrivals = {BURST}\nsteps = [{BLOCK}]"),
    );
    sandbox.refused(&["run", "empty.toml"], &["empty.toml", "[[workload]]"]);
    sandbox.refused(&["run", "huge.toml"], &["huge.toml", "1 MiB"]);
    sandbox.refused(&["run", "missing.toml"], &["cannot read missing.toml"]);
    sandbox.refused(&["run", "s.toml", "--set", "pool.min_threads"], &["KEY=VALUE"]);
    sandbox
        .refused(&["run", "s.toml", "--set", "workload.apj.priority=1"], &["did you mean `api`"]);
    sandbox.refused(
        &["run", "s.toml", "--set", "workload.api.steps.0.block=5"],
        &["--set", "no unit"],
    );
    sandbox.refused(
        &["run", "s.toml", "--policy", "java:version=8"],
        &["--policy java:version=8", "pool.version"],
    );
    sandbox
        .refused(&["run", "s.toml", "--out", "s.toml/below"], &["cannot write results", "--out"]);
}
