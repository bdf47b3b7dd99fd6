//! `[[variant]]`: a named change to the scenario, which `sim compare` sets beside the original.

use super::document::assign;
use super::node::{Entry, Node, Value};
use super::{Document, Field, Settings};
use crate::Result;

pub struct Variant {
    pub name: String,
    /// A `--policy` spec, and where it was written.
    policy: Option<(String, Node)>,
    /// Keys as `--set` names them, with their values.
    sets: Vec<(String, Node)>,
}

impl Variant {
    /// Checks the form of the variants. What they set is checked once they are applied.
    pub(super) fn read_all(top: &mut Settings<'_>) -> Result<Vec<Self>> {
        let mut variants: Vec<Self> = Vec::new();
        for field in top.get("variant").map_or(Ok(Vec::new()), Field::list)? {
            let mut table = field.table()?;
            let variant = Self::read(&mut table)?;
            if variants.iter().any(|other| other.name == variant.name) {
                return Err(table.error("name", "another variant has this name", "rename one"));
            }
            variants.push(variant);
        }
        Ok(variants)
    }

    fn read(table: &mut Settings<'_>) -> Result<Self> {
        table.allow_only(&["name", "policy", "set"])?;
        let name = table.require("name", "\"raise the minimum\"")?.text()?;
        let policy = match table.get("policy") {
            Some(field) => Some((field.text()?, field.node().clone())),
            None => None,
        };
        let mut sets = Vec::new();
        if let Some(field) = table.get("set") {
            let Value::Table(entries) = &field.node().value else {
                return Err(field.error("is not a table", "write set = { pool.min_threads = 200 }"));
            };
            flatten("", entries, &mut sets);
        }
        Ok(Self { name, policy, sets })
    }

    /// `document` with this variant's changes: the policy first, so that `set` can adjust it.
    pub fn apply(&self, document: &Document) -> Result<Document> {
        let mut document = document.clone();
        if let Some((spec, node)) = &self.policy {
            document.set_policy_at(spec, &node.origin)?;
        }
        for (key, node) in &self.sets {
            assign(&mut document.root, key, node.clone())?;
        }
        Ok(document)
    }
}

impl Document {
    pub(crate) fn variants(&self) -> Result<Vec<Variant>> {
        Variant::read_all(&mut self.clone().settings()?)
    }
}

/// TOML turns `a.b = 1` into nested tables, and this turns them back. A key that still has a dot
/// was quoted: it is a whole path, and its value replaces what is there even if it is a table.
fn flatten(prefix: &str, entries: &[Entry], sets: &mut Vec<(String, Node)>) {
    for Entry { key, node, .. } in entries {
        match &node.value {
            Value::Table(inner) if !key.contains('.') => {
                flatten(&format!("{prefix}{key}."), inner, sets);
            }
            _ => sets.push((format!("{prefix}{key}"), node.clone())),
        }
    }
}
