#![doc = include_str!("../README.md")]

mod agreement;
mod catalog;
mod coverage;
mod encoder;
mod error;
mod link;
mod outcome;
mod refiner;
mod retrieve;
mod settings;
mod support;
mod vectors;
mod weigh;

pub use agreement::first_hop_from;
pub use catalog::Catalog;
pub use coverage::Coverage;
pub use encoder::{Encoder, similarity};
pub use error::{Error, Result};
pub use link::{Linker, Links, Mentions, Obstacle, SchemaWords};
pub use outcome::{Grounded, Outcome, Reading, Refined};
pub use refiner::Refiner;
pub use retrieve::Entities;
pub use settings::{Choice, RefineSettings, Weights};
pub use support::{Triple, support};
pub use vectors::NameVectors;
