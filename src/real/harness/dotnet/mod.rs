//! The .NET runtime's own `ThreadPool`.

mod install;
mod settings;

use std::process::Command;

use super::{Growth, Harness, folder_with};
use crate::metrics::Reason;
use crate::real::{Options, cores};
use crate::{Error, Model, Result};
use install::Install;

pub fn prepare(model: &Model, options: Options) -> Result<Harness> {
    super::check(model, options, "dotnet", &["dotnet"])?;
    let (pool, cores) = (&model.resolved["pool"], model.scenario.machine.cores);
    let version = pool["version"].as_u64().unwrap_or_default();
    let (variables, properties) = (settings::variables(pool)?, settings::properties(pool)?);
    if version == 5 && !cores::can_match(cores) {
        return Err(Error::input(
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
    let min_threads = settings::min_threads(pool) as u32;
    Ok(Harness {
        runtime: format!(".NET {}", install.version),
        command,
        growth: Growth { min_threads, beyond: Reason::Demand, first_goal: Some(min_threads) },
        _folder: folder,
    })
}
