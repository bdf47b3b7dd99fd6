//! .NET's socket engine on Linux, and the connections of an `HttpClient`.
//!
//! Socket events wait in a queue of their own, which `pending` does not count. One item in the global
//! queue stands for them all.
//!
//! Upstream: `SocketAsyncEngine.Unix.cs` and `HttpConnectionPool.cs`.

use std::collections::VecDeque;

use super::chores::{Alarm, Chore};
use super::nesting::Frame;
use super::waits::{Ending, Waiter};
use super::{Host, World};
use crate::Time;
use crate::executor::{Item, JobId, Route, WorkerId};
use crate::scenario::{PoolId, Scenario, Via};

/// How long one item goes on handling events.
const STINT: Time = Time::from_millis(15);
/// `PooledConnectionIdleTimeout`.
const CLIENT_KEEP_ALIVE: Time = Time::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub enum SocketEvent {
    /// Kestrel's listen backlog has connections.
    Accept,
    /// A request has come on an open connection.
    Request(JobId),
    /// The client of a request has closed its connection.
    Closed {
        job: JobId,
        generation: u32,
    },
    /// The HTTP client has a new connection.
    Connected,
    Reply(Waiter),
}

/// A request of the HTTP client, with how long its reply takes.
#[derive(Clone, Copy, Debug)]
pub struct Exchange {
    pub waiter: Waiter,
    pub duration: Time,
}

#[derive(Default)]
pub struct Sockets {
    events: VecDeque<SocketEvent>,
    item_is_queued: bool,
    /// Since when each idle connection of the HTTP client has been so, the oldest first.
    idle: Vec<Time>,
    wanting_a_connection: VecDeque<Exchange>,
    connecting: usize,
}

impl Sockets {
    /// A server's health check leaves one connection open.
    pub fn new(scenario: &Scenario, pool: PoolId) -> Self {
        let is_warm = scenario.server.is_some() && pool == PoolId::MAIN;
        Self { idle: is_warm.then_some(Time::ZERO).into_iter().collect(), ..Self::default() }
    }
}

impl<H: Host> World<'_, H> {
    pub(super) fn post_socket_event(&mut self, pool: PoolId, event: SocketEvent) {
        self.sockets[pool.index()].events.push_back(event);
        self.queue_socket_item(pool);
    }

    pub(super) fn begin_socket_events(&mut self, pool: PoolId, worker: Option<WorkerId>) {
        let sockets = &mut self.sockets[pool.index()];
        sockets.item_is_queued = false;
        match worker {
            _ if sockets.events.is_empty() => {}
            // A job may keep this thread for long, so another item stands by for the later events.
            Some(worker) => {
                self.queue_socket_item(pool);
                self.nest(worker, Frame::SocketEvents { until: self.now + STINT });
            }
            None => {
                while let Some(job) = self.handle_socket_events(pool, None) {
                    self.offer_part(Item::Run(job), None);
                }
            }
        }
    }

    /// Stops at an event that a job has awaited, and returns that job.
    pub(super) fn handle_socket_events(
        &mut self,
        pool: PoolId,
        worker: Option<WorkerId>,
    ) -> Option<JobId> {
        loop {
            match self.sockets[pool.index()].events.pop_front()? {
                SocketEvent::Accept => self.accept_the_whole_backlog(),
                SocketEvent::Request(job) => self.hand_to_the_pool(job),
                SocketEvent::Closed { job, generation } => {
                    self.queue_chore(pool, Chore::Abort { job, generation }, Route::GLOBAL);
                }
                SocketEvent::Connected => {
                    self.sockets[pool.index()].connecting -= 1;
                    self.pass_connection_on(pool, worker);
                }
                SocketEvent::Reply(waiter) => {
                    self.pass_connection_on(pool, worker);
                    if let Some(job) = self.finish_wait(Ending::in_time(waiter)) {
                        return Some(job);
                    }
                }
            }
        }
    }

    /// Returns whether the request went out at once. If not, a thread must first open a connection.
    pub(super) fn request_over_http(&mut self, worker: WorkerId, exchange: Exchange) -> bool {
        let (pool, now) = (worker.pool(), self.now);
        let sockets = &mut self.sockets[pool.index()];
        if sockets.idle.pop().is_some_and(|since| now - since < CLIENT_KEEP_ALIVE) {
            self.send(pool, exchange);
            return true;
        }
        sockets.idle.clear();
        sockets.wanting_a_connection.push_back(exchange);
        if sockets.wanting_a_connection.len() > sockets.connecting {
            sockets.connecting += 1;
            self.queue_chore(pool, Chore::Connect, Route { from: Some(worker), ..Route::GLOBAL });
        }
        false
    }

    pub(super) fn send(&mut self, pool: PoolId, Exchange { waiter, duration }: Exchange) {
        self.note_io_under_way(waiter);
        self.set_alarm(pool, self.now + duration, Alarm::IoDone(waiter, Via::Socket));
    }

    fn pass_connection_on(&mut self, pool: PoolId, from: Option<WorkerId>) {
        let sockets = &mut self.sockets[pool.index()];
        match sockets.wanting_a_connection.pop_front() {
            Some(next) => {
                self.queue_chore(pool, Chore::Send(next), Route { from, ..Route::GLOBAL })
            }
            None => sockets.idle.push(self.now),
        }
    }

    fn queue_socket_item(&mut self, pool: PoolId) {
        if !std::mem::replace(&mut self.sockets[pool.index()].item_is_queued, true) {
            self.queue_chore(pool, Chore::HandleSocketEvents, Route::GLOBAL);
        }
    }
}
