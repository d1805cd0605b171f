//! From a graph and some questions to an answerer.

mod lessons;
mod stages;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pgda_augment::{Augmented, Augmenter, EmbeddedWriter};
use pgda_data::Record;
use pgda_graph::{Graph, Schema};
use pgda_model::{LanguageModel, ModelFiles, Precision, SentenceEncoder};

use self::lessons::Lesson;
use self::stages::Stages;
use crate::answerer::Answerer;
use crate::error::Result;
use crate::event::{Event, Stage};
use crate::folder::{Manifest, Site, VERSION};
use crate::models::ModelRecord;
use crate::settings::Settings;

/// Builds an [`Answerer`].
pub struct Builder {
    graph: Arc<dyn Graph>,
    records: Vec<Record>,
    settings: Settings,
    surface_forms: Option<PathBuf>,
    report: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Builder {
    /// A builder with the guided recipe and no training questions.
    pub fn new(graph: impl Graph + 'static) -> Self {
        Self::shared(Arc::new(graph))
    }

    /// As [`Self::new`], for a graph that others use too.
    pub fn shared(graph: Arc<dyn Graph>) -> Self {
        Self {
            graph,
            records: Vec::new(),
            settings: Settings::default(),
            surface_forms: None,
            report: Arc::new(|_| {}),
        }
    }

    /// Adds training questions. Each needs a form, or SPARQL that converts to one.
    #[must_use]
    pub fn examples(mut self, records: impl IntoIterator<Item = Record>) -> Self {
        self.records.extend(records);
        self
    }

    /// Replaces all settings, by a [`Recipe`](crate::Recipe)'s or by your own.
    #[must_use]
    pub fn settings(self, settings: impl Into<Settings>) -> Self {
        Self { settings: settings.into(), ..self }
    }

    /// Takes the names of entities from a table in FACC1's layout, so that the graph is not scanned for them.
    #[must_use]
    pub fn surface_forms(self, path: impl Into<PathBuf>) -> Self {
        Self { surface_forms: Some(path.into()), ..self }
    }

    /// Reports downloads and stages. It may be called from any thread.
    #[must_use]
    pub fn progress(self, report: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self { report: Arc::new(report), ..self }
    }

    /// Indexes, augments and trains into `folder`, which must be new, empty or an answerer's.
    ///
    /// Stages that an earlier build finished from the same inputs are not run again, and training goes
    /// on from its last checkpoint. An answerer in the folder stays whole until the new one is.
    pub fn build(&self, folder: impl AsRef<Path>) -> Result<Answerer> {
        let (folder, settings) = (folder.as_ref(), &self.settings);
        // All input is checked before the folder is touched, and before any long work.
        settings.check()?;
        Site::check(folder)?;
        let given = self.lessons(&self.records)?;
        let (model, model_files) = self.locate(&settings.model)?;
        LanguageModel::check(&model_files, &settings.train.adapter)?;
        let (encoder, encoder_files) = self.locate(&settings.encoder)?;
        SentenceEncoder::load(&encoder_files, Precision::Int8)?;
        let writer = (!settings.augmenters.is_empty()).then(|| self.locate(&settings.writer)).transpose()?;
        if given.is_empty() && writer.is_none() {
            return Err(crate::Error::NoExamples);
        }

        let mut stages = Stages::new(self, Site::claim(folder)?);
        let (index, mut catalog) = stages.index()?;
        let written = writer.map(|writer| stages.augment(&index, &catalog.schema, &given, writer)).transpose()?;
        let written = self.lessons(&written.unwrap_or_default())?;
        let adapter = stages.train(&mut catalog, &given, &written, &model, &model_files)?;

        let mut ask = settings.ask.clone();
        ask.refine.exclude_topic |= lessons::is_topic_excluded(&*self.graph, &given)?;
        let built_with = serde_json::to_value(settings).map_err(crate::Error::at(folder))?;
        stages.site.publish(&Manifest {
            version: VERSION,
            model,
            encoder: encoder.name,
            index,
            adapter,
            settings: ask,
            built_with,
        })?;
        Answerer::open(folder)
    }

    /// Runs one augmenter alone, and keeps nothing.
    pub fn augment(&self, augmenter: Augmenter) -> Result<Augmented> {
        let records: Vec<Record> = self.lessons(&self.records)?.into_iter().map(|lesson| lesson.record).collect();
        let writer = EmbeddedWriter::load(&self.locate(&self.settings.writer)?.1)?;
        let schema = Schema::of(&*self.graph, &self.counter(Stage::Index))?;
        self.run_augmenter(augmenter, &schema, &records, &writer)
    }

    fn run_augmenter(
        &self,
        augmenter: Augmenter,
        schema: &Schema,
        records: &[Record],
        writer: &EmbeddedWriter,
    ) -> Result<Augmented> {
        let count = self.counter(Stage::Augment(augmenter));
        let progress = &|done, total| count(done as u64, total as u64);
        let inputs = pgda_augment::Inputs { graph: &*self.graph, schema, records, writer, progress };
        Ok(augmenter.run(inputs, &self.settings.augment, self.settings.train.seed)?)
    }

    fn lessons(&self, records: &[Record]) -> Result<Vec<Lesson>> {
        lessons::resolve(&*self.graph, records, &|reason| (self.report)(Event::Skipped(reason)))
    }

    fn locate(&self, model: &str) -> Result<(ModelRecord, ModelFiles)> {
        let (report, name) = (self.report.clone(), model.to_owned());
        ModelRecord::locate(
            model,
            Arc::new(move |file, done, total| report(Event::Download { model: &name, file, done, total })),
        )
    }

    fn counter(&self, stage: Stage) -> impl Fn(u64, u64) + Sync {
        move |done, total| (self.report)(Event::Progress { stage, done, total })
    }
}
