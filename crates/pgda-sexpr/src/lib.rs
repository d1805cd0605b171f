//! S-expression logical forms for knowledge-graph question answering, to and from SPARQL.

mod error;
mod expr;
mod literal;
mod magnitude;
mod name;
mod text;
mod visit;
mod vocabulary;

pub use error::ParseError;
pub use expr::{Aggregation, Comparison, Expr, Extreme, Key, MAX_DEPTH, Path, Ranks, Time};
pub use literal::{Literal, LiteralKind, XSD};
pub use magnitude::Magnitude;
pub use name::{Name, Relation, Role, local_name};
pub use vocabulary::{FREEBASE, Vocabulary};
