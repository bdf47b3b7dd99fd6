//! Files that have no requests, but tell something of a service: its configuration, a thread dump, an error.
//!
//! Only numbers under known keys leave this module, so no secret in such a file can reach a draft.

mod configuration;
mod dumps;
mod errors;

use super::logs::TextFile;
use super::stack::Stack;
use crate::diagnostic::Result;
use crate::limits;

/// What one file tells.
#[derive(Default)]
pub struct Facts {
    /// The file's name.
    pub source: String,
    pub stack: Option<&'static Stack>,
    /// Keys of a service, each with its value in TOML.
    pub keys: Vec<(&'static str, String)>,
    pub standing: Standing,
    /// Keys that are at least this large, and probably just that.
    pub floors: Vec<(&'static str, u32)>,
    /// Text in which the name of its service may stand. It is only searched.
    pub mentions: String,
    /// What the file shows, in sentences.
    pub diagnosis: Vec<String>,
    pub ran_out: Option<Shortage>,
    pub warnings: Vec<String>,
}

/// Where two files disagree, the one of the earlier standing is right.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The running program has written it.
    #[default]
    Observed,
    /// In Spring and in .NET, a variable overrides a file.
    Environment,
    File,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shortage {
    Threads,
    Connections,
}

pub const KIND: &str = "resources.db.kind";
pub const CAPACITY: &str = "resources.db.capacity";
/// The connections that the database itself gives, whatever the pool asks for.
pub const DATABASE: &str = "resources.database.capacity";
/// No key of a scenario: it goes to each `hold`.
pub const CONNECTION_TIMEOUT: &str = "timeout";

type Reader = fn(&str, &mut Facts) -> Result<()>;

impl Facts {
    /// Nothing, unless the file is of one of these kinds.
    pub fn read(file: TextFile<'_>) -> Result<Option<Self>> {
        let (head, source) = (file.head(), file.name.display().to_string());
        let (reader, most_bytes): (Reader, _) = if dumps::is_one(&head) {
            (dumps::read, limits::THREAD_DUMP_BYTES)
        } else if configuration::is_one(file.name, &head) {
            (configuration::read, limits::CONFIGURATION_BYTES)
        } else if errors::has_one(&head) {
            (errors::read, limits::CONFIGURATION_BYTES)
        } else {
            return Ok(None);
        };
        let mut facts = Self { mentions: source.clone(), source, ..Self::default() };
        reader(&file.into_text(most_bytes)?, &mut facts)?;
        Ok(Some(facts))
    }

    /// The file's name, with any `remark` on it, and what it shows.
    pub fn describe(&self, remark: &str) -> String {
        format!("{}{remark}: {}", self.source, self.diagnosis.join(" "))
    }

    fn set(&mut self, key: &'static str, value: impl ToString) {
        self.keys.retain(|(known, _)| *known != key);
        self.keys.push((key, value.to_string()));
    }

    fn set_text(&mut self, key: &'static str, text: &str) {
        self.set(key, format!("\"{text}\""));
    }

    /// Whether `name` stands in the file as a word of its own.
    pub fn names(&self, name: &str) -> bool {
        let is_edge = |c: Option<char>| c.is_none_or(|c| !c.is_alphanumeric());
        let (text, name) = (self.mentions.to_lowercase(), name.to_lowercase());
        let is_whole = |(at, _): (usize, &str)| {
            is_edge(text[..at].chars().next_back())
                && is_edge(text[at + name.len()..].chars().next())
        };
        !name.is_empty() && text.match_indices(&name).any(is_whole)
    }
}
