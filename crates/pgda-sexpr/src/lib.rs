#![doc = include_str!("../README.md")]

mod canonical;
mod error;
mod expr;
mod literal;
mod magnitude;
mod name;
mod pattern;
mod sparql;
mod spelling;
mod text;
mod visit;
mod vocabulary;

pub use error::{ParseError, SparqlError, UnknownName};
pub use expr::{Aggregation, Comparison, Expr, Extreme, Key, MAX_DEPTH, MAX_OPERATORS, Path, Ranks, Time};
pub use literal::{Literal, LiteralKind, XSD};
pub use magnitude::Magnitude;
pub use name::{Name, Relation, Role, local_name};
pub use pattern::Pattern;
pub use spargebra;
pub use sparql::{Conversion, Note, SparqlConverter, SparqlQuery, sparql_string};
pub use spelling::{Candidate, Lexicon, Prompt, Refusal, Spelling, path};
pub use vocabulary::{FREEBASE, Vocabulary};
