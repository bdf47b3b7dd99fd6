//! The boundary between the shared runtime and a driver.

use crate::Time;
use crate::policy::WorkerId;

/// Something that happens at a time. Events of one instant are handled in the order of this list,
/// and those of one kind in the order of their numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    /// A thread has started, woken, or come to the end of a timed step.
    Resume(WorkerId),
    /// The I/O of a job's `await` or `sync_wait` is done.
    IoDone(u32),
    /// A job that the pool refused gives back what it holds.
    Unwind(u32),
    PermitTimeout(u32),
    /// The oldest caller of this workload may have run out of patience.
    CallerTimeout(u32),
    IdleTimeout,
    Shutdown,
    Halt,
    /// A job's think time or backoff is over.
    Submit(u32),
    /// This workload's next task is due.
    Arrival(u32),
    PolicyTimer,
}

/// Whatever takes time. Each call that sets a thread going leads to one [`Event::Resume`].
pub trait Host {
    /// Delivers `event` at the time `at`.
    fn schedule(&mut self, at: Time, event: Event);
    /// Delivers [`Event::IoDone`] after a task's timed wait.
    fn begin_io(&mut self, now: Time, job: u32, duration: Time);

    fn start(&mut self, now: Time, worker: WorkerId);
    /// Creates a thread that waits to be woken.
    fn start_asleep(&mut self, worker: WorkerId);
    fn wake(&mut self, now: Time, worker: WorkerId);
    fn block(&mut self, now: Time, worker: WorkerId, duration: Time);
    fn compute(&mut self, now: Time, worker: WorkerId, duration: Time);
    /// Spends the time between two items. Returns false, and resumes nobody, if there is none.
    fn pause(&mut self, now: Time, worker: WorkerId) -> bool;
    /// Spins before a wait that the pool is told of. Returns false as `pause` does.
    fn spin(&mut self, _now: Time, _worker: WorkerId) -> bool {
        false
    }
    /// Ends a thread, whatever it is doing. It may have ended already.
    fn exit(&mut self, worker: WorkerId);
}
