//! Offered load against capacity, by Little's law: what the work would occupy if nothing queued.

use std::collections::BTreeMap;

use crate::policy::QueueOrder;
use crate::report::format::{self, number};
use crate::scenario::{Activity, Pattern, PoolId, Scenario, ServerKind, Step, Workload, steps};
use crate::{Model, Time};

/// The load is averaged over stretches of a second, or longer ones if the run has more than this.
const MOST_STRETCHES: u64 = 10_000;

pub struct Load {
    /// The cores of each machine, the threads of each pool, Tomcat's connections, then the permits of each resource.
    demands: Vec<Demand>,
}

/// The arrivals a second of one workload.
struct Flow {
    /// In each stretch.
    rates: Vec<f64>,
    /// While a burst lasts. One of short tasks hides in the average of its stretch.
    burst_rate: f64,
}

struct Demand {
    name: String,
    mean: f64,
    peak: f64,
    capacity: f64,
    /// The threads that a pool starts without delay, if it has such a limit.
    ready: Option<f64>,
}

impl Load {
    pub fn of(model: &Model) -> Self {
        let scenario = &model.scenario;
        let of = |pool: PoolId, things: &str| match pool {
            PoolId::MAIN => things.to_owned(),
            further => format!("{things} of `{}`", scenario.pools[further.index()].name),
        };
        let flows = Flow::all(scenario);
        let by = |seconds: &dyn Fn(&Workload) -> f64| -> Vec<_> {
            flows.iter().zip(scenario.workloads.iter().map(seconds)).collect()
        };
        let cores = scenario.machine_owners().map(|owner| {
            let uses = by(&|workload| {
                workload.seconds_on(Activity::Cpu, |pool| scenario.machine_owner(pool) == owner)
            });
            let name =
                if scenario.machine_of(owner).cpu_limit.is_some() { "CPU limit" } else { "cores" };
            Demand::of(of(owner, name), scenario.machine_of(owner).capacity(), &uses)
        });
        let threads = scenario.pool_ids().map(|id| {
            let (pool, uses) = (model.pool(id), by(&|workload| thread_seconds(workload, id)));
            let ready = pool.config.describe().ready_threads.map(f64::from);
            Demand { ready, ..Demand::of(of(id, "threads"), usable_threads(model, id), &uses) }
        });
        let mut holds = vec![Vec::new(); scenario.resources.len()];
        for (workload, flow) in scenario.workloads.iter().zip(&flows) {
            let mut held = BTreeMap::new();
            steps::each(&workload.steps, 1.0, &mut |step, times| {
                if let Step::Hold { resource, steps, .. } = step {
                    *held.entry(*resource).or_default() += times * workload.seconds_of(steps);
                }
            });
            held.into_iter().for_each(|(resource, seconds)| holds[resource].push((flow, seconds)));
        }
        let resources = scenario.resources.iter().zip(&holds).map(|(resource, uses)| {
            Demand::of(format!("`{}` permits", resource.name), resource.capacity, uses)
        });
        let connections =
            scenario.server.filter(|server| server.kind == ServerKind::Tomcat).map(|server| {
                let uses = by(&|workload| {
                    f64::from(scenario.serves(workload)) * workload.unhindered_seconds()
                });
                Demand::of("connections".to_owned(), server.max_connections, &uses)
            });
        Self { demands: cores.chain(threads).chain(connections).chain(resources).collect() }
    }

    pub fn table(&self, width: usize) -> String {
        let row = |demand: &Demand| {
            let limit = match demand.capacity {
                2e9.. => "no limit".to_owned(),
                capacity => number(capacity),
            };
            let ready = demand.ready.filter(|ready| *ready < demand.capacity);
            let capacity =
                ready.map_or(limit.clone(), |n| format!("{} at once, then {limit}", number(n)));
            vec![demand.name.clone(), number(demand.mean), number(demand.peak), capacity]
        };
        let rows: Vec<_> = self.demands.iter().map(row).collect();
        format::table(&["Offered load", "mean", "peak", "capacity"], &rows, width)
    }

    pub fn findings(&self) -> Vec<String> {
        let mut findings: Vec<String> = self.demands.iter().filter_map(Demand::shortage).collect();
        findings.extend(self.demands.iter().filter_map(Demand::slow_growth));
        if findings.is_empty() {
            let share = number(100.0 * self.demands[0].mean / self.demands[0].capacity);
            findings.push(format!(
                "The load is within capacity, and uses {share}% of the {}.",
                self.demands[0].name
            ));
        }
        findings.push(
            "These are averages that leave out queueing, retries, contention and `slow` periods. `sim run` \
             shows those."
                .to_owned(),
        );
        findings
    }
}

impl Flow {
    fn all(scenario: &Scenario) -> Vec<Self> {
        let last_end = |w: &Workload| match w.arrivals.pattern {
            Pattern::Burst { .. } => w.arrivals.end() + Time::from_secs_f64(w.unhindered_seconds()),
            _ => w.arrivals.end(),
        };
        let end = scenario.duration.or(scenario.foreground().map(last_end).max());
        let end = end.unwrap_or_default().max(Time::from_millis(1));
        let stretches = (end.as_secs_f64() as u64).clamp(1, MOST_STRETCHES);
        let stretch = Time::from_nanos(end.as_nanos().div_ceil(stretches));
        let flow = |workload: &Workload| {
            let lasting = workload.unhindered_seconds();
            let rate = |index| rate(workload, lasting, stretch.times(index), stretch);
            let burst_rate = match workload.arrivals.pattern {
                Pattern::Burst { count, .. } if workload.arrivals.start < end && lasting > 0.0 => {
                    f64::from(count) / lasting
                }
                _ => 0.0,
            };
            Self { rates: (1..=stretches).map(rate).collect(), burst_rate }
        };
        scenario.workloads.iter().map(flow).collect()
    }
}

impl Demand {
    /// With each flow comes how long one of its tasks occupies one of the things in question.
    fn of(name: String, capacity: impl Into<f64>, uses: &[(&Flow, f64)]) -> Self {
        let mut levels = vec![0.0; uses.first().map_or(1, |(flow, _)| flow.rates.len())];
        let mut burst_peak = 0.0f64;
        for (flow, seconds) in uses {
            levels.iter_mut().zip(&flow.rates).for_each(|(level, rate)| *level += seconds * rate);
            burst_peak = burst_peak.max(seconds * flow.burst_rate);
        }
        // Rounding keeps a load of exactly the capacity from passing it.
        let round = |level: f64| (level * 1e6).round() / 1e6;
        Self {
            name,
            mean: round(levels.iter().sum::<f64>() / levels.len() as f64),
            peak: round(levels.into_iter().fold(burst_peak, f64::max)),
            capacity: capacity.into(),
            ready: None,
        }
    }

    fn slow_growth(&self) -> Option<String> {
        let ready = self.ready.filter(|ready| *ready < self.peak.min(self.capacity))?;
        Some(format!(
            "The work wants {} {} at its peak, and min_threads is {}. Tasks queue until the pool has \
             grown.",
            number(self.peak),
            self.name,
            number(ready)
        ))
    }

    fn shortage(&self) -> Option<String> {
        let Self { name, mean, peak, capacity, .. } = self;
        let share = |load: f64| number(100.0 * load / capacity);
        if mean > capacity {
            Some(format!("Overloaded: the work needs {}% of the {name} on average.", share(*mean)))
        } else {
            (peak > capacity).then(|| {
                format!(
                    "At its peak the work needs {}% of the {name}, so a queue forms.",
                    share(*peak)
                )
            })
        }
    }
}

/// The arrivals a second that lie behind the tasks in progress at `time`.
fn rate(workload: &Workload, task_seconds: f64, time: Time, stretch: Time) -> f64 {
    let memory = match workload.arrivals.pattern {
        Pattern::Closed { .. } => stretch,
        _ => Time::from_secs_f64(task_seconds).max(stretch),
    };
    let arrived = |time| workload.arrivals.expected(time, task_seconds);
    (arrived(time) - arrived(time - memory)) / memory.as_secs_f64()
}

/// A fork-join pool has spares only for the waits that it is told of.
fn usable_threads(model: &Model, id: PoolId) -> u32 {
    let is_told = |step: &Step, pool| match step {
        _ if pool != id => false,
        Step::Timed(activity, _) => *activity == Activity::SyncWait,
        Step::Fork { wait, inlines, .. } => wait.tells_pool() && !inlines,
        Step::Call { wait, .. } => wait.tells_pool(),
        Step::Hold { .. } => false,
    };
    let is_blind = model
        .scenario
        .workloads
        .iter()
        .all(|w| w.sum(|step, pool| is_told(step, pool).into()) == 0.0);
    let pool = model.pool(id);
    let parallelism =
        pool.config.knob().filter(|_| is_blind && pool.rules.queue_order == QueueOrder::ForkJoin);
    parallelism.map_or(pool.rules.max_threads, |knob| knob.value)
}

/// How long one task and its children hold threads of `pool`.
fn thread_seconds(workload: &Workload, pool: PoolId) -> f64 {
    let holding = [Activity::Cpu, Activity::Block, Activity::SyncWait];
    let own = holding.map(|activity| workload.seconds_on(activity, |on| on == pool));
    let waiting = workload.sum(|step, on| match step {
        // A parent that runs its children itself shares their thread.
        Step::Fork { wait, steps, inlines: false, .. } | Step::Call { wait, steps, .. }
            if on == pool && wait.keeps_thread() =>
        {
            workload.seconds_of(steps)
        }
        _ => 0.0,
    });
    own.iter().sum::<f64>() + waiting
}
