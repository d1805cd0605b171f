/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why linking or retrieval failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The graph could not be read.
    #[error(transparent)]
    Graph(#[from] pgda_graph::Error),
    /// The sentence encoder failed.
    #[error(transparent)]
    Encoder(Box<dyn std::error::Error + Send + Sync>),
}
