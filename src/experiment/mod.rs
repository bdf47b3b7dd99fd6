//! Questions that take many runs to answer.

mod replications;

pub use replications::{Replications, Spread};
