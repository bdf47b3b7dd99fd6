//! Questions that take many runs to answer: what `sim compare`, `sim sweep` and `sim tune` do.
//!
//! Each function takes the words of its command, and uses every core. Each result serialises, and
//! with the feature `files` it can write the command's files.
//!
//! ```
//! use threadpool_sim::experiment::{self, Options};
//! use threadpool_sim::{Document, policy::Policies};
//!
//! let batch = Document::parse(
//!     r#"
//!     pool = { policy = "fixed", threads = 2 }
//!     workload = [{ arrivals = { kind = "burst", count = 20 }, steps = [{ block = "1s" }] }]
//!     "#,
//!     "batch.toml",
//! )?;
//! let (options, policies) = (Options::default(), Policies::builtin());
//!
//! // Twenty tasks of a second take ten seconds on two threads, and five on four.
//! let swept = experiment::sweep(&batch, &["pool.threads=2,4"], &options, &policies)?;
//! let finish = |point| swept.spread(point, "last_finish_s").unwrap().median.round();
//! assert_eq!((finish(0), finish(1)), (10.0, 5.0));
//!
//! let tuning = experiment::tune(&batch, &["latency_max<2.5s"], None, &options, &policies)?;
//! assert_eq!(tuning.minimum(), Some(vec![("pool.threads", "10")]));
//!
//! let options = options.policy("tokio");
//! let comparisons = experiment::compare(&[batch], &options, &policies)?;
//! assert_eq!(comparisons.scenarios[0].ranking(), [(1, "tokio"), (2, "fixed as written")]);
//! # Ok::<(), threadpool_sim::Error>(())
//! ```

mod axis;
mod bottleneck;
mod compare;
mod comparison;
mod grid;
mod ladder;
mod options;
mod replications;
mod sweep;
mod target;
mod trials;
mod tune;

pub use compare::{Comparisons, compare};
pub use comparison::{Comparison, Entry};
pub use options::Options;
pub use sweep::{Swept, sweep};
pub use tune::{Tuning, tune};

pub use crate::metrics::statistics::Spread;
pub(crate) use axis::Axis;
pub(crate) use bottleneck::{Bottleneck, Limit};
pub(crate) use comparison::{Overall, Verdict};
pub(crate) use grid::{Grid, Row};
pub(crate) use ladder::Ladder;
pub(crate) use replications::Replications;
pub(crate) use target::{Judgement, Obstacle, Target};
pub(crate) use trials::{Progress, Trials};
pub(crate) use tune::{Candidate, Tuner};
#[cfg(feature = "cli")]
pub(crate) use {compare::Contest, grid::Cells, sweep::Sweep};
