//! A measurement of throughput, over enough items to be trusted.

use crate::Time;

/// With exponential item times, this many give the throughput within about 8%.
const LEAST_ITEMS: u64 = 160;

#[derive(Clone, Copy)]
pub struct Reading {
    pub workers: u32,
    /// Items a second.
    pub throughput: f64,
}

#[derive(Clone, Copy)]
pub struct Window {
    /// The count of finished items at which the measurement begins.
    from: u64,
    items: u64,
    opened: (Time, u64),
    /// When the count had reached `from`, and what it was.
    began: Option<(Time, u64)>,
    peak_workers: u32,
}

impl Window {
    /// The items under way were begun under the old conditions, so as many are left to pass first.
    pub fn open(now: Time, workers: u32, finished: u64) -> Self {
        let from = finished + u64::from(workers);
        let items = LEAST_ITEMS.max(workers.into());
        Self { from, items, opened: (now, finished), began: None, peak_workers: workers }
    }

    /// Whether the load has fallen away, so that a reading would say nothing about the threads.
    pub fn is_spoilt(&self, workers: u32, ceiling: u32) -> bool {
        workers < self.peak_workers.min(ceiling) / 3
    }

    /// Whether far fewer items have finished than `throughput` would have given by now.
    pub fn lags(&self, now: Time, finished: u64, throughput: f64) -> bool {
        let expected = throughput * (now - self.opened.0).as_secs_f64();
        expected > 2.0 * (finished - self.opened.1) as f64 + f64::from(self.peak_workers) + 10.0
    }

    pub fn advance(&mut self, now: Time, workers: u32, finished: u64) -> Option<Reading> {
        self.peak_workers = self.peak_workers.max(workers);
        let Some((then, finished_then)) = self.began else {
            self.began = (finished >= self.from).then_some((now, finished));
            return None;
        };
        let items = finished - finished_then;
        let throughput = items as f64 / (now - then).as_secs_f64();
        (items >= self.items).then_some(Reading { workers, throughput })
    }
}
