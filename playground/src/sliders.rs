//! Which keys of a scenario the sliders can stand for.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use threadpool_sim::Time;

const TIMED: [&str; 4] = ["block", "sync_wait", "await", "cpu"];
/// The keys of a distribution that are durations. The first that it has is the one shown.
const DURATIONS: [&str; 6] = ["value", "mean", "median", "max", "min", "p99"];

#[derive(Default, Serialize, Deserialize)]
pub struct Slider {
    label: String,
    /// What the number counts. A duration is in `ms`.
    unit: String,
    value: f64,
    least: Option<f64>,
    most: Option<f64>,
    /// Each key that it sets, with that key's share of the value.
    keys: Vec<(String, f64)>,
    /// A key that may not be below the value, with what that has otherwise.
    follower: Option<(String, f64)>,
}

/// For each dial, the sliders that it can be, with the usual one first. `settings` are those of `web::settings`.
pub fn find(settings: &Value) -> Value {
    let scenario = &settings["scenario"];
    let workloads = scenario["workload"].as_array().into_iter().flatten().enumerate();
    let foreground = workloads.filter(|(_, one)| one["background"] != true);
    let (mut rates, mut steps) = (Vec::new(), Vec::new());
    for (at, workload) in foreground {
        let (key, name) = (format!("workload.{at}"), workload["name"].as_str().unwrap_or_default());
        rates.extend(rate(&workload["arrivals"], &format!("{key}.arrivals"), name));
        steps.extend(timed(&workload["steps"], &key, "steps", name));
    }
    let length =
        |slider: &Slider| if slider.label.starts_with("The cpu") { 0.0 } else { slider.value };
    steps.sort_by(|a, b| length(b).total_cmp(&length(a)));
    let number = |label: &str, table: &str, key: &str| {
        Some(Slider::new(label, "", &format!("{table}.{key}"), scenario[table][key].as_f64()?))
    };
    let sizes = [
        number("CPU limit", "machine", "cpu_limit")
            .map(|own| Slider { unit: "cores".to_owned(), ..own }),
        number("Cores", "machine", "cores"),
        number("Replicas", "fleet", "replicas"),
    ];
    let resources =
        scenario["resources"].as_object().into_iter().flatten().filter_map(|(name, own)| {
            let key = format!("resources.{name}.capacity");
            Some(Slider::new(&format!("Capacity of “{name}”"), "", &key, own["capacity"].as_f64()?))
        });
    json!({
        "rate": rates,
        "wait": steps,
        "cores": Vec::from_iter(sizes.into_iter().flatten()),
        "threads": Vec::from_iter(threads(&settings["knob"], &scenario["pool"]).into_iter().chain(resources)),
    })
}

fn rate(arrivals: &Value, place: &str, workload: &str) -> Option<Slider> {
    let kinds = [
        ("rate", "Rate", "a second"),
        ("count", "Burst", "tasks"),
        ("users", "Load", "users"),
        ("multiply", "Traffic", "times the log"),
    ];
    kinds.into_iter().find_map(|(key, label, unit)| {
        let (label, value) = (format!("{label} of “{workload}”"), arrivals[key].as_f64()?);
        let mut slider = Slider::new(&label, unit, &format!("{place}.{key}"), value);
        // A rate that changes keeps its shape.
        let changes = arrivals["changes"].as_array().into_iter().flatten().enumerate();
        slider.keys.extend(changes.filter(|_| value > 0.0).filter_map(|(at, change)| {
            Some((format!("{place}.changes.{at}.rate"), change["rate"].as_f64()? / value))
        }));
        Some(slider)
    })
}

/// One for each step that takes time, however deep. `steps` stand at `path` below the key of their workload.
fn timed(steps: &Value, key: &str, path: &str, workload: &str) -> Vec<Slider> {
    let of_step = |(at, step): (usize, &Value)| {
        let path = format!("{path}.{at}");
        let name = step["name"].as_str().unwrap_or(&path);
        let own = TIMED.iter().find_map(|kind| {
            let label = format!("The {kind} of “{workload}” ({name})");
            duration(&step[kind], &format!("{key}.{path}.{kind}"), &label)
        });
        own.into_iter().chain(timed(&step["steps"], key, &format!("{path}.steps"), workload))
    };
    steps.as_array().into_iter().flatten().enumerate().flat_map(of_step).collect()
}

/// A distribution keeps its shape, since all its durations change in proportion.
fn duration(duration: &Value, place: &str, label: &str) -> Option<Slider> {
    let ms = |text: &Value| Some(text.as_str()?.parse::<Time>().ok()?.as_nanos() as f64 / 1e6);
    if let Some(value) = ms(duration) {
        return Some(Slider::new(label, "ms", place, value));
    }
    let mut parts = DURATIONS.iter().filter_map(|key| Some((*key, ms(&duration[key])?)));
    let (shown, value) = parts.next().filter(|(_, value)| *value > 0.0)?;
    let mut slider =
        Slider::new(&format!("{label}, {shown}"), "ms", &format!("{place}.{shown}"), value);
    slider.keys.extend(parts.map(|(key, part)| (format!("{place}.{key}"), part / value)));
    Some(slider)
}

fn threads(knob: &Value, pool: &Value) -> Option<Slider> {
    let key = knob["key"].as_str()?;
    let (label, least) = match key {
        "min_threads" => ("Minimum threads", None),
        "max_threads" => ("Maximum threads", pool["min_threads"].as_f64()),
        _ => ("Threads", None),
    };
    let follower = knob["follower"][0].as_str().map(|key| format!("pool.{key}"));
    Some(Slider {
        least,
        most: knob["most"].as_f64(),
        follower: follower.zip(knob["follower"][1].as_f64()),
        ..Slider::new(label, "", &format!("pool.{key}"), knob["value"].as_f64()?)
    })
}

impl Slider {
    fn new(label: &str, unit: &str, key: &str, value: f64) -> Self {
        let (label, unit) = (label.to_owned(), unit.to_owned());
        Self { label, unit, value, keys: vec![(key.to_owned(), 1.0)], ..Self::default() }
    }

    /// The keys and values that put it at `value`. They do not depend on where it has been.
    pub fn sets(&self, value: f64) -> Vec<(String, String)> {
        let keys = self.keys.iter().map(|(key, share)| (key, share * value));
        let follower = self.follower.iter().map(|(key, otherwise)| (key, otherwise.max(value)));
        keys.chain(follower).map(|(key, value)| (key.clone(), self.spell(value))).collect()
    }

    fn spell(&self, value: f64) -> String {
        let rounded = |value: f64| format!("{value:.5e}").parse().unwrap_or(value);
        match self.unit.as_str() {
            "ms" if value < 1e3 => format!("{}ms", rounded(value)),
            "ms" => format!("{}s", rounded(value / 1e3)),
            _ if value.fract() == 0.0 => value.to_string(),
            _ => rounded(value).to_string(),
        }
    }
}
