//! The one way that names and questions are cut into comparable words.

use std::ops::Range;

use percent_encoding::percent_decode_str;
use pgda_sexpr::local_name;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// A normalised word, and where it stands in the original text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// In lower case and without accents.
    pub text: String,
    /// Its bytes in the original.
    pub span: Range<usize>,
}

/// Cuts a text into words: runs of letters and digits, in lower case and without accents. Each
/// Chinese or Japanese character is a word, since those scripts write no spaces.
pub fn words(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    let (mut is_open, mut is_unspaced) = (false, false);
    for (start, original) in text.char_indices() {
        let end = start + original.len_utf8();
        decompose_compatible(original, |letter| {
            let is_mark = is_combining_mark(letter);
            if !is_mark && !letter.is_alphanumeric() {
                is_open = false;
                return;
            }
            if !is_mark {
                let was_unspaced = std::mem::replace(&mut is_unspaced, is_written_without_spaces(letter));
                if !is_open || is_unspaced || was_unspaced {
                    words.push(Word { text: String::new(), span: start..end });
                    is_open = true;
                }
            }
            if let Some(word) = words.last_mut().filter(|_| is_open) {
                word.span.end = end;
                letter.to_lowercase().for_each(|lower| push_folded(&mut word.text, lower));
            }
        });
    }
    words
}

/// The [`words`] of a text, joined by single spaces.
///
/// ```
/// assert_eq!(pgda_graph::normalize("São Tomé & Príncipe's"), "sao tome principe s");
/// ```
pub fn normalize(text: &str) -> String {
    words(text).into_iter().map(|word| word.text).collect::<Vec<_>>().join(" ")
}

fn is_written_without_spaces(letter: char) -> bool {
    matches!(letter, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{20000}'..='\u{3ffff}')
}

/// Appends a letter as a plain keyboard would type it. Marks that are not accents carry meaning, and stay.
fn push_folded(word: &mut String, letter: char) {
    match letter {
        '\u{300}'..='\u{36f}' => (),
        'ß' => word.push_str("ss"),
        'æ' => word.push_str("ae"),
        'œ' => word.push_str("oe"),
        'þ' => word.push_str("th"),
        'ø' => word.push('o'),
        'ł' => word.push('l'),
        'đ' | 'ð' => word.push('d'),
        'ı' => word.push('i'),
        'ς' => word.push('σ'),
        other => word.push(other),
    }
}

/// The local name of an IRI as people would write it: percent-decoded, with spaces for `_` and
/// between the words of `camelCase`.
///
/// ```
/// assert_eq!(pgda_graph::readable_name("http://example.org/S%C3%A3o_Paulo"), "São Paulo");
/// assert_eq!(pgda_graph::readable_name("http://example.org/hasProductManager"), "has Product Manager");
/// ```
pub fn readable_name(iri: &str) -> String {
    let decoded = percent_decode_str(local_name(iri)).decode_utf8_lossy();
    // A name that marks its words already keeps its `McDonald`.
    if decoded.contains(['_', ' ']) {
        return decoded.replace('_', " ");
    }
    let mut name = String::new();
    for letter in decoded.chars() {
        if letter.is_uppercase() && name.ends_with(char::is_lowercase) {
            name.push(' ');
        }
        name.push(letter);
    }
    name
}

/// A rough stem of an English word in lower case, the same for `city` and `cities` or for `traverse` and `traversed`.
pub fn stem(word: &str) -> &str {
    let word = match word {
        "people" => "person",
        "children" => "child",
        _ => word,
    };
    let stems = ["ies", "ing", "ed", "es", "s", "e", "y"].iter();
    let mut stems = stems.filter_map(|ending| word.strip_suffix(ending));
    let stem = stems.find(|stem| stem.len() >= 3);
    stem.filter(|_| !word.ends_with("ss")).unwrap_or(word)
}
