//! What is measured of a run. Every driver feeds the same types.

mod buckets;
mod ledger;
mod measure;
mod recorder;
mod run;
pub mod statistics;
mod summary;
mod table;
mod tally;
mod timeline;

pub use ledger::{ClimbReading, ClimbStep, Decision, Ledger, Reason};
pub use measure::{Measure, Scope};
pub use recorder::{Ending, Recorder, TaskRecord};
pub use run::{Deadlock, Run, StuckTasks};
pub use summary::{Outcome, Summary, Totals};
pub use table::{Metric, Shown, Unit};
pub use timeline::{Curve, Levels, Sample, mean_distance};
