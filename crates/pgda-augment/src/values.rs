//! A graph's values, as a question would give them.

use pgda_graph::Term;
use pgda_sexpr::{Comparison, Literal};

/// A longer string is prose, which no question quotes.
const LONGEST_STRING: usize = 40;

/// The literal that a form has for this value, unless no question would spell it out.
pub(crate) fn as_asked(value: &Literal) -> Option<Literal> {
    let is_short = value.text.len() <= LONGEST_STRING && !value.text.contains(['"', '\n']);
    let plain = value.matched_magnitude().and_then(|_| Literal::bare(&value.text));
    plain.or_else(|| (is_short && !value.text.trim().is_empty()).then(|| Literal::string(&value.text)))
}

/// A round whole number that a number passes against, or a year that a date does.
pub(crate) fn round_bound(op: Comparison, value: &Term) -> Option<Literal> {
    let magnitude = value.as_literal()?.magnitude()?;
    let is_year = magnitude.precision() > 0 || value.as_literal()?.datatype().ends_with("#gYear");
    let value = if is_year { value.as_str().get(..4)?.parse().ok()? } else { magnitude.scalar() };
    if !(2.0..1e15).contains(&value) {
        return None;
    }
    let unit = if is_year { 5.0 } else { 10_f64.powf((value - 1.0).log10().floor()) };
    let bound = match op {
        Comparison::Greater | Comparison::GreaterOrEqual => ((value / unit).ceil() - 1.0) * unit,
        Comparison::Less | Comparison::LessOrEqual => ((value / unit).floor() + 1.0) * unit,
    };
    Literal::bare(&bound.to_string())
}
