//! Offered load against capacity, by Little's law: what the work would occupy if nothing queued.

use crate::report::format::{self, count, number};
use crate::scenario::{Activity, Pattern, Step, Wait, Workload, steps};
use crate::{Model, Time};

/// The load is averaged over stretches of a second, or longer ones if the run has more than this.
const MOST_STRETCHES: u64 = 10_000;

pub struct Load {
    cores: Demand,
    threads: Demand,
    resources: Vec<Demand>,
    /// The threads that the pool starts without delay, if it has such a limit.
    ready_threads: Option<f64>,
}

struct Demand {
    name: String,
    mean: f64,
    peak: f64,
    capacity: f64,
}

impl Load {
    pub fn of(model: &Model) -> Self {
        let scenario = &model.scenario;
        let max_threads = f64::from((model.blueprint)().rules().max_threads);
        let cores = Demand::of(model, "cores", scenario.machine.cores.into(), |workload| {
            workload.seconds_in(Activity::Cpu)
        });
        let resources = scenario.resources.iter().enumerate().map(|(index, resource)| {
            let name = format!("`{}` permits", resource.name);
            Demand::of(model, &name, resource.capacity.into(), |workload| {
                enclosed_seconds(workload, |step| match step {
                    Step::Hold { resource, steps, .. } if *resource == index => steps,
                    _ => &[],
                })
            })
        });
        let min_threads = model.resolved["pool"]["min_threads"].as_f64();
        Self {
            cores,
            threads: Demand::of(model, "threads", max_threads, thread_seconds),
            resources: resources.collect(),
            ready_threads: min_threads.filter(|_| matches!(model.policy_name(), "dotnet" | "java")),
        }
    }

    pub fn table(&self, width: usize) -> String {
        let row = |demand: &Demand| {
            let limit = match demand.capacity {
                2e9.. => "no limit".to_owned(),
                capacity => number(capacity),
            };
            let ready =
                self.ready_threads.filter(|n| demand.name == "threads" && *n < demand.capacity);
            let capacity =
                ready.map_or(limit.clone(), |n| format!("{} at once, then {limit}", number(n)));
            vec![demand.name.clone(), number(demand.mean), number(demand.peak), capacity]
        };
        let rows: Vec<_> = self.demands().map(row).collect();
        format::table(&["Offered load", "mean", "peak", "capacity"], &rows, width)
    }

    pub fn findings(&self) -> Vec<String> {
        let mut findings: Vec<String> = self.demands().filter_map(Demand::shortage).collect();
        let peak = self.threads.peak;
        let slow_growth = self.ready_threads.filter(|n| *n < peak.min(self.threads.capacity));
        findings.extend(slow_growth.map(|ready| {
            format!(
                "The work wants {} at its peak, and min_threads is {}. Tasks queue until the pool \
                 has grown.",
                count(peak, "thread"),
                number(ready)
            )
        }));
        if findings.is_empty() {
            let share = number(100.0 * self.cores.mean / self.cores.capacity);
            findings.push(format!("The load is within capacity, and uses {share}% of the cores."));
        }
        findings.push(
            "These are averages that leave out queueing, retries and `slow` periods. `sim run` \
             shows those."
                .to_owned(),
        );
        findings
    }

    fn demands(&self) -> impl Iterator<Item = &Demand> {
        [&self.cores, &self.threads].into_iter().chain(&self.resources)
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
        }
    }

    fn shortage(&self) -> Option<String> {
        let Self { name, mean, peak, capacity } = self;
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

/// How long one task and its children hold threads.
fn thread_seconds(workload: &Workload) -> f64 {
    let own = [Activity::Cpu, Activity::Block, Activity::SyncWait].map(|a| workload.seconds_in(a));
    let joining = enclosed_seconds(workload, |step| match step {
        Step::Fork { wait: Wait::Block, steps, .. } => steps,
        _ => &[],
    });
    own.iter().sum::<f64>() + joining
}

/// The time that one task spends in the steps that `enclosed` picks out of others.
fn enclosed_seconds(workload: &Workload, enclosed: impl Fn(&Step) -> &[Step]) -> f64 {
    let logged = workload.arrivals.logged_mean_seconds();
    steps::sum(&workload.steps, &|step| steps::unhindered_seconds(enclosed(step), logged))
}
