#![doc = include_str!("../README.md")]

mod conventions;
mod endpoint;
mod error;
mod eval;
mod file;
mod graph;
mod labels;
mod names;
mod read;
mod schema;
mod sophia;
mod source;
mod sparql;
mod store;
mod term;
mod walk;

pub use conventions::{Conventions, DEFAULT_BASE, Options};
pub use endpoint::Endpoint;
pub use error::{Error, Result, unless_form_fails};
pub use graph::{Answer, Graph, Progress, Sample};
pub use labels::{LabelIndex, Match, NameKind, Word, normalize, readable_name, stem, words};
pub use schema::{ClassInfo, Kind, Kinds, RelationInfo, Schema, ValueType};
pub use sophia::SophiaGraph;
pub use source::GraphSource;
pub use store::{Store, StoreBuilder};
pub use term::{Direction, Hop, Term};
pub use walk::{Ending, Walk, Walker};
