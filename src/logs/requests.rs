//! A log read into the arrivals and durations of its requests.

use std::path::PathBuf;
use std::sync::Arc;

use super::clock::{Instant, Unit};
use super::collector::{Collected, Collector};
use super::records::TextFile;
use super::routes::Routes;
use super::spelling::Spelling;
use super::{Format, Remarks, formats};
use crate::diagnostic::Result;
use crate::{Time, limits};

/// A log, and all that the user says about how to read it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LogFile {
    pub path: PathBuf,
    pub format: Format,
    pub spelling: Spelling,
    pub time_unit: Option<Unit>,
    pub duration_unit: Option<Unit>,
    pub time_is_end: bool,
    /// Whether requests that share a whole second are spread over it.
    pub spread: bool,
    /// Whether a request is useless without its duration.
    pub needs_durations: bool,
    /// Each field of `where`, with the value that it must have.
    pub conditions: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Request {
    /// When it arrived, counted from the start of the log or of its replay.
    pub offset: Time,
    /// The duration in the log, or zero if it has none.
    pub logged: Time,
}

pub struct Log {
    /// In order of arrival. There is at least one.
    pub requests: Arc<Vec<Request>>,
    /// When the log's first request arrived, whether or not `where` keeps it.
    pub origin: Instant,
    pub remarks: Remarks,
}

impl Log {
    /// Reads `bytes` if they are given, and else the file.
    pub fn read(file: &LogFile, bytes: Option<&Arc<[u8]>>) -> Result<Self> {
        let Collected { mut requests, origin, remarks, .. } = file.collect(bytes, false)?;
        requests.sort_unstable();
        Ok(Self { requests: requests.into(), origin, remarks })
    }
}

impl LogFile {
    /// Reads the requests, and their routes if those are asked for.
    pub fn collect(&self, bytes: Option<&Arc<[u8]>>, with_routes: bool) -> Result<Collected> {
        let settings = ["`date_order` (--date-order)", "`decimal` (--decimal)"];
        self.spelling.read(&self.path, settings, |questions| {
            let mut collector = Collector::new(self, questions, with_routes.then(Routes::default));
            let text = match bytes {
                Some(bytes) => TextFile::in_memory(&self.path, bytes.clone())?,
                None => TextFile::open(&self.path, limits::LOG_BYTES)?,
            };
            let other_format = formats::remedy_if_other(&text, &self.format);
            let read = self.format.read(text, &mut collector).and_then(|()| collector.finish());
            read.map_err(|error| {
                other_format.into_iter().fold(error, |error, remedy| error.with_help(remedy))
            })
        })
    }
}
