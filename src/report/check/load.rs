//! Offered load against capacity, by Little's law: what the work would occupy if nothing queued.

use crate::report::format::{self, number};
use crate::scenario::{Activity, Pattern, PoolId, Step, Workload};
use crate::{Model, Time};

/// The load is averaged over stretches of a second, or longer ones if the run has more than this.
const MOST_STRETCHES: u64 = 10_000;

pub struct Load {
    /// The cores of each machine, the threads of each pool, then the permits of each resource.
    demands: Vec<Demand>,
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
        let owners = scenario.machine_owners();
        let cores = owners.map(|owner| {
            Demand::of(
                model,
                &of(owner, "cores"),
                scenario.machine_of(owner).cores.into(),
                |workload| {
                    workload.seconds_on(Activity::Cpu, |pool| scenario.machine_owner(pool) == owner)
                },
            )
        });
        let threads = scenario.pool_ids().map(|id| {
            let (pool, name) = (model.pool(id), of(id, "threads"));
            let ready = pool.config.describe().ready_threads.map(f64::from);
            let seconds = |workload: &Workload| thread_seconds(workload, id);
            Demand { ready, ..Demand::of(model, &name, pool.rules.max_threads.into(), seconds) }
        });
        let resources = scenario.resources.iter().enumerate().map(|(index, resource)| {
            let name = format!("`{}` permits", resource.name);
            Demand::of(model, &name, resource.capacity.into(), |workload| {
                workload.sum(|step, _| match step {
                    Step::Hold { resource, steps, .. } if *resource == index => {
                        workload.seconds_of(steps)
                    }
                    _ => 0.0,
                })
            })
        });
        Self { demands: cores.chain(threads).chain(resources).collect() }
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
            findings.push(format!("The load is within capacity, and uses {share}% of the cores."));
        }
        findings.push(
            "These are averages that leave out queueing, retries and `slow` periods. `sim run` \
             shows those."
                .to_owned(),
        );
        findings
    }
}

impl Demand {
    /// `seconds` is how long one task of a workload occupies one of the things in question.
    fn of(model: &Model, name: &str, capacity: f64, seconds: impl Fn(&Workload) -> f64) -> Self {
        let scenario = &model.scenario;
        let last_end = |w: &Workload| match w.arrivals.pattern {
            Pattern::Burst { .. } => w.arrivals.end() + Time::from_secs_f64(w.unhindered_seconds()),
            _ => w.arrivals.end(),
        };
        let end = scenario.duration.or(scenario.foreground().map(last_end).max());
        let end = end.unwrap_or_default().max(Time::from_millis(1));
        let stretches = (end.as_secs_f64() as u64).clamp(1, MOST_STRETCHES);
        let stretch = Time::from_nanos(end.as_nanos().div_ceil(stretches));
        let (mut levels, mut burst_peak) = (vec![0.0; stretches as usize], 0.0f64);
        for workload in &scenario.workloads {
            let (each, lasting) = (seconds(workload), workload.unhindered_seconds());
            for (level, index) in levels.iter_mut().zip(1..) {
                *level += each * rate(workload, lasting, stretch.times(index), stretch);
            }
            // A burst of short tasks hides in the average of its stretch.
            if let Pattern::Burst { count, .. } = workload.arrivals.pattern
                && workload.arrivals.start < end
                && lasting > 0.0
            {
                burst_peak = burst_peak.max(f64::from(count) * each / lasting);
            }
        }
        // Rounding keeps a load of exactly the capacity from passing it.
        let round = |level: f64| (level * 1e6).round() / 1e6;
        Self {
            name: name.to_owned(),
            mean: round(levels.iter().sum::<f64>() / stretches as f64),
            peak: round(levels.into_iter().fold(burst_peak, f64::max)),
            capacity,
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

/// How long one task and its children hold threads of `pool`.
fn thread_seconds(workload: &Workload, pool: PoolId) -> f64 {
    let holding = [Activity::Cpu, Activity::Block, Activity::SyncWait];
    let own = holding.map(|activity| workload.seconds_on(activity, |on| on == pool));
    let waiting = workload.sum(|step, on| match step {
        Step::Fork { wait, steps, .. } | Step::Call { wait, steps, .. }
            if on == pool && wait.keeps_thread() =>
        {
            workload.seconds_of(steps)
        }
        _ => 0.0,
    });
    own.iter().sum::<f64>() + waiting
}
