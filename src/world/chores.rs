//! The work of a runtime or a server itself. A *chore* is an item that needs a thread but belongs to
//! no job, and an *alarm* is something that it has planned for later.

use slab::Slab;

use super::sockets::{Exchange, SocketEvent};
use super::waits::{Ending, Waiter};
use super::{Event, Host, World};
use crate::Time;
use crate::executor::{Item, JobId, Route, WorkerId};
use crate::scenario::{PoolId, Via};

#[derive(Clone, Copy, Debug)]
pub enum Chore {
    EndWait(Ending),
    FireTimers {
        list: usize,
    },
    HandleSocketEvents,
    /// Open a connection for the pool's HTTP client.
    Connect,
    Send(Exchange),
    /// Send all that waits in one of Kestrel's I/O queues.
    Flush {
        queue: usize,
    },
    /// Tell a handler that its client has gone. It may have ended since.
    Abort {
        job: JobId,
        generation: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub enum Alarm {
    IoDone(Waiter, Via),
    Deadline(Waiter),
    Socket(SocketEvent),
    /// A client tries again to get into the listen backlog.
    Redial {
        job: JobId,
        tries: usize,
    },
    /// A connection of Tomcat's may have closed.
    Accept,
}

/// Items and events hold only a number, which keeps them small.
#[derive(Default)]
pub struct Agenda {
    chores: Slab<(PoolId, Chore)>,
    alarms: Slab<(PoolId, Alarm)>,
}

impl Agenda {
    pub fn has_alarms(&self) -> bool {
        !self.alarms.is_empty()
    }
}

impl<H: Host> World<'_, H> {
    pub(super) fn queue_chore(&mut self, pool: PoolId, chore: Chore, route: Route) {
        let number = self.agenda.chores.insert((pool, chore));
        self.offer_to(pool, Item::Chore(number as u32), route);
    }

    pub(super) fn set_alarm(&mut self, pool: PoolId, due: Time, alarm: Alarm) {
        let event = Event::Alarm(self.agenda.alarms.insert((pool, alarm)) as u32);
        self.host.start_timer(pool, due, event);
    }

    /// Returns the job that goes on in the same thread, if one does. Without a `worker`, the pool has
    /// refused the chore, and it is done outside.
    pub(super) fn do_chore(&mut self, worker: Option<WorkerId>, number: u32) -> Option<JobId> {
        let (pool, chore) = self.agenda.chores.remove(number as usize);
        match chore {
            Chore::EndWait(ending) => return self.finish_wait(ending),
            Chore::FireTimers { list } => return self.fire_timers(pool, list),
            Chore::HandleSocketEvents => self.begin_socket_events(pool, worker),
            Chore::Connect => self.set_alarm(pool, self.now, Alarm::Socket(SocketEvent::Connected)),
            Chore::Send(exchange) => self.send(pool, exchange),
            Chore::Flush { queue } => self.flush_responses(queue),
            Chore::Abort { job, generation } => self.abort_request(job, generation),
        }
        None
    }

    pub(super) fn on_alarm(&mut self, number: u32) {
        let (pool, alarm) = self.agenda.alarms.remove(number as usize);
        match alarm {
            Alarm::IoDone(waiter, via) => self.deliver_completion(pool, waiter, via),
            Alarm::Deadline(waiter) => self.on_deadline(pool, waiter),
            Alarm::Socket(event) => self.post_socket_event(pool, event),
            Alarm::Redial { job, tries } => self.dial(job, tries),
            Alarm::Accept => self.accept_up_to_the_limit(),
        }
    }
}
