//! Choosing an answer from a parser's readings (section 4.5 of the paper).

use pgda_graph::Term;
use pgda_sexpr::{Expr, Role};
use serde::{Deserialize, Serialize};

use crate::catalog::Catalog;
use crate::encoder::Encoder;
use crate::error::Result;
use crate::retrieve::{Entities, Retriever, combinations};

/// How far to look for a form that has answers.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefineSettings {
    /// The most entities that are tried for one name.
    pub entities_per_name: usize,
    /// The least similarity, from -1 to 1, of a name and an entity that has another one.
    pub entity_similarity: f32,
    /// The most relations that are tried for one name, if no reading answers with its own. Zero never replaces one.
    pub relations_per_name: usize,
    /// The most forms that are run for one reading in each of the two passes.
    pub forms_per_reading: usize,
    /// A reading whose log-probability is this far below the best one's never gives the answer.
    pub margin: Option<f32>,
    /// Removes the entities that a form names from its answers.
    pub exclude_topic: bool,
}

impl Default for RefineSettings {
    fn default() -> Self {
        Self {
            entities_per_name: 8,
            entity_similarity: 0.7,
            relations_per_name: 0,
            forms_per_reading: 64,
            margin: Some(3.0),
            exclude_topic: false,
        }
    }
}

impl RefineSettings {
    /// The published method: the first candidate that returns anything.
    pub fn paper() -> Self {
        Self {
            entities_per_name: 50,
            entity_similarity: 0.2,
            relations_per_name: 15,
            forms_per_reading: 500,
            margin: None,
            exclude_topic: false,
        }
    }
}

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
    /// The log-probability of the reading that it came from.
    pub log_prob: f32,
}

/// What came of a question's readings.
#[derive(Debug, Clone, PartialEq)]
pub enum Outcome {
    /// A form has answers.
    Answered {
        /// The first that has.
        best: Grounded,
        /// The same reading for other entities of the same name, where they give other answers.
        namesakes: Vec<Grounded>,
    },
    /// The best reading fits the graph, which holds no such fact.
    Empty(Grounded),
    /// The best reading names something that the graph lacks.
    Unknown(Role, String),
    /// There is no reading that can be run.
    Nothing,
}

/// Grounds readings in a graph.
pub struct Refiner<'a> {
    catalog: &'a Catalog,
    encoder: &'a dyn Encoder,
    settings: RefineSettings,
}

/// Which names one pass may replace by similar ones.
#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Entities,
    Relations,
}

impl<'a> Refiner<'a> {
    /// A refiner that calls `encoder` only for names that it does not know.
    pub fn new(catalog: &'a Catalog, encoder: &'a dyn Encoder, settings: RefineSettings) -> Self {
        Self { catalog, encoder, settings }
    }

    /// Tries `readings`, best first: each with the entities that its names retrieve, and only if none
    /// answers, each with similar relations too.
    pub fn refine(&self, readings: &[Reading], entities: Entities) -> Result<Outcome> {
        let mut retriever = Retriever::new(self.catalog, self.encoder, &self.settings, entities);
        let best = readings.iter().map(|reading| reading.log_prob).fold(f32::NEG_INFINITY, f32::max);
        let floor = best - self.settings.margin.unwrap_or(f32::INFINITY);
        let passes =
            [Pass::Entities].into_iter().chain((self.settings.relations_per_name > 0).then_some(Pass::Relations));

        let mut fallback = Outcome::Nothing;
        for pass in passes {
            for reading in readings.iter().filter(|reading| reading.log_prob >= floor) {
                match self.try_reading(reading, pass, &mut retriever)? {
                    answered @ Outcome::Answered { .. } => return Ok(answered),
                    outcome if fallback == Outcome::Nothing => fallback = outcome,
                    _ => {}
                }
            }
        }
        Ok(fallback)
    }

    fn try_reading(&self, reading: &Reading, pass: Pass, retriever: &mut Retriever) -> Result<Outcome> {
        let form = retriever.respell_strings(&reading.form)?;
        let mut names = Vec::new();
        form.visit_names(|role, name| names.push((role, name.as_str())));
        let mut options = Vec::new();
        for (role, name) in names {
            let iris = match (role, self.catalog.lexicon.iri(role, name), pass) {
                (Role::Entity, ..) => retriever.entities(name)?,
                (Role::Relation, _, Pass::Relations) | (_, None, Pass::Relations) => {
                    retriever.similar(role, name, &form)?
                }
                (_, known, _) => known.map(str::to_owned).into_iter().collect(),
            };
            if iris.is_empty() {
                return Ok(Outcome::Unknown(role, name.to_owned()));
            }
            options.push(iris);
        }

        let mut outcome = Outcome::Nothing;
        for form in combinations(&form, options).take(self.settings.forms_per_reading) {
            if let Outcome::Answered { best, .. } = &outcome
                && (pass == Pass::Relations || self.labels(&best.form)? != self.labels(&form)?)
            {
                break;
            }
            let Some(answers) = self.run(&form)? else { continue };
            let grounded = Grounded { form, answers, log_prob: reading.log_prob };
            match &mut outcome {
                Outcome::Nothing if grounded.answers.is_empty() => outcome = Outcome::Empty(grounded),
                _ if grounded.answers.is_empty() => {}
                Outcome::Answered { best, namesakes } => {
                    namesakes.extend((grounded.answers != best.answers).then_some(grounded))
                }
                _ => outcome = Outcome::Answered { best: grounded, namesakes: Vec::new() },
            }
        }
        Ok(outcome)
    }

    fn labels(&self, form: &Expr) -> Result<Vec<String>> {
        let entities: Vec<Term> = form.names(Role::Entity).into_iter().map(|name| Term::iri(name.as_str())).collect();
        Ok(self.catalog.graph.labels(&entities)?)
    }

    /// The form's answers, or `None` if this form alone cannot be run.
    fn run(&self, form: &Expr) -> Result<Option<Vec<Term>>> {
        let graph = &self.catalog.graph;
        match if self.settings.exclude_topic { graph.execute_excluding_topic(form) } else { graph.evaluate(form) } {
            Err(error) if error.is_about_the_form() => {
                tracing::debug!(%form, %error, "skipped a candidate");
                Ok(None)
            }
            answers => Ok(Some(answers?)),
        }
    }
}
