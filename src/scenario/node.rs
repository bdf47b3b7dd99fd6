//! A scenario as a tree of values, each of which remembers where it was written.

use std::ops::Range;

use toml::Spanned;
use toml::de::DeValue;

use crate::diagnostic::Origin;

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
    /// Whether a reader filled it in.
    pub is_default: bool,
}

impl Entry {
    pub fn new(key: &str, node: Node) -> Self {
        Self { key: key.to_owned(), key_origin: node.origin.clone(), node, is_default: false }
    }
}

impl Node {
    pub fn empty_table(origin: Origin) -> Self {
        Self { value: Value::Table(Vec::new()), origin }
    }

    /// A value as `--set` takes it: TOML, or else plain text.
    pub fn literal(text: &str, origin: &Origin) -> Self {
        match DeValue::parse(text.trim()) {
            Ok(value) => Self::from_toml(&value, &|_| origin.clone()),
            Err(_) => Self { value: Value::Text(text.trim().to_owned()), origin: origin.clone() },
        }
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
                    is_default: false,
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

    pub fn child(&self, key: &str) -> Option<&Self> {
        let Value::Table(entries) = &self.value else { return None };
        entries.iter().find(|entry| entry.key == key).map(|entry| &entry.node)
    }

    /// The text under the key `name`, by which `--set` finds a workload.
    pub fn name(&self) -> Option<&str> {
        match &self.child("name")?.value {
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
