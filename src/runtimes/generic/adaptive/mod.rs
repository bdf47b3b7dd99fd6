//! `adaptive`: every item gets a thread at once, up to a *limit* for its [`kind`] that is kept just past the [`knee`].
//!
//! Each [`round`] of items moves the limit. A [`silence`] raises it while there are no rounds, and
//! failures teach it [`caution`]. [`stragglers`] and workers in a told wait do not count against it.
//! `maintainers/adaptive.md` has the design, and what each rule is worth.

mod caution;
mod constants;
mod kind;
mod knee;
mod round;
mod silence;
mod stragglers;

use constants::Constants;
use kind::Kind;

use crate::Time;
use crate::diagnostic::Result;
use crate::policy::config::{IDLE_TIMEOUT, MAX_THREADS, THREAD_COUNTS, check_min_max};
use crate::policy::{
    Description, ItemInfo, Key, Knob, Next, Policy, Pool, PoolConfig, QueueOrder, Reason, Rules,
    Settings, Setup,
};

/// A thread starts in well under a millisecond, so it is not worth keeping through a longer lull.
const EARLY_EXIT: Time = Time::from_millis(500);

#[derive(Clone)]
pub struct Adaptive {
    rules: Rules,
    constants: Constants,
    min_threads: u32,
    idle_timeout: Time,
    warm_threads: u32,
    last_finish: Time,
    /// When the timer is due for a kind that is held back.
    next_tick: Time,
    kinds: Vec<Kind>,
}

const KEYS: &[Key] = &[
    Key::whole(
        "min_threads",
        THREAD_COUNTS,
        "Threads that each kind of item always gets without delay; by default, the cores",
    ),
    MAX_THREADS.or("32767"),
    IDLE_TIMEOUT.or("10s"),
    Key::flag(
        "exits_early",
        "Whether all threads but the last exit after 500 ms idle; by default, true unless idle_timeout is given",
    ),
    Key::table("tuning", constants::KEYS, "The constants of its rules"),
];

impl PoolConfig for Adaptive {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let max_threads = settings.read("max_threads")?;
        let min_threads = settings.read_or("min_threads", setup.cores().min(max_threads))?;
        check_min_max(settings, min_threads, max_threads)?;
        let exits_early = settings.read_or("exits_early", !settings.is_stated("idle_timeout"))?;
        let idle_timeout: Time = settings.read("idle_timeout")?;
        Ok(Self {
            rules: Rules {
                idle_timeout: if exits_early { idle_timeout.min(EARLY_EXIT) } else { idle_timeout },
                queue_order: QueueOrder::ByKind,
                ..Rules::new(max_threads)
            },
            constants: Constants::read(settings.table("tuning")?, setup.cores().into())?,
            min_threads,
            idle_timeout,
            warm_threads: 0,
            last_finish: Time::ZERO,
            next_tick: Time::NEVER,
            kinds: Vec::new(),
        })
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Description {
        Description::sized("min_threads", self.min_threads)
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("min_threads", self.min_threads).up_to(self.rules.max_threads))
    }
}

impl Adaptive {
    /// Of the kinds that wait and have room, the one with the fewest under way. So none starves at the maximum.
    fn next_kind(&self, pool: &Pool) -> Option<usize> {
        let waiting = (0..self.kinds.len())
            .filter(|kind| pool.in_line(*kind) > 0 && self.kinds[*kind].has_room());
        waiting.min_by_key(|kind| (self.kinds[*kind].under_way, pool.oldest_in_line(*kind)))
    }

    fn release(&mut self, pool: &mut Pool, kind: usize) {
        pool.release(kind);
        self.kinds[kind].release();
    }

    /// Sets a worker going for each item that its limit has room for, and watches those that are held back.
    fn dispatch(&mut self, pool: &mut Pool) {
        while let Some(kind) = self.next_kind(pool) {
            if !pool.wake() && !pool.spawn(Reason::Demand) {
                return;
            }
            self.release(pool, kind);
        }
        for place in 0..self.kinds.len() {
            if pool.in_line(place) > 0 && pool.active() < self.rules.max_threads {
                self.kinds[place].hold_back(pool);
                self.tick_by(pool, pool.now() + self.constants.tick);
            }
        }
    }

    fn tick_by(&mut self, pool: &mut Pool, time: Time) {
        if time < self.next_tick {
            self.next_tick = time;
            pool.set_timer(time);
        }
    }

    /// The charts show the sum of the limits, and the readings of the kind that has the most under way.
    fn report(&self, pool: &mut Pool, reason: Reason) {
        let limit = self
            .kinds
            .iter()
            .map(|kind| kind.limit)
            .sum::<f64>()
            .min(self.rules.max_threads.into());
        pool.note_goal(limit as u32, reason);
        pool.log("limit", limit);
        let knee = self.kinds.iter().max_by_key(|kind| kind.under_way).map(|kind| &kind.knee);
        if let Some((last, base)) = knee.and_then(|knee| Some((knee.last?, knee.base))) {
            pool.log("item time (s)", last.seconds);
            pool.log("uncrowded item time (s)", base);
        }
    }

    fn count_out(&mut self, pool: &mut Pool, item: ItemInfo) {
        if let Some(reason) = self.kinds[item.kind].count_out(pool, item) {
            self.report(pool, reason);
        }
    }
}

impl Policy for Adaptive {
    fn rules(&self) -> Rules {
        self.rules
    }

    fn on_start(&mut self, pool: &mut Pool) {
        self.warm_threads = pool.threads();
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        let Some(item) = pool.item() else { return };
        if item.kind == self.kinds.len() {
            let bounds = (self.min_threads.into(), self.rules.max_threads.into());
            self.kinds.push(Kind::new(
                self.constants,
                bounds,
                self.warm_threads.into(),
                pool.now(),
            ));
            self.report(pool, Reason::Demand);
        }
        self.kinds[item.kind].arrive(pool.now());
        self.dispatch(pool);
    }

    fn on_dropped(&mut self, pool: &mut Pool) {
        pool.item().inspect(|item| self.kinds[item.kind].drop_released());
    }

    fn on_item_taken(&mut self, pool: &mut Pool) {
        pool.item().inspect(|item| self.kinds[item.kind].take(pool));
    }

    fn on_item_finished(&mut self, pool: &mut Pool) -> Next {
        let Some(item) = pool.item() else { return Next::Work };
        self.last_finish = pool.now();
        self.kinds[item.kind].finish(pool.now(), item);
        if item.told_waits == 0 {
            self.count_out(pool, item);
        }
        // The first is for this worker itself.
        let Some(kind) = self.next_kind(pool) else { return Next::Sleep };
        self.release(pool, kind);
        self.dispatch(pool);
        Next::Work
    }

    fn on_worker_stopped(&mut self, pool: &mut Pool) {
        self.dispatch(pool);
    }

    fn on_blocked(&mut self, pool: &mut Pool) {
        if let Some(item) = pool.item().filter(|item| item.told_waits == 1) {
            self.count_out(pool, item);
        }
        self.dispatch(pool);
    }

    /// The last thread waits out the whole timeout, so that a trickle starts no threads.
    fn on_idle_timeout(&mut self, pool: &mut Pool) -> bool {
        if pool.threads() == 1 {
            self.next_tick = Time::NEVER;
            pool.set_timer(pool.now().max(self.last_finish + self.idle_timeout));
        }
        pool.threads() > 1
    }

    fn on_timer(&mut self, pool: &mut Pool) {
        self.next_tick = Time::NEVER;
        if pool.active() == 0 && pool.now() - self.last_finish >= self.idle_timeout {
            pool.retire(Reason::Idle);
        } else if pool.active() == 0 && pool.threads() == 1 {
            pool.set_timer(self.last_finish + self.idle_timeout);
        }
        if pool.active() == self.rules.max_threads {
            return;
        }
        let mut next = Time::NEVER;
        for place in 0..self.kinds.len() {
            let (reason, due) = self.kinds[place].tick(pool, place);
            reason.inspect(|reason| self.report(pool, *reason));
            next = next.min(due);
        }
        self.dispatch(pool);
        if next != Time::NEVER {
            self.next_tick = next;
            pool.set_timer(next);
        }
    }
}
