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
        let found = if rest.is_empty() {
            "the end".into()
        } else {
            format!("`{}`", excerpt.escape_debug())
        };
        Self {
            offset,
            expected: expected.into(),
            found,
        }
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
