//! The tables of one service. Whatever is known best is set first, and stays.

use super::steps::Step;
use super::{Unknown, comment};
use crate::evidence::facts::{CAPACITY, CONNECTION_TIMEOUT, DATABASE, Facts, KIND};
use crate::evidence::stack::Stack;
use crate::scenario::connections::KINDS;

const TABLES: [&str; 7] =
    ["machine", "server", "pool", "pools.fan-out", "fleet", "resources.db", "resources.database"];
const CORES: (u32, u32, u32) = (1, 8, 16);
/// The range of a size that is not known ends at this many times the guess.
pub const WIDTH: f64 = 10.0;

#[derive(Clone)]
pub struct Service {
    /// Empty for the main one.
    pub name: String,
    pub stack: &'static Stack,
    /// Each key with its value in TOML, and a remark.
    lines: Vec<(String, String, String)>,
    /// The keys whose value is only a lower bound.
    guesses: Vec<&'static str>,
    /// The least that its connection pool can have, if that is below the default.
    pub fewest_connections: Option<f64>,
}

impl Service {
    pub fn new(name: String, stack: &'static Stack) -> Self {
        Self { name, stack, lines: Vec::new(), guesses: Vec::new(), fewest_connections: None }
    }

    pub fn set(&mut self, key: &str, value: impl ToString, remark: &str) {
        if self.value(key).is_none() {
            self.lines.push((key.to_owned(), value.to_string(), remark.to_owned()));
        }
    }

    /// As [`Service::set`], for a size that may be larger.
    pub fn guess(&mut self, key: &'static str, value: f64, why: &str) {
        self.guesses.extend(self.value(key).is_none().then_some(key));
        self.set(key, value.round().max(1.0), &format!("GUESS: {why}"));
    }

    pub fn value(&self, key: &str) -> Option<&str> {
        self.lines.iter().find(|line| line.0 == key).map(|line| &*line.1)
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.value(key)?.parse().ok()
    }

    pub fn replicas(&self) -> f64 {
        self.number("fleet.replicas").unwrap_or(1.0)
    }

    pub fn cores(&self) -> f64 {
        self.number("machine.cpu_limit").or(self.number("machine.cores")).unwrap_or(CORES.1.into())
    }

    /// Whether its pool is the one that its runtime comes with.
    pub fn has_own_pool(&self) -> bool {
        self.value("pool.policy").is_none_or(|policy| policy.trim_matches('"') == self.stack.policy)
    }

    /// Its connections, as far as they are known so far.
    pub fn connections(&self) -> Option<f64> {
        let kind = KINDS
            .iter()
            .find(|(name, _)| Some(*name) == self.value(KIND).map(|kind| kind.trim_matches('"')));
        self.number(CAPACITY).or(kind.map(|(_, kind)| kind.capacity.into()))
    }

    pub fn needs_connections(&mut self, is_postgres: bool) {
        self.set(
            KIND,
            format!("\"{}\"", self.stack.connections(is_postgres)),
            "GUESS: the usual one for this runtime",
        );
    }

    /// What files state goes before what they only suggest. Returns a warning for each value that is passed over.
    pub fn learn(&mut self, all: &[&Facts]) -> Vec<String> {
        let takes_pool = self.value("pool.policy").is_none() || self.has_own_pool();
        let (mut all, mut warnings) = (all.to_vec(), Vec::new());
        all.sort_by_key(|facts| facts.standing);
        let (mut keys, mut floors) = (Vec::new(), Vec::new());
        for facts in all {
            let is_own_stack = facts.stack.is_none_or(|stack| stack == self.stack);
            warnings.extend((!is_own_stack).then(|| {
                format!("{} is of another runtime than the draft, so what it says of threads is not taken.", facts.source)
            }));
            let applies = |key: &str| {
                !key.starts_with("pool.") && !key.starts_with("server.")
                    || is_own_stack && takes_pool
            };
            keys.extend(
                facts
                    .keys
                    .iter()
                    .filter(|(key, _)| applies(key))
                    .map(|(key, value)| (*key, value, &facts.source)),
            );
            floors.extend(facts.floors.iter().filter(|(key, _)| applies(key)));
        }
        let is_virtual = keys.iter().any(|(key, ..)| *key == "pool.policy");
        let applies = |key: &str| !(is_virtual && key.ends_with("_threads"));
        for (key, value, source) in keys.into_iter().filter(|(key, ..)| applies(key)) {
            self.set(key, value, "");
            let kept = self.value(key).filter(|kept| kept != value && key != CONNECTION_TIMEOUT);
            warnings.extend(kept.map(|kept| {
                format!("{source} has {key} = {value}, but the draft has {kept} from elsewhere. Check which is true.")
            }));
        }
        floors.iter().filter(|(key, _)| applies(key)).for_each(|(key, value)| {
            self.guess(key, (*value).into(), "so many were in use, and there may be more")
        });
        if let Some((given, usual)) = self.number(DATABASE).zip(self.connections()) {
            self.guess(
                CAPACITY,
                usual.max(given + 1.0),
                "it asked for more than the database gave",
            );
        }
        warnings
    }

    /// Fills in what nothing has told. Returns the guesses that matter.
    pub fn complete(&mut self, is_stack_known: bool, is_web_service: bool) -> Vec<Unknown> {
        let mut unknown = Vec::new();
        match self.number("machine.cpu_limit") {
            Some(limit) => self.set(
                "machine.cores",
                limit.ceil().max(CORES.1.into()),
                "GUESS: those of the node. The limit matters more",
            ),
            None if self.value("machine.cores").is_none() => {
                self.set("machine.cores", CORES.1, "GUESS");
                unknown.push(Unknown::new(
                    self.key("machine.cores"),
                    CORES.0,
                    CORES.2,
                    "No file tells the cores.",
                ));
            }
            None => {}
        }
        let stack = self.stack;
        let remark = match stack.stand_in {
            None if !is_stack_known => {
                "GUESS: no file tells the runtime. --server and --policy choose another"
            }
            stand_in => stand_in.unwrap_or_default(),
        };
        if let Some(server) = stack.server.filter(|_| is_web_service) {
            self.set("server.kind", format!("\"{server}\""), "");
        }
        if let Some((key, size)) =
            stack.size.filter(|_| stack.stand_in.is_some() && self.has_own_pool())
        {
            self.set(&format!("pool.{key}"), size, "GUESS");
        }
        self.set("pool.policy", format!("\"{}\"", stack.policy), remark);
        if let Some(capacity) = self.connections() {
            self.guess(
                CAPACITY,
                capacity,
                "its default. If yours is smaller, so is what the service can take",
            );
        }
        for key in &self.guesses {
            let size = self.number(key).unwrap_or(1.0);
            unknown.push(Unknown::new(
                self.key(key),
                self.fewest_connections.filter(|_| *key == CAPACITY).unwrap_or(size).min(size),
                WIDTH * size,
                "No file states this size.",
            ));
        }
        unknown
    }

    /// As `--set` names it.
    pub fn key(&self, key: &str) -> String {
        if self.name.is_empty() { key.to_owned() } else { format!("services.{}.{key}", self.name) }
    }

    /// `query`, with one of its connections held. The wait for that is as the query's own.
    pub fn hold(&self, mut query: Step) -> Step {
        let wait = if query.kind() == "await" { ", wait = \"await\"" } else { "" };
        if self.value(DATABASE).is_some() {
            query = Step::around(format!("hold = \"database\"{wait}"), query);
            query.remark = "GUESS: the database gave no more connections than the pool then had, so a larger pool would not help.".to_owned();
        }
        let timeout =
            self.value(CONNECTION_TIMEOUT).map(|timeout| format!(", timeout = {timeout}"));
        Step::around(format!("hold = \"db\"{wait}{}", timeout.unwrap_or_default()), query)
    }

    pub fn toml(&self) -> String {
        let table = |table: &str| {
            let own = self.lines.iter().filter_map(|(key, value, remark)| {
                Some((key.strip_prefix(table)?.strip_prefix('.')?, value, remark))
            });
            let mut own: Vec<_> = own.collect();
            own.sort_by_key(|(key, ..)| !["kind", "policy"].contains(key));
            let line = |(key, value, remark): (&str, &String, &String)| match remark.len() {
                0 => format!("{key} = {value}\n"),
                1..70 => format!("{key} = {value} # {remark}\n"),
                _ => format!("{}{key} = {value}\n", comment(&format!("{remark}."))),
            };
            (!own.is_empty()).then(|| {
                format!(
                    "\n[{}]\n{}",
                    self.key(table),
                    own.into_iter().map(line).collect::<String>()
                )
            })
        };
        TABLES.into_iter().filter_map(table).collect()
    }
}
