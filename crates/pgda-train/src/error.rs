use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why training failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is nothing to learn from.
    #[error("there are no training examples")]
    NoExamples,
    /// An example cannot be trained on.
    #[error("training example {number} {cause}")]
    Example {
        /// Its place in the list, from one.
        number: usize,
        /// What is wrong with it.
        cause: String,
    },
    /// A setting is out of its range.
    #[error("{0}")]
    Setting(&'static str),
    /// The loss or its gradient stopped being a number. The last checkpoint is from before that.
    #[error("training diverged at step {step}: try a lower learning rate")]
    Diverged {
        /// The step, from one.
        step: usize,
    },
    /// A checkpoint could not be read or written.
    #[error("checkpoint {}: {cause}", path.display())]
    Checkpoint {
        /// The file.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
    /// The model failed.
    #[error(transparent)]
    Model(#[from] pgda_model::Error),
}

impl Error {
    pub(crate) fn checkpoint(path: &Path, cause: impl Display) -> Self {
        Self::Checkpoint { path: path.to_owned(), cause: cause.to_string() }
    }
}
