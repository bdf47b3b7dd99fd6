//! The `[pool]` table, in the runtime's own terms.

use std::ffi::OsStr;

use serde_json::{Value, json};

use crate::Time;
use crate::real::harness::{duration, lacks};
use crate::{Error, Result};

/// Each key of `[pool.climbing]` that is a number, its knob, and the knob's units in one.
const CLIMBING: [(&str, &str, f64); 11] = [
    ("wave_period", "WavePeriod", 1.0),
    ("wave_history_size", "WaveHistorySize", 1.0),
    ("max_wave_magnitude", "MaxWaveMagnitude", 1.0),
    ("wave_magnitude_multiplier", "WaveMagnitudeMultiplier", 100.0),
    ("bias", "Bias", 100.0),
    ("target_signal_to_noise", "TargetSignalToNoiseRatio", 100.0),
    ("max_change_per_second", "MaxChangePerSecond", 1.0),
    ("max_change_per_sample", "MaxChangePerSample", 1.0),
    ("error_smoothing", "ErrorSmoothingFactor", 100.0),
    ("gain_exponent", "GainExponent", 100.0),
    ("max_sample_error", "MaxSampleErrorPercent", 100.0),
];
const DEFAULT_IDLE_TIMEOUT: Time = Time::from_secs(20);
const MOST_THREADS: u64 = 32767;

pub fn min_threads(pool: &Value) -> u64 {
    pool["min_threads"].as_u64().unwrap_or_default().max(1)
}

/// The settings that every version reads from its environment, in hexadecimal.
pub fn variables(pool: &Value) -> Result<Vec<(String, String)>> {
    let max_threads = pool["max_threads"].as_u64().unwrap_or_default().min(MOST_THREADS);
    let mut knobs = vec![
        ("ThreadPool_ForceMinWorkerThreads".to_owned(), min_threads(pool)),
        ("ThreadPool_ForceMaxWorkerThreads".to_owned(), max_threads),
        ("HillClimbing_Disable".to_owned(), u64::from(pool["hill_climbing"] == false)),
    ];
    for (key, knob, units) in CLIMBING {
        let value = pool["climbing"][key].as_f64().unwrap_or_default();
        let value = whole(&format!("climbing.{key}"), value * units, &(1.0 / units).to_string())?;
        knobs.push((format!("HillClimbing_{knob}"), value));
    }
    for (end, knob) in [("low", "SampleIntervalLow"), ("high", "SampleIntervalHigh")] {
        let interval = millis(pool, &format!("climbing.sample_interval_{end}"))?;
        knobs.push((format!("HillClimbing_{knob}"), interval));
    }
    let in_hex = |(knob, value)| (format!("COMPlus_{knob}"), format!("{value:x}"));
    Ok(knobs.into_iter().map(in_hex).collect())
}

/// The `configProperties` of `runtimeconfig.json`.
pub fn properties(pool: &Value) -> Result<Value> {
    if pool["version"].as_u64() < Some(8) && duration(&pool["idle_timeout"]) != DEFAULT_IDLE_TIMEOUT
    {
        return Err(lacks("dotnet", "`pool.idle_timeout`", "before .NET 8 it is fixed at 20s"));
    }
    let blocking = &pool["blocking"];
    Ok(json!({
        "System.Globalization.Invariant": true,
        // Recompiling hot code would compete with the pool for the cores.
        "System.Runtime.TieredCompilation": false,
        "System.Threading.ThreadPool.ThreadTimeoutMs": millis(pool, "idle_timeout")?,
        "System.Threading.ThreadPool.Blocking.CooperativeBlocking": pool["cooperative_blocking"],
        "System.Threading.ThreadPool.Blocking.ThreadsToAddWithoutDelay_ProcCountFactor":
            blocking["threads_without_delay_per_core"],
        "System.Threading.ThreadPool.Blocking.ThreadsPerDelayStep_ProcCountFactor":
            blocking["threads_per_delay_step_per_core"],
        "System.Threading.ThreadPool.Blocking.MaxDelayMs": millis(pool, "blocking.max_delay")?,
        "System.Threading.ThreadPool.Blocking.DelayStepMs": millis(pool, "blocking.delay_step")?,
    }))
}

/// Whether a variable of the user's own environment would win over the scenario.
pub fn would_override(variable: &OsStr) -> bool {
    let name = variable.to_string_lossy().to_lowercase();
    let knob = name.strip_prefix("dotnet_").or(name.strip_prefix("complus_")).unwrap_or_default();
    knob.starts_with("threadpool_") || knob.starts_with("hillclimbing_")
}

fn millis(pool: &Value, key: &str) -> Result<u64> {
    let setting = key.split('.').fold(pool, |table, part| &table[part]);
    whole(key, duration(setting).as_nanos() as f64 / 1e6, "1ms, up to 24 days")
}

/// The runtime's knobs are 32-bit integers.
fn whole(key: &str, value: f64, step: &str) -> Result<u64> {
    if (value - value.round()).abs() < 1e-6 && value <= f64::from(i32::MAX) {
        return Ok(value.round() as u64);
    }
    Err(Error::input(
        format!("--backend dotnet cannot honour `pool.{key}`: .NET sets it in steps of {step}"),
        "round it, or use --backend threads",
    ))
}
