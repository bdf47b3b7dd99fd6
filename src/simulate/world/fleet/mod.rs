//! The life of one service's replicas: launching, probing, ending and restarting them.
//!
//! A [`Fleet`] knows nothing of pools or jobs. It is woken when it has asked to be, and answers with [`Order`]s.

mod autoscaler;
mod balancer;
mod prober;

use std::collections::VecDeque;

use autoscaler::Autoscaler;
use balancer::Balancer;
use prober::Prober;
pub use prober::Purpose;
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;

use crate::Time;
use crate::metrics::{FleetHistory, Mark};
use crate::scenario;
use crate::simulate::Dice;
use crate::simulate::executor::JobId;

/// The second restart in a row waits for the first of these, and each further one twice as long, up to the second.
const BACKOFF: (Time, Time) = (Time::from_secs(10), Time::from_secs(300));
/// A replica that has lived this long is restarted at once again.
const FORGIVEN_AFTER: Time = Time::from_secs(600);

/// Replicas go by their place in the fleet, which a later one takes over.
#[derive(Clone, Copy)]
pub enum Order {
    /// Call [`Fleet::wake`] at this time.
    Wake(Time, Option<usize>),
    /// Start its pools.
    Listen(usize),
    /// End all that it has.
    Kill(usize),
    /// Send it a probe, and tell [`Fleet::note_probe`].
    Probe(usize, Purpose),
    /// Nobody waits for this probe any more.
    HangUp(JobId),
}

pub struct Fleet<'m> {
    pub orders: VecDeque<Order>,
    pub history: FleetHistory,
    settings: &'m scenario::Fleet,
    members: Vec<Member>,
    balancer: Balancer,
    wanted: u32,
    launched: u32,
    deploy_at: Time,
    is_deploying: bool,
    crash_at: Time,
    scale_at: Time,
    autoscaler: Option<Autoscaler>,
    random: Xoshiro256PlusPlus,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    Gone,
    Starting,
    Listening,
    /// Out of the balancer, and answering what it has.
    Restarting,
    /// The same, but for good.
    Leaving,
}

#[derive(Default)]
struct Member {
    number: u32,
    stage: Stage,
    /// When it listens, or when its grace is over.
    due: Time,
    listens_since: Time,
    is_old: bool,
    is_ready: bool,
    has_been_ready: bool,
    restarts_in_a_row: u32,
    /// By their [`Purpose`].
    probers: [Option<Prober>; 2],
    /// When the autoscaler last looked, and the processor time that had been used then.
    last_reading: (Time, Time),
}

impl<'m> Fleet<'m> {
    /// Its first replicas are ready.
    pub fn new(settings: &'m scenario::Fleet, dice: Dice) -> Self {
        let autoscaler = settings.autoscale.map(|own| Autoscaler::new(own, settings.replicas));
        let mut fleet = Self {
            orders: VecDeque::new(),
            history: FleetHistory { peak_replicas: settings.replicas, ..FleetHistory::default() },
            settings,
            members: Vec::new(),
            balancer: Balancer::new(settings, dice.named("balancer").sequence()),
            wanted: settings.replicas,
            launched: settings.replicas,
            deploy_at: settings.deploy.map_or(Time::NEVER, |deploy| deploy.at),
            is_deploying: false,
            crash_at: settings.crash_at.unwrap_or(Time::NEVER),
            scale_at: if autoscaler.is_some() { autoscaler::PERIOD } else { Time::NEVER },
            autoscaler,
            random: dice.sequence(),
        };
        for number in 1..=settings.replicas {
            fleet.members.push(Member { number, has_been_ready: true, ..Member::default() });
            fleet.listen(Time::ZERO, number as usize - 1);
            fleet.set_ready(Time::ZERO, number as usize - 1, true);
        }
        fleet.plan();
        fleet
    }

    pub fn ready(&self) -> u32 {
        self.balancer.ready().len() as u32
    }

    pub fn number_of(&self, replica: usize) -> u32 {
        self.members[replica].number
    }

    pub fn requests_at(&self, replica: usize) -> u32 {
        self.balancer.requests_at(replica)
    }

    /// Whether `replica` may be ended without getting on. It may have stopped answering at `stuck_since`.
    pub fn may_end(&self, replica: usize, stuck_since: Option<Time>) -> bool {
        let Member { stage, is_old, probers: [_, liveness], .. } = self.members[replica];
        stage != Stage::Listening
            || is_old && self.members.iter().any(|own| !own.is_old && own.stage != Stage::Gone)
            || self.deploy_at.min(self.crash_at) != Time::NEVER
            || self.settings.autoscale.is_some_and(|own| self.wanted > own.min)
            || liveness.zip(stuck_since).is_some_and(|(prober, since)| prober.last_good <= since)
    }

    /// Whether a deploy, a crash, a launch or the end of a replica is to come.
    pub fn has_plans(&self) -> bool {
        self.deploy_at.min(self.crash_at) != Time::NEVER
            || self.members.iter().any(|own| !matches!(own.stage, Stage::Gone | Stage::Listening))
    }

    /// The replica that takes a task, if any is ready.
    pub fn send(&mut self, now: Time) -> Option<usize> {
        self.balancer.send(now)
    }

    pub fn on_answer(&mut self, now: Time, replica: usize) {
        self.balancer.on_answer(replica);
        let is_ending = matches!(self.members[replica].stage, Stage::Restarting | Stage::Leaving);
        if is_ending && self.balancer.requests_at(replica) == 0 {
            self.set_due(now, replica);
        }
    }

    pub fn note_probe(&mut self, replica: usize, purpose: Purpose, job: JobId) {
        self.members[replica].probers[purpose as usize]
            .iter_mut()
            .for_each(|own| own.job = Some(job));
    }

    /// The probe `job` has been answered, though perhaps too late.
    pub fn on_probe_answer(&mut self, now: Time, replica: usize, job: JobId, is_good: bool) {
        let awaits = |purpose: &Purpose| {
            self.members[replica].probers[*purpose as usize].is_some_and(|own| own.job == Some(job))
        };
        if let Some(purpose) = Purpose::BOTH.into_iter().find(awaits) {
            self.end_probe(now, replica, purpose, is_good);
        }
    }

    /// Does what is due for `replica`, or else for the whole fleet. `cpu_time` reads the processor time
    /// that a replica has used, of which it has `cores`.
    pub fn wake(
        &mut self,
        now: Time,
        replica: Option<usize>,
        cores: f64,
        cpu_time: impl Fn(usize) -> Time,
    ) {
        if let Some(replica) = replica {
            return self.wake_replica(now, replica);
        }
        if self.crash_at <= now {
            self.crash_at = Time::NEVER;
            if let Some(replica) = self.members.iter().position(|own| own.stage == Stage::Listening)
            {
                self.history.mark(now, Mark::Crash);
                self.end(now, replica, Stage::Restarting, Time::ZERO);
            }
        }
        if self.deploy_at <= now {
            (self.deploy_at, self.is_deploying) = (Time::NEVER, true);
            self.history.mark(now, Mark::Deploy);
            self.members.iter_mut().for_each(|member| member.is_old = true);
        }
        if self.scale_at <= now {
            self.scale_at = now + autoscaler::PERIOD;
            self.scale(now, cores, cpu_time);
        }
        self.reconcile(now);
        self.plan();
    }

    fn plan(&mut self) {
        let due = self.crash_at.min(self.deploy_at).min(self.scale_at);
        self.orders.extend((due != Time::NEVER).then_some(Order::Wake(due, None)));
    }

    fn wake_replica(&mut self, now: Time, replica: usize) {
        let member = &self.members[replica];
        match member.stage {
            Stage::Listening => {
                Purpose::BOTH.into_iter().for_each(|purpose| self.probe(now, replica, purpose))
            }
            Stage::Gone => {}
            _ if member.due > now => {}
            Stage::Starting => self.listen(now, replica),
            Stage::Restarting | Stage::Leaving => self.kill(now, replica),
        }
    }

    fn listen(&mut self, now: Time, replica: usize) {
        let member = &mut self.members[replica];
        (member.stage, member.listens_since) = (Stage::Listening, now);
        member.last_reading = (now, Time::ZERO);
        self.orders.push_back(Order::Listen(replica));
        let settings = [self.settings.readiness, self.settings.liveness];
        member.probers = settings.map(|own| Some(Prober::new(own?, now, self.random.random())));
        let wake = |prober: &Prober| Order::Wake(prober.due, Some(replica));
        self.orders.extend(member.probers.iter().flatten().map(wake));
        if self.settings.readiness.is_none() {
            self.set_ready(now, replica, true);
        }
    }

    fn probe(&mut self, now: Time, replica: usize, purpose: Purpose) {
        let prober = self.members[replica].probers[purpose as usize].as_mut();
        let Some(prober) = prober.filter(|prober| prober.due <= now) else { return };
        if let Some(unanswered) = prober.job {
            self.orders.push_back(Order::HangUp(unanswered));
            return self.end_probe(now, replica, purpose, false);
        }
        self.orders.extend([
            Order::Wake(prober.begin(now), Some(replica)),
            Order::Probe(replica, purpose),
        ]);
    }

    fn end_probe(&mut self, now: Time, replica: usize, purpose: Purpose, is_good: bool) {
        let member = &mut self.members[replica];
        let Some(prober) = &mut member.probers[purpose as usize] else { return };
        let has_failed = prober.end(now, is_good);
        self.orders.push_back(Order::Wake(prober.due, Some(replica)));
        match purpose {
            Purpose::Readiness if is_good || has_failed => {
                self.history.removals += u64::from(has_failed && member.is_ready);
                self.set_ready(now, replica, is_good);
            }
            Purpose::Liveness if has_failed => {
                self.history.mark(now, Mark::Restart);
                self.end(now, replica, Stage::Restarting, self.settings.grace);
            }
            _ => {}
        }
    }

    fn set_ready(&mut self, now: Time, replica: usize, is_ready: bool) {
        let member = &mut self.members[replica];
        if std::mem::replace(&mut member.is_ready, is_ready) == is_ready {
            return;
        } else if !is_ready {
            return self.balancer.remove(replica);
        }
        self.balancer.add(replica);
        if !std::mem::replace(&mut member.has_been_ready, true) {
            self.balancer.begin_slow_start(now, replica);
            self.reconcile(now);
        }
    }

    fn end(&mut self, now: Time, replica: usize, stage: Stage, grace: Time) {
        self.set_ready(now, replica, false);
        (self.members[replica].stage, self.members[replica].probers) = (stage, [None; 2]);
        let has_requests = self.balancer.requests_at(replica) > 0;
        self.set_due(if has_requests { now + grace } else { now }, replica);
    }

    fn kill(&mut self, now: Time, replica: usize) {
        self.orders.push_back(Order::Kill(replica));
        let member = &mut self.members[replica];
        if member.stage == Stage::Leaving {
            self.history.cut_off += u64::from(self.balancer.requests_at(replica));
            member.stage = Stage::Gone;
            return self.reconcile(now);
        }
        let earlier =
            if now - member.listens_since < FORGIVEN_AFTER { member.restarts_in_a_row } else { 0 };
        let backoff = earlier.checked_sub(1).map_or(Time::ZERO, |doublings| {
            BACKOFF.0.times(2u64.saturating_pow(doublings)).min(BACKOFF.1)
        });
        (member.stage, member.has_been_ready, member.restarts_in_a_row) =
            (Stage::Starting, false, earlier + 1);
        self.set_due(now + backoff + self.settings.startup, replica);
    }

    fn set_due(&mut self, due: Time, replica: usize) {
        self.members[replica].due = due;
        self.orders.push_back(Order::Wake(due, Some(replica)));
    }

    fn scale(&mut self, now: Time, cores: f64, cpu_time: impl Fn(usize) -> Time) {
        let mut uses = Vec::new();
        for (replica, member) in self.members.iter_mut().enumerate() {
            if member.stage == Stage::Listening && member.listens_since < now {
                let (then, before) =
                    std::mem::replace(&mut member.last_reading, (now, cpu_time(replica)));
                let used = (member.last_reading.1 - before).as_secs_f64();
                uses.extend(member.is_ready.then(|| used / (cores * (now - then).as_secs_f64())));
            }
        }
        let replicas = self.count(|_| true);
        if let Some(autoscaler) = &mut self.autoscaler {
            self.wanted = autoscaler.decide(now, self.wanted, replicas, &uses);
        }
    }

    /// Of the replicas that have not left, and are not leaving.
    fn count(&self, counts: impl Fn(&Member) -> bool) -> u32 {
        self.members.iter().filter(|member| member.stays() && counts(member)).count() as u32
    }

    /// Ends and launches replicas, towards as many new ones as are wanted.
    fn reconcile(&mut self, now: Time) {
        // A new one replaces an old one once it has been ready.
        for _ in self.wanted..self.count(|member| member.is_old || member.has_been_ready) {
            self.dismiss(now, |member| member.is_old);
        }
        for _ in self.wanted..self.count(|member| !member.is_old) {
            self.dismiss(now, |member| !member.is_old);
        }
        let (old, new) = (self.count(|member| member.is_old), self.count(|member| !member.is_old));
        if old == 0 && std::mem::take(&mut self.is_deploying) {
            self.history.mark(now, Mark::DeployDone);
        }
        let surge = self.settings.deploy.map_or(0, |deploy| deploy.surge).min(old);
        (old + new..self.wanted + surge).for_each(|_| self.launch(now));
        self.history.peak_replicas = self.history.peak_replicas.max(self.count(|_| true));
    }

    /// Ends one that `may_go`: rather one that is not ready, and else the oldest of the old or the newest of the new.
    fn dismiss(&mut self, now: Time, may_go: impl Fn(&Member) -> bool) {
        let candidates =
            self.members.iter().enumerate().filter(|(_, own)| own.stays() && may_go(own));
        let rank = |own: &Member| (own.is_ready, if own.is_old { own.number } else { !own.number });
        let Some((replica, member)) = candidates.min_by_key(|(_, own)| rank(own)) else { return };
        match member.stage {
            Stage::Starting => self.members[replica].stage = Stage::Gone,
            Stage::Restarting => self.members[replica].stage = Stage::Leaving,
            _ => self.end(now, replica, Stage::Leaving, self.settings.grace),
        }
    }

    /// Where too many are still leaving, it waits for one of those.
    fn launch(&mut self, now: Time) {
        let free = self.members.iter().position(|member| member.stage == Stage::Gone);
        let replica = free.unwrap_or(self.members.len());
        if replica < self.settings.room() as usize {
            self.launched += 1;
            self.members.resize_with(self.members.len().max(replica + 1), Member::default);
            self.members[replica] =
                Member { number: self.launched, stage: Stage::Starting, ..Member::default() };
            self.set_due(now + self.settings.startup, replica);
        }
    }
}

impl Member {
    fn stays(&self) -> bool {
        !matches!(self.stage, Stage::Gone | Stage::Leaving)
    }
}
