//! How well a draft repeats its evidence, and what files without requests show.

use super::explanation::words;
use super::format::{Table, number, percent, seconds};
use crate::evidence::draft::{Draft, Kind};
use crate::evidence::facts::{Facts, Shortage};
use crate::study::{Drafted, Figures};

impl Drafted {
    /// Present if `draft`, which this was made from, has evidence to repeat and was not run.
    pub fn why_untested(&self, draft: &Draft) -> Option<&'static str> {
        (draft.shown.is_some() && self.reproduction.is_none()).then_some(
            "the draft is too large to run unasked, so it has not been held against your files.",
        )
    }

    /// Absent if it was not run, or if the evidence lacks what users saw.
    pub fn table(&self) -> Option<Table> {
        let run =
            self.reproduction.as_ref().filter(|_| self.suspect != Some(Kind::HiddenTraffic))?;
        let has_threads = run.shown.peak_threads.is_some();
        let row = |label: &str, figures: Figures| {
            let [p50, p99] = [figures.p50_s, figures.p99_s]
                .map(|latency| latency.map_or("-".to_owned(), seconds));
            let threads =
                figures.peak_threads.filter(|_| has_threads).map(|threads| number(threads.round()));
            [label.to_owned(), number(figures.rate), p50, p99, percent(figures.lost_share)]
                .into_iter()
                .chain(threads)
                .collect()
        };
        let header = ["", "a second", "p50", "p99", "lost"]
            .into_iter()
            .chain(has_threads.then_some("peak threads"));
        Some(Table::new(
            header,
            vec![row("Your files", run.shown), row("The draft", run.simulated)],
        ))
    }

    pub fn verdict(&self) -> Option<String> {
        let guess = match self.suspect {
            Some(Kind::HiddenTraffic) => {
                return Some("The draft cannot be held against your files, since they lack what users saw while the pool was full. A proxy's log has that.".to_owned());
            }
            Some(Kind::SlowDependency) => {
                " No file shows what was slow, so it supposes that every route's longest wait was."
            }
            Some(Kind::SmallLimit) => {
                " No file shows what ran out, so it supposes a small pool of connections."
            }
            None => "",
        };
        let run = self.reproduction.as_ref()?;
        Some(match words::list(run.misses().into_iter().map(str::to_owned)).as_str() {
            "" if run.shown.lost_share >= 0.1 => format!(
                "The draft repeats the rate and the losses of your files. With so many lost, the others' latencies say little.{guess}"
            ),
            "" => format!(
                "The draft repeats the rate, the latencies and the losses of your files.{guess}"
            ),
            misses => format!(
                "The draft does not repeat the {misses} of your files.{guess} Before you act on its advice, check the cores, the pool and how each route waits."
            ),
        })
    }
}

/// What is still needed to simulate a service of which there are only these facts, each with its flag.
pub fn still_needed(facts: &[Facts], has_cores: bool) -> Vec<String> {
    let held = match facts.iter().any(|facts| facts.ran_out == Some(Shortage::Connections)) {
        true => "How long a request holds its connection, as in --block 200ms.",
        false => {
            "How long a request waits, and in which way: --block 200ms, or --sync-wait for .Result and .Wait(), or --await."
        }
    };
    let has_limit =
        facts.iter().flat_map(|facts| &facts.keys).any(|(key, _)| *key == "machine.cpu_limit");
    let needed = [
        "How many requests come in a second at the peak, as in --rate 100.",
        held,
        "The cores of one instance, as in --cores 2.",
    ];
    needed[..if has_cores || has_limit { 2 } else { 3 }]
        .iter()
        .map(|text| (*text).to_owned())
        .collect()
}
