//! Which pools a scenario has, and the machine that each runs on. How a pool behaves is left to the
//! policy that it names.

use super::key::Shape;
use super::{Field, Key, Machine, Settings, machine};
use crate::diagnostic::{Result, nearest};
use crate::limits;

/// A pool's place among the scenario's pools.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PoolId(pub u8);

impl PoolId {
    /// The `[pool]` table.
    pub const MAIN: Self = Self(0);

    pub fn index(self) -> usize {
        self.0.into()
    }
}

#[derive(Clone, Debug)]
pub struct NamedPool {
    pub name: String,
    /// Absent if it shares the scenario's `[machine]`.
    pub own_machine: Option<Machine>,
}

pub const DEFAULT_POLICY: &str = "dotnet";
const MAIN_NAME: &str = "main";

pub const POLICY: &[Key] = &[Key::text("policy", "The kind of pool").or(DEFAULT_POLICY)];
/// What the main pool has at the top level, and a further pool in its own table.
pub const SURROUNDINGS: &[Key] = &[
    Key::table(
        "machine",
        machine::KEYS,
        "The host. A further pool that has one is another service",
    ),
    Key::shape("limiter", Shape::Limiter, "Admits new tasks, before the queue"),
    Key::shape("queue", Shape::Queue, "The order of new tasks in the queue"),
];

/// The main pool, then those of `[pools]`.
pub fn read(top: &mut Settings<'_>) -> Result<Vec<NamedPool>> {
    let mut pools = vec![NamedPool { name: MAIN_NAME.to_owned(), own_machine: None }];
    let Some(mut further) = top.optional_table("pools")? else { return Ok(pools) };
    for (name, field) in further.entries() {
        if name == MAIN_NAME {
            return Err(field.refuse("this is the name of [pool]", "rename it, or move it there"));
        } else if !field.is_table() {
            let remedy = "write [pool] for the main pool, and [pools.NAME] for each further one";
            return Err(field.refuse("is not a pool", remedy));
        } else if pools.len() == limits::POOLS {
            let cause = format!("the scenario passes the limit of {} pools", limits::POOLS);
            return Err(field.refuse(cause, "model the less important ones as `hold` steps"));
        }
        let mut table = field.table()?;
        let own_machine = table.optional_table("machine")?.map(Machine::read).transpose()?;
        pools.push(NamedPool { name, own_machine });
    }
    Ok(pools)
}

/// The pool that `field` names.
pub fn find(field: &Field<'_>, pools: &[NamedPool]) -> Result<PoolId> {
    let name = field.as_text()?;
    let names: Vec<&str> = pools.iter().map(|pool| pool.name.as_str()).collect();
    let index = names.iter().position(|known| *known == name).ok_or_else(|| {
        let remedy = match nearest(&name, &names) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("declare it as [pools.{name}], or use one of: {}", names.join(", ")),
        };
        field.refuse(format!("unknown pool {name:?}"), remedy).of_unknown_name()
    })?;
    Ok(PoolId(index as u8))
}
