//! What can go wrong.

use crate::{MAX_DEPTH, MAX_OPERATORS, Role};

/// Text that is not a form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("at byte {offset}: expected {expected}, found {found}")]
pub struct ParseError {
    /// Where the fault is, in bytes from the start of the text.
    pub offset: usize,
    /// What could have stood there.
    pub expected: String,
    /// What stands there: a quoted excerpt, or "the end".
    pub found: String,
}

impl ParseError {
    pub(crate) fn new(offset: usize, expected: impl Into<String>, rest: &str) -> Self {
        let excerpt: String = rest.chars().take(24).collect();
        let found = if rest.is_empty() { "the end".into() } else { format!("`{}`", excerpt.escape_debug()) };
        Self { offset, expected: expected.into(), found }
    }
}

pub(crate) fn shallower() -> String {
    format!("at most {MAX_DEPTH} levels of nesting and {MAX_OPERATORS} operators")
}

/// A name that neither the [`Lexicon`](crate::Lexicon) nor the candidates have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown {role} `{name}`")]
pub struct UnknownName {
    /// What the name stands for in the form.
    pub role: Role,
    /// The name's text.
    pub name: String,
}

/// A form that has no query, or a query that has no form.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SparqlError {
    /// A name that gives no valid IRI.
    #[error("`{name}` gives no IRI: {cause}")]
    Name {
        /// The name as the form writes it.
        name: String,
        /// Why not.
        cause: String,
    },
    /// Text that is not a SPARQL query. The message has the line and column.
    #[error("invalid SPARQL: {0}")]
    Syntax(String),
    /// A construct that the other language cannot express.
    #[error("cannot convert {0}")]
    Unsupported(String),
    /// Input past a limit of size or nesting.
    #[error("too large to convert: the limit is {0}")]
    TooLarge(String),
}

impl SparqlError {
    pub(crate) fn unsupported(construct: impl Into<String>) -> Self {
        Self::Unsupported(construct.into())
    }
}
