//! Beam search and sampling that a grammar and a graph can steer.

mod beam;
mod constraint;
mod error;
mod model;
mod ranking;
mod sample;

pub use beam::{Beam, BeamSettings, beam_search};
pub use constraint::{Constraint, Free};
pub use error::{Error, Result};
pub use model::Model;
pub use sample::{Completion, SampleSettings, sample};
