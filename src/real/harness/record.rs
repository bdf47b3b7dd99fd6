//! The text that goes to a harness and comes back: one record a line.
//!
//! A record is a name and then named fields, as in `op kind=release resource=0`. A value has no
//! spaces. Times are whole nanoseconds. The first record in each direction gives the [`VERSION`],
//! and each side refuses a version, record, field or name that it does not know.

use std::fmt::{Display, Write};
use std::str::FromStr;

use crate::Time;

/// Raise it, here and in both harnesses, when a record or a field changes its meaning.
pub const VERSION: u32 = 2;

/// Adds a record to `text`.
pub fn write(text: &mut String, name: &str, fields: &[(&str, &dyn Display)]) {
    text.push_str(name);
    for (field, value) in fields {
        write!(text, " {field}={value}").expect("a string takes any text");
    }
    text.push('\n');
}

/// A record that is being read. Each field is taken once, and [`Record::finish`] refuses the rest.
/// Errors are causes, for the caller to show beside the line.
pub struct Record<'a> {
    pub name: &'a str,
    fields: Vec<(&'a str, &'a str)>,
}

impl<'a> Record<'a> {
    pub fn parse(line: &'a str) -> Result<Self, String> {
        let mut words = line.split_ascii_whitespace();
        let name = words.next().ok_or("the record has no name")?;
        let field = |word: &'a str| {
            word.split_once('=').ok_or_else(|| format!("`{word}` is not of the form field=value"))
        };
        Ok(Self { name, fields: words.map(field).collect::<Result<_, _>>()? })
    }

    pub fn number<T: FromStr>(&mut self, field: &str) -> Result<T, String> {
        let text = self.take(field)?;
        text.parse().map_err(|_| format!("`{field}` cannot be `{text}`"))
    }

    /// A harness reads its counters without a lock, so one may be below zero for an instant. That
    /// counts as zero.
    pub fn count<T: TryFrom<i64>>(&mut self, field: &str) -> Result<T, String> {
        let count: i64 = self.number(field)?;
        count.max(0).try_into().map_err(|_| format!("`{field}` cannot be `{count}`"))
    }

    /// The runtime may date an event before the start of the run. That counts as the start.
    pub fn time(&mut self, field: &str) -> Result<Time, String> {
        self.count(field).map(Time::from_nanos)
    }

    /// The one of `choices` that the field names.
    pub fn choice<T: Copy>(&mut self, field: &str, choices: &[(&str, T)]) -> Result<T, String> {
        let text = self.take(field)?;
        let chosen = choices.iter().find(|(name, _)| *name == text);
        chosen.map(|(_, value)| *value).ok_or_else(|| format!("unknown {field} `{text}`"))
    }

    pub fn finish(self) -> Result<(), String> {
        let unread = self.fields.first();
        unread.map_or(Ok(()), |(field, _)| Err(format!("unknown or repeated field `{field}`")))
    }

    fn take(&mut self, field: &str) -> Result<&'a str, String> {
        let place = self.fields.iter().position(|(name, _)| *name == field);
        let place = place.ok_or_else(|| format!("the field `{field}` is missing"))?;
        Ok(self.fields.remove(place).1)
    }
}
