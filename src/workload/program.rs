//! A workload's nested steps, flattened so that a task's whole position is one number.

use crate::Time;
use crate::scenario::{Activity, Demand, Join, Step, Wait};

#[derive(Clone, Debug)]
#[repr(u8)] // A plain tag is quicker to read than one packed into a field.
pub enum Op {
    Timed(Activity, Demand),
    /// The children run the ops that follow, up to an [`Op::End`]. The parent goes on at `after`.
    Fork {
        children: u32,
        join: Join,
        wait: Wait,
        after: u32,
    },
    /// `after` is the position behind the matching [`Op::Release`].
    Acquire {
        resource: usize,
        wait: Wait,
        timeout: Option<Time>,
        after: u32,
    },
    Release {
        resource: usize,
    },
    End,
}

#[derive(Clone, Debug)]
pub struct Program {
    pub ops: Vec<Op>,
}

impl Program {
    pub fn new(steps: &[Step]) -> Self {
        let mut program = Self { ops: Vec::new() };
        program.append(steps, Op::End);
        program
    }

    /// The resources that a task or child holds when its next op is at `position`, and the
    /// position of its end.
    pub fn held_until_end(&self, position: u32) -> (Vec<usize>, u32) {
        let mut held = Vec::new();
        let mut position = position as usize;
        loop {
            position = match self.ops[position] {
                Op::End => return (held, position as u32),
                Op::Fork { after, .. } | Op::Acquire { after, .. } => after as usize,
                Op::Timed(..) => position + 1,
                Op::Release { resource } => {
                    held.push(resource);
                    position + 1
                }
            };
        }
    }

    fn append(&mut self, steps: &[Step], closing: Op) {
        for step in steps {
            let position = self.ops.len();
            self.ops.push(Op::End);
            self.ops[position] = match *step {
                Step::Timed(activity, ref demand) => Op::Timed(activity, demand.clone()),
                Step::Fork { children, join, wait, ref steps } => {
                    self.append(steps, Op::End);
                    Op::Fork { children, join, wait, after: self.ops.len() as u32 }
                }
                Step::Hold { resource, wait, timeout, ref steps } => {
                    self.append(steps, Op::Release { resource });
                    Op::Acquire { resource, wait, timeout, after: self.ops.len() as u32 }
                }
            };
        }
        self.ops.push(closing);
    }
}
