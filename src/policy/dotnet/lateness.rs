//! How late the gate thread wakes, derived from the starvation rate that the host achieves.
//!
//! An injected thread writes the heartbeat just after a pass. The next pass, 500 ms and a little
//! later, injects again only if the coarse clock shows *more* than 500 ms, which takes a tick to
//! fall within that little. Otherwise the pass after it injects. So lateness sets the rate, from 1
//! to 2 threads a second. Successive passes are not independent, as each leaves the clock's phase
//! to the next, so the lateness is found by running this very loop rather than from a formula.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::clock::CoarseClock;
use super::gate::PERIOD;
use crate::Time;
use crate::scenario::Machine;

/// An exponential delay, cut off where it would change no verdict and only slow the passes.
#[derive(Clone, Copy)]
pub struct Lateness {
    mean_nanos: f64,
    most: Time,
}

/// Enough for the measured rate to be good to half a percent.
const TRIAL_PASSES: usize = 4096;

impl Lateness {
    pub fn for_starvation_rate(machine: &Machine, clock: CoarseClock) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let mut draw_pass = || (exponential(random.random()), machine.start_delay(random.random()));
        let trial: Vec<(f64, Time)> = (0..TRIAL_PASSES).map(|_| draw_pass()).collect();
        let most = clock.tick() + machine.start_delay(1.0);
        let with_scale = |log: f64| Self { mean_nanos: most.as_nanos() as f64 * log.exp(), most };
        let (mut low, mut high) = (-6.0, 6.0);
        for _ in 0..12 {
            let middle = f64::midpoint(low, high);
            if with_scale(middle).rate(&trial, clock) < machine.starvation_rate {
                low = middle;
            } else {
                high = middle;
            }
        }
        with_scale(low)
    }

    /// One delay, for a `uniform` draw from 0 up to 1.
    pub fn draw(&self, uniform: f64) -> Time {
        self.scale(exponential(uniform))
    }

    fn scale(&self, exponential: f64) -> Time {
        Time::from_nanos_f64(self.mean_nanos * exponential).min(self.most)
    }

    /// The threads a second that a starved pool gains with this lateness.
    fn rate(&self, trial: &[(f64, Time)], clock: CoarseClock) -> f64 {
        let (mut now, mut heartbeat, mut injected) = (Time::ZERO, Time::ZERO, 0);
        for &(late, start_delay) in trial {
            now += PERIOD + self.scale(late);
            if clock.exceeds(heartbeat, now, PERIOD) {
                injected += 1;
                heartbeat = now + start_delay;
            }
        }
        f64::from(injected) / now.as_secs_f64()
    }
}

fn exponential(uniform: f64) -> f64 {
    -(1.0 - uniform).ln()
}
