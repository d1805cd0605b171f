//! The S-expression text of a form, and the bracket spelling, which has the same grammar and other atoms.

pub(crate) mod atom;
pub(crate) mod parse;
pub(crate) mod print;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Expr, Literal, Name, ParseError, Path, Relation};
use parse::Parser;
use print::Printer;

/// Gives a type `FromStr`, `Display`, and serde as that text.
macro_rules! as_text {
    ($($type:ty: $parse:expr, $print:expr;)*) => {$(
        impl FromStr for $type {
            type Err = ParseError;

            fn from_str(text: &str) -> Result<Self, ParseError> {
                Parser::<Plain>::new(text).whole($parse)
            }
        }

        impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                $print(&mut Printer::<Plain>::new(f), self)
            }
        }

        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
            }
        }
    )*};
}

as_text! {
    Expr: Parser::form, Printer::form;
    Name: Parser::name, Printer::name;
    Relation: Parser::relation, Printer::relation;
    Path: Parser::path, Printer::path;
    Literal: Parser::literal, Printer::literal;
}

/// What an atom turned out to be.
pub(crate) enum Atom {
    Name(Name),
    Literal(Literal),
}

/// What differs between the texts that share the S-expression grammar.
pub(crate) trait Dialect {
    const OPEN: &str = "(";
    const CLOSE: &str = ")";
    /// `lt`, `le`, `gt` and `ge`.
    const COMPARISONS: [&str; 4] = ["lt", "le", "gt", "ge"];

    /// Reads an atom off the front of the text, or says what was expected.
    fn read_atom(text: &str) -> Result<(&str, Atom), &'static str> {
        atom::read(text)
    }

    fn write_name(out: &mut dyn fmt::Write, name: &Name) -> fmt::Result {
        atom::write_name(out, name)
    }

    fn write_literal(out: &mut dyn fmt::Write, literal: &Literal) -> fmt::Result {
        atom::write_literal(out, literal)
    }
}

/// A form's text in a dialect.
pub(crate) fn print<D: Dialect>(form: &Expr) -> String {
    fmt::from_fn(|f| Printer::<D>::new(f).form(form)).to_string()
}

/// The S-expression itself.
pub(crate) struct Plain;

impl Dialect for Plain {}

/// The place of an operand, which says what a lone name there is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Entity,
    Class,
}

impl Place {
    fn holding(self, name: Name) -> Expr {
        if self == Self::Entity { Expr::Entity(name) } else { Expr::Class(name) }
    }
}
