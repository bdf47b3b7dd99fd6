//! Where the time of threads and permits goes, found by looking at each sample.

use std::collections::BTreeMap;

use crate::scenario::PoolId;

/// Something that a job holds, and that others may have to wait for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Held {
    Thread(PoolId),
    Permit(usize),
}

/// What a holder is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pursuit {
    pub workload: usize,
    /// The op of the workload's program that it is in.
    pub op: u32,
    /// What it needs in order to go on, if that is more than time.
    pub wants: Option<Held>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occupancy(BTreeMap<Held, BTreeMap<Pursuit, u64>>);

impl Occupancy {
    pub fn add(&mut self, held: Held, pursuit: Pursuit) {
        *self.0.entry(held).or_default().entry(pursuit).or_default() += 1;
    }

    pub fn is_wanted(&self, held: Held) -> bool {
        self.0.values().flat_map(BTreeMap::keys).any(|pursuit| pursuit.wants == Some(held))
    }

    /// What the holders of `held` do, each with its share of their time, from the largest down.
    pub fn shares(&self, held: Held) -> Vec<(Pursuit, f64)> {
        let counts = self.0.get(&held).into_iter().flatten();
        let all: u64 = counts.clone().map(|(_, count)| count).sum();
        let mut shares: Vec<_> =
            counts.map(|(pursuit, count)| (*pursuit, *count as f64 / all as f64)).collect();
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }
}
