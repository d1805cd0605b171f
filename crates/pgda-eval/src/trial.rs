//! How one question went, and why it went wrong.

use std::collections::BTreeSet;

use pgda::data::{Score, score_answers};
use pgda::refine::Catalog;
use pgda::sexpr::Role;
use pgda::{Expr, Record, Reply, Status};
use serde::Serialize;

use crate::error::Error;
use crate::forms::FormMatch;

/// How one question went. As a JSON line it is also a prediction that can be scored.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Trial {
    /// The record's id.
    pub id: String,
    /// Its question.
    pub question: String,
    /// Whether it was answered; `None` if asking it failed.
    pub status: Option<Status>,
    /// What went wrong, if it did.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The ids of the answers.
    pub answers: Vec<String>,
    /// The form that was chosen.
    pub sexpr: Option<Expr>,
    /// The chance that the reply is right.
    pub confidence: f32,
    /// The scores of the answers, if the record gives its own.
    #[serde(flatten)]
    pub score: Option<Score>,
    /// Why they are not exactly right.
    pub cause: Option<Cause>,
    /// The reasoning pattern of the record's form.
    pub pattern: Option<String>,
    /// How the forms compare with the record's.
    #[serde(flatten)]
    pub forms: FormMatch,
    /// Whether all of the record's entities were among the candidates, if it has any.
    pub linked: Option<bool>,
    /// The parser's well-formed beams with their probabilities, best first.
    pub beams: Vec<(String, f32)>,
}

/// The cause of a miss: the first of these that holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    /// Asking failed, or the candidates timed out.
    Failed,
    /// No answer was given.
    Declined,
    /// The record has no form to compare with, or its form does not give its answers.
    Gold,
    /// The chosen form has other entities.
    Entity,
    /// The right form was in the beam.
    Ranking,
    /// The chosen form has the right shape, with another relation, class or value.
    Relation,
    /// It has another shape.
    Skeleton,
}

impl Trial {
    /// `gold` has the graph's IRIs, as do `entities`.
    pub(crate) fn judge(
        catalog: &Catalog,
        record: &Record,
        gold: Option<&Expr>,
        entities: &[String],
        reply: Result<Reply, String>,
    ) -> Result<Self, Error> {
        let asked = Self {
            id: record.id.clone(),
            question: record.question.clone(),
            pattern: gold.map(|gold| gold.pattern().to_string()),
            ..Self::default()
        };
        let reply = match reply {
            Ok(reply) => reply,
            Err(error) => {
                return Ok(Self {
                    error: Some(error),
                    score: record.answers.as_ref().map(|_| Score::default()),
                    cause: Some(Cause::Failed),
                    ..asked
                });
            }
        };
        let (answers, spelling) = (reply.answer_ids(), catalog.lexicon.spelling());
        let forms = gold.map(|gold| FormMatch::of(catalog, gold, &reply)).transpose()?.unwrap_or_default();
        let timed_out = reply.skipped > 0 && reply.status == Status::NotUnderstood;
        let score =
            record.answers.as_ref().map(|_| if timed_out { Score::default() } else { score_answers(record, &answers) });
        let chosen = reply.sexpr.as_ref().map(|form| catalog.graph.resolve(form)).transpose()?;
        let cause = if timed_out { Cause::Failed } else { Cause::of(reply.status, gold, chosen.as_ref(), forms) };
        let is_linked = |iri: &String| reply.candidates.iter().any(|candidate| candidate.iri == *iri);
        Ok(Self {
            cause: score.is_some_and(|score| !score.is_exact()).then_some(cause),
            error: timed_out.then(|| "its forms timed out or met the graph's budget".to_owned()),
            linked: (!entities.is_empty()).then(|| entities.iter().all(is_linked)),
            beams: reply.beams.iter().map(|beam| (spelling.print(&beam.form), beam.log_prob.exp())).collect(),
            status: Some(reply.status),
            sexpr: reply.sexpr,
            confidence: reply.confidence,
            answers,
            score,
            forms,
            ..asked
        })
    }
}

impl Cause {
    fn of(status: Status, gold: Option<&Expr>, chosen: Option<&Expr>, forms: FormMatch) -> Self {
        let entities = |form: &Expr| form.names(Role::Entity).into_iter().cloned().collect::<BTreeSet<_>>();
        match gold.zip(chosen) {
            _ if status != Status::Answered => Self::Declined,
            None => Self::Gold,
            Some((gold, chosen)) if gold.canonical() == chosen.canonical() => Self::Gold,
            Some((gold, chosen)) if entities(gold) != entities(chosen) => Self::Entity,
            _ if forms.in_beam => Self::Ranking,
            _ if forms.skeleton => Self::Relation,
            _ => Self::Skeleton,
        }
    }
}

#[test]
fn a_miss_gets_the_first_cause_that_holds() {
    let gold: Expr = "(JOIN (R captain) teacup)".parse().unwrap();
    let cause = |chosen: &str, in_beam, skeleton| {
        Cause::of(
            Status::Answered,
            Some(&gold),
            Some(&chosen.parse().unwrap()),
            FormMatch { exact_match: false, in_beam, skeleton },
        )
    };
    assert_eq!(cause("(JOIN (R captain) otter)", true, true), Cause::Entity);
    assert_eq!(cause("(JOIN (R length) teacup)", true, true), Cause::Ranking);
    assert_eq!(cause("(JOIN (R length) teacup)", false, true), Cause::Relation);
    assert_eq!(cause("(COUNT (JOIN (R captain) teacup))", false, false), Cause::Skeleton);
    assert_eq!(cause("(JOIN (R captain) teacup)", true, true), Cause::Gold);
    assert_eq!(Cause::of(Status::MissingFact, Some(&gold), None, FormMatch::default()), Cause::Declined);
}
