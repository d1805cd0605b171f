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
    #[error("the training example that begins {prompt:?} {cause}")]
    Example {
        /// The start of its prompt.
        prompt: String,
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
    /// The caller's score failed.
    #[error("scoring the held-out examples failed: {0}")]
    Score(Box<dyn std::error::Error + Send + Sync>),
    /// The model failed, or the run would not fit in memory.
    #[error(transparent)]
    Model(#[from] pgda_model::Error),
}

impl Error {
    pub(crate) fn checkpoint(path: &Path, cause: impl Display) -> Self {
        Self::Checkpoint { path: path.to_owned(), cause: cause.to_string() }
    }
}
