//! What the training questions teach besides the adapter.

use std::collections::BTreeSet;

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
        // A rewrite repeats the words of its original, which is no second witness to a name.
        let witnesses = lessons.iter().copied().filter(|lesson| lesson.augmenter() != Some(Augmenter::Spqr));
        Self::beside(lessons::mentions(catalog, witnesses)?, catalog, lexicon, lessons)
    }

    /// What the `rest` of its lessons teach, without those that are `held_out`.
    pub(crate) fn without(
        &self,
        held_out: &[&Lesson],
        catalog: Option<&Catalog>,
        lexicon: &Lexicon,
        rest: &[&Lesson],
    ) -> Result<Self> {
        // Mentions cost a link of every question, and one that was made from the graph has no name of its own to give away.
        if held_out.iter().all(|lesson| lesson.augmenter().is_some()) {
            return Self::beside(self.mentions.clone(), catalog, lexicon, rest);
        }
        Self::learn(catalog, lexicon, rest)
    }

    fn beside(mentions: Mentions, catalog: Option<&Catalog>, lexicon: &Lexicon, lessons: &[&Lesson]) -> Result<Self> {
        let is_mixed = lessons.iter().any(|lesson| lesson.augmenter() == Some(Augmenter::Cold));
        let mut examples = Vec::new();
        for lesson in lessons {
            let spelled = lexicon.spell(&lesson.form, &lessons::own_candidates(catalog, lesson)?);
            let form = spelled.map_err(|cause| lesson.record.invalid(cause))?;
            let weight = if is_mixed && lesson.augmenter().is_none() { WEIGHT_OF_GIVEN } else { 1.0 };
            examples.push((lesson.record.question.as_str(), form, weight));
        }
        let given = lessons.iter().filter(|lesson| lesson.augmenter().is_none());
        let questions = given.map(|lesson| digest(&lesson.record.question)).collect();
        Ok(Self { mentions, coverage: Coverage::learn(&examples), questions })
    }

    pub(crate) fn has_question(&self, question: &str) -> bool {
        self.questions.contains(&digest(question))
    }
}

fn digest(question: &str) -> String {
    blake3::hash(pgda_graph::normalize(question).as_bytes()).to_hex()[..16].to_owned()
}
