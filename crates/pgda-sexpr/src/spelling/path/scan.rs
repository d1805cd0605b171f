//! From text to lexemes.

use super::lexeme::is_sigil;
use super::{Lexeme, Mark};
use crate::Literal;
use crate::spelling::NAME_QUOTE;
use crate::text::atom;

/// What the front of a text holds.
pub(super) enum Scan<'a> {
    /// A lexeme, and the text after it.
    Whole(Lexeme, &'a str),
    /// The start of a lexeme that more text could change.
    Partial,
    /// No lexeme, whatever follows; what was expected, if the grammar cannot say it better.
    Invalid(Option<&'static str>),
}

/// The text to scan, which starts with a word.
pub(super) struct Scanner<'a> {
    pub(super) text: &'a str,
    /// Whether a lexeme is known to end where the text does.
    pub(super) at_boundary: bool,
}

impl<'a> Scanner<'a> {
    /// With `one_word`, a number ends at its space, because a relation follows it.
    pub(super) fn scan(&self, one_word: bool) -> Scan<'a> {
        if self.text.starts_with(['"', NAME_QUOTE]) {
            return self.quoted();
        }
        match self.word(self.text) {
            None => Scan::Partial,
            Some((word, _)) if is_sigil(word) => self.mark(),
            Some((word, rest)) if one_word => Scan::Whole(name_or_number(word), rest),
            Some((_, rest)) => self.free_text(rest),
        }
    }

    /// The first word of the text and what follows it, or `None` if the word may go on.
    fn word(&self, text: &'a str) -> Option<(&'a str, &'a str)> {
        let text = text.trim_ascii_start();
        let end = text.find(|c: char| c.is_ascii_whitespace()).or(self.at_boundary.then_some(text.len()))?;
        Some(text.split_at(end))
    }

    fn mark(&self) -> Scan<'a> {
        'marks: for &mark in Mark::ALL {
            let mut rest = self.text;
            for wanted in mark.text().split_ascii_whitespace() {
                match self.word(rest) {
                    None => return Scan::Partial,
                    Some((word, after)) if word == wanted => rest = after,
                    Some(_) => continue 'marks,
                }
            }
            return Scan::Whole(mark.into(), rest);
        }
        Scan::Invalid(None)
    }

    fn free_text(&self, mut rest: &'a str) -> Scan<'a> {
        loop {
            match self.word(rest) {
                None => return Scan::Partial,
                Some((word, after)) if !word.is_empty() && !is_sigil(word) => rest = after,
                Some(_) => {
                    return Scan::Whole(name_or_number(&self.text[..self.text.len() - rest.len()]), rest);
                }
            }
        }
    }

    fn quoted(&self) -> Scan<'a> {
        let read = if self.text.starts_with('"') {
            atom::string(self.text).map(|(rest, literal)| (rest, literal.into()))
        } else {
            atom::quoted(self.text, NAME_QUOTE).map(|(rest, name)| (rest, Lexeme::Name(name)))
        };
        match read {
            Ok((rest, lexeme)) if rest.starts_with(|c: char| c.is_ascii_whitespace()) => Scan::Whole(lexeme, rest),
            Ok((rest @ "", lexeme)) if self.at_boundary => Scan::Whole(lexeme, rest),
            Ok((rest, _)) if self.word(rest).is_some() => Scan::Invalid(Some("a space after the closing quote")),
            Err(expected) if self.at_boundary => Scan::Invalid(Some(expected)),
            _ => Scan::Partial,
        }
    }
}

fn name_or_number(text: &str) -> Lexeme {
    Literal::bare(text).map_or_else(|| Lexeme::name(text), Lexeme::Literal)
}
