//! Questions that take many runs to answer, each with its typed result.

mod arena;
mod axis;
mod bottleneck;
mod capacity;
mod checked;
mod cliff;
mod compare;
mod draft;
mod evaluator;
mod exam;
mod finding;
mod fit;
mod ladder;
mod load;
mod observed;
mod options;
pub mod overlap;
mod replications;
mod search;
mod sweep;
mod trials;
mod tune;
mod unknown;

pub use arena::{Arena, ScenarioScore, Score, arena};
pub use axis::Axis;
pub use bottleneck::{Bottleneck, Diagnosis};
pub use capacity::{Capacity, capacity};
pub use checked::Checked;
pub use cliff::Cliff;
pub use compare::comparison::{Comparison, Entry, Failure, FailureKind, Verdict};
pub use compare::overall::{Overall, Standing};
pub use compare::{Comparisons, compare};
pub use draft::{Drafted, Figures};
pub use evaluator::{Cutoff, Evaluator};
pub use exam::{Bar, Exam, Examiner, Terms};
pub use finding::{Chain, Change, End, Finding, Link, Remedy, Sets, Tested, Trigger};
pub use fit::{Fit, Fitted, fit};
pub use ladder::{Ladder, SANE_THREADS};
pub use load::{Demand, Load};
pub use observed::{Observed, Reading};
pub use options::Options;
pub use replications::Replications;
pub use sweep::grid::{Cells, Grid, Row};
pub use sweep::{Swept, sweep};
pub use trials::{Progress, RunTotals, Trials};
pub use tune::{Advice, Candidate, TunePlan, Tuning, tune};
pub use unknown::{Doubt, Hinge, Judge, Safety, Unknowns};
#[cfg(feature = "cli")]
pub use {
    arena::ArenaPlan, capacity::CapacityPlan, compare::ComparePlan, fit::FitPlan, sweep::Sweep,
};

pub use crate::metrics::statistics::Spread;
pub use crate::metrics::{Judgement, Obstacle, Target};
pub use crate::scenario::quantity::Unit;
