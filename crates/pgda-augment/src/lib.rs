#![doc = include_str!("../README.md")]

mod arpe;
mod augmenter;
mod compose;
mod context;
mod conventions;
#[cfg(feature = "embedded")]
mod embedded;
mod error;
mod explore;
mod gates;
mod glossary;
mod job;
mod phrase;
mod prompt;
mod report;
mod settings;
mod spqg;
mod spqr;
mod training;
mod wording;
mod words;
mod writer;

pub use arpe::arpe;
pub use augmenter::Augmenter;
pub use context::Inputs;
#[cfg(feature = "embedded")]
pub use embedded::EmbeddedWriter;
pub use error::Error;
pub use report::{Augmented, Reason, Reject, Report};
pub use settings::{ArpeSettings, Gates, Settings, SpqgSettings, SpqrSettings};
pub use spqg::spqg;
pub use spqr::spqr;
pub use writer::{Batch, Message, Progress, Reply, Request, Speaker, Writer, WriterError};
