//! A scenario file that has been parsed but not yet checked, and the overrides that edit it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::node::{Entry, Node, Origin, SourceText, Value};
use super::settings::{Field, Settings};
use super::trace::Shelf;
use crate::error::suggest;
use crate::{Error, Result, limits};

/// The text of a scenario, open to changes. [`Model::new`](crate::Model::new) checks it.
#[derive(Clone, Debug)]
pub struct Document {
    pub(super) root: Node,
    path: PathBuf,
    pub(super) shelf: Shelf,
}

impl Document {
    /// Reads a scenario file, or the scenario stored in an earlier run's `summary.json`.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut bytes = Vec::new();
        crate::text::open(path)?
            .take(limits::SCENARIO_BYTES + 1)
            .read_to_end(&mut bytes)
            .map_err(|error| Error::unreadable(path, &error))?;
        if bytes.len() as u64 > limits::SCENARIO_BYTES {
            return Err(Error::input(
                format!("{} is larger than the limit of 1 MiB for a scenario", path.display()),
                "a log is not a scenario: replay it with arrivals = { kind = \"trace\", ... }",
            ));
        }
        let text = String::from_utf8_lossy(&bytes);
        if path.extension().is_some_and(|extension| extension == "json") {
            Self::from_summary(&text, path)
        } else {
            Self::parse(&text, path)
        }
    }

    /// Parses TOML. `path` names it in messages, and files are found relative to it.
    pub fn parse(text: &str, path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref().to_owned();
        let source = Arc::new(SourceText { name: path.display().to_string(), text: text.into() });
        let locate = |span| Origin::File(source.clone(), span);
        let whole_file = Origin::Named(source.name.as_str().into());
        let table = DeTable::parse(text).map_err(|error| {
            let origin = error.span().map_or(whole_file.clone(), locate);
            if error.message().contains("recurs") {
                let remedy = format!("steps may nest {} deep at most", limits::STEP_DEPTH);
                return origin.error("the file nests too deep", remedy);
            }
            let rest = error.span().and_then(|span| text.get(span.start..)).unwrap_or_default();
            let remedy = if text.trim_start().starts_with("```") {
                "remove the ``` lines around the scenario"
            } else if rest.lines().next().is_some_and(|line| line.contains('\u{a0}')) {
                "this line has a no-break space, as web pages do: type a plain one"
            } else {
                "text and durations need straight quotes, as in block = \"2s\""
            };
            origin.error(format!("not valid TOML: {}", error.message()), remedy)
        })?;
        let table = Spanned::new(table.span(), DeValue::Table(table.into_inner()));
        let root = Node { origin: whole_file, ..Node::from_toml(&table, &locate) };
        Ok(Self { root, path, shelf: Shelf::default() })
    }

    fn from_summary(text: &str, path: &Path) -> Result<Self> {
        let origin = Origin::Named(path.display().to_string().into());
        let remedy = "give a TOML scenario, or the summary.json of an earlier run";
        let summary: serde_json::Value = serde_json::from_str(text)
            .map_err(|error| origin.error(format!("not valid JSON: {error}"), remedy))?;
        let scenario = summary.get("scenario");
        let scenario =
            scenario.ok_or_else(|| origin.error("the key `scenario` is missing", remedy))?;
        Ok(Self {
            root: Node::from_json(scenario, &origin),
            path: path.to_owned(),
            shelf: Shelf::default(),
        })
    }

    /// Overrides one key, as `--set KEY=VALUE` does. The value is TOML, or else plain text.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        self.set_by("--set", key, value)
    }

    /// As [`Document::set`], with errors that point at `flag`.
    pub(crate) fn set_by(&mut self, flag: &str, key: &str, value: &str) -> Result<()> {
        let origin = Origin::Named(format!("{flag} {key}={value}").into());
        assign(&mut self.root, key.trim(), literal(value, &origin))
    }

    /// Replaces the `[pool]` table, as `--policy dotnet:min_threads=200,version=8` does.
    pub fn set_policy(&mut self, spec: &str) -> Result<()> {
        self.set_policy_at(spec, &Origin::Named(format!("--policy {spec}").into()))
    }

    pub(super) fn set_policy_at(&mut self, spec: &str, origin: &Origin) -> Result<()> {
        let (name, settings) = spec.split_once(':').unwrap_or((spec, ""));
        let mut pool = Node::empty_table(origin.clone());
        assign(&mut pool, "policy", literal(name, origin))?;
        for setting in settings.split(',').filter(|setting| !setting.trim().is_empty()) {
            let (key, value) = setting.split_once('=').ok_or_else(|| {
                origin.error(
                    format!("`{setting}` has no value"),
                    "write NAME:KEY=VALUE,KEY=VALUE, as in dotnet:min_threads=200,version=8",
                )
            })?;
            assign(&mut pool, key.trim(), literal(value, origin))?;
        }
        assign(&mut self.root, "pool", pool)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// A reader of the top level. Reading fills in the defaults.
    pub(crate) fn settings(&mut self) -> Result<Settings<'_>> {
        Field::new(String::new(), &mut self.root).table()
    }

    pub(crate) fn to_json(&self) -> serde_json::Value {
        self.root.to_json()
    }
}

fn literal(text: &str, origin: &Origin) -> Node {
    match DeValue::parse(text.trim()) {
        Ok(value) => Node::from_toml(&value, &|_| origin.clone()),
        Err(_) => Node { value: Value::Text(text.trim().to_owned()), origin: origin.clone() },
    }
}

/// Puts `new` at the dotted `path` below `root`, making tables on the way.
pub(super) fn assign(root: &mut Node, path: &str, new: Node) -> Result<()> {
    const MOST_PARTS: usize = 4 * limits::STEP_DEPTH;
    if path.split('.').any(str::is_empty) || path.split('.').count() > MOST_PARTS {
        let remedy = "name a key with dots, as in pool.min_threads or workload.api.arrivals.rate";
        return Err(new.origin.error(format!("`{path}` is not a key"), remedy));
    }
    let (mut node, mut rest) = (root, path);
    while !rest.is_empty() {
        let passed = path[..path.len() - rest.len()].trim_end_matches('.');
        let part;
        (node, part) = descend(node, passed, rest, &new.origin)?;
        rest = rest[part..].trim_start_matches('.');
    }
    *node = new;
    Ok(())
}

/// The child that the start of `rest` names, and the length of that name.
fn descend<'a>(
    node: &'a mut Node,
    passed: &str,
    rest: &str,
    origin: &Origin,
) -> Result<(&'a mut Node, usize)> {
    let first = rest.split('.').next().unwrap_or(rest);
    // A workload's or a resource's own name may contain dots.
    let leads = |name: &str| {
        rest.strip_prefix(name).is_some_and(|tail| tail.is_empty() || tail.starts_with('.'))
    };
    let found = node.describe();
    match &mut node.value {
        Value::Table(entries) => {
            let index = entries.iter().position(|entry| leads(&entry.key)).unwrap_or_else(|| {
                entries.push(Entry::new(first, Node::empty_table(origin.clone())));
                entries.len() - 1
            });
            let entry = &mut entries[index];
            Ok((&mut entry.node, entry.key.len()))
        }
        Value::List(items) => {
            let names = items.iter().enumerate();
            let names: Vec<String> = names
                .map(|(index, item)| item.name().map_or_else(|| index.to_string(), str::to_owned))
                .collect();
            let by_name = names.iter().map(String::as_str).enumerate().filter(|(_, n)| leads(n));
            // A workload without a name is called by its number, counted from one.
            let by_default_name = first
                .strip_prefix("workload")
                .and_then(|n| n.parse::<usize>().ok()?.checked_sub(1));
            let by_index =
                first.parse().ok().or(by_default_name).filter(|index| *index < items.len());
            match by_name.max_by_key(|(_, name)| name.len()).or(by_index.zip(Some(first))) {
                Some((index, name)) => Ok((&mut items[index], name.len())),
                None => Err(origin
                    .error(format!("{passed} has no `{first}`"), suggest(first, &names))
                    .of_name()),
            }
        }
        _ => Err(origin.error(
            format!("{passed} is {found}, which has no key `{first}`"),
            format!("set {passed} as a whole"),
        )),
    }
}
