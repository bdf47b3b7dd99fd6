//! Resources: locks, semaphores and connection pools. Waiters are served in order.

use std::collections::VecDeque;

use super::jobs::{JobId, NONE, State};
use super::steps::Progress;
use super::{Event, Host, Runtime};
use crate::Time;
use crate::policy::{Item, WorkerId};
use crate::scenario::{Resource, Wait};
use crate::workload::Op;

pub struct Permits {
    free: u32,
    pub waiters: VecDeque<JobId>,
}

impl Permits {
    pub fn new(resource: &Resource) -> Self {
        Self { free: resource.capacity, waiters: VecDeque::new() }
    }
}

impl<H: Host> Runtime<'_, H> {
    #[inline(never)]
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
        permits.waiters.push_back(id);
        let longest = self.pool.ledger.longest_lines.entry(resource).or_default();
        *longest = permits.waiters.len().max(*longest);
        // It stays at this op until it has the permit.
        self.jobs[id].position -= 1;
        if let Some(timeout) = timeout {
            self.host.schedule(self.pool.now + timeout, Event::PermitTimeout(id));
        }
        Some(self.begin_wait(worker, id, State::WaitingForPermit, wait))
    }

    #[inline(never)]
    pub(super) fn release(&mut self, worker: WorkerId, resource: usize) {
        let permits = &mut self.permits[resource];
        match permits.waiters.pop_front() {
            Some(waiter) => self.continue_waiter(waiter, self.jobs[waiter].position + 1, worker),
            None => permits.free += 1,
        }
    }

    /// The event may be stale, so it counts only if the job's present wait has run out.
    #[inline(never)]
    pub(super) fn on_permit_timeout(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        if job.state == State::WaitingForPermit
            && let Op::Acquire { resource, timeout: Some(timeout), after, .. } =
                self.sources[job.workload()].ops[job.position as usize]
            && job.since + timeout <= self.pool.now
        {
            job.failed = true;
            let waiters = &mut self.permits[resource].waiters;
            if let Some(place) = waiters.iter().position(|waiter| *waiter == id) {
                waiters.remove(place);
            }
            self.continue_waiter(id, after, NONE);
        }
    }

    fn continue_waiter(&mut self, id: JobId, position: u32, from: WorkerId) {
        self.jobs[id].position = position;
        match self.jobs[id].worker {
            NONE => self.offer_part(Item::Run(id), from),
            _ => self.end_wait(id),
        }
    }
}
