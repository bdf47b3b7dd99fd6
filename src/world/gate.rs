//! A limiter at work: the jobs that it has admitted, and those that wait at it.

use std::collections::BTreeMap;

use super::line::Line;
use crate::executor::JobId;
use crate::limiter::{self, Finished, Limiter};
use crate::{Outcome, Time};

pub struct Gate {
    limiter: Box<dyn Limiter>,
    /// Each with when it was admitted, and how many were under way then.
    pub admitted: BTreeMap<JobId, (Time, u32)>,
    pub waiting: Line,
    most_waiting: usize,
}

#[derive(PartialEq, Eq)]
pub enum Passage {
    Admitted,
    Waits,
    Refused,
}

impl Gate {
    pub fn new(config: &limiter::Config) -> Self {
        Self {
            limiter: (config.factory)(),
            admitted: BTreeMap::new(),
            waiting: Line::default(),
            most_waiting: config.queue,
        }
    }

    /// A job that has been admitted may ask again.
    pub fn pass(&mut self, now: Time, job: JobId) -> Passage {
        if self.admitted.contains_key(&job) {
            Passage::Admitted
        } else if self.has_room() {
            self.admit(now, job);
            Passage::Admitted
        } else if self.waiting.jobs().len() < self.most_waiting {
            self.waiting.join(now, job);
            Passage::Waits
        } else {
            Passage::Refused
        }
    }

    /// Takes note of a job's end, and tells `admitted` of each that takes its place.
    pub fn leave(
        &mut self,
        now: Time,
        job: JobId,
        outcome: Outcome,
        mut admitted: impl FnMut(JobId),
    ) {
        let Some((since, in_flight)) = self.admitted.remove(&job) else { return };
        self.limiter.on_finished(&Finished { now, latency: now - since, in_flight, outcome });
        while self.has_room()
            && let Some(next) = self.waiting.take_first(now)
        {
            self.admit(now, next);
            admitted(next);
        }
    }

    fn has_room(&self) -> bool {
        self.admitted.len() < self.limiter.limit().max(1) as usize
    }

    fn admit(&mut self, now: Time, job: JobId) {
        self.admitted.insert(job, (now, self.admitted.len() as u32 + 1));
    }
}
