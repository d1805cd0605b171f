//! Grounding a parser's readings in the graph (section 4.5 of the paper).

use pgda_graph::{Term, normalize};
use pgda_sexpr::{Expr, Refusal, Role};

use crate::catalog::Catalog;
use crate::encoder::Encoder;
use crate::error::Result;
use crate::outcome::{Grounded, Outcome, Reading, Refined};
use crate::retrieve::{Entities, Retriever, combinations, has_words};
use crate::settings::{Choice, RefineSettings, Weights};
use crate::weigh::weigh;

/// Grounds readings in a graph.
pub struct Refiner<'a> {
    catalog: &'a Catalog,
    encoder: &'a dyn Encoder,
    settings: RefineSettings,
    question: Option<&'a str>,
}

/// Which names one pass may replace by similar ones.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Entities,
    Relations,
}

/// The work on one question.
struct Attempt<'a> {
    refiner: &'a Refiner<'a>,
    retriever: Retriever<'a>,
    skipped: usize,
}

impl<'a> Refiner<'a> {
    /// A refiner that calls `encoder` only for names that it does not know.
    pub fn new(catalog: &'a Catalog, encoder: &'a dyn Encoder, settings: RefineSettings) -> Self {
        Self { catalog, encoder, settings, question: None }
    }

    /// Lets it tell an unknown name that was asked about from one that the parser made up, which counts as a refusal does.
    #[must_use]
    pub fn asked(self, question: &'a str) -> Self {
        Self { question: Some(question), ..self }
    }

    fn is_made_up(&self, name: &str) -> bool {
        self.question.is_some_and(|question| !has_words(&normalize(question), &normalize(name)))
    }

    fn weight(&self, outcome: &Outcome, weights: Weights) -> f32 {
        match outcome {
            Outcome::Empty(_) => weights.empty,
            Outcome::Refused(_) => weights.refusal,
            Outcome::Unknown(Role::Entity, name) if self.is_made_up(name) => weights.refusal,
            _ => 1.0,
        }
    }

    /// Grounds `readings`, which come best first, and chooses among them.
    pub fn refine(&self, readings: &[Reading], entities: Entities) -> Result<Refined> {
        let retriever = Retriever::new(self.catalog, self.encoder, &self.settings, entities);
        let mut attempt = Attempt { refiner: self, retriever, skipped: 0 };
        let refined = match self.settings.choice {
            Choice::First => attempt.first_that_answers(readings)?,
            Choice::Likeliest(weights) => {
                let outcomes = readings.iter().map(|reading| attempt.ground(&reading.form, Pass::Entities));
                weigh(&*self.catalog.graph, readings, outcomes.collect::<Result<_>>()?, |outcome| {
                    self.weight(outcome, weights)
                })?
            }
        };
        Ok(Refined { skipped: attempt.skipped, ..refined })
    }
}

impl Attempt<'_> {
    /// Tries each reading with the entities that its names retrieve, and only if none answers, each with similar relations too.
    fn first_that_answers(&mut self, readings: &[Reading]) -> Result<Refined> {
        let replaces_relations = self.refiner.settings.relations_per_name > 0;
        let mut first = Refined { outcome: Outcome::Nothing, reading: None, probability: 0.0, skipped: 0 };
        for pass in [Pass::Entities].into_iter().chain(replaces_relations.then_some(Pass::Relations)) {
            for (place, Reading { form, log_prob }) in readings.iter().enumerate() {
                let refined = Refined {
                    outcome: self.ground(form, pass)?,
                    reading: Some(place),
                    probability: log_prob.exp(),
                    skipped: 0,
                };
                match refined.outcome {
                    Outcome::Answered { .. } => return Ok(refined),
                    _ if first.outcome == Outcome::Nothing => first = refined,
                    _ => {}
                }
            }
        }
        Ok(first)
    }

    fn ground(&mut self, form: &Expr, pass: Pass) -> Result<Outcome> {
        let Refiner { catalog, settings, .. } = self.refiner;
        if let Some(refusal) = Refusal::of(form) {
            return Ok(Outcome::Refused(refusal));
        }
        if matches!(form, Expr::Entity(_) | Expr::Literal(_)) {
            // It would answer a question with its own words.
            return Ok(Outcome::Nothing);
        }
        let form = self.retriever.respell_strings(form)?;
        let (mut names, mut options) = (Vec::new(), Vec::new());
        form.visit_names(|role, name| names.push((role, name.as_str())));
        for (role, name) in names {
            let iris = match (role, catalog.lexicon.iri(role, name), pass) {
                (Role::Entity, ..) => match self.retriever.entities(name)? {
                    none if none.is_empty() && self.refiner.is_made_up(name) => self.retriever.miscopied(name),
                    found => found,
                },
                (Role::Relation, _, Pass::Relations) | (_, None, Pass::Relations) => {
                    self.retriever.similar(role, name, &form)?
                }
                (Role::Relation, Some(iri), _) if catalog.schema.relation(iri).is_none() && !is_time(&form, name) => {
                    Vec::new()
                }
                (_, known, _) => known.map(str::to_owned).into_iter().collect(),
            };
            if iris.is_empty() {
                return Ok(Outcome::Unknown(role, name.to_owned()));
            }
            options.push(iris);
        }

        let mut outcome = Outcome::Nothing;
        for form in combinations(&form, options).take(settings.forms_per_reading) {
            if let Outcome::Answered { best, .. } = &outcome
                && (pass == Pass::Relations || self.labels(&best.form)? != self.labels(&form)?)
            {
                break;
            }
            let Some(answers) = self.run(&form)? else { continue };
            let grounded = Grounded { form, answers };
            match &mut outcome {
                Outcome::Nothing if grounded.answers.is_empty() => outcome = Outcome::Empty(grounded),
                _ if grounded.answers.is_empty() => {}
                Outcome::Answered { best, ties } => ties.extend((grounded.answers != best.answers).then_some(grounded)),
                _ => outcome = Outcome::Answered { best: grounded, ties: Vec::new() },
            }
        }
        Ok(outcome)
    }

    fn labels(&self, form: &Expr) -> Result<Vec<String>> {
        let entities: Vec<Term> = form.names(Role::Entity).into_iter().map(|name| Term::iri(name.as_str())).collect();
        Ok(self.refiner.catalog.graph.labels(&entities)?)
    }

    /// The form's answers, or `None` if this form alone cannot be run.
    fn run(&mut self, form: &Expr) -> Result<Option<Vec<Term>>> {
        let Refiner { catalog: Catalog { graph, .. }, settings, .. } = self.refiner;
        match if settings.exclude_topic { graph.execute_excluding_topic(form) } else { graph.evaluate(form) } {
            Err(error) if error.is_about_the_form() => {
                tracing::debug!(%form, %error, "skipped a candidate");
                self.skipped +=
                    usize::from(matches!(error, pgda_graph::Error::Timeout { .. } | pgda_graph::Error::Budget { .. }));
                Ok(None)
            }
            answers => Ok(Some(answers?)),
        }
    }
}

/// Whether `TC` names this relation, which alone may be one that the graph lacks.
fn is_time(form: &Expr, name: &str) -> bool {
    matches!(form, Expr::During { relation, .. } if relation.as_str() == name)
        || form.children().into_iter().any(|child| is_time(child, name))
}
