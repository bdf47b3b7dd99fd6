//! A scenario as data for a harness: its programs, and every arrival and duration drawn ahead.
//!
//! A plan is a list of little-endian 64-bit integers. Times are in nanoseconds, a time that never
//! comes is the largest integer, and each list follows its length. The harnesses read the fields
//! in the order in which they are written here.

use crate::scenario::{Activity, Join, Pattern, Wait, Workload};
use crate::workload::{Key, Op, Program, Schedule};
use crate::{Error, Model, Result, Time, limits};

/// A closed user gets this many times the turns that they would need if they never queued, and a
/// few more. One who needs still more, by being rejected, starts over.
const TURN_MARGIN: f64 = 1.25;
const SPARE_TURNS: f64 = 50.0;

#[derive(Default)]
pub struct Plan(Vec<u8>);

impl Plan {
    /// A run without a `duration` gets the background work that arrives before `horizon`.
    pub fn new(model: &Model, horizon: Time) -> Result<Self> {
        let scenario = &model.scenario;
        let mut plan = Self::default();
        plan.time(scenario.sample_interval);
        plan.time(scenario.duration.unwrap_or(Time::NEVER));
        plan.number(scenario.resources.len());
        for resource in &scenario.resources {
            plan.number(resource.capacity.min(i32::MAX as u32));
        }
        plan.number(scenario.workloads.len());
        for (workload, program) in scenario.workloads.iter().zip(&model.programs) {
            let open_ended = if workload.background { horizon } else { Time::NEVER };
            let end = scenario.duration.unwrap_or(open_ended).min(workload.arrivals.until);
            plan.workload(model, workload, program, end)?;
        }
        Ok(plan)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    fn workload(
        &mut self,
        model: &Model,
        workload: &Workload,
        program: &Program,
        end: Time,
    ) -> Result<()> {
        let (arrivals, key) = (&workload.arrivals, Key::of_workload(model.seed(), &workload.name));
        let (slots, width) = slots(&program.ops);
        self.number(workload.background);
        self.number(workload.priority);
        self.time(arrivals.start);
        self.time(end);
        self.time(workload.timeout.map_or(Time::NEVER, |timeout| timeout.after));
        self.number(workload.timeout.is_some_and(|timeout| timeout.cancels));
        self.number(attempts(workload));
        self.number(width);
        self.number(program.ops.len());
        (0..).zip(&program.ops).zip(slots).for_each(|((at, op), slot)| self.op(at, op, slot));

        let per_task = 1 + attempts(workload) * (2 + width);
        let room = limits::PLAN_NUMBERS.saturating_sub(self.0.len() as u64 / 8) / per_task;
        if let Pattern::Closed { users, think } = &arrivals.pattern {
            let tasks = workload.expected_tasks(end, model.scenario.machine.cores);
            let turns = (TURN_MARGIN * tasks / f64::from(*users.max(&1)) + SPARE_TURNS) as u64;
            self.begin_tasks(workload, *users, turns.saturating_mul((*users).into()), room)?;
            for (user, turn) in (0..*users).flat_map(|user| (0..turns).map(move |n| (user, n))) {
                let key = key.turn(user, turn);
                self.task(workload, program, key, key.think(think), Time::ZERO);
            }
        } else {
            let dues = || Schedule::new(arrivals, key).take_while(|due| *due < end);
            self.begin_tasks(workload, 0, dues().take(room as usize + 1).count() as u64, room)?;
            for (number, due) in (0..).zip(dues()) {
                self.task(workload, program, key.task(number.into()), due, arrivals.logged(number));
            }
        }
        Ok(())
    }

    fn begin_tasks(
        &mut self,
        workload: &Workload,
        users: u32,
        tasks: u64,
        room: u64,
    ) -> Result<()> {
        if tasks > room {
            return Err(Error::input(
                format!(
                    "workload `{}` takes the arrivals and durations that are drawn ahead for this \
                     backend past the limit of {} numbers",
                    workload.name,
                    limits::PLAN_NUMBERS
                ),
                "shorten the run or lighten the load, or use --backend threads",
            ));
        }
        self.number(users);
        self.number(tasks);
        Ok(())
    }

    /// `time` is when the task is due, or how long a closed user thinks after it.
    fn task(
        &mut self,
        workload: &Workload,
        program: &Program,
        mut key: Key,
        time: Time,
        logged: Time,
    ) {
        self.time(time);
        for earlier in 0..attempts(workload) as u8 {
            self.number(key.fails(workload.failure_rate));
            self.time(workload.retry.map_or(Time::ZERO, |retry| key.backoff(&retry, earlier)));
            self.durations(&program.ops, 0, key, logged);
            key = key.next_attempt();
        }
    }

    /// The durations of the job that starts at `position`, with its children's in their places.
    fn durations(&mut self, ops: &[Op], mut position: u32, key: Key, logged: Time) {
        loop {
            match ops[position as usize] {
                Op::End => return,
                // The harness applies the slowdowns.
                Op::Timed(_, ref demand) => {
                    self.time(key.demand(position, demand, || logged));
                }
                Op::Fork { children, after, .. } => {
                    for child in 0..children {
                        self.durations(ops, position + 1, key.child(position, child), logged);
                    }
                    position = after - 1;
                }
                Op::Acquire { .. } | Op::Release { .. } => {}
            }
            position += 1;
        }
    }

    /// Every op has every field, so that reading it takes no case analysis.
    fn op(&mut self, position: u32, op: &Op, slot: Slot) {
        let (mut after, mut operand, mut needed) = (position + 1, 0, 0);
        let (mut wait, mut timeout, mut slowdowns) = (Wait::Await, None, &[][..]);
        let kind = match *op {
            Op::Timed(activity, ref demand) => {
                slowdowns = &demand.slowdowns;
                match activity {
                    Activity::Cpu => 0,
                    Activity::Block => 1,
                    Activity::Await => 2,
                    Activity::SyncWait => 3,
                }
            }
            Op::Fork { children, join, wait: how, after: next } => {
                (after, operand, wait) = (next, children as usize, how);
                needed = if join == Join::All { children } else { u32::from(join == Join::Any) };
                4
            }
            Op::Acquire { resource, wait: how, timeout: patience, after: next } => {
                (after, operand, wait, timeout) = (next, resource, how, patience);
                5
            }
            Op::Release { resource } => {
                operand = resource;
                6
            }
            Op::End => 7,
        };
        for field in [kind, after.into(), slot.offset, slot.child_width, operand as u64] {
            self.number(field);
        }
        self.number(needed);
        self.number(wait == Wait::Block);
        self.time(timeout.unwrap_or(Time::NEVER));
        self.number(slowdowns.len());
        for slowdown in slowdowns {
            self.time(slowdown.start);
            self.time(slowdown.until);
            self.number(slowdown.factor.abs().to_bits());
        }
    }

    fn time(&mut self, time: Time) {
        self.number(time.as_nanos());
    }

    fn number(&mut self, number: impl TryInto<i64>) {
        self.0.extend(number.try_into().unwrap_or(i64::MAX).to_le_bytes());
    }
}

fn attempts(workload: &Workload) -> u64 {
    1 + workload.retry.map_or(0, |retry| u64::from(retry.max))
}

/// Where an op finds its duration, or its first child's, among those of its job.
#[derive(Clone, Copy)]
struct Slot {
    offset: u64,
    /// The durations of each child of a fork.
    child_width: u64,
}

/// Each op's slot, and the number of durations of a whole task.
fn slots(ops: &[Op]) -> (Vec<Slot>, u64) {
    let (mut slots, mut forks, mut offset) = (Vec::<Slot>::new(), Vec::new(), 0);
    for (position, op) in ops.iter().enumerate() {
        slots.push(Slot { offset, child_width: 0 });
        match op {
            Op::Timed(..) => offset += 1,
            Op::Fork { children, .. } => {
                forks.push((position, u64::from(*children)));
                offset = 0;
            }
            Op::End => {
                if let Some((fork, children)) = forks.pop() {
                    slots[fork].child_width = offset;
                    offset = slots[fork].offset + children * offset;
                }
            }
            Op::Acquire { .. } | Op::Release { .. } => {}
        }
    }
    (slots, offset)
}
