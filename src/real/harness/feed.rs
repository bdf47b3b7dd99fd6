//! Turns the lines that a harness prints into a [`Run`], as the runtime's own calls would.
//!
//! A line is a word and some numbers, with times in nanoseconds. [`Feed::read`] lists them all.

use std::collections::BTreeMap;

use super::sizes::{Growth, SizeHistory};
use super::stall::{Progress, StallDetector};
use crate::metrics::{Deadlock, Ending, Levels, Outcome, Recorder, StuckTasks, TaskRecord};
use crate::real::Lateness;
use crate::runtime::Keep;
use crate::{Model, Run, Time};

const OUTCOMES: [Outcome; 4] =
    [Outcome::Completed, Outcome::Rejected, Outcome::Failed, Outcome::TimedOut];

pub struct Feed<'m> {
    /// The latest time that the harness has told.
    pub now: Time,
    pub threads: u32,
    pub ended: bool,
    pub lateness: Lateness,
    model: &'m Model,
    recorder: Recorder<'m>,
    /// The foreground tasks that have no outcome yet, by the harness's number.
    unanswered: BTreeMap<u64, TaskRecord>,
    sizes: SizeHistory,
    stall: StallDetector,
    cpu_time: Time,
}

impl<'m> Feed<'m> {
    pub fn new(model: &'m Model, keep: Keep, growth: Growth) -> Self {
        Self {
            now: Time::ZERO,
            threads: 0,
            ended: false,
            lateness: Lateness::default(),
            model,
            recorder: Recorder::new(&model.scenario, keep.tasks),
            unanswered: BTreeMap::new(),
            sizes: SizeHistory::new(growth),
            stall: StallDetector::new(model),
            cpu_time: Time::ZERO,
        }
    }

    /// Any other line is the runtime's own chatter.
    pub fn read(&mut self, line: &str) {
        let (word, numbers) = line.split_once(' ').unwrap_or_default();
        let numbers: Vec<f64> = numbers.split(' ').map_while(|text| text.parse().ok()).collect();
        let [at, ref numbers @ ..] = numbers[..] else { return };
        let (at, time) = (Time::from_nanos_f64(at), Time::from_nanos_f64);
        // .NET delivers its events late, so these may follow the end.
        if self.sizes.read(word, at, numbers) || self.ended {
            return;
        }
        self.now = self.now.max(at);
        match (word, numbers) {
            ("submitted", &[id, workload]) => self.submitted(at, id as u64, workload as usize),
            ("retried", &[id]) => self.retried(id as u64),
            ("started", &[id]) => self.started(at, id as u64),
            ("answered", &[id, outcome]) => {
                self.answered(at, id as u64, OUTCOMES[outcome as usize])
            }
            ("sample", &[threads, running, pending, cpu_time]) => {
                self.cpu_time = time(cpu_time);
                let [threads, running, pending] = [threads, running, pending].map(|n| n as u32);
                let levels =
                    Levels { threads, running, pending, goal: None, cpu_time: self.cpu_time };
                self.recorder.sample(at, levels);
            }
            ("pulse", &[threads, pending, jobs, steps, waits, background_waits]) => {
                self.threads = threads as u32;
                let pulse = Progress {
                    threads: self.threads,
                    steps: steps as u64,
                    has_pending: pending > 0.0,
                    has_jobs: jobs > 0.0,
                    foreground_waits: waits > 0.0,
                    background_waits: background_waits > 0.0,
                };
                self.stall.observe(at, pulse);
            }
            ("host", &[cpu_time, timers, total, worst]) => {
                self.cpu_time = time(cpu_time);
                self.lateness =
                    Lateness { timers: timers as u64, total: time(total), worst: time(worst) };
            }
            ("end", []) => (self.ended, self.now) = (true, at),
            _ => {}
        }
    }

    pub fn is_deadlocked(&self) -> bool {
        self.stall.deadlocked_since(self.now).is_some()
    }

    pub fn finish(mut self) -> Run {
        let (end, deadlock) = (self.now, self.deadlock());
        for task in self.unanswered.into_values() {
            self.recorder.ended(TaskRecord { ended: end, ..task });
        }
        let (seed, ledger) = (self.model.seed(), self.sizes.ledger(end));
        let mut run =
            self.recorder.finish(Ending { seed, end, ledger, cpu_time: self.cpu_time, deadlock });
        run.timeline.iter_mut().for_each(|sample| sample.goal = self.sizes.goal_at(sample.time));
        run
    }

    fn submitted(&mut self, arrived: Time, id: u64, workload: usize) {
        if self.model.scenario.workloads[workload].background {
            return;
        }
        let (started, ended, outcome) = (Time::NEVER, Time::NEVER, Outcome::Unfinished);
        self.unanswered
            .insert(id, TaskRecord { workload, arrived, started, ended, attempts: 1, outcome });
        self.recorder.submitted(workload, arrived);
    }

    fn retried(&mut self, id: u64) {
        if let Some(task) = self.unanswered.get_mut(&id) {
            task.attempts += 1;
            self.recorder.retried(task.workload, task.arrived);
        }
    }

    fn started(&mut self, at: Time, id: u64) {
        if let Some(task) = self.unanswered.get_mut(&id)
            && std::mem::replace(&mut task.started, at) == Time::NEVER
        {
            self.recorder.started(task.workload, task.arrived, at);
        }
    }

    fn answered(&mut self, ended: Time, id: u64, outcome: Outcome) {
        if let Some(task) = self.unanswered.remove(&id) {
            self.recorder.ended(TaskRecord { ended, outcome, ..task });
        }
    }

    fn deadlock(&self) -> Option<Deadlock> {
        let began = self.stall.deadlocked_since(self.now)?;
        let mut counts = BTreeMap::new();
        self.unanswered.values().for_each(|task| *counts.entry(task.workload).or_insert(0) += 1);
        let describe = |(workload, count): (usize, u64)| StuckTasks {
            workload: self.model.scenario.workloads[workload].name.clone(),
            count,
            holds: Vec::new(),
            waits_for: "a thread or a permit that nothing will give back".to_owned(),
        };
        Some(Deadlock {
            began_s: began.as_secs_f64(),
            stuck: counts.into_iter().map(describe).collect(),
        })
    }
}
