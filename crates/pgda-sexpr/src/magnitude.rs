//! Numbers and dates on one scale.

use std::cmp::Ordering;

use nom::bytes::complete::take_while_m_n;
use nom::character::complete::{char, digit0, digit1};
use nom::combinator::{all_consuming, opt, recognize};
use nom::sequence::preceded;
use nom::{IResult, Parser};

/// The number or date that a literal spells.
///
/// It is read from the lexical form alone, so datatypes do not matter and numerals stored as strings
/// count. A number is an `f64`. A date is `Y`, `Y-MM`, `Y-MM-DD` or `Y-MM-DDThh:mm:ss`, taken as
/// written: its zone and any fraction of a second are ignored. A year alone is the same as that number.
///
/// `Ord` is the total order of superlatives: by number or year, then by month, day and time, with
/// what is not written counting as 0, so a year comes before its months. Comparisons use [`compare`](Self::compare).
///
/// ```
/// use pgda_sexpr::Magnitude;
///
/// let [year, day] = ["1931-08:00", "1931-07-04"].map(|text| Magnitude::of(text).unwrap());
/// assert!(year < day);
/// assert!(year.compare(&day).is_eq());
/// assert!(year.contains(&day) && !day.contains(&year));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Magnitude {
    scalar: f64,
    /// Month, day, hour, minute and second; those past `precision` are 0.
    fields: [u8; 5],
    precision: u8,
}

impl Magnitude {
    /// Reads a lexical form. Infinities and `NaN` have no magnitude.
    pub fn of(text: &str) -> Option<Self> {
        if !matches!(text.as_bytes().first()?, b'0'..=b'9' | b'+' | b'-' | b'.') {
            return None;
        }
        match text.parse() {
            Ok(number) => Self::number(number),
            Err(_) => Self::date(text),
        }
    }

    /// A finite number.
    pub fn number(number: f64) -> Option<Self> {
        // Adding zero turns -0 into 0.
        number.is_finite().then_some(Self { scalar: number + 0.0, fields: [0; 5], precision: 0 })
    }

    fn date(text: &str) -> Option<Self> {
        let year = recognize((opt(char('-')), digit1));
        let time = (field('T'), field(':'), field(':'), opt((char('.'), digit0)));
        let finer = opt((field('-'), opt((field('-'), opt(time)))));
        let (_, (year, finer)) = all_consuming((year, finer)).parse(without_zone(text)).ok()?;
        let (fields, precision) = match finer {
            None => ([0; 5], 0),
            Some((month, None)) => ([month, 0, 0, 0, 0], 1),
            Some((month, Some((day, None)))) => ([month, day, 0, 0, 0], 2),
            Some((month, Some((day, Some((h, m, s, _)))))) => ([month, day, h, m, s], 5),
        };
        Some(Self { fields, precision, ..Self::number(year.parse().ok()?)? })
    }

    /// The number, or the date's year.
    pub fn scalar(&self) -> f64 {
        self.scalar
    }

    /// As many of month, day, hour, minute and second as were written: 0, 1, 2 or 5 of them.
    pub fn fields(&self) -> &[u8] {
        &self.fields[..self.precision()]
    }

    /// The number of [`fields`](Self::fields); 0 for a number or a year.
    pub fn precision(&self) -> usize {
        self.precision.into()
    }

    /// Compares at the coarser of the two precisions, so `1931-07-04` is neither before nor after `1931`.
    pub fn compare(&self, other: &Self) -> Ordering {
        let shared = self.precision().min(other.precision());
        let by_fields = || self.fields[..shared].cmp(&other.fields[..shared]);
        self.scalar.total_cmp(&other.scalar).then_with(by_fields)
    }

    /// Whether `other` is this number, or lies within this year, month, day or second.
    pub fn contains(&self, other: &Self) -> bool {
        self.precision <= other.precision && self.compare(other).is_eq()
    }
}

/// The shortest text that reads back as this magnitude.
impl std::fmt::Display for Magnitude {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.precision == 0 {
            return write!(f, "{}", self.scalar);
        }
        write!(f, "{}{:04}", if self.scalar < 0.0 { "-" } else { "" }, self.scalar.abs())?;
        let mut marked = "--T::".chars().zip(self.fields());
        marked.try_for_each(|(mark, field)| write!(f, "{mark}{field:02}"))
    }
}

fn field<'a>(mark: char) -> impl FnMut(&'a str) -> IResult<&'a str, u8, ()> {
    move |text| {
        let digits = take_while_m_n(2, 2, |c: char| c.is_ascii_digit());
        preceded(char(mark), digits).map_res(str::parse).parse(text)
    }
}

fn without_zone(text: &str) -> &str {
    match text.as_bytes() {
        [.., b'Z'] => &text[..text.len() - 1],
        [.., b'+' | b'-', a, b, b':', c, d] if [a, b, c, d].iter().all(|digit| digit.is_ascii_digit()) => {
            &text[..text.len() - 6]
        }
        _ => text,
    }
}

impl Ord for Magnitude {
    fn cmp(&self, other: &Self) -> Ordering {
        self.scalar.total_cmp(&other.scalar).then(self.fields.cmp(&other.fields))
    }
}

impl PartialOrd for Magnitude {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Magnitude {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Magnitude {}
