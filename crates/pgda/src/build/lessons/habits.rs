//! What a set of lessons says about how the graph is asked.

use pgda_data::score_answers;
use pgda_graph::{Graph, unless_form_fails};
use pgda_refine::Linker;

use super::Lesson;
use crate::error::Result;
use crate::explain::uses_numbers;

/// Enough lessons to judge a habit of the whole set by.
const SAMPLE: usize = 2000;

fn sample(lessons: &[Lesson]) -> impl Iterator<Item = &Lesson> {
    lessons.iter().step_by(lessons.len().div_ceil(SAMPLE).max(1))
}

/// Whether most of the labels in the records begin with a capital.
pub(in crate::build) fn have_capitals(lessons: &[Lesson]) -> bool {
    let labels = lessons.iter().flat_map(|lesson| lesson.record.entities.values());
    2 * labels.clone().filter(|label| label.starts_with(char::is_uppercase)).count() > labels.count()
}

/// Whether the forms nearly always use the numbers in their questions. On WebQSP, most years are left out.
pub(in crate::build) fn are_numbers_kept(linker: &Linker, lessons: &[Lesson]) -> Result<bool> {
    let mut kept = Vec::new();
    for lesson in sample(lessons).filter(|lesson| lesson.record.question.contains(|c: char| c.is_ascii_digit())) {
        let numbers = linker.link(&lesson.record.question)?.numbers;
        kept.extend((!numbers.is_empty()).then(|| uses_numbers(&lesson.form, &numbers)));
    }
    let dropped = kept.iter().filter(|&&is_kept| !is_kept).count();
    Ok(dropped < 3 || dropped * 10 <= kept.len())
}

/// Whether removing a form's own entities from its result reproduces more of the recorded answers.
pub(in crate::build) fn is_topic_excluded(graph: &dyn Graph, lessons: &[Lesson]) -> Result<bool> {
    let mut lead = 0;
    for lesson in sample(lessons).filter(|lesson| lesson.record.answers.is_some()) {
        let Some(all) = unless_form_fails(graph.evaluate(&lesson.form))? else { continue };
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
