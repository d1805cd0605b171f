//! The training questions, asked of other entities.
//!
//! A parser that sees one question with one entity in every epoch learns the pair by heart. With another
//! entity each time, it has to copy the name and read the rest.

use pgda_graph::{Direction, Sample, Term, unless_form_fails};
use pgda_refine::{Catalog, first_hop_from};
use pgda_sexpr::{Expr, Name};
use pgda_train::Example;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::course::Teacher;
use super::lessons::{Lesson, Named, named_in, replaced};
use crate::error::Result;

/// A question keeps its own entity in one epoch of so many, since what is asked does depend on the entity.
const OWN_EVERY: usize = 3;
const TRIES: usize = 6;
/// Each try on an endpoint costs requests, so its entities come from a few samples that stay in the cache.
const REMOTE_SAMPLES: u64 = 2;

pub(super) struct Swapper<'a> {
    teacher: &'a Teacher<'a>,
    catalog: &'a Catalog,
    rng: ChaCha8Rng,
}

impl<'a> Swapper<'a> {
    pub(super) fn new(teacher: &'a Teacher<'a>, catalog: &'a Catalog, seed: u64) -> Self {
        Self { teacher, catalog, rng: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// For each lesson, its example for each epoch.
    pub(super) fn versions(&mut self, lessons: &[&Lesson], epochs: usize) -> Result<Vec<Example>> {
        let mut examples = Vec::new();
        for (place, lesson) in lessons.iter().enumerate() {
            let (own, named) =
                (self.teacher.asked_as(lesson, &lesson.record.question)?, named_in(Some(self.catalog), lesson)?);
            for epoch in 0..epochs {
                let entity =
                    named.choose(&mut self.rng).filter(|_| !(place + epoch).is_multiple_of(OWN_EVERY.min(epochs)));
                let swapped = entity.map(|entity| self.swapped(lesson, entity)).transpose()?.flatten();
                examples.push(swapped.unwrap_or_else(|| own.clone()));
            }
        }
        Ok(examples)
    }

    fn swapped(&mut self, lesson: &Lesson, Named { entity, bytes }: &Named) -> Result<Option<Example>> {
        let graph = &self.catalog.graph;
        let Some(hop) = first_hop_from(&lesson.form, &entity.iri) else { return Ok(None) };
        let seed = if graph.is_remote() { self.rng.random_range(0..REMOTE_SAMPLES) } else { self.rng.random() };
        let mut triples = graph.triples(&hop.relation, Sample::new(TRIES, seed))?;
        triples.shuffle(&mut self.rng);
        for (subject, object) in triples {
            let Term::Iri(iri) = (if hop.direction == Direction::Forward { subject } else { object }) else { continue };
            let other = self.catalog.candidates([&iri])?.remove(0);
            let form = lesson
                .form
                .map_names(|_, name| if name.as_str() == entity.iri { Name::iri(&iri) } else { name.clone() });
            let set = if let Expr::Count(set) = &form { set } else { &form };
            if other.kind != entity.kind
                || other.label.len() > 80
                || unless_form_fails(graph.evaluate(set))?.is_none_or(|answers| answers.is_empty())
            {
                continue;
            }
            let question = replaced(&lesson.record.question, bytes, &other.label);
            // Of namesakes, the question would be taken to mean the best known.
            let links = self.teacher.link(&question)?;
            if links
                .candidates
                .iter()
                .find(|candidate| candidate.label == other.label)
                .is_none_or(|first| first.iri == iri)
            {
                return self.teacher.if_linked(&Lesson { record: lesson.record.clone(), form }, &question);
            }
        }
        Ok(None)
    }
}
