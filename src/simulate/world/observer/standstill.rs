//! Notices that no task has moved for a long time.
//!
//! Probes and a stalled deploy go on for ever, and might yet free what is stuck, so no graph of waits can
//! rule that out. Their having failed to for this long does.

use super::View;
use crate::Time;
use crate::simulate::executor::JobId;
use crate::simulate::world::jobs::{Job, Role, State};

pub const PATIENCE: Time = Time::from_secs(600);

#[derive(Default)]
pub struct Standstill {
    /// The first of the latest looks in a row that found nothing on its way.
    since: Option<Time>,
}

impl Standstill {
    /// Returns whether it has lasted for [`PATIENCE`], or nothing at all is left to happen.
    pub fn look(&mut self, view: &View<'_>) -> bool {
        self.since = view.is_at_rest().then(|| self.since.unwrap_or(view.now));
        self.since.is_some_and(|since| view.now - since >= PATIENCE)
            || view.host.quiet_until() == Time::NEVER
    }
}

impl View<'_> {
    fn is_at_rest(&self) -> bool {
        let fleets = || self.services.iter().filter_map(|service| service.fleet.as_ref());
        let is_on_its_way = |(id, job): (JobId, &Job)| {
            job.role != Role::Probe
                && (self.needs_only_time(id, job)
                    || job.state == State::Queued && self.may_take_an_item(job.station))
        };
        !self.has_arrivals_to_come()
            && !self.agenda.has_alarms_of_jobs()
            && !fleets().any(|fleet| fleet.has_plans())
            && !self.jobs.live().any(is_on_its_way)
    }
}
