//! The JDK's own `ThreadPoolExecutor` and `ForkJoinPool`.

use std::process::Command;

use serde_json::Value;

use super::{Growth, Harness, duration, folder_with, lacks, output_of, program};
use crate::metrics::Reason;
use crate::real::Options;
use crate::scenario::Wait;
use crate::workload::Op;
use crate::{Error, Model, Result};

/// JDK 17 launches only a single source file. The first part has the imports and the main class.
const SOURCE: (&str, &str) = (
    "Harness.java",
    concat!(
        include_str!("Harness.java"),
        include_str!("Clock.java"),
        include_str!("Records.java"),
        include_str!("Plan.java"),
        include_str!("Pool.java"),
        include_str!("Jobs.java"),
    ),
);
const OLDEST_JDK: u32 = 17;
const INSTALL: &str = "install a JDK of version 17 or later (a JRE has no compiler), and put \
                       `java` on the PATH or its folder in JAVA_HOME";

pub fn prepare(model: &Model, options: Options) -> Result<Harness> {
    super::check(model, options, "java", &["java", "forkjoin"])?;
    let mut ops = model.programs.iter().flat_map(|program| &program.ops);
    if ops.any(|op| matches!(op, Op::Acquire { wait: Wait::Await, .. })) {
        let what = "a `hold` step with wait = \"await\"";
        return Err(lacks("java", what, "the JDK has no semaphore that frees the thread"));
    }
    let java = program("JAVA_HOME", "bin", "java");
    let modules = output_of(&java, "--list-modules", INSTALL)?;
    let version = modules.lines().find_map(|line| line.strip_prefix("jdk.compiler@"));
    let major = |version: &str| version.split(['.', '-']).next()?.parse::<u32>().ok();
    let version =
        version.filter(|version| major(version) >= Some(OLDEST_JDK)).ok_or_else(|| {
            Error::Failed(format!("{} is not a recent JDK\n  = help: {INSTALL}", java.display()))
        })?;

    let (folder, pool) = (folder_with(&[SOURCE])?, &model.resolved["pool"]);
    let mut command = Command::new(java);
    // The parallel collectors and the optimising compiler would compete with the pool for cores.
    command.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]);
    for (key, value) in pool.as_object().into_iter().flatten() {
        let value = match value {
            _ if key == "idle_timeout" => duration(value).as_nanos().to_string(),
            Value::String(text) => text.clone(),
            _ => value.to_string(),
        };
        command.arg(format!("-Dpool.{key}={value}"));
    }
    command.arg(folder.path().join(SOURCE.0));
    Ok(Harness {
        runtime: format!("Java {version}"),
        command,
        growth: growth(pool),
        _folder: folder,
    })
}

fn growth(pool: &Value) -> Growth {
    let (minimum, beyond) = match (pool.get("parallelism"), pool["queue_capacity"].as_u64()) {
        (Some(parallelism), _) => (parallelism, Reason::Blocking),
        (None, Some(1..)) => (&pool["min_threads"], Reason::QueueFull),
        (None, _) => (&pool["min_threads"], Reason::Demand),
    };
    Growth { min_threads: minimum.as_u64().unwrap_or_default() as u32, beyond, first_goal: None }
}
