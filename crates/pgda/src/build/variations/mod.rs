//! Variations of the training questions, made by rule.
//!
//! A parser that has only seen questions with forms gives every question one. These teach it the
//! other cases: a mistyped name, a name that the graph lacks, and each [`Refusal`].

mod names;
mod strays;

use pgda_graph::{Word, normalize, words};
use pgda_refine::{Catalog, Encoder, Linker};
use pgda_sexpr::{Candidate, Expr, Name, Refusal, Role};
use pgda_train::Example;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use self::strays::Strays;
use super::course::Teacher;
use super::lessons::{Lesson, Named, named_in, own_candidates, replaced};
use crate::error::Result;

type Kind = fn(&mut Variations, &Lesson) -> Result<Option<Example>>;

/// Each kind, and how many of it there are for a thousand ordinary examples.
const KINDS: [(Kind, usize); 6] = [
    (|maker, lesson| maker.mistyped(lesson), 25),
    (|maker, lesson| maker.unlinked(lesson), 15),
    (|maker, lesson| maker.renamed(lesson), 15),
    (|maker, lesson| maker.with_strange_relation(lesson), 25),
    (|maker, lesson| maker.about_strange_relation(lesson), 30),
    (|maker, _| maker.off_topic(), 20),
];

/// Variations for a run that will see `seen` ordinary examples.
pub(super) fn make(
    teacher: &Teacher,
    (catalog, linker): (&Catalog, &Linker),
    encoder: &dyn Encoder,
    lessons: &[&Lesson],
    seen: usize,
    seed: u64,
) -> Result<Vec<Example>> {
    /// Not every lesson lends itself to every kind.
    const TRIES: usize = 6;
    let strays = Strays::for_graph(catalog, linker, encoder)?;
    let mut maker = Variations { teacher, lessons, strays, rng: ChaCha8Rng::seed_from_u64(seed) };
    let mut examples = Vec::new();
    for (kind, per_thousand) in KINDS {
        let wanted = seen.min(10_000) * per_thousand / 1000;
        let enough = examples.len() + wanted;
        for _ in 0..wanted * TRIES {
            let Some(lesson) = lessons.choose(&mut maker.rng).filter(|_| examples.len() < enough) else { break };
            examples.extend(kind(&mut maker, lesson)?);
        }
    }
    Ok(examples)
}

struct Variations<'a> {
    teacher: &'a Teacher<'a>,
    lessons: &'a [&'a Lesson],
    strays: Strays,
    rng: ChaCha8Rng,
}

impl Variations<'_> {
    fn named(&mut self, lesson: &Lesson) -> Result<Option<Named>> {
        let mut named = named_in(self.teacher.catalog, lesson)?;
        Ok((!named.is_empty()).then(|| named.swap_remove(self.rng.random_range(0..named.len()))))
    }

    fn other_label(&mut self) -> Result<Option<String>> {
        let Some(lesson) = self.lessons.choose(&mut self.rng) else { return Ok(None) };
        Ok(own_candidates(self.teacher.catalog, lesson)?.pop().map(|entity| entity.label))
    }

    fn mistyped(&mut self, lesson: &Lesson) -> Result<Option<Example>> {
        let Some(Named { bytes, .. }) = self.named(lesson)? else { return Ok(None) };
        let question = &lesson.record.question;
        let Some(typed) = names::mistype(&question[bytes.clone()], &mut self.rng) else { return Ok(None) };
        self.teacher.asked_as(lesson, &replaced(question, &bytes, &typed)).map(Some)
    }

    /// The entity is not among the candidates, so the parser learns to copy its name and not to take another.
    fn unlinked(&mut self, lesson: &Lesson) -> Result<Option<Example>> {
        let Some(Named { entity, .. }) = self.named(lesson)? else { return Ok(None) };
        let mut links = self.teacher.link(&lesson.record.question)?;
        links.candidates.retain(|candidate| candidate.label != entity.label);
        Ok(Some(self.teacher.example(&links, &self.teacher.spell(lesson, &links.candidates)?)))
    }

    /// The entity has a name that the graph lacks, though the linker may find some like it.
    fn renamed(&mut self, lesson: &Lesson) -> Result<Option<Example>> {
        let (Some(Named { entity, bytes }), Some(other)) = (self.named(lesson)?, self.other_label()?) else {
            return Ok(None);
        };
        let name = names::invent(&entity.label, &other, &mut self.rng);
        let links = self.teacher.link(&replaced(&lesson.record.question, &bytes, &name))?;
        if links.candidates.iter().any(|candidate| normalize(&candidate.label) == normalize(&name)) {
            return Ok(None);
        }
        let named = [&[Candidate { name, ..entity }], &links.candidates[..]].concat();
        Ok(Some(self.teacher.example(&links, &self.teacher.spell(lesson, &named)?)))
    }

    /// A word that spells one of the form's relations gives way to something that the graph does not record.
    fn with_strange_relation(&mut self, lesson: &Lesson) -> Result<Option<Example>> {
        let (question, spelled) = (&lesson.record.question, self.teacher.spell(lesson, &[])?);
        let mut relations = Vec::new();
        spelled.visit_names(|role, name| relations.extend((role == Role::Relation).then_some(name)));
        let said = words(question);
        let Some((&relation, noun)) = relations.choose(&mut self.rng).zip(self.strays.nouns.choose(&mut self.rng))
        else {
            return Ok(None);
        };
        let name = normalize(relation.as_str());
        let is_telling = |word: &&Word| {
            word.text.len() > 3
                && name.split(' ').any(|own| own.trim_end_matches('s') == word.text.trim_end_matches('s'))
        };
        let [word] = said.iter().filter(is_telling).collect::<Vec<_>>()[..] else { return Ok(None) };
        if relations.iter().filter(|&&other| other == relation).count() > 1 {
            return Ok(None);
        }
        let links = self.teacher.link(&replaced(question, &word.span, noun))?;
        let refused = self.teacher.spell(lesson, &links.candidates)?.map_names(|role, name| {
            if role == Role::Relation && name == relation { Name::bare(Refusal::Relation.text()) } else { name.clone() }
        });
        Ok(Some(self.teacher.example(&links, &refused)))
    }

    fn about_strange_relation(&mut self, lesson: &Lesson) -> Result<Option<Example>> {
        let Some(Named { entity, .. }) = self.named(lesson)? else { return Ok(None) };
        let Some(question) = self.strays.about(&entity.label, &mut self.rng) else { return Ok(None) };
        let links = self.teacher.link(&question)?;
        let name = &links.candidates.iter().find(|candidate| candidate.iri == entity.iri).unwrap_or(&entity).name;
        let refused = Expr::entity(Name::bare(name)).objects(Name::bare(Refusal::Relation.text()));
        Ok(Some(self.teacher.example(&links, &refused)))
    }

    fn off_topic(&mut self) -> Result<Option<Example>> {
        let Some(question) = self.strays.off_topic.choose(&mut self.rng) else { return Ok(None) };
        Ok(Some(self.teacher.example(&self.teacher.link(question)?, &Expr::entity(Name::bare(Refusal::Topic.text())))))
    }
}
