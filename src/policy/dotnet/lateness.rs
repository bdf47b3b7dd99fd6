//! How late the gate thread wakes, derived from the starvation rate that the host achieves.
//!
//! An injected thread writes `lastDequeueTime` just after a pass. The next pass, 500 ms and a little
//! later, injects again only if the coarse clock shows *more* than 500 ms, which takes a tick to
//! fall within that little. Otherwise the pass after it injects. If a share p of the passes is late
//! enough, an injection takes 2 - p passes: 1 to 2 threads a second.
//!
//! Here a pass either misses a tick or is nearly punctual. On Windows, where waits end on ticks,
//! that is how it is. On Linux it fits the small drift of the recorded passes better than a smooth
//! distribution does.
//!
//! This is the host's doing and has no upstream file. The test that it feeds is in [`super::gate`].

use super::gate::GATE_ACTIVITIES_PERIOD;
use crate::Time;
use crate::policy::Pool;
use crate::scenario::Machine;

#[derive(Clone, Copy)]
pub struct Lateness {
    share_late: f64,
    /// A tick, and the time by which the new thread's start delays that write.
    late: Time,
    /// Never more than a thread's start, so that it decides races but no injection.
    most_if_punctual: Time,
    /// The most that a woken thread waits for a core when all are busy.
    time_slice: Time,
}

impl Lateness {
    pub fn for_starvation_rate(machine: &Machine, tick: Time) -> Self {
        let late = tick + machine.start_delay(1.0).min(GATE_ACTIVITIES_PERIOD);
        // Lateness also stretches the passes, which calls for a little more of it.
        let refine = |share: f64| {
            let pass = (GATE_ACTIVITIES_PERIOD + late.scaled(share)).as_secs_f64();
            (2.0 - 1.0 / (machine.starvation_rate * pass)).clamp(0.0, 1.0)
        };
        Self {
            share_late: (0..20).fold(0.0, |share, _| refine(share)),
            late,
            most_if_punctual: machine.start_delay(0.0).min(machine.wake_delay),
            time_slice: machine.time_slice,
        }
    }

    pub fn draw(&self, pool: &mut Pool, cores_are_full: bool) -> Time {
        let wait_for_core = if cores_are_full { self.time_slice } else { Time::ZERO };
        if pool.random() < self.share_late {
            self.late
        } else {
            (self.most_if_punctual + wait_for_core).scaled(pool.random())
        }
    }
}
