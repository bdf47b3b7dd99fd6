//! Who refused attempts, calls and children.

use std::collections::BTreeMap;

use crate::scenario::PoolId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refuser {
    /// Its policy had no room.
    Pool(PoolId),
    /// Its queue's discipline dropped a task.
    Queue(PoolId),
    Limiter(PoolId),
    /// The limiter of this workload.
    Bulkhead(usize),
    /// That of the call at `op`.
    Breaker {
        workload: usize,
        op: u32,
    },
    Shutdown,
}

pub type Refusals = BTreeMap<Refuser, u64>;
