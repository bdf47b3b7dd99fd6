//! What a comparison found, in sentences.

use std::cmp::Ordering;

use super::tables::mean;
use crate::experiment::{Comparison, Entry, Overall, Verdict};
use crate::metrics::Metric;
use crate::report::format::number;

/// Who is best, then each contender against the baseline.
pub fn sentences(comparison: &Comparison) -> Vec<String> {
    let baseline = comparison.baseline();
    let mut sentences = vec![headline(comparison)];
    sentences.extend(comparison.entries[1..].iter().map(|entry| against(entry, baseline)));
    for (name, error) in &comparison.failures {
        sentences.push(format!("“{name}” could not be run: {}.", error.cause()));
    }
    sentences
}

pub fn overall(overall: &Overall<'_>) -> String {
    let mut sentence = format!(
        "“{}” is better than the baseline in {} of {} scenarios, and worse in {}.",
        overall.name,
        overall.count(Ordering::Less),
        overall.scenarios(),
        overall.count(Ordering::Greater),
    );
    let ratio = |name| overall.ratio(Metric::known(name));
    if let Some((p99, cost)) = ratio("all_latency_p99_s").zip(ratio("thread_seconds")) {
        let p99 = match p99 {
            ..1.0 => format!("{} times lower", number(1.0 / p99)),
            _ => format!("{} times higher", number(p99)),
        };
        sentence += &format!(
            " On the geometric mean its p99 latency is {p99}, for {} times the thread-seconds.",
            number(cost)
        );
    }
    sentence
}

pub fn word(verdict: Verdict) -> &'static str {
    match verdict.order() {
        Ordering::Less => "better",
        Ordering::Equal => "no clear difference",
        Ordering::Greater => "worse",
    }
}

fn headline(comparison: &Comparison) -> String {
    let entries = &comparison.entries;
    if entries.iter().all(|entry| entry.trials.deadlocked_runs() > 0) {
        return "Every contender deadlocks.".to_owned();
    }
    let top = entries.iter().map(|entry| comparison.rank(entry)).min();
    let best: Vec<&Entry> = entries.iter().filter(|e| Some(comparison.rank(e)) == top).collect();
    let cost = |entry: &Entry| entry.trials.mean(Metric::known("thread_seconds")).unwrap_or(0.0);
    let cheapest = best.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(&best[0]);
    let names: Vec<String> = best.iter().map(|entry| format!("“{}”", entry.name)).collect();
    let standing = match &names[..] {
        [only] => format!("{only} is best, with"),
        _ if entries[0].trials.0.len() == 1 => {
            return "One run gives no interval, so there is no clear difference: raise --runs."
                .into();
        }
        _ => format!(
            "There is no clear difference at the top, between {}. Of these, “{}” uses the fewest thread-seconds, with",
            names.join(" and "),
            cheapest.name
        ),
    };
    format!(
        "{standing} a p99 latency of {} and a peak of {} threads.",
        shown(cheapest, "all_latency_p99_s"),
        shown(cheapest, "peak_threads")
    )
}

fn against(entry: &Entry, baseline: &Entry) -> String {
    let both = |name| format!("{} against {}", shown(entry, name), shown(baseline, name));
    let lacks_p99 =
        |one: &Entry| one.trials.mean(Metric::known("all_latency_p99_s")) == Some(f64::INFINITY);
    let verdict = entry.verdict(baseline);
    let reason = match verdict {
        Verdict::Deadlocks(Ordering::Less) => {
            "it never deadlocks, and the baseline does".to_owned()
        }
        _ if entry.trials.deadlocked_runs() > 0 => {
            format!(
                "it deadlocks in {} of {} runs",
                entry.trials.deadlocked_runs(),
                entry.trials.0.len()
            )
        }
        Verdict::DropsWork(_) => format!(
            "it leaves {}% of its tasks incomplete against {}%",
            shown(entry, "incomplete_percent"),
            shown(baseline, "incomplete_percent")
        ),
        _ if lacks_p99(entry) && lacks_p99(baseline) => {
            "both lose too many tasks to have a p99 latency".to_owned()
        }
        _ => format!("p99 latency {}", both("all_latency_p99_s")),
    };
    let relation = match verdict {
        Verdict::NoClearDifference => "shows no clear difference from".to_owned(),
        _ => format!("is {} than", word(verdict)),
    };
    let threads = both("peak_threads");
    format!("“{}” {relation} “{}”: {reason}; peak threads {threads}.", entry.name, baseline.name)
}

fn shown(entry: &Entry, metric: &'static str) -> String {
    mean(entry, Metric::known(metric))
}
