//! From lessons to the pairs of text that the parser is trained on.

use std::collections::HashSet;

use itertools::Itertools;
use pgda_refine::{Catalog, Linker, Links};
use pgda_sexpr::{Candidate, Expr, Lexicon};
use pgda_train::{Example, Stopping, TrainSettings};

use super::lessons::{Lesson, own_candidates};
use crate::error::Result;
use crate::settings::AskSettings;

/// More held-out questions than this would calibrate no better.
const MOST_FOR_CALIBRATION: f32 = 200.0;

/// The lessons of a build, by whether they are held out.
pub(super) struct Split<'a> {
    pub given: Vec<&'a Lesson>,
    pub written: Vec<&'a Lesson>,
    pub held_out: Vec<&'a Lesson>,
}

impl<'a> Split<'a> {
    /// Holds out given lessons, or written ones if none are given.
    pub(super) fn new(given: &'a [Lesson], written: &'a [Lesson], settings: &TrainSettings) -> Self {
        let pool = if given.is_empty() { written } else { given };
        let holdout = match settings.stopping {
            Stopping::Rejoin => settings.holdout.min(MOST_FOR_CALIBRATION / pool.len() as f32),
            Stopping::Early { .. } => settings.holdout,
        };
        let (rest, held_out) = TrainSettings { holdout, ..settings.clone() }.hold_out(pool.iter().collect());
        // A rewrite of a held-out question would give it away.
        let forms: HashSet<&Expr> = held_out.iter().map(|lesson| &lesson.form).collect();
        let written = written.iter().filter(|lesson| !forms.contains(&lesson.form)).collect();
        Self { given: if given.is_empty() { Vec::new() } else { rest }, written, held_out }
    }

    pub(super) fn taught(&self) -> Vec<&'a Lesson> {
        [&self.given[..], &self.written].concat()
    }
}

/// Questions pass through the same linker as asked ones, so the parser learns to pass over a wrong candidate.
pub(super) struct Teacher<'a> {
    pub settings: &'a AskSettings,
    pub lexicon: &'a Lexicon,
    pub catalog: Option<&'a Catalog>,
    pub linker: Option<&'a Linker<'a>>,
}

impl Teacher<'_> {
    pub(super) fn examples(&self, lessons: &[&Lesson]) -> Result<Vec<Example>> {
        lessons.iter().map(|lesson| self.asked_as(lesson, &lesson.record.question)).try_collect()
    }

    /// The lesson's form, as the target for this question.
    pub(super) fn asked_as(&self, lesson: &Lesson, question: &str) -> Result<Example> {
        let links = self.link(question)?;
        Ok(self.example(&links, &self.spell(lesson, &links.candidates)?))
    }

    pub(super) fn link(&self, question: &str) -> Result<Links> {
        self.settings.links(self.linker, question)
    }

    /// The lesson's form, with the names of `candidates` for its entities, or else their labels.
    pub(super) fn spell(&self, lesson: &Lesson, candidates: &[Candidate]) -> Result<Expr> {
        let named = [candidates, &own_candidates(self.catalog, lesson)?].concat();
        Ok(self.lexicon.spell(&lesson.form, &named).map_err(|cause| lesson.record.invalid(cause))?)
    }

    pub(super) fn example(&self, links: &Links, spelled: &Expr) -> Example {
        Example { prompt: self.settings.render(links), target: self.lexicon.spelling().target(spelled) }
    }
}
