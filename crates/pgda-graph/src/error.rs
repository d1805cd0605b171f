//! What can go wrong.

use std::io;
use std::path::{Path, PathBuf};

use pgda_sexpr::Role;

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to read, build or query a graph. Each message is complete without its source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields are")]
pub enum Error {
    /// A file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// Temporary data could not be written.
    #[error("cannot write temporary data: {0}")]
    Spill(io::Error),
    /// An input file is malformed. Lines count from 1.
    #[error("{}, line {line}: {message}", path.display())]
    Syntax { path: PathBuf, line: u64, message: String },
    /// A store or label index is cut, altered or not one at all.
    #[error("{} is not a usable {what}: {reason}; build it again", path.display())]
    Damaged { path: PathBuf, what: &'static str, reason: &'static str },
    /// A store or label index was written by another release.
    #[error("{} is a {what} of format version {found}, and this release reads version {supported}", path.display())]
    Version { path: PathBuf, what: &'static str, found: u32, supported: u32 },
    /// Writing would destroy something else.
    #[error("{} exists and is not a {expected}, so it is left alone", path.display())]
    Occupied { path: PathBuf, expected: &'static str },
    /// A setting or name that must be an IRI is not one.
    #[error("`{0}` is not a valid IRI")]
    InvalidIri(String),
    /// The date of `NOW` is not one.
    #[error("`{0}` is not a date; write YYYY-MM-DD")]
    InvalidDate(String),
    /// A form names something that the graph lacks.
    #[error("the graph has no {role} `{name}`{}", suggestion(nearest))]
    Unknown { role: Role, name: String, nearest: Option<String> },
    /// A bare name fits several IRIs.
    #[error("`{name}` is ambiguous; write one of <{}>", candidates.join(">, <"))]
    Ambiguous { name: String, candidates: Vec<String> },
    /// A form needs more work than [`Options::budget`](crate::Options::budget) allows.
    #[error("the form needs more than the budget of {limit} steps; narrow it or raise the budget")]
    Budget { limit: u64 },
    /// An endpoint did not finish one query in time, and still answers others.
    #[error("{url} did not answer within {seconds} s")]
    Timeout { url: String, seconds: f64 },
    /// An endpoint sent part of a result, and the rest could not be had.
    #[error("{url} sent an incomplete result: {reason}")]
    Incomplete { url: String, reason: String },
    /// An endpoint cannot be reached, has stalled, refused a query or sent something else than a result.
    #[error("{url}: {reason}")]
    Endpoint { url: String, reason: String },
    /// A job would have to scan a large endpoint.
    #[error("the endpoint is too large to list its {what}; {remedy}")]
    NeedsScan { what: &'static str, remedy: &'static str },
    /// A form cannot be written as SPARQL.
    #[error("{0}")]
    Sparql(String),
    /// A sophia graph failed.
    #[error("the graph failed: {0}")]
    Backend(String),
}

fn suggestion(nearest: &Option<String>) -> String {
    nearest.as_ref().map(|name| format!("; the nearest is `{name}`")).unwrap_or_default()
}

impl Error {
    pub(crate) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }

    /// Whether the fault lies with one form (an unknown name, too much work), so that other forms
    /// may still run.
    pub fn is_about_the_form(&self) -> bool {
        use Error::*;
        matches!(self, Unknown { .. } | Ambiguous { .. } | InvalidIri(_) | Budget { .. } | Timeout { .. } | Sparql(_))
    }
}

/// `None` where the fault [lies with one form](Error::is_about_the_form), so that other forms may go on.
pub fn unless_form_fails<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_about_the_form() => {
            tracing::debug!(%error, "passing over a form");
            Ok(None)
        }
        result => result.map(Some),
    }
}
