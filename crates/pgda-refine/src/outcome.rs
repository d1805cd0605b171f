//! What goes into refinement, and what comes out.

use pgda_graph::Term;
use pgda_sexpr::{Expr, Refusal, Role};

/// A form as the parser wrote it, with spelled names.
#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    /// The form.
    pub form: Expr,
    /// The parser's log-probability for it.
    pub log_prob: f32,
}

/// A form over the graph's IRIs, and what it returns.
#[derive(Debug, Clone, PartialEq)]
pub struct Grounded {
    /// The form.
    pub form: Expr,
    /// Its answers.
    pub answers: Vec<Term>,
}

/// What a reading comes to.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// It has answers.
    Answered {
        /// The form that gives them.
        best: Grounded,
        /// Other answers that are about as likely: for another entity of the same name, or by another reading.
        ties: Vec<Grounded>,
    },
    /// It fits the graph, which holds no such fact.
    Empty(Grounded),
    /// It names something that the graph lacks.
    Unknown(Role, String),
    /// The parser says that there is no form.
    Refused(Refusal),
    /// It cannot be run.
    Nothing,
}

/// What came of a question's readings.
#[derive(Debug, Clone, PartialEq)]
pub struct Refined {
    /// The outcome that was chosen.
    pub outcome: Outcome,
    /// The place of the reading that it came from.
    pub reading: Option<usize>,
    /// Its share of the parser's probability, from 0 to 1.
    pub probability: f32,
    /// The forms that were passed over because they timed out or met the graph's budget.
    pub skipped: usize,
}
