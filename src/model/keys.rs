//! The parts of a model as `--set` names them, and as they were written.

use serde_json::Value;

use crate::Model;
use crate::metrics::Limit;
use crate::scenario::PoolId;

impl Model {
    pub(crate) fn workload_key(&self, workload: usize, key: &str) -> String {
        format!("workload.{}.{key}", self.scenario.workloads[workload].name)
    }

    pub(crate) fn step_key(&self, workload: usize, op: u32) -> String {
        self.workload_key(workload, &self.programs[workload].path_of(op))
    }

    /// Before its pool's idioms have translated it.
    pub(crate) fn written_step(&self, workload: usize, op: u32) -> &Value {
        let path = self.programs[workload].path_of(op).replace('.', "/");
        self.in_full["workload"][workload].pointer(&format!("/{path}")).unwrap_or(&Value::Null)
    }

    /// How many of `limit` there are at the start, since each replica has its own.
    pub(crate) fn copies_of(&self, limit: Limit) -> u32 {
        self.owner_of(limit).map_or(1, |pool| self.scenario.replicas_of(pool))
    }

    /// A pool of the service whose replicas each have their own `limit`.
    pub(crate) fn owner_of(&self, limit: Limit) -> Option<PoolId> {
        match limit {
            Limit::Pool(pool)
            | Limit::Cores(pool)
            | Limit::Connections(pool)
            | Limit::Limiter(pool) => Some(pool),
            Limit::Resource(index) => {
                self.scenario.resources[index].per_replica.map(|own| own.front)
            }
            _ => None,
        }
    }

    /// The key that says how many of `limit` there are, if one does.
    pub(crate) fn size_key(&self, limit: Limit) -> Option<String> {
        let own = match limit {
            Limit::Pool(pool) => self.pool(pool).config.knob()?.key,
            Limit::Resource(_) => "capacity",
            Limit::Connections(_) => "max_connections",
            _ => return None,
        };
        Some(format!("{}.{own}", self.limit_key(limit)))
    }

    /// The table that sets `limit`.
    pub(crate) fn limit_key(&self, limit: Limit) -> String {
        let scenario = &self.scenario;
        match limit {
            Limit::Pool(pool) => scenario.table_of(pool).to_owned(),
            Limit::Cores(pool) => scenario.key_beside(pool, "machine"),
            Limit::Resource(index) => scenario.resources[index].key.clone(),
            Limit::Connections(pool) => scenario.key_beside(pool, "server"),
            Limit::Limiter(pool) => scenario.key_beside(pool, "limiter"),
            Limit::Bulkhead(workload) => self.workload_key(workload, "limiter"),
            Limit::Queue(pool) => scenario.key_beside(pool, "queue"),
            Limit::Breaker { workload, op } | Limit::Timeout { workload, op } => {
                self.step_key(workload, op)
            }
            Limit::Fleet(front) => scenario.key_beside(front, "fleet"),
            Limit::Shutdown => "shutdown".to_owned(),
        }
    }
}
