use std::path::PathBuf;

/// Why an evaluation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A test record is unusable.
    #[error(transparent)]
    Data(#[from] pgda::data::Error),
    /// The graph failed.
    #[error(transparent)]
    Graph(#[from] pgda::graph::Error),
    /// The answerer failed.
    #[error(transparent)]
    Answerer(#[from] pgda::Error),
    /// A plan, or the folder for its results, is unusable.
    #[error("{}: {cause}", path.display())]
    Plan {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A plot could not be made.
    #[error("{}: {cause}", path.display())]
    Plot {
        /// The file that was read or written.
        path: PathBuf,
        /// What went wrong.
        cause: String,
    },
}
