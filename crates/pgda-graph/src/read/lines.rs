//! A short cut for the plain lines that make up nearly all of a dump. Any other line, and so every
//! error, is left to the full parser.

use std::io;

use memchr::{memchr, memchr3};
use oxrdf::{Literal, NamedNodeRef};

use super::{RawTerm, Sink};
use crate::store::key::Sort;

/// Adds the plain lines at the start of `text`, and returns the rest.
pub(super) fn add_plain<'a>(mut text: &'a [u8], has_graphs: bool, sink: &mut impl Sink) -> io::Result<&'a [u8]> {
    while let Some((triple, rest)) = plain_line(text, has_graphs) {
        if !sink.add(triple, is_valid)? {
            break;
        }
        text = rest;
    }
    Ok(text)
}

#[inline]
fn plain_line(text: &[u8], has_graphs: bool) -> Option<([RawTerm<'_>; 3], &[u8])> {
    let (subject, rest) = iri(text)?;
    let (relation, rest) = iri(skip_blanks(rest))?;
    let rest = skip_blanks(rest);
    let (object, rest) = iri(rest).or_else(|| literal(rest))?;
    let graph = has_graphs.then(|| iri(skip_blanks(rest))).flatten().filter(|&(graph, _)| is_valid(graph));
    let rest = graph.map_or(rest, |(_, rest)| rest);
    match skip_blanks(skip_blanks(rest).strip_prefix(b".")?) {
        [b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..] => Some(([subject, relation, object], rest)),
        _ => None,
    }
}

#[inline]
fn skip_blanks(mut text: &[u8]) -> &[u8] {
    while let [b' ' | b'\t', rest @ ..] = text {
        text = rest;
    }
    text
}

#[inline]
fn iri(text: &[u8]) -> Option<(RawTerm<'_>, &[u8])> {
    let text = text.strip_prefix(b"<")?;
    let end = memchr(b'>', text)?;
    Some((RawTerm::iri(&text[..end]), &text[end + 1..]))
}

#[inline]
fn literal(text: &[u8]) -> Option<(RawTerm<'_>, &[u8])> {
    let text = text.strip_prefix(b"\"")?;
    let (lexical, rest) = text.split_at(memchr3(b'"', b'\\', b'\n', text)?);
    let rest = rest.strip_prefix(b"\"")?;
    let (tail, rest) = match rest {
        [b'^', b'^', rest @ ..] => iri(rest)
            .map(|(datatype, rest)| (datatype.text, rest))
            .filter(|(datatype, _)| datatype.first().is_some_and(u8::is_ascii_alphabetic))?,
        [b'@', tag @ ..] => rest.split_at(1 + tag.iter().take_while(|b| b.is_ascii_lowercase() || **b == b'-').count()),
        _ => (&[][..], rest),
    };
    Some((RawTerm::literal(lexical, tail), rest))
}

/// Whether the full parser would accept the term as it stands. Each distinct term is checked once.
pub(super) fn is_valid(term: RawTerm) -> bool {
    if !term.fits() {
        return false;
    }
    let is_iri = |text| str::from_utf8(text).is_ok_and(|text| NamedNodeRef::new(text).is_ok());
    if term.sort == Sort::Iri {
        return is_iri(term.text);
    }
    let is_language = |tag| Literal::new_language_tagged_literal("", String::from_utf8_lossy(tag)).is_ok();
    str::from_utf8(term.text).is_ok_and(|text| !text.contains('\r'))
        && match term.tail {
            [] => true,
            [b'@', tag @ ..] => is_language(tag),
            datatype => is_iri(datatype),
        }
}
