//! The limits on a query, checked before the parser sees it.
//!
//! The parser recurses for each bracket, and reads the operand of `!` and the arguments of some
//! functions up to four times, so that nesting those takes exponential time.

use super::Result;
use crate::SparqlError;

const MAX_TOKENS: usize = 10_000;
const MAX_NESTING: usize = 32;
/// The parser's tree nests a level for each link of `a || b || c`.
const MAX_OPERATORS: usize = 1000;
/// Bytes, each counted as often as the parser may read it.
const MAX_WORK: usize = 4 << 20;

#[derive(Default)]
pub(super) struct Meter<'a> {
    tokens: usize,
    operators: usize,
    work: usize,
    /// For each open bracket, how often its inside may be read.
    readings: Vec<usize>,
    /// The `!`s that wait for their operand.
    negations: usize,
    previous: &'a str,
}

impl<'a> Meter<'a> {
    pub(super) fn add(&mut self, token: &'a str) -> Result {
        self.work = self.work.saturating_add(token.len().saturating_mul(self.reading()));
        if token.trim().is_empty() || token.starts_with('#') {
            return self.check(0);
        }
        self.tokens += 1;
        self.operators += match token {
            // A link of a property path takes the most stack.
            "/" | "|" => 3,
            "&" | "+" | "-" | "*" | "{" | "[" | "(" => 1,
            _ => 0,
        };
        let mut hidden = 0;
        match token {
            "(" | "{" | "[" => self.open(),
            "<" if self.previous == "<" => self.open(),
            ")" | "}" | "]" => drop(self.readings.pop()),
            "!" => self.negations += 1,
            "=" => self.negations = 0,
            // After a value, what looks like an IRI may be `<`, an expression and `>`.
            _ if token.starts_with('<') => hidden = token.matches(['(', '!']).count() * 3,
            _ => {}
        }
        self.previous = token;
        self.check(hidden)
    }

    fn reading(&self) -> usize {
        self.readings.last().copied().unwrap_or(1)
    }

    fn open(&mut self) {
        let is_reread = self.previous.contains([':', '<'])
            || ["REGEX", "SUBSTR", "REPLACE", "GROUP_CONCAT"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(self.previous));
        let times = 1 << (std::mem::take(&mut self.negations).min(8) + 2 * usize::from(is_reread));
        self.readings.push(self.reading().saturating_mul(times));
    }

    fn check(&self, hidden: usize) -> Result {
        let limits = [
            (self.tokens, MAX_TOKENS, "tokens"),
            (self.readings.len() + self.negations + hidden, MAX_NESTING, "levels of nesting"),
            (self.operators, MAX_OPERATORS, "operators"),
            (self.work, MAX_WORK, "bytes, with nested calls and negations counted several times,"),
        ];
        match limits.into_iter().find(|(count, limit, _)| count > limit) {
            Some((_, limit, what)) => Err(SparqlError::TooLarge(format!("{limit} {what} in a query"))),
            None => Ok(()),
        }
    }
}
