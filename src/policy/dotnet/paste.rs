//! How to give the real runtime a minimum, a maximum or an idle timeout.
//!
//! Upstream: `PortableThreadPool.cs`.

use super::Config;

/// Each end of the pool's range that must be set for `key` to hold, in the order of the calls.
fn ends(config: &Config, key: &str) -> Vec<(&'static str, u32)> {
    let (min, max) = (("Min", config.min_threads), ("Max", config.max_threads));
    match key {
        "min_threads" => vec![min],
        // The runtime refuses a maximum below its minimum, which starts as the processor count.
        "max_threads" if config.max_threads < config.machine.processors() => vec![min, max],
        "max_threads" => vec![max],
        _ => Vec::new(),
    }
}

pub fn lines(config: &Config, key: &str) -> Vec<(&'static str, String)> {
    if key == "idle_timeout" && config.version >= 6 {
        let millis = config.idle_timeout.as_nanos().div_ceil(1_000_000);
        return vec![runtime_config(&format!(
            "\"System.Threading.ThreadPool.ThreadTimeoutMs\": {millis}"
        ))];
    }
    let ends = ends(config, key);
    if ends.is_empty() {
        return Vec::new();
    }
    let each = |between: &str, line: &dyn Fn(&str, u32) -> String| {
        ends.iter().map(|(end, threads)| line(end, *threads)).collect::<Vec<_>>().join(between)
    };
    let project =
        each("", &|end, n| format!("<ThreadPool{end}Threads>{n}</ThreadPool{end}Threads>"));
    let properties =
        each(", ", &|end, n| format!("\"System.Threading.ThreadPool.{end}Threads\": {n}"));
    let code = each(" ", &|end, n| {
        format!(
            "ThreadPool.Get{end}Threads(out _, out var io{end}); ThreadPool.Set{end}Threads({n}, io{end});"
        )
    });
    let prefix = if config.version == 5 { "COMPlus" } else { "DOTNET" };
    let variables =
        each("\n", &|end, n| format!("{prefix}_ThreadPool_Force{end}WorkerThreads=0x{n:X}"));
    vec![
        ("project file", format!("<PropertyGroup>{project}</PropertyGroup>")),
        runtime_config(&properties),
        ("C#", code),
        ("environment (hexadecimal)", variables),
    ]
}

pub fn cautions(config: &Config, key: &str) -> Vec<String> {
    let caution = |(end, _): &(&str, u32)| {
        format!(
            "Use one of the lines below. The environment variable beats both files, and any of the \
             three locks the value against ThreadPool.Set{end}Threads. A build writes \
             runtimeconfig.json anew from the project file."
        )
    };
    ends(config, key).last().map(caution).into_iter().collect()
}

fn runtime_config(properties: &str) -> (&'static str, String) {
    (
        "runtimeconfig.json",
        format!("{{ \"runtimeOptions\": {{ \"configProperties\": {{ {properties} }} }} }}"),
    )
}
