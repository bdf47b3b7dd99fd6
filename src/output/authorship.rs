//! Tells the results of `sim`, of any version, from other files. It goes by their content, since
//! users copy and rename files, and earlier releases kept no record of theirs.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use serde::Deserialize;

/// Columns that stand side by side in every version of a table. A table needs an entry only if its
/// header varies, or if it is checked before it is written.
const COLUMNS: [&str; 10] = [
    "time_s,threads,running,pending,completed,lost,goal,cpu_percent,latency_mean_s",
    "time_s,reason,change,threads,goal",
    "time_s,goal,throughput_per_s,control_setting,wave_magnitude",
    "workload,arrived_s,started_s,ended_s,latency_s,attempts,outcome",
    "scenario,policy,rank,verdict,deadlocked_runs",
    "quantity,real,predicted,error,predicted_at_measured_rate",
    "runs,deadlocked_runs,cut_short,submitted",
    "seed,collapsed,deadlocked",
    "pool,series,time_s,value",
    "scenario,policy,regret,cost",
];
const HEAD_BYTES: u64 = 1 << 16;
/// A report names its version at its end.
const REPORT_BYTES: u64 = 64 << 20;

#[derive(Deserialize)]
struct Versioned {
    sim_version: String,
}

pub fn is_result(path: &Path) -> bool {
    let Some(head) = head(path, HEAD_BYTES) else { return false };
    let text = String::from_utf8_lossy(&head);
    let first_line = text.lines().next().unwrap_or_default();
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("csv") => COLUMNS.iter().any(|columns| first_line.contains(columns)),
        Some("json") => text.starts_with('{') && has_version(path),
        // A sweep that was killed at once leaves an empty journal.
        Some("jsonl") => head.is_empty() || first_line.contains(r#""shard":{"index":"#),
        Some("toml") => first_line == crate::report::fit::FIRST_LINE,
        Some("md" | "html") => is_report(path),
        Some("svg") => text.starts_with(r#"<svg width="1600""#) && text.contains("DejaVu Sans, V"),
        Some("png") => is_chart(&head),
        _ => false,
    }
}

/// Whether the file is a table with just these columns.
pub fn has_header(path: &Path, header: &[&str]) -> bool {
    let line = header.join(",") + "\n";
    head(path, line.len() as u64).is_some_and(|head| head == line.as_bytes())
}

/// The start of a plain file. `sim` writes no links, and opening a pipe would wait for ever.
fn head(path: &Path, length: u64) -> Option<Vec<u8>> {
    path.symlink_metadata().ok().filter(|metadata| metadata.is_file())?;
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(length).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

fn has_version(path: &Path) -> bool {
    let read = |file| serde_json::from_reader(BufReader::new(file)).ok();
    File::open(path).ok().and_then(read).is_some_and(|json: Versioned| !json.sim_version.is_empty())
}

fn is_report(path: &Path) -> bool {
    let page = head(path, REPORT_BYTES).unwrap_or_default();
    String::from_utf8_lossy(&page).contains("To reproduce it with version ")
}

/// 1600 pixels wide, in 8-bit RGBA, and with no metadata in front of the pixels.
fn is_chart(png: &[u8]) -> bool {
    let parts: [(usize, &[u8]); 3] = [(12, b"IHDR\0\0\x06\x40"), (24, b"\x08\x06"), (37, b"IDAT")];
    parts.iter().all(|(at, part)| png.get(*at..).is_some_and(|rest| rest.starts_with(part)))
}
