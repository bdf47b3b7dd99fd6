//! One run, as `sim run` shows it.

use serde_json::{Value, json};

use super::{all_prose, prose, read, table};
use crate::diagnostic::Result;
use crate::policy::Policies;
use crate::present::explanation::{Explanation, Part, words};
use crate::present::format::{plain, shell_command};
use crate::present::run::{Report, diagram, figures};
use crate::simulate::world::Keep;
use crate::study::{Checked, Cliff, Replications, Target, Trials, Unknowns};
use crate::{Document, Model};

/// The keys of `[pool]` that mean the same under another policy. Each choice is tried in turn.
const CARRIED: [&[&str]; 3] = [&["min_threads", "max_threads"], &["min_threads"], &["max_threads"]];

/// The scenario under a second policy.
struct Rival {
    document: Document,
    flags: Vec<String>,
    /// What became of the scenario's own `[pool]`.
    note: String,
}

/// Only if it `advises` does it take further runs, to try changes and seeds, and to judge the targets.
pub fn run(file: &str, text: &str, policy: Option<&str>, advises: bool) -> Result<Value> {
    let (document, policies) = (read(file, text)?, &Policies::builtin());
    let Rival { document, flags, note } = match policy {
        Some(spec) => Rival::of(&document, spec, policies)?,
        None => Rival { document, flags: Vec::new(), note: String::new() },
    };
    let model = Model::new(&document, policies)?;
    Unknowns::check(&document, &model, policies)?;
    let targets = Target::parse_all(&[""; 0], &model.scenario)?;
    let runs = Replications::simulate(&model, 1, Keep::ACCOUNT, &|_| ())?;
    let cliff = advises.then(|| Cliff::near(&model, runs.first())).flatten();
    let explanation = Explanation::of(&model, &runs, advises.then_some((&document, policies)));

    let scenario = [vec![file.to_owned()], flags].concat();
    let command_to_try = explanation.command("sim", &scenario);
    // With targets, the command would otherwise give the medians of 20 runs.
    let once = ["--runs", "1"].into_iter().filter(|_| !targets.is_empty());
    let command = ["sim", "run"].into_iter().chain(scenario.iter().map(String::as_str)).chain(once);
    let command = shell_command(&command.collect::<Vec<_>>());
    let mut judged = Vec::new();
    if advises && !targets.is_empty() {
        let trials = Trials::simulate(&model, 0..Target::RUNS, &|| ())?;
        let source = (&document, &model, policies);
        judged = Checked::of(targets, &Vec::from_iter(&trials.runs), source).sentences();
    }

    let report = Report::new(&model, &runs, explanation, cliff.as_ref());
    let explanation = &report.explanation;
    let sentence = |sentence: &String| {
        let remedy = explanation.remedies.iter().find(|(own, _)| own == sentence);
        json!({ "prose": prose(sentence), "sets": remedy.map(|(_, sets)| sets) })
    };
    let part = |part: &Part| {
        let command = command_to_try.as_deref().filter(|_| part.leads_to_command).map(plain);
        let sentences: Value = part.sentences.iter().map(sentence).collect();
        json!({ "heading": part.heading, "sentences": sentences, "command": command })
    };
    let figures = figures(&model, &runs, None);
    Ok(json!({
        "setting": plain(&report.setting),
        "note": prose(&note),
        "verdict": prose(&format!("{}.", explanation.verdict)),
        "targets": all_prose(&judged),
        "parts": explanation.parts.iter().map(part).collect::<Value>(),
        "warnings": all_prose(&report.warnings),
        "notes": all_prose(model.notes()),
        "totals": report.totals.iter().map(table).collect::<Value>(),
        "figures": figures.iter().take(2).map(|(_, figure)| figure.to_json()).collect::<Value>(),
        "diagram": diagram(&model, runs.first(), explanation),
        "command": command,
    }))
}

impl Rival {
    /// It keeps as much of the scenario's `[pool]` as it can, so that only the policy differs.
    fn of(document: &Document, spec: &str, policies: &Policies) -> Result<Self> {
        let (name, own) = spec.split_once(':').unwrap_or((spec, ""));
        if name == document.policy() {
            let set = own.split_once('=').map(|(key, value)| (format!("pool.{key}"), value));
            let flags =
                set.iter().flat_map(|(key, value)| ["--set".to_owned(), format!("{key}={value}")]);
            let note = "It keeps all of your `[pool]`.".to_owned();
            return Ok(Self {
                document: document.with(set.as_slice())?,
                flags: flags.collect(),
                note,
            });
        }
        let pool = document.stated("pool").unwrap_or_default();
        let with = |carried: &[&str]| {
            let stated = pool.as_object().into_iter().flatten().filter(|(key, _)| *key != "policy");
            let (kept, left): (Vec<_>, Vec<_>) =
                stated.partition(|(key, _)| carried.contains(&key.as_str()));
            let kept: Vec<String> =
                kept.iter().map(|(key, value)| format!("{key}={value}")).collect();
            let keys =
                [own.to_owned()].into_iter().filter(|own| !own.is_empty()).chain(kept.clone());
            let spec = format!("{name}:{}", Vec::from_iter(keys).join(","));
            let mut document = document.clone();
            document.set_policy(&spec)?;
            Model::validate(&document, policies)?;
            let tell = |lead: &str, keys: Vec<String>| match words::list(
                keys.iter().map(|key| format!("`{key}`")),
            ) {
                keys if keys.is_empty() => keys,
                keys => format!("{lead} your {keys}. "),
            };
            let left = left.into_iter().map(|(key, _)| key.clone()).collect();
            let note = tell("It has", kept)
                + &tell("It does not take", left)
                + "Its other keys have their defaults.";
            let flags = vec!["--policy".to_owned(), spec.trim_end_matches(':').to_owned()];
            Ok(Self { document, flags, note })
        };
        CARRIED.into_iter().map(with).find(Result::is_ok).unwrap_or_else(|| with(&[]))
    }
}
