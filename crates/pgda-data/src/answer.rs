//! When two answers, which are bare text, are the same answer.

use std::collections::HashSet;

use pgda_sexpr::local_name;

/// An answer with its accidents of spelling removed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Answer<'a> {
    Iri(&'a str),
    /// `digits` times ten to the `exponent`, kept as text so that long integers stay exact.
    Number {
        negative: bool,
        digits: String,
        exponent: i64,
    },
    Text(&'a str),
}

impl<'a> Answer<'a> {
    fn new(text: &'a str) -> Self {
        let bare = text.strip_prefix('<').and_then(|t| t.strip_suffix('>'));
        let bare = bare.unwrap_or(text);
        if (bare.contains("://") || bare.starts_with("urn:")) && !bare.contains(' ') {
            return Self::Iri(bare);
        }
        let text = without_zone(text);
        number(text).unwrap_or(Self::Text(text))
    }

    fn local_name(&self) -> Option<Self> {
        let Self::Iri(iri) = self else { return None };
        Some(Self::new(local_name(iri)))
    }
}

/// A set of answers.
pub(crate) struct Answers<'a>(HashSet<Answer<'a>>);

impl<'a> Answers<'a> {
    pub(crate) fn new(texts: &'a [String]) -> Self {
        Self(texts.iter().map(|text| Answer::new(text)).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// How many answers pair off, one to one. An IRI pairs with its bare name, but never with
    /// another IRI that ends in the same name.
    pub(crate) fn common(&self, other: &Self) -> usize {
        let equal = self.0.intersection(&other.0).count();
        equal + self.iris_named_in(other) + other.iris_named_in(self)
    }

    fn iris_named_in(&self, other: &Self) -> usize {
        let names = self.0.difference(&other.0).filter_map(Answer::local_name);
        let unpaired = names.filter(|name| other.0.contains(name) && !self.0.contains(name));
        unpaired.collect::<HashSet<_>>().len()
    }
}

/// Drops the zone from `2005-08:00`, `1931-07-04Z` or `1931-07-04T10:00:00+01:00`.
fn without_zone(text: &str) -> &str {
    const DATE_TIME: &str = "9999-99-99T99:99:99";
    let offset = text.len().checked_sub("+99:99".len());
    let offset = offset.and_then(|at| text.split_at_checked(at));
    let date = match offset {
        Some((date, zone)) if fits(zone, "+99:99") || fits(zone, "-99:99") => date,
        _ => text.strip_suffix('Z').unwrap_or(text),
    };
    let whole_seconds = date.split_once('.').map_or(date, |(whole, _)| whole);
    let unsigned = whole_seconds.strip_prefix('-').unwrap_or(whole_seconds);
    let is_date = [4, 7, 10, 19].iter().any(|&end| fits(unsigned, &DATE_TIME[..end]));
    if is_date { date } else { text }
}

/// Whether `text` is `shape`, with any digit for each 9.
fn fits(text: &str, shape: &str) -> bool {
    let same = |(byte, wanted): (u8, u8)| byte == wanted || wanted == b'9' && byte.is_ascii_digit();
    text.len() == shape.len() && text.bytes().zip(shape.bytes()).all(same)
}

/// Reads any spelling of an XSD number, except unsigned digits with a leading zero: without a
/// datatype to go by, `08` and `02134` are far more often codes than numbers.
fn number(text: &str) -> Option<Answer<'static>> {
    let all_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    if text.len() > 1 && text.starts_with('0') && all_digits(text) {
        return None;
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = [whole, fraction].concat();
    if digits.is_empty() || !all_digits(&digits) {
        return None;
    }
    let significant = digits.trim_end_matches('0');
    let exponent = i64::from(exponent.parse::<i32>().ok()?);
    let exponent = exponent + significant.len().abs_diff(digits.len()) as i64 - fraction.len() as i64;
    let digits = significant.trim_start_matches('0').to_owned();
    let is_zero = digits.is_empty();
    Some(Answer::Number {
        negative: text.starts_with('-') && !is_zero,
        exponent: if is_zero { 0 } else { exponent },
        digits,
    })
}
