//! The runtimes that evidence can show, each with what stands for it in a scenario.

#[derive(Debug, PartialEq)]
pub struct Stack {
    /// As OpenTelemetry names it.
    language: &'static str,
    pub policy: &'static str,
    pub server: Option<&'static str>,
    /// The key that limits its threads, with its usual value.
    pub size: Option<(&'static str, u32)>,
    /// The kind of its pool of connections.
    connections: &'static str,
    /// How its code waits, unless the user says otherwise.
    pub wait: &'static str,
    /// How long a bare handler's first request took on its server.
    pub first_call: Option<&'static str>,
    /// For a runtime that is not modelled, what the draft says of its pool.
    pub stand_in: Option<&'static str>,
}

pub const DOTNET: Stack = Stack {
    language: "dotnet",
    policy: "dotnet",
    server: Some("kestrel"),
    size: None,
    connections: "sqlclient",
    wait: "block",
    first_call: Some("50ms"),
    stand_in: None,
};
pub const JAVA: Stack = Stack {
    language: "java",
    policy: "tomcat",
    server: Some("tomcat"),
    size: Some(("max_threads", 200)),
    connections: "hikari",
    first_call: Some("10ms"),
    ..DOTNET
};
/// Upstream: the default `CapacityLimiter` of AnyIO, on which Starlette runs synchronous handlers.
pub const PYTHON: Stack = Stack {
    language: "python",
    policy: "tokio",
    server: None,
    size: Some(("max_threads", 40)),
    connections: "sqlalchemy",
    wait: "block",
    first_call: None,
    stand_in: Some("Python is not modelled. This pool stands in for the 40 threads of FastAPI"),
};
const NODE: Stack = Stack {
    language: "nodejs",
    policy: "fixed",
    size: Some(("threads", 1)),
    connections: "hikari",
    wait: "await",
    stand_in: Some("Node.js is not modelled. One thread stands in for its event loop"),
    ..PYTHON
};
const OTHER: Stack = Stack {
    language: "",
    policy: "thread-per-task",
    size: None,
    wait: "block",
    stand_in: Some("Its runtime is not modelled. A pool that never runs out stands in for it"),
    ..NODE
};

impl Stack {
    pub fn of_language(language: &str) -> Option<&'static Self> {
        let known =
            [&DOTNET, &JAVA, &PYTHON, &NODE].into_iter().find(|stack| stack.language == language);
        (!language.is_empty()).then(|| known.unwrap_or(&OTHER))
    }

    /// By the name of a log's format, or of a counter.
    pub fn of_name(name: &str) -> Option<&'static Self> {
        let has = |words: &[&str]| words.iter().any(|word| name.to_lowercase().contains(word));
        let dotnet = has(&[
            "aspnetcore",
            "serilog",
            "iis",
            "dotnet",
            "threadpool thread",
            "threadpool queue",
        ]);
        dotnet.then_some(&DOTNET).or(has(&["tomcat"]).then_some(&JAVA))
    }

    pub fn connections(&self, is_postgres: bool) -> &'static str {
        if is_postgres && *self == DOTNET { "npgsql" } else { self.connections }
    }

    /// What follows the duration in a web service's step of this `kind`. It nearly always waits for a socket,
    /// which matters on some pools.
    pub fn via(&self, kind: &str) -> &'static str {
        let is_io = self.resumes_on_its_pool() && matches!(kind, "sync_wait" | "await");
        if is_io { ", via = \"socket\"" } else { "" }
    }

    /// Whether a request needs a free thread again after a wait, so that a starved pool lengthens every wait.
    pub fn resumes_on_its_pool(&self) -> bool {
        *self == DOTNET
    }
}
