//! Cooperative blocking (.NET 6 and later): the goal follows the workers that wait on tasks,
//! at once for the first few, then ever more slowly.

use super::{Dotnet, MOST_THREADS};
use crate::policy::{Pool, Reason, Settings};
use crate::{Result, Time};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pending {
    None,
    Immediate,
    Delayed,
}

#[derive(Clone)]
pub struct Blocking {
    threads_without_delay: u32,
    threads_per_delay_step: u32,
    delay_step: Time,
    max_delay: Time,
    /// The part of the goal that was added for blocked workers.
    added: u32,
    pending: Pending,
    /// [`Time::NEVER`] if no delay is running.
    delay_ends: Time,
}

impl Blocking {
    pub fn read(pool: &mut Settings<'_>, version: u8, cores: u32) -> Result<Option<Self>> {
        let switch = pool.or("cooperative_blocking", version >= 6);
        let enabled = switch.flag()?;
        if enabled && version < 6 {
            return Err(switch.error("came with .NET 6", "remove it, or raise `version`"));
        }
        let mut table = pool.table("blocking")?;
        let free_factor =
            table.or("threads_without_delay_per_core", 1).integer(0..=MOST_THREADS)?;
        let step_factor =
            table.or("threads_per_delay_step_per_core", 1).integer(1..=MOST_THREADS)?;
        let shortest = Time::from_millis(1);
        let max_delay =
            table.or("max_delay", "250ms").duration()?.clamp(shortest, super::gate::PERIOD);
        let delay_step = table.or("delay_step", "25ms").duration()?.clamp(shortest, max_delay);
        table.finish()?;
        Ok(enabled.then_some(Self {
            threads_without_delay: free_factor * cores,
            threads_per_delay_step: step_factor * cores,
            delay_step,
            max_delay,
            added: 0,
            pending: Pending::None,
            delay_ends: Time::NEVER,
        }))
    }
}

impl Dotnet {
    /// The goal that would leave the minimum of workers unblocked.
    pub(super) fn blocking_target(&self, pool: &Pool) -> u32 {
        let blocked = if self.blocking.is_some() { pool.blocked() } else { 0 };
        self.max_threads.min(self.min_threads + blocked)
    }

    /// While this holds, starvation detection and hill climbing are off.
    pub(super) fn blocking_is_pending(&self) -> bool {
        self.blocking.as_ref().is_some_and(|blocking| blocking.pending != Pending::None)
    }

    pub(super) fn note_blocked(&mut self, pool: &mut Pool) {
        let short = self.goal < self.blocking_target(pool);
        if let Some(blocking) = self.blocking.as_mut().filter(|_| short)
            && std::mem::replace(&mut blocking.pending, Pending::Delayed) == Pending::None
        {
            self.wake_gate(pool);
        }
    }

    pub(super) fn note_unblocked(&mut self, pool: &mut Pool) {
        let spare = self.goal > self.blocking_target(pool);
        if let Some(blocking) =
            self.blocking.as_mut().filter(|blocking| spare && blocking.added > 0)
        {
            blocking.pending = Pending::Immediate;
            self.wake_gate(pool);
        }
    }

    /// The gate thread races the worker that signals it: either may get the core first. The order
    /// decides whether a worker that has just unblocked takes another item before the goal falls.
    fn wake_gate(&mut self, pool: &mut Pool) {
        self.keep_gate_running(pool);
        if pool.random() < 0.5 {
            self.run_gate(pool);
        } else {
            pool.set_timer(pool.timer.min(pool.now() + self.gate.wake_time));
        }
    }

    /// Makes the adjustment that is due, if any. Returns when the next one is.
    pub(super) fn adjust_for_blocking(&mut self, pool: &mut Pool) -> Time {
        let (old_goal, target) = (self.goal, self.blocking_target(pool));
        let Some(blocking) = &mut self.blocking else { return Time::NEVER };
        let delay_ran_out = blocking.delay_ends <= pool.now();
        let delay_is_running = !delay_ran_out && blocking.delay_ends != Time::NEVER;
        if blocking.pending == Pending::None
            || blocking.pending == Pending::Delayed && delay_is_running
        {
            return blocking.delay_ends;
        }

        let free = self.max_threads.min(self.min_threads + blocking.threads_without_delay);
        let without_delay = target.min(free.max(pool.threads()));
        let goal = if old_goal >= target {
            old_goal - blocking.added.min(old_goal - target)
        } else {
            without_delay.max(old_goal + u32::from(delay_ran_out && old_goal >= without_delay))
        };
        blocking.added = blocking.added + goal - old_goal;
        (blocking.pending, blocking.delay_ends) = if goal < target {
            let steps = 1 + (goal - free) / blocking.threads_per_delay_step;
            let delay = blocking.delay_step.times(steps.into()).min(blocking.max_delay);
            (Pending::Delayed, pool.now() + delay + self.gate.lateness(pool))
        } else {
            (Pending::None, Time::NEVER)
        };
        let next_adjustment = blocking.delay_ends;

        if goal != old_goal {
            self.force_goal(pool, goal, Reason::Blocking);
        }
        if goal > old_goal && pool.active() >= old_goal && self.requests.any() {
            self.activate(pool);
        }
        next_adjustment
    }
}
