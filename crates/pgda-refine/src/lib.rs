#![doc = include_str!("../README.md")]

mod catalog;
mod encoder;
mod error;
mod link;
mod refiner;
mod retrieve;

pub use catalog::Catalog;
pub use encoder::Encoder;
pub use error::{Error, Result};
pub use link::{Linker, Mentions};
pub use refiner::{Grounded, Outcome, Reading, RefineSettings, Refiner};
pub use retrieve::Entities;
