#![doc = include_str!("../README.md")]

mod checkpoint;
mod error;
mod examples;
mod log;
mod memory;
mod optimizer;
mod settings;
mod trainer;

pub use error::{Error, Result};
pub use examples::{Course, Example};
pub use log::{HeldOut, Step};
pub use memory::Plan;
pub use settings::{Schedule, Stopping, TrainSettings};
pub use trainer::{Score, Trained, Trainer};
