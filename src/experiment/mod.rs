//! Questions that take many runs to answer.

mod axis;
mod bottleneck;
mod compare;
mod journal;
mod replications;
mod sweep;
mod target;
mod trials;
mod tune;

pub use axis::Axis;
pub use bottleneck::{Bottleneck, Limit};
pub use compare::{Comparison, Contender, Entry, Overall, Verdict};
pub use journal::{Journal, Shard, merge};
pub use replications::{Replications, Spread};
pub use sweep::{Grid, Row, Sweep};
pub use target::{Judgement, Obstacle, Target};
pub use trials::{Progress, Trials};
pub use tune::{Attempt, Knob, Tuner};
