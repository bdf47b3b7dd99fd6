//! The workloads of a draft: their arrivals from the file that sees those best, and their steps from the one that sees those.

use std::collections::BTreeMap;

use statrs::statistics::Statistics;

use super::busy::{self, Route};
use super::causes::{self, SURGE};
use super::saturation::{self, Ceiling};
use super::spells::{Spell, Spells, Timing};
use super::steps::{CPU_S, FEWEST_REQUESTS, Writer};
use super::{Draft, Evidence, Hints, Kind, Suspect, Unknown, Workload, rates, rounded, shapes};
use crate::Diagnostic;
use crate::diagnostic::Result;
use crate::evidence::facts::CAPACITY;
use crate::evidence::logs::traces::Callee;
use crate::evidence::logs::{View, listed};
use crate::evidence::traffic::{self, Served, Traffic};
use crate::numbers::{count, number, percent, seconds};

/// A trouble that begins sooner than this may be that of a process which has just started.
const COLD_S: f64 = 5.0;
/// Nothing in a full server's log bounds its traffic. Its range ends at this many times the least, or where the cores are full.
const HIDDEN_WIDTH: f64 = 100.0;

/// What users saw, in a file or in a run. The latencies are of the requests that succeeded.
#[derive(Clone, Copy)]
pub struct Figures {
    pub rate: f64,
    pub p50_s: Option<f64>,
    pub p99_s: Option<f64>,
    pub lost_share: f64,
    pub peak_threads: Option<f64>,
}

impl Draft {
    pub(super) fn add_requests(&mut self, evidence: &Evidence, hints: &Hints) -> Result<()> {
        let (Some(arrivals), Some(inner)) = (evidence.traffic.first(), evidence.traffic.last())
        else {
            return Ok(());
        };
        self.length_s = arrivals.extent().1.floor() + 1.0;
        let routes = busy::routes(arrivals, |route| {
            hints.waits.iter().any(|(pattern, _)| busy::are_alike(pattern, route))
        });
        refuse_stray_waits(hints, evidence, &routes)?;
        let within = match evidence.traffic.len() {
            1 => routes.iter().map(|route| route.requests.clone()).collect(),
            _ => busy::counterparts(&routes, inner),
        };
        let seen = Spells::union(routes.iter().map(|route| troubles_of(&route.requests)));
        let others: Vec<Spells> = within
            .iter()
            .filter(|_| evidence.traffic.len() > 1)
            .map(|requests| troubles_of(requests))
            .collect();
        let is_calm_within = others.iter().all(|spells| spells.longest().is_none());
        let (trouble, extent) = (seen.longest(), seen.extent());
        let (hidden, fullness) = self.hidden_spell(evidence, arrivals, trouble).unzip();
        let troubles = Spells::union(others.into_iter().chain([seen, Spells::of_one(hidden)]));
        self.tell_of_the_calm(arrivals, extent, &troubles);
        self.story.extend(fullness);
        self.remarks.notes.extend(withheld(&routes));

        let whole = rates::whole_span(arrivals.requests.iter());
        let mut rates: Vec<_> =
            routes.iter().map(|route| rates::of(&route.requests, self.length_s, &whole)).collect();
        let mut writer = Writer {
            troubles: &troubles,
            hints,
            routes: &inner.routes,
            services: &mut self.services,
            guesses_cpu: false,
        };
        let timeout = timeout(arrivals).map(|seconds| {
            format!("timeout = {} # when requests were given up\n", shapes::duration(seconds))
        });
        let before_s = trouble.map_or(0.0, |spell| spell.from_s - COLD_S);
        for ((route, within), rates) in routes.iter().zip(&within).zip(&rates) {
            let served = if within.iter().filter_map(|request| request.seconds()).count()
                >= FEWEST_REQUESTS
            {
                within
            } else {
                &route.requests
            };
            let calm = served
                .iter()
                .filter(|request| !troubles.cover(request.arrived_s))
                .filter_map(|request| request.seconds());
            let share = percent(route.requests.len() as f64 / arrivals.requests.len() as f64);
            self.workloads.push(Workload {
                name: route.name.clone(),
                heading: format!(
                    "{}: {}, {share} of all.",
                    route.title,
                    count(route.requests.len() as f64, "request")
                ),
                keys: timeout.clone().unwrap_or_default(),
                arrivals: String::new(),
                steps: writer.steps(served, self.main, route.path()),
                holds_its_thread: hints.wait_of(route.path()) != Some("await"),
                calm_rate: rates.at(before_s),
                calm_s: calm.mean().max(0.0),
            });
        }
        if writer.guesses_cpu {
            let usual_s = self.workloads.iter().map(|own| own.calm_rate * own.calm_s).sum::<f64>()
                / self.calm_rate();
            let [low, high] =
                [CPU_S.0 / 5.0, usual_s.clamp(CPU_S.0, CPU_S.1).max(CPU_S.0)].map(shapes::time);
            let why = "No file shows how long a request computes. If your processors are busy, it may be more than this.";
            self.unknown.push(Unknown::new("workload.*.steps.0.cpu".to_owned(), low, high, why));
        }

        let rate_in = |spell: Spell| {
            weight(arrivals.requests.iter().filter(|request| spell.covers(request.arrived_s)))
                / spell.seconds()
        };
        let has_risen = trouble.is_some_and(|spell| rate_in(spell) > SURGE * self.calm_rate());
        let has_cause = self.add_causes(inner, has_risen);
        if let Some(spell) = hidden {
            rates.iter_mut().for_each(|rates| rates.carry_through(spell, self.length_s));
            let (usual, main) = (
                rates.iter().map(|rates| rates.at(spell.from_s)).sum::<f64>(),
                &self.services[&self.main],
            );
            let (low, cores_full) = (
                (rate_in(spell) / usual).max(1.0),
                main.replicas() * main.cores() / CPU_S.0 / usual,
            );
            let high = cores_full.clamp(2.0 * low, HIDDEN_WIDTH * low);
            self.suspect = (usual > 0.0).then_some(Suspect {
                kind: Kind::HiddenTraffic,
                spell,
                low,
                high,
                is_doubtful: false,
            });
        } else if let Some(spell) = trouble.filter(|spell| !has_cause && spell.seconds() > 0.0) {
            let is_doubtful = evidence.traffic.len() > 1
                && inner.view == View::Inside
                && inner.requests.iter().any(|request| spell.covers(request.arrived_s))
                && is_calm_within;
            self.suspect = self
                .suspect_for(spell, has_risen, arrivals)
                .map(|suspect| Suspect { is_doubtful, ..suspect });
        }
        self.workloads
            .iter_mut()
            .zip(&rates)
            .for_each(|(workload, rates)| workload.arrivals = rates.toml());
        let load = self.add_load(arrivals);
        self.warm_up_the_pool(evidence, extent);
        self.shown = Some(figures(evidence, arrivals, load / self.length_s));
        Ok(())
    }

    fn calm_rate(&self) -> f64 {
        self.workloads.iter().map(|workload| workload.calm_rate).sum()
    }

    /// Says where the service times come from.
    fn tell_of_the_calm(&mut self, arrivals: &Traffic, extent: Option<Spell>, troubles: &Spells) {
        let served = || arrivals.requests.iter().filter(|request| !request.has_failed);
        let calm = served().filter(|request| !troubles.cover(request.arrived_s)).count();
        let failed = 1.0 - weight(served()) / weight(arrivals.requests.iter());
        self.story.push(match extent {
            _ if served().count() == 0 => "The file has no durations of requests that succeeded. So every step is a guess.".to_owned(),
            None => "No period stands out as slow, so the service times are taken to have no queueing in them.".to_owned(),
            Some(spell) => format!(
                "Requests were slow at times between {} and {}. The simulation adds the queueing itself, so the service times {}.",
                seconds(spell.from_s.floor()),
                seconds(spell.until_s.ceil()),
                match calm {
                    ..FEWEST_REQUESTS => "are those of the quickest requests, for want of a calm part".to_owned(),
                    _ => format!("come from the calm part, which has {}", count(calm as f64, "request")),
                }
            ),
        });
        self.story.extend((failed > 0.0 && failed < 1.0).then(|| {
            format!(
                "The {} that failed or had no duration count in the rates, but not in the times.",
                percent(failed)
            )
        }));
    }

    /// Adds slow dependencies and connection pools. Returns whether a cause of the trouble has shown.
    fn add_causes(&mut self, inner: &Traffic, has_risen: bool) -> bool {
        let (first_s, last_s) = inner.extent();
        let is_of_the_same_time = first_s < self.length_s && last_s >= 0.0;
        self.story.extend((!is_of_the_same_time).then(|| {
            "The files are of different times, so one gives only the calm steps.".to_owned()
        }));
        let Some(main) = self.services.get_mut(&self.main) else { return false };
        let found = match inner.view == View::Inside && is_of_the_same_time {
            true => causes::explain(&mut self.workloads, main, self.length_s, has_risen),
            false => Vec::new(),
        };
        if let Some(connections) =
            main.connections().filter(|_| inner.format.is_some() && found.is_empty())
        {
            self.unknown.extend(causes::hold_where_possible(
                &mut self.workloads,
                main,
                connections,
            ));
        }
        self.size_connections(inner, !found.is_empty());
        self.story.extend(found.iter().cloned());
        !found.is_empty()
    }

    /// The queries that were under way at once show the least that a pool can have, and a ceiling shows its size.
    fn size_connections(&mut self, traces: &Traffic, had_slow_waits: bool) {
        let mut stays = BTreeMap::<(u32, u16), Vec<Timing>>::new();
        let mut add = |service: u32, request: &Served| {
            for call in
                request.calls.iter().filter(|call| matches!(call.callee, Callee::Database { .. }))
            {
                let began_s = request.arrived_s + f64::from(call.began_s);
                stays
                    .entry((service, request.instance))
                    .or_default()
                    .push((began_s, began_s + f64::from(call.lasted_s)));
            }
        };
        for request in &traces.requests {
            add(self.main, request);
            request.each_call(&mut |_, call| {
                if let (Callee::Service(number), Some(served)) = (call.callee, &call.served) {
                    add(number, served);
                }
            });
        }
        for ((number, _), mut stays) in stays {
            let Some(service) = self.services.get_mut(&number) else { continue };
            stays.sort_by(|a, b| a.0.total_cmp(&b.0));
            let most = most_at_once(&stays);
            let is_below_threads =
                service.number("pool.max_threads").is_none_or(|threads| most < threads);
            if is_below_threads && saturation::ceiling(&stays, None, false).is_some() {
                service.guess(CAPACITY, most, "the queries stayed at so many at once");
            } else if service.connections().is_some_and(|default| most > default) {
                service.guess(
                    CAPACITY,
                    most,
                    "so many queries ran at once, which is more than the default",
                );
            } else if had_slow_waits {
                // Slow queries fill a pool, but one that starved threads feed unevenly shows no ceiling.
                service.fewest_connections =
                    service.fewest_connections.map(|other| other.max(most)).or(Some(most));
            }
        }
    }

    /// When the pool was full, if the arrivals are from a file that cannot show its queue, and a sentence on that.
    fn hidden_spell(
        &mut self,
        evidence: &Evidence,
        arrivals: &Traffic,
        trouble: Option<Spell>,
    ) -> Option<(Spell, String)> {
        let main = self.services.get_mut(&self.main).filter(|_| arrivals.view != View::Outside)?;
        let first = arrivals.requests[arrivals.requests.len() / 2].instance;
        let own = arrivals.requests.iter().filter(|request| request.instance == first);
        let stays: Vec<Timing> =
            own.map(|request| (request.arrived_s, request.ended_s())).collect();
        let is_whole = arrivals.requests.iter().all(|request| request.weight == 1.0);
        let limit = main.number("pool.max_threads").filter(|_| arrivals.view == View::Inside);
        let ceiling = saturation::ceiling(&stays, limit, arrivals.is_coarse).filter(|_| is_whole);
        if let Some(Ceiling { level, .. }) = ceiling.filter(|_| {
            main.stack.size.is_some_and(|size| size.0 == "max_threads") && main.has_own_pool()
        }) {
            main.guess(
                "pool.max_threads",
                level.ceil(),
                "so many requests were under way at once, and never more",
            );
        }
        let is_own = arrivals.view == View::Inside || ceiling.is_some();
        let queue = match &evidence.counters {
            Some(counters) if !counters.curves[2].points.is_empty() => {
                let shift_s = shift_of(evidence, arrivals);
                saturation::queue_in(counters).zip(shift_s).map(|(spell, by_s)| Spell {
                    from_s: spell.from_s + by_s,
                    until_s: spell.until_s + by_s,
                })
            }
            _ => None,
        };
        let has_counters = evidence.counters.is_some() && shift_of(evidence, arrivals).is_some();
        let starved = trouble.filter(|_| main.stack.resumes_on_its_pool() && !has_counters);
        let can_grow = main.stack.resumes_on_its_pool() && is_whole && !arrivals.is_coarse;
        let spell = queue
            .or(starved)
            .or_else(|| can_grow.then(|| saturation::hand_overs(&stays))?)
            .filter(|_| is_own)
            .into_iter()
            .chain(ceiling.map(|ceiling| ceiling.spell))
            .reduce(Spell::with)?;
        let spell =
            Spell { from_s: spell.from_s.max(0.0), until_s: spell.until_s.min(self.length_s) };
        (spell.seconds() > 0.0).then(|| {
            let level = ceiling.map(|ceiling| format!(", at {} requests at once", number(ceiling.level.ceil())));
            (spell, format!(
                "The pool was full from {} to {}{}. The server's own times leave out the wait for a thread, so the traffic of that time is unknown.",
                seconds(spell.from_s.floor()),
                seconds(spell.until_s.ceil()),
                level.unwrap_or_default()
            ))
        })
    }

    fn suspect_for(&self, spell: Spell, has_risen: bool, arrivals: &Traffic) -> Option<Suspect> {
        let main = &self.services[&self.main];
        let usual_s = self.workloads.iter().map(|own| own.calm_rate * own.calm_s).sum::<f64>()
            / self.calm_rate();
        let suspect = if has_risen {
            let served = arrivals
                .requests
                .iter()
                .filter(|request| !request.has_failed && spell.covers(request.ended_s()));
            let at_once = (usual_s * weight(served) / spell.seconds() / main.replicas()).max(1.0);
            main.number(CAPACITY).is_none().then_some(Suspect {
                kind: Kind::SmallLimit,
                spell,
                low: (at_once / 2.0).max(1.0),
                high: 2.0 * at_once,
                is_doubtful: false,
            })?
        } else {
            let longest_s = arrivals
                .requests
                .iter()
                .filter(|request| spell.covers(request.arrived_s))
                .map(|request| request.lasted_s)
                .fold(0.0, f32::max);
            // A timeout may have cut the longest short.
            Suspect {
                kind: Kind::SlowDependency,
                spell,
                low: SURGE,
                high: (2.0 * f64::from(longest_s) / usual_s).clamp(2.0, 1e4),
                is_doubtful: false,
            }
        };
        (usual_s > 0.0).then_some(suspect)
    }

    /// Returns the factor on the file's traffic.
    fn add_load(&mut self, arrivals: &Traffic) -> f64 {
        let instances = traffic::instances(&Vec::from_iter(&arrivals.requests));
        let load = match arrivals.view {
            View::Inside => {
                rounded(self.services[&self.main].replicas() / f64::from(instances)).max(1.0)
            }
            _ => 1.0,
        };
        self.top += &match arrivals.format {
            _ if load > 1.0 => {
                self.unknown.push(Unknown::new(
                    "load".to_owned(),
                    1,
                    load,
                    "The file may be of all the replicas, or only of those that it names.",
                ));
                format!(
                    "load = {load:?} # GUESS: the replicas that the file lacks had as much traffic\n"
                )
            }
            None => "load = 1.0 # GUESS: every request was traced. If one in ten was, write 10\n"
                .to_owned(),
            Some(_) if instances == 1 && self.services[&self.main].replicas() == 1.0 => {
                "load = 1.0 # GUESS: the log is of one instance. If it covers four, write 0.25\n"
                    .to_owned()
            }
            Some(_) => "load = 1.0\n".to_owned(),
        };
        load
    }

    /// Evidence is of a service that has been running, and .NET's pool would otherwise starve at the start.
    fn warm_up_the_pool(&mut self, evidence: &Evidence, trouble: Option<Spell>) {
        let main = &self.services[&self.main];
        if !main.stack.resumes_on_its_pool() || !main.has_own_pool() {
            return;
        }
        let by_s = evidence.traffic.first().and_then(|arrivals| shift_of(evidence, arrivals));
        let counted = evidence.counters.as_ref().zip(by_s).and_then(|(counters, by_s)| {
            counters.curves[0].points.iter().find(|point| point.0 + by_s >= 0.0)
        });
        let holds_its_thread = |own: &&Workload| own.holds_its_thread;
        let busy = self
            .workloads
            .iter()
            .filter(holds_its_thread)
            .map(|own| own.calm_rate * own.calm_s)
            .sum::<f64>()
            / main.replicas();
        self.top += &match counted {
            Some((_, threads)) => format!("warm_threads = {}\n", threads.round()),
            None if trouble.is_some_and(|spell| spell.from_s < COLD_S) => return,
            None => format!(
                "warm_threads = {} # GUESS: the pool had grown to fit its calm traffic\n",
                (busy + 3.0 * busy.sqrt()).ceil()
            ),
        };
    }
}

/// The time in the draft of the counters' first sample, if they are of its time. Their clock may be in another zone.
fn shift_of(evidence: &Evidence, arrivals: &Traffic) -> Option<f64> {
    const HALF_HOUR_S: f64 = 1800.0;
    let counters = evidence.counters.as_ref()?;
    if counters.is_relative {
        return Some(counters.origin.nanos as f64 / 1e9);
    }
    let by_s = counters.origin.on_the_day_of(arrivals.origin).since(arrivals.origin) as f64 / 1e9;
    let zones = Some((by_s / HALF_HOUR_S).round())
        .filter(|zones| !counters.origin.has_zone() && zones.abs() <= 28.0);
    let shifts = [by_s].into_iter().chain(zones.map(|zones| by_s - zones * HALF_HOUR_S));
    shifts.into_iter().find(|by_s| *by_s < arrivals.extent().1 && by_s + counters.length_s > 0.0)
}

fn weight<'a>(requests: impl Iterator<Item = &'a Served>) -> f64 {
    requests.map(|request| f64::from(request.weight)).sum()
}

fn troubles_of(requests: &[&Served]) -> Spells {
    let usual_s = requests
        .iter()
        .filter_map(|request| request.seconds())
        .map(|seconds| seconds.max(1e-6).ln())
        .mean()
        .exp();
    // A timeout shows trouble. A quick refusal would only pass for calm.
    let counts = |request: &&&Served| !request.has_failed || f64::from(request.lasted_s) > usual_s;
    Spells::of(&Vec::from_iter(
        requests.iter().filter(counts).map(|request| (request.arrived_s, request.lasted_s.into())),
    ))
}

/// When callers gave up, if the failures of a proxy's log agree on that.
fn timeout(arrivals: &Traffic) -> Option<f64> {
    let longest_s = |failed: bool| {
        arrivals
            .requests
            .iter()
            .filter(move |request| request.has_failed == failed)
            .map(|request| f64::from(request.lasted_s))
    };
    let served_s = longest_s(false).fold(0.0, f64::max);
    let mut late: Vec<f64> =
        longest_s(true).filter(|seconds| *seconds >= 0.9 * served_s && *seconds > 0.0).collect();
    late.sort_by(f64::total_cmp);
    let (low, high) = (*late.get(late.len() / 10)?, late[late.len() * 8 / 10]);
    (arrivals.view != View::Inside && late.len() >= FEWEST_REQUESTS && high <= 1.1 * low)
        .then_some(low)
}

/// `stays` are in the order of their starts.
fn most_at_once(stays: &[Timing]) -> f64 {
    let ends = saturation::ends(stays);
    // A span may end a moment after its connection has gone to the next.
    let at_once = stays.iter().enumerate().map(|(earlier, stay)| {
        (earlier + 1).saturating_sub(ends.partition_point(|end| *end <= stay.0 + 0.001))
    });
    at_once.max().unwrap_or(0) as f64
}

/// `scale` turns a number of requests into the draft's rate.
fn figures(evidence: &Evidence, arrivals: &Traffic, scale: f64) -> Figures {
    let mut latencies: Vec<f64> = arrivals.requests.iter().filter_map(Served::seconds).collect();
    latencies.sort_by(f64::total_cmp);
    let percentile = |percent: usize| latencies.get(latencies.len() * percent / 100).copied();
    let all = weight(arrivals.requests.iter());
    // One without a duration is not known to have failed.
    let lost =
        weight(arrivals.requests.iter().filter(|request| {
            request.has_failed && (request.lasted_s > 0.0 || !latencies.is_empty())
        }));
    let threads = evidence
        .counters
        .iter()
        .filter(|_| shift_of(evidence, arrivals).is_some())
        .flat_map(|counters| &counters.curves[0].points);
    Figures {
        rate: all * scale,
        p50_s: percentile(50),
        p99_s: percentile(99),
        lost_share: lost / all,
        peak_threads: threads.map(|point| point.1).reduce(f64::max),
    }
}

/// The paths that the draft leaves out, for the user's own eyes.
fn withheld(routes: &[Route<'_>]) -> Option<String> {
    let line =
        |route: &Route<'_>| Some(format!("`{}` is {}", route.name, route.full_title.as_ref()?));
    let lines: Vec<String> = routes.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| {
        format!(
            "The draft has only the first part of a path that may hold a name or a token: {}.",
            lines.join(", ")
        )
    })
}

fn refuse_stray_waits(hints: &Hints, evidence: &Evidence, routes: &[Route<'_>]) -> Result<()> {
    let names = || evidence.traffic.iter().flat_map(|traffic| &traffic.routes);
    let is_stray = |(pattern, _): &&(String, _)| {
        pattern != "*" && !names().any(|name| busy::are_alike(pattern, &name.text))
    };
    let Some((pattern, wait)) = hints.waits.iter().find(is_stray) else { return Ok(()) };
    let paths: Vec<String> = routes.iter().map(|route| route.path().to_owned()).collect();
    let remedy = format!(
        "write a path with * for one part, or * alone for every route. The busy ones are: {}",
        listed(&paths)
    );
    Err(Diagnostic::input(format!("--wait {pattern}={wait}: no request has this route"), remedy))
}
