#![doc = include_str!("../README.md")]

mod batches;
mod checkpoint;
mod error;
mod optimizer;
mod settings;
mod trainer;

pub use batches::Example;
pub use error::{Error, Result};
pub use settings::{Schedule, TrainSettings};
pub use trainer::{Step, Trained, Trainer};
