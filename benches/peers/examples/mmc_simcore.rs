//! M/M/c at load 0.9 on SimCore, as one component with callbacks: `mmc_simcore SERVERS TASKS`.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::Rc;

use hdrhistogram::Histogram;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::Exp1;
use serde::Serialize;
use simcore::{Event, EventHandler, Simulation, SimulationContext, cast};

const SERVICE_S: f64 = 1e-3;

#[derive(Clone, Serialize)]
struct Arrival {}

#[derive(Clone, Serialize)]
struct Completion {
    arrived: f64,
}

struct Station {
    context: SimulationContext,
    random: Xoshiro256PlusPlus,
    mean_gap_s: f64,
    tasks_to_come: u64,
    free_servers: u64,
    queue: VecDeque<f64>,
    latency: Histogram<u64>,
}

impl Station {
    fn serve(&mut self, arrived: f64) {
        let service = SERVICE_S * self.random.sample::<f64, _>(Exp1);
        self.context.emit_self(Completion { arrived }, service);
    }
}

impl EventHandler for Station {
    fn on(&mut self, event: Event) {
        let now = event.time;
        cast!(match event.data {
            Arrival {} => {
                self.tasks_to_come -= 1;
                if self.tasks_to_come > 0 {
                    let gap = self.mean_gap_s * self.random.sample::<f64, _>(Exp1);
                    self.context.emit_self(Arrival {}, gap);
                }
                if self.free_servers > 0 {
                    self.free_servers -= 1;
                    self.serve(now);
                } else {
                    self.queue.push_back(now);
                }
            }
            Completion { arrived } => {
                self.latency.saturating_record(((now - arrived) * 1e9) as u64);
                match self.queue.pop_front() {
                    Some(next) => self.serve(next),
                    None => self.free_servers += 1,
                }
            }
        })
    }
}

fn main() {
    let argument = |n| std::env::args().nth(n).and_then(|text| text.parse::<u64>().ok());
    let (servers, tasks) = argument(1).zip(argument(2)).expect("SERVERS and TASKS");
    let mut simulation = Simulation::new(1);
    let context = simulation.create_context("station");
    context.emit_self(Arrival {}, 0.0);
    let station = Rc::new(RefCell::new(Station {
        context,
        random: Xoshiro256PlusPlus::seed_from_u64(1),
        mean_gap_s: SERVICE_S / (0.9 * servers as f64),
        tasks_to_come: tasks,
        free_servers: servers,
        queue: VecDeque::new(),
        latency: Histogram::new_with_max(1 << 42, 3).expect("valid bounds"),
    }));
    simulation.add_handler("station", station.clone());
    simulation.step_until_no_events();
    println!("mean latency {:.4} ms", station.borrow().latency.mean() / 1e6);
}
