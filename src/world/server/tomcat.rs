//! Tomcat's connector. Its acceptor and its poller have threads of their own, so a request makes one
//! trip through the pool. But the acceptor takes a connection only while fewer than the maximum are
//! open, and idle ones count.
//!
//! Upstream: `AbstractEndpoint.java` and `Acceptor.java`, in apache/tomcat.

use crate::Time;
use crate::scenario::PoolId;
use crate::world::chores::Alarm;
use crate::world::{Host, World};

impl<H: Host> World<'_, H> {
    pub(in crate::world) fn accept_up_to_the_limit(&mut self) {
        self.server().next_look = Time::NEVER;
        self.accept_while_there_is_room();
    }

    pub(super) fn accept_while_there_is_room(&mut self) {
        let now = self.now;
        self.server().close_stale_connections(now);
        while self.server().open < self.server().settings.max_connections
            && let Some(job) = self.server().accept(now)
        {
            self.hand_to_the_pool(job);
        }
        self.plan_to_accept();
    }

    /// Looks at the backlog again as soon as there is room, or when an idle connection will make some.
    pub(super) fn plan_to_accept(&mut self) {
        let (now, server) = (self.now, self.server());
        let due = match server.idle.front() {
            _ if server.backlog.jobs().is_empty() => Time::NEVER,
            _ if server.open < server.settings.max_connections => now,
            oldest => oldest.map_or(Time::NEVER, |(_, closes)| now.max(*closes)),
        };
        if due < server.next_look {
            server.next_look = due;
            self.set_alarm(PoolId::MAIN, due, Alarm::Accept);
        }
    }
}
