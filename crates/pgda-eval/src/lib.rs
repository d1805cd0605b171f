#![doc = include_str!("../README.md")]

mod error;
mod evaluate;
mod forms;
mod generate;
mod pace;
mod plot;

pub use error::Error;
pub use evaluate::{Evaluation, Linking, Report, Trial, evaluate};
pub use forms::{FormMatch, FormScores};
pub use generate::{Beams, Generation, GenerationReport, generate};
pub use plot::plot_training;
