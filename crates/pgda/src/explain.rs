//! From the outcome of a question to a reply that shows how it came about.

use itertools::Itertools;
use pgda_graph::{Answer, Term, unless_form_fails};
use pgda_refine::{Catalog, Grounded, Links, Outcome, Reading, Refined, support};
use pgda_sexpr::{Expr, Literal, Magnitude, Refusal, Role, Spelling};

use crate::error::Result;
use crate::reply::{Alternative, Fact, Reply, Status};
use crate::settings::AskSettings;

/// Whether each of a question's numbers and dates is in the form, as a value or as a rank.
pub(crate) fn uses_numbers(form: &Expr, numbers: &[String]) -> bool {
    fn has_rank(form: &Expr, number: &str) -> bool {
        let is_own = matches!(form, Expr::Superlative { ranks, .. } if <[u32; 2]>::from(ranks.places()).iter().any(|place| place.to_string() == number));
        is_own || form.children().into_iter().any(|child| has_rank(child, number))
    }
    let is_value = |number: &String| {
        // A year may be that of a date, and any number a word of a string.
        let holds = |literal: &Literal| {
            literal.text.split(|c: char| !c.is_ascii_digit() && c != '.').any(|part| part == number)
        };
        form.literals().into_iter().any(|literal| holds(literal) || literal.magnitude() == Magnitude::of(number))
    };
    numbers.iter().all(|number| is_value(number) || has_rank(form, number))
}

pub(crate) struct Explainer<'a> {
    pub catalog: &'a Catalog,
    pub settings: &'a AskSettings,
}

impl Explainer<'_> {
    pub(crate) fn reply(&self, question: &str, links: &Links, readings: &[Reading], refined: Refined) -> Result<Reply> {
        let status = self.status(links, &refined);
        let mut reply = Reply {
            confidence: self.settings.calibration.apply(refined.probability),
            probability: refined.probability,
            skipped: refined.skipped,
            ..Reply::without_answer(question, status)
        };
        let (best, ties) = match (status, refined.outcome) {
            (Status::Answered, Outcome::Answered { best, ties }) => (best, ties),
            (Status::MissingFact, Outcome::Empty(best)) => (best, Vec::new()),
            (Status::UnknownEntity | Status::UnknownRelation, _) => {
                return Ok(Reply {
                    reading: refined.reading.map(|place| Spelling::Path.print(&readings[place].form)),
                    ..reply
                });
            }
            (Status::OffTopic, _) => return Ok(reply),
            _ => return Ok(Reply { confidence: 0.0, ..reply }),
        };
        let Alternative { reading, sexpr, answers } = self.describe(&best)?;
        (reply.reading, reply.sexpr, reply.answers) = (Some(reading), Some(sexpr), answers);
        reply.alternatives = ties.iter().map(|tie| self.describe(tie)).try_collect()?;
        // An answer stands even if showing it takes more than the graph allows one form.
        reply.sparql = unless_form_fails(self.sparql(&best.form))?;
        reply.support = unless_form_fails(self.support(&best))?.unwrap_or_default();
        Ok(reply)
    }

    fn status(&self, links: &Links, Refined { outcome, probability, .. }: &Refined) -> Status {
        match outcome {
            Outcome::Unknown(Role::Entity, _) => Status::UnknownEntity,
            Outcome::Unknown(..) | Outcome::Refused(Refusal::Relation) => Status::UnknownRelation,
            Outcome::Refused(Refusal::Topic) => Status::OffTopic,
            Outcome::Nothing => Status::NotUnderstood,
            _ if *probability < self.settings.least_probability => Status::NotUnderstood,
            Outcome::Answered { best, .. }
                if self.settings.keeps_numbers && !uses_numbers(&best.form, &links.numbers) =>
            {
                Status::Unsupported
            }
            Outcome::Answered { .. } => Status::Answered,
            Outcome::Empty(_) => Status::MissingFact,
        }
    }

    fn describe(&self, Grounded { form, answers }: &Grounded) -> Result<Alternative> {
        let Catalog { graph, lexicon, .. } = self.catalog;
        let entities = self.catalog.candidates(form.names(Role::Entity).into_iter().map(|name| name.as_str()))?;
        let sexpr = graph.shorten(form)?;
        let reading = Spelling::Path.print(lexicon.spell(form, &entities).as_ref().unwrap_or(&sexpr));
        Ok(Alternative { reading, sexpr, answers: graph.describe(answers)? })
    }

    fn sparql(&self, form: &Expr) -> pgda_graph::Result<String> {
        let graph = &self.catalog.graph;
        Ok(if self.settings.refine.exclude_topic { graph.sparql_excluding_topic(form) } else { graph.sparql(form) }?
            .to_string())
    }

    fn support(&self, Grounded { form, answers }: &Grounded) -> pgda_graph::Result<Vec<Fact>> {
        let Catalog { graph, schema, .. } = self.catalog;
        let terms = support(&**graph, form, answers)?
            .into_iter()
            .flat_map(|(subject, relation, object)| [subject, Term::iri(relation), object]);
        let terms = terms.collect_vec();
        let facts = graph.describe(&terms)?.into_iter().tuples().zip(terms.chunks(3)).map(
            |((subject, relation, object), terms)| {
                let label = schema.relation(terms[1].as_str()).map_or(relation.label, |known| known.label.clone());
                Fact { subject, relation: Answer { label, id: relation.id }, object }
            },
        );
        Ok(facts.collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_used_only_by_the_same_number() {
        let uses = |form: &str, number: &str| uses_numbers(&form.parse().unwrap(), &[number.to_owned()]);
        assert!(uses("(lt population 300)", "300") && !uses("(lt population 3000)", "300"));
        assert!(uses("(ge opened 1931-01-01)", "1931") && uses("(ARGMAX Town area (TOP 3))", "3"));
        assert!(!uses("(ARGMAX Town area)", "3"));
    }
}
