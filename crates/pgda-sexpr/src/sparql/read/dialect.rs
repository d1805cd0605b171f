//! Virtuoso's dialect as standard SPARQL, and the limits on a query's size.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take_till, take_while1};
use nom::character::complete::{anychar, char};
use nom::combinator::recognize;

use super::Result;
use crate::SparqlError;

const MAX_BYTES: usize = 1 << 20;
const MAX_TOKENS: usize = 10_000;
/// Braces, brackets and parentheses that are open at once.
const MAX_NESTING: usize = 48;
/// Signs and braces in all. The parser nests a level for each link of `a || b || c`.
const MAX_LINKS: usize = 1000;

/// Rewrites `OR` and `AND`, and escapes the dots in prefixed names, where spargebra stops at the second.
/// Lines keep their numbers.
pub(super) fn standard(query: &str) -> Result<String> {
    let exceeds = |limit: usize, what| Err(SparqlError::TooLarge(format!("{limit} {what} in a query")));
    if query.len() > MAX_BYTES {
        return exceeds(MAX_BYTES, "bytes");
    }
    let mut rest = query.trim_start_matches('\u{feff}');
    let mut standard = String::with_capacity(rest.len());
    let (mut tokens, mut nesting, mut links) = (0, 0_usize, 0);
    while let Some(token) = token(rest) {
        rest = &rest[token.len()..];
        match token.split_once(':') {
            Some((prefix, local)) if token.starts_with(is_name_char) => {
                standard.extend([prefix, ":", &local.replace("\\.", ".").replace('.', "\\.")]);
            }
            _ if token.eq_ignore_ascii_case("OR") => standard.push_str("||"),
            _ if token.eq_ignore_ascii_case("AND") => standard.push_str("&& "),
            _ => standard.push_str(token),
        }
        tokens += usize::from(!token.trim().is_empty());
        links += usize::from(matches!(token, "|" | "&" | "+" | "-" | "*" | "/" | "!" | "{" | "[" | "("));
        nesting += usize::from(matches!(token, "(" | "{" | "["));
        nesting = nesting.saturating_sub(usize::from(matches!(token, ")" | "}" | "]")));
        for (count, limit, what) in [
            (tokens, MAX_TOKENS, "tokens"),
            (nesting, MAX_NESTING, "levels of nesting"),
            (links, MAX_LINKS, "operators"),
        ] {
            if count > limit {
                return exceeds(limit, what);
            }
        }
    }
    Ok(standard)
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | ':')
}

/// A string, IRI, comment, variable, word or prefixed name; or else one character.
fn token(text: &str) -> Option<&str> {
    if text.starts_with(['"', '\'']) {
        return Some(string(text));
    }
    if text.starts_with(is_name_char) {
        return Some(word(text));
    }
    let iri = recognize((char::<_, ()>('<'), take_till(|c| c <= ' ' || "<>\"{}|^`".contains(c)), char('>')));
    let comment = recognize((char('#'), take_till(|c| c == '\n' || c == '\r')));
    let marked =
        recognize((alt((char('?'), char('$'), char('@'))), take_while1(|c: char| c.is_alphanumeric() || c == '_')));
    alt((iri, comment, marked, recognize(anychar))).parse(text).ok().map(|(_, token)| token)
}

fn string(text: &str) -> &str {
    let mark = ["\"\"\"", "'''"].into_iter().find(|long| text.starts_with(long)).unwrap_or(&text[..1]);
    let mut chars = text[mark.len()..].chars();
    while !chars.as_str().starts_with(mark) {
        match chars.next() {
            Some('\\') => drop(chars.next()),
            Some(_) => {}
            None => return text,
        }
    }
    &text[..text.len() - chars.as_str().len() + mark.len()]
}

/// A final dot is not part of a name, and only a prefixed name has dots, hyphens and escapes.
fn word(text: &str) -> &str {
    let plain = text.find(|c| !is_name_char(c)).unwrap_or(text.len());
    if !text[..plain].contains(':') {
        return &text[..plain];
    }
    let (mut end, mut escaped) = (plain, false);
    for (at, c) in text.char_indices().skip_while(|&(at, _)| at < plain) {
        if escaped || is_name_char(c) || matches!(c, '-' | '%') {
            end = at + c.len_utf8();
        } else if !matches!(c, '.' | '\\') {
            break;
        }
        escaped = !escaped && c == '\\';
    }
    &text[..end]
}

/// The parser's message on one line, without the tail of a long list of expected tokens.
pub(super) fn brief(message: &str) -> String {
    let line = message.lines().next().unwrap_or_default();
    match line.char_indices().nth(160) {
        Some((end, _)) => format!("{}...", &line[..end]),
        None => line.into(),
    }
}
