//! Items that run other jobs on their own thread: a parent that runs its children instead of waiting
//! for them, and the socket engine, in which whatever awaited a socket goes on.

use super::jobs::State;
use super::workers::Turn;
use super::{Host, World};
use crate::Time;
use crate::executor::{Item, JobId, WorkerId};

/// What a thread goes back to when the job at hand has ended or given the thread up.
#[derive(Clone, Copy)]
pub enum Frame {
    SocketEvents {
        until: Time,
    },
    /// The children start at `first_op`, which tells them from those of an earlier fork.
    Join {
        parent: JobId,
        first_op: u32,
        has_run_one: bool,
    },
}

/// For each worker of a pool, its frames with the innermost last.
pub type Stacks = Vec<Vec<Frame>>;

impl<H: Host> World<'_, H> {
    pub(super) fn nest(&mut self, worker: WorkerId, frame: Frame) {
        let stacks = &mut self.stacks[worker.pool().index()];
        stacks.resize_with(stacks.len().max(worker.index() + 1), Vec::new);
        stacks[worker.index()].push(frame);
        self.executors[worker.pool()].worker(worker).is_nested = true;
    }

    /// Goes on with the innermost frame of `worker`.
    #[inline(never)]
    pub(super) fn unnest(&mut self, worker: WorkerId) -> Turn {
        let (pool, stack) =
            (worker.pool(), &mut self.stacks[worker.pool().index()][worker.index()]);
        let frame = stack.pop().expect("a nested worker has a frame");
        self.executors[pool].worker(worker).is_nested = !stack.is_empty();
        let (frame, next) = match frame {
            Frame::SocketEvents { until } if self.now >= until => (frame, None),
            Frame::SocketEvents { .. } => (frame, self.handle_socket_events(pool, Some(worker))),
            Frame::Join { parent, first_op, has_run_one } => {
                if has_run_one {
                    self.executors[pool].end_inlined_item(worker);
                }
                let next = self.find_job_to_inline(worker, parent, first_op);
                (Frame::Join { parent, first_op, has_run_one: true }, next)
            }
        };
        match (frame, next) {
            (_, Some(job)) => {
                self.nest(worker, frame);
                self.begin_item(worker, Item::Run(job))
            }
            (Frame::SocketEvents { .. }, None) => Turn::EndItem,
            (Frame::Join { parent, .. }, None) => self.stop_inlining(worker, parent),
        }
    }

    fn find_job_to_inline(
        &mut self,
        worker: WorkerId,
        parent: JobId,
        first_op: u32,
    ) -> Option<JobId> {
        let jobs = &self.jobs;
        let is_child = |job| jobs[job].parent == Some(parent) && jobs[job].position == first_op;
        let is_descendant = |job| jobs.lineage(job).any(|ancestor| ancestor == parent);
        let executor = &mut self.executors[worker.pool()];
        (jobs[parent].awaited > 0)
            .then(|| executor.find_job_to_inline(worker, is_child, is_descendant))?
    }

    /// The parent waits for the children that others have taken, if any are left.
    fn stop_inlining(&mut self, worker: WorkerId, id: JobId) -> Turn {
        let job = self.jobs[id];
        debug_assert_eq!(job.state, State::Inlining);
        self.executors[worker.pool()].begin_item(worker, job.in_foreground);
        if job.awaited > 0 && job.wait.tells_pool() && !self.may_block(worker, id) {
            self.jobs[id].awaited = 0;
        }
        self.turn_to_join(worker, id)
    }
}
