//! The files that users bring: logs of requests, and measurements of a pool.
//!
//! Every reader takes its rows from [`records`], its times from [`clock`] and its numbers from
//! [`spelling`]. A row that cannot be read is counted in a [`Skipped`], which the user is shown.

mod clock;
mod dates;
mod formats;
mod measurements;
mod nginx;
mod records;
mod requests;
mod skipped;
mod spelling;
mod table;

pub use clock::{Instant, UNITS};
pub use formats::{Columns, Format};
pub use measurements::{Measured, Measurements};
pub use requests::{Log, LogFile, Request};
pub use spelling::{DATE_ORDERS, DECIMAL_MARKS, Spelling};

/// What the user should know about how a file was read.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}
