//! Errors, and the places in a file that they name.

use std::fmt;
use std::io;
use std::path::PathBuf;

/// Why a file could not be read, written or scored.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file could not be opened, unpacked or read as UTF-8.
    #[error("cannot read {}: {cause}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The file could not be written. An older file at the path is untouched.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A line or a record is broken.
    #[error("{place}: {cause}")]
    Invalid {
        /// The file and the line or record, such as `train.jsonl, line 7`.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// No gold record says what its answers are.
    #[error("nothing to score: no gold record has `answers`")]
    NoGoldAnswers,
}

/// Where a record was read, such as `train.jsonl, line 7`; empty for one made in memory.
///
/// It is for messages only: all origins compare equal, so a record equals its copy in another file.
#[derive(Clone, Debug, Default)]
pub struct Origin(String);

impl Origin {
    pub(crate) fn line(file: &str, line: usize) -> Self {
        Self(format!("{file}, line {line}"))
    }

    pub(crate) fn item(file: &str, number: usize) -> Self {
        Self(format!("{file}, record {number}"))
    }

    pub(crate) fn error(&self, cause: impl fmt::Display) -> Error {
        Error::Invalid { place: self.0.clone(), cause: cause.to_string() }
    }

    /// An error that also names the record, and so makes sense without a file.
    pub(crate) fn error_in(&self, id: &str, cause: impl fmt::Display) -> Error {
        let place = match self.0.as_str() {
            "" => format!("record {id:?}"),
            place => format!("{place} (id {id:?})"),
        };
        Self(place).error(cause)
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl PartialEq for Origin {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Origin {}
