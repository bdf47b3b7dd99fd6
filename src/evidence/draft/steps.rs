//! The steps of a route, from the durations of its calm requests and from their calls.

use std::collections::BTreeMap;

use statrs::statistics::Statistics;

use super::service::Service;
use super::spells::{Spell, Spells, Timing};
use super::{Hints, rounded, shapes};
use crate::evidence::logs::RouteName;
use crate::evidence::logs::traces::Callee;
use crate::evidence::traffic::{Call, Served};
use crate::numbers::percent;

/// With fewer calm durations, the quickest of the others stand in.
pub const FEWEST_REQUESTS: usize = 5;
/// More durations than this would not change a shape.
const MOST_DURATIONS: usize = 200_000;
/// Of the time that no span explains, this much is typical of a web request's computing, and this is a lot.
pub const CPU_S: (f64, f64) = (0.001, 0.005);
/// Calls to one service that follow one another. Any more are left out.
const MOST_REPEATS: f64 = 6.0;

#[derive(Clone, Default)]
pub struct Step {
    pub remark: String,
    /// All but `slow` and `steps`, in TOML.
    pub keys: String,
    pub slow: Option<String>,
    pub inner: Vec<Step>,
    /// Present if it is a wait of some length.
    pub wait: Option<Wait>,
}

#[derive(Clone, Copy)]
pub struct Wait {
    /// Of the route's requests in the calm, on average.
    pub mean_s: f64,
    /// Whether no span says what it is for.
    pub is_untraced: bool,
    /// Whether it ends without a thread of the pool, so that a starved pool cannot lengthen it.
    pub is_independent: bool,
    pub holds_its_thread: bool,
    pub slowness: Option<Slowness>,
}

/// The longest spell in which a wait took longer.
#[derive(Clone, Copy)]
pub struct Slowness {
    pub spell: Spell,
    pub factor: f64,
    /// That of its quickest tenth, which a starved pool has lengthened least.
    pub least_factor: f64,
    /// How many ended in a second, outside the spell and in it.
    pub rates: (f64, f64),
}

pub struct Writer<'a> {
    pub troubles: &'a Spells,
    pub hints: &'a Hints,
    pub routes: &'a [RouteName],
    /// By the numbers that they have in the traces.
    pub services: &'a mut BTreeMap<u32, Service>,
    /// Whether any step computes for less than the time that no span explains.
    pub guesses_cpu: bool,
}

/// What is called, and whether that is waited for.
type Kind = (Callee, bool);

/// The calls of one kind that some requests have made.
#[derive(Default)]
struct Slot<'a> {
    /// Each with the request that made it. One stands for those to a database that came in a row.
    calls: Vec<(&'a Served, &'a Call, f64)>,
    /// How often a request waited for one of them, or for several at once.
    waits: usize,
    /// Where they stand among a request's waits, summed.
    places: usize,
}

impl Writer<'_> {
    /// Of `requests` to the service with this number. Their code waits as the user says for the route `path`.
    pub fn steps(&mut self, requests: &[&Served], service: u32, path: &str) -> Vec<Step> {
        let stack = self.services[&service].stack;
        let stated = self.hints.wait_of(path);
        let wait = stated.unwrap_or(stack.wait);
        let via = stack.via(wait);
        let is_independent = wait == "block" && (stated.is_some() || !stack.resumes_on_its_pool());
        let how = match (stated, wait) {
            (Some(_), _) => "",
            (None, "block") => " GUESS: it blocks its thread.",
            (None, _) => " GUESS: it is awaited.",
        };
        let troubles = self.troubles;
        let timed = |timings: Vec<Timing>, remark: String, is_untraced: bool| {
            let calm = calm(&timings, troubles);
            let (mean_s, keys) = ((&calm).mean(), format!("{wait} = {}{via}", shapes::fit(calm)));
            let wait = Wait {
                mean_s,
                is_untraced,
                is_independent,
                holds_its_thread: wait != "await",
                slowness: slowness(&timings, mean_s),
            };
            Step { remark: remark + how, keys, wait: Some(wait), ..Step::default() }
        };
        let served: Vec<&Served> =
            requests.iter().copied().filter(|request| !request.has_failed).collect();
        if served.is_empty() {
            self.guesses_cpu = true;
            let remark = "GUESS: no request has a duration.".to_owned();
            return vec![
                Step::new("GUESS", "cpu = \"1ms\""),
                timed(vec![(0.0, 0.1)], remark, true),
            ];
        }
        let (slots, own) = slots(&served);
        let mut usual = calm(&own, troubles);
        usual.sort_by(f64::total_cmp);
        let mut steps = if usual[usual.len() / 2] <= CPU_S.1 && (&usual).mean() <= CPU_S.1 {
            vec![Step::new(
                "GUESS: the time outside any call is computing.",
                &format!("cpu = {}", shapes::duration(usual.mean())),
            )]
        } else {
            self.guesses_cpu = true;
            let rest =
                own.iter().map(|(at, seconds)| (*at, (seconds - CPU_S.0).max(0.0))).collect();
            let mut rest = timed(
                rest,
                "The rest of the time that no span explains is a wait.".to_owned(),
                true,
            );
            // Beside calls, it is mostly a wait for a thread or for a connection. Its spells say nothing, nor is it I/O.
            if !slots.is_empty() {
                rest.keys = rest.keys.replace("sync_wait", "block").replace(via, "");
                rest.wait.iter_mut().for_each(|wait| wait.slowness = None);
            }
            vec![
                Step::new(
                    "GUESS: little of the time is computing.",
                    &format!("cpu = {}", shapes::duration(CPU_S.0)),
                ),
                rest,
            ]
        };
        for ((callee, is_waited_for), slot) in slots {
            let times = slot.waits as f64 / served.len() as f64;
            let at_once = (slot.calls.len() as f64 / slot.waits as f64).round();
            let mut step = match callee {
                Callee::Service(behind) if self.services.contains_key(&behind) => {
                    self.call(&slot, behind, wait, how)
                }
                _ => {
                    let timing = |(request, call, seconds): &(&Served, &Call, f64)| {
                        (request.arrived_s + f64::from(call.began_s), *seconds)
                    };
                    let mut timings: Vec<Timing> = slot.calls.iter().map(timing).collect();
                    timings.sort_by(|a, b| a.0.total_cmp(&b.0));
                    timed(timings, format!("Waits for {}.", callee.words()), false)
                }
            };
            let own = self.services.get_mut(&service).expect("it has been looked at above");
            if let Callee::Database { is_postgres } = callee {
                own.needs_connections(is_postgres);
                step = own.hold(step);
            }
            if at_once > 1.0 || !is_waited_for {
                own.set(
                    "pools.fan-out.policy",
                    "\"thread-per-task\"",
                    "GUESS: calls at the same time never lack threads",
                );
                let join = match (is_waited_for, wait) {
                    (false, _) => "join = \"none\"",
                    (true, "await") => "wait = \"await\"",
                    (true, _) => "wait = \"block\"",
                };
                step = Step::around(format!("fork = {at_once}, on = \"fan-out\", {join}"), step);
            }
            let repeats = (times - 0.02).ceil().clamp(1.0, MOST_REPEATS);
            if times < 0.98 * repeats {
                step.keys += &format!(", chance = {}", rounded(times / repeats));
            } else if times > MOST_REPEATS {
                step.remark += &format!(
                    " GUESS: only {} of these calls are here.",
                    percent(MOST_REPEATS / times)
                );
            }
            steps.extend(std::iter::repeat_n(step, repeats as usize));
        }
        steps
    }

    fn call(&mut self, slot: &Slot<'_>, service: u32, wait: &str, how: &str) -> Step {
        let mut served: Vec<&Served> =
            slot.calls.iter().filter_map(|(_, call, _)| call.served.as_deref()).collect();
        served.sort_by(|a, b| a.arrived_s.total_cmp(&b.arrived_s));
        let path = served
            .get(served.len() / 2)
            .map_or("", |request| &self.routes[request.route as usize].text);
        let name = self.services[&service].name.clone();
        Step {
            inner: self.steps(&served, service, path),
            ..Step::new(
                &format!("Calls `{name}`.{how}"),
                &format!("call = \"{name}\", wait = \"{wait}\""),
            )
        }
    }
}

/// The kinds of call in their usual order. Also each request's time outside its calls.
fn slots<'a>(requests: &[&'a Served]) -> (Vec<(Kind, Slot<'a>)>, Vec<Timing>) {
    let (mut slots, mut own) = (BTreeMap::<Kind, Slot<'_>>::new(), Vec::new());
    let end = |call: &Call| call.began_s + call.lasted_s;
    for request in requests {
        let (mut rest, mut waited_s, mut before) = (&request.calls[..], 0.0, None);
        for place in 0.. {
            let Some(mut last) = rest.first() else { break };
            let mut count = 0;
            while let Some(call) =
                rest.get(count).filter(|call| count == 0 || call.began_s < end(last))
            {
                (last, count) = (if end(call) > end(last) { call } else { last }, count + 1);
            }
            let at_once;
            (at_once, rest) = rest.split_at(count);
            let length = |call: &Call| {
                f64::from(call.served.as_ref().map_or(call.lasted_s, |served| served.lasted_s))
            };
            let longest = at_once
                .iter()
                .filter(|call| call.callee == last.callee)
                .map(length)
                .fold(0.0, f64::max);
            waited_s += longest + f64::from(last.began_s - at_once[0].began_s);
            let alone = (count == 1 && last.served.is_none()).then_some(last.callee);
            if alone.is_some() && std::mem::replace(&mut before, alone) == alone {
                slots
                    .entry((last.callee, true))
                    .or_default()
                    .calls
                    .last_mut()
                    .into_iter()
                    .for_each(|call| call.2 += longest);
                continue;
            }
            before = alone;
            for (at, call) in at_once.iter().enumerate() {
                let slot = slots.entry((call.callee, call.callee == last.callee)).or_default();
                slot.calls.push((request, call, length(call)));
                if at_once[..at].iter().rev().all(|other| other.callee != call.callee) {
                    (slot.waits, slot.places) = (slot.waits + 1, slot.places + place);
                }
            }
        }
        own.push((request.arrived_s, (f64::from(request.lasted_s) - waited_s).max(0.0)));
    }
    let mut slots: Vec<_> =
        slots.into_iter().filter(|((callee, _), _)| *callee != Callee::Connection).collect();
    slots.sort_by(|(a_kind, a), (b_kind, b)| {
        (a.places * b.waits, a_kind.1).cmp(&(b.places * a.waits, b_kind.1))
    });
    (slots, own)
}

/// The durations from outside the troubles, or else the quickest.
fn calm(timings: &[Timing], troubles: &Spells) -> Vec<f64> {
    let sample = || timings.iter().step_by(timings.len().div_ceil(MOST_DURATIONS));
    let calm: Vec<f64> =
        sample().filter(|timing| !troubles.cover(timing.0)).map(|timing| timing.1).collect();
    if calm.len() >= FEWEST_REQUESTS.min(timings.len()) {
        return calm;
    }
    let mut all: Vec<f64> = sample().map(|timing| timing.1).collect();
    all.sort_by(f64::total_cmp);
    all.truncate(FEWEST_REQUESTS.max(all.len() / 10));
    all
}

fn slowness(timings: &[Timing], calm_s: f64) -> Option<Slowness> {
    let spell =
        Spells::of(timings).longest().filter(|spell| spell.seconds() > 0.0 && calm_s > 0.0)?;
    let within = || timings.iter().filter(|timing| spell.covers(timing.0)).map(|timing| timing.1);
    let (count, outside_s) =
        (within().count() as f64, timings[timings.len() - 1].0 - timings[0].0 - spell.seconds());
    let rates = ((timings.len() as f64 - count) / outside_s, count / spell.seconds());
    let mut sorted: Vec<f64> = within().collect();
    sorted.sort_by(f64::total_cmp);
    Some(Slowness {
        spell,
        factor: within().mean() / calm_s,
        least_factor: sorted[sorted.len() / 10] / calm_s,
        rates,
    })
}

impl Callee {
    fn words(self) -> &'static str {
        match self {
            Self::Database { .. } => "a database",
            Self::Cache => "a cache",
            Self::Store => "a data store",
            Self::Http => "an HTTP call",
            Self::Connection | Self::Other | Self::Service(_) => "a call",
        }
    }
}

impl Step {
    pub fn new(remark: &str, keys: &str) -> Self {
        Self { remark: remark.to_owned(), keys: keys.to_owned(), ..Self::default() }
    }

    pub fn around(keys: String, step: Self) -> Self {
        Self { keys, inner: vec![step], ..Self::default() }
    }

    /// Its first key, such as `block`.
    pub fn kind(&self) -> &str {
        self.keys.split(' ').next().unwrap_or_default()
    }

    /// Tells `visit` of each wait among `steps`, with its key. That of `steps` is `key`.
    pub fn each_wait(
        steps: &mut [Self],
        key: &str,
        visit: &mut impl FnMut(&mut Self, Wait, String),
    ) {
        for (place, step) in steps.iter_mut().enumerate() {
            let key = format!("{key}.steps.{place}");
            match step.wait {
                Some(wait) => visit(step, wait, key),
                None => Self::each_wait(&mut step.inner, &key, visit),
            }
        }
    }

    /// The value of the key `steps`.
    pub fn toml(steps: &[Self]) -> String {
        let line = |step: &Self| {
            let remark =
                if step.remark.is_empty() { String::new() } else { super::comment(&step.remark) };
            let slow = step.slow.as_ref().map(|slow| format!(", slow = {slow}"));
            let inner =
                step.inner.first().map(|_| format!(", steps = {}", Self::toml(&step.inner)));
            format!(
                "{remark}{{ {}{}{} }},\n",
                step.keys,
                slow.unwrap_or_default(),
                inner.unwrap_or_default()
            )
        };
        format!("[\n{}]", textwrap::indent(&steps.iter().map(line).collect::<String>(), "  "))
    }
}
