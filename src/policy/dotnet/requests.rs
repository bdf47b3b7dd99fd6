//! Worker requests: how queued work wakes workers, one after another.

use super::Dotnet;
use crate::policy::{Next, Pool};

/// When a worker that has found work asks for another. This changes between versions.
#[derive(Clone, Copy)]
pub enum Scheme {
    /// Up to 6: after every item that it takes.
    EveryDequeue { most_outstanding: u32 },
    /// 7, 8, and serviced 9 and 10: after the first item of a dispatch, even the last one queued.
    FirstDequeue,
    /// 9.0.0 and 10.0.0: after the first item, if it can set a second one aside.
    SecondItem,
}

#[derive(Clone)]
pub struct Requests {
    scheme: Scheme,
    /// Requests that no worker has taken yet. One that stays here arms starvation detection.
    outstanding: u32,
    dispatch_is_new: bool,
}

impl Requests {
    pub fn new(scheme: Scheme) -> Self {
        Self { scheme, outstanding: 0, dispatch_is_new: false }
    }

    pub fn any(&self) -> bool {
        self.outstanding > 0
    }
}

impl Dotnet {
    pub(super) fn request_worker(&mut self, pool: &mut Pool) {
        let most = match self.requests.scheme {
            Scheme::EveryDequeue { most_outstanding } => most_outstanding,
            Scheme::FirstDequeue | Scheme::SecondItem => 1,
        };
        if self.requests.outstanding < most {
            self.requests.outstanding += 1;
            self.activate(pool);
            self.keep_gate_running(pool);
        }
    }

    /// A worker without work takes a request and begins a dispatch, or else stops.
    pub(super) fn serve_request(&mut self, pool: &mut Pool) -> Next {
        if self.is_native()
            && let Some(how) = self.surplus(pool)
        {
            return how;
        }
        if !self.requests.any() {
            return Next::Sleep;
        }
        self.requests.outstanding -= 1;
        self.requests.dispatch_is_new = true;
        self.gate.heartbeat = pool.now();
        Next::Work
    }

    pub(super) fn pass_on_wake_up(&mut self, pool: &mut Pool) {
        let is_first = std::mem::take(&mut self.requests.dispatch_is_new);
        let wanted = match self.requests.scheme {
            Scheme::EveryDequeue { .. } => true,
            Scheme::FirstDequeue => is_first,
            Scheme::SecondItem => is_first && pool.reserve_item(),
        };
        if wanted {
            self.request_worker(pool);
        }
    }
}
