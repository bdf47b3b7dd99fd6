//! The `[pool]` table, in the runtime's own terms.

use std::ffi::OsStr;

use serde_json::{Value, json};

use crate::Diagnostic;
use crate::Time;
use crate::diagnostic::Result;
use crate::policy::dotnet::Config;
use crate::real::harness::lacks;

const DEFAULT_IDLE_TIMEOUT: Time = Time::from_secs(20);
const PERCENT: f64 = 100.0;

/// The settings that every version reads from its environment, in hexadecimal.
pub fn variables(pool: &Config) -> Result<Vec<(String, String)>> {
    let mut knobs = vec![
        ("ThreadPool_ForceMaxWorkerThreads".to_owned(), pool.max_threads.into()),
        ("HillClimbing_Disable".to_owned(), u64::from(!pool.hill_climbing)),
    ];
    // That would lock the minimum against the governor, so the harness then sets it by a call.
    if pool.governor_ceiling.is_none() {
        knobs.push(("ThreadPool_ForceMinWorkerThreads".to_owned(), pool.min_threads.into()));
    }
    let c = &pool.climbing;
    // Each key, its value, its knob, and the knob's units in one.
    for (key, value, knob, units) in [
        ("wave_period", c.wave_period as f64, "WavePeriod", 1.0),
        ("wave_history_size", (c.history / c.wave_period) as f64, "WaveHistorySize", 1.0),
        ("max_wave_magnitude", c.max_wave_magnitude, "MaxWaveMagnitude", 1.0),
        (
            "wave_magnitude_multiplier",
            c.wave_magnitude_multiplier,
            "WaveMagnitudeMultiplier",
            PERCENT,
        ),
        ("bias", c.bias, "Bias", PERCENT),
        ("target_signal_to_noise", c.target_signal_to_noise, "TargetSignalToNoiseRatio", PERCENT),
        ("max_change_per_second", c.max_change_per_second, "MaxChangePerSecond", 1.0),
        ("max_change_per_sample", c.max_change_per_sample, "MaxChangePerSample", 1.0),
        ("error_smoothing", c.error_smoothing, "ErrorSmoothingFactor", PERCENT),
        ("gain_exponent", c.gain_exponent, "GainExponent", PERCENT),
        ("max_sample_error", c.max_sample_error, "MaxSampleErrorPercent", PERCENT),
    ] {
        let value = whole(&format!("climbing.{key}"), value * units, &(1.0 / units).to_string())?;
        knobs.push((format!("HillClimbing_{knob}"), value));
    }
    for (end, interval, knob) in [("low", c.interval_low, "Low"), ("high", c.interval_high, "High")]
    {
        let interval = millis(&format!("climbing.sample_interval_{end}"), interval)?;
        knobs.push((format!("HillClimbing_SampleInterval{knob}"), interval));
    }
    let in_hex = |(knob, value)| (format!("COMPlus_{knob}"), format!("{value:x}"));
    Ok(knobs.into_iter().map(in_hex).collect())
}

/// The `configProperties` of `runtimeconfig.json`.
pub fn properties(pool: &Config) -> Result<Value> {
    if pool.version < 6 && pool.idle_timeout != DEFAULT_IDLE_TIMEOUT {
        return Err(lacks("dotnet", "`pool.idle_timeout`", "in .NET 5 it is fixed at 20s"));
    }
    let blocking = &pool.blocking;
    Ok(json!({
        "Harness.Governor": pool.governor_ceiling.map_or(String::new(), |ceiling| format!("{} {ceiling}", pool.min_threads)),
        "System.Globalization.Invariant": true,
        // Recompiling hot code would compete with the pool for the cores.
        "System.Runtime.TieredCompilation": false,
        "System.Threading.ThreadPool.ThreadTimeoutMs": millis("idle_timeout", pool.idle_timeout)?,
        "System.Threading.ThreadPool.Blocking.CooperativeBlocking": pool.cooperative_blocking,
        "System.Threading.ThreadPool.Blocking.ThreadsToAddWithoutDelay_ProcCountFactor":
            blocking.threads_without_delay_per_core,
        "System.Threading.ThreadPool.Blocking.ThreadsPerDelayStep_ProcCountFactor":
            blocking.threads_per_delay_step_per_core,
        "System.Threading.ThreadPool.Blocking.MaxDelayMs":
            millis("blocking.max_delay", blocking.max_delay)?,
        "System.Threading.ThreadPool.Blocking.DelayStepMs":
            millis("blocking.delay_step", blocking.delay_step)?,
    }))
}

/// Whether a variable of the user's own environment would win over the scenario.
pub fn would_override(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy().to_lowercase();
    let knob = name.strip_prefix("dotnet_").or(name.strip_prefix("complus_")).unwrap_or_default();
    knob.starts_with("threadpool_") || knob.starts_with("hillclimbing_")
}

fn millis(key: &str, time: Time) -> Result<u64> {
    whole(key, time.as_nanos() as f64 / 1e6, "1ms, up to 24 days")
}

/// The runtime's knobs are 32-bit integers.
fn whole(key: &str, value: f64, step: &str) -> Result<u64> {
    if (value - value.round()).abs() < 1e-6 && value <= f64::from(i32::MAX) {
        return Ok(value.round() as u64);
    }
    Err(Diagnostic::input(
        format!("--backend dotnet cannot honour `pool.{key}`: .NET sets it in steps of {step}"),
        "round it, or use --backend threads",
    ))
}
