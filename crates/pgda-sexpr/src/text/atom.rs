//! Names and literals as text.

use std::fmt::{self, Write};

use nom::Parser;
use nom::bytes::complete::take_till;
use nom::character::complete::{alpha1, alphanumeric1, char};
use nom::combinator::recognize;
use nom::multi::many0_count;
use nom::sequence::delimited;

use super::Atom;
use crate::{Literal, LiteralKind, Magnitude, Name, XSD};

type Read<'a, T> = Result<(&'a str, T), &'static str>;

/// Splits the text at the first space or parenthesis, and returns the rest and the word.
#[inline]
pub(crate) fn word(text: &str) -> (&str, &str) {
    let end = text.bytes().position(|byte| byte <= b')' && matches!(byte, 0..=b' ' | b'(' | b')'));
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (rest, word)
}

/// For each byte, whether it is one that bare names mostly consist of.
const IS_COMMON: [bool; 256] = {
    let (mut table, mut byte) = ([false; 256], 0_u8);
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'.';
        byte += 1;
    }
    table
};

/// The rest and the word, if the text starts with what can only be a bare name. Most atoms are one.
#[inline]
pub(crate) fn common_name(text: &str) -> Option<(&str, &str)> {
    let bytes = text.as_bytes();
    let end = bytes.iter().position(|&byte| !IS_COMMON[usize::from(byte)])?;
    (bytes[0].is_ascii_alphabetic() && matches!(bytes[end], b' ' | b')')).then(|| (&text[end..], &text[..end]))
}

pub(crate) fn read(text: &str) -> Read<'_, Atom> {
    match text.as_bytes().first() {
        Some(b'"') => string(text).map(|(rest, literal)| (rest, Atom::Literal(literal))),
        Some(b'|') => quoted(text, '|').map(|(rest, name)| (rest, Atom::Name(Name::Bare(name)))),
        Some(b'<') => iri(text).map(|(rest, iri)| (rest, Atom::Name(Name::iri(iri)))),
        _ => match word(text) {
            (_, "") => Err("a name, a literal or `(`"),
            (rest, word) => Ok((rest, classify(word)?)),
        },
    }
}

fn classify(word: &str) -> Result<Atom, &'static str> {
    if let Some((text, suffix)) = word.split_once("^^") {
        return match datatype(suffix)? {
            ("", datatype) => Ok(Atom::Literal(Literal::typed(text, datatype))),
            _ => Err("a space after the datatype"),
        };
    }
    Ok(match Literal::bare(word) {
        Some(literal) => Atom::Literal(literal),
        None if word.contains(':') => {
            Atom::Name(if word.contains("://") { Name::iri(word) } else { Name::Prefixed(word.into()) })
        }
        None => Atom::Name(Name::bare(word)),
    })
}

fn iri(text: &str) -> Read<'_, &str> {
    let mut iri = delimited(char::<_, ()>('<'), take_till(|c| c == '>' || c == '\n'), char('>'));
    iri.parse(text).map_err(|_| "an IRI closed by `>`")
}

fn datatype(text: &str) -> Read<'_, String> {
    if text.starts_with('<') {
        return iri(text).map(|(rest, iri)| (rest, iri.into()));
    }
    let (rest, word) = word(text);
    match word.strip_prefix("xsd:") {
        Some(local) => Ok((rest, format!("{XSD}{local}"))),
        None if word.contains(':') => Ok((rest, word.into())),
        None => Err("a datatype after `^^`, as an IRI or `xsd:name`"),
    }
}

/// Reads a string in double quotes, with its tag or datatype.
pub(crate) fn string(text: &str) -> Read<'_, Literal> {
    let (rest, text) = quoted(text, '"')?;
    if let Some(rest) = rest.strip_prefix('@') {
        let mut tag = recognize((alpha1::<_, ()>, many0_count((char('-'), alphanumeric1))));
        let (rest, tag) = tag.parse(rest).map_err(|_| "a language tag after `@`")?;
        Ok((rest, Literal::tagged(text, tag)))
    } else if let Some(rest) = rest.strip_prefix("^^") {
        datatype(rest).map(|(rest, datatype)| (rest, Literal::typed(text, datatype)))
    } else {
        Ok((rest, Literal::string(text)))
    }
}

/// Reads text between two `mark`s, the first of which starts `text`, and undoes [`write_quoted`].
pub(crate) fn quoted(text: &str, mark: char) -> Read<'_, String> {
    let unclosed = match mark {
        '"' => "a string closed by `\"`",
        '|' => "a name closed by `|`",
        _ => "a name closed by its opening mark",
    };
    let mut rest = &text[1..];
    let mut content = String::new();
    loop {
        let (run, tail) = rest.split_at(rest.find([mark, '\\']).ok_or(unclosed)?);
        content.push_str(run);
        let mut chars = tail.chars();
        if chars.next() == Some(mark) {
            return Ok((chars.as_str(), content));
        }
        match chars.next().ok_or(unclosed)? {
            'n' => content.push('\n'),
            'r' => content.push('\r'),
            escaped if escaped == mark || escaped == '\\' => content.push(escaped),
            other => content.extend(['\\', other]),
        }
        rest = chars.as_str();
    }
}

/// Writes text between two `mark`s, on one line.
pub(crate) fn write_quoted(out: &mut dyn Write, text: &str, mark: char) -> fmt::Result {
    out.write_char(mark)?;
    for c in text.chars() {
        match c {
            '\n' => out.write_str("\\n")?,
            '\r' => out.write_str("\\r")?,
            _ if c == mark || c == '\\' => write!(out, "\\{c}")?,
            _ => out.write_char(c)?,
        }
    }
    out.write_char(mark)
}

/// Whether the text reads back as one word with no mark in it.
fn is_plain_word(text: &str) -> bool {
    word(text).0.is_empty() && !text.is_empty() && !text.starts_with(['"', '|', '<']) && !text.contains('^')
}

pub(crate) fn write_name(out: &mut dyn Write, name: &Name) -> fmt::Result {
    let is_plain =
        |text: &str| is_plain_word(text) && !text.contains(':') && text != "SELF" && Magnitude::of(text).is_none();
    match name {
        Name::Iri(iri) => write!(out, "<{iri}>"),
        Name::Bare(text) if !is_plain(text) => write_quoted(out, text, '|'),
        Name::Prefixed(text) | Name::Bare(text) => out.write_str(text),
    }
}

pub(crate) fn write_literal(out: &mut dyn Write, literal: &Literal) -> fmt::Result {
    let Literal { text, kind } = literal;
    match kind {
        LiteralKind::Bare => out.write_str(text),
        LiteralKind::Typed(iri) if is_plain_word(text) && is_plain_iri(iri) => {
            write!(out, "{text}^^{iri}")
        }
        _ => write_string(out, literal),
    }
}

/// Writes any literal in double quotes, with its tag or datatype.
pub(crate) fn write_string(out: &mut dyn Write, literal: &Literal) -> fmt::Result {
    write_quoted(out, &literal.text, '"')?;
    match &literal.kind {
        LiteralKind::Bare | LiteralKind::String => Ok(()),
        LiteralKind::Tagged(tag) => write!(out, "@{tag}"),
        LiteralKind::Typed(iri) => match iri.strip_prefix(XSD) {
            Some(local) if is_plain_word(local) => write!(out, "^^xsd:{local}"),
            _ => write!(out, "^^<{iri}>"),
        },
    }
}

fn is_plain_iri(iri: &str) -> bool {
    is_plain_word(iri) && iri.contains("://")
}
