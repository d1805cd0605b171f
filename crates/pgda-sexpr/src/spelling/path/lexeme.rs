//! The words of the path spelling.

use std::fmt;

use crate::spelling::{NAME_QUOTE, stands_bare};
use crate::text::atom;
use crate::{Literal, LiteralKind, Magnitude};

macro_rules! marks {
    ($($mark:ident $text:literal,)*) => {
        /// A fixed text of the path spelling.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Mark {
            $(#[doc = concat!("`", $text, "`")] $mark,)*
        }

        impl Mark {
            /// Every mark.
            pub const ALL: &[Self] = &[$(Self::$mark),*];

            /// Its exact text, with the leading space.
            pub fn text(self) -> &'static str {
                match self {
                    $(Self::$mark => concat!(" ", $text),)*
                }
            }
        }
    };
}

marks! {
    Forward ">",
    Backward "<",
    Class ":",
    And "&",
    Or "| or",
    Not "| not",
    Has "| has",
    Above "| above",
    Below "| below",
    AtLeast "| at least",
    AtMost "| at most",
    Max "| max",
    Min "| min",
    Most "| most",
    Fewest "| fewest",
    Highest "| highest",
    Lowest "| lowest",
    During "| during",
    Now "| now",
    Count "| count",
    Sum "| sum",
    Average "| average",
    Any "| any",
    PathForward ">>",
    PathBackward "<<",
    Top "| top",
    Nth "| nth",
    Ranks "| ranks",
    Open "(",
    Close ")",
}

/// Whether a word starts a mark, and so ends a name.
pub(super) fn is_sigil(word: &str) -> bool {
    matches!(word, ">" | "<" | ">>" | "<<" | ":" | "&" | "|" | "(" | ")")
}

/// One unit of the path spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Lexeme {
    /// A fixed text.
    Mark(Mark),
    /// The spelled name of an entity, class or relation. Its text is the same in every slot.
    Name(String),
    /// A number, date, place or string.
    Literal(Literal),
}

impl Lexeme {
    /// A name.
    pub fn name(name: impl Into<String>) -> Self {
        Self::Name(name.into())
    }

    /// Its exact text, with the leading space and any escapes.
    pub fn text(&self) -> String {
        self.to_string()
    }
}

impl fmt::Display for Lexeme {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_bare =
            |name: &str| stands_bare(name, is_sigil) && !name.starts_with('"') && Magnitude::of(name).is_none();
        match self {
            Self::Mark(mark) => f.write_str(mark.text()),
            Self::Name(name) if is_bare(name) => write!(f, " {name}"),
            Self::Name(name) => f.write_str(" ").and_then(|()| atom::write_quoted(f, name, NAME_QUOTE)),
            Self::Literal(Literal { text, kind: LiteralKind::Bare }) => write!(f, " {text}"),
            Self::Literal(literal) => f.write_str(" ").and_then(|()| atom::write_string(f, literal)),
        }
    }
}

impl From<Mark> for Lexeme {
    fn from(mark: Mark) -> Self {
        Self::Mark(mark)
    }
}

impl From<Literal> for Lexeme {
    fn from(literal: Literal) -> Self {
        Self::Literal(literal)
    }
}

/// Something that may come next.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Next {
    /// This fixed text.
    Mark(Mark),
    /// Any name or literal of this sort.
    Slot(Slot),
    /// The end of the form.
    End,
}

/// A sort of name or literal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Slot {
    /// A [`Lexeme::Name`] for an entity.
    Entity,
    /// A [`Lexeme::Name`] for a class.
    Class,
    /// A [`Lexeme::Name`] for a relation of [`Reader::origin`](super::Reader::origin).
    Relation {
        /// Whether it leaves or enters those nodes.
        direction: Direction,
        /// What it is for.
        usage: Usage,
    },
    /// A number or a date: [`Literal::bare`].
    Number,
    /// A literal in quotes: [`Literal::string`].
    String,
    /// A place in an order: a whole [`Literal::bare`] from 1 up.
    Place,
}

/// Which end of a relation the nodes at hand are on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    /// They are its subjects.
    Out,
    /// They are its objects.
    In,
}

/// What a relation is named for. Under `Order`, `Comparison` and `Total`, the path must end at numbers or dates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Usage {
    /// After `>` or `<`.
    Hop,
    /// In the path of `| max` or `| min`.
    Order,
    /// In the path of `| most` or `| fewest`.
    Count,
    /// In the path of a comparison.
    Comparison,
    /// In the path of `| sum` or `| average`.
    Total,
    /// After `| has`.
    Has,
    /// In `| during` or `| now`. The graph need not have it.
    Time,
}

impl fmt::Display for Next {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mark(mark) => return write!(f, "`{}`", mark.text().trim_start()),
            Self::Slot(Slot::Entity) => "an entity",
            Self::Slot(Slot::Class) => "a class",
            Self::Slot(Slot::Relation { .. }) => "a relation",
            Self::Slot(Slot::Number) => "a number or date",
            Self::Slot(Slot::String) => "a string",
            Self::Slot(Slot::Place) => "a place from 1 up",
            Self::End => "the end",
        })
    }
}
