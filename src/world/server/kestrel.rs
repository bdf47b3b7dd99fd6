//! Kestrel on Linux. Accepting, reading and sending all need a thread of the pool, so a request makes
//! three trips through its queue.
//!
//! Upstream, in dotnet/aspnetcore: `ConnectionDispatcher.cs`, `SocketConnection.cs` and `IOQueue.cs`.

use crate::Time;
use crate::executor::{JobId, Route};
use crate::metrics::Outcome;
use crate::scenario::PoolId;
use crate::world::chores::Chore;
use crate::world::gate::Passage;
use crate::world::jobs::State;
use crate::world::sockets::SocketEvent;
use crate::world::{Host, World};

pub const MOST_IO_QUEUES: u32 = 16;

impl<H: Host> World<'_, H> {
    pub(super) fn announce_the_backlog(&mut self) {
        let now = self.now;
        if std::mem::replace(&mut self.server().next_look, now) == Time::NEVER {
            self.post_socket_event(PoolId::MAIN, SocketEvent::Accept);
        }
    }

    pub(in crate::world) fn accept_the_whole_backlog(&mut self) {
        let now = self.now;
        self.server().next_look = Time::NEVER;
        while let Some(job) = self.server().accept(now) {
            // The close of a client that has given up is read along with its request.
            if self.jobs[job].answer.is_some() {
                let generation = self.jobs[job].generation;
                self.queue_chore(PoolId::MAIN, Chore::Abort { job, generation }, Route::GLOBAL);
            }
            self.hand_to_the_pool(job);
        }
    }

    /// Takes a request whose handler starts through its limiters. Returns whether it may go on.
    pub(in crate::world) fn pass_middleware(&mut self, id: JobId) -> bool {
        let passage = self.pass_gates(id);
        if passage == Passage::Refused {
            self.leave(id, Outcome::Rejected);
            self.queue_response(id, Outcome::Rejected);
        }
        passage == Passage::Admitted
    }

    pub(super) fn queue_response(&mut self, id: JobId, outcome: Outcome) {
        let job = &mut self.jobs[id];
        // At its last op it holds nothing but its connection.
        (job.state, job.position) =
            (State::Queued, self.callers[job.workload()].ops.len() as u32 - 1);
        self.server().hidden += 1;
        self.schedule_io(id, Some(outcome));
    }

    pub(in crate::world) fn flush_responses(&mut self, queue: usize) {
        for (job, outcome) in self.server().io_queues[queue].take().unwrap_or_default() {
            self.server().hidden -= 1;
            self.respond(job, outcome);
        }
    }

    /// The client has timed out. The server learns of it only through the socket engine.
    pub(in crate::world) fn close_connection(&mut self, job: JobId) {
        if self.server().connection(job).is_some() {
            let generation = self.jobs[job].generation;
            self.post_socket_event(PoolId::MAIN, SocketEvent::Closed { job, generation });
        }
    }

    /// Cancels `RequestAborted`, which stops the handler if it heeds that, and ends the sending loop.
    pub(in crate::world) fn abort_request(&mut self, id: JobId, generation: u32) {
        if self.jobs[id].generation == generation && self.server().connection(id).is_some() {
            let timeout = self.callers[self.jobs[id].workload()].workload.timeout;
            self.jobs[id].cancelled |= timeout.is_some_and(|timeout| timeout.cancels);
            self.schedule_io(id, None);
        }
    }

    /// Connections are dealt out to the I/O queues in turn.
    fn schedule_io(&mut self, id: JobId, response: Option<Outcome>) {
        let server = self.server();
        let number = server.connection(id).map_or(0, |connection| connection.number);
        let queue = number % server.io_queues.len();
        let is_queued = server.io_queues[queue].is_some();
        server.io_queues[queue]
            .get_or_insert_default()
            .extend(response.map(|outcome| (id, outcome)));
        if !is_queued {
            self.queue_chore(PoolId::MAIN, Chore::Flush { queue }, Route::GLOBAL);
        }
    }
}
