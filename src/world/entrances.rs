//! A job's *visit* to a pool, from when it comes from outside until it ends.
//!
//! On its way in it passes its workload's limiter, and then the pool's. A further pool also keeps
//! totals of its visits, as the run does of its tasks.

use std::collections::BTreeMap;

use super::gate::{Gate, Passage};
use super::jobs::{Job, Jobs, State};
use super::{Event, Host, World};
use crate::executor::{Item, JobId};
use crate::metrics::{Outcome, Recorder, Refuser, TaskRecord};
use crate::scenario::PoolId;
use crate::{Model, Time};

pub struct Entrances<'m> {
    /// Those of the pools, then those of the workloads.
    pub gates: Vec<Option<Gate>>,
    /// Of the further pools.
    recorders: Vec<Recorder<'m>>,
    /// When each visit to a further pool began.
    visits: BTreeMap<JobId, Time>,
}

impl<'m> Entrances<'m> {
    pub fn new(model: &'m Model) -> Self {
        let limiters = model.pools.iter().map(|pool| &pool.limiter).chain(&model.bulkheads);
        let further = model.scenario.pool_ids().skip(1);
        Self {
            gates: limiters.map(|limiter| limiter.as_ref().map(Gate::new)).collect(),
            recorders: further.map(|pool| Recorder::of_pool(&model.scenario, pool)).collect(),
            visits: BTreeMap::new(),
        }
    }

    pub fn recorders(&mut self) -> impl Iterator<Item = &mut Recorder<'m>> {
        self.recorders.iter_mut()
    }

    pub fn into_recorders(self) -> impl Iterator<Item = Recorder<'m>> {
        self.recorders.into_iter()
    }

    /// Ends every visit at once.
    pub fn end_all(&mut self, now: Time, jobs: &Jobs, outcome: Outcome) {
        for (id, began) in std::mem::take(&mut self.visits) {
            self.record(&jobs[id], began, now, outcome);
        }
    }

    pub fn check_invariants(&self, jobs: &Jobs) {
        let gates = || self.gates.iter().flatten();
        let mut inside = gates().flat_map(|gate| gate.admitted.keys()).chain(self.visits.keys());
        let has_ended = |id: &JobId| matches!(jobs[*id].state, State::Free | State::Ended);
        assert!(!inside.any(has_ended), "a job has ended without leaving its pool or limiter");
        let waiting: usize = gates().map(|gate| gate.waiting.jobs().len()).sum();
        assert_eq!(waiting, jobs.live().filter(|(_, job)| job.state == State::AtLimiter).count());
    }

    /// The places in `gates` of those that `job` must pass, in order.
    fn gates_of(&self, job: &Job) -> impl Iterator<Item = usize> + use<> {
        let bulkhead = job.parent.is_none().then(|| self.recorders.len() + 1 + job.workload());
        bulkhead.into_iter().chain([job.pool.index()])
    }

    fn record(&mut self, job: &Job, began: Time, ended: Time, outcome: Outcome) {
        let visit = TaskRecord { arrived: began, ..job.record(ended, outcome) };
        self.recorders[job.pool.index() - 1].ended(visit);
    }
}

impl<H: Host> World<'_, H> {
    /// Takes a visitor as far as the limiters let it, and then offers it to its pool.
    #[inline(never)]
    pub(super) fn enter(&mut self, id: JobId) {
        match self.pass_gates(id) {
            Passage::Admitted => self.offer_visitor(id),
            Passage::Waits => {}
            Passage::Refused => self.refuse(Item::Run(id)),
        }
    }

    /// A thread has taken a visitor for the first time. Returns whether it may go on.
    #[cold]
    pub(super) fn begin_visit(&mut self, id: JobId) -> bool {
        let job = &self.jobs[id];
        if let Some(&began) = self.entrances.visits.get(&id) {
            self.entrances.recorders[job.pool.index() - 1].started(job.workload(), began, self.now);
        }
        !self.is_request_to_kestrel(id) || self.pass_middleware(id)
    }

    pub(super) fn pass_gates(&mut self, id: JobId) -> Passage {
        let (job, entrances) = (&mut self.jobs[id], &mut self.entrances);
        if !std::mem::replace(&mut job.is_visiting, true) && job.pool != PoolId::MAIN {
            entrances.visits.insert(id, self.now);
            entrances.recorders[job.pool.index() - 1].submitted(job.workload(), self.now);
        }
        for place in entrances.gates_of(job) {
            match entrances.gates[place].as_mut().map(|gate| gate.pass(self.now, id)) {
                None | Some(Passage::Admitted) => {}
                Some(Passage::Waits) => {
                    (job.state, job.since) = (State::AtLimiter, self.now);
                    return Passage::Waits;
                }
                Some(Passage::Refused) => {
                    self.recorder.refused(match place == job.pool.index() {
                        true => Refuser::Limiter(job.pool),
                        false => Refuser::Bulkhead(job.workload()),
                    });
                    return Passage::Refused;
                }
            }
        }
        Passage::Admitted
    }

    #[inline(never)]
    pub(super) fn leave(&mut self, id: JobId, outcome: Outcome) {
        let job = self.jobs[id];
        if let Some(began) = self.entrances.visits.remove(&id) {
            self.entrances.record(&job, began, self.now, outcome);
        }
        // The pool has done its work, but to a limiter an answer that nobody waited for is a loss.
        let is_late =
            self.jobs.lineage(id).any(|id| self.jobs[id].answer == Some(Outcome::TimedOut));
        let outcome = if is_late { Outcome::TimedOut } else { outcome };
        for place in self.entrances.gates_of(&job) {
            let Some(gate) = &mut self.entrances.gates[place] else { continue };
            // Later, since the pool may refuse the next job, which then leaves too, and so on.
            gate.leave(self.now, id, outcome, |next| {
                self.jobs[next].state = State::Running;
                self.host.schedule(self.now, Event::Admitted(next));
            });
        }
    }
}
