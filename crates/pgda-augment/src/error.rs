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
    #[error("{0} needs training records whose forms fit the graph, and there are none")]
    NoTraining(Augmenter),
    /// No augmenter has this name.
    #[error("there is no augmenter `{0}`; use spqg, spqr or arpe")]
    UnknownAugmenter(String),
    /// A prompt file is unreadable or malformed.
    #[error("cannot use the prompt {}: {cause}", path.display())]
    Prompt {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The writer failed.
    #[error("the writer failed: {0}")]
    Writer(WriterError),
}

/// `None` if the fault lies with one form, so that the others may go on.
pub(crate) fn unless_faulty<T>(result: pgda_graph::Result<T>) -> Result<Option<T>, Error> {
    match result {
        Err(fault) if fault.is_about_the_form() => {
            tracing::debug!("passing over a form: {fault}");
            Ok(None)
        }
        other => Ok(Some(other?)),
    }
}
