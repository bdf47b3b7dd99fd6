//! A discrete-event simulator of adaptive thread pools.
//!
//! A [`Document`] is a scenario's text. [`Model::new`] checks it, and [`simulate`] runs it:
//!
//! ```
//! use threadpool_sim::{Document, Model, policy::Policies, simulate};
//!
//! let mut document = Document::parse(
//!     r#"
//!     [[workload]]
//!     arrivals = { kind = "burst", count = 50 }
//!     steps = [{ block = "10s" }]
//!     "#,
//!     "burst.toml",
//! )?;
//! let starved = simulate(&Model::new(&document, &Policies::builtin())?, 1)?;
//! assert!(starved.summary.duration_s > 20.0);
//!
//! document.set("pool.min_threads", "50")?;
//! let relieved = simulate(&Model::new(&document, &Policies::builtin())?, 1)?;
//! assert!(relieved.summary.duration_s < 10.1);
//! # Ok::<(), threadpool_sim::Error>(())
//! ```
//!
//! To try a controller of your own, implement [`policy::Policy`] and hand it to [`cli::main`],
//! which gives it every command of `sim`.

pub mod cli;
mod engine;
mod error;
mod experiment;
mod limits;
mod logs;
mod metrics;
pub mod policy;
mod real;
mod report;
mod runtime;
mod scenario;
mod text;
mod time;
mod workload;

pub use engine::simulate;
pub use error::{Error, Result};
pub use metrics::statistics::Estimate;
pub use metrics::{Decision, Run, Sample, Summary, Totals};
pub use runtime::Model;
pub use scenario::Document;
pub use time::Time;
