//! What results say: their sentences, tables, JSON and the data of their charts. Nothing here prints,
//! draws or writes a file.

pub mod arena;
mod capacity;
pub mod chart;
pub mod check;
pub mod compare;
mod diagnosis;
mod exam;
pub mod explanation;
pub mod fit;
pub mod format;
mod observed;
#[cfg(feature = "cli")]
pub mod real;
pub mod run;
pub mod sweep;
pub mod target;
pub mod tune;
