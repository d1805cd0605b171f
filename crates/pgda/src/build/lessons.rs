//! From records to the pairs of text that the parser is trained on.

use pgda_data::{Notation, Record, score_answers};
use pgda_graph::{Graph, normalize};
use pgda_refine::{Catalog, Linker, Mentions};
use pgda_sexpr::{Candidate, Expr, Prompt, Role};
use pgda_train::Example;

use crate::answerer::{Answerer, shown_candidates};
use crate::error::Result;
use crate::translate::GraphTranslator;

/// A record that has a form, and that form over the graph's IRIs.
pub(super) struct Lesson {
    pub record: Record,
    form: Expr,
}

/// The lessons in `records`. A broken form is an error; a record that has none goes to `skip`.
pub(super) fn resolve(graph: &dyn Graph, records: &[Record], skip: &dyn Fn(&pgda_data::Error)) -> Result<Vec<Lesson>> {
    let translator = GraphTranslator::new(graph);
    let mut lessons = Vec::new();
    for record in records {
        if record.question.chars().count() > Answerer::LONGEST_QUESTION {
            return Err(record
                .invalid(format!("the question is longer than {} characters", Answerer::LONGEST_QUESTION))
                .into());
        }
        let record = match record.clone() {
            record if record.sexpr.is_none() && record.sparql.is_some() => {
                record.converted(Notation::Sparql, &translator)
            }
            record => record,
        };
        match (record.form()?, &record.error) {
            (Some(form), _) => {
                lessons.push(Lesson { form: graph.resolve(&form).map_err(|cause| record.invalid(cause))?, record })
            }
            (None, Some(cause)) => skip(&record.invalid(format!("it has no form: {cause}"))),
            (None, None) => skip(&record.invalid("it has no form")),
        }
    }
    Ok(lessons)
}

impl Lesson {
    fn entities(&self) -> Vec<String> {
        self.form.names(Role::Entity).into_iter().map(|name| name.as_str().to_owned()).collect()
    }

    fn example(&self, catalog: &Catalog, prompt: Prompt, shown: &[Candidate], own: &[Candidate]) -> Result<Example> {
        let spelled =
            catalog.lexicon.spell(&self.form, &[shown, own].concat()).map_err(|cause| self.record.invalid(cause))?;
        Ok(Example {
            prompt: prompt.render(&self.record.question, shown),
            target: catalog.lexicon.spelling().target(&spelled),
        })
    }

    /// The relations and classes of the form. The schema leaves out a class with no instances, and an absent `TC` relation.
    pub(super) fn terms(&self) -> Vec<(Role, &str, Option<&str>)> {
        let named = |role| self.form.names(role).into_iter().map(move |name| (role, name.as_str(), None));
        named(Role::Relation).chain(named(Role::Class)).collect()
    }
}

/// Questions pass through the same linker as asked ones, so the parser learns to pass over a wrong candidate.
///
/// Some come a second time with their own entities not linked. The parser then learns to copy a name that
/// the graph lacks, which gets no answer, and not to make up a form without it.
pub(super) fn examples<'a>(
    catalog: &Catalog,
    mentions: &Mentions,
    prompt: Prompt,
    lessons: impl Iterator<Item = &'a Lesson>,
) -> Result<Vec<Example>> {
    const ONE_IN: usize = 8;
    let linker = Linker::new(catalog, mentions);
    let (mut examples, mut unlinked) = (Vec::new(), Vec::new());
    for lesson in lessons {
        let mut shown = shown_candidates(prompt, &linker, &lesson.record.question)?;
        let own =
            lesson.entities().into_iter().map(|iri| catalog.candidates([iri])).collect::<Result<Vec<_>, _>>()?.concat();
        let example = lesson.example(catalog, prompt, &shown, &own)?;

        let question = normalize(&lesson.record.question);
        shown.retain(|candidate| {
            !own.iter().any(|own| own.label == candidate.label && question.contains(&normalize(&own.label)))
        });
        unlinked
            .extend(Some(lesson.example(catalog, prompt, &shown, &own)?).filter(|twin| twin.prompt != example.prompt));
        examples.push(example);
    }
    examples.extend(unlinked.into_iter().step_by(ONE_IN));
    Ok(examples)
}

pub(super) fn mentions(catalog: &Catalog, lessons: &[Lesson]) -> Result<Mentions> {
    let examples: Vec<_> = lessons.iter().map(|lesson| (lesson.record.question.as_str(), lesson.entities())).collect();
    Ok(Mentions::learn(catalog, &examples)?)
}

/// Whether removing a form's own entities from its result reproduces more of the recorded answers.
pub(super) fn is_topic_excluded(graph: &dyn Graph, lessons: &[Lesson]) -> Result<bool> {
    const SAMPLE: usize = 2000;
    let mut lead = 0;
    for lesson in
        lessons.iter().filter(|lesson| lesson.record.answers.is_some()).step_by(lessons.len().div_ceil(SAMPLE).max(1))
    {
        let all = match graph.evaluate(&lesson.form) {
            Err(error) if error.is_about_the_form() => continue,
            all => all?,
        };
        let (topics, mut rest) = (lesson.entities(), all.clone());
        rest.retain(|answer| !topics.iter().any(|topic| answer.as_iri() == Some(topic)));
        if rest.len() < all.len() {
            let is_right = |answers| {
                Ok::<_, crate::Error>(i64::from(score_answers(&lesson.record, &graph.ids(answers)?).is_exact()))
            };
            lead += is_right(&rest)? - is_right(&all)?;
        }
    }
    Ok(lead > 0)
}
