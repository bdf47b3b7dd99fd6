//! Typed reading of the tree. Each default is written back into it, so that the tree ends up as
//! the scenario in full, and each key that nobody asked for is an error.

use std::fmt::Display;
use std::ops::RangeInclusive;

use super::node::{Entry, Node, Origin, Value};
use crate::error::{nearest, suggest};
use crate::{Error, Result, Time};

/// One table of a scenario. A policy reads its `[pool]` keys from this.
#[derive(Debug)]
pub struct Settings<'a> {
    path: String,
    origin: Origin,
    entries: &'a mut Vec<Entry>,
    /// How many entries the user wrote. Defaults are added behind them.
    stated: usize,
    known: Vec<&'static str>,
}

/// One value of a scenario, not yet given a type.
#[derive(Debug)]
pub struct Field<'a> {
    path: String,
    node: &'a mut Node,
}

impl Settings<'_> {
    /// The value of `key`, if it is given.
    pub fn get(&mut self, key: &'static str) -> Option<Field<'_>> {
        let index = self.position(key)?;
        Some(self.field(index))
    }

    /// The value of `key`, or else `default`, written as a scenario would: `8`, `true`, `"20s"`.
    pub fn or(&mut self, key: &'static str, default: impl Into<serde_json::Value>) -> Field<'_> {
        let index = self.position(key).unwrap_or_else(|| {
            self.entries.push(Entry::new(key, Node::from_json(&default.into(), &self.origin)));
            self.entries.len() - 1
        });
        self.field(index)
    }

    /// The value of `key`, which must be given. `example` shows one in the error.
    pub fn require(&mut self, key: &'static str, example: &str) -> Result<Field<'_>> {
        if let Some(index) = self.position(key) {
            return Ok(self.field(index));
        }
        Err(match self.unknown_entries().find(|entry| nearest(&entry.key, &[key]).is_some()) {
            Some(misspelt) => self.unknown(misspelt, format!("did you mean `{key}`?")),
            None => self.origin.error(
                format!("the key `{}` is missing", self.path_to(key)),
                format!("add it, as in {key} = {example}"),
            ),
        })
    }

    /// An error that points at the value of `key`, or at the table if the key is absent.
    pub fn error(&self, key: &str, cause: impl Display, remedy: impl Display) -> Error {
        let entry = self.entries.iter().find(|entry| entry.key == key);
        let origin = entry.map_or(&self.origin, |entry| &entry.node.origin);
        origin.error(format!("{}: {cause}", self.path_to(key)), remedy)
    }

    /// The table under `key`, empty if it is absent.
    pub(crate) fn table(&mut self, key: &'static str) -> Result<Settings<'_>> {
        self.or(key, serde_json::Map::new()).table()
    }

    /// Declares keys that are read later, so that a typo is reported before its consequences.
    pub(crate) fn allow_only(&mut self, keys: &[&'static str]) -> Result<()> {
        for key in keys {
            self.position(key);
        }
        self.finish()
    }

    /// Refuses the keys that nobody has asked for.
    pub(crate) fn finish(&self) -> Result<()> {
        match self.unknown_entries().next() {
            Some(entry) if self.path.is_empty() && nearest(&entry.key, &self.known).is_none() => {
                let valid = suggest(&entry.key, &self.known);
                let remedy = format!("it may belong to a table, as pool.min_threads does; {valid}");
                Err(self.unknown(entry, remedy))
            }
            Some(entry) => Err(self.unknown(entry, suggest(&entry.key, &self.known))),
            None => Ok(()),
        }
    }

    pub(crate) fn is_stated(&self, key: &str) -> bool {
        self.entries[..self.stated].iter().any(|entry| entry.key == key)
    }

    /// Every entry, for a table whose keys the user names.
    pub(crate) fn entries(&mut self) -> impl Iterator<Item = (String, Field<'_>)> {
        let path = &self.path;
        self.entries.iter_mut().map(move |entry| {
            (entry.key.clone(), Field::new(format!("{path}.{}", entry.key), &mut entry.node))
        })
    }

    fn position(&mut self, key: &'static str) -> Option<usize> {
        if !self.known.contains(&key) {
            self.known.push(key);
        }
        self.entries.iter().position(|entry| entry.key == key)
    }

    fn field(&mut self, index: usize) -> Field<'_> {
        Field::new(self.path_to(&self.entries[index].key), &mut self.entries[index].node)
    }

    fn unknown_entries(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !self.known.contains(&entry.key.as_str()))
    }

    fn unknown(&self, entry: &Entry, remedy: String) -> Error {
        entry
            .key_origin
            .error(format!("unknown key `{}`", self.path_to(&entry.key)), remedy)
            .of_name()
    }

    fn path_to(&self, key: &str) -> String {
        let parts = [self.path.as_str(), key];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(".")
    }
}

impl<'a> Field<'a> {
    pub(super) fn new(path: String, node: &'a mut Node) -> Self {
        Self { path, node }
    }

    pub(super) fn node(&self) -> &Node {
        self.node
    }

    /// A whole number within `range`.
    pub fn integer<T>(&self, range: RangeInclusive<T>) -> Result<T>
    where
        T: TryFrom<i128> + PartialOrd + Display,
    {
        let integer = match self.node.value {
            Value::Integer(integer) => T::try_from(integer).ok(),
            Value::Float(float) if float.fract() == 0.0 => T::try_from(float as i128).ok(),
            _ => None,
        };
        integer.filter(|integer| range.contains(integer)).ok_or_else(|| {
            self.expected(format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// A number within `range`.
    pub fn number(&self, range: RangeInclusive<f64>) -> Result<f64> {
        let number = match self.node.value {
            Value::Integer(integer) => integer as f64,
            Value::Float(float) => float,
            _ => f64::NAN,
        };
        if range.contains(&number) {
            return Ok(number);
        }
        Err(self.expected(format!("a number from {} to {}", range.start(), range.end())))
    }

    /// `true` or `false`.
    pub fn flag(&self) -> Result<bool> {
        match self.node.value {
            Value::Flag(flag) => Ok(flag),
            _ => Err(self.expected("true or false, without quotes")),
        }
    }

    /// Text.
    pub fn text(&self) -> Result<String> {
        match &self.node.value {
            Value::Text(text) => Ok(text.clone()),
            _ => Err(self.expected("text in quotes")),
        }
    }

    /// A number with a unit, such as `"50ms"`.
    pub fn duration(&self) -> Result<Time> {
        let remedy = "write a number and a unit (us, ms, s, m or h) in quotes, as in \"50ms\", \
                      from zero to 8760h";
        match &self.node.value {
            Value::Text(text) => text.parse().map_err(|cause| self.error(cause, remedy)),
            Value::Integer(_) | Value::Float(_) => {
                Err(self.error(format!("{} has no unit", self.node.describe()), remedy))
            }
            _ => Err(self.error(format!("{} is not a duration", self.node.describe()), remedy)),
        }
    }

    /// A duration above zero.
    pub fn positive_duration(&self) -> Result<Time> {
        match self.duration()? {
            Time::ZERO => Err(self.expected("a duration above zero")),
            time => Ok(time),
        }
    }

    /// The value that goes with one of several names.
    pub fn choice<T: Clone>(&self, options: &[(&str, T)]) -> Result<T> {
        let names: Vec<&str> = options.iter().map(|(name, _)| *name).collect();
        Ok(options[self.index_in(&names)?].1.clone())
    }

    /// An error that points at this value.
    pub fn error(&self, cause: impl Display, remedy: impl Display) -> Error {
        self.node.origin.error(format!("{}: {cause}", self.path), remedy)
    }

    pub(crate) fn index_in<S: AsRef<str>>(&self, names: &[S]) -> Result<usize> {
        let given = self.text()?;
        let index = names.iter().position(|name| name.as_ref() == given);
        index.ok_or_else(|| {
            self.error(format!("{given:?} is unknown"), suggest(&given, names)).of_name()
        })
    }

    /// Changes the text that the scenario in full will hold.
    pub(crate) fn rewrite(&mut self, text: String) {
        self.node.value = Value::Text(text);
    }

    pub(crate) fn is_text(&self) -> bool {
        matches!(self.node.value, Value::Text(_))
    }

    pub(crate) fn is_table(&self) -> bool {
        matches!(self.node.value, Value::Table(_))
    }

    pub(crate) fn table(self) -> Result<Settings<'a>> {
        let mismatch = self.mismatch("a table, as in { key = value }");
        let Node { value, origin } = self.node;
        match value {
            Value::Table(entries) => Ok(Settings {
                path: self.path,
                origin: origin.clone(),
                stated: entries.len(),
                entries,
                known: Vec::new(),
            }),
            _ => Err(mismatch(origin)),
        }
    }

    pub(crate) fn list(self) -> Result<Vec<Field<'a>>> {
        let mismatch =
            self.mismatch("a list, as in [{ ... }], or [[double brackets]] for a section");
        let Node { value, origin } = self.node;
        let Value::List(items) = value else { return Err(mismatch(origin)) };
        let fields = items.iter_mut().enumerate().map(|(index, node)| {
            let name = node.name().map_or_else(|| index.to_string(), str::to_owned);
            Field::new(format!("{}.{name}", self.path), node)
        });
        Ok(fields.collect())
    }

    fn expected(&self, what: impl Display) -> Error {
        self.mismatch(what)(&self.node.origin)
    }

    /// A wrong-type error that is only rendered if it is needed.
    fn mismatch<D: Display>(&self, wanted: D) -> impl FnOnce(&Origin) -> Error + use<D> {
        let cause = format!("{}: {} does not fit here", self.path, self.node.describe());
        move |origin| origin.error(cause, format!("use {wanted}"))
    }
}
