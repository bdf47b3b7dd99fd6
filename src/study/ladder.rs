//! The values among which `tune` searches, from the cheapest up.

use super::{Axis, Target};
use crate::diagnostic::Result;
use crate::metrics::Scope;
use crate::runtimes::kubernetes;
use crate::scenario::connections::Connections;
use crate::scenario::{Fleet, PoolId, Resource};
use crate::{Diagnostic, Model};

/// Each rung of the ladder is this many times the last.
const RUNG: f64 = 1.3;
/// A list of up to this many values is tried in full.
const SHORT_LIST: usize = 64;
/// A service that needs more threads than this needs another cure, unless it has nearly as many now.
pub const SANE_THREADS: u32 = 2000;

#[derive(Clone)]
pub struct Ladder {
    pub axis: Axis,
    /// It counts threads from 1, so a value that no run reaches is as good as any above it.
    pub is_thread_count: bool,
    /// The pool whose key it is, or else the main pool.
    pub pool: PoolId,
    /// A key that is raised along with it, once it passes this value.
    pub follower: Option<(String, u32)>,
    /// Further keys that are tuned too, and stay at these places meanwhile.
    pub beside: Vec<(Ladder, usize)>,
}

impl Ladder {
    /// The values that the user gives, as for `--vary`.
    pub fn given(vary: &str, model: &Model) -> Result<Self> {
        let axis = Axis::parse(vary)?;
        let owner =
            model.scenario.pool_ids().find(|pool| key_within(&axis.key, model, *pool).is_some());
        let pool = owner.unwrap_or(PoolId::MAIN);
        let knob = model.pool(pool).config.knob();
        let knob = knob.filter(|knob| key_within(&axis.key, model, pool) == Some(knob.key));
        let follower = knob.and_then(|knob| knob.follower).map(|key| whole(key, model, pool));
        Ok(Self { axis, is_thread_count: false, pool, follower, beside: Vec::new() })
    }

    /// The thread count that a pool offers for tuning: the one that all of `targets` are about, or
    /// else the main pool.
    pub fn usual(model: &Model, targets: &[Target]) -> Result<Self> {
        let is_named = |pool: &PoolId| {
            let scope = Scope::Pool(model.scenario.pools[pool.index()].name.clone());
            targets.iter().all(|target| target.measure.scope == scope)
        };
        let pool = model.scenario.pool_ids().find(is_named).unwrap_or(PoolId::MAIN);
        let knob = model.pool(pool).config.knob().ok_or_else(|| {
            let cause =
                format!("the policy `{}` has no thread count to tune", model.pool(pool).policy);
            Diagnostic::input(cause, "name a key and its values with --vary KEY=1..100")
        })?;
        // A huge value as written means "no limit", and says nothing of what is acceptable.
        let near_written =
            Some(knob.value).filter(|value| *value <= 5 * SANE_THREADS).unwrap_or(0) * 2;
        let values = (1..=knob.most.min(SANE_THREADS.max(near_written)))
            .map(|threads| threads.to_string())
            .collect();
        Ok(Self {
            axis: Axis { key: whole((knob.key, knob.value), model, pool).0, values },
            is_thread_count: true,
            pool,
            follower: knob.follower.map(|key| whole(key, model, pool)),
            beside: Vec::new(),
        })
    }

    /// The keys and values to set for the value at `place`.
    pub fn settings(&self, place: usize) -> Vec<(&str, &str)> {
        let value = self.axis.values[place].as_str();
        let is_passed = |(_, from): &&(String, u32)| value.parse().is_ok_and(|n: u32| n > *from);
        let follower =
            self.follower.as_ref().filter(is_passed).map(|(key, _)| (key.as_str(), value));
        let beside = self.beside.iter().flat_map(|(ladder, place)| ladder.settings(*place));
        beside.chain([(self.axis.key.as_str(), value)]).chain(follower).collect()
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.all().map(|ladder| ladder.axis.key.as_str())
    }

    /// Those beside it, and itself.
    pub fn all(&self) -> impl Iterator<Item = &Self> {
        self.beside.iter().map(|(ladder, _)| ladder).chain([self])
    }

    /// Where to put the setting that `model` has, and the line for that place.
    pub fn lines_to_paste(&self, model: &Model) -> Vec<(&'static str, String)> {
        if let Some((resource, connections)) = self.connection_pool(model) {
            return (connections.kind.lines_to_paste)(connections.min, resource.capacity);
        }
        for pool in model.scenario.pool_ids() {
            let key = self.axis.key.strip_prefix(&model.scenario.key_beside(pool, "fleet."));
            if let Some((fleet, key)) = model.scenario.fleet_of(pool).zip(key) {
                return Vec::from_iter(kubernetes::lines_to_paste(fleet, key));
            }
            let key = self.axis.key.strip_prefix(&model.scenario.key_beside(pool, "server."));
            if let Some((server, key)) = model.pool(pool).server.zip(key) {
                return server.lines_to_paste(key);
            }
        }
        let key = key_within(&self.axis.key, model, self.pool);
        key.map(|key| model.pool(self.pool).config.lines_to_paste(key)).unwrap_or_default()
    }

    /// What a user must know before they paste those lines.
    pub fn cautions(&self, model: &Model) -> Vec<String> {
        let key = key_within(&self.axis.key, model, self.pool);
        let mut cautions =
            key.map(|key| model.pool(self.pool).config.cautions(key)).unwrap_or_default();
        let name = &model.scenario.pools[self.pool.index()].name;
        let is_further = self.pool != PoolId::MAIN && !self.lines_to_paste(model).is_empty();
        cautions.extend(is_further.then(|| format!("The lines below are for the pool `{name}`.")));
        if let Some((resource, Connections { kind, min, .. })) = self.connection_pool(model) {
            let replicas = resource
                .per_replica
                .and_then(|own| model.scenario.fleet_of(own.front))
                .map(Fleet::most);
            cautions.push(match replicas {
                Some(replicas) => {
                    let all = u64::from(replicas) * u64::from(resource.capacity);
                    format!("{replicas} replicas can then open {all} connections, and more during a deploy. The database must allow that.")
                }
                None => "The database must allow that many connections, for each instance that you run.".to_owned(),
            });
            cautions.extend((min > 0 && !kind.opens_ahead).then(|| {
                format!("{} does not open its minimum by itself, so the service must do that when it starts.", kind.title)
            }));
        }
        cautions
    }

    /// The one whose size it tunes.
    fn connection_pool<'a>(&self, model: &'a Model) -> Option<(&'a Resource, Connections)> {
        let (table, key) = self.axis.key.rsplit_once('.')?;
        let resource = model.scenario.resources.iter().find(|resource| resource.key == table)?;
        Some((resource, resource.connections?)).filter(|_| matches!(key, "capacity" | "min"))
    }

    /// The first place whose value is at least `factor` times that at `place`.
    pub fn scaled(&self, place: usize, factor: f64) -> Option<usize> {
        let numbers = self.axis.numbers()?;
        (place..numbers.len()).find(|other| numbers[*other] >= factor * numbers[place])
    }

    /// Whether the user has listed so few values that they expect to hear of each.
    pub fn is_short_list(&self) -> bool {
        !self.is_thread_count && self.axis.values.len() <= SHORT_LIST
    }

    /// The places of the rungs, starting at `from`.
    pub fn rungs(&self, from: usize) -> impl Iterator<Item = usize> + use<> {
        let last = self.axis.values.len() - 1;
        let factor = if last < SHORT_LIST { 1.0 } else { RUNG };
        let next = move |place: usize| ((place as f64 * factor) as usize + 1).min(last);
        std::iter::successors(Some(from), move |&place| (place < last).then(|| next(place)))
    }
}

/// The rest of `key`, if it begins with the table of `pool`.
fn key_within<'a>(key: &'a str, model: &Model, pool: PoolId) -> Option<&'a str> {
    key.strip_prefix(model.scenario.table_of(pool))?.strip_prefix('.')
}

/// A key of `pool` as `--set` names it.
fn whole((key, value): (&str, u32), model: &Model, pool: PoolId) -> (String, u32) {
    (format!("{}.{key}", model.scenario.table_of(pool)), value)
}
