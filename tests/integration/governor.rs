//! The governor, as modelled and as the real file.

use std::process::Command;

use threadpool_sim::{Run, simulate};

use crate::compare::{sandbox, words};
use crate::conformance::column;
use crate::support::{Finished, Sandbox, median, model, repo, runs, shipped};

fn service(governor: &str, arrivals: &str, step: &str) -> String {
    format!(
        "duration = '60s'\nmachine.cores = 2\npool = {{ policy = 'dotnet', hill_climbing = false, {governor} }}\n\
         [[workload]]\narrivals = {{ {arrivals} }}\nsteps = [{{ {step} }}]"
    )
}

const STARVES: (&str, &str) = ("kind = 'burst', count = 40", "block = '20s'");
const NEEDS_NO_THREADS: [(&str, &str); 2] = [
    ("kind = 'poisson', rate = 100", "block = '2ms'"),
    ("kind = 'closed', users = 50", "cpu = '20ms'"),
];

fn run(governor: &str, (arrivals, step): (&str, &str)) -> Run {
    simulate(&model(&service(governor, arrivals, step)), 1).unwrap()
}

#[test]
fn it_cuts_the_p99_of_a_starving_server_fivefold() {
    let path = "tests/data/servers/kestrel-block-open/scenario.toml";
    let [without, with] =
        ["false", "true"].map(|on| runs(&shipped(path, &[("pool.governor", on)]), 5));
    let p99 = |run: &Run| run.summary.totals.latency_p99_s.unwrap();
    assert!(5.0 * median(&with, p99) < median(&without, p99));
    assert!(with.iter().all(|run| run.summary.peak_threads < 150));
}

#[test]
fn it_adds_nothing_to_a_healthy_or_a_computing_service() {
    for load in NEEDS_NO_THREADS {
        assert_eq!(run("governor = true", load).summary.peak_threads, 2, "{load:?}");
    }
}

#[test]
fn it_keeps_to_its_ceiling_and_lowers_the_minimum_afterwards() {
    let minimum = |run: &Run, second: usize| run.series("minimum").unwrap()[second].unwrap();
    assert_eq!(minimum(&run("governor = true, governor_ceiling = 10", STARVES), 3), 10.0);
    let free = run("governor = true", STARVES);
    assert!(minimum(&free, 5) >= 40.0 && minimum(&free, 59) == 2.0);
    let sandbox = sandbox(&service("governor_ceiling = 10", STARVES.0, STARVES.1));
    sandbox.refused(&words("run s.toml"), &["governor = true"]);
}

#[test]
#[ignore = "needs the .NET 10 SDK"]
fn the_real_file_feeds_a_starving_pool() {
    let sandbox = sandbox(&service("governor = true", STARVES.0, STARVES.1));
    sandbox.ok(&words("real s.toml --backend dotnet --set duration=8s --no-charts --out o"));
    // Starvation alone adds at most two threads a second.
    assert!(sandbox.json("o/real/summary.json")["peak_threads"].as_u64().unwrap() >= 30);
    assert!(column(&sandbox.read("o/real/decisions.csv"), "reason").contains(&"governor"));
}

#[test]
#[ignore = "needs the .NET 10 SDK"]
fn the_real_file_leaves_a_pool_alone_that_has_threads_to_spare() {
    let sandbox = sandbox(&service(
        "governor = true, min_threads = 8",
        "kind = 'closed', users = 4",
        "block = '5ms'",
    ));
    sandbox.ok(&words("real s.toml --backend dotnet --set duration=3s --no-charts --out o"));
    assert!(sandbox.json("o/real/summary.json")["peak_threads"].as_u64().unwrap() <= 8);
}

#[test]
#[ignore = "needs the .NET 10 SDK"]
fn the_real_file_says_when_the_minimum_is_locked() {
    let sandbox = Sandbox::new();
    std::fs::copy(repo("governor/ThreadPoolGovernor.cs"), sandbox.path("Governor.cs")).unwrap();
    sandbox.write(
        "Program.cs",
        // A log that throws does no harm, and a minimum that other code sets outlasts the governor.
        "using System; using System.Threading;
         new ThreadPoolGovernor(ceiling: 0, log: _ => throw new Exception()).Dispose();
         using (var one = new ThreadPoolGovernor()) { Console.Write(one.IsLocked); ThreadPool.SetMinThreads(300, 1); }
         ThreadPool.GetMinThreads(out int minimum, out _);
         Console.Write($\" {minimum}\");",
    );
    sandbox.write(
        "nuget.config",
        "<configuration><packageSources><clear/></packageSources></configuration>",
    );
    sandbox.write(
        "app.csproj",
        "<Project Sdk='Microsoft.NET.Sdk'><PropertyGroup><OutputType>Exe</OutputType><UseAppHost>false</UseAppHost>\
         <TargetFramework>net10.0</TargetFramework><TreatWarningsAsErrors>true</TreatWarningsAsErrors></PropertyGroup></Project>",
    );
    let dotnet = |line: &str, variables: &[(&str, &str)]| -> Finished {
        let root = std::env::var_os("DOTNET_ROOT").unwrap_or_default();
        let mut command = Command::new(std::path::Path::new(&root).join("dotnet"));
        command
            .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
            .env("DOTNET_CLI_TELEMETRY_OPTOUT", "1");
        command.args(words(line)).envs(variables.iter().copied()).current_dir(sandbox.path(""));
        command.output().unwrap().into()
    };
    let built = dotnet("build --disable-build-servers -o out", &[]);
    assert_eq!(built.code, Some(0), "{built:?}");
    let free = dotnet("out/app.dll", &[]);
    assert_eq!((&*free.stdout, &*free.stderr), ("False 300", ""));
    let locked = dotnet("out/app.dll", &[("DOTNET_ThreadPool_ForceMinWorkerThreads", "8")]);
    assert!(
        locked.stdout == "True 8" && locked.stderr.contains("locked the pool's minimum"),
        "{locked:?}"
    );
}
