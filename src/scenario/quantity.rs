//! Amounts of processor and of memory, as Kubernetes writes them.

pub const CPU_PATTERN: &str = r"^\s*([0-9]+\.?[0-9]*|\.[0-9]+)m?\s*$";
pub const MEMORY_PATTERN: &str = r"^\s*([0-9]+\.?[0-9]*|\.[0-9]+)\s*([kKmMgG]i?[bB]?|[bB])\s*$";

/// `1.5` or `1500m`.
pub fn cores(text: &str) -> Option<f64> {
    let (number, unit) = split(text)?;
    ["", "m"].contains(&unit).then(|| if unit == "m" { number / 1e3 } else { number })
}

/// `256KB`, `1MiB` or `512k`. Stacks come in pages, so all of them count in steps of 1,024.
pub fn bytes(text: &str) -> Option<f64> {
    let (number, unit) = split(text)?;
    let unit = unit.to_ascii_lowercase();
    let is_spelled =
        |prefix: &str| ["", "i", "b", "ib"].iter().any(|end| unit == format!("{prefix}{end}"));
    let steps =
        if unit == "b" { 0 } else { 1 + ["k", "m", "g"].into_iter().position(is_spelled)? };
    Some(number * 1024f64.powi(steps as i32))
}

fn split(text: &str) -> Option<(f64, &str)> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    Some((number.parse().ok()?, unit.trim_start()))
}
