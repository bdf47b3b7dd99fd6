//! The simulated driver: a host in which time is a number and threads are entries in a queue.

mod cores;
mod events;
mod host;
mod machine;
mod quota;
mod timers;

use crate::diagnostic::Result;
use crate::metrics::Occupancy;
use crate::world::{Keep, World};
use crate::{Error, Model, Run, Time};
pub use host::SimulatedHost;

const EVENTS_A_ROUND: usize = 1_000;
const ROUNDS_BETWEEN_REPORTS: usize = 100;

/// Simulates one run. The same model and seed always give the same result.
///
/// It fails only if the run outgrows a stated limit, such as that on live tasks.
pub fn simulate(model: &Model, seed: u64) -> Result<Run, Error> {
    Ok(run(model, seed)?)
}

pub fn run(model: &Model, seed: u64) -> Result<Run> {
    run_watched(model, seed, Keep::default(), |_| {})
}

/// As [`simulate`], telling `watch` the simulated time now and then.
pub fn run_watched(model: &Model, seed: u64, keep: Keep, watch: impl FnMut(Time)) -> Result<Run> {
    let host = SimulatedHost::new(&model.scenario, seed);
    run_to_the_end(model, World::new(model, seed, host, keep), watch)
}

/// Where the time of threads and permits goes in one run.
pub fn occupancy(model: &Model, seed: u64) -> Result<Occupancy> {
    // A prime number of looks does not fall in step with arrivals that come at round intervals.
    const LOOKS: f64 = 499.0;
    let mut model = model.clone();
    let length = Time::from_secs_f64(run(&model, seed)?.summary.duration_s);
    model.scenario.sample_interval = length.scaled(1.0 / LOOKS).max(Time::from_nanos(1));
    let host = SimulatedHost::new(&model.scenario, seed);
    let mut world = World::new(&model, seed, host, Keep::default());
    world.count_occupancy();
    Ok(run_to_the_end(&model, world, |_| {})?.occupancy)
}

fn run_to_the_end(
    model: &Model,
    mut world: World<'_, SimulatedHost>,
    mut watch: impl FnMut(Time),
) -> Result<Run> {
    while (0..ROUNDS_BETWEEN_REPORTS).all(|_| run_a_round(&mut world)) {
        watch(world.now());
    }
    if model.scenario.duration.is_none() {
        world.stop();
    }
    world.advance(Time::NEVER);
    world.finish()
}

/// Returns false once the run is over or nothing is left to happen.
fn run_a_round(world: &mut World<'_, SimulatedHost>) -> bool {
    world.preload(world.host.upcoming());
    for _ in 0..EVENTS_A_ROUND {
        match world.host.take_before(world.next_checkpoint()) {
            Some((time, event)) => {
                world.set_clocks(time);
                world.handle(event.unpack());
            }
            None if world.is_over() || world.host.next_time() == Time::NEVER => return false,
            None => _ = world.advance(world.host.next_time()),
        }
    }
    true
}
