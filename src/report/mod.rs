//! Results as files, charts, tables and sentences. Nothing here prints.

pub mod chart;
pub mod format;
mod output;
pub mod real;
pub mod run;

pub use output::Output;
