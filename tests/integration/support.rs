//! What the tests share.

use std::path::{Path, PathBuf};
use std::process::Output;

use threadpool_sim::policy::Policies;
use threadpool_sim::{Document, Estimate, Model, Run, simulate};

/// A path inside the repository.
pub fn repo(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn model(toml: &str) -> Model {
    let model =
        Document::parse(toml, "test.toml").and_then(|d| Model::new(&d, &Policies::builtin()));
    model.unwrap_or_else(|error| panic!("{error}\n{toml}"))
}

/// A scenario file of the repository, with `--set` overrides.
pub fn shipped(path: &str, sets: &[(&str, &str)]) -> Model {
    let mut document = Document::load(repo(path)).unwrap();
    sets.iter().for_each(|(key, value)| document.set(key, value).unwrap());
    Model::new(&document, &Policies::builtin()).unwrap()
}

/// Runs on seeds 1 to `count`.
pub fn runs(model: &Model, count: u64) -> Vec<Run> {
    (1..=count).map(|seed| simulate(model, seed).unwrap()).collect()
}

pub fn median<T>(items: &[T], value: impl Fn(&T) -> f64) -> f64 {
    Estimate::of(items.iter().map(value)).unwrap().median
}

/// One run on four cores of the textbook machine. `top` may not begin a table.
pub fn punctual(top: &str, workloads: &[(&str, &str)]) -> Run {
    let workload = |(arrivals, steps): &(&str, &str)| {
        format!("[[workload]]\narrivals = {{ {arrivals} }}\nsteps = {steps}\n")
    };
    let workloads: String = workloads.iter().map(workload).collect();
    let machine = "machine = { cores = 4, wake_delay = '0s', thread_start = '0s' }";
    simulate(&model(&format!("{machine}\n{top}\n{workloads}")), 1).unwrap()
}

/// The text of one of the scenarios on which advice is hard to get right.
pub fn fault(name: &str) -> String {
    std::fs::read_to_string(repo(&format!("tests/data/faults/{name}.toml"))).unwrap()
}

/// A temporary working directory in which to run the binary.
pub struct Sandbox(tempfile::TempDir);

/// What a command printed, and its exit status.
#[derive(Debug)]
pub struct Finished {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn json(&self, name: &str) -> serde_json::Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    pub fn command(&self) -> std::process::Command {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sim"));
        command.current_dir(self.0.path());
        command
    }

    pub fn sim(&self, args: &[&str]) -> Finished {
        self.command().args(args).output().unwrap().into()
    }

    /// Runs a command that must succeed, and returns its standard output.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let finished = self.sim(args);
        assert_eq!(finished.code, Some(0), "{args:?}: {}", finished.stderr);
        finished.stdout
    }

    /// Runs a command that must be refused as bad input, with each of `words` in the message.
    #[track_caller]
    pub fn refused(&self, args: &[&str], words: &[&str]) {
        let Finished { code, stderr, .. } = self.sim(args);
        assert_eq!(code, Some(2), "{args:?}: {stderr}");
        words.iter().for_each(|word| assert!(stderr.contains(word), "no {word:?} in:\n{stderr}"));
    }
}

impl From<Output> for Finished {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}
