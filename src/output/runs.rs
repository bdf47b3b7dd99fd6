//! `runs.csv`: a row for each run, with its seed and its totals.

use super::Output;
use crate::Summary;
use crate::diagnostic::Result;
use crate::metrics::Measure;
use crate::report::format::{cell, exact};

/// One run. The cells that come first say which of a command's settings it had.
pub type Row<'a> = (Vec<String>, u64, &'a Summary);

/// `settings` names the leading cells of each row.
pub fn write<'a>(
    output: &mut Output,
    settings: &[impl AsRef<str>],
    measures: &[Measure],
    rows: impl IntoIterator<Item = Row<'a>>,
) -> Result<()> {
    let mut header: Vec<String> = settings.iter().map(|name| cell(name.as_ref())).collect();
    header.extend(["seed", "collapsed", "deadlocked"].map(str::to_owned));
    header.extend(measures.iter().map(|measure| cell(&measure.name())));
    let record = |(mut cells, seed, summary): Row<'_>| {
        cells.extend([
            seed.to_string(),
            summary.collapsed.to_string(),
            summary.deadlocked.to_string(),
        ]);
        cells.extend(measures.iter().map(|measure| exact(measure.of(summary))));
        cells
    };
    output.csv("runs.csv", &header, rows.into_iter().map(record))
}
