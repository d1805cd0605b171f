/// The result of this crate's operations.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why decoding failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A model has nothing to go on from.
    #[error("a prompt is empty")]
    EmptyPrompt,
    /// A setting is out of its range.
    #[error("{0}")]
    Setting(&'static str),
    /// The graph could not be read.
    #[error(transparent)]
    Graph(#[from] pgda_graph::Error),
    /// The model failed.
    #[error(transparent)]
    Model(#[from] pgda_model::Error),
}
