//! What an answerer says.

use pgda_graph::Answer;
use pgda_refine::Reading;
use pgda_sexpr::{Candidate, Expr};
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
    /// The question asks for a relation that the graph lacks.
    UnknownRelation,
    /// The question is not about the graph.
    OffTopic,
    /// The question needs a table or arithmetic, or has a number that no reading uses.
    Unsupported,
    /// The question is neither in English nor in the language of the training questions.
    UnknownLanguage,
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
            Self::UnknownRelation => "the graph has no such relation",
            Self::OffTopic => "the question is not about this graph",
            Self::Unsupported => "the question needs a table, arithmetic, or a condition that could not be read",
            Self::UnknownLanguage => "the question is not in a language that this answerer knows",
            Self::NotUnderstood => "no likely reading of the question fits the graph",
            Self::EmptyQuestion => "the question is empty",
            Self::TooLong => "the question is longer than 1,000 characters",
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
    /// How the question was read, in the path spelling with labels.
    pub reading: Option<String>,
    /// The form that the question was read as, with the graph's shortest names.
    pub sexpr: Option<Expr>,
    /// The query that gives the same answers.
    pub sparql: Option<String>,
    /// The chance that the reply is right, from 0 to 1, by the answerer's [`Calibration`](crate::Calibration).
    pub confidence: f32,
    /// Other answers that are about as likely: for another entity of the same name, or by another reading.
    pub alternatives: Vec<Alternative>,
    /// Triples of the graph that lead to the first few answers.
    pub support: Vec<Fact>,
    /// The candidate forms that were passed over because they timed out or met the graph's budget.
    pub skipped: usize,
    /// The parser's own probability for this outcome.
    #[serde(skip)]
    pub probability: f32,
    /// Every well-formed form that the parser wrote, best first.
    #[serde(skip)]
    pub beams: Vec<Reading>,
    /// The entities that were linked or given.
    #[serde(skip)]
    pub candidates: Vec<Candidate>,
}

/// Another way to take a question.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Alternative {
    /// Its path spelling, with labels.
    pub reading: String,
    /// Its form.
    pub sexpr: Expr,
    /// Its answers.
    pub answers: Vec<Answer>,
}

/// A triple of the graph, with labels.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Fact {
    /// Its subject.
    pub subject: Answer,
    /// Its relation.
    pub relation: Answer,
    /// Its object.
    pub object: Answer,
}

impl Reply {
    pub(crate) fn without_answer(question: &str, status: Status) -> Self {
        Self {
            question: question.to_owned(),
            status,
            answers: Vec::new(),
            reading: None,
            sexpr: None,
            sparql: None,
            confidence: 0.0,
            alternatives: Vec::new(),
            support: Vec::new(),
            skipped: 0,
            probability: 0.0,
            beams: Vec::new(),
            candidates: Vec::new(),
        }
    }

    /// The answers' ids, as scoring takes them.
    pub fn answer_ids(&self) -> Vec<String> {
        self.answers.iter().map(|answer| answer.id.clone()).collect()
    }
}
