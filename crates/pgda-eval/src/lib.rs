#![doc = include_str!("../README.md")]

mod evaluate;
mod forms;

pub use evaluate::{Error, Evaluation, Linking, Report, Trial, evaluate};
pub use forms::FormMatch;
