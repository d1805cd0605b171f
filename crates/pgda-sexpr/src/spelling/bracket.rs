//! The atoms of the bracket spelling.

use std::fmt::{self, Write};

use super::{NAME_QUOTE, stands_bare};
use crate::text::{Atom, Dialect, atom};
use crate::{Literal, Name};

pub(super) struct Bracket;

const CLOSED: &str = "a name closed by ` ]`";

impl Dialect for Bracket {
    const OPEN: &str = "( ";
    const CLOSE: &str = " )";
    const COMPARISONS: [&str; 4] = ["LESS THAN", "LESS EQUAL", "GREATER THAN", "GREATER EQUAL"];

    fn read_atom(text: &str) -> Result<(&str, Atom), &'static str> {
        let Some(inside) = text.strip_prefix('[').map(str::trim_ascii_start) else {
            return atom::read(text);
        };
        let (rest, name) = if inside.starts_with(NAME_QUOTE) {
            atom::quoted(inside, NAME_QUOTE)?
        } else {
            let closes = |&at: &usize| atom::word(&inside[at + 2..]).1.is_empty();
            let end = inside.match_indices(" ]").map(|(at, _)| at).find(closes).ok_or(CLOSED)?;
            (&inside[end..], inside[..end].trim_ascii_end().into())
        };
        let rest = rest.trim_ascii_start().strip_prefix(']').ok_or(CLOSED)?;
        Ok((rest, Atom::Name(Name::Bare(name))))
    }

    fn write_name(out: &mut dyn Write, name: &Name) -> fmt::Result {
        out.write_str("[ ")?;
        if stands_bare(name.as_str(), |word| atom::word(word).1 == "]") {
            out.write_str(name.as_str())?;
        } else {
            atom::write_quoted(out, name.as_str(), NAME_QUOTE)?;
        }
        out.write_str(" ]")
    }

    fn write_literal(out: &mut dyn Write, literal: &Literal) -> fmt::Result {
        match literal.matched_magnitude() {
            Some(_) => out.write_str(&literal.text),
            None => atom::write_string(out, literal),
        }
    }
}
