//! The files that users bring: logs of requests, traces, and measurements of a pool.
//!
//! Every reader takes its rows from [`records`], its times from [`clock`] and its numbers from
//! [`spelling`]. A row that cannot be read is counted in a [`Skipped`], which the user is shown.

mod clock;
mod collector;
mod dates;
mod fields;
mod formats;
mod gzip;
mod json_stream;
mod measurements;
mod moment;
mod records;
mod requests;
mod routes;
mod skipped;
mod sorter;
mod spelling;
mod table;
pub mod traces;

pub use clock::{Instant, UNITS};
pub use collector::Collected;
pub use formats::{
    Columns, FORMATS, MOMENTS, Moment, Pattern, Shape, View, holds_counters, holds_traces,
    known_format,
};
pub use measurements::{CURVES, Measured, Measurements, Window};
pub use records::{Source, TextFile};
pub use requests::{Log, LogFile};
pub use routes::RouteName;
pub use skipped::listed;
pub use spelling::{DATE_ORDERS, DECIMAL_MARKS, Spelling};

pub use crate::scenario::arrivals::Request;

/// What the user should know about how a file was read.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Remarks {
    pub fn append(&mut self, other: Self) {
        self.notes.extend(other.notes);
        self.warnings.extend(other.warnings);
    }
}
