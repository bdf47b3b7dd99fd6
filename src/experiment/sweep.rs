//! A grid of scenarios: every policy with every combination of the axes' values.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

use super::{Axis, Trials};
use crate::metrics::Metric;
use crate::metrics::statistics::quantile;
use crate::policy::Policies;
use crate::scenario::Pattern;
use crate::{Document, Error, Model, Result, Time, limits};

/// A row's columns before those of the metrics.
const LEADING: [&str; 2] = ["deadlocked_runs", "cut_short"];

/// All that a sweep's files need besides its results. Equal grids give equal results.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Grid {
    pub sim_version: String,
    pub name: String,
    /// A hash of the scenario and of the logs that it replays.
    fingerprint: u64,
    pub runs: u32,
    /// The policies, then each varied key. The last axis changes fastest.
    pub axes: Vec<Axis>,
}

/// The result of one point.
#[derive(Clone, Serialize, Deserialize)]
pub struct Row {
    pub point: usize,
    /// The cells under [`Row::columns`], joined by commas, or why the point failed.
    pub cells: Result<String, String>,
}

pub struct Sweep<'a> {
    pub grid: Grid,
    /// Of the first valid point.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
    /// One for each policy.
    documents: Vec<Document>,
    policies: &'a Policies,
}

impl Grid {
    pub fn points(&self) -> usize {
        self.axes.iter().fold(1, |points, axis| points.saturating_mul(axis.values.len()))
    }

    /// How far apart the points are that differ only in the next value of `axis`.
    pub fn stride(&self, axis: usize) -> usize {
        self.axes[axis + 1..].iter().map(|axis| axis.values.len()).product()
    }

    /// Which of the values of `axis` a point has.
    pub fn place(&self, point: usize, axis: usize) -> usize {
        point / self.stride(axis) % self.axes[axis].values.len()
    }

    pub fn value(&self, point: usize, axis: usize) -> &str {
        &self.axes[axis].values[self.place(point, axis)]
    }

    /// A point's values on `axes`: `policy=java, pool.min_threads=8`.
    pub fn describe(&self, point: usize, axes: impl Iterator<Item = usize>) -> String {
        let setting = |axis: usize| format!("{}={}", self.axes[axis].key, self.value(point, axis));
        axes.map(setting).collect::<Vec<_>>().join(", ")
    }

    fn check(&self) -> Result<()> {
        for (index, axis) in self.axes.iter().enumerate().skip(1) {
            if self.axes[1..index].iter().any(|earlier| earlier.key == axis.key) {
                let cause = format!("--vary names {} twice", axis.key);
                return Err(Error::input(cause, "put all its values in one list"));
            }
        }
        let points = self.points();
        if points > limits::SWEEP_POINTS
            || points as u64 * u64::from(self.runs) > limits::SWEEP_RUNS
        {
            return Err(Error::input(
                format!(
                    "the grid has {points} points of {} runs, past the limit of {} points and {} runs in all",
                    self.runs,
                    limits::SWEEP_POINTS,
                    limits::SWEEP_RUNS
                ),
                "take larger steps, vary fewer keys, or lower --runs",
            ));
        }
        Ok(())
    }
}

impl<'a> Sweep<'a> {
    /// `pools` are the scenario under each policy, by name. Refuses any name that is unknown.
    pub fn new(
        pools: Vec<(String, Document)>,
        varied: Vec<Axis>,
        runs: u32,
        policies: &'a Policies,
    ) -> Result<Self> {
        let (values, documents) = pools.into_iter().unzip();
        let axes = [vec![Axis { key: "policy".to_owned(), values }], varied].concat();
        let sim_version = env!("CARGO_PKG_VERSION").to_owned();
        let grid = Grid { sim_version, name: String::new(), fingerprint: 0, runs, axes };
        grid.check()?;
        let mut sweep = Self { grid, notes: Vec::new(), warnings: Vec::new(), documents, policies };
        sweep.survey()?;
        Ok(sweep)
    }

    /// Fails only for a mistake that is not the point's own, such as an unknown key.
    pub fn simulate(&self, point: usize) -> Result<Row> {
        let trials = self.model(point)?.and_then(|mut model| {
            // No total depends on the samples, and a sweep keeps none.
            let interval = &mut model.scenario.sample_interval;
            *interval = Time::from_secs(1).max(*interval);
            Trials::simulate(&model, 0..self.grid.runs, &|| ())
        });
        Ok(Row { point, cells: trials.map(|trials| cells(&trials)).map_err(|error| error.cause()) })
    }

    /// The outer error stops the sweep, and the inner one only this point.
    fn model(&self, point: usize) -> Result<Result<Model>> {
        let mut document = self.documents[self.grid.place(point, 0)].clone();
        for (index, axis) in self.grid.axes.iter().enumerate().skip(1) {
            document.set_by("--vary", &axis.key, self.grid.value(point, index))?;
        }
        match Model::new(&document, self.policies) {
            Err(error @ Error::UnknownName(_)) => Err(error),
            model => Ok(model),
        }
    }

    /// Builds each policy's first valid point, and from there each value that could be a name.
    fn survey(&mut self) -> Result<()> {
        let mut hasher = DefaultHasher::new();
        for (pool, document) in self.documents.iter().enumerate() {
            document.to_json().to_string().hash(&mut hasher);
            let (valid, model) = self.first_valid(pool)?;
            hash_logs(&model, &mut hasher);
            for (index, axis) in self.grid.axes.iter().enumerate().skip(1) {
                let stride = self.grid.stride(index);
                let first = valid - self.grid.place(valid, index) * stride;
                let names = if axis.numbers().is_some() { 0 } else { axis.values.len() };
                for place in 0..names {
                    if let Ok(model) = self.model(first + place * stride)? {
                        hash_logs(&model, &mut hasher);
                    }
                }
            }
            self.warnings.extend_from_slice(model.warnings());
            self.notes = model.notes().to_vec();
            self.grid.name = model.name().to_owned();
        }
        self.grid.fingerprint = hasher.finish();
        Ok(())
    }

    fn first_valid(&self, pool: usize) -> Result<(usize, Model)> {
        let first = pool * self.grid.stride(0);
        for point in first..first + self.grid.stride(0) {
            if let Ok(model) = self.model(point)? {
                return Ok((point, model));
            }
        }
        Ok((first, self.model(first)??))
    }
}

impl Row {
    pub fn columns() -> impl Iterator<Item = String> {
        let ends =
            |metric: Metric| ["", "_low", "_high"].map(|end| format!("{}{end}", metric.name));
        LEADING.map(str::to_owned).into_iter().chain(Metric::every().flat_map(ends))
    }

    /// Whether most runs ended on a backlog, so that the times are mere lower bounds.
    pub fn cut_short(&self) -> bool {
        self.cells.as_ref().is_ok_and(|cells| cells.split(',').nth(1) == Some("true"))
    }

    /// The median over the runs, then the 5th and 95th percentiles. Not numbers if there are none.
    pub fn spread(&self, metric: Metric) -> [f64; 3] {
        let before = Metric::every().take_while(|other| other.name != metric.name).count();
        let cells = self.cells.as_deref().unwrap_or_default().split(',');
        let mut cells = cells.skip(LEADING.len() + 3 * before);
        [(); 3].map(|()| cells.next().and_then(|cell| cell.parse().ok()).unwrap_or(f64::NAN))
    }
}

fn cells(trials: &Trials) -> String {
    let spread = |metric| {
        let mut values: Vec<f64> = trials.values(metric).collect();
        values.sort_by(f64::total_cmp);
        let at = |share| (!values.is_empty()).then(|| quantile(&values, share).to_string());
        [0.5, 0.05, 0.95].map(|share| at(share).unwrap_or_default())
    };
    let metrics: Vec<String> = Metric::every().flat_map(spread).collect();
    format!("{},{},{}", trials.deadlocked_runs(), trials.cut_short(), metrics.join(","))
}

fn hash_logs(model: &Model, hasher: &mut impl Hasher) {
    for workload in &model.scenario.workloads {
        if let Pattern::Trace(trace) = &workload.arrivals.pattern {
            trace.requests.iter().for_each(|row| (row.offset, row.logged).hash(hasher));
        }
    }
}
