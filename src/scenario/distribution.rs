//! Durations that are drawn at random.

use rand::{Rng, RngExt};
use rand_distr::{Exp1, StandardNormal};

use super::Field;
use crate::{Result, Time};

/// The 99th percentile of the standard normal distribution.
const Z_99: f64 = 2.326_347_874_040_840_8;

/// A distribution of durations. Its parameters are in nanoseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Distribution {
    Fixed(Time),
    Exponential {
        mean: f64,
    },
    Uniform {
        min: f64,
        max: f64,
    },
    LogNormal {
        median: f64,
        sigma: f64,
    },
    Pareto {
        min: f64,
        shape: f64,
        max: f64,
    },
    /// A share of the duration that a replayed log gives for the task.
    Logged {
        share: f64,
    },
}

impl Distribution {
    pub fn read(field: Field<'_>) -> Result<Self> {
        if !field.is_table() {
            return field.duration().map(Self::Fixed);
        }
        let mut table = field.table()?;
        let names = ["fixed", "exponential", "uniform", "lognormal", "pareto", "logged"];
        let name = names[table.require("dist", "\"exponential\"")?.index_in(&names)?];
        let nanos = |time: Time| time.as_nanos() as f64;
        let distribution = match name {
            "fixed" => Self::Fixed(table.require("value", "\"50ms\"")?.duration()?),
            "exponential" => {
                Self::Exponential { mean: nanos(table.require("mean", "\"50ms\"")?.duration()?) }
            }
            "uniform" => Self::Uniform {
                min: nanos(table.require("min", "\"1ms\"")?.duration()?),
                max: nanos(table.require("max", "\"9ms\"")?.duration()?),
            },
            "lognormal" => {
                let median = nanos(table.require("median", "\"60ms\"")?.positive_duration()?);
                let p99 = nanos(table.require("p99", "\"400ms\"")?.duration()?);
                if p99 < median {
                    return Err(table.error(
                        "p99",
                        "is below the median",
                        "raise it, or swap the two",
                    ));
                }
                Self::LogNormal { median, sigma: (p99 / median).ln() / Z_99 }
            }
            "pareto" => Self::Pareto {
                min: nanos(table.require("min", "\"10ms\"")?.positive_duration()?),
                shape: table.require("shape", "1.5")?.number(0.1..=100.0)?,
                max: nanos(table.or("max", "8760h").duration()?),
            },
            _ => Self::Logged { share: table.or("share", 1.0).number(0.0..=1000.0)? },
        };
        table.finish()?;
        match distribution {
            Self::Uniform { min, max } | Self::Pareto { min, max, .. } if min > max => {
                Err(table.error("min", "is above max", "lower it, or swap the two"))
            }
            _ => Ok(distribution),
        }
    }

    /// Draws a duration. `logged` gives the task's duration in the log that it comes from.
    #[inline(always)]
    pub fn sample(&self, random: &mut impl Rng, logged: impl FnOnce() -> Time) -> Time {
        let nanos = match *self {
            Self::Fixed(time) => return time,
            Self::Exponential { mean } => mean * random.sample::<f64, _>(Exp1),
            Self::Uniform { min, max } => min + (max - min) * random.random::<f64>(),
            Self::LogNormal { median, sigma } => {
                median * (sigma * random.sample::<f64, _>(StandardNormal)).exp()
            }
            Self::Pareto { min, shape, max } => {
                (min * (random.sample::<f64, _>(Exp1) / shape).exp()).min(max)
            }
            Self::Logged { share } => share * logged().as_nanos() as f64,
        };
        Time::from_nanos_f64(nanos).min(Time::LONGEST)
    }

    /// The mean in seconds, given the mean duration in the log.
    pub fn mean_seconds(&self, logged_mean_seconds: f64) -> f64 {
        let nanos = match *self {
            Self::Fixed(time) => time.as_nanos() as f64,
            Self::Exponential { mean } => mean,
            Self::Uniform { min, max } => (min + max) / 2.0,
            Self::LogNormal { median, sigma } => median * (sigma * sigma / 2.0).exp(),
            Self::Pareto { min, shape: 1.0, max } => min * (1.0 + (max / min).ln()),
            Self::Pareto { min, shape, max } => {
                min * (1.0 + (1.0 - (max / min).powf(1.0 - shape)) / (shape - 1.0))
            }
            Self::Logged { share } => share * logged_mean_seconds * 1e9,
        };
        nanos / 1e9
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::rngs::Xoshiro256PlusPlus;

    use super::*;
    use crate::Document;

    /// Sorted draws in milliseconds, and the mean that the distribution claims.
    fn draws(toml: &str) -> (Vec<f64>, f64) {
        let mut document = Document::parse(&format!("d = {toml}"), "test").unwrap();
        let distribution =
            Distribution::read(document.settings().unwrap().get("d").unwrap()).unwrap();
        let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
        let mut draw = || distribution.sample(&mut random, || Time::ZERO).as_secs_f64() * 1e3;
        let mut draws: Vec<f64> = (0..200_000).map(|_| draw()).collect();
        draws.sort_by(f64::total_cmp);
        (draws, distribution.mean_seconds(0.0) * 1e3)
    }

    #[test]
    fn draws_have_the_median_tail_and_mean_of_theory() {
        for (toml, median, p99) in [
            (r#"{ dist = "exponential", mean = "50ms" }"#, 50.0 * 2f64.ln(), 50.0 * 100f64.ln()),
            (r#"{ dist = "uniform", min = "1ms", max = "9ms" }"#, 5.0, 8.92),
            (r#"{ dist = "lognormal", median = "60ms", p99 = "400ms" }"#, 60.0, 400.0),
            (r#"{ dist = "pareto", min = "10ms", shape = 2, max = "1s" }"#, 14.142, 100.0),
            (r#"{ dist = "pareto", min = "10ms", shape = 1, max = "500ms" }"#, 20.0, 500.0),
        ] {
            let (draws, mean) = draws(toml);
            let found = [draws[100_000], draws[198_000], draws.iter().sum::<f64>() / 200_000.0];
            for (found, expected) in found.into_iter().zip([median, p99, mean]) {
                assert!((found / expected - 1.0).abs() < 0.03, "{toml}: {found} for {expected}");
            }
        }
    }
}
