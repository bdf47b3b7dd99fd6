//! .NET's timers, and so `Task.Delay`. There is a list for each processor. A list that has timers due
//! is one item of high priority, and whoever takes it runs the first and queues the others.
//!
//! Upstream: `Timer.cs` and `TimerQueue.Portable.cs`.

use super::chores::Chore;
use super::waits::Ending;
use super::{Host, World};
use crate::Time;
use crate::executor::{JobId, Route};
use crate::scenario::PoolId;

/// The due timers of each list. One that has any is in the pool's queue.
pub type TimerLists = Vec<Vec<Ending>>;

impl<H: Host> World<'_, H> {
    /// Timers go by the coarse clock, so those of one tick fire together.
    pub(super) fn on_a_tick(&self, pool: PoolId, due: Time) -> Time {
        let tick = self.model.scenario.machine_of(pool).clock_tick.as_nanos().max(1);
        Time::from_nanos(due.as_nanos().div_ceil(tick).saturating_mul(tick))
    }

    pub(super) fn add_due_timer(&mut self, pool: PoolId, ending: Ending) {
        // A timer is on the list of whichever processor set it.
        let cores = self.model.scenario.machine_of(pool).processors() as usize;
        let list = self.executors[pool].random_below(cores);
        let lists = &mut self.timer_lists[pool.index()];
        lists.resize_with(cores, Vec::new);
        lists[list].push(ending);
        if lists[list].len() == 1 {
            self.queue_chore(
                pool,
                Chore::FireTimers { list },
                Route { is_urgent: true, ..Route::GLOBAL },
            );
        }
    }

    pub(super) fn fire_timers(&mut self, pool: PoolId, list: usize) -> Option<JobId> {
        let mut due = std::mem::take(&mut self.timer_lists[pool.index()][list]).into_iter();
        let first = due.next()?;
        due.for_each(|ending| self.queue_chore(pool, Chore::EndWait(ending), Route::GLOBAL));
        self.finish_wait(first)
    }
}
