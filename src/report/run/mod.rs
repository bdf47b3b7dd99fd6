//! The report of one scenario: its summary, charts, tables and verdict.

pub mod charts;
mod summary;
pub mod tables;
pub mod verdict;

pub use summary::summary_json;
