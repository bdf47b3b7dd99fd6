//! The files in `scenarios/`, which every build carries.

/// The name and the text of each.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// The name and the text of each scenario.
pub fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    FILES.iter().filter_map(|(file, text)| Some((file.strip_suffix(".toml")?, *text)))
}

/// The name and the text of each data file that `scenario` mentions.
pub fn data_for(scenario: &str) -> Vec<(&'static str, &'static str)> {
    let is_mentioned = |file: &str| !file.ends_with(".toml") && scenario.contains(file);
    FILES.iter().copied().filter(|(file, _)| is_mentioned(file)).collect()
}
