use std::fmt::Display;
use std::path::{Path, PathBuf};

/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an answerer could not be built, opened or asked. Each message is complete without its source.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The answerer's folder, or a file in it, is unusable.
    #[error("{}: {cause}", path.display())]
    Folder {
        /// The folder or file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The adapter would be applied to other weights than it was trained on.
    #[error("the model `{0}` has changed since the answerer was built: build it again")]
    ModelChanged(String),
    /// A setting is unknown or does not fit the others.
    #[error("{0}")]
    Setting(String),
    /// There is nothing to train on.
    #[error("there is nothing to train on: no record has a form, and no augmenter wrote any")]
    NoExamples,
    /// A record is unusable.
    #[error(transparent)]
    Data(#[from] pgda_data::Error),
    /// The graph failed.
    #[error(transparent)]
    Graph(#[from] pgda_graph::Error),
    /// A model failed.
    #[error(transparent)]
    Model(#[from] pgda_model::Error),
    /// An augmenter failed.
    #[error(transparent)]
    Augment(#[from] pgda_augment::Error),
    /// Training failed.
    #[error(transparent)]
    Train(#[from] pgda_train::Error),
    /// Decoding failed.
    #[error(transparent)]
    Decode(#[from] pgda_decode::Error),
    /// Linking or retrieval failed.
    #[error(transparent)]
    Refine(#[from] pgda_refine::Error),
}

impl Error {
    pub(crate) fn folder(path: &Path, cause: impl Display) -> Self {
        Self::Folder { path: path.to_owned(), cause: cause.to_string() }
    }

    /// For `map_err`.
    pub(crate) fn at<E: Display>(path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::folder(path, cause)
    }
}
