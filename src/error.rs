//! A failure as finished text, which stands in front of the [`Diagnostic`] that it came from.

use std::path::PathBuf;

use crate::{Diagnostic, DiagnosticKind};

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

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        let text = diagnostic.to_string();
        match diagnostic.kind() {
            DiagnosticKind::Input => Self::Input(text),
            DiagnosticKind::UnknownName => Self::UnknownName(text),
            DiagnosticKind::Failed => Self::Failed(text),
        }
    }
}

/// For the errors of users' own policies, which arrive as text.
impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let kind = match error {
            Error::Input(_) => DiagnosticKind::Input,
            Error::UnknownName(_) => DiagnosticKind::UnknownName,
            Error::Write { .. } | Error::Failed(_) => DiagnosticKind::Failed,
        };
        let text = error.to_string();
        let (cause, details) = text.split_once('\n').unwrap_or((&text, ""));
        Self::new(kind, cause).with_details(details)
    }
}
