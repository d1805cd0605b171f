//! What the training questions teach besides the adapter.

use std::collections::BTreeSet;

use itertools::Itertools;
use pgda_augment::Augmenter;
use pgda_refine::{Catalog, Coverage, Mentions};
use pgda_sexpr::Lexicon;
use serde::{Deserialize, Serialize};

use crate::build::lessons::{self, Lesson};
use crate::error::Result;

/// A question that a person wrote counts for so many that were made by rule.
const WEIGHT_OF_GIVEN: f32 = 5.0;

/// The content of `mentions.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Lore {
    #[serde(flatten)]
    pub mentions: Mentions,
    #[serde(default)]
    pub coverage: Coverage,
    /// The digests of the questions that people wrote.
    #[serde(default)]
    questions: BTreeSet<String>,
}

impl Lore {
    pub(crate) fn learn(catalog: Option<&Catalog>, lexicon: &Lexicon, lessons: &[&Lesson]) -> Result<Self> {
        let is_mixed = lessons.iter().any(|lesson| lesson.augmenter() == Some(Augmenter::Cold));
        let example = |lesson: &&'_ Lesson| {
            let form = lexicon
                .spell(&lesson.form, &lessons::own_candidates(catalog, lesson)?)
                .map_err(|cause| lesson.record.invalid(cause))?;
            Ok::<_, crate::Error>((form, if is_mixed && lesson.augmenter().is_none() { WEIGHT_OF_GIVEN } else { 1.0 }))
        };
        let forms: Vec<_> = lessons.iter().map(example).try_collect()?;
        let examples =
            lessons.iter().zip(forms).map(|(lesson, (form, weight))| (lesson.record.question.as_str(), form, weight));
        let given = lessons.iter().filter(|lesson| lesson.augmenter().is_none());
        // A rewrite repeats the words of its original, which is no second witness to a name.
        let witnesses = lessons.iter().copied().filter(|lesson| lesson.augmenter() != Some(Augmenter::Spqr));
        Ok(Self {
            mentions: lessons::mentions(catalog, witnesses)?,
            coverage: Coverage::learn(&examples.collect_vec()),
            questions: given.map(|lesson| digest(&lesson.record.question)).collect(),
        })
    }

    pub(crate) fn has_question(&self, question: &str) -> bool {
        self.questions.contains(&digest(question))
    }
}

fn digest(question: &str) -> String {
    blake3::hash(pgda_graph::normalize(question).as_bytes()).to_hex()[..16].to_owned()
}
