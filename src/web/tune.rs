//! `sim tune`, in the page.

use std::sync::atomic::{AtomicU64, Ordering};

use serde_json::{Value, json};

use super::{all_prose, prose, read};
use crate::Model;
use crate::diagnostic::Result;
use crate::metrics::Limit;
use crate::policy::Policies;
use crate::present::explanation::usual_target;
use crate::present::format::{plain, shell_command};
use crate::scenario::PoolId;
use crate::study::{Options, SANE_THREADS, TunePlan};

/// A search for replicas goes up to this many times as many as there are.
const MOST_GROWTH: u32 = 16;

/// The targets to begin with, and the keys that can be tuned. Each has the limit that it would lift, and its
/// values as for `--vary`.
pub fn choices(model: &Model) -> Value {
    let scenario = &model.scenario;
    let choice = |key: String, limit: Limit, most: u32| json!({ "key": plain(&key), "limit": model.limit_key(limit), "vary": format!("{key}=1..{most}") });
    let pools = scenario.pool_ids().filter(|pool| scenario.uses(*pool));
    let threads = pools.filter_map(|pool| {
        let most = model.pool(pool).config.knob()?.most.min(SANE_THREADS);
        let mut choice = choice(model.size_key(Limit::Pool(pool))?, Limit::Pool(pool), most);
        choice["isUsual"] = json!(pool == PoolId::MAIN);
        Some(choice)
    });
    let resources = scenario.resources.iter().enumerate().filter(|(_, own)| !own.is_lock());
    let permits = resources.map(|(index, _)| Limit::Resource(index));
    let permits =
        permits.filter_map(|limit| Some(choice(model.size_key(limit)?, limit, SANE_THREADS)));
    let replicas = scenario.machine_owners().filter(|pool| scenario.uses(*pool)).map(|pool| {
        let most = (MOST_GROWTH * scenario.replicas_of(pool)).min(crate::limits::REPLICAS);
        choice(scenario.key_beside(pool, "fleet.replicas"), Limit::Cores(pool), most)
    });
    let stated: Vec<String> = scenario.targets.iter().map(|(text, _)| text.clone()).collect();
    json!({
        "targets": if stated.is_empty() { Vec::from_iter(usual_target(model)) } else { stated },
        "keys": threads.chain(permits).chain(replicas).collect::<Value>(),
    })
}

/// `progress` is told how many runs have ended, and about how many there will be.
pub fn tune(
    file: &str,
    text: &str,
    targets: &[String],
    vary: &[String],
    progress: impl Fn(u64, u64) + Sync,
) -> Result<Value> {
    let plan = TunePlan::new(
        &read(file, text)?,
        targets,
        vary,
        &Options::default(),
        &Policies::builtin(),
    )?;
    let (done, expected, warnings) =
        (AtomicU64::new(0), plan.expected_runs(), plan.warnings.clone());
    let tuning = plan.run(&|| progress(done.fetch_add(1, Ordering::Relaxed) + 1, expected))?;
    let flags =
        targets.iter().map(|one| ["--target", one]).chain(vary.iter().map(|one| ["--vary", one]));
    let command: Vec<&str> = ["sim", "tune", file].into_iter().chain(flags.flatten()).collect();
    Ok(json!({
        "headline": prose(&tuning.headline()),
        "sentences": all_prose(&tuning.sentences()),
        "warnings": all_prose(&warnings),
        "sets": tuning.recommended().unwrap_or_default(),
        "lines": tuning.lines_to_paste(),
        "command": shell_command(&command),
    }))
}
