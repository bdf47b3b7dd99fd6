//! A web server in front of the main pool, with its clients and the kernel's listen backlog.
//!
//! The clients are one HTTP/1.1 connection pool. A request takes the connection that was idle last, or
//! opens one. A client that times out closes its connection, but what it has sent is still served.

mod kestrel;
mod tomcat;

use std::collections::VecDeque;

use super::chores::Alarm;
use super::line::Line;
use super::sockets::SocketEvent;
use super::{Host, World};
use crate::Time;
use crate::executor::JobId;
use crate::metrics::Outcome;
use crate::scenario::{self, PoolId, Scenario, ServerKind};

/// When Linux sends a dropped SYN again, in seconds after the first. At the last it gives up.
const SYN_RETRIES: [u64; 12] = [0, 1, 2, 3, 4, 5, 7, 11, 19, 35, 67, 131];

pub struct Server {
    settings: scenario::Server,
    /// Requests whose connection the kernel has completed, and the server has yet to accept.
    pub backlog: Line,
    /// Requests that wait, but are no item in the pool's queues.
    pub hidden: u32,
    /// By the place of each request's job. Absent until the server has accepted it.
    connections: Vec<Option<Connection>>,
    /// With the time at which each will be closed, the earliest first.
    idle: VecDeque<(Connection, Time)>,
    open: u32,
    accepted: usize,
    /// When the server will next look at the backlog, if it has planned to.
    next_look: Time,
    /// The responses that wait in each of Kestrel's I/O queues. One that is there has an item queued.
    io_queues: Vec<Option<Vec<(JobId, Outcome)>>>,
}

#[derive(Clone, Copy)]
struct Connection {
    /// In the order of acceptance.
    number: usize,
    requests: u32,
}

impl Server {
    /// As a health check leaves it, with one idle connection.
    pub fn new(scenario: &Scenario) -> Option<Self> {
        let settings = scenario.server?;
        Some(Self {
            settings,
            backlog: Line::default(),
            hidden: 0,
            connections: Vec::new(),
            idle: [(Connection { number: 0, requests: 1 }, settings.keep_alive)].into(),
            open: 1,
            accepted: 1,
            next_look: Time::NEVER,
            io_queues: vec![
                None;
                scenario.machine.processors().min(kestrel::MOST_IO_QUEUES) as usize
            ],
        })
    }

    fn is_kestrel(&self) -> bool {
        self.settings.kind == ServerKind::Kestrel
    }

    fn connection(&mut self, job: JobId) -> &mut Option<Connection> {
        self.connections.resize(self.connections.len().max(job.index() + 1), None);
        &mut self.connections[job.index()]
    }

    fn accept(&mut self, now: Time) -> Option<JobId> {
        let job = self.backlog.take_first(now)?;
        *self.connection(job) = Some(Connection { number: self.accepted, requests: 0 });
        (self.accepted, self.open) = (self.accepted + 1, self.open + 1);
        Some(job)
    }

    fn close_stale_connections(&mut self, now: Time) {
        while self.idle.front().is_some_and(|(_, closes)| *closes <= now) {
            self.idle.pop_front();
            self.open -= 1;
        }
    }
}

impl<H: Host> World<'_, H> {
    #[inline(never)]
    pub(super) fn send_request(&mut self, id: JobId) {
        self.jobs[id].is_visiting = true;
        let (now, server) = (self.now, self.server());
        server.close_stale_connections(now);
        server.hidden += 1;
        let connection = server.idle.pop_back().map(|(connection, _)| connection);
        *server.connection(id) = connection;
        match connection {
            None => self.dial(id, 0),
            Some(_) if server.is_kestrel() => {
                self.post_socket_event(PoolId::MAIN, SocketEvent::Request(id))
            }
            Some(_) => self.hand_to_the_pool(id),
        }
    }

    /// The client tries to connect, having tried so many times before.
    pub(super) fn dial(&mut self, id: JobId, tries: usize) {
        let gives_up = self.jobs[id].answer.is_some() || tries + 1 == SYN_RETRIES.len();
        let (now, server) = (self.now, self.server());
        if gives_up {
            server.hidden -= 1;
            self.jobs[id].failed = true;
            self.answer(id, Outcome::Failed);
            self.jobs.retire(id);
        } else if server.backlog.jobs().len() > server.settings.backlog as usize {
            // Linux holds one connection more than it was asked to.
            let pause = Time::from_secs(SYN_RETRIES[tries + 1] - SYN_RETRIES[tries]);
            self.set_alarm(PoolId::MAIN, now + pause, Alarm::Redial { job: id, tries: tries + 1 });
        } else {
            server.backlog.join(now, id);
            match server.settings.kind {
                ServerKind::Kestrel => self.announce_the_backlog(),
                ServerKind::Tomcat => self.accept_while_there_is_room(),
            }
        }
    }

    /// The server has read the request, and queues its handler.
    pub(super) fn hand_to_the_pool(&mut self, id: JobId) {
        let server = self.server();
        server.hidden -= 1;
        // Under Kestrel, a limiter is middleware, and acts only once the handler starts.
        if server.is_kestrel() { self.offer_visitor(id) } else { self.enter(id) }
    }

    /// The handler has ended.
    pub(super) fn end_request(&mut self, id: JobId, outcome: Outcome) {
        if self.server().is_kestrel() {
            self.queue_response(id, outcome)
        } else {
            self.respond(id, outcome)
        }
    }

    /// The request is over for the server and the client.
    pub(super) fn respond(&mut self, id: JobId, outcome: Outcome) {
        let is_heard = self.jobs[id].answer.is_none();
        let (now, server) = (self.now, self.server());
        let mut connection = server.connection(id).take().expect("a served request was accepted");
        connection.requests += 1;
        // Tomcat closes a connection after an error, too.
        let is_sound = is_heard && (server.is_kestrel() || outcome == Outcome::Completed);
        if is_sound && connection.requests < server.settings.max_keep_alive_requests {
            server.idle.push_back((connection, now + server.settings.keep_alive));
        } else {
            server.open -= 1;
        }
        if !server.is_kestrel() {
            self.plan_to_accept();
        }
        self.answer(id, outcome);
        self.jobs.retire(id);
    }

    pub(super) fn is_request(&self, id: JobId) -> bool {
        self.callers[self.jobs[id].workload()].is_served && self.jobs[id].parent.is_none()
    }

    pub(super) fn is_request_to_kestrel(&self, id: JobId) -> bool {
        self.server.as_ref().is_some_and(Server::is_kestrel) && self.is_request(id)
    }

    /// Whether Tomcat has yet to accept the connection of this request.
    pub(super) fn waits_for_tomcat(&self, id: JobId) -> bool {
        let is_unaccepted =
            |server: &Server| server.connections.get(id.index()).is_some_and(Option::is_none);
        self.server.as_ref().is_some_and(|server| !server.is_kestrel() && is_unaccepted(server))
            && self.is_request(id)
    }

    fn server(&mut self) -> &mut Server {
        self.server.as_mut().expect("only a scenario with a server has requests")
    }
}
