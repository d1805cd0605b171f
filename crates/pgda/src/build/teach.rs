//! From lessons to a parser, with all that an answerer needs beside it.

use pgda_refine::{Catalog, Linker};
use pgda_sexpr::{Lexicon, Prompt};
use pgda_train::Stopping;

use super::course::Split;
use super::lessons::{self, Lesson};
use super::run::Run;
use super::stages::{Indexed, Stages};
use super::train::{Materials, Syllabus};
use crate::error::{Error, Result};
use crate::folder::{Manifest, VERSION};
use crate::lore::Lore;
use crate::settings::AskSettings;

impl Run<'_> {
    /// Trains a parser on the given lessons and those that were `made`, or takes one in. The catalog gets its lexicon.
    pub(super) fn teach(
        &self,
        stages: &mut Stages,
        mut indexed: Option<&mut Indexed>,
        made: &[Lesson],
    ) -> Result<Manifest> {
        let settings = &self.builder.settings;
        let lexicon = self.lexicon(indexed.as_ref().map(|indexed| &indexed.catalog), made)?;
        indexed.iter_mut().for_each(|indexed| indexed.catalog.lexicon = lexicon.clone());
        let catalog = indexed.as_ref().map(|indexed| &indexed.catalog);
        let split = Split::new(&self.given, made, &settings.train);
        let (lore, unseen_lore) = self.lore(catalog, &lexicon, &split)?;
        let ask = self.ask_settings(catalog, &lore)?;

        let materials = Materials { ask: &ask, catalog, lexicon: &lexicon, lore: &lore, model: &self.model };
        let adapter = match &self.imported {
            Some(imported) => stages.import(&materials, imported)?,
            None => {
                let (course, training) = split.course(&materials, settings)?;
                stages.train(&materials, &Syllabus { course, training, unseen_lore, start: None })?
            }
        };
        let mut manifest = self.manifest(indexed.as_deref(), adapter, ask)?;
        if let Some(calibration) = stages.calibrate(&manifest, &split.held_out)? {
            manifest.settings.calibration = calibration;
        }
        Ok(manifest)
    }

    fn lexicon(&self, catalog: Option<&Catalog>, made: &[Lesson]) -> Result<Lexicon> {
        let mut lexicon = match (catalog, &self.imported) {
            (Some(catalog), Some(imported)) => imported.lexicon(catalog)?,
            (Some(catalog), None) => catalog.lexicon.clone(),
            (None, _) => Lexicon::new::<&str, &str>(self.builder.settings.spelling, []),
        };
        lexicon.extend(self.given.iter().chain(made).flat_map(Lesson::terms));
        Ok(lexicon)
    }

    /// The answerer's lore, and if it is to be calibrated, the lore without the held-out questions.
    fn lore(&self, catalog: Option<&Catalog>, lexicon: &Lexicon, split: &Split) -> Result<(Lore, Option<Lore>)> {
        if let Some((imported, catalog)) = self.imported.as_ref().zip(catalog)
            && let Some(kept) = imported.lore(catalog)?
        {
            return Ok((kept, None));
        }
        let rest = [&split.given[..], &split.written, &split.cold].concat();
        let calibrates = catalog.is_some() && self.imported.is_none() && !split.held_out.is_empty();
        if calibrates && self.builder.settings.train.stopping != Stopping::Rejoin {
            return Lore::learn(catalog, lexicon, &rest).map(|lore| (lore.clone(), Some(lore)));
        }
        let lore = Lore::learn(catalog, lexicon, &[&rest[..], &split.held_out].concat())?;
        let unseen = calibrates.then(|| lore.without(&split.held_out, catalog, lexicon, &rest)).transpose()?;
        Ok((lore, unseen))
    }

    /// The settings for answering, fitted to the habits of the given questions.
    fn ask_settings(&self, catalog: Option<&Catalog>, lore: &Lore) -> Result<AskSettings> {
        let mut ask = self.builder.settings.ask.clone();
        ask.shows_candidates &= catalog.is_some();
        ask.capitalises |= catalog.is_none() && ask.prompt == Prompt::Guided && lessons::have_capitals(&self.given);
        if let Some(catalog) = catalog {
            ask.refine.exclude_topic |= lessons::is_topic_excluded(&*catalog.graph, &self.given)?;
            ask.keeps_numbers &= lessons::are_numbers_kept(&Linker::new(catalog, &lore.mentions), &self.given)?;
        }
        Ok(ask)
    }

    fn manifest(&self, indexed: Option<&Indexed>, adapter: String, ask: AskSettings) -> Result<Manifest> {
        let (settings, encoder) = (&self.builder.settings, self.encoder.as_ref());
        Ok(Manifest {
            version: VERSION,
            model: self.model.0.clone(),
            encoder: encoder.map_or(&settings.encoder, |encoder| &encoder.name).clone(),
            encoder_fingerprint: encoder.map(|encoder| encoder.fingerprint.clone()),
            index: indexed.map(|indexed| indexed.index.clone()),
            vectors: indexed.and_then(|indexed| indexed.vectors.clone()),
            built_with: serde_json::to_value(settings).map_err(|cause| Error::Setting(cause.to_string()))?,
            settings: ask,
            untrained: Vec::new(),
            adapter,
        })
    }
}
