//! The files and the table of a sweep.

mod chart;

use super::Output;
use super::format::{self, cell};
use crate::Result;
use crate::experiment::{Grid, Row};
use crate::metrics::Metric;

/// Stages `sweep.csv`, and the chart of `metrics` if the rows are the whole grid's.
pub fn write(output: &mut Output, grid: &Grid, rows: &[Row], metrics: &[Metric]) -> Result<()> {
    let mut header: Vec<String> = grid.axes.iter().map(|axis| cell(&axis.key)).collect();
    header.push("runs".to_owned());
    header.extend(Row::columns());
    let before_error = header.len();
    header.push("error".to_owned());
    let record = |row: &Row| {
        let value = |axis| match grid.value(row.point, axis) {
            number if number.parse::<f64>().is_ok_and(f64::is_finite) => number.to_owned(),
            text => cell(text),
        };
        let mut record: Vec<String> = (0..grid.axes.len()).map(value).collect();
        record.push(grid.runs.to_string());
        record.extend(row.cells.iter().flat_map(|cells| cells.split(',')).map(str::to_owned));
        record.resize(before_error, String::new());
        record.push(row.cells.as_ref().err().map(|cause| cell(cause)).unwrap_or_default());
        record
    };
    output.csv("sweep.csv", &header, rows.iter().map(record))?;
    output.outdate("sweep.png");
    output.outdate("sweep.svg");
    if metrics.is_empty() || rows.len() < grid.points() {
        return Ok(());
    }
    output.picture("sweep", &chart::draw(grid, rows, metrics)?)
}

/// The medians of `metrics`, for a terminal `width` columns wide.
pub fn table(grid: &Grid, rows: &[Row], metrics: &[Metric], width: usize) -> String {
    let keys = grid.axes.iter().map(|axis| axis.key.clone());
    let header: Vec<String> = keys.chain(metrics.iter().map(Metric::label)).collect();
    let line = |row: &Row| {
        let values = (0..grid.axes.len()).map(|axis| grid.value(row.point, axis).to_owned());
        values.chain(metrics.iter().map(|metric| median(row, *metric))).collect()
    };
    format::table(&header, &rows.iter().map(line).collect::<Vec<_>>(), width)
}

fn median(row: &Row, metric: Metric) -> String {
    match row.cells {
        Ok(_) => {
            let median = Some(row.spread(metric)[0]).filter(|median| !median.is_nan());
            format::metric_or_bound(metric, median, row.cut_short())
        }
        Err(_) => "failed".to_owned(),
    }
}
