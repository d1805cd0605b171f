//! The parser alone: beam search that no graph steers, and nothing run on one.

use std::path::Path;

use itertools::Itertools;
use pgda_data::Record;
use pgda_decode::{Free, Guide};
use pgda_graph::unless_form_fails;
use pgda_model::Device;
use pgda_refine::{Catalog, Linker, Mentions, SchemaWords};
use pgda_sexpr::{Expr, Lexicon, Spelling};

use crate::answerer::unanswerable;
use crate::build::lessons::{self, Lesson};
use crate::error::Result;
use crate::folder::{LEXICON, MENTIONS, Manifest, read_json};
use crate::parser::{Parser, QUESTIONS_PER_BATCH};
use crate::settings::AskSettings;

/// Writes forms for questions, from a folder that was trained with or without a graph.
pub struct Generator {
    /// Its beam search may be changed. The precision and the prompt are those that it was trained with.
    pub settings: AskSettings,
    parser: Parser,
    lexicon: Lexicon,
    /// A parser that was trained with a graph needs it for its prompts.
    linking: Option<(Catalog, Mentions, SchemaWords)>,
}

impl Generator {
    /// Opens the folder that a [`Builder`](crate::Builder) left.
    pub fn open(folder: impl AsRef<Path>, device: Device) -> Result<Self> {
        let (folder, manifest) = (folder.as_ref(), Manifest::read(folder.as_ref())?);
        let trained = folder.join(&manifest.adapter);
        let linking = || -> Result<_> {
            let catalog = manifest.catalog(folder)?;
            let words = SchemaWords::of(&catalog.lexicon);
            Ok((catalog, read_json(&trained.join(MENTIONS))?, words))
        };
        Ok(Self {
            parser: Parser::load(&manifest, &trained, device)?,
            lexicon: read_json(&trained.join(LEXICON))?,
            linking: manifest.index.is_some().then(linking).transpose()?,
            settings: manifest.settings,
        })
    }

    /// The names that the parser was taught for relations and classes, and its spelling.
    pub fn lexicon(&self) -> &Lexicon {
        &self.lexicon
    }

    /// For each question, the texts of its beams, best first. One that is empty or too long has none.
    pub fn beams(&self, questions: &[&str]) -> Result<Vec<Vec<String>>> {
        let linker =
            self.linking.as_ref().map(|(catalog, mentions, words)| Linker::with_words(catalog, mentions, words));
        let mut all = vec![Vec::new(); questions.len()];
        let sound = questions.iter().zip(&mut all).filter(|(question, _)| unanswerable(question).is_none());
        for batch in &sound.chunks(QUESTIONS_PER_BATCH) {
            let (questions, places): (Vec<_>, Vec<_>) = batch.unzip();
            let links: Vec<_> =
                questions.into_iter().map(|question| self.settings.links(linker.as_ref(), question)).try_collect()?;
            let beams = if self.settings.guided {
                let guide = || Guide::of_lexicon(&self.lexicon, self.parser.model.tokenizer().spellings());
                self.parser.beams(&self.settings, &links.iter().map(|links| (links, guide())).collect_vec())?
            } else {
                self.parser.beams(&self.settings, &links.iter().map(|links| (links, Free)).collect_vec())?
            };
            for (place, beams) in places.into_iter().zip(beams) {
                *place = beams.into_iter().map(|(text, _)| text).collect();
            }
        }
        Ok(all)
    }

    /// The record's own form as the parser should write it. `None` if it has none, or names what the parser has no name for.
    pub fn spell(&self, record: &Record) -> Result<Option<Expr>> {
        let (catalog, spelling) = (self.linking.as_ref().map(|(catalog, ..)| catalog), self.lexicon.spelling());
        let Some(form) = record.form()? else { return Ok(None) };
        let resolved = catalog.map_or(Ok(form.clone()), |catalog| catalog.graph.resolve(&form));
        let Some(form) = unless_form_fails(resolved)? else { return Ok(None) };
        let lesson = Lesson { record: record.clone(), form };
        let mut lexicon = std::borrow::Cow::Borrowed(&self.lexicon);
        // In brackets a relation spells out its identifier, so one that training never used can still be right.
        if spelling == Spelling::Bracket {
            lexicon.to_mut().extend(lesson.terms());
        }
        let spelled = lexicon.spell(&lesson.form, &lessons::own_candidates(catalog, &lesson)?).ok();
        Ok(spelled.and_then(|form| spelling.parse(&spelling.print(&form)).ok()))
    }
}
