//! The .NET runtime's own `ThreadPool`.

mod install;
mod settings;

use std::process::Command;

use super::{Growth, Harness, folder_with, wrong_policy};
use crate::diagnostic::Result;
use crate::metrics::Reason;
use crate::policy;
use crate::real::{Options, cores};
use crate::{Diagnostic, Model};
use install::Install;

pub fn prepare(model: &Model, options: Options) -> Result<Harness> {
    let Some(policy::Harness::Dotnet(pool)) = model.main_pool().config.harness() else {
        return Err(wrong_policy(model, "dotnet", "dotnet"));
    };
    super::check(model, options, "dotnet")?;
    let (version, min_threads, cores) = (pool.version, pool.min_threads, pool.machine.cores);
    let (variables, properties) = (settings::variables(pool)?, settings::properties(pool)?);
    if version == 5 && !cores::can_match(cores) {
        return Err(Diagnostic::input(
            format!(".NET 5 cannot be told that it has {cores} cores, as `machine.cores` asks"),
            format!("use --set machine.cores={}, or a later `version`", cores::available()),
        ));
    }
    let install = Install::find(version)?;
    let assembly = install.harness()?;
    let framework = serde_json::json!({ "name": install::FRAMEWORK, "version": install.version });
    let config = serde_json::json!({
        "runtimeOptions": {
            "framework": framework, "rollForward": "Disable", "configProperties": properties,
        }
    });
    let folder = folder_with(&[("runtimeconfig.json", &config.to_string())])?;

    let mut command = Command::new(&install.program);
    command.arg("exec").arg("--runtimeconfig").arg(folder.path().join("runtimeconfig.json"));
    command.arg(assembly).arg(cores.to_string());
    for (name, _) in std::env::vars_os().filter(|(name, _)| settings::would_override(name)) {
        command.env_remove(name);
    }
    command.envs(variables).env("DOTNET_PROCESSOR_COUNT", cores.to_string());
    if version == 5 {
        cores::confine(cores)?;
    }
    Ok(Harness {
        runtime: format!(".NET {}", install.version),
        command,
        growth: Growth { min_threads, beyond: Reason::Demand, first_goal: Some(min_threads) },
        _folder: folder,
    })
}
