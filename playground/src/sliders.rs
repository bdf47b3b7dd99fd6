//! Which keys of a scenario the sliders stand for. A slider rewrites the text, which is the page's only state.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use threadpool_sim::Time;
use toml_edit::{DocumentMut, Item};

const WAITS: [&str; 3] = ["block", "sync_wait", "await"];
/// The keys of a distribution that are durations. The first that it has is the one shown.
const DURATIONS: [&str; 6] = ["value", "mean", "median", "max", "min", "p99"];

#[derive(Default, Serialize, Deserialize)]
pub struct Slider {
    label: String,
    /// What the number counts. A duration is in `s`.
    unit: String,
    value: f64,
    least: Option<f64>,
    most: Option<f64>,
    /// The path of each key that it sets, with that key's share of the value.
    keys: Vec<(Vec<String>, f64)>,
    /// A key that may not fall below the value, if the text has it.
    follower: Option<Vec<String>>,
}

/// The sliders for the settings of `web::settings`. One is null if the scenario has no such key.
pub fn find(settings: &Value) -> Value {
    let scenario = &settings["scenario"];
    let workloads = scenario["workload"].as_array().into_iter().flatten().enumerate();
    let foreground: Vec<_> = workloads.filter(|(_, one)| one["background"] != true).collect();
    let named = |mut slider: Slider, workload: &Value| {
        if let Some(name) = workload["name"].as_str().filter(|_| foreground.len() > 1) {
            slider.label += &format!(" of “{name}”");
        }
        slider
    };
    let rate = foreground.first().and_then(|(at, one)| Some(named(rate(*at, one)?, one)));
    let waits = foreground.iter().flat_map(|(at, one)| {
        let found = waits(&one["steps"], &format!("workload.{at}.steps"));
        found.into_iter().map(|slider| named(slider, one))
    });
    let cores = scenario["machine"]["cores"].as_f64();
    json!({
        "rate": rate,
        "wait": waits.max_by(|a, b| a.value.total_cmp(&b.value)),
        "cores": cores.map(|cores| Slider::new("Cores", "", "machine.cores", cores)),
        "threads": threads(&settings["knob"], &scenario["pool"]),
    })
}

fn rate(at: usize, workload: &Value) -> Option<Slider> {
    let kinds = [
        ("rate", "Rate", "a second"),
        ("count", "Burst", "tasks"),
        ("users", "Load", "users"),
        ("multiply", "Traffic", "times the log"),
    ];
    kinds.into_iter().find_map(|(key, label, unit)| {
        let value = workload["arrivals"][key].as_f64()?;
        let mut slider = Slider::new(label, unit, &format!("workload.{at}.arrivals.{key}"), value);
        // A rate that changes keeps its shape.
        let changes = workload["arrivals"]["changes"].as_array().into_iter().flatten().enumerate();
        slider.keys.extend(changes.filter(|_| value > 0.0).filter_map(|(place, change)| {
            let key = format!("workload.{at}.arrivals.changes.{place}.rate");
            Some((path(&key), change["rate"].as_f64()? / value))
        }));
        Some(slider)
    })
}

/// One for each wait among `steps`, however deep.
fn waits(steps: &Value, place: &str) -> Vec<Slider> {
    let of_step = |(at, step): (usize, &Value)| {
        let own = WAITS.iter().find_map(|key| wait(&step[key], &format!("{place}.{at}.{key}")));
        own.into_iter().chain(waits(&step["steps"], &format!("{place}.{at}.steps")))
    };
    steps.as_array().into_iter().flatten().enumerate().flat_map(of_step).collect()
}

/// A distribution keeps its shape, since all its durations change in proportion.
fn wait(duration: &Value, place: &str) -> Option<Slider> {
    let seconds = |text: &Value| Some(text.as_str()?.parse::<Time>().ok()?.as_secs_f64());
    if let Some(value) = seconds(duration) {
        return Some(Slider::new("Wait", "s", place, value));
    }
    let mut parts = DURATIONS.iter().filter_map(|key| Some((*key, seconds(&duration[key])?)));
    let (shown, value) = parts.next().filter(|(_, value)| *value > 0.0)?;
    let mut slider =
        Slider::new(&format!("Wait ({shown})"), "s", &format!("{place}.{shown}"), value);
    slider.keys.extend(parts.map(|(key, part)| (path(&format!("{place}.{key}")), part / value)));
    Some(slider)
}

fn threads(knob: &Value, pool: &Value) -> Option<Slider> {
    let key = knob["key"].as_str()?;
    let (label, least) = match key {
        "min_threads" => ("Minimum threads", None),
        "max_threads" => ("Maximum threads", pool["min_threads"].as_f64()),
        _ => ("Threads", None),
    };
    Some(Slider {
        least,
        most: knob["most"].as_f64(),
        follower: knob["follower"][0].as_str().map(|key| path(&format!("pool.{key}"))),
        ..Slider::new(label, "", &format!("pool.{key}"), knob["value"].as_f64()?)
    })
}

impl Slider {
    fn new(label: &str, unit: &str, key: &str, value: f64) -> Self {
        let (label, unit) = (label.to_owned(), unit.to_owned());
        Self { label, unit, value, keys: vec![(path(key), 1.0)], ..Self::default() }
    }

    /// `text` with the slider at `value`, and its comments as they were.
    pub fn slide(&self, text: &str, value: f64) -> Option<String> {
        let mut document: DocumentMut = text.parse().ok()?;
        for (path, share) in &self.keys {
            write(reach(&mut document, path)?, self.spell(share * value));
        }
        if let Some([table, key]) = self.follower.as_deref() {
            let stated = document.get(table).and_then(|table| table.get(key)?.as_integer());
            if stated.is_some_and(|stated| (stated as f64) < value) {
                write(&mut document[table][key], self.spell(value));
            }
        }
        Some(document.to_string())
    }

    fn spell(&self, value: f64) -> toml_edit::Value {
        let rounded = |value: f64| format!("{value:.3e}").parse().unwrap_or(value);
        match self.unit.as_str() {
            "s" if value < 1.0 => format!("{}ms", rounded(1e3 * value)).into(),
            "s" => format!("{}s", rounded(value)).into(),
            _ if value.fract() == 0.0 => (value as i64).into(),
            _ => rounded(value).into(),
        }
    }
}

fn path(key: &str) -> Vec<String> {
    key.split('.').map(str::to_owned).collect()
}

/// Makes a missing table on the way.
fn reach<'a>(document: &'a mut DocumentMut, path: &[String]) -> Option<&'a mut Item> {
    let top = document.entry(&path[0]).or_insert_with(toml_edit::table);
    path[1..].iter().try_fold(top, |item, part| match part.parse::<usize>() {
        Ok(index) => item.get_mut(index),
        Err(_) => item.get_mut(part),
    })
}

fn write(item: &mut Item, mut value: toml_edit::Value) {
    if let Some(old) = item.as_value() {
        *value.decor_mut() = old.decor().clone();
    }
    *item = Item::Value(value);
}
