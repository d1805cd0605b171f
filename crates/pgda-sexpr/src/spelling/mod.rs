//! The texts that a model reads and writes.

mod bracket;
mod lexicon;
mod naming;
pub mod path;
mod prompt;
mod refusal;

use serde::{Deserialize, Serialize};

use crate::text::{self, parse::Parser};
use crate::{Expr, ParseError};
use bracket::Bracket;
pub use lexicon::Lexicon;
pub use prompt::{Candidate, Prompt};
pub use refusal::Refusal;

/// How a model writes a form whose names are already spelled (see [`Lexicon`]).
///
/// Printing writes each name's text, and parsing gives [`Name::Bare`](crate::Name::Bare)s, so parsing needs
/// no lexicon and accepts names that nobody knows. What is printed parses to the same canonical form.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Spelling {
    /// Entity first, then its hops: `peru > capital`. See [`path`].
    #[default]
    Path,
    /// ChatKBQA's `normed_sexpr`: `( JOIN ( R [ location , country , capital ] ) [ Peru ] )`.
    /// It keeps the order of operands.
    Bracket,
}

impl Spelling {
    /// The form's text, on one line. To train on it, use [`target`](Self::target).
    pub fn print(self, form: &Expr) -> String {
        self.target(form).split_off(1)
    }

    /// The text that a model writes after the [`Prompt`]: a space, then [`print`](Self::print).
    ///
    /// With that space, the first name has the tokens that it has in the question and in a
    /// [`path::Lexeme`].
    pub fn target(self, form: &Expr) -> String {
        match self {
            Self::Path => path::lexemes(form).iter().map(path::Lexeme::text).collect(),
            Self::Bracket => format!(" {}", text::print::<Bracket>(form)),
        }
    }

    /// Reads a form, with or without space around it.
    pub fn parse(self, text: &str) -> Result<Expr, ParseError> {
        match self {
            Self::Path => {
                let mut reader = path::Reader::new();
                reader.feed(text)?;
                reader.finish()
            }
            Self::Bracket => Parser::<Bracket>::new(text).whole(Parser::form),
        }
    }
}

/// Marks a name that could be misread if it stood bare.
const NAME_QUOTE: char = '`';

/// Whether a name can stand bare among words, given the words that would end it.
fn stands_bare(name: &str, ends_name: impl Fn(&str) -> bool) -> bool {
    !name.starts_with(NAME_QUOTE)
        && !name.contains(char::is_control)
        && name.split(' ').all(|word| !word.is_empty() && !ends_name(word))
}

/// The text with each run of white space or control characters made one space.
fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control());
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}
