//! A trouble that the files show without its cause. The likeliest cause goes into the draft, as unknown.

use super::causes::{each_wait, hold_where_possible, window};
use super::service::WIDTH;
use super::spells::Spell;
use super::{Draft, Unknown, rounded};
use crate::evidence::facts::CAPACITY;

#[derive(Clone, Copy)]
pub struct Suspect {
    pub kind: Kind,
    pub spell: Spell,
    /// The range of its factor or its size.
    pub low: f64,
    pub high: f64,
    /// The server's own times speak against it, so it serves only a draft that would otherwise be calm.
    pub is_doubtful: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// The pool was full, so the file lacks the traffic that really came.
    HiddenTraffic,
    /// Requests were slow although no more came.
    SlowDependency,
    /// More came, and fewer got on at once than any known limit allows.
    SmallLimit,
}

impl Suspect {
    /// Values to try, from the least up.
    pub fn values(self) -> impl Iterator<Item = f64> {
        const STEPS: u8 = 12;
        (0..=STEPS).map(move |step| {
            self.low * (self.high / self.low).powf(f64::from(step) / f64::from(STEPS))
        })
    }

    pub(super) fn add_to(self, draft: &mut Draft, value: f64) {
        let (low, high, window) =
            (rounded(self.low), rounded(self.high), window(self.spell, draft.length_s, value));
        match self.kind {
            Kind::HiddenTraffic => {
                let line = format!("surge = {window} # GUESS\n");
                draft.workloads.iter_mut().for_each(|workload| workload.arrivals += &line);
                let why = "The pool was full, so the file shows what it served, and not what came. Only a proxy's log has that.";
                draft.unknown.push(Unknown::new(
                    "workload.*.arrivals.surge.factor".to_owned(),
                    low,
                    high,
                    why,
                ));
            }
            Kind::SlowDependency => {
                let mut why = "Requests were slow although no more came. Traces would show which call was slow, if it was no deploy or crash.";
                for workload in &mut draft.workloads {
                    let (workload, mut longest_s) = (std::slice::from_mut(workload), 0.0);
                    each_wait(workload, |_, wait, _| longest_s = wait.mean_s.max(longest_s));
                    each_wait(workload, |step, wait, key| {
                        if wait.mean_s == longest_s {
                            (step.slow, longest_s) = (Some(window.clone()), f64::NAN);
                            draft.unknown.push(Unknown::new(
                                format!("{key}.slow.factor"),
                                1,
                                high,
                                std::mem::take(&mut why),
                            ));
                        }
                    });
                }
            }
            Kind::SmallLimit => {
                let Some(main) = draft.services.get_mut(&draft.main) else { return };
                if main.connections().is_none() {
                    main.needs_connections(false);
                    draft.unknown.extend(hold_where_possible(
                        &mut draft.workloads,
                        main,
                        WIDTH * value,
                    ));
                }
                main.guess(CAPACITY, value, "something let only about so many get on at once. It may also be a lock, or fewer threads than the default");
            }
        }
    }
}
