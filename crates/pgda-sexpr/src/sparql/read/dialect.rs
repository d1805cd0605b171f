//! Virtuoso's dialect as standard SPARQL.

use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{take_till, take_while1};
use nom::character::complete::{anychar, char};
use nom::combinator::recognize;

use super::Result;
use super::meter::Meter;

/// Rewrites `OR` and `AND`, and escapes the dots in prefixed names, where spargebra stops at the second.
/// Lines keep their numbers.
pub(super) fn standard(query: &str) -> Result<String> {
    let mut rest = query.trim_start_matches('\u{feff}');
    let (mut standard, mut meter) = (String::new(), Meter::default());
    while let Some(token) = token(rest) {
        meter.add(token)?;
        rest = &rest[token.len()..];
        match token.split_once(':') {
            Some((prefix, local)) if token.starts_with(is_name_char) => {
                standard.extend([prefix, ":", &local.replace("\\.", ".").replace('.', "\\.")]);
            }
            _ if token.eq_ignore_ascii_case("OR") => standard.push_str("||"),
            _ if token.eq_ignore_ascii_case("AND") => standard.push_str("&& "),
            _ => standard.push_str(token),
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

/// The parser's message on one line, with the line of the query that it points at.
pub(super) fn explained(message: &str, query: &str) -> String {
    let brief =
        |text: &str, length| text.lines().next().unwrap_or_default().trim().chars().take(length).collect::<String>();
    let number = message.strip_prefix("error at ").and_then(|place| place.split(':').next()?.parse::<usize>().ok());
    match number.and_then(|number| query.lines().nth(number.checked_sub(1)?)) {
        Some(line) => format!("{}, in the line `{}`", brief(message, 160), brief(line, 120)),
        None => brief(message, 160),
    }
}
