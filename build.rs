//! Lists the files in `scenarios/`, so that `sim new` and `sim arena` have them wherever they are installed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=scenarios");
    list("scenarios", "examples.rs")?;
    list("scenarios/arena", "arena.rs")
}

/// Writes an expression with the name and the text of each file in `folder`.
fn list(folder: &str, name: &str) -> io::Result<()> {
    let entries = fs::read_dir(folder)?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<PathBuf>>>()?;
    paths.sort();
    let names = paths.iter().filter(|path| path.is_file()).filter_map(|p| p.file_name()?.to_str());
    let entry = |name: &str| {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/{folder}/\", {name:?})");
        format!("({name:?}, include_str!({path})),\n")
    };
    let list: String = names.filter(|name| !name.starts_with('.')).map(entry).collect();
    let out = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&out).join(name), format!("&[{list}]"))
}
