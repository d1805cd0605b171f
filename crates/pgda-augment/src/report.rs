//! What an augmenter made, and what became of each question.

use std::collections::BTreeMap;
use std::fmt;

use pgda_data::Record;
use pgda_sexpr::Expr;
use serde::{Deserialize, Serialize};

use crate::Reply;

/// The result of one augmenter.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Augmented {
    /// The new training records.
    pub records: Vec<Record>,
    /// How they came about.
    pub report: Report,
}

/// What a run cost, and what became of its wordings, which are questions with neutral names. One may fill several records.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    /// Requests to the writer, those that a cache answered included.
    pub requests: usize,
    /// The tokens that the writer read and wrote in this run.
    pub tokens: u64,
    /// All wordings.
    #[serde(flatten)]
    pub wordings: Counts,
    /// The same for each reasoning pattern.
    pub patterns: BTreeMap<String, Counts>,
    /// Records made from the kept wordings, within the cap.
    pub records: usize,
    /// Each dropped wording, for reading.
    pub rejects: Vec<Reject>,
}

/// Counts of wordings.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// From the writer.
    pub written: usize,
    /// Made by rule.
    pub composed: usize,
    /// Those of either kind that passed the gates.
    pub kept: usize,
    /// The others, by reason.
    pub dropped: BTreeMap<Reason, usize>,
}

impl Report {
    pub(crate) fn pay_for(&mut self, replies: &[Reply]) {
        self.requests += replies.len();
        self.tokens += replies.iter().map(|reply| reply.tokens).sum::<u64>();
    }

    pub(crate) fn count(
        &mut self,
        form: &Expr,
        by_rule: bool,
        source: &str,
        wording: &str,
        verdict: Result<(), Reason>,
    ) {
        for counts in [&mut self.wordings, self.patterns.entry(form.pattern().to_string()).or_default()] {
            *if by_rule { &mut counts.composed } else { &mut counts.written } += 1;
            *verdict.map_or_else(|reason| counts.dropped.entry(reason).or_default(), |()| &mut counts.kept) += 1;
        }
        self.rejects.extend(verdict.err().map(|reason| Reject {
            source: source.to_owned(),
            wording: wording.to_owned(),
            reason,
        }));
    }
}

/// A wording that a gate dropped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reject {
    /// What it should have meant.
    pub source: String,
    /// What was written.
    pub wording: String,
    /// The gate that dropped it.
    pub reason: Reason,
}

/// Why a wording was dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Reason {
    /// It is empty, a statement, several sentences, or far too long.
    NotAQuestion,
    /// It holds a placeholder such as `[SUBJECT]`.
    Placeholder,
    /// It holds an identifier such as `birth_date`.
    RawName,
    /// It names its own answer.
    LeakedAnswer,
    /// An entity is missing, repeated or invented.
    EntityChanged,
    /// A number is missing or invented.
    NumberChanged,
    /// The same wording is already there for this form.
    Duplicate,
    /// The same wording is used for a different form.
    Ambiguous,
    /// It asks for another kind of answer, such as a place for a date.
    AnswerTypeChanged,
    /// A superlative, comparison, count or negation is lost, added or flipped.
    OperatorChanged,
    /// A hop, class or condition is no longer said.
    PartLost,
    /// It says something that the form does not.
    PartAdded,
    /// A relation runs the other way, or hops are in another order.
    DirectionChanged,
    /// The judge takes it for a form with another relation.
    NoRoundTrip,
}

/// One line, such as `21 records from 24 of 40 wordings (dropped: 9 duplicate, 7 part lost)`.
impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Counts { written, composed, kept, dropped } = &self.wordings;
        write!(f, "{} records from {kept} of {} wordings", self.records, written + composed)?;
        let reasons = dropped.iter().map(|(reason, count)| format!("{count} {reason}"));
        let reasons: Vec<_> = reasons.collect();
        if !reasons.is_empty() {
            write!(f, " (dropped: {})", reasons.join(", "))?;
        }
        if self.tokens > 0 {
            write!(f, ", {} tokens", self.tokens)?;
        }
        Ok(())
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotAQuestion => "not a question",
            Self::Placeholder => "placeholder",
            Self::RawName => "raw name",
            Self::LeakedAnswer => "leaked answer",
            Self::EntityChanged => "entity changed",
            Self::NumberChanged => "number changed",
            Self::Duplicate => "duplicate",
            Self::Ambiguous => "ambiguous",
            Self::AnswerTypeChanged => "answer type changed",
            Self::OperatorChanged => "operator changed",
            Self::PartLost => "part lost",
            Self::PartAdded => "part added",
            Self::DirectionChanged => "direction changed",
            Self::NoRoundTrip => "no round trip",
        })
    }
}
