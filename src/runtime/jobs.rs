//! Jobs: one attempt at a task, or one child of a fork. They live in a slab.

use std::ops::{Index, IndexMut};

use crate::Time;
use crate::policy::WorkerId;
use crate::workload::Key;

pub type JobId = u32;

/// Stands for no job and no worker, where an `Option` would double the size.
pub const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    /// The slot is unused.
    Free,
    /// A closed user's next task, not yet submitted.
    Thinking,
    /// A retry, not yet submitted.
    BackingOff,
    /// It, or the completion that it waits for, needs a thread.
    Queued,
    /// On a thread, in a step that ends by itself.
    Running,
    Awaiting,
    SyncWaiting,
    /// Waiting for children.
    Joining,
    WaitingForPermit,
    /// Done, but children that outlive it still refer to it.
    Ended,
}

#[derive(Clone, Copy, Debug)]
pub struct Job {
    pub key: Key,
    /// When the task's first attempt was due.
    pub arrived: Time,
    pub started: Time,
    /// The duration of its first step, or [`Time::NEVER`] once that has begun. It is drawn on
    /// arrival, when nothing waits for the result, which makes a run a tenth quicker.
    pub first_demand: Time,
    /// When its latest wait began.
    pub since: Time,
    /// Its next op in the workload's program.
    pub position: u32,
    pub parent: JobId,
    /// The task's number in its workload, or the user of a closed one.
    pub number: u32,
    /// Counts the reuses of this slot, so that a stale timeout finds nothing.
    pub generation: u32,
    pub live_children: u32,
    /// Children that must yet end before the join completes.
    pub awaited_children: u32,
    /// The thread that it keeps while it waits.
    pub worker: WorkerId,
    pub workload: u8,
    pub earlier_attempts: u8,
    pub state: State,
    pub in_foreground: bool,
    /// Its caller has an outcome for this attempt, and waits for it no more.
    pub answered: bool,
    /// It and its descendants skip their remaining steps.
    pub cancelled: bool,
    /// It skips its remaining steps, and fails whoever joins it.
    pub failed: bool,
    /// It is the first attempt that the pool accepted, whose wait is the task's queue wait.
    pub measures_wait: bool,
}

impl Job {
    pub fn new(workload: usize, number: u32, key: Key, arrived: Time, state: State) -> Self {
        Self {
            key,
            arrived,
            started: Time::NEVER,
            first_demand: Time::NEVER,
            since: arrived,
            position: 0,
            parent: NONE,
            number,
            generation: 0,
            live_children: 0,
            awaited_children: 0,
            worker: NONE,
            workload: workload as u8,
            earlier_attempts: 0,
            state,
            in_foreground: true,
            answered: false,
            cancelled: false,
            failed: false,
            measures_wait: true,
        }
    }

    pub fn workload(&self) -> usize {
        self.workload.into()
    }
}

pub struct Jobs {
    slots: Vec<Job>,
    /// The first free slot. Each names the next as its `parent`.
    free: JobId,
}

impl Default for Jobs {
    fn default() -> Self {
        Self { slots: Vec::new(), free: NONE }
    }
}

impl Jobs {
    #[inline(always)]
    pub fn insert(&mut self, job: Job) -> JobId {
        let id = self.free;
        let Some(slot) = self.slots.get_mut(id as usize) else {
            self.slots.push(job);
            return self.slots.len() as JobId - 1;
        };
        self.free = slot.parent;
        *slot = Job { generation: slot.generation.wrapping_add(1), ..job };
        id
    }

    #[inline]
    pub fn remove(&mut self, id: JobId) {
        let slot = &mut self.slots[id as usize];
        (slot.state, slot.parent) = (State::Free, std::mem::replace(&mut self.free, id));
    }

    /// Frees every job. Their slots are not reused, as events may still name them.
    pub fn abandon_all(&mut self) {
        self.slots.iter_mut().for_each(|job| job.state = State::Free);
        self.free = NONE;
    }

    /// The most jobs that have been live at once.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }

    pub fn live(&self) -> impl Iterator<Item = (JobId, &Job)> {
        (0..).zip(&self.slots).filter(|(_, job)| job.state != State::Free)
    }

    /// The job itself, its parent, and so on up to the task.
    pub fn lineage(&self, id: JobId) -> impl Iterator<Item = JobId> {
        std::iter::successors(Some(id), |id| {
            Some(self[*id].parent).filter(|parent| *parent != NONE)
        })
    }
}

impl Index<JobId> for Jobs {
    type Output = Job;
    fn index(&self, id: JobId) -> &Job {
        &self.slots[id as usize]
    }
}

impl IndexMut<JobId> for Jobs {
    fn index_mut(&mut self, id: JobId) -> &mut Job {
        &mut self.slots[id as usize]
    }
}
