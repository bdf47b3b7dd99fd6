//! Finds tasks that can never finish.
//!
//! Jobs wait for children, permits, a limiter or a free thread of their pool. A permit or a limiter
//! waits for any of its holders, and a free thread for any job that has one. Whatever waits only for
//! time is taken to give back all that it holds, and so on up the graph. What is left is stuck for
//! certain.

use std::collections::{BTreeMap, BTreeSet};

use super::View;
use crate::Time;
use crate::metrics::{Awaited, Deadlock, Limit, StuckTasks};
use crate::scenario::Wait;
use crate::simulate::executor::{Doing, Executor, JobId, Producer, StationId, Worker};
use crate::simulate::world::jobs::{Job, Role, State};
use crate::simulate::world::permits::Permits;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Job(JobId),
    Permit(usize),
    Limiter(usize),
    FreeThread(StationId),
}

/// A node that waits, until `needed` of its `targets` have got on.
struct Waiting {
    needed: usize,
    targets: Vec<Node>,
}

type Graph = BTreeMap<Node, Waiting>;

/// In a run that `stands_still`, all that is left is stuck.
pub fn find(view: &View<'_>, stands_still: bool) -> Option<Deadlock> {
    if view.is_halted || !(stands_still || view.is_suspect()) {
        return None;
    }
    let stuck = without_the_live(view.wait_graph());
    let is_stuck = |(id, job): &(JobId, &Job)| match job.state {
        state if stands_still => state != State::Ended,
        _ if view.wakes_by_itself(*id) => false,
        State::Queued => stuck.contains_key(&Node::FreeThread(job.station)),
        _ => stuck.contains_key(&Node::Job(*id)),
    };
    let mut groups = BTreeMap::new();
    let jobs = || view.jobs.live().filter(is_stuck).filter(|(_, job)| job.role != Role::Probe);
    let latest = jobs().map(|(_, job)| job.since).max()?;
    let may_be_ended = |station| !stands_still && view.may_be_ended(station, &stuck, latest);
    for (_, job) in jobs() {
        if may_be_ended(job.station) {
            return None;
        }
        groups.entry((job.workload, job.position, job.state)).or_insert((job, 0)).1 += 1;
    }
    groups.values().find(|(job, _)| job.in_foreground())?;
    let mut leaking = view.replicas.iter().filter(|replica| !replica.leaks.is_empty());
    if leaking.any(|replica| may_be_ended(replica.front())) {
        return None;
    }
    let waiting_since = |node: &Node| match node {
        Node::Job(id) => Some(view.jobs[*id].since),
        _ => None,
    };
    let began = cycles(&stuck).iter().filter_map(waiting_since).max();
    let began = began.or(groups.values().map(|(job, _)| job.since).min())?;
    let stuck = groups.into_values().rev().map(|(job, count)| view.describe(job, count)).collect();
    Some(Deadlock { began_s: began.as_secs_f64(), stuck })
}

impl View<'_> {
    /// A cycle needs a permit or a limiter that is waited for, or else a pool that is stuck.
    fn is_suspect(&self) -> bool {
        self.permits.iter().any(|permits| !permits.waiters().is_empty())
            || self.gates.lines().any(|(_, line)| !line.is_empty())
            || self.listening().any(|station| {
                let mut occupants = self.occupants(station);
                occupants.all(|job| self.jobs[job].state != State::Running)
                    && self.is_tied_up(station)
            })
    }

    fn listening(&self) -> impl Iterator<Item = StationId> {
        let replicas = self.replicas.iter().filter(|replica| replica.listens());
        replicas.flat_map(|replica| replica.stations.iter().map(|(_, station)| *station))
    }

    /// Whether its fleet may yet end the replica of `station`, which would free all that is stuck there.
    fn may_be_ended(&self, station: StationId, stuck: &Graph, since: Time) -> bool {
        let replica = self.replica_of(station);
        let is_stuck = |node| stuck.contains_key(&node);
        let is_shut =
            self.gates.of_pool(replica.front()).is_some_and(|gate| is_stuck(Node::Limiter(gate)));
        let has_no_connections = self.model.max_connections(replica.stations[0].0).is_some()
            && self.stations[replica.front().index()]
                .runtime
                .listener()
                .is_some_and(|own| !own.has_room());
        let answers =
            !is_stuck(Node::FreeThread(replica.front())) && !is_shut && !has_no_connections;
        let fleet = self.services[replica.service].fleet.as_ref();
        fleet.is_some_and(|fleet| fleet.may_end(replica.member, (!answers).then_some(since)))
    }

    fn wakes_by_itself(&self, id: JobId) -> bool {
        self.jobs[id].has_deadline && self.jobs[id].worker.is_some()
    }

    /// The jobs for which threads of `station` wait.
    fn occupants(&self, station: StationId) -> impl Iterator<Item = JobId> {
        let workers = self.executor(station).workers().iter();
        workers.filter(|worker| worker.in_pool).filter_map(Worker::waits_for)
    }

    /// Whether only one of its occupants could bring `station` a free thread.
    fn is_tied_up(&self, station: StationId) -> bool {
        let active = self.executor(station).view().active();
        let mut callers = self.executor(station).workers().iter().filter(|worker| !worker.in_pool);
        let a_caller_begins = callers.any(|caller| matches!(caller.doing, Doing::Given(_)));
        self.occupants(station).count() == active as usize
            && !a_caller_begins
            && !self.policy_may_help(station)
    }

    /// Whether the policy might yet wake or add a thread, or drop a queued item, on a timer or when
    /// more work is offered.
    fn policy_may_help(&self, station: StationId) -> bool {
        let moves_on = |(id, job): (JobId, &Job)| match job.state {
            _ if self.needs_only_time(id, job) => true,
            State::StandingIn => true,
            State::Queued => job.station != station && self.may_take_an_item(job.station),
            _ => false,
        };
        let (scenario, pool) = (&self.model.scenario, self.stations[station.index()].pool);
        let fleet = scenario.fleet_of(pool).filter(|_| scenario.machine_owner(pool) == pool);
        let is_probed = fleet.is_some_and(|fleet| fleet.probes().next().is_some());
        let offers_to_come = || {
            self.agenda.has_alarms()
                || is_probed
                || self.has_arrivals_to_come()
                || self.jobs.live().any(moves_on)
        };
        let executor = self.executor(station);
        // A chore that the pool refuses is done outside it, and can end a wait.
        let chores_to_come = || {
            let has_sockets = self.stations[station.index()].runtime.limits_in_the_handler;
            let may_bring_one = |job: &Job| {
                let may_hang_up = has_sockets && job.is_request && self.may_give_up(job);
                job.station == station
                    && (may_hang_up
                        || job.has_deadline && job.state == State::Joining && job.live_children > 0)
            };
            self.agenda.has_alarms_for(station, has_sockets)
                || self.jobs.live().any(|(_, job)| may_bring_one(job))
        };
        has_room(executor) && (executor.view().timer != Time::NEVER || offers_to_come())
            || executor.rules.may_refuse && chores_to_come()
    }

    pub(super) fn has_arrivals_to_come(&self) -> bool {
        self.callers.iter().any(|callers| callers.next_arrival() != Time::NEVER)
    }

    /// Whether something will happen to `job`, whatever the others do.
    pub(super) fn needs_only_time(&self, id: JobId, job: &Job) -> bool {
        let is_brief = |(resource, timeout): (usize, Option<Time>)| {
            timeout.is_some() || !self.permits[self.permits_of(resource, job)].is_full()
        };
        matches!(
            job.state,
            State::Thinking
                | State::BackingOff
                | State::Running
                | State::Awaiting
                | State::SyncWaiting
        ) || job.wanted_permit(&self.model.programs[job.workload()]).is_some_and(is_brief)
            || self.may_give_up(job)
            || job.role != Role::Probe && self.is_dialling(id, job)
            || self.wakes_by_itself(id)
    }

    fn is_dialling(&self, id: JobId, job: &Job) -> bool {
        let listener = self.stations[job.station.index()].runtime.listener();
        job.is_request && listener.is_some_and(|listener| listener.is_dialling(id.into()))
    }

    /// A caller who gives up may try again, and a server must read that they have left.
    fn may_give_up(&self, job: &Job) -> bool {
        let workload = self.callers[job.workload()].workload;
        job.is_open_task()
            && workload.timeout.is_some()
            && (job.is_request || workload.retry.is_some())
    }

    /// Whether `station` might take an item even if nothing more were offered to it.
    pub(super) fn may_take_an_item(&self, station: StationId) -> bool {
        let executor = self.executor(station);
        self.occupants(station).count() < executor.view().active() as usize
            || has_room(executor) && executor.view().timer != Time::NEVER
    }

    fn wait_graph(&self) -> Graph {
        let mut graph = Graph::new();
        let mut add = |node, needed, target| {
            let waiting = graph.entry(node).or_insert(Waiting { needed, targets: Vec::new() });
            waiting.targets.push(target);
        };
        // A task that has not begun holds nothing and is nobody's child, but a limiter may count it.
        let matters = |job: &Job| job.position > 0 || job.started != Time::NEVER || job.is_gated;
        for (id, job) in self.jobs.live().filter(|(_, j)| matters(j) && j.state != State::Ended) {
            let program = &self.model.programs[job.workload()];
            let (held, end) = program.held_until_end(job.position);
            held.into_iter().for_each(|resource| {
                add(Node::Permit(self.permits_of(resource, job)), 1, Node::Job(id))
            });
            if let Some(parent) = job.parent
                && let Job { state: State::Joining | State::Inlining, position, awaited, .. } =
                    self.jobs[parent]
                && position == end + 1
                && !self.jobs[parent].has_deadline
            {
                add(Node::Job(parent), awaited as usize, Node::Job(id));
            }
            // An awaiting job needs a thread to time out, and nothing else.
            let needs_thread = job.state == State::Queued || job.has_deadline;
            if needs_thread && !self.wakes_by_itself(id) && !self.is_dialling(id, job) {
                add(Node::Job(id), 1, Node::FreeThread(job.station));
            } else if let Some((resource, None)) = job.wanted_permit(program) {
                add(Node::Job(id), 1, Node::Permit(self.permits_of(resource, job)));
            }
        }
        self.gates.admitted().for_each(|(gate, job)| add(Node::Limiter(gate), 1, Node::Job(job)));
        for (gate, line) in self.gates.lines() {
            line.iter().for_each(|job| add(Node::Job(job), 1, Node::Limiter(gate)));
        }
        for caller in self.executors().flat_map(Executor::workers) {
            if let (Some(Producer::Thread(thread)), Some(job)) =
                (caller.holds_up, caller.waits_for())
                && let Doing::StandingIn(parent, _) =
                    self.executor(thread.station()).workers()[thread.index()].doing
            {
                // It needs all of them. Leaving out those that do not wait changes nothing.
                let all = graph.entry(Node::Job(parent));
                let all = all.or_insert(Waiting { needed: 0, targets: Vec::new() });
                all.needed += 1;
                all.targets.push(Node::Job(job));
            }
        }
        // Permits that have all leaked wait for nobody, and so for ever.
        let has_leaked = |(_, own): &(usize, &Permits)| own.is_full() && own.leaked() == own.held();
        for (place, _) in self.permits.iter().enumerate().filter(has_leaked) {
            graph.insert(Node::Permit(place), Waiting { needed: 1, targets: Vec::new() });
        }
        for station in self.listening().filter(|station| self.is_tied_up(*station)) {
            let targets = self.occupants(station).map(Node::Job).collect();
            graph.insert(Node::FreeThread(station), Waiting { needed: 1, targets });
        }
        graph
    }

    fn describe(&self, job: &Job, count: u64) -> StuckTasks {
        let program = &self.model.programs[job.workload()];
        let pool = self.pool_of(job);
        let permits = program.held_until_end(job.position).0.into_iter().map(Limit::Resource);
        let holds = job.worker.map(|_| Limit::Pool(pool)).into_iter().chain(permits).collect();
        let waits_for = match (job.state, job.wanted_permit(program)) {
            (_, Some((resource, _))) => Awaited::Permit(resource),
            (State::Joining, _) if matches!(job.wait, Wait::Block | Wait::SyncWait) => {
                Awaited::Call
            }
            (State::Joining | State::StandingIn | State::Inlining, _) => Awaited::Children,
            (State::AtLimiter, _) => Awaited::Limiter(pool),
            _ if job.worker.is_some() => Awaited::Completion(pool),
            _ => Awaited::Thread(pool),
        };
        StuckTasks { workload: job.workload(), count, holds, waits_for }
    }
}

fn has_room(executor: &Executor) -> bool {
    executor.may_add_worker() || executor.rules.replaces_queued
}

/// Removes every node whose wait can end. A node that is not in the graph does not wait.
fn without_the_live(mut graph: Graph) -> Graph {
    let mut waiters: BTreeMap<Node, Vec<Node>> = BTreeMap::new();
    for (node, waiting) in &graph {
        waiting.targets.iter().for_each(|target| waiters.entry(*target).or_default().push(*node));
    }
    let mut live: Vec<Node> =
        waiters.keys().filter(|node| !graph.contains_key(node)).copied().collect();
    while let Some(node) = live.pop() {
        for waiter in waiters.remove(&node).unwrap_or_default() {
            let Some(waiting) = graph.get_mut(&waiter) else { continue };
            waiting.needed -= 1;
            if waiting.needed == 0 {
                graph.remove(&waiter);
                live.push(waiter);
            }
        }
    }
    graph
}

/// The nodes that cause the deadlock, without those that have merely queued up behind it.
fn cycles(stuck: &Graph) -> BTreeSet<Node> {
    let mut waited_for: BTreeMap<Node, usize> = stuck.keys().map(|node| (*node, 0)).collect();
    for target in stuck.values().flat_map(|waiting| &waiting.targets) {
        waited_for.entry(*target).and_modify(|count| *count += 1);
    }
    let mut bystanders: Vec<Node> =
        stuck.keys().filter(|node| waited_for[node] == 0).copied().collect();
    while let Some(node) = bystanders.pop() {
        waited_for.remove(&node);
        for target in &stuck[&node].targets {
            if let Some(count) = waited_for.get_mut(target) {
                *count -= 1;
                bystanders.extend((*count == 0).then_some(*target));
            }
        }
    }
    waited_for.into_keys().collect()
}
