//! A recommended setting, in the words of the real pool.

use crate::{Model, Time};

/// Each place that the setting can go, with its line. `model` has the setting applied.
pub fn lines(model: &Model, settings: &[(&str, &str)]) -> Vec<(&'static str, String)> {
    let (key, value) = settings[0];
    let threads = key.strip_prefix("pool.").and_then(|key| model.resolved["pool"][key].as_u64());
    let mut lines = match (model.policy_name(), key, threads) {
        ("dotnet", "pool.min_threads", Some(threads)) => dotnet(model, "Min", threads),
        ("dotnet", "pool.max_threads", Some(threads)) => dotnet(model, "Max", threads),
        ("java", "pool.min_threads" | "pool.max_threads" | "pool.queue_capacity", _) => {
            vec![("Java", java(&model.resolved["pool"]))]
        }
        ("tomcat", "pool.max_threads", _) => vec![
            ("server.xml", format!("maxThreads=\"{value}\"")),
            ("Spring Boot", format!("server.tomcat.threads.max={value}")),
        ],
        ("forkjoin", "pool.parallelism", _) => {
            vec![(
                "JVM option",
                format!("-Djava.util.concurrent.ForkJoinPool.common.parallelism={value}"),
            )]
        }
        ("tokio", "pool.max_threads", _) => {
            vec![("Rust", format!("Builder::new_multi_thread().max_blocking_threads({value})"))]
        }
        ("fixed", "pool.threads", Some(threads)) => {
            vec![("Java", format!("Executors.newFixedThreadPool({threads})"))]
        }
        _ => Vec::new(),
    };
    let flags: Vec<String> = settings
        .iter()
        .map(|(key, value)| {
            format!("--set {}", crate::report::format::shell_word(&format!("{key}={value}")))
        })
        .collect();
    lines.push(("sim", flags.join(" ")));
    lines
}

/// `end` is `Min` or `Max`.
fn dotnet(model: &Model, end: &str, threads: u64) -> Vec<(&'static str, String)> {
    let prefix = if model.resolved["pool"]["version"] == 5 { "COMPlus" } else { "DOTNET" };
    vec![
        ("runtimeconfig.json", format!("\"System.Threading.ThreadPool.{end}Threads\": {threads}")),
        (
            "C#",
            format!(
                "ThreadPool.Get{end}Threads(out _, out var io); ThreadPool.Set{end}Threads({threads}, io);"
            ),
        ),
        (
            "environment (hexadecimal)",
            format!("{prefix}_ThreadPool_Force{end}WorkerThreads={threads:X}"),
        ),
    ]
}

fn java(pool: &serde_json::Value) -> String {
    let idle = pool["idle_timeout"].as_str().and_then(|text| text.parse::<Time>().ok());
    let queue = match pool["queue_capacity"].as_u64() {
        _ if pool["queue_order"] == "priority" => "PriorityBlockingQueue<>()".to_owned(),
        None => "LinkedBlockingQueue<>()".to_owned(),
        Some(0) => format!("SynchronousQueue<>({})", pool["fair"]),
        Some(capacity) => format!("LinkedBlockingQueue<>({capacity})"),
    };
    let handler = match pool["on_full"].as_str() {
        Some("caller-runs") => ", new ThreadPoolExecutor.CallerRunsPolicy()",
        Some("discard") => ", new ThreadPoolExecutor.DiscardPolicy()",
        Some("discard-oldest") => ", new ThreadPoolExecutor.DiscardOldestPolicy()",
        _ => "",
    };
    format!(
        "new ThreadPoolExecutor({}, {}, {}L, TimeUnit.MILLISECONDS, new {queue}{handler})",
        pool["min_threads"],
        pool["max_threads"],
        idle.unwrap_or_default().as_nanos() / 1_000_000
    )
}
