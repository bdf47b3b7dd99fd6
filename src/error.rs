//! The crate's one error type.

use std::path::{Path, PathBuf};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a command failed. The text names the place, the cause and the remedy.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A scenario, file or argument is wrong, or goes past a stated limit.
    #[error("{0}")]
    Input(String),
    /// Like [`Error::Input`], but what is wrong is a name: of a key, a policy or a metric.
    #[error("{0}")]
    UnknownName(String),
    /// A result could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file concerned.
        path: PathBuf,
        /// What the operating system said.
        source: std::io::Error,
    },
    /// The input was fine, but the work could not be done.
    #[error("{0}")]
    Failed(String),
}

impl Error {
    pub(crate) fn input(cause: impl std::fmt::Display, remedy: impl std::fmt::Display) -> Self {
        Self::Input(format!("{cause}\n  = help: {remedy}"))
    }

    /// The first line, which says what is wrong without the place or the remedy.
    pub(crate) fn cause(&self) -> String {
        self.to_string().lines().next().unwrap_or_default().to_owned()
    }

    /// Marks this as a wrong name, which no other value of the key could mend.
    pub(crate) fn of_name(self) -> Self {
        Self::UnknownName(self.to_string())
    }

    pub(crate) fn unreadable(path: &Path, source: &std::io::Error) -> Self {
        Self::input(
            format_args!("cannot read {}: {source}", path.display()),
            "check the path and its permissions",
        )
    }
}

/// The remedy for a name that is not among `valid`: the nearest one, then all of them.
pub(crate) fn suggest<S: AsRef<str>>(given: &str, valid: &[S]) -> String {
    let names: Vec<&str> = valid.iter().map(AsRef::as_ref).collect();
    let list = names.join(", ");
    match nearest(given, &names) {
        Some(name) => format!("did you mean `{name}`? Valid here: {list}"),
        None => format!("valid here: {list}"),
    }
}

/// The name that `given` is most likely a misspelling of.
pub(crate) fn nearest<'a>(given: &str, names: &[&'a str]) -> Option<&'a str> {
    let given = given.to_lowercase();
    let likeness = |name: &str| strsim::jaro_winkler(&given, &name.to_lowercase());
    let best = names.iter().rev().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))?;
    (likeness(best) > 0.8).then_some(best)
}
