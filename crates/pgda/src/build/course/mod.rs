//! Which lessons the parser is trained on, how often, and which are held out.

mod teacher;

use std::collections::HashSet;

use pgda_augment::{Augmenter, HELD_OUT};
use pgda_refine::Linker;
use pgda_sexpr::{Expr, Prompt};
use pgda_train::{Course, Stopping, TrainSettings};

pub(super) use self::teacher::Teacher;
use super::lessons::Lesson;
use super::swaps::Swapper;
use super::train::Materials;
use super::variations;
use crate::error::{Error, Result};
use crate::models::LazyEncoder;
use crate::settings::Settings;

/// More held-out questions than this would calibrate no better.
const MOST_FOR_CALIBRATION: f32 = 200.0;

/// The lessons of a build, by how they are used.
pub(super) struct Split<'a> {
    pub given: Vec<&'a Lesson>,
    pub written: Vec<&'a Lesson>,
    /// Made by rule in such numbers that each is seen once.
    pub cold: Vec<&'a Lesson>,
    pub held_out: Vec<&'a Lesson>,
}

impl<'a> Split<'a> {
    /// Holds out given lessons, or written ones if none are given, and the cold start's held-out phrasings.
    pub(super) fn new(given: &'a [Lesson], made: &'a [Lesson], settings: &TrainSettings) -> Self {
        let (cold, mut written): (Vec<_>, Vec<_>) =
            made.iter().partition(|lesson| lesson.augmenter() == Some(Augmenter::Cold));
        let is_phrasing =
            |lesson: &&Lesson| settings.holdout > 0.0 && lesson.record.notes.iter().any(|note| note == HELD_OUT);
        let (phrasings, cold): (Vec<_>, Vec<_>) = cold.into_iter().partition(is_phrasing);

        // A form that the parser gave cannot show whether the parser is right.
        let augmented = written.iter().copied().filter(|lesson| lesson.augmenter().is_some());
        let pool: Vec<_> = if given.is_empty() { augmented.collect() } else { given.iter().collect() };
        let holdout = match settings.stopping {
            Stopping::Rejoin => settings.holdout.min(MOST_FOR_CALIBRATION / pool.len() as f32),
            Stopping::Early { .. } => settings.holdout,
        };
        let (rest, held_out) = TrainSettings { holdout, ..settings.clone() }.hold_out(pool);
        // A rewrite of a held-out question would give it away.
        let forms: HashSet<&Expr> = held_out.iter().map(|lesson| &lesson.form).collect();
        written.retain(|lesson| !forms.contains(&lesson.form));
        // Real questions say more about confidence, so phrasings only make up their number.
        let (phrasings, spare) = phrasings.split_at(phrasings.len().saturating_sub(held_out.len() * 10));
        let given = if given.is_empty() { Vec::new() } else { rest };
        Self { given, written, cold: [&cold, spare].concat(), held_out: [&held_out, phrasings].concat() }
    }

    /// The examples, and the settings for a run of their number.
    pub(super) fn course(&self, materials: &Materials, settings: &Settings) -> Result<(Course, TrainSettings)> {
        let Materials { ask, catalog, lexicon, lore, .. } = *materials;
        let linker = catalog.map(|catalog| Linker::new(catalog, &lore.mentions));
        let teacher = Teacher { settings: ask, lexicon, catalog, linker: linker.as_ref() };
        let lessons = [&self.given[..], &self.written].concat();
        let repeated = if lessons.is_empty() { 0 } else { lessons.len() + self.held_out.len() };
        let training = settings.training_for(repeated, catalog.is_some());
        let mut course = Course { repeated: Vec::new(), once: Vec::new(), held_out: teacher.examples(&self.held_out)? };
        match catalog.filter(|_| settings.swaps_entities) {
            Some(catalog) => {
                course.once = Swapper::new(&teacher, catalog, training.seed).versions(&lessons, training.epochs)?
            }
            None => course.repeated = teacher.examples(&lessons)?,
        }
        for lesson in &self.cold {
            course.once.extend(teacher.if_linked(lesson, &lesson.record.question)?);
        }
        let seen = course.repeated.len() * training.epochs + course.once.len();
        if seen == 0 {
            return Err(Error::NoExamples);
        }
        if let Some(graph) =
            catalog.zip(linker.as_ref()).filter(|_| settings.variations && ask.prompt == Prompt::Guided)
        {
            let (encoder, all) = (LazyEncoder::new(settings.encoder.clone()), [&lessons[..], &self.cold].concat());
            course.once.extend(variations::make(&teacher, graph, &encoder, &all, seen, training.seed)?);
        }
        Ok((course, training))
    }
}
