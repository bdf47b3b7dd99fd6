//! Jobs that wait their turn for a permit or at a limiter.

use std::collections::VecDeque;

use crate::Time;
use crate::executor::JobId;
use crate::metrics::{Backlogs, Spells};

#[derive(Default)]
pub struct Line {
    jobs: VecDeque<JobId>,
    spells: Spells,
}

impl Line {
    pub fn jobs(&self) -> &VecDeque<JobId> {
        &self.jobs
    }

    pub fn backlogs(&self, now: Time) -> Backlogs {
        self.spells.backlogs(now, self.jobs.len())
    }

    pub fn join(&mut self, now: Time, job: JobId) {
        self.jobs.push_back(job);
        self.spells.note(now, self.jobs.len() - 1, self.jobs.len());
    }

    pub fn take_first(&mut self, now: Time) -> Option<JobId> {
        self.take(now, 0)
    }

    pub fn leave(&mut self, now: Time, job: JobId) {
        if let Some(place) = self.jobs.iter().position(|waiter| *waiter == job) {
            self.take(now, place);
        }
    }

    pub fn clear(&mut self, now: Time) {
        while self.take_first(now).is_some() {}
    }

    fn take(&mut self, now: Time, place: usize) -> Option<JobId> {
        let job = self.jobs.remove(place)?;
        self.spells.note(now, self.jobs.len() + 1, self.jobs.len());
        Some(job)
    }
}
