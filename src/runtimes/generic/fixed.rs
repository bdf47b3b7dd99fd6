//! A pool of constant size, all started at once: the server of queueing theory.

use crate::diagnostic::{Result, suggest};
use crate::limits;
use crate::policy::{
    Description, Field, Key, Knob, Policy, Pool, PoolConfig, QueueOrder, Rules, Settings, Setup,
};
use crate::runtimes::java::executor::PRIORITY_CAUTION;
use crate::scenario::key::Kind;
use crate::scenario::{Activity, Step, Workload};

#[derive(Clone)]
pub struct Fixed {
    threads: u32,
    /// Whether its tasks differ in `priority`, so that the order of its queue matters.
    has_priorities: bool,
}

const RULES: [&str; 4] = ["cores", "cores+1", "2*cores+1", "cores*(1+wait/compute)"];
const RULES_AS_TYPED: &str =
    r"^ *(cores *(\+ *1|[*x×] *\( *1 *\+ *wait */ *compute *\))?|2 *[*x×] *cores *\+ *1) *$";
const SIZE: Kind =
    Kind::Either(&[Kind::Whole(1, limits::THREADS as i128), Kind::Pattern(RULES_AS_TYPED)]);
const KEYS: &[Key] = &[Key::new(
    "threads",
    SIZE,
    "A number, or cores+1, 2*cores+1 or cores*(1+wait/compute); by default, the cores",
)];

impl PoolConfig for Fixed {
    fn keys() -> &'static [Key] {
        KEYS
    }

    fn read(settings: &mut Settings<'_>, setup: &mut Setup<'_>) -> Result<Self> {
        let field = settings.or("threads", setup.cores());
        let threads = if field.is_text() {
            textbook_size(&field, setup)?
        } else {
            field.integer(1..=limits::THREADS)?
        };
        let is_here = |w: &&Workload| w.sum(|_, pool| f64::from(pool == setup.pool)) > 0.0;
        let mut priorities = setup.scenario.workloads.iter().filter(is_here).map(|w| w.priority);
        let first = priorities.next();
        Ok(Self { threads, has_priorities: priorities.any(|other| Some(other) != first) })
    }

    fn build(&self) -> Box<dyn Policy> {
        Box::new(self.clone())
    }

    fn describe(&self) -> Description {
        Description::sized("threads", self.threads)
    }

    fn knob(&self) -> Option<Knob> {
        Some(Knob::new("threads", self.threads))
    }

    fn lines_to_paste(&self, key: &str) -> Vec<(&'static str, String)> {
        let threads = self.threads;
        let line = match self.has_priorities {
            true => format!(
                "new ThreadPoolExecutor({threads}, {threads}, 0L, TimeUnit.MILLISECONDS, \
                 new PriorityBlockingQueue<>())"
            ),
            false => format!("Executors.newFixedThreadPool({threads})"),
        };
        if key == "threads" { vec![("Java", line)] } else { Vec::new() }
    }

    fn cautions(&self, key: &str) -> Vec<String> {
        Vec::from_iter((self.has_priorities && key == "threads").then(|| PRIORITY_CAUTION.into()))
    }
}

impl Policy for Fixed {
    fn rules(&self) -> Rules {
        Rules { queue_order: QueueOrder::Priority, ..Rules::new(self.threads) }
    }

    fn on_start(&mut self, pool: &mut Pool) {
        pool.prestart(self.threads);
    }

    fn on_queued(&mut self, pool: &mut Pool) {
        pool.wake();
    }
}

fn textbook_size(field: &Field<'_>, setup: &Setup<'_>) -> Result<u32> {
    let rule = field.text()?.replace(' ', "").replace(['x', '×'], "*");
    let (scenario, cores) = (setup.scenario, setup.cores());
    match RULES.iter().position(|known| *known == rule) {
        Some(0) => Ok(cores),
        Some(1) => Ok(cores + 1),
        Some(2) => Ok(2 * cores + 1),
        // The pool is read again once the logs have told how much work there is.
        Some(_) if !scenario.has_its_requests() => Ok(cores),
        Some(_) => {
            let total = |seconds: &dyn Fn(&Workload) -> f64| -> f64 {
                scenario.foreground().map(|w| scenario.expected_tasks(w) * seconds(w)).sum()
            };
            let spent = |activity| total(&|w| w.seconds_on(activity, |pool| pool == setup.pool));
            let in_calls = total(&|w| {
                w.sum(|step, pool| match step {
                    Step::Call { wait, steps, .. } if pool == setup.pool && wait.keeps_thread() => {
                        w.seconds_of(steps)
                    }
                    _ => 0.0,
                })
            });
            let wait = spent(Activity::Block) + spent(Activity::SyncWait) + in_calls;
            let threads = (f64::from(cores) * (1.0 + wait / spent(Activity::Cpu))).round();
            if threads <= f64::from(limits::THREADS) {
                return Ok(threads as u32);
            }
            let cause = "this rule divides by the compute time, and the tasks have next to none";
            Err(field.refuse(cause, "add a `cpu` step, or give a number of threads"))
        }
        None => Err(field.refuse("is neither a number nor a known rule", suggest(&rule, &RULES))),
    }
}
