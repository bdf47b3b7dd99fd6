//! The simulated driver: a host in which time is a number and threads are entries in a queue.

mod cores;
mod events;
mod host;
mod timers;

use crate::runtime::{Keep, Runtime};
use crate::{Model, Result, Run, Time};
use host::SimulatedHost;

const EVENTS_A_ROUND: usize = 1_000;
const ROUNDS_BETWEEN_REPORTS: usize = 100;

/// Simulates one run. The same model and seed always give the same result.
///
/// It fails only if the run outgrows a stated limit, such as that on live tasks.
pub fn simulate(model: &Model, seed: u64) -> Result<Run> {
    simulate_watched(model, seed, Keep::default(), |_| {})
}

/// As [`simulate`], telling `watch` the simulated time now and then.
pub fn simulate_watched(
    model: &Model,
    seed: u64,
    keep: Keep,
    mut watch: impl FnMut(Time),
) -> Result<Run> {
    let host = SimulatedHost::new(&model.scenario.machine, seed);
    let mut runtime = Runtime::new(model, seed, host, keep);
    while (0..ROUNDS_BETWEEN_REPORTS).all(|_| run_a_round(&mut runtime)) {
        watch(runtime.now());
    }
    if model.scenario.duration.is_none() {
        runtime.stop();
    }
    runtime.advance(Time::NEVER);
    runtime.finish()
}

/// Returns false once the run is over or nothing is left to happen.
fn run_a_round(runtime: &mut Runtime<'_, SimulatedHost<'_>>) -> bool {
    runtime.preload(runtime.host.upcoming());
    for _ in 0..EVENTS_A_ROUND {
        match runtime.host.next_event() {
            Some((time, event)) if runtime.advance(time) => runtime.handle(event),
            _ => return false,
        }
    }
    true
}
