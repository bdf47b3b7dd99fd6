//! The path of a task through the services, pools and resources, and how full each was over time.
//! `page/diagram.js` draws it.

use serde_json::{Value, json};

use crate::metrics::{Census, Limit, Look, NOTABLE_QUEUE};
use crate::present::chart::short;
use crate::present::explanation::Explanation;
use crate::present::format::{count, plain};
use crate::scenario::{PoolId, Step};
use crate::{Document, Model, Run};

/// Single looks are averaged over up to so many stretches of the run, or a chance queue would flicker.
const STRETCHES: usize = 60;
/// A limit is full if this share of it is in use, or else if a queue stands before it.
const FULL: f64 = 0.95;

struct Stretch<'a> {
    end_s: f64,
    census: Census<'a>,
}

struct Drawing<'a> {
    model: &'a Model,
    stretches: Vec<Stretch<'a>>,
    /// From a pool or a resource to one that its holders go on to.
    arrows: Vec<(Limit, Limit)>,
    drawn: Vec<Limit>,
}

/// Absent if the run is too short to have been looked at.
pub fn diagram(model: &Model, run: &Run, explanation: &Explanation) -> Option<Value> {
    let looks = run.occupancy.looks.get(1..).filter(|looks| !looks.is_empty())?;
    let stretch = |looks: &[Look]| {
        let (first, last) = (looks[0].time, looks[looks.len() - 1].time);
        let census = run.occupancy.census(|look| (first..=last).contains(&look.time));
        Stretch { end_s: last.as_secs_f64(), census }
    };
    let stretches = looks.chunks(looks.len().div_ceil(STRETCHES)).map(stretch).collect();
    let mut drawing = Drawing { model, stretches, arrows: Vec::new(), drawn: Vec::new() };
    for workload in &model.scenario.workloads {
        drawing.follow(&workload.steps, Limit::Pool(workload.pool));
    }
    let entrances: Vec<Value> =
        model.scenario.pool_ids().filter_map(|pool| drawing.callers(pool)).collect();
    let waiting =
        |stretch: &Stretch<'_>| stretch.census.count(|kind| kind.position.wants.is_some());
    let worst =
        drawing.stretches.iter().map(waiting).enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
    Some(json!({
        "times": drawing.stretches.iter().map(|stretch| short(stretch.end_s, 5)).collect::<Value>(),
        "worst": worst.map(|(place, _)| place),
        "entrances": entrances,
        "limits": explanation.finding["limits"],
    }))
}

impl Drawing<'_> {
    fn follow(&mut self, steps: &[Step], from: Limit) {
        for step in steps {
            let (to, steps) = match step {
                Step::Timed(..) => continue,
                Step::Hold { resource, steps, .. } => (Limit::Resource(*resource), steps),
                Step::Call { pool, steps, .. } | Step::Fork { on: Some(pool), steps, .. } => {
                    (Limit::Pool(*pool), steps)
                }
                Step::Fork { steps, .. } | Step::Maybe { steps, .. } => (from, steps),
            };
            if to != from && !self.arrows.contains(&(from, to)) {
                self.arrows.push((from, to));
            }
            self.follow(steps, to);
        }
    }

    /// The workloads that arrive at `pool`, if any do.
    fn callers(&mut self, pool: PoolId) -> Option<Value> {
        let all = self.model.scenario.workloads.iter().enumerate();
        let own: Vec<_> = all.filter(|(_, workload)| workload.pool == pool).collect();
        let note = match own[..] {
            [] => return None,
            [_] | [_, _] => Vec::from_iter(own.iter().map(|(_, own)| &*own.name)).join(", "),
            _ => count(own.len() as f64, "workload"),
        };
        Some(card("Callers", &note, Vec::new(), vec![self.card(Limit::Pool(pool))]))
    }

    /// One that has been drawn before is only named.
    fn card(&mut self, place: Limit) -> Value {
        let scenario = &self.model.scenario;
        let title = match place {
            Limit::Pool(pool) => &scenario.pools[pool.index()].name,
            Limit::Resource(index) => &scenario.resources[index].name,
            _ => unreachable!("arrows join only pools and resources"),
        };
        if self.drawn.contains(&place) {
            return card(title, "again", Vec::new(), Vec::new());
        }
        self.drawn.push(place);
        let (mut notes, meters) = match place {
            Limit::Pool(pool) => (vec![self.model.pool(pool).title()], self.meters_of(pool)),
            Limit::Resource(index) => {
                let own = &scenario.resources[index];
                let label = if own.connections.is_some() { "Connections" } else { "Permits" };
                let kind = own.connections.map(|own| own.kind.title.to_owned());
                (Vec::from_iter(kind), vec![self.meter(label, place, Some(own.capacity.into()))])
            }
            _ => unreachable!("it has a title"),
        };
        let copies = self.model.copies_of(place);
        notes.extend((copies > 1).then(|| format!("{copies} replicas together")));
        let targets = self.arrows.iter().filter(|(from, _)| *from == place).map(|(_, to)| *to);
        let next = Vec::from_iter(targets).into_iter().map(|to| self.card(to)).collect();
        card(title, &notes.join(", "), meters, next)
    }

    /// In the order in which a task meets them.
    fn meters_of(&self, pool: PoolId) -> Vec<Value> {
        let (model, own) = (self.model, self.model.pool(pool));
        let is_front = model.scenario.machine_owner(pool) == pool;
        let limit = format!("{}.limit", model.limit_key(Limit::Limiter(pool)));
        let meters = [
            (is_front && model.scenario.fleet_of(pool).is_some()).then_some((
                "Replicas up",
                Limit::Fleet(pool),
                None,
            )),
            model
                .max_connections(pool)
                .map(|most| ("Sockets", Limit::Connections(pool), Some(most.into()))),
            own.limiter.as_ref().map(|_| {
                (
                    "Limiter",
                    Limit::Limiter(pool),
                    Document::value_in(&model.in_full, &limit).as_f64(),
                )
            }),
            Some(("Threads", Limit::Pool(pool), Some(own.rules.max_threads.into()))),
            is_front.then(|| {
                ("Cores", Limit::Cores(pool), Some(model.scenario.machine_of(pool).capacity()))
            }),
        ];
        meters
            .into_iter()
            .flatten()
            .map(|(label, limit, most)| self.meter(label, limit, most))
            .collect()
    }

    /// Each replica has `most` of `limit`, if that is known.
    fn meter(&self, label: &str, limit: Limit, most: Option<f64>) -> Value {
        let reading = |Stretch { census, .. }: &Stretch<'_>| {
            let replicas = |pool: PoolId| census.pools[pool.index()].replicas;
            let holders = census.count(|kind| kind.holds.contains(&limit));
            let (used, copies) = match limit {
                Limit::Fleet(pool) => (replicas(pool), 1.0),
                Limit::Cores(pool) => {
                    (census.pools[pool.index()].busy_cores * replicas(pool), replicas(pool))
                }
                _ => (holders, self.model.owner_of(limit).map_or(1.0, replicas)),
            };
            let most = most.map(|most| most * copies);
            let waiting = census.count(|kind| kind.position.wants == Some(limit));
            let is_full = most.is_some_and(|most| used > FULL * most)
                || waiting >= f64::max(0.5, NOTABLE_QUEUE * used);
            let of = match limit {
                // Threads that the pool has parked are no room.
                Limit::Pool(pool) => Some(census.pools[pool.index()].threads.max(used))
                    .filter(|threads| !is_full || used >= FULL * threads),
                _ => most,
            };
            json!([
                short(used, 5),
                of.map(|of| short(of, 5)),
                waiting.round() as u64,
                u8::from(is_full)
            ])
        };
        let readings: Value = self.stretches.iter().map(reading).collect();
        json!({ "label": label, "key": self.model.limit_key(limit), "readings": readings })
    }
}

fn card(title: &str, note: &str, meters: Vec<Value>, next: Vec<Value>) -> Value {
    json!({ "title": plain(title), "note": plain(note), "meters": meters, "next": next })
}
