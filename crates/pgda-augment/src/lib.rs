#![doc = include_str!("../README.md")]

/// Leaves a try at a dead end.
macro_rules! found {
    ($option:expr) => {
        match $option {
            Some(value) => value,
            None => return Ok(None),
        }
    };
}

mod arpe;
mod augmenter;
mod cold;
mod compose;
mod context;
mod conventions;
mod error;
mod explore;
mod file;
mod gates;
mod glossary;
mod inflect;
mod job;
mod judge;
mod phrase;
mod phrasebook;
mod report;
mod search;
mod settings;
mod spqg;
mod spqr;
mod training;
mod values;
mod ways;
mod wording;
mod words;
mod writer;

pub use arpe::arpe;
pub use augmenter::Augmenter;
pub use cold::{HELD_OUT, cold};
pub use context::Inputs;
pub use error::Error;
pub use glossary::{ClassEntry, Glossary, RelationEntry, glossary};
pub use judge::Judge;
pub use report::{Augmented, Counts, Reason, Reject, Report};
pub use search::FormSearch;
pub use settings::{ArpeSettings, ColdSettings, Gates, Settings, SpqgSettings, SpqrSettings};
pub use spqg::spqg;
pub use spqr::{paraphrase, spqr};
#[cfg(feature = "embedded")]
pub use writer::EmbeddedWriter;
#[cfg(feature = "server")]
pub use writer::ServerWriter;
pub use writer::{CachedWriter, Deliver, Message, Progress, Reply, Request, Speaker, Writer, WriterError};
