//! One pass over a test set.

use pgda::data::{Prediction, Summary, score, score_answers};
use pgda::refine::Catalog;
use pgda::sexpr::{Name, Prompt, Role};
use pgda::{Answerer, Expr, Graph, Question, Record, Reply, Status};
use serde::Serialize;

use crate::error::Error;
use crate::forms::{FormMatch, FormScores};
use crate::pace;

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
    /// The scores of the forms.
    #[serde(flatten)]
    pub forms: FormScores,
    /// The share that got an answer.
    pub answered: f64,
    /// Of the questions whose entities are known, the share that had all of them among the candidates.
    /// `None` where nothing is linked, as under the paper's recipe.
    pub linked: Option<f64>,
    /// How far confidence is from accuracy: the mean gap over the answers, in ten bands of confidence.
    pub calibration_error: f64,
    /// The candidate forms that timed out or met the graph's budget.
    pub skipped: usize,
    /// The median time from a question to its reply, over a sample that is asked one at a time.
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
    /// The chance that the reply is right.
    pub confidence: f32,
    /// The F1 of the answers, if the record gives its own.
    pub f1: Option<f64>,
    /// How the forms compare with the record's.
    #[serde(flatten)]
    pub forms: FormMatch,
    /// Whether all of the record's entities were among the candidates, if it has any.
    pub linked: Option<bool>,
    /// The parser's well-formed beams with their probabilities, best first.
    pub beams: Vec<(String, f32)>,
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

    let entities = records.iter().zip(&golds).map(|(record, gold)| oracle_entities(graph, record, gold.as_ref()));
    let entities = entities.collect::<Result<Vec<_>, _>>()?;
    let questions: Vec<Question> = (records.iter().zip(&entities))
        .map(|(record, entities)| Question {
            text: &record.question,
            entities: (linking == Linking::Oracle).then_some(entities),
        })
        .collect();
    let (replies, median_seconds) = pace::run(&questions, progress, |questions| answerer.ask_all(questions))?;

    let skipped = replies.iter().map(|reply| reply.skipped).sum();
    let mut trials = Vec::new();
    for (place, reply) in replies.into_iter().enumerate() {
        trials.push(judge(answerer.catalog(), &records[place], golds[place].as_ref(), &entities[place], reply)?);
    }
    let predictions: Vec<_> = trials.iter().map(|trial| Prediction::new(&trial.id, trial.answers.clone())).collect();
    let report = Report {
        answers: score(records, &predictions)?,
        forms: FormScores::of(trials.iter().map(|trial| trial.forms)),
        answered: share(trials.iter().map(|trial| trial.status == Status::Answered)),
        linked: Some(share(trials.iter().filter_map(|trial| trial.linked)))
            .filter(|_| answerer.settings.prompt != Prompt::Paper),
        calibration_error: calibration_error(&trials),
        skipped,
        median_seconds,
    };
    Ok(Evaluation { report, trials })
}

/// The share that are true; zero of none.
pub(crate) fn share(verdicts: impl Iterator<Item = bool>) -> f64 {
    let (held, all) = verdicts.fold((0, 0), |(held, all), holds| (held + u32::from(holds), all + 1));
    f64::from(held) / f64::from(all.max(1))
}

fn calibration_error(trials: &[Trial]) -> f64 {
    let (mut gaps, mut answers) = ([0.0; 10], 0);
    for trial in trials.iter().filter(|trial| trial.status == Status::Answered && trial.f1.is_some()) {
        gaps[((trial.confidence * 10.0) as usize).min(9)] +=
            f64::from(trial.confidence) - f64::from(trial.f1 == Some(1.0));
        answers += 1;
    }
    gaps.iter().map(|gap| gap.abs()).sum::<f64>() / f64::from(answers.max(1))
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

fn judge(
    catalog: &Catalog,
    record: &Record,
    gold: Option<&Expr>,
    entities: &[String],
    reply: Reply,
) -> Result<Trial, Error> {
    let (answers, spelling) = (reply.answer_ids(), catalog.lexicon.spelling());
    let is_linked = |iri: &String| reply.candidates.iter().any(|candidate| candidate.iri == *iri);
    Ok(Trial {
        id: record.id.clone(),
        forms: gold.map(|gold| FormMatch::of(catalog, gold, &reply)).transpose()?.unwrap_or_default(),
        f1: record.answers.as_ref().map(|_| score_answers(record, &answers).f1),
        linked: (!entities.is_empty()).then(|| entities.iter().all(is_linked)),
        beams: reply.beams.iter().map(|beam| (spelling.print(&beam.form), beam.log_prob.exp())).collect(),
        question: reply.question,
        status: reply.status,
        answers,
        sexpr: reply.sexpr,
        confidence: reply.confidence,
    })
}
