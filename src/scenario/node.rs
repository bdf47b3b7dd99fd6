//! A scenario as a tree of values, each of which remembers where it was written.

use std::fmt::Display;
use std::ops::Range;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use toml::Spanned;
use toml::de::DeValue;

use crate::Error;

#[derive(Debug)]
pub struct SourceText {
    pub name: String,
    pub text: String,
}

/// Where a key or a value came from, for error messages.
#[derive(Clone, Debug)]
pub enum Origin {
    File(Arc<SourceText>, Range<usize>),
    /// A command-line argument, or a file without useful positions.
    Named(Arc<str>),
}

impl Origin {
    pub fn error(&self, cause: impl Display, remedy: impl Display) -> Error {
        let (source, span) = match self {
            Self::Named(name) => return Error::input(format!("{cause}\n --> {name}"), remedy),
            Self::File(source, span) => (source, span),
        };
        // One line is enough to find the place, and a span may cover the whole file.
        let first_line = source.text[span.clone()].lines().next().unwrap_or_default();
        let snippet = Snippet::source(&source.text)
            .path(&source.name)
            .annotation(AnnotationKind::Primary.span(span.start..span.start + first_line.len()));
        let report = Group::with_title(Level::ERROR.no_name().primary_title(cause.to_string()))
            .element(snippet)
            .element(Level::HELP.message(remedy.to_string()));
        Error::Input(Renderer::plain().render(&[report]))
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Value {
    Text(String),
    Integer(i128),
    Float(f64),
    Flag(bool),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_origin: Origin,
    pub node: Node,
}

impl Entry {
    pub fn new(key: &str, node: Node) -> Self {
        Self { key: key.to_owned(), key_origin: node.origin.clone(), node }
    }
}

impl Node {
    pub fn empty_table(origin: Origin) -> Self {
        Self { value: Value::Table(Vec::new()), origin }
    }

    pub fn from_toml(toml: &Spanned<DeValue<'_>>, locate: &dyn Fn(Range<usize>) -> Origin) -> Self {
        let value = match toml.get_ref() {
            DeValue::String(text) => Value::Text(text.to_string()),
            // Too many digits saturate, so the range check of the key refuses them.
            DeValue::Integer(digits) => Value::Integer(
                i128::from_str_radix(digits.as_str(), digits.radix()).unwrap_or(i128::MAX),
            ),
            DeValue::Float(digits) => Value::Float(digits.as_str().parse().unwrap_or(f64::NAN)),
            DeValue::Boolean(flag) => Value::Flag(*flag),
            DeValue::Datetime(date) => Value::Text(date.to_string()),
            DeValue::Array(items) => {
                Value::List(items.iter().map(|item| Self::from_toml(item, locate)).collect())
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, value)| Entry {
                    key: key.get_ref().to_string(),
                    key_origin: locate(key.span()),
                    node: Self::from_toml(value, locate),
                });
                Value::Table(entries.collect())
            }
        };
        Self { value, origin: locate(toml.span()) }
    }

    pub fn from_json(json: &serde_json::Value, origin: &Origin) -> Self {
        use serde_json::Value as Json;
        let value = match json {
            Json::Null => Value::Table(Vec::new()),
            Json::Bool(flag) => Value::Flag(*flag),
            Json::Number(number) => match number.as_i128() {
                Some(integer) => Value::Integer(integer),
                None => Value::Float(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => Value::Text(text.clone()),
            Json::Array(items) => {
                Value::List(items.iter().map(|item| Self::from_json(item, origin)).collect())
            }
            Json::Object(table) => Value::Table(
                table.iter().map(|(key, v)| Entry::new(key, Self::from_json(v, origin))).collect(),
            ),
        };
        Self { value, origin: origin.clone() }
    }

    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Text(text) => text.as_str().into(),
            Value::Integer(integer) => serde_json::Number::from_i128(*integer).into(),
            Value::Float(float) => (*float).into(),
            Value::Flag(flag) => (*flag).into(),
            Value::List(items) => items.iter().map(Self::to_json).collect(),
            Value::Table(entries) => {
                entries.iter().map(|entry| (entry.key.clone(), entry.node.to_json())).collect()
            }
        }
    }

    /// The text under the key `name`, by which `--set` finds a workload.
    pub fn name(&self) -> Option<&str> {
        let Value::Table(entries) = &self.value else { return None };
        match &entries.iter().find(|entry| entry.key == "name")?.node.value {
            Value::Text(name) => Some(name),
            _ => None,
        }
    }

    /// The value as an error message quotes it.
    pub fn describe(&self) -> String {
        match &self.value {
            Value::Text(text) => format!("the text {text:?}"),
            Value::Integer(integer) => integer.to_string(),
            Value::Float(float) => format!("{float:?}"),
            Value::Flag(flag) => flag.to_string(),
            Value::List(_) => "a list".into(),
            Value::Table(_) => "a table".into(),
        }
    }
}
