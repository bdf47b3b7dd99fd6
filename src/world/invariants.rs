//! What must hold between any two events. Debug builds check it as they run, and so do all tests.

use super::jobs::State;
use super::{Host, Phase, World};

/// A check looks at every job and thread. So these first events each get one, which covers all of a
/// small run, and later ones only so often that checking costs a small share of the time.
const EVENTS_ALL_CHECKED: u64 = 1000;
const EVENTS_FOR_EACH_THING_CHECKED: u64 = 16;

impl<H: Host> World<'_, H> {
    pub(super) fn check_invariants_if_due(&mut self) {
        self.sampling.events += 1;
        let threads: usize = self.executors.iter().map(|executor| executor.workers().len()).sum();
        let things = (self.jobs.capacity() + threads + self.permits.len()) as u64;
        let every = (EVENTS_FOR_EACH_THING_CHECKED * (things + 1)).next_power_of_two();
        let is_early = self.sampling.events <= EVENTS_ALL_CHECKED && things <= EVENTS_ALL_CHECKED;
        if is_early || self.sampling.events.is_multiple_of(every) {
            self.check_invariants();
        }
    }

    /// Panics unless tasks and permits are conserved, and each pool's counts are right.
    pub(super) fn check_invariants(&self) {
        // Passing a limit abandons the event at hand.
        if self.failure.is_some() {
            return;
        }
        self.executors.iter().for_each(|executor| executor.check_invariants());
        self.check_tasks();
        if self.phase != Phase::Halted {
            self.check_permits();
            self.entrances.check_invariants(&self.jobs);
            let has_ended = |id: &_| self.jobs[*id].awaited == 0;
            assert!(!self.with_deadline.iter().any(has_ended), "a timeout has outlived its wait");
        }
    }

    /// Every task that was submitted has an outcome, or else one attempt that somebody waits for.
    fn check_tasks(&self) {
        let mut open = vec![0; self.callers.len()];
        let (mut in_foreground, mut children, mut counted_children) = (0, 0, 0);
        for (_, job) in self.jobs.live() {
            let counts = job.is_open_task() && self.recorder.counts(job.workload(), job.arrived);
            open[job.workload()] += u64::from(counts);
            in_foreground += u32::from(job.in_foreground);
            children += u32::from(job.parent.is_some());
            counted_children += job.live_children;
        }
        assert_eq!(open, self.recorder.open_tasks(), "tasks are not conserved");
        assert_eq!(in_foreground, self.jobs.in_foreground(), "foreground jobs");
        assert_eq!(children, counted_children, "children");
    }

    /// Every permit is free, or held by a job that will give it back.
    fn check_permits(&self) {
        let mut tallies = vec![(0, 0); self.permits.len()];
        for (_, job) in self.jobs.live().filter(|(_, job)| job.state != State::Ended) {
            let program = &self.model.programs[job.workload()];
            program.held_until_end(job.position).0.into_iter().for_each(|r| tallies[r].0 += 1);
            job.wanted_permit(program).into_iter().for_each(|(r, _)| tallies[r].1 += 1);
        }
        let resources = self.permits.iter().zip(&self.model.scenario.resources);
        for ((permits, resource), (held, waiting)) in resources.zip(tallies) {
            assert_eq!(permits.free + held, resource.capacity, "permits are not conserved");
            assert_eq!(permits.waiters.jobs().len(), waiting, "jobs waiting for a permit");
            assert!(permits.free == 0 || waiting == 0, "a job waits for a permit that is free");
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::engine::SimulatedHost;
    use crate::policy::Policies;
    use crate::world::{Event, Keep, World};
    use crate::{Document, Model, Time};

    /// Checks a world with one task in its queue, after `damage` has been done to it.
    fn check(damage: impl Fn(&mut World<'_, SimulatedHost>)) {
        let scenario = "resources.db.capacity = 2\n[[workload]]\n\
                        arrivals = { kind = 'burst', count = 1 }\nsteps = [{ block = '1s' }]";
        let model = Model::new(&Document::parse(scenario, "s").unwrap(), &Policies::builtin());
        let model = model.unwrap();
        let mut world =
            World::new(&model, 1, SimulatedHost::new(&model.scenario, 1), Keep::default());
        world.handle(Event::Arrival(0));
        damage(&mut world);
        world.check_invariants();
    }

    #[test]
    #[should_panic = "tasks are not conserved"]
    fn a_task_without_a_job_is_noticed() {
        check(|world| world.recorder.submitted(0, Time::ZERO));
    }

    #[test]
    #[should_panic = "permits are not conserved"]
    fn a_permit_without_a_holder_is_noticed() {
        check(|world| world.permits[0].free -= 1);
    }

    #[test]
    #[should_panic = "passed its maximum"]
    fn a_thread_too_many_is_noticed() {
        check(|world| world.executors.main.rules.max_threads = 0);
    }
}
