//! The `[server]` table: what stands between the clients and the main pool.

use super::{Key, Settings};
use crate::Time;
use crate::diagnostic::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerKind {
    Kestrel,
    Tomcat,
}

#[derive(Clone, Copy, Debug)]
pub struct Server {
    pub kind: ServerKind,
    pub backlog: u32,
    /// How long a connection may stay idle.
    pub keep_alive: Time,
    pub max_connections: u32,
    pub max_keep_alive_requests: u32,
}

pub const TAG: &[Key] = &[Key::text("kind", "The kind of server").required("\"kestrel\"")];
pub const KINDS: [(&str, &[Key]); 2] = [
    ("kestrel", &[BACKLOG.or("512"), KEEP_ALIVE.or("130s")]),
    (
        "tomcat",
        &[
            BACKLOG.or("100"),
            KEEP_ALIVE.or("60s"),
            Key::whole("max_connections", COUNTS, "The most open connections").or("8192"),
            Key::whole("max_keep_alive_requests", COUNTS, "Requests before a connection closes")
                .or("100"),
        ],
    ),
];
const COUNTS: std::ops::RangeInclusive<u32> = 1..=i32::MAX as u32;
const BACKLOG: Key = Key::whole("backlog", COUNTS, "Connections that may wait to be accepted");
const KEEP_ALIVE: Key = Key::positive_duration("keep_alive", "How long a connection may stay idle");

impl Server {
    pub fn read(mut table: Settings<'_>) -> Result<Self> {
        table.declare(TAG);
        let index = table.field("kind")?.index_in(&KINDS.map(|(name, _)| name))?;
        table.allow_only(KINDS[index].1)?;
        let kind = [ServerKind::Kestrel, ServerKind::Tomcat][index];
        let mut limit =
            |key| if kind == ServerKind::Tomcat { table.read(key) } else { Ok(u32::MAX) };
        let (max_connections, max_keep_alive_requests) =
            (limit("max_connections")?, limit("max_keep_alive_requests")?);
        let (backlog, keep_alive) = (table.read("backlog")?, table.read("keep_alive")?);
        Ok(Self { kind, backlog, keep_alive, max_connections, max_keep_alive_requests })
    }

    /// How to give the real server the value that `key` has here: each place, with its line.
    pub fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        let (attribute, property, value) = match key {
            "max_connections" => ("maxConnections", "max-connections", self.max_connections),
            "backlog" if self.kind == ServerKind::Tomcat => {
                ("acceptCount", "accept-count", self.backlog)
            }
            _ => return Vec::new(),
        };
        vec![
            ("server.xml", format!("{attribute}=\"{value}\"")),
            ("Spring Boot", format!("server.tomcat.{property}={value}")),
        ]
    }
}

impl ServerKind {
    pub fn title(self) -> &'static str {
        match self {
            Self::Kestrel => "Kestrel",
            Self::Tomcat => "Tomcat",
        }
    }
}
