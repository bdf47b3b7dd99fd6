//! No pool at all: every item gets a new thread, which ends with it.

use super::registry::UNLIMITED;
use super::{Admission, Next, Policy, Pool, Reason, Rules, Settings, Setup};
use crate::Result;

#[derive(Clone)]
pub struct ThreadPerTask;

impl ThreadPerTask {
    pub fn new(_: &mut Settings<'_>, _: &mut Setup<'_>) -> Result<Self> {
        Ok(Self)
    }
}

impl Policy for ThreadPerTask {
    fn rules(&self) -> Rules {
        Rules::new(UNLIMITED)
    }

    fn on_start(&mut self, pool: &mut Pool) {
        // A warm start means nothing where no thread is reused.
        while pool.retire(Reason::Finished) {}
    }

    fn admit(&mut self, _: &mut Pool) -> Admission {
        Admission::NewThread(Reason::Demand)
    }

    fn on_queued(&mut self, _: &mut Pool) {}

    fn on_item_finished(&mut self, _: &mut Pool) -> Next {
        Next::Exit(Reason::Finished)
    }
}
