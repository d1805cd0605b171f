#![doc = include_str!("../README.md")]

mod alpaca;
mod answer;
mod convert;
mod error;
mod json;
mod layout;
mod metrics;
mod prediction;
mod record;
mod table;
mod write;

pub use alpaca::{Alpaca, AlpacaExample};
pub use convert::{Notation, TranslateError, Translator};
pub use error::{Error, Origin};
pub use json::read_text;
pub use layout::{parse_records, read_records};
pub use metrics::{Score, Summary, score, score_answers};
pub use prediction::{Prediction, read_predictions};
pub use record::Record;
pub use table::write_table;
pub use write::{print_lines, write_lines, write_text};
