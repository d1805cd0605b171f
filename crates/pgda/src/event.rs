//! What a build reports as it goes.

use std::fmt;
use std::time::Duration;

use pgda_augment::Augmenter;

/// A step of a build whose output is kept.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Storing the graph, surveying its schema and indexing its labels.
    Index,
    /// Encoding the names of entities, for the paper's retrieval.
    Encode,
    /// Finding forms for the records that have only answers.
    Search,
    /// Writing training questions.
    Augment(Augmenter),
    /// Training the adapter, or taking in one that was trained elsewhere.
    Train,
    /// Letting the parser give forms to bare questions, which it is then trained on too.
    Label,
    /// Answering the held-out questions, to learn how far the parser's probabilities can be trusted.
    Calibrate,
}

impl Stage {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        [Self::Index, Self::Encode, Self::Search, Self::Train, Self::Label, Self::Calibrate]
            .into_iter()
            .chain(Augmenter::ALL.map(Self::Augment))
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Index => f.pad("index"),
            Self::Encode => f.pad("encode"),
            Self::Augment(augmenter) => f.pad(augmenter.name()),
            Self::Search => f.pad("search"),
            Self::Label => f.pad("label"),
            Self::Train => f.pad("train"),
            Self::Calibrate => f.pad("calibrate"),
        }
    }
}

/// News of a build.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Part of a model's file has arrived.
    Download {
        /// The model's name.
        model: &'a str,
        /// The file's name.
        file: &'a str,
        /// The bytes so far.
        done: u64,
        /// Its size.
        total: u64,
    },
    /// A stage has advanced. A stage with several parts counts each from zero.
    Progress {
        /// The stage.
        stage: Stage,
        /// The units of work that are done.
        done: u64,
        /// The units in all.
        total: u64,
    },
    /// A stage is done.
    Finished {
        /// The stage.
        stage: Stage,
        /// What it made, in one line.
        summary: &'a str,
        /// How long it took, or `None` if an earlier build's output was used.
        took: Option<Duration>,
    },
    /// What became of an augmenter's wordings, in this build or an earlier one.
    Augmented(Augmenter, &'a pgda_augment::Report),
    /// A training record is left out, since it has no form and none can be made. The error names it and says why.
    Skipped(&'a pgda_data::Error),
}
