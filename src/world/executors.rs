//! The executors of a world, one for each pool.

use std::ops::{Index, IndexMut};

use crate::executor::Executor;
use crate::scenario::PoolId;

/// Most events concern the main pool, which is quicker to reach here than it would be in the list.
pub struct Executors {
    pub main: Executor,
    pub further: Vec<Executor>,
}

impl Executors {
    pub fn iter(&self) -> impl Iterator<Item = &Executor> {
        std::iter::once(&self.main).chain(&self.further)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Executor> {
        std::iter::once(&mut self.main).chain(&mut self.further)
    }
}

impl Index<PoolId> for Executors {
    type Output = Executor;

    #[inline(always)]
    fn index(&self, pool: PoolId) -> &Executor {
        if pool == PoolId::MAIN { &self.main } else { &self.further[pool.index() - 1] }
    }
}

impl IndexMut<PoolId> for Executors {
    #[inline(always)]
    fn index_mut(&mut self, pool: PoolId) -> &mut Executor {
        if pool == PoolId::MAIN { &mut self.main } else { &mut self.further[pool.index() - 1] }
    }
}
