//! A scenario from a few flags, for `sim run` without a file and for `sim new`.

use std::path::{Path, PathBuf};

use clap::ArgGroup;

use super::log_args::LogArgs;
use crate::diagnostic::Result;
use crate::evidence::draft::{Hints, Work};
use crate::evidence::replay::location;
use crate::evidence::stack::{DOTNET, JAVA, Stack};
use crate::{Diagnostic, Document, Time};

/// In place of a step's duration: the one in the log.
const LOGGED: &str = "logged";
const DOTNET_POOL: &str = "policy = \"dotnet\"\n# min_threads = 100 # by default, the core count\n";
const TOMCAT_POOL: &str = "policy = \"tomcat\"\n# max_threads = 200 # server.tomcat.threads.max\n";

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "A scenario without a file")]
#[command(group = ArgGroup::new("arrivals").args(["rate", "burst", "users", "log"]))]
pub struct Sketch {
    /// A web service with its real defaults: kestrel (ASP.NET Core) or tomcat (Spring Boot)
    #[arg(long, value_enum, value_name = "KIND")]
    server: Option<Server>,
    /// The machine's cores [default: 8]
    #[arg(long, value_name = "N")]
    cores: Option<u32>,
    /// Tasks arrive at random, this many a second
    #[arg(long, value_name = "PER_SECOND")]
    rate: Option<f64>,
    /// This many tasks arrive at once
    #[arg(long, value_name = "N")]
    burst: Option<u32>,
    /// This many users each send a task when their last one ends
    #[arg(long, value_name = "N")]
    users: Option<u32>,
    /// Tasks arrive as in this log. A step then takes `logged` for its duration, as in --block logged
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    /// Each task first computes for this long, as in 5ms
    #[arg(long, value_name = "DURATION", value_parser = step_duration)]
    cpu: Option<String>,
    /// Then it blocks its thread: Thread.Sleep, synchronous I/O
    #[arg(long, value_name = "DURATION", value_parser = step_duration)]
    block: Option<String>,
    /// Then it blocks on asynchronous work: .Result, .Wait()
    #[arg(long, value_name = "DURATION", value_parser = step_duration)]
    sync_wait: Option<String>,
    /// Then it waits without a thread: awaited I/O
    #[arg(long = "await", value_name = "DURATION", value_parser = step_duration)]
    awaits: Option<String>,
    /// How long to run [default: 60s for --rate and --users, else until the work ends]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    duration: Option<String>,
    #[command(flatten)]
    pub reading: LogArgs,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Server {
    #[value(aliases = ["aspnet", "aspnetcore"])]
    Kestrel,
    #[value(aliases = ["spring", "spring-boot"])]
    Tomcat,
}

impl Sketch {
    /// What `sim new` writes when it is told nothing of the work.
    pub fn starter(&self) -> Option<Self> {
        let bare = Self { server: self.server, cores: self.cores, ..Self::default() };
        let (cpu, block) = (Some("2ms".to_owned()), Some("200ms".to_owned()));
        (*self == bare).then_some(Self { rate: Some(100.0), cpu, block, ..bare })
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn stack(&self) -> Option<&'static Stack> {
        self.server.map(|server| if server == Server::Kestrel { &DOTNET } else { &JAVA })
    }

    pub fn document(&self) -> Result<Document> {
        Document::parse(&self.toml(None, None)?, "command-line")
    }

    /// The scenario with comments. `policy` is as for `--policy`, and `folder` is where it will be saved.
    pub fn toml(&self, policy: Option<&str>, folder: Option<&Path>) -> Result<String> {
        let arrivals = self.arrivals(folder)?;
        let line = |(kind, duration, meaning): (&str, String, &str)| {
            let via = self.stack().map_or("", |stack| stack.via(kind));
            format!("  {{ {kind} = {duration}{via} }}, # {meaning}\n")
        };
        let steps: String = self.steps()?.into_iter().map(line).collect();
        let endless = self.rate.is_some() || self.users.is_some();
        let duration = match self.duration.as_deref().or(endless.then_some("60s")) {
            Some(duration) => format!("duration = {}", quoted(duration)),
            None => "# duration = \"60s\"".to_owned(),
        };
        let service = self.service(policy)?;
        Ok(format!(
            "\
# `sim check` says what this scenario will do, and `sim run` simulates it.

{duration} # without it, the run ends with the last task

{service}
[[workload]]
name = \"tasks\"
arrivals = {arrivals}
# A duration can also be random, as in {{ dist = \"lognormal\", median = \"60ms\", p99 = \"400ms\" }}.
steps = [
{steps}]
# timeout = \"5s\" # how long a caller waits
"
        ))
    }

    /// The tables of the machine, the server and the pool.
    fn service(&self, policy: Option<&str>) -> Result<String> {
        let (server, pool) = match self.server {
            None => ("", DOTNET_POOL),
            Some(Server::Kestrel) => {
                ("[server]\nkind = \"kestrel\" # ASP.NET Core on Linux\n\n", DOTNET_POOL)
            }
            Some(Server::Tomcat) => {
                ("[server]\nkind = \"tomcat\" # as Spring Boot embeds it\n\n", TOMCAT_POOL)
            }
        };
        let first_call = self.stack().and_then(|stack| stack.first_call).map_or(String::new(), |measured| {
            format!("\nfirst_call = \"{measured}\" # measured for a bare handler; time your own first request")
        });
        let stated = policy.map(pool_keys).transpose()?;
        let pool = stated.map_or(pool.to_owned(), |keys| {
            keys.iter().map(|(key, value)| format!("{key} = {value}\n")).collect()
        });
        Ok(format!(
            "[machine]\ncores = {}{first_call}\n\n{server}[pool]\n{pool}",
            self.cores.unwrap_or(8)
        ))
    }

    /// What the flags add to evidence.
    pub fn hints(&self, policy: Option<&str>) -> Result<Hints> {
        let has_work = self.rate.is_some() || self.duration.is_some() || self.steps().is_ok();
        let work = has_work.then(|| {
            let remedy = "give --rate, as in --rate 100. If a file has the requests, --wait says how they wait";
            let rate = self.rate.ok_or_else(|| Diagnostic::input("nothing says how many requests come", remedy))?;
            let length = self.duration.as_deref().and_then(|duration| duration.parse::<Time>().ok());
            Ok::<_, Diagnostic>(Work {
                rate,
                steps: self.steps()?.into_iter().map(|(kind, duration, _)| (kind, duration)).collect(),
                timeout: None,
                length_s: length.map_or(60.0, Time::as_secs_f64),
            })
        });
        let cores = self.cores.map(|cores| ("machine.cores".to_owned(), cores.to_string()));
        let pool = policy.map(pool_keys).transpose()?.unwrap_or_default();
        let pool = pool.into_iter().map(|(key, value)| (format!("pool.{key}"), value));
        let keys = cores.into_iter().chain(pool).collect();
        Ok(Hints { stack: self.stack(), keys, waits: Vec::new(), work: work.transpose()? })
    }

    fn arrivals(&self, folder: Option<&Path>) -> Result<String> {
        if self.log.is_none() && self.reading != LogArgs::default() {
            return Err(Diagnostic::input(
                "a flag says how to read a log, but there is none",
                "name it with --log",
            ));
        }
        Ok(if let Some(rate) = self.rate {
            let rate = toml::Value::from(rate);
            format!("{{ kind = \"poisson\", rate = {rate} }} # at random, this many a second")
        } else if let Some(count) = self.burst {
            format!("{{ kind = \"burst\", count = {count} }} # all at once")
        } else if let Some(users) = self.users {
            format!("{{ kind = \"closed\", users = {users} }} # each sends again when answered")
        } else if let Some(log) = &self.log {
            let saved =
                folder.filter(|_| log.exists()).map(|folder| location::name_from(folder, log));
            self.reading.arrivals(&saved.unwrap_or_else(|| log.to_string_lossy().into_owned()))
        } else {
            return Err(Diagnostic::input(
                "there is no scenario, and nothing says when tasks arrive",
                "name a scenario file, or give --rate, --burst, --users or --log, as in \
                 `sim run --cores 4 --rate 100 --block 200ms`",
            ));
        })
    }

    /// The kind of each, its duration in TOML, and what it means.
    fn steps(&self) -> Result<Vec<(&'static str, String, &'static str)>> {
        let steps = [
            ("cpu", &self.cpu, "computes"),
            ("block", &self.block, "holds its thread, and the pool is not told"),
            ("sync_wait", &self.sync_wait, "holds its thread until another runs the completion"),
            ("await", &self.awaits, "waits without a thread"),
        ];
        let line = |(key, duration, meaning): (_, &Option<String>, _)| {
            let duration = match duration.as_deref()? {
                LOGGED => format!("{{ dist = {} }}", quoted(LOGGED)),
                duration => quoted(duration),
            };
            Some((key, duration, meaning))
        };
        let steps: Vec<_> = steps.into_iter().filter_map(line).collect();
        Some(steps).filter(|steps| !steps.is_empty()).ok_or_else(|| {
            let remedy = "give --cpu, --block, --sync-wait or --await, as in --block 200ms";
            Diagnostic::input("nothing says what a task does", remedy)
        })
    }
}

/// The keys of `[pool]` that `--policy` gives, each with its value in TOML.
fn pool_keys(spec: &str) -> Result<Vec<(String, String)>> {
    let mut document = Document::parse("", "command-line")?;
    document.set_policy(spec)?;
    let pool = toml::Table::try_from(&document.to_json()["pool"]);
    let pool = pool.map_err(|error| {
        Diagnostic::input(format!("--policy {spec}: {error}"), "check its numbers")
    })?;
    Ok(pool.iter().map(|(key, value)| (key.clone(), value.to_string())).collect())
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn duration(text: &str) -> Result<String, String> {
    let remedy = "write a number and a unit (us, ms, s, m or h), as in 50ms";
    text.parse::<Time>().map(|_| text.to_owned()).map_err(|cause| format!("{cause}; {remedy}"))
}

fn step_duration(text: &str) -> Result<String, String> {
    if text == LOGGED { Ok(text.to_owned()) } else { duration(text) }
}
