use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be found, read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The name is neither a folder nor a model that the hub gives out.
    #[error("unknown model `{model}`: {cause}")]
    UnknownModel {
        /// The name as given.
        model: String,
        /// What was tried.
        cause: String,
    },
    /// The model is not in the cache and could not be fetched.
    #[error("cannot download {file} of `{model}`: {cause}")]
    Download {
        /// The name on the hub.
        model: String,
        /// The file that was needed.
        file: String,
        /// What went wrong.
        cause: String,
    },
    /// A file is missing, damaged, or asks for something that is not implemented.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A setting or a call does not fit the model.
    #[error("{0}")]
    Invalid(String),
    /// A sequence is longer than the model can read.
    #[error("a text of {tokens} tokens is longer than the model's limit of {limit}")]
    TooLong {
        /// The length of the sequence.
        tokens: usize,
        /// The model's context length.
        limit: usize,
    },
    /// There is not enough memory, by an estimate made before the work starts.
    #[error(
        "{task} needs about {:.1} GB of memory, and {:.1} GB are free: choose a smaller model or precision",
        *needed as f64 / 1e9,
        *free as f64 / 1e9
    )]
    Memory {
        /// What does not fit.
        task: &'static str,
        /// The estimate, in bytes.
        needed: u64,
        /// What there is, in bytes.
        free: u64,
    },
    /// A tensor operation failed.
    #[error(transparent)]
    Tensor(#[from] candle_core::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

/// Names the file that a failed operation was about.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::file(path, cause))
    }
}
