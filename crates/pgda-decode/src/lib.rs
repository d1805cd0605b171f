#![doc = include_str!("../README.md")]

mod beam;
mod constraint;
mod error;
mod guide;
mod model;
mod ranking;
mod sample;

pub use beam::{Beam, BeamSettings, beam_search};
pub use constraint::{Constraint, Free};
pub use error::{Error, Result};
pub use guide::{Guide, GuideState};
pub use model::Model;
pub use sample::{Completion, Opening, SampleSettings, sample};
