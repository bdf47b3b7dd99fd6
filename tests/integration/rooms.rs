//! The source keeps to the picture in `maintainers/architecture.md`.

use std::path::{Path, PathBuf};

use crate::support::repo;

/// Each room may use only those before it.
const ROOMS: [&str; 12] = [
    "basics", "scenario", "evidence", "runtimes", "metrics", "model", "simulate", "pool", "real",
    "study", "present", "cli",
];

fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let paths = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match std::fs::read_to_string(&path) {
        Ok(text) => vec![(path, text.split("#[cfg(test)]").next().unwrap().to_owned())],
        Err(_) => sources(&path),
    };
    paths.flat_map(read).collect()
}

#[test]
fn no_room_uses_one_above_it() {
    for (floor, room) in ROOMS.iter().enumerate() {
        for (path, text) in sources(&repo(&format!("src/{room}"))) {
            let code = || text.lines().filter(|line| !line.trim_start().starts_with("//"));
            for above in &ROOMS[floor + 1..] {
                let name = format!("crate::{above}::");
                assert!(!code().any(|line| line.contains(&name)), "{path:?} uses {above}");
            }
        }
    }
}

#[test]
fn the_simulation_names_no_runtime() {
    for (path, text) in sources(&repo("src/simulate")) {
        for name in ["dotnet", ".net", "kestrel", "java", "tomcat", "jetty", "tokio"] {
            assert!(!text.to_lowercase().contains(name), "{path:?} names {name}");
        }
    }
}
