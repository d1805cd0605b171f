//! What an answerer says.

use pgda_graph::Answer;
use pgda_sexpr::Expr;
use serde::Serialize;

/// Whether a question was answered, and if not, why.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// There are answers.
    Answered,
    /// The question was read as a form, and the graph holds no such fact.
    MissingFact,
    /// The question names an entity that the graph lacks.
    UnknownEntity,
    /// No likely reading of the question fits the graph.
    NotUnderstood,
    /// The question has no words.
    EmptyQuestion,
    /// The question is longer than [`Answerer::LONGEST_QUESTION`](crate::Answerer::LONGEST_QUESTION).
    TooLong,
}

impl Status {
    /// The status in words.
    pub fn explanation(self) -> &'static str {
        match self {
            Self::Answered => "answered",
            Self::MissingFact => "the graph holds no such fact",
            Self::UnknownEntity => "the question names something that the graph lacks",
            Self::NotUnderstood => "no likely reading of the question fits the graph",
            Self::EmptyQuestion => "the question is empty",
            Self::TooLong => "the question is too long",
        }
    }
}

/// The reply to one question.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Reply {
    /// The question as it was asked.
    pub question: String,
    /// Whether there are answers.
    pub status: Status,
    /// The answers, sorted; empty if there is none.
    pub answers: Vec<Answer>,
    /// The form that the question was read as, with the graph's shortest names.
    pub sexpr: Option<Expr>,
    /// The query that gives the same answers.
    pub sparql: Option<String>,
    /// The parser's probability for that reading, from 0 to 1. It is not calibrated.
    pub confidence: f32,
    /// The same reading for other entities of the same name, where they give other answers.
    pub alternatives: Vec<Alternative>,
    /// Every form that the parser wrote, best first, with spelled names.
    #[serde(skip)]
    pub beams: Vec<Expr>,
}

/// Another way to take a question.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Alternative {
    /// Its form.
    pub sexpr: Expr,
    /// Its answers.
    pub answers: Vec<Answer>,
}

impl Reply {
    pub(crate) fn without_answer(question: &str, status: Status) -> Self {
        Self {
            question: question.to_owned(),
            status,
            answers: Vec::new(),
            sexpr: None,
            sparql: None,
            confidence: 0.0,
            alternatives: Vec::new(),
            beams: Vec::new(),
        }
    }

    /// The answers' ids, as scoring takes them.
    pub fn answer_ids(&self) -> Vec<String> {
        self.answers.iter().map(|answer| answer.id.clone()).collect()
    }
}
