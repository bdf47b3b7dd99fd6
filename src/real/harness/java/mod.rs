//! The JDK's own `ThreadPoolExecutor` and `ForkJoinPool`.

use std::process::Command;

use super::{Growth, Harness, folder_with, lacks, output_of, program, wrong_policy};
use crate::diagnostic::Result;
use crate::policy;
use crate::real::Options;
use crate::scenario::Wait;
use crate::workload::Op;
use crate::{Diagnostic, Model};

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
    let Some(policy::Harness::Jvm { properties, min_threads, grows_by }) =
        model.main_pool().config.harness()
    else {
        return Err(wrong_policy(model, "java", "java"));
    };
    super::check(model, options, "java")?;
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
            Diagnostic::failed(format!("{} is not a recent JDK", java.display())).with_help(INSTALL)
        })?;

    let folder = folder_with(&[SOURCE])?;
    let mut command = Command::new(java);
    // The parallel collectors and the optimising compiler would compete with the pool for cores.
    command.args(["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]);
    command.args(properties.iter().map(|(key, value)| format!("-Dpool.{key}={value}")));
    command.arg(folder.path().join(SOURCE.0));
    Ok(Harness {
        runtime: format!("Java {version}"),
        command,
        growth: Growth { min_threads, beyond: grows_by, first_goal: None },
        _folder: folder,
    })
}
