//! A commented scenario, drafted from a log or from traces.

mod busy;
mod calm;
mod rates;
mod shapes;
mod steps;

use crate::logs::traces::{Served, Traces};
use crate::logs::{Collected, Instant, Remarks};
use crate::numbers::{count, percent, seconds};
use busy::Route;
use calm::Troubles;

/// Longer runs get a coarser timeline.
const MOST_ROWS: f64 = 3600.0;

pub struct Draft {
    routes: Vec<Route>,
    origin: Instant,
    /// Whole seconds.
    length_s: f64,
    troubles: Troubles,
    is_from_traces: bool,
    pub remarks: Remarks,
}

impl Draft {
    pub fn from_log(log: Collected) -> Self {
        let requests = log.requests.into_iter().zip(log.labels).map(|(request, label)| Served {
            route: label.route,
            arrived_s: request.offset.as_secs_f64(),
            seconds: (!label.has_failed).then_some(request.logged.as_secs_f64() as f32),
            waits: Box::default(),
        });
        Self::new(requests.collect(), &log.routes, log.origin, log.remarks)
    }

    pub fn from_traces(traces: Traces) -> Self {
        Self {
            is_from_traces: true,
            ..Self::new(traces.requests, &traces.routes, traces.origin, traces.remarks)
        }
    }

    fn new(requests: Vec<Served>, names: &[String], origin: Instant, remarks: Remarks) -> Self {
        let length_s =
            requests.iter().map(|request| request.arrived_s).fold(0.0, f64::max).floor() + 1.0;
        let routes = busy::routes(requests, names);
        Self {
            troubles: Troubles::of(&routes),
            routes,
            origin,
            length_s,
            is_from_traces: false,
            remarks,
        }
    }

    /// Where the service times come from.
    pub fn calm_part(&self) -> Vec<String> {
        let requests = || self.routes.iter().flat_map(|route| &route.requests);
        let sentences = match self.troubles.extent() {
            _ if requests().all(|request| request.seconds.is_none()) => ["The file has no durations of requests that succeeded.".to_owned(), "So every step is a guess.".to_owned()],
            None => [
                "No period stands out as slow, so all of it is taken as calm, and gives the service times.".to_owned(),
                "If the service was queueing throughout, they are too long: use a file from a calm time.".to_owned(),
            ],
            Some((from, to)) => [
                format!("Requests were slow at times between {} and {}. Their durations include queueing, which the simulation adds itself.", seconds(from.floor()), seconds(to.ceil())),
                format!("So the service times come from the calm part alone, which has {}. If a dependency was slow then, add `slow` to its step.", count(requests().filter(|request| self.troubles.spares(request)).count() as f64, "request")),
            ],
        };
        sentences.into()
    }

    /// `service` has the tables of the machine, the server and the pool.
    pub fn toml(&self, service: &str) -> String {
        let source = if self.is_from_traces { "traces" } else { "a log" };
        let mut text = comment(&format!(
            "Drafted from {source}. Check each line that is marked GUESS, since the file could not tell. Above all, check whether \
             each wait blocks its thread: keep `block` for a synchronous call, and write `sync_wait` for .Result or .Wait(), or \
             `await` for a call that is awaited."
        ));
        text += &format!(
            "#\n{}\nduration = \"{}s\"\n",
            comment(&self.calm_part().join(" ")),
            self.length_s
        );
        if self.origin.is_dated() {
            text +=
                &format!("starts_at = \"{}\" # lines --observed up with the run\n", self.origin);
        }
        if self.length_s > MOST_ROWS {
            text += &format!("sample_interval = \"{}s\"\n", (self.length_s / MOST_ROWS).ceil());
        }
        text += match self.is_from_traces {
            true => {
                "load = 1.0 # GUESS: every request of one instance was traced. If one in ten was, write 10\n"
            }
            false => {
                "load = 1.0 # GUESS: the log is of one instance. If it covers four, write 0.25\n"
            }
        };
        let all: usize = self.routes.iter().map(|route| route.requests.len()).sum();
        let workload = |route: &Route| {
            let (requests, arrivals) = (
                route.requests.len() as f64,
                route.requests.iter().map(|request| request.arrived_s),
            );
            format!(
                "\n# {}: {}, {} of all.\n[[workload]]\nname = \"{}\"\n{}\n[workload.arrivals]\n{}",
                route.title,
                count(requests, "request"),
                percent(requests / all as f64),
                route.name,
                steps::toml(route, &self.troubles, self.is_from_traces),
                rates::toml(arrivals, self.length_s)
            )
        };
        format!("{text}\n{service}{}", self.routes.iter().map(workload).collect::<String>())
    }
}

fn comment(text: &str) -> String {
    textwrap::fill(text, textwrap::Options::new(100).initial_indent("# ").subsequent_indent("# "))
        + "\n"
}

/// To three significant digits.
fn rounded(value: f64) -> f64 {
    format!("{value:.2e}").parse().unwrap_or(value)
}
