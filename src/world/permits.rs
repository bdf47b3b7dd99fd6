//! Resources: locks, semaphores and connection pools. Waiters are served in order.

use super::jobs::State;
use super::line::Line;
use super::steps::Progress;
use super::{Event, Host, World};
use crate::Time;
use crate::executor::{Item, JobId, WorkerId};
use crate::scenario::{Resource, Wait};
use crate::workload::Op;

pub struct Permits {
    pub free: u32,
    pub waiters: Line,
}

impl Permits {
    pub fn new(resource: &Resource) -> Self {
        Self { free: resource.capacity, waiters: Line::default() }
    }
}

impl<H: Host> World<'_, H> {
    pub(super) fn acquire(
        &mut self,
        worker: WorkerId,
        id: JobId,
        resource: usize,
        wait: Wait,
        timeout: Option<Time>,
    ) -> Option<Progress> {
        let permits = &mut self.permits[resource];
        if permits.free > 0 {
            permits.free -= 1;
            return None;
        }
        permits.waiters.join(self.now, id);
        // It stays at this op until it has the permit.
        self.jobs[id].position -= 1;
        if let Some(timeout) = timeout {
            self.host.schedule(self.now + timeout, Event::PermitTimeout(id));
        }
        Some(self.begin_wait(worker, id, State::WaitingForPermit, wait))
    }

    pub(super) fn release(&mut self, worker: Option<WorkerId>, resource: usize) {
        let permits = &mut self.permits[resource];
        match permits.waiters.take_first(self.now) {
            Some(waiter) => self.continue_waiter(waiter, self.jobs[waiter].position + 1, worker),
            None => permits.free += 1,
        }
    }

    /// The event may be stale, so it counts only if the job's present wait has run out.
    pub(super) fn on_permit_timeout(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        if job.state == State::WaitingForPermit
            && let Op::Acquire { resource, timeout: Some(timeout), after, .. } =
                self.callers[job.workload()].ops[job.position as usize]
            && job.since + timeout <= self.now
        {
            job.failed = true;
            self.permits[resource].waiters.leave(self.now, id);
            self.continue_waiter(id, after, None);
        }
    }

    fn continue_waiter(&mut self, id: JobId, position: u32, from: Option<WorkerId>) {
        self.jobs[id].position = position;
        match self.jobs[id].worker {
            None => self.offer_part(Item::Run(id), from),
            Some(_) => self.end_wait(id),
        }
    }
}
