//! When tasks were slow or lost.

use crate::Time;

/// The time in which tasks arrive is cut into this many slices.
const SLICES: usize = 1000;
/// A slice is left out if that of the median troubled task has this many times as many.
const STRAY: u64 = 10;
/// Spells are apart if the calm between them takes this share of the time.
const CALM: f64 = 0.05;

/// Some slow or lost tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spell {
    pub first_arrival: Time,
    pub last_arrival: Time,
    pub last_end: Time,
    pub tasks: u64,
}

pub struct Trouble {
    traffic_end: Time,
    /// By when the tasks arrived. Empty until there is one.
    slices: Vec<Option<Spell>>,
}

impl Trouble {
    pub fn new(traffic_end: Time) -> Self {
        Self { traffic_end, slices: Vec::new() }
    }

    pub fn add(&mut self, arrived: Time, ended: Time) {
        self.slices.resize(SLICES, None);
        let place = arrived.as_nanos() / (self.traffic_end.as_nanos() / SLICES as u64 + 1);
        let task =
            Spell { first_arrival: arrived, last_arrival: arrived, last_end: ended, tasks: 1 };
        let slice = &mut self.slices[(place as usize).min(SLICES - 1)];
        *slice = Some(slice.map_or(task, |slice| slice.with(task)));
    }

    /// In order of time, and without stray tasks, which would stretch an incident over the whole run.
    pub fn spells(&self) -> Vec<Spell> {
        let mut counts: Vec<u64> = self.slices.iter().flatten().map(|slice| slice.tasks).collect();
        counts.sort_unstable();
        let (all, mut seen) = (counts.iter().sum::<u64>(), 0);
        let usual = counts.into_iter().find(|count| {
            seen += count;
            2 * seen >= all
        });
        let mut spells: Vec<Spell> = Vec::new();
        for slice in self.slices.iter().flatten().filter(|s| Some(s.tasks * STRAY) >= usual) {
            match spells.last_mut() {
                Some(last)
                    if slice.first_arrival <= last.last_end + self.traffic_end.scaled(CALM) =>
                {
                    *last = last.with(*slice);
                }
                _ => spells.push(*slice),
            }
        }
        spells
    }
}

impl Spell {
    pub fn with(self, other: Self) -> Self {
        Self {
            first_arrival: self.first_arrival.min(other.first_arrival),
            last_arrival: self.last_arrival.max(other.last_arrival),
            last_end: self.last_end.max(other.last_end),
            tasks: self.tasks + other.tasks,
        }
    }
}
