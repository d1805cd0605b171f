//! One pass over a test set.

use std::cell::Cell;

use itertools::Itertools;
use pgda::data::score;
use pgda::graph::unless_form_fails;
use pgda::sexpr::{Name, Role};
use pgda::{Answerer, Expr, Graph, Question, Record, Reply};

use crate::error::Error;
use crate::pace;
use crate::report::Report;
use crate::trial::Trial;

/// After so many failures in a row the fault is not the questions', and the pass stops.
const FAILURES_IN_A_ROW: usize = 20;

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
    let failures = Cell::new(0);
    let (replies, median_seconds) = pace::run(&questions, progress, |questions| ask(answerer, questions, &failures))?;

    let skipped = replies.iter().flatten().map(|reply| reply.skipped).sum();
    let judge = |(place, reply): (usize, _)| {
        Trial::judge(answerer.catalog(), &records[place], golds[place].as_ref(), &entities[place], reply)
    };
    let trials: Vec<Trial> = replies.into_iter().enumerate().map(judge).try_collect()?;
    Ok(Evaluation { report: Report::of(answerer, &trials, skipped, median_seconds), trials })
}

/// Each question's reply, or why asking it failed.
fn ask(
    answerer: &Answerer,
    questions: &[Question],
    failures: &Cell<usize>,
) -> Result<Vec<Result<Reply, String>>, Error> {
    match answerer.ask_all(questions) {
        Ok(replies) => {
            failures.set(0);
            Ok(replies.into_iter().map(Ok).collect())
        }
        Err(_) if questions.len() > 1 => {
            questions.chunks(1).map(|one| ask(answerer, one, failures)).flatten_ok().collect()
        }
        Err(error) if failures.replace(failures.get() + 1) + 1 == FAILURES_IN_A_ROW => Err(error.into()),
        Err(error) => Ok(vec![Err(error.to_string())]),
    }
}

/// A form that names what the graph lacks can match no reply, which is the same as having none.
fn gold_form(graph: &dyn Graph, record: &Record) -> Result<Option<Expr>, Error> {
    Ok(record.form()?.map(|form| unless_form_fails(graph.resolve(&form))).transpose()?.flatten())
}

fn oracle_entities(graph: &dyn Graph, record: &Record, gold: Option<&Expr>) -> pgda::graph::Result<Vec<String>> {
    match gold {
        Some(form) => Ok(form.names(Role::Entity).into_iter().map(|name| name.as_str().to_owned()).collect()),
        None => record
            .entities
            .keys()
            .filter_map(|id| unless_form_fails(graph.resolve_name(Role::Entity, &Name::from_id(id))).transpose())
            .collect(),
    }
}
