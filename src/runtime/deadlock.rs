//! Finds tasks that can never finish.
//!
//! Jobs wait for children, permits or a free thread; a permit waits for any of its holders, and a
//! free thread for any job that has one. Whatever waits only for time is taken to give back all
//! that it holds, and so on up the graph. What is left is stuck for certain.

use std::collections::{BTreeMap, BTreeSet};

use super::jobs::{Job, JobId, NONE, State};
use super::workers::Doing;
use super::{Host, Phase, Runtime};
use crate::Time;
use crate::metrics::{Deadlock, StuckTasks};
use crate::workload::Op;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Node {
    Job(JobId),
    Permit(usize),
    FreeThread,
}

/// A node that waits, until `needed` of its `targets` have got on.
struct Waiting {
    needed: usize,
    targets: Vec<Node>,
}

type Graph = BTreeMap<Node, Waiting>;

/// With more jobs than this, samples are skipped between checks, so that checking stays cheap.
const JOBS_CHECKED_PER_SAMPLE: u64 = 256;

impl<H: Host> Runtime<'_, H> {
    pub(super) fn deadlock_check_is_due(&self) -> bool {
        let every = (1 + self.jobs.capacity() as u64 / JOBS_CHECKED_PER_SAMPLE).next_power_of_two();
        self.recorder.rows().is_multiple_of(every)
    }

    pub(super) fn find_deadlock(&self) -> Option<Deadlock> {
        let permits_wanted = self.permits.iter().any(|permits| !permits.waiters.is_empty());
        let all_blocked = self.pool.blocked() >= self.pool.active() && !self.pool_may_help();
        if self.phase == Phase::Halted || !(permits_wanted || all_blocked) {
            return None;
        }
        let stuck = without_the_live(self.wait_graph());
        let is_stuck = |(id, job): &(JobId, &Job)| {
            stuck.contains_key(&if job.state == State::Queued {
                Node::FreeThread
            } else {
                Node::Job(*id)
            })
        };
        let mut groups = BTreeMap::new();
        for (_, job) in self.jobs.live().filter(is_stuck) {
            groups.entry((job.workload, job.position, job.state)).or_insert((job, 0)).1 += 1;
        }
        groups.values().find(|(job, _)| job.in_foreground)?;
        let waiting_since = |node: &Node| match node {
            Node::Job(id) => Some(self.jobs[*id].since),
            _ => None,
        };
        let began = cycles(&stuck).iter().filter_map(waiting_since).max();
        let began = began.or(groups.values().map(|(job, _)| job.since).min())?;
        let stuck =
            groups.into_values().rev().map(|(job, count)| self.describe(job, count)).collect();
        Some(Deadlock { began_s: began.as_secs_f64(), stuck })
    }

    /// Whether the policy might yet wake or add a thread, or drop a queued item, on a timer or when
    /// more work is offered.
    fn pool_may_help(&self) -> bool {
        let offers_to_come = || {
            self.sources.iter().any(|source| source.next_arrival != Time::NEVER)
                || self.jobs.live().any(|(_, job)| {
                    matches!(
                        job.state,
                        State::Thinking
                            | State::BackingOff
                            | State::Running
                            | State::Awaiting
                            | State::SyncWaiting
                    )
                })
        };
        let rules = &self.pool.rules;
        (self.pool.active() < rules.max_threads || rules.replaces_queued)
            && (self.pool.timer != Time::NEVER || offers_to_come())
    }

    fn wait_graph(&self) -> Graph {
        let mut graph = Graph::new();
        let mut add = |node, needed, target| {
            graph
                .entry(node)
                .or_insert(Waiting { needed, targets: Vec::new() })
                .targets
                .push(target);
        };
        // A task that has not begun holds nothing and is nobody's child.
        for (id, job) in self
            .jobs
            .live()
            .filter(|(_, job)| job.position > 0 || job.state == State::WaitingForPermit)
        {
            if job.state == State::Ended {
                continue;
            }
            let program = self.sources[job.workload()].program;
            let (held, end) = program.held_until_end(job.position);
            held.into_iter().for_each(|resource| add(Node::Permit(resource), 1, Node::Job(id)));
            if let Some(parent) = self.jobs.lineage(id).nth(1)
                && let Job { state: State::Joining, position, awaited_children, .. } =
                    self.jobs[parent]
                && position == end + 1
            {
                add(Node::Job(parent), awaited_children as usize, Node::Job(id));
            }
            match (job.state, &program.ops[job.position as usize]) {
                (State::Queued, _) => add(Node::Job(id), 1, Node::FreeThread),
                (State::WaitingForPermit, Op::Acquire { resource, timeout: None, .. }) => {
                    add(Node::Job(id), 1, Node::Permit(*resource));
                }
                _ => {}
            }
        }
        let occupants = self.workers.iter().filter(|worker| worker.in_pool).filter_map(|worker| {
            match worker.doing {
                Doing::Blocked(job) | Doing::BlockedOpenly(job) => Some(Node::Job(job)),
                _ => None,
            }
        });
        let targets: Vec<Node> = occupants.collect();
        if targets.len() == self.pool.active() as usize && !self.pool_may_help() {
            graph.insert(Node::FreeThread, Waiting { needed: 1, targets });
        }
        graph
    }

    fn describe(&self, job: &Job, count: u64) -> StuckTasks {
        let source = &self.sources[job.workload()];
        let permit =
            |resource: usize| format!("a permit of `{}`", self.scenario.resources[resource].name);
        let thread = (job.worker != NONE).then(|| "a thread".to_owned());
        let permits = source.program.held_until_end(job.position).0.into_iter().map(permit);
        let waits_for = match (job.state, &source.ops[job.position as usize]) {
            (State::WaitingForPermit, Op::Acquire { resource, .. }) => permit(*resource),
            (State::Joining, _) => "children to finish".to_owned(),
            _ if job.worker != NONE => "an I/O completion, which needs a free thread".to_owned(),
            _ => "a free thread".to_owned(),
        };
        let holds = thread.into_iter().chain(permits).collect();
        StuckTasks { workload: source.workload.name.clone(), count, holds, waits_for }
    }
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
