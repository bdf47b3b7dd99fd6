//! `sweep.png`: heat maps over two keys, lines over a numeric key, and else bars.

use super::median;
use crate::Result;
use crate::experiment::{Grid, Row};
use crate::metrics::Metric;
use crate::report::chart::{
    BLUE, Bar, BarGroup, BarRow, Bars, Figure, HeatMap, HeatMaps, Marker, Panel, Picture, Scale,
    Series, nth_colour,
};
use crate::report::format::{self, count};

const MOST_LINES: usize = 8;
const MOST_MAPS: usize = 8;
const MOST_BARS: usize = 60;

struct Chart<'a> {
    grid: &'a Grid,
    /// Of every point, in order.
    rows: &'a [Row],
    metrics: &'a [Metric],
    /// The axes that have more than one value.
    varying: Vec<usize>,
}

pub fn draw(grid: &Grid, rows: &[Row], metrics: &[Metric]) -> Result<Picture> {
    let varying = (0..grid.axes.len()).filter(|axis| grid.axes[*axis].values.len() > 1).collect();
    let chart = Chart { grid, rows, metrics, varying };
    let keys: Vec<usize> = chart.varying.iter().copied().filter(|axis| *axis > 0).collect();
    let numeric = keys.iter().find_map(|&axis| Some((axis, grid.axes[axis].numbers()?)));
    match (&keys[..], numeric) {
        (&[across, down], _) => chart.heat_maps(across, down).draw(),
        (_, Some((axis, numbers))) => {
            chart.lines(axis, &numbers).draw_on(Scale::suiting(numbers.iter().copied()))
        }
        _ => chart.bars().draw(),
    }
}

impl Chart<'_> {
    fn lines(&self, axis: usize, numbers: &[f64]) -> Figure {
        let grid = self.grid;
        let starts: Vec<usize> = (0..grid.points()).filter(|p| grid.place(*p, axis) == 0).collect();
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by(|a, b| numbers[*a].total_cmp(&numbers[*b]));
        let panel = |metric: &Metric| {
            let mut series = Vec::new();
            for (index, &start) in starts.iter().take(MOST_LINES).enumerate() {
                let row = |place: usize| &self.rows[start + place * grid.stride(axis)];
                let spreads: Vec<_> =
                    order.iter().map(|&at| (numbers[at], row(at).spread(*metric))).collect();
                let bounds = order.iter().filter(|at| metric.is_time() && row(**at).cut_short());
                let bounds = bounds.map(|&at| (numbers[at], row(at).spread(*metric)[0]));
                let medians = || spreads.iter().map(|(x, [median, ..])| (*x, *median));
                let label =
                    grid.describe(start, self.varying.iter().copied().filter(|a| *a != axis));
                let colour = nth_colour(index);
                series.extend([
                    Series::band(
                        "",
                        colour,
                        spreads.iter().map(|(x, [_, low, high])| (*x, *low, *high)),
                    ),
                    Series::line(&label, colour, medians()),
                    Series::marks("", colour, Marker::Dot, medians()),
                    Series::marks("", colour, Marker::Up, bounds),
                ]);
            }
            Panel::new(&format::axis_title(*metric), 340, series).on_suitable_scale()
        };
        let unit = if grid.axes[axis].is_time() { " (s)" } else { "" };
        Figure {
            title: self.title(),
            subtitle: self.subtitle(
                "Bands hold 90% of them. A point that failed, or lost too many tasks to have a latency, has no dot. A triangle is a lower bound, where the runs ended on a backlog.",
                starts.len() > MOST_LINES,
            ),
            x_label: format!("{}{unit}", grid.axes[axis].key),
            panels: self.metrics.iter().map(panel).collect(),
        }
    }

    fn heat_maps(&self, across: usize, down: usize) -> HeatMaps {
        let grid = self.grid;
        let (columns, rows) = (&grid.axes[across], &grid.axes[down]);
        let map = |metric: Metric, pool: usize| {
            let point = |cell: usize| {
                let (column, row) = (cell % columns.values.len(), cell / columns.values.len());
                pool * grid.stride(0) + column * grid.stride(across) + row * grid.stride(down)
            };
            let cells = (0..grid.stride(0)).map(|cell| &self.rows[point(cell)]);
            let among: Vec<f64> = self.rows.iter().map(|row| row.spread(metric)[0]).collect();
            let finite = || among.iter().copied().filter(|value| value.is_finite());
            let [low, high] =
                [f64::min, f64::max].map(|end| format::metric(metric, finite().reduce(end)));
            HeatMap {
                heading: format!(
                    "{}, from {low} (pale) to {high} (blue): {}",
                    metric.label(),
                    grid.axes[0].values[pool]
                ),
                cells: cells.map(|row| (row.spread(metric)[0], median(row, metric))).collect(),
                among,
            }
        };
        let pools = grid.axes[0].values.len();
        let maps = self.metrics.iter().flat_map(|metric| (0..pools).map(|pool| map(*metric, pool)));
        HeatMaps {
            title: self.title(),
            subtitle: self.subtitle(
                "Black: too many tasks were lost to have a latency. White: no result.",
                pools * self.metrics.len() > MOST_MAPS,
            ),
            x_label: columns.key.clone(),
            columns: columns.values.clone(),
            y_label: rows.key.clone(),
            rows: rows.values.clone(),
            maps: maps.take(MOST_MAPS).collect(),
        }
    }

    fn bars(&self) -> Bars {
        let bar_row = |row: &Row| {
            let bar = |metric: &Metric| {
                let [value, low, high] = row.spread(*metric);
                Bar {
                    value,
                    interval: high.is_finite().then_some((low, high)),
                    text: median(row, *metric),
                }
            };
            let values: Vec<&str> =
                self.varying.iter().map(|a| self.grid.value(row.point, *a)).collect();
            BarRow {
                name: values.join(", "),
                colour: BLUE,
                bars: self.metrics.iter().map(bar).collect(),
            }
        };
        let keys: Vec<&str> =
            self.varying.iter().map(|a| self.grid.axes[*a].key.as_str()).collect();
        let rows = self.rows.iter().take(MOST_BARS).map(bar_row).collect();
        Bars {
            title: self.title(),
            subtitle: self.subtitle("Whiskers hold 90% of them.", self.rows.len() > MOST_BARS),
            columns: self.metrics.iter().map(Metric::label).collect(),
            groups: vec![BarGroup { heading: keys.join(", "), rows }],
        }
    }

    fn title(&self) -> String {
        format!("{}: sweep", self.grid.name)
    }

    fn subtitle(&self, key: &str, is_partial: bool) -> String {
        let rest =
            if is_partial { " Only the first are drawn: sweep.csv has the rest." } else { "" };
        format!("Medians of {}. {key}{rest}", count(self.grid.runs.into(), "run"))
    }
}
