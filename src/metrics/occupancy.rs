//! Where the time of tasks, threads and permits goes, found by looking at every job now and then.

use std::collections::BTreeMap;
use std::ops::Range;

use super::{Limit, Usage};
use crate::Time;
use crate::scenario::PoolId;

/// A queue matters if it has this share of the jobs in question.
pub const NOTABLE_QUEUE: f64 = 0.1;

/// What a job is doing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub workload: usize,
    /// The op of the workload's program that it is in.
    pub op: u32,
    /// What it needs in order to go on, if that is more than time.
    pub wants: Option<Limit>,
}

/// Jobs that are alike in all that an explanation asks about.
#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    pub position: Position,
    pub pool: PoolId,
    /// The permits come first, with the innermost in front.
    pub holds: Vec<Limit>,
    /// The ops of the children that it waits for. Empty if it waits for none.
    pub children: Range<u32>,
    /// The other pool that those children enter.
    pub calls: Option<PoolId>,
    /// Whether it is an attempt at a foreground task, and no child.
    pub is_task: bool,
    /// Whether it is a retry, or part of one.
    pub is_retry: bool,
    /// Whether its caller has timed out.
    pub is_abandoned: bool,
}

/// The world at one moment.
#[derive(Clone, Debug, PartialEq)]
pub struct Look {
    pub time: Time,
    /// Places in [`Occupancy::kinds`], each with its number of jobs.
    pub jobs: Vec<(u32, u32)>,
    pub pools: Vec<PoolLook>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PoolLook {
    pub threads: u32,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Occupancy {
    pub kinds: Vec<Kind>,
    pub looks: Vec<Look>,
}

/// Means over some of the looks, each of which stands for the time since the one before.
pub struct Census<'a> {
    jobs: Vec<(&'a Kind, f64)>,
    pub pools: Vec<PoolCensus>,
}

#[derive(Clone, Copy, Default)]
pub struct PoolCensus {
    pub threads: f64,
    /// Those that listen.
    pub replicas: f64,
    /// Of one machine.
    pub busy_cores: f64,
    /// A share of the time.
    pub throttled: f64,
}

impl Occupancy {
    pub fn census(&self, includes: impl Fn(&Look) -> bool) -> Census<'_> {
        let mut jobs = BTreeMap::new();
        let mut pools =
            vec![PoolCensus::default(); self.looks.first().map_or(0, |l| l.pools.len())];
        let pairs = || self.looks.windows(2).filter(|pair| includes(&pair[1]));
        let span = |pair: &[Look]| (pair[1].time - pair[0].time).as_secs_f64();
        let seconds: f64 = pairs().map(span).sum();
        for pair in pairs() {
            let weight = span(pair) / seconds;
            for (kind, count) in &pair[1].jobs {
                *jobs.entry(*kind).or_insert(0.0) += weight * f64::from(*count);
            }
            for (mean, (then, now)) in
                pools.iter_mut().zip(pair[0].pools.iter().zip(&pair[1].pools))
            {
                mean.threads += weight * f64::from(now.threads);
                let (then, now) = (then.usage, now.usage);
                let uptime = (now.uptime - then.uptime).as_secs_f64().max(f64::MIN_POSITIVE);
                mean.replicas += uptime / seconds;
                mean.busy_cores += weight * (now.cpu_time - then.cpu_time).as_secs_f64() / uptime;
                mean.throttled += weight * (now.throttled - then.throttled).as_secs_f64() / uptime;
            }
        }
        let jobs =
            jobs.into_iter().map(|(kind, mean)| (&self.kinds[kind as usize], mean)).collect();
        Census { jobs, pools }
    }

    /// How many jobs of one look wait for `held`.
    pub fn waiters(&self, look: &Look, held: Limit) -> u32 {
        let wait =
            |(kind, _): &&(u32, u32)| self.kinds[*kind as usize].position.wants == Some(held);
        look.jobs.iter().filter(wait).map(|(_, count)| count).sum()
    }

    /// What the holders of `held` do, each with its share of their time, from the largest down. One
    /// that waits for a call wants the pool that it has called.
    pub fn shares(&self, held: Limit) -> Vec<(Position, f64)> {
        let census = self.census(|_| true);
        let all = census.count(|kind| kind.holds.contains(&held));
        let groups = census.groups(|kind| {
            let wants = kind.position.wants.or(kind.calls.map(Limit::Pool));
            kind.holds.contains(&held).then_some(Position { wants, ..kind.position })
        });
        groups.into_iter().map(|(position, jobs)| (position, jobs / all)).collect()
    }
}

impl<'a> Census<'a> {
    pub fn count(&self, counts: impl Fn(&Kind) -> bool) -> f64 {
        self.jobs.iter().filter(|(kind, _)| counts(kind)).map(|(_, jobs)| jobs).sum()
    }

    /// The jobs by `key`, from the largest group down.
    pub fn groups<K: Ord>(&self, key: impl Fn(&'a Kind) -> Option<K>) -> Vec<(K, f64)> {
        let mut groups = BTreeMap::new();
        for (kind, jobs) in &self.jobs {
            key(kind).into_iter().for_each(|key| *groups.entry(key).or_insert(0.0) += jobs);
        }
        let mut groups: Vec<_> = groups.into_iter().collect();
        groups.sort_by(|a, b| b.1.total_cmp(&a.1));
        groups
    }

    /// The commonest of the kinds that `counts` picks.
    pub fn commonest(&self, counts: impl Fn(&Kind) -> bool) -> Option<&'a Kind> {
        let those = self.jobs.iter().filter(|(kind, _)| counts(kind));
        those.max_by(|a, b| a.1.total_cmp(&b.1)).map(|(kind, _)| *kind)
    }

    /// `kind` itself, or if that waits for children, what they queue for or else do, and so on down.
    pub fn innermost<'k>(&self, kind: &'k Kind) -> &'k Kind
    where
        'a: 'k,
    {
        let is_child = |child: &Kind| {
            child.position.workload == kind.position.workload
                && kind.children.contains(&child.position.op)
        };
        if kind.children.is_empty() {
            return kind;
        }
        // The children at work wait for nothing, and yet may be what keeps the others queued.
        let is_queued = |child: &Kind| is_child(child) && child.position.wants.is_some();
        let many_queue = self.count(is_queued) >= NOTABLE_QUEUE * self.count(is_child);
        let child =
            self.commonest(is_queued).filter(|_| many_queue).or_else(|| self.commonest(is_child));
        child.map_or(kind, |child| self.innermost(child))
    }
}
