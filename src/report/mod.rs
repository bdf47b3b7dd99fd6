//! Results as files, charts, tables and sentences. Nothing here prints.

pub mod chart;
pub mod check;
pub mod compare;
pub mod format;
pub mod observed;
mod output;
pub mod real;
pub mod run;
pub mod sweep;
pub mod target;
pub mod tune;

pub use output::Output;
