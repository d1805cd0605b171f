//! What can go wrong.

use std::path::PathBuf;

use crate::{Augmenter, WriterError};

/// Why an augmenter could not run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The graph failed, or lacks a relation that the settings name.
    #[error(transparent)]
    Graph(#[from] pgda_graph::Error),
    /// A training record has a broken form.
    #[error(transparent)]
    Record(#[from] pgda_data::Error),
    /// The named augmenter starts from training questions, and there are none that it can use.
    #[error(
        "{0} needs training records whose forms fit the graph, and there are none; `cold` starts from the graph alone"
    )]
    NoTraining(Augmenter),
    /// No augmenter has this name.
    #[error("there is no augmenter `{0}`; use spqg, spqr, arpe or cold")]
    UnknownAugmenter(String),
    /// A prompt file is unreadable or malformed.
    #[error("cannot use the prompt {}: {cause}", path.display())]
    Prompt {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// A glossary is unreadable or malformed, or does not fit the graph.
    #[error("{place}: {cause}")]
    Glossary {
        /// The file, and the entry in it.
        place: String,
        /// What is wrong there.
        cause: String,
    },
    /// The judge failed.
    #[error("the judge failed: {0}")]
    Judge(WriterError),
    /// The writer failed.
    #[error("the writer failed: {0}")]
    Writer(WriterError),
}
