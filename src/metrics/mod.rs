//! What is measured of a run. Every driver feeds the same types.

mod cpu;
mod ledger;
mod recorder;
mod run;
pub mod statistics;
mod summary;
mod tally;
mod timeline;

pub use cpu::CpuMeter;
pub use ledger::{ClimbReading, ClimbStep, Decision, Ledger, Reason};
pub use recorder::{Ending, Recorder, TaskRecord};
pub use run::{Deadlock, Run, StuckTasks};
pub use summary::{Metric, Outcome, Summary, Totals};
pub use timeline::{Curve, Levels, Sample, mean_distance};
