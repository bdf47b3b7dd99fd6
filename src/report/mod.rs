//! Results as files, charts, tables and sentences. Nothing here prints.

pub mod chart;
pub mod check;
pub mod format;
pub mod observed;
mod output;
pub mod real;
pub mod run;

pub use output::Output;
