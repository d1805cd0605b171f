//! The order of a build's stages.

use std::path::Path;

use pgda_data::Record;
use pgda_model::{Footprint, LanguageModel, ModelFiles, Precision, SentenceEncoder};
use pgda_refine::{Catalog, Linker};
use pgda_sexpr::Lexicon;
use pgda_train::{Plan, Stopping};

use super::Builder;
use super::course::Split;
use super::import::Imported;
use super::lessons::{self, Lesson};
use super::stages::{Stages, content_hash};
use super::train::{Materials, Syllabus};
use super::writing::{Desk, REPLIES};
use crate::error::{Error, Result};
use crate::folder::{Manifest, Site, VERSION};
use crate::lore::Lore;
use crate::models::ModelRecord;
use crate::settings::Settings;

/// A build whose input has been checked.
pub(super) struct Run<'a> {
    builder: &'a Builder,
    folder: &'a Path,
    given: Vec<Lesson>,
    /// The records that have no form yet.
    formless: Vec<Record>,
    pub model: (ModelRecord, ModelFiles),
    encoder: Option<ModelRecord>,
    imported: Option<Imported>,
    desk: Option<Desk>,
    table_hash: Option<String>,
}

/// The stages that read the graph, by their subfolders.
pub(super) struct Indexed {
    pub index: String,
    pub vectors: Option<String>,
    pub catalog: Catalog,
}

impl<'a> Run<'a> {
    /// All input is checked before the folder is touched, and before any long work.
    pub(super) fn check(builder: &'a Builder, folder: &'a Path) -> Result<Self> {
        let settings = &builder.settings;
        settings.check()?;
        Site::check(folder)?;
        let may_find = settings.finds_forms && builder.graph.is_some() && settings.adapter.is_none();
        // SPARQL that does not convert needs more than a form can say, so any form that was found would leave something out.
        let is_formless = |record: &Record| {
            may_find && record.sexpr.is_none() && record.sparql.is_none() && record.answers != Some(Vec::new())
        };
        let (formless, formed): (Vec<_>, Vec<_>) = builder.records.iter().cloned().partition(is_formless);
        let (given, model) = (builder.lessons(&formed)?, builder.locate(&settings.model)?);
        let imported =
            settings.adapter.as_deref().map(|source| Imported::open(source, &model, settings)).transpose()?;
        let encoder = builder.graph.as_ref().map(|_| check_encoder(builder)).transpose()?;
        let writes = imported.is_none()
            && [0, formless.len()].iter().any(|found| !settings.augmenters_for(given.len() + found).is_empty());
        let desk = writes
            .then(|| builder.desk(Some(settings.replies.clone().unwrap_or_else(|| folder.join(REPLIES)))))
            .transpose()?;
        let table_hash = builder.surface_forms.as_deref().map(content_hash).transpose()?;
        if imported.is_none() {
            check_training(settings, &model.1, &given)?;
            if given.is_empty() && desk.is_none() && formless.iter().all(|record| record.answers.is_none()) {
                return Err(Error::NoExamples);
            }
        }
        Ok(Self { builder, folder, given, formless, model, encoder, imported, desk, table_hash })
    }

    pub(super) fn carry_out(mut self) -> Result<()> {
        let mut stages = Stages::new(self.builder, Site::claim(self.folder)?);
        let mut indexed = self.index(&mut stages)?;
        let mut made = Vec::new();
        if let Some(Indexed { index, catalog, .. }) = &indexed {
            let (answered, bare): (Vec<_>, Vec<_>) =
                self.formless.drain(..).partition(|record| record.answers.is_some());
            let searched =
                if answered.is_empty() { answered } else { stages.search((index, catalog), &self.given, &answered)? };
            let (solved, unsolved): (Vec<_>, Vec<_>) = searched.into_iter().partition(|record| record.sexpr.is_some());
            self.given.extend(self.builder.lessons(&solved)?);
            self.formless = [unsolved, bare].concat();
            if let Some(desk) = &self.desk {
                let augmenters = self.builder.settings.augmenters_for(self.given.len());
                made = self.builder.lessons(&stages.augment((index, catalog), &self.given, &augmenters, desk)?)?;
            }
        }
        let mut manifest = self.teach(&mut stages, indexed.as_mut(), &made)?;
        if !self.formless.is_empty() {
            let labelled = self.builder.lessons(&stages.label(&manifest, &self.formless)?)?;
            if !labelled.is_empty() {
                made.extend(labelled);
                manifest = self.teach(&mut stages, indexed.as_mut(), &made)?;
            }
        }
        stages.site.publish(&manifest)?;
        if self.builder.keeps_stages { Ok(()) } else { stages.site.prune() }
    }

    pub(super) fn index(&self, stages: &mut Stages) -> Result<Option<Indexed>> {
        let Some((graph, encoder)) = self.builder.graph.as_ref().zip(self.encoder.as_ref()) else { return Ok(None) };
        let (index, catalog) = stages.index(graph, self.table_hash.as_deref())?;
        // A table of surface forms takes the place of the encoder, and a name that must share its words needs none.
        let needs_vectors = !self.builder.settings.ask.refine.same_words && self.table_hash.is_none();
        let vectors = needs_vectors.then(|| stages.encode(&index, &catalog, encoder)).transpose()?;
        Ok(Some(Indexed { index, vectors, catalog }))
    }

    /// Trains a parser on the given lessons and those that were `made`, or takes one in.
    pub(super) fn teach(
        &self,
        stages: &mut Stages,
        mut indexed: Option<&mut Indexed>,
        made: &[Lesson],
    ) -> Result<Manifest> {
        let (settings, given) = (&self.builder.settings, &self.given);
        let mut lexicon = match (&indexed, &self.imported) {
            (Some(indexed), Some(imported)) => imported.lexicon(&indexed.catalog)?,
            (Some(indexed), None) => indexed.catalog.lexicon.clone(),
            (None, _) => Lexicon::new::<&str, &str>(settings.spelling, []),
        };
        lexicon.extend(given.iter().chain(made).flat_map(Lesson::terms));
        indexed.iter_mut().for_each(|indexed| indexed.catalog.lexicon = lexicon.clone());
        let indexed = indexed.as_deref();
        let (catalog, split) = (indexed.map(|indexed| &indexed.catalog), Split::new(given, made, &settings.train));

        let learn = |held_out: &[&Lesson]| {
            Lore::learn(catalog, &lexicon, &[&split.given, &split.written, &split.cold, held_out].concat())
        };
        let unseen_lore = (catalog.is_some() && self.imported.is_none() && !split.held_out.is_empty())
            .then(|| learn(&[]))
            .transpose()?;
        let kept = self
            .imported
            .as_ref()
            .zip(catalog)
            .map(|(imported, catalog)| imported.lore(catalog))
            .transpose()?
            .flatten();
        let never_seen = unseen_lore.clone().filter(|_| settings.train.stopping != Stopping::Rejoin);
        let lore = kept.or(never_seen).map_or_else(|| learn(&split.held_out), Ok)?;

        let mut ask = settings.ask.clone();
        ask.shows_candidates &= catalog.is_some();
        if let Some(catalog) = catalog {
            ask.refine.exclude_topic |= lessons::is_topic_excluded(&*catalog.graph, given)?;
            ask.keeps_numbers &= lessons::are_numbers_kept(&Linker::new(catalog, &lore.mentions), given)?;
        }
        let materials = Materials { ask: &ask, catalog, lexicon: &lexicon, lore: &lore, model: &self.model };
        let adapter = match &self.imported {
            Some(imported) => stages.import(&materials, imported)?,
            None => {
                let (course, training) = split.course(&materials, settings)?;
                stages.train(&materials, &Syllabus { course, training, unseen_lore, start: None })?
            }
        };
        let mut manifest = Manifest {
            version: VERSION,
            model: self.model.0.clone(),
            encoder: self.encoder.as_ref().map_or(&settings.encoder, |encoder| &encoder.name).clone(),
            index: indexed.map(|indexed| indexed.index.clone()),
            vectors: indexed.and_then(|indexed| indexed.vectors.clone()),
            built_with: serde_json::to_value(settings).map_err(Error::at(self.folder))?,
            settings: ask,
            untrained: Vec::new(),
            adapter,
        };
        if let Some(calibration) = stages.calibrate(&manifest, &split.held_out)? {
            manifest.settings.calibration = calibration;
        }
        Ok(manifest)
    }
}

fn check_training(settings: &Settings, model: &ModelFiles, given: &[Lesson]) -> Result<()> {
    /// Questions and forms have about so many bytes to a token.
    const BYTES_A_TOKEN: usize = 3;
    let Settings { train, device, memory, ask, .. } = settings;
    LanguageModel::check(model, Some(&train.adapter), &ask.template)?;
    let bytes =
        given.iter().map(|Lesson { record, .. }| record.question.len() + record.sexpr.as_ref().map_or(0, String::len));
    let (memory, footprint) = (memory.unwrap_or(device.free_memory()?), Footprint::of(model, settings.backend())?);
    Plan::within(memory, &footprint, &train.adapter, bytes.max().unwrap_or(0) / BYTES_A_TOKEN)?;
    Ok(())
}

fn check_encoder(builder: &Builder) -> Result<ModelRecord> {
    let (encoder, files) = builder.locate(&builder.settings.encoder)?;
    SentenceEncoder::load(&files, Precision::Int8)?;
    Ok(encoder)
}
