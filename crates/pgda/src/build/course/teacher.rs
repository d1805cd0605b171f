//! From one lesson to its prompt and target.

use itertools::Itertools;
use pgda_refine::{Catalog, Linker, Links};
use pgda_sexpr::{Candidate, Expr, Lexicon, Name, Prompt, Role};
use pgda_train::Example;

use crate::build::lessons::{Lesson, own_candidates};
use crate::error::Result;
use crate::settings::AskSettings;

/// Questions pass through the same linker as asked ones, so the parser learns to pass over a wrong candidate.
pub(in crate::build) struct Teacher<'a> {
    pub settings: &'a AskSettings,
    pub lexicon: &'a Lexicon,
    pub catalog: Option<&'a Catalog>,
    pub linker: Option<&'a Linker<'a>>,
}

impl Teacher<'_> {
    pub(in crate::build) fn examples(&self, lessons: &[&Lesson]) -> Result<Vec<Example>> {
        lessons.iter().map(|lesson| self.asked_as(lesson, &lesson.record.question)).try_collect()
    }

    /// The lesson's form, as the target for this question.
    pub(in crate::build) fn asked_as(&self, lesson: &Lesson, question: &str) -> Result<Example> {
        let links = self.link(question)?;
        Ok(self.example(&links, &self.spell(lesson, &links.candidates)?))
    }

    /// As [`Self::asked_as`], unless the linker misses an entity. A made-up question must not teach the parser to guess names.
    pub(in crate::build) fn if_linked(&self, lesson: &Lesson, question: &str) -> Result<Option<Example>> {
        let links = self.link(question)?;
        let is_linked = |entity: &&Name| links.candidates.iter().any(|candidate| candidate.iri == entity.as_str());
        if self.settings.prompt == Prompt::Guided && !lesson.form.names(Role::Entity).iter().all(is_linked) {
            return Ok(None);
        }
        Ok(Some(self.example(&links, &self.spell(lesson, &links.candidates)?)))
    }

    pub(in crate::build) fn link(&self, question: &str) -> Result<Links> {
        self.settings.links(self.linker, question)
    }

    /// The lesson's form, with the names of `candidates` for its entities, or else their labels.
    pub(in crate::build) fn spell(&self, lesson: &Lesson, candidates: &[Candidate]) -> Result<Expr> {
        let named = [candidates, &own_candidates(self.catalog, lesson)?].concat();
        Ok(self.lexicon.spell(&lesson.form, &named).map_err(|cause| lesson.record.invalid(cause))?)
    }

    pub(in crate::build) fn example(&self, links: &Links, spelled: &Expr) -> Example {
        Example { prompt: self.settings.render(links), target: self.lexicon.spelling().target(spelled) }
    }
}
