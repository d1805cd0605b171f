//! The checks before a build, and the order of its stages.

use std::path::Path;

use pgda_data::Record;
use pgda_model::{Footprint, LanguageModel, ModelFiles, Precision, SentenceEncoder};
use pgda_train::Plan;

use super::Builder;
use super::desk::Desk;
use super::import::Imported;
use super::lessons::Lesson;
use super::site::Site;
use super::stages::{Indexed, Stages, content_hash};
use crate::error::{Error, Result};
use crate::folder::Manifest;
use crate::models::ModelRecord;
use crate::settings::Settings;

/// A build whose input has been checked.
pub(super) struct Run<'a> {
    pub builder: &'a Builder,
    folder: &'a Path,
    pub given: Vec<Lesson>,
    /// The records that have no form yet.
    formless: Vec<Record>,
    pub model: (ModelRecord, ModelFiles),
    /// Only a build with a graph has one.
    pub encoder: Option<ModelRecord>,
    pub imported: Option<Imported>,
    desk: Option<Desk>,
    table_hash: Option<String>,
}

impl<'a> Run<'a> {
    /// All input is checked before the folder is touched, and before any long work.
    pub(super) fn check(builder: &'a Builder, folder: &'a Path) -> Result<Self> {
        Site::check(folder)?;
        let answerer = builder.settings.adapter.as_deref().filter(|source| Manifest::is_in(source));
        Self::check_input(builder, folder, answerer.map(Manifest::read).transpose()?)
    }

    /// `adapter_of` is the answerer that the settings' adapter belongs to, if any.
    pub(super) fn check_input(builder: &'a Builder, folder: &'a Path, adapter_of: Option<Manifest>) -> Result<Self> {
        let settings = &builder.settings;
        settings.check()?;
        let table_hash = builder.surface_forms.as_deref().map(content_hash).transpose()?;
        let may_find = settings.finds_forms && builder.graph.is_some() && settings.adapter.is_none();
        // SPARQL that does not convert needs more than a form can say, so any form that was found would leave something out.
        let is_formless = |record: &Record| {
            may_find && record.sexpr.is_none() && record.sparql.is_none() && record.answers != Some(Vec::new())
        };
        let (formless, formed): (Vec<_>, Vec<_>) = builder.records.iter().cloned().partition(is_formless);
        let (given, model) = (builder.lessons(&formed)?, builder.locate(&settings.model)?);
        let imported = settings
            .adapter
            .as_deref()
            .map(|source| Imported::open(source, adapter_of, &model, settings))
            .transpose()?;
        let encoder = builder.graph.as_ref().map(|_| check_encoder(builder)).transpose()?;
        let writes = imported.is_none()
            && [0, formless.len()].iter().any(|found| !settings.augmenters_for(given.len() + found).is_empty());
        let desk =
            encoder.as_ref().filter(|_| writes).map(|encoder| builder.desk(encoder, Some(folder))).transpose()?;
        if imported.is_none() {
            check_training(settings, &model.1, &given)?;
            if given.is_empty() && desk.is_none() && formless.iter().all(|record| record.answers.is_none()) {
                return Err(Error::NoExamples);
            }
        }
        Ok(Self { builder, folder, given, formless, model, encoder, imported, desk, table_hash })
    }

    /// Builds, and lets `open` try the result before it replaces an earlier answerer.
    pub(super) fn carry_out<T>(mut self, open: impl FnOnce(&Manifest) -> Result<T>) -> Result<T> {
        let mut stages = Stages::new(self.builder, Site::claim(self.folder)?);
        let (mut indexed, mut made) = (self.index(&mut stages)?, Vec::new());
        if let Some(indexed) = &indexed {
            self.find_forms(&mut stages, indexed)?;
            made = self.augment(&mut stages, indexed)?;
        }
        let mut manifest = self.teach(&mut stages, indexed.as_mut(), &made)?;
        if !self.formless.is_empty() {
            let labelled = self.builder.lessons(&stages.label(&manifest, &self.formless)?)?;
            if !labelled.is_empty() {
                made.extend(labelled);
                manifest = self.teach(&mut stages, indexed.as_mut(), &made)?;
            }
        }
        let opened = open(&manifest)?;
        stages.site.publish(&manifest)?;
        if !self.builder.keeps_stages {
            stages.site.prune()?;
        }
        Ok(opened)
    }

    pub(super) fn index(&self, stages: &mut Stages) -> Result<Option<Indexed>> {
        let with_graph = self.builder.graph.as_ref().zip(self.encoder.as_ref());
        with_graph.map(|(graph, encoder)| stages.index(graph, self.table_hash.as_deref(), encoder)).transpose()
    }

    /// Makes lessons of the formless records whose answers a form is found to give.
    fn find_forms(&mut self, stages: &mut Stages, indexed: &Indexed) -> Result<()> {
        let (answered, bare): (Vec<_>, Vec<_>) =
            self.formless.iter().cloned().partition(|record| record.answers.is_some());
        let Some(encoder) = self.encoder.as_ref().filter(|_| !answered.is_empty()) else { return Ok(()) };
        let searched = stages.search(indexed, encoder, &self.given, &answered)?;
        let (solved, unsolved): (Vec<_>, Vec<_>) = searched.into_iter().partition(|record| record.sexpr.is_some());
        self.given.extend(self.builder.lessons(&solved)?);
        self.formless = [unsolved, bare].concat();
        Ok(())
    }

    fn augment(&self, stages: &mut Stages, indexed: &Indexed) -> Result<Vec<Lesson>> {
        let Some(desk) = &self.desk else { return Ok(Vec::new()) };
        let augmenters = self.builder.settings.augmenters_for(self.given.len());
        self.builder.lessons(&stages.augment(indexed, &self.given, &augmenters, desk)?)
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
