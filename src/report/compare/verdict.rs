//! What a comparison found, in sentences.

use std::cmp::Ordering;

use super::tables::typical;
use crate::experiment::{Comparison, Entry, Overall, Verdict};
use crate::metrics::Metric;
use crate::report::format::number;

/// Who is best, then each contender against the baseline.
pub fn sentences(comparison: &Comparison) -> Vec<String> {
    let baseline = comparison.baseline();
    let mut sentences = vec![headline(comparison)];
    sentences.extend(collapses(comparison));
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
    if let Some((p99, cost)) =
        overall.ratio(Metric::ALL_P99).zip(overall.ratio(Metric::THREAD_SECONDS))
    {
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
    let cost = |entry: &Entry| entry.trials.mean(Metric::THREAD_SECONDS).unwrap_or(0.0);
    let cheapest = best.iter().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(&best[0]);
    let names: Vec<String> = best.iter().map(|entry| format!("“{}”", entry.name)).collect();
    let standing = match &names[..] {
        [only] => format!("{only} is best, with"),
        _ if entries[0].trials.runs.len() == 1 => {
            return "One run gives no interval, so there is no clear difference: raise --runs."
                .into();
        }
        _ => format!(
            "There is no clear difference at the top, between {}. Of these, “{}” uses the fewest thread-seconds, with",
            names.join(" and "),
            cheapest.name
        ),
    };
    let service = match lacks_p99(cheapest) {
        true => format!("{}% of its tasks incomplete", typical(cheapest, Metric::INCOMPLETE)),
        false => format!("a p99 latency of {}", typical(cheapest, Metric::ALL_P99)),
    };
    format!(
        "{standing} {service} and a peak of {} threads.",
        typical(cheapest, Metric::PEAK_THREADS)
    )
}

fn lacks_p99(entry: &Entry) -> bool {
    entry.trials.mean(Metric::ALL_P99) == Some(f64::INFINITY)
}

fn collapses(comparison: &Comparison) -> Option<String> {
    let collapse = |entry: &Entry| {
        let (collapsed, all) = (entry.trials.collapsed_runs(), entry.runs().len());
        (collapsed > entry.trials.deadlocked_runs())
            .then(|| format!("{collapsed} of {all} runs of “{}”", entry.name))
    };
    let those: Vec<String> = comparison.entries.iter().filter_map(collapse).collect();
    (!those.is_empty()).then(|| format!("There is a collapse in {}.", those.join(", and in ")))
}

fn against(entry: &Entry, baseline: &Entry) -> String {
    let both = |metric| format!("{} against {}", typical(entry, metric), typical(baseline, metric));
    let verdict = entry.verdict(baseline);
    let reason = match verdict {
        Verdict::Deadlocks(Ordering::Less) => {
            "it never deadlocks, and the baseline does".to_owned()
        }
        _ if entry.trials.deadlocked_runs() > 0 => {
            format!(
                "it deadlocks in {} of {} runs",
                entry.trials.deadlocked_runs(),
                entry.trials.runs.len()
            )
        }
        Verdict::Collapses(_) => format!(
            "it collapses in {} of {} runs against {}; {}",
            entry.trials.collapsed_runs(),
            entry.runs().len(),
            baseline.trials.collapsed_runs(),
            match lacks_p99(entry) || lacks_p99(baseline) {
                true => format!("percent of tasks incomplete {}", both(Metric::INCOMPLETE)),
                false => format!("p99 latency {}", both(Metric::ALL_P99)),
            }
        ),
        Verdict::DropsWork(_) => format!(
            "it leaves {}% of its tasks incomplete against {}%",
            typical(entry, Metric::INCOMPLETE),
            typical(baseline, Metric::INCOMPLETE)
        ),
        _ if lacks_p99(entry) && lacks_p99(baseline) => {
            "both lose too many tasks to have a p99 latency".to_owned()
        }
        _ => format!("p99 latency {}", both(Metric::ALL_P99)),
    };
    let relation = match verdict {
        Verdict::NoClearDifference => "shows no clear difference from".to_owned(),
        _ => format!("is {} than", word(verdict)),
    };
    let threads = both(Metric::PEAK_THREADS);
    format!("“{}” {relation} “{}”: {reason}; peak threads {threads}.", entry.name, baseline.name)
}
