//! The hill climber's constants: the `[pool.climbing]` table.

use crate::Result;
use crate::policy::Settings;

#[derive(Clone)]
pub struct Constants {
    /// Samples in one period of the square wave.
    pub wave_period: usize,
    /// Samples kept.
    pub history: usize,
    pub max_wave_magnitude: f64,
    pub wave_magnitude_multiplier: f64,
    /// The relative gain in throughput that a relative gain in threads must beat.
    pub bias: f64,
    pub target_signal_to_noise: f64,
    pub max_change_per_second: f64,
    pub max_change_per_sample: f64,
    pub interval_low_ms: u64,
    pub interval_high_ms: u64,
    pub error_smoothing: f64,
    pub gain_exponent: f64,
    pub max_sample_error: f64,
}

impl Constants {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        let wave_period = table.or("wave_period", 4).integer(2..=64)?;
        let mut millis = |key, default| -> Result<u64> {
            Ok(table.or(key, default).positive_duration()?.as_nanos().div_ceil(1_000_000))
        };
        let constants = Self {
            wave_period,
            interval_low_ms: millis("sample_interval_low", "10ms")?,
            interval_high_ms: millis("sample_interval_high", "200ms")?,
            history: wave_period * table.or("wave_history_size", 8).integer(2..=64)?,
            max_wave_magnitude: table.or("max_wave_magnitude", 20).integer(1..=10_000u32)?.into(),
            wave_magnitude_multiplier: table
                .or("wave_magnitude_multiplier", 1.0)
                .number(0.0..=100.0)?,
            bias: table.or("bias", 0.15).number(0.0..=1.0)?,
            target_signal_to_noise: table.or("target_signal_to_noise", 3.0).number(0.01..=100.0)?,
            max_change_per_second: table.or("max_change_per_second", 4.0).number(0.0..=1e4)?,
            max_change_per_sample: table.or("max_change_per_sample", 20.0).number(0.0..=1e4)?,
            error_smoothing: table.or("error_smoothing", 0.01).number(0.0..=1.0)?,
            gain_exponent: table.or("gain_exponent", 2.0).number(0.0..=10.0)?,
            max_sample_error: table.or("max_sample_error", 0.15).number(0.01..=100.0)?,
        };
        table.finish()?;
        if constants.interval_low_ms > constants.interval_high_ms {
            let cause = "is above sample_interval_high";
            return Err(table.error("sample_interval_low", cause, "lower it, or raise the other"));
        }
        Ok(constants)
    }
}
