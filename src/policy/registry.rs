//! Policies by name.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{Policy, Settings};
use crate::Result;
use crate::scenario::Scenario;

/// Makes a policy in its starting state, for one run.
pub type Blueprint = Arc<dyn Fn() -> Box<dyn Policy> + Send + Sync>;
type Constructor =
    Arc<dyn Fn(&mut Settings<'_>, &mut Setup<'_>) -> Result<Blueprint> + Send + Sync>;

/// Java's `Integer.MAX_VALUE`, which people write for "no limit".
pub(super) const UNLIMITED: u32 = i32::MAX as u32;
pub(super) const THREAD_COUNTS: RangeInclusive<u32> = 1..=UNLIMITED;

/// The policies that a scenario's `pool.policy` can name.
#[derive(Clone)]
pub struct Policies {
    names: Vec<String>,
    constructors: Vec<Constructor>,
}

impl Policies {
    /// The policies that come with the crate.
    pub fn builtin() -> Self {
        Self { names: Vec::new(), constructors: Vec::new() }
            .with("dotnet", super::dotnet::Dotnet::new)
            .with("java", super::java::Java::new)
            .with("tomcat", super::tomcat::Tomcat::new)
            .with("forkjoin", super::forkjoin::ForkJoin::new)
            .with("tokio", super::tokio::Tokio::new)
            .with("fixed", super::fixed::Fixed::new)
            .with("thread-per-task", super::thread_per_task::ThreadPerTask::new)
            .with("adaptive", super::adaptive::Adaptive::new)
            .with("seda", super::seda::Seda::new)
    }

    /// Adds a policy, or replaces the one of that name. `new` reads its keys from the `[pool]`
    /// table; any key that it does not ask for is reported as an error.
    #[must_use]
    pub fn with<P, F>(mut self, name: &str, new: F) -> Self
    where
        P: Policy + Clone + 'static,
        F: Fn(&mut Settings<'_>, &mut Setup<'_>) -> Result<P> + Send + Sync + 'static,
    {
        let constructor: Constructor = Arc::new(move |settings, setup| {
            let prototype = new(settings, setup)?;
            Ok(Arc::new(move || Box::new(prototype.clone())))
        });
        match self.names.iter().position(|known| known == name) {
            Some(index) => self.constructors[index] = constructor,
            None => {
                self.names.push(name.to_owned());
                self.constructors.push(constructor);
            }
        }
        self
    }

    pub(crate) fn build(&self, mut pool: Settings<'_>, setup: &mut Setup<'_>) -> Result<Blueprint> {
        let index = pool.or("policy", "dotnet").index_in(&self.names)?;
        let blueprint = self.constructors[index](&mut pool, setup)?;
        pool.finish()?;
        Ok(blueprint)
    }
}

/// What a policy's constructor knows besides its own settings.
pub struct Setup<'a> {
    pub(crate) scenario: &'a Scenario,
    pub(crate) warnings: &'a mut Vec<String>,
}

impl Setup<'_> {
    /// The machine's core count.
    pub fn cores(&self) -> u32 {
        self.scenario.machine.cores
    }

    /// Tells the user that a setting is legal but unlikely to do what they hope.
    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }
}

/// Refuses a minimum above the maximum, pointing at the key that the user wrote.
pub(super) fn check_min_max(settings: &Settings<'_>, min: u32, max: u32) -> Result<()> {
    if min <= max {
        return Ok(());
    }
    let cause = format!("min_threads ({min}) is above max_threads ({max})");
    let key = if settings.is_stated("min_threads") { "min_threads" } else { "max_threads" };
    Err(settings.error(key, cause, "lower `min_threads`, or raise `max_threads`"))
}
