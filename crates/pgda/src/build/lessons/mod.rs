//! Records with their forms, and the entities that they name.

mod habits;

use std::ops::Range;

use itertools::Itertools;
use pgda_augment::Augmenter;
use pgda_data::{Notation, Record, Translator};
use pgda_graph::{Graph, Word, normalize, words};
use pgda_refine::{Catalog, Mentions};
use pgda_sexpr::{Candidate, Expr, Name, Role, SparqlConverter};

pub(super) use self::habits::{are_numbers_kept, have_capitals, is_topic_excluded};
use crate::answerer::Answerer;
use crate::error::Result;
use crate::translate::GraphTranslator;

/// A record that has a form, and that form: over the graph's IRIs, if there is a graph.
#[derive(Clone)]
pub(crate) struct Lesson {
    pub record: Record,
    pub form: Expr,
}

/// The lessons in `records`. A broken form is an error; a record that has none goes to `skip`.
pub(super) fn resolve(
    graph: Option<&dyn Graph>,
    base: &str,
    records: &[Record],
    skip: &dyn Fn(&pgda_data::Error),
) -> Result<Vec<Lesson>> {
    let translator: Box<dyn Translator> = match graph {
        Some(graph) => Box::new(GraphTranslator::new(graph)),
        None => Box::new(SparqlConverter::for_base(base)),
    };
    let mut lessons = Vec::new();
    for record in records {
        if record.question.chars().count() > Answerer::LONGEST_QUESTION {
            return Err(record
                .invalid(format!("the question is longer than {} characters", Answerer::LONGEST_QUESTION))
                .into());
        }
        let record = match record.clone() {
            record if record.sexpr.is_none() && record.sparql.is_some() => {
                record.converted(Notation::Sparql, &*translator)
            }
            record => record,
        };
        let Some(form) = record.form()? else {
            skip(&record.invalid(record.error.as_deref().unwrap_or("it has no form")));
            continue;
        };
        let resolved = graph.map(|graph| graph.resolve(&form)).transpose().map_err(|cause| record.invalid(cause))?;
        lessons.push(Lesson { form: resolved.unwrap_or(form), record });
    }
    Ok(lessons)
}

impl Lesson {
    fn entities(&self) -> Vec<String> {
        self.form.names(Role::Entity).into_iter().map(|name| name.as_str().to_owned()).collect()
    }

    /// The augmenter that wrote the question, unless a person did.
    pub(crate) fn augmenter(&self) -> Option<Augmenter> {
        self.record.source.as_deref()?.parse().ok()
    }

    /// The relations and classes of the form. The schema leaves out a class with no instances, and an absent `TC` relation.
    pub(crate) fn terms(&self) -> Vec<(Role, &str, Option<&str>)> {
        let named = |role| self.form.names(role).into_iter().map(move |name| (role, name.as_str(), None));
        named(Role::Relation).chain(named(Role::Class)).collect()
    }
}

/// The form's entities, each named by its label: the graph's, or with no graph the record's.
pub(crate) fn own_candidates(catalog: Option<&Catalog>, lesson: &Lesson) -> Result<Vec<Candidate>> {
    let of = |name: &Name| match catalog {
        Some(catalog) => catalog.candidates([name.as_str()]),
        None => Ok(vec![Candidate::new(name.as_str(), lesson.record.label(name).unwrap_or(name.local()), None)]),
    };
    Ok(lesson.form.names(Role::Entity).into_iter().map(of).flatten_ok().try_collect()?)
}

/// An entity of a lesson whose label stands in its question.
pub(super) struct Named {
    pub entity: Candidate,
    pub bytes: Range<usize>,
}

pub(super) fn named_in(catalog: Option<&Catalog>, lesson: &Lesson) -> Result<Vec<Named>> {
    let question = words(&lesson.record.question);
    let find = |entity: Candidate| {
        let label = normalize(&entity.label);
        let is_label = |stretch: &&[Word]| stretch.iter().map(|word| word.text.as_str()).eq(label.split(' '));
        let stretch = question.windows(label.split(' ').count()).find(is_label)?;
        Some(Named { entity, bytes: stretch[0].span.start..stretch[stretch.len() - 1].span.end })
    };
    Ok(own_candidates(catalog, lesson)?.into_iter().filter_map(find).collect())
}

pub(super) fn replaced(text: &str, bytes: &Range<usize>, with: &str) -> String {
    [&text[..bytes.start], with, &text[bytes.end..]].concat()
}

pub(crate) fn mentions<'a>(catalog: Option<&Catalog>, lessons: impl Iterator<Item = &'a Lesson>) -> Result<Mentions> {
    let examples: Vec<_> = lessons.map(|lesson| (lesson.record.question.as_str(), lesson.entities())).collect();
    Ok(catalog.map(|catalog| Mentions::learn(catalog, &examples)).transpose()?.unwrap_or_default())
}
