//! What is measured of a run. Every driver feeds the same types.

mod backlog;
mod buckets;
mod collapse;
mod ledger;
mod measure;
mod occupancy;
mod recorder;
mod run;
pub mod statistics;
mod summary;
mod table;
mod tally;
mod target;
mod timeline;

pub use backlog::{Backlogs, Spells};
pub use collapse::Queueing;
pub use ledger::{ClimbReading, ClimbStep, Decision, Ledger, Reason};
pub use measure::{Measure, Scope};
pub use occupancy::{Held, Occupancy, Pursuit};
pub use recorder::{Ending, Recorder, TaskRecord};
pub use run::{Deadlock, Run, StuckTasks};
pub use summary::{Outcome, Summary, Totals};
pub use table::{Metric, Shown, Unit};
pub use target::{Judgement, Obstacle, Target};
pub use timeline::{Curve, Levels, Sample, mean_distance};
