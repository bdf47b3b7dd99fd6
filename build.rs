//! Lists the files in `scenarios/`, so that `sim new` has them wherever it is installed.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=scenarios");
    let entries = fs::read_dir("scenarios")?.map(|entry| Ok(entry?.path()));
    let mut paths = entries.collect::<io::Result<Vec<PathBuf>>>()?;
    paths.sort();
    let names = paths.iter().filter(|path| path.is_file()).filter_map(|p| p.file_name()?.to_str());
    let entry = |name: &str| {
        let path = format!("concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/scenarios/\", {name:?})");
        format!("({name:?}, include_str!({path})),\n")
    };
    let list: String = names.filter(|name| !name.starts_with('.')).map(entry).collect();
    let folder = env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
    fs::write(Path::new(&folder).join("examples.rs"), format!("&[{list}]"))
}
