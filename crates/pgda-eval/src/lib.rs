#![doc = include_str!("../README.md")]

mod ablate;
mod bootstrap;
mod error;
mod evaluate;
mod forms;
mod generate;
mod pace;
mod plot;
mod report;
mod trial;

pub use ablate::{Cell, News, Plan, ablate};
pub use error::Error;
pub use evaluate::{Evaluation, Linking, evaluate};
pub use forms::{FormMatch, FormScores};
pub use generate::{Beams, Generation, GenerationReport, generate};
pub use plot::plot_training;
pub use report::{Intervals, PatternScores, Report};
pub use trial::{Cause, Trial};
