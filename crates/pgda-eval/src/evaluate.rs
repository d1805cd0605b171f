//! One pass over a test set.

use std::time::Instant;

use pgda::data::{Prediction, Summary, score, score_answers};
use pgda::sexpr::{Name, Role};
use pgda::{Answerer, Expr, Graph, Record, Status};
use serde::Serialize;

use crate::forms::FormMatch;

/// Why an evaluation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A test record is unusable.
    #[error(transparent)]
    Data(#[from] pgda::data::Error),
    /// The graph failed.
    #[error(transparent)]
    Graph(#[from] pgda::graph::Error),
    /// The answerer failed.
    #[error(transparent)]
    Answerer(#[from] pgda::Error),
}

/// Where a question's entities come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linking {
    /// The answerer finds them.
    Own,
    /// The record gives them: those of its form, or else its `entities`.
    Oracle,
}

/// Every reply, and the scores.
#[derive(Debug, Clone)]
pub struct Evaluation {
    /// The means over all questions.
    pub report: Report,
    /// One for each record.
    pub trials: Vec<Trial>,
}

/// Means over a test set, each from 0 to 1.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Report {
    /// The scores of the answers.
    #[serde(flatten)]
    pub answers: Summary,
    /// See [`FormMatch::exact_match`].
    pub exact_match: f64,
    /// See [`FormMatch::in_beam`].
    pub in_beam: f64,
    /// See [`FormMatch::skeleton`].
    pub skeleton: f64,
    /// The median time from a question to its reply, asked one at a time.
    pub median_seconds: f64,
}

/// How one question went. As a JSON line it is also a prediction that can be scored.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Trial {
    /// The record's id.
    pub id: String,
    /// Its question.
    pub question: String,
    /// Whether it was answered.
    pub status: Status,
    /// The ids of the answers.
    pub answers: Vec<String>,
    /// The form that was chosen.
    pub sexpr: Option<Expr>,
    /// The parser's probability for it.
    pub confidence: f32,
    /// The F1 of the answers, if the record gives its own.
    pub f1: Option<f64>,
    /// How the forms compare with the record's.
    #[serde(flatten)]
    pub forms: FormMatch,
    /// How long the reply took.
    pub seconds: f64,
}

/// Asks each record's question. `progress` hears how many are done, and of how many.
pub fn evaluate(
    answerer: &Answerer,
    records: &[Record],
    linking: Linking,
    progress: &dyn Fn(usize, usize),
) -> Result<Evaluation, Error> {
    // A broken record should not cost a whole pass.
    let graph = &*answerer.catalog().graph;
    let golds = records.iter().map(|record| gold_form(graph, record)).collect::<Result<Vec<_>, _>>()?;
    score(records, &[])?;

    let mut trials = Vec::new();
    for (record, gold) in records.iter().zip(&golds) {
        trials.push(try_question(answerer, record, gold.as_ref(), linking)?);
        progress(trials.len(), records.len());
    }

    let predictions: Vec<_> = trials.iter().map(|trial| Prediction::new(&trial.id, trial.answers.clone())).collect();
    let share = |holds: fn(&FormMatch) -> bool| {
        trials.iter().filter(|trial| holds(&trial.forms)).count() as f64 / trials.len().max(1) as f64
    };
    let mut seconds: Vec<f64> = trials.iter().map(|trial| trial.seconds).collect();
    seconds.sort_by(f64::total_cmp);
    let report = Report {
        answers: score(records, &predictions)?,
        exact_match: share(|forms| forms.exact_match),
        in_beam: share(|forms| forms.in_beam),
        skeleton: share(|forms| forms.skeleton),
        median_seconds: seconds.get(seconds.len() / 2).copied().unwrap_or_default(),
    };
    Ok(Evaluation { report, trials })
}

/// A form that names what the graph lacks can match no reply, which is the same as having none.
fn gold_form(graph: &dyn Graph, record: &Record) -> Result<Option<Expr>, Error> {
    Ok(record.form()?.map(|form| unless_absent(graph.resolve(&form))).transpose()?.flatten())
}

fn unless_absent<T>(found: pgda::graph::Result<T>) -> pgda::graph::Result<Option<T>> {
    match found {
        Err(error) if error.is_about_the_form() => Ok(None),
        found => found.map(Some),
    }
}

fn oracle_entities(graph: &dyn Graph, record: &Record, gold: Option<&Expr>) -> pgda::graph::Result<Vec<String>> {
    match gold {
        Some(form) => Ok(form.names(Role::Entity).into_iter().map(|name| name.as_str().to_owned()).collect()),
        None => record
            .entities
            .keys()
            .filter_map(|id| unless_absent(graph.resolve_name(Role::Entity, &Name::from_id(id))).transpose())
            .collect(),
    }
}

fn try_question(answerer: &Answerer, record: &Record, gold: Option<&Expr>, linking: Linking) -> Result<Trial, Error> {
    let (catalog, start) = (answerer.catalog(), Instant::now());
    let reply = match linking {
        Linking::Own => answerer.ask(&record.question)?,
        Linking::Oracle => answerer.ask_about(&record.question, &oracle_entities(&*catalog.graph, record, gold)?)?,
    };
    let (seconds, answers) = (start.elapsed().as_secs_f64(), reply.answer_ids());
    Ok(Trial {
        id: record.id.clone(),
        forms: gold.map(|gold| FormMatch::of(catalog, gold, &reply)).transpose()?.unwrap_or_default(),
        f1: record.answers.as_ref().map(|_| score_answers(record, &answers).f1),
        question: reply.question,
        status: reply.status,
        answers,
        sexpr: reply.sexpr,
        confidence: reply.confidence,
        seconds,
    })
}
