//! Finds out whether the threads earn their keep: takes a third away, and watches the throughput.

use super::window::{Reading, Window};
use crate::Time;

/// Items that take this many times as long as usual may be waiting for each other.
const SUSPICIOUS_SLOWDOWN: f64 = 2.0;
const CUT: f64 = 2.0 / 3.0;
/// Halfway between what a cut costs if every thread was useful and if none was.
const THROUGHPUT_KEPT: f64 = 0.83;
/// Added to the last ceiling that passed, as that may have cost up to the rest.
const MARGIN: f64 = 1.25;
/// Windows between two trials of a higher ceiling.
const PATIENCE: u32 = 4;

#[derive(Clone, Copy)]
enum State {
    /// No ceiling, and no reason for one.
    Free,
    /// Items have slowed. One more reading is taken, as this one may straddle the change.
    Suspicious {
        throughput: f64,
    },
    Cutting(Search),
    Holding {
        throughput: f64,
        windows: u32,
    },
    /// A higher ceiling is on trial.
    Raising {
        throughput: f64,
    },
}

impl State {
    fn holding(throughput: f64, windows: u32) -> Self {
        Self::Holding { throughput, windows: windows.min(PATIENCE) }
    }
}

/// A search for the fewest workers that keep the throughput of `before`.
#[derive(Clone, Copy)]
struct Search {
    before: Reading,
    /// At first an estimate by Little's law, then the highest ceiling that failed.
    too_few: f64,
    /// The lowest ceiling that passed.
    enough: Option<f64>,
}

#[derive(Clone)]
pub struct Auditor {
    least: u32,
    state: State,
    ceiling: u32,
    /// The seconds that an item takes if its worker waits for no other.
    usual_item_time: Option<f64>,
    window: Option<Window>,
}

impl Auditor {
    pub fn new(least: u32) -> Self {
        Self { least, state: State::Free, ceiling: u32::MAX, usual_item_time: None, window: None }
    }

    pub fn ceiling(&self) -> u32 {
        self.ceiling
    }

    /// The load has gone: what was being measured no longer holds.
    pub fn reset(&mut self) {
        (self.state, self.ceiling, self.window) = (State::Free, u32::MAX, None);
    }

    /// Learns from an item that was begun while the pool was small.
    pub fn note_uncrowded_item(&mut self, time: Time) {
        let usual = self.usual_item_time.get_or_insert(time.as_secs_f64());
        *usual += (time.as_secs_f64() - *usual) / 8.0;
    }

    pub fn observe(&mut self, now: Time, workers: u32, finished: u64, work_waits: bool) {
        let window = self.window.get_or_insert_with(|| Window::open(now, workers, finished));
        let promised = match self.state {
            State::Free => 0.0,
            State::Suspicious { throughput } => throughput,
            State::Cutting(Search { before, .. }) => {
                before.throughput * f64::from(self.ceiling) / f64::from(before.workers)
            }
            State::Holding { throughput, .. } | State::Raising { throughput } => throughput,
        };
        if window.is_spoilt(workers, self.ceiling) || window.lags(now, finished, promised) {
            self.reset();
        } else if let Some(reading) = window.advance(now, workers, finished) {
            self.window = None;
            (self.state, self.ceiling) = self.judge(reading, work_waits);
        }
    }

    /// The next state and ceiling.
    fn judge(&mut self, reading: Reading, work_waits: bool) -> (State, u32) {
        let needed = reading.throughput * self.usual_item_time.unwrap_or(f64::INFINITY);
        let slowed =
            f64::from(reading.workers) > SUSPICIOUS_SLOWDOWN * needed.max(self.least.into());
        let ceiling = f64::from(self.ceiling);
        let (state, ceiling) = match self.state {
            State::Free | State::Suspicious { .. } if !slowed => (State::Free, f64::INFINITY),
            State::Free => (
                State::Suspicious { throughput: reading.throughput },
                f64::from(reading.workers) / CUT,
            ),
            State::Suspicious { .. } => {
                let search = Search { before: reading, too_few: needed, enough: None };
                (State::Cutting(search), f64::from(reading.workers) * CUT)
            }
            State::Cutting(search) => match search.enough {
                _ if reading.throughput >= THROUGHPUT_KEPT * search.before.throughput => {
                    self.narrow(search, ceiling)
                }
                Some(enough) => self.narrow(Search { too_few: ceiling, ..search }, enough),
                None => self.accept_slower_items(search.before),
            },
            State::Holding { windows: PATIENCE.., .. } if work_waits => {
                (State::Raising { throughput: reading.throughput }, ceiling / CUT)
            }
            State::Holding { windows, .. } => {
                (State::holding(reading.throughput, windows + 1), ceiling)
            }
            State::Raising { throughput } if THROUGHPUT_KEPT * reading.throughput > throughput => {
                self.accept_slower_items(reading)
            }
            State::Raising { throughput } => {
                (State::holding(throughput, 0), (ceiling * CUT).floor())
            }
        };
        (state, self.least.max(ceiling.ceil() as u32))
    }

    /// Bisects between too few workers and `enough`, until a further cut would not fit.
    fn narrow(&self, search: Search, enough: f64) -> (State, f64) {
        let too_few = search.too_few.max(self.least.into());
        if enough * CUT <= too_few {
            return (State::holding(search.before.throughput, 0), enough * MARGIN);
        }
        let next = (too_few * enough).sqrt().min((enough * CUT).floor());
        (State::Cutting(Search { enough: Some(enough), ..search }), next)
    }

    /// The workers were all needed: items simply take this long now.
    fn accept_slower_items(&mut self, reading: Reading) -> (State, f64) {
        self.usual_item_time = Some(f64::from(reading.workers) / reading.throughput);
        (State::Free, f64::INFINITY)
    }
}
