//! Asks a pool's [`Runtime`] what to do, and carries out its [`Order`]s.

use slab::Slab;

use crate::runtimes::Runtime;
use crate::runtimes::chores::{Chore, Desk, Lane, Order, Request, Waiter};
use crate::runtimes::server::Server;
use crate::simulate::executor::{Item, JobId, Route, StationId, WorkerId};
use crate::simulate::world::gates::Passage;
use crate::simulate::world::jobs::{Role, State};
use crate::simulate::world::station::Frame;
use crate::simulate::world::{Event, Host, World};
use crate::{Outcome, Time};

/// Something that is planned for later.
#[derive(Clone, Copy, Debug)]
pub enum Alarm {
    IoDone(Waiter),
    /// With the job that the waiter has called, if any.
    Deadline(Waiter, Option<JobId>),
    Chore(Chore),
}

/// Items and events hold only a number, which keeps them small.
#[derive(Default)]
pub struct Agenda {
    chores: Slab<(StationId, Chore)>,
    alarms: Slab<(StationId, Alarm)>,
    /// A stack, since carrying one out may lead to more.
    orders: Vec<Order>,
    tickets: u32,
}

impl Agenda {
    pub fn has_alarms(&self) -> bool {
        !self.alarms.is_empty()
    }

    /// Those of a server may be for its probes.
    pub fn has_alarms_of_jobs(&self) -> bool {
        self.alarms.iter().any(|(_, (_, alarm))| !matches!(alarm, Alarm::Chore(Chore::Server(_))))
    }

    /// Whether one of them may offer `station` a chore. Those of its server do if that `works_on_it`.
    pub fn has_alarms_for(&self, station: StationId, works_on_it: bool) -> bool {
        let is_for_it =
            |alarm: &Alarm| works_on_it || !matches!(alarm, Alarm::Chore(Chore::Server(_)));
        self.alarms.iter().any(|(_, (own, alarm))| *own == station && is_for_it(alarm))
    }

    pub fn owner_of(&self, alarm: u32) -> StationId {
        self.alarms[alarm as usize].0
    }

    /// Drops all that is planned for the stations that have `ended`.
    pub fn forget(&mut self, ended: impl Fn(StationId) -> bool) {
        self.chores.retain(|_, (station, _)| !ended(*station));
        self.alarms.retain(|_, (station, _)| !ended(*station));
    }

    /// Never 0.
    pub fn next_ticket(&mut self) -> u32 {
        self.tickets = self.tickets.wrapping_add(1).max(1);
        self.tickets
    }
}

impl From<JobId> for Request {
    fn from(job: JobId) -> Self {
        Self(job.bits())
    }
}

impl<H: Host> World<'_, H> {
    #[inline(never)]
    pub(super) fn queue_chore(&mut self, station: StationId, chore: Chore, route: Route) {
        let number = self.agenda.chores.insert((station, chore));
        self.offer(station, Item::Chore(number as u32), route);
    }

    #[inline(never)]
    pub(super) fn set_alarm(&mut self, station: StationId, due: Time, alarm: Alarm) {
        let event = Event::Alarm(self.agenda.alarms.insert((station, alarm)) as u32);
        self.host.start_timer(station, due, event);
    }

    pub(in crate::simulate::world) fn on_alarm(&mut self, number: u32) {
        match self.agenda.alarms.remove(number as usize) {
            (station, Alarm::IoDone(waiter)) => self.queue_completion(station, waiter),
            (station, Alarm::Deadline(waiter, callee)) => self.on_deadline(station, waiter, callee),
            (station, Alarm::Chore(chore)) => _ = self.do_chore(station, None, chore),
        }
    }

    /// Without a `worker`, the pool has refused the chore, and it is done outside.
    pub(super) fn do_queued_chore(
        &mut self,
        worker: Option<WorkerId>,
        number: u32,
    ) -> Option<JobId> {
        let (station, chore) = self.agenda.chores.remove(number as usize);
        self.do_chore(station, worker, chore)
    }

    /// Stops at one that a job has awaited, and returns that job.
    pub(super) fn do_ready_chores(
        &mut self,
        station: StationId,
        worker: Option<WorkerId>,
    ) -> Option<JobId> {
        loop {
            let chore = self.stations[station].runtime.take_ready()?;
            if let Some(job) = self.do_chore(station, worker, chore) {
                return Some(job);
            }
        }
    }

    pub(super) fn send_request(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        job.is_request = true;
        let (has_left, is_probe) = (job.answer.is_some(), job.role == Role::Probe);
        self.tell_server(id, |server, request, desk| {
            server.listener_mut().add_request(request, desk.now, has_left, is_probe);
            server.on_request(request, desk);
        });
    }

    pub(super) fn hang_up(&mut self, id: JobId) {
        self.tell_server(id, |server, request, desk| {
            server.listener_mut().abandon(request);
            server.on_hang_up(request, desk);
        });
    }

    /// Takes a request whose handler starts through its limiters. Returns whether it may go on.
    pub(super) fn pass_middleware(&mut self, id: JobId) -> bool {
        let passage = self.pass_gates(id);
        if let Passage::Refused(refuser) = passage {
            self.count_refusal(id, refuser);
            self.leave_gates(id, Outcome::Rejected);
            self.skip_to_the_end(id);
            self.end_handler(id, Outcome::Rejected);
        }
        passage == Passage::Admitted
    }

    /// The request stays at its last op until the response, and holds nothing but its connection.
    pub(super) fn end_handler(&mut self, id: JobId, outcome: Outcome) {
        self.jobs[id].state = State::Queued;
        self.tell_server(id, |server, request, desk| {
            server.on_handler_ended(request, outcome, desk)
        });
    }

    #[inline(always)]
    pub(super) fn tell_server(
        &mut self,
        id: JobId,
        tell: impl FnOnce(&mut dyn Server, Request, &mut Desk<'_>),
    ) {
        self.consult(self.jobs[id].station, None, |runtime, desk| {
            tell(runtime.server_mut(), id.into(), desk)
        });
    }

    /// Returns the job that goes on in the thread of `worker`, if one does.
    #[inline(always)]
    pub(super) fn consult(
        &mut self,
        station: StationId,
        worker: Option<WorkerId>,
        ask: impl FnOnce(&mut Runtime, &mut Desk<'_>),
    ) -> Option<JobId> {
        let (own, orders) = (&mut self.stations[station], &mut self.agenda.orders);
        let (first, random) = (orders.len(), own.executor.random());
        ask(
            &mut own.runtime,
            &mut Desk { now: self.at.now, has_thread: worker.is_some(), orders, random },
        );
        self.obey(station, worker, first)
    }

    fn do_chore(
        &mut self,
        station: StationId,
        worker: Option<WorkerId>,
        chore: Chore,
    ) -> Option<JobId> {
        self.consult(station, worker, |runtime, desk| runtime.do_chore(chore, desk))
    }

    /// Carries out the orders from the `first` on.
    #[inline(always)]
    fn obey(
        &mut self,
        station: StationId,
        worker: Option<WorkerId>,
        first: usize,
    ) -> Option<JobId> {
        let mut goes_on = None;
        for place in first..self.agenda.orders.len() {
            goes_on = self.carry_out(station, worker, place).or(goes_on);
        }
        self.agenda.orders.truncate(first);
        goes_on
    }

    #[inline(never)]
    fn carry_out(
        &mut self,
        station: StationId,
        worker: Option<WorkerId>,
        place: usize,
    ) -> Option<JobId> {
        let job = |request: Request| JobId::from_bits(request.0);
        match self.agenda.orders[place] {
            Order::Queue(chore, lane) => {
                let from = worker.filter(|_| lane == Lane::Local);
                let route = Route { from, is_urgent: lane == Lane::Urgent, ..Route::GLOBAL };
                self.queue_chore(station, chore, route);
            }
            Order::Alarm(due, chore) => self.set_alarm(station, due, Alarm::Chore(chore)),
            Order::Post(chore) => return self.post(station, chore),
            Order::Drain(until) => self.drain(station, worker, until),
            Order::NeedsThread(waiter) => {
                self.waiting(waiter).into_iter().for_each(|job| job.state = State::Queued);
            }
            Order::UnderWay(waiter) => self.waiting(waiter).into_iter().for_each(|job| {
                job.state = job.worker.map_or(State::Awaiting, |_| State::SyncWaiting);
            }),
            Order::EndWait(ending) => return self.end_wait(ending),
            Order::Handle(request) => self.queue_handler(job(request)),
            Order::Cancel(request) => self.cancel(job(request)),
            Order::Respond(request, outcome) => self.respond(job(request), outcome),
            Order::Unreachable(request) => {
                self.jobs[job(request)].failed = true;
                self.respond(job(request), Outcome::Failed);
            }
        }
        None
    }

    #[inline(never)]
    fn post(&mut self, station: StationId, chore: Chore) -> Option<JobId> {
        self.consult(station, None, |runtime, desk| runtime.post(chore, desk))
    }

    #[inline(never)]
    fn queue_handler(&mut self, id: JobId) {
        match self.stations[self.jobs[id].station].runtime.limits_in_the_handler {
            true => self.offer_job(Item::Run(id), None, true),
            false => self.enter(id),
        }
    }

    #[inline(never)]
    fn drain(&mut self, station: StationId, worker: Option<WorkerId>, until: Time) {
        if let Some(worker) = worker {
            return self.stations[station].nest(worker, Frame::Drain { until });
        }
        while let Some(job) = self.do_ready_chores(station, None) {
            self.offer_job(Item::Run(job), None, false);
        }
    }

    #[inline(never)]
    fn respond(&mut self, id: JobId, outcome: Outcome) {
        self.jobs[id].is_request = false;
        if self.jobs[id].parent.is_some() {
            if outcome == Outcome::Rejected {
                self.reject_task(id);
            }
            self.skip_to_the_end(id);
            self.jobs[id].position += 1;
        }
        self.finish_job(id, outcome);
    }

    /// For a job that holds nothing.
    fn skip_to_the_end(&mut self, id: JobId) {
        let job = &mut self.jobs[id];
        job.position = self.model.programs[job.workload()].held_until_end(job.position).1;
    }
}
