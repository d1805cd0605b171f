//! From a graph and some questions to an answerer.

mod course;
pub(crate) mod lessons;
mod loss_log;
mod stages;
mod train;
mod variations;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pgda_augment::{Augmented, Augmenter, EmbeddedWriter};
use pgda_data::Record;
use pgda_graph::{Graph, Schema};
use pgda_model::{
    Adapter, Backend, Footprint, LanguageModel, ModelFiles, Passes, Precision, SentenceEncoder, Template,
};
use pgda_refine::Linker;
use pgda_sexpr::{FREEBASE, Lexicon};
use pgda_train::{Plan, Stopping};

use self::course::Split;
use self::lessons::Lesson;
use self::stages::Stages;
use self::train::Materials;
use crate::answerer::Answerer;
use crate::error::{Error, Result};
use crate::event::{Event, Stage};
use crate::folder::{Manifest, Site, VERSION};
use crate::models::ModelRecord;
use crate::settings::Settings;

/// Builds an [`Answerer`].
pub struct Builder {
    graph: Option<Arc<dyn Graph>>,
    records: Vec<Record>,
    settings: Settings,
    surface_forms: Option<PathBuf>,
    /// With no graph, the namespace that SPARQL's IRIs are in.
    base: String,
    report: Arc<dyn Fn(Event) + Send + Sync>,
}

impl Builder {
    /// A builder with the guided recipe and no training questions.
    pub fn new(graph: impl Graph + 'static) -> Self {
        Self::shared(Arc::new(graph))
    }

    /// As [`Self::new`], for a graph that others use too.
    pub fn shared(graph: Arc<dyn Graph>) -> Self {
        Self { graph: Some(graph), ..Self::without_graph(FREEBASE) }
    }

    /// A builder that can only [`train`](Self::train). It takes the labels of entities from the records,
    /// and reads their SPARQL with the IRIs in `base` as bare names.
    pub fn without_graph(base: &str) -> Self {
        Self {
            graph: None,
            records: Vec::new(),
            settings: Settings::default(),
            surface_forms: None,
            base: base.to_owned(),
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
        self.graph()?;
        self.run(folder.as_ref(), &self.settings.augmenters)?;
        Answerer::open_on(folder, self.settings.device)
    }

    /// As [`Self::build`], with no augmenter. With no graph, the folder serves a [`Generator`](crate::Generator),
    /// and as the [adapter](Settings::for_adapter) of a later build.
    pub fn train(&self, folder: impl AsRef<Path>) -> Result<()> {
        self.run(folder.as_ref(), &[])
    }

    fn run(&self, folder: &Path, augmenters: &[Augmenter]) -> Result<()> {
        let settings = &self.settings;
        // All input is checked before the folder is touched, and before any long work.
        settings.check()?;
        Site::check(folder)?;
        let given = self.lessons(&self.records)?;
        // SPQR and ARPE start from training questions.
        let can_run = |augmenter: &Augmenter| !given.is_empty() || *augmenter == Augmenter::Spqg;
        let augmenters: Vec<_> =
            Augmenter::ALL.into_iter().filter(|one| augmenters.contains(one) && can_run(one)).collect();
        let model = self.locate(&settings.model)?;
        let imported = settings.adapter.as_deref().map(|source| self.load_adapter(source, &model)).transpose()?;
        let encoder = self.graph.as_ref().map(|_| self.check_encoder()).transpose()?;
        let writer = (!augmenters.is_empty() && imported.is_none()).then(|| self.check_writer()).transpose()?;
        stages::content_hash(self.surface_forms.as_deref())?;
        if imported.is_none() {
            self.check_training(&model.1, &given)?;
            if given.is_empty() && writer.is_none() {
                return Err(Error::NoExamples);
            }
        }

        let mut stages = Stages::new(self, Site::claim(folder)?);
        let (index, mut catalog) = self.graph.as_ref().map(|graph| stages.index(graph)).transpose()?.unzip();
        // A table of surface forms takes the place of the encoder, and a name that must share its words needs none.
        let vectors = match (&index, &catalog, &encoder) {
            (Some(index), Some(catalog), Some(encoder))
                if !settings.ask.refine.same_words && self.surface_forms.is_none() =>
            {
                Some(stages.encode(index, catalog, encoder)?)
            }
            _ => None,
        };
        let written = match (&index, &catalog, writer) {
            (Some(index), Some(catalog), Some(writer)) => {
                self.lessons(&stages.augment(index, catalog, &given, &augmenters, writer)?)?
            }
            _ => Vec::new(),
        };
        let mut lexicon = match (&catalog, &settings.adapter) {
            (Some(catalog), Some(source)) => train::imported_lexicon(source, catalog)?,
            (Some(catalog), None) => catalog.lexicon.clone(),
            (None, _) => Lexicon::new::<&str, &str>(settings.spelling, []),
        };
        lexicon.extend(given.iter().chain(&written).flat_map(Lesson::terms));
        catalog.iter_mut().for_each(|catalog| catalog.lexicon = lexicon.clone());

        let (catalog, mut ask) = (catalog.as_ref(), settings.ask.clone());
        let split = Split::new(&given, &written, &settings.train);
        let mentions = match (settings.adapter.as_deref().zip(catalog), settings.train.stopping) {
            (Some((source, catalog)), _) => train::imported_mentions(source, catalog, &given)?,
            (None, Stopping::Early { .. }) if !given.is_empty() => {
                lessons::mentions(catalog, split.given.iter().copied())?
            }
            (None, _) => lessons::mentions(catalog, given.iter())?,
        };
        ask.shows_candidates &= catalog.is_some();
        if let Some(catalog) = catalog {
            ask.refine.exclude_topic |= lessons::is_topic_excluded(&*catalog.graph, &given)?;
            ask.keeps_numbers &= lessons::are_numbers_kept(&Linker::new(catalog, &mentions), &given)?;
        }
        let materials = Materials { ask: &ask, catalog, lexicon: &lexicon, mentions: &mentions, model: &model };
        let adapter = match &imported {
            Some((adapter, source)) => stages.import(&materials, adapter, source)?,
            None => stages.train(&materials, &split)?,
        };

        let built_with = serde_json::to_value(settings).map_err(Error::at(folder))?;
        let encoder = encoder.map_or_else(|| settings.encoder.clone(), |encoder| encoder.name);
        let mut manifest =
            Manifest { version: VERSION, model: model.0, encoder, index, adapter, vectors, settings: ask, built_with };
        if let Some(calibration) = stages.calibrate(&manifest, &split.held_out)? {
            manifest.settings.calibration = calibration;
        }
        stages.site.publish(&manifest)
    }

    fn graph(&self) -> Result<&dyn Graph> {
        self.graph
            .as_deref()
            .ok_or_else(|| Error::Setting("this needs a graph; without one, a builder can only train".to_owned()))
    }

    fn check_training(&self, model: &ModelFiles, given: &[Lesson]) -> Result<()> {
        /// Questions and forms have about so many bytes to a token.
        const BYTES_A_TOKEN: usize = 3;
        let Settings { train, device, memory, ask, .. } = &self.settings;
        LanguageModel::check(model, Some(&train.adapter), &ask.template)?;
        let bytes = given
            .iter()
            .map(|Lesson { record, .. }| record.question.len() + record.sexpr.as_ref().map_or(0, String::len));
        let (memory, footprint) =
            (memory.unwrap_or(device.free_memory()?), Footprint::of(model, self.settings.backend())?);
        Plan::within(memory, &footprint, &train.adapter, bytes.max().unwrap_or(0) / BYTES_A_TOKEN)?;
        Ok(())
    }

    fn check_writer(&self) -> Result<(ModelRecord, ModelFiles)> {
        let (writer, files) = self.locate(&self.settings.writer)?;
        LanguageModel::check(&files, None, &Template::Chat)?;
        Ok((writer, files))
    }

    fn check_encoder(&self) -> Result<ModelRecord> {
        let (encoder, files) = self.locate(&self.settings.encoder)?;
        SentenceEncoder::load(&files, Precision::Int8)?;
        Ok(encoder)
    }

    fn load_adapter(&self, source: &Path, (model, files): &(ModelRecord, ModelFiles)) -> Result<(Adapter, PathBuf)> {
        // An answerer's copies at the top may be of a build that was cut short.
        let own = Manifest::is_in(source).then(|| Manifest::read(source)).transpose()?;
        if own.as_ref().is_some_and(|own| own.model.name == model.name && own.model != *model) {
            return Err(Error::ModelChanged(model.name.clone()));
        }
        let folder = own.map_or_else(|| source.to_owned(), |own| source.join(own.adapter));
        LanguageModel::check(files, None, &self.settings.ask.template)?;
        Ok((Adapter::load(&LanguageModel::load(files, self.settings.backend(), Passes::Forward)?, &folder)?, folder))
    }

    /// Runs one augmenter alone, and keeps nothing.
    pub fn augment(&self, augmenter: Augmenter) -> Result<Augmented> {
        let records: Vec<Record> = self.lessons(&self.records)?.into_iter().map(|lesson| lesson.record).collect();
        let (graph, writer) = (self.graph()?, self.load_writer(&self.locate(&self.settings.writer)?.1)?);
        self.run_augmenter(augmenter, graph, &Schema::of(graph, &self.counter(Stage::Index))?, &records, &writer)
    }

    fn load_writer(&self, files: &ModelFiles) -> Result<EmbeddedWriter> {
        let backend = Backend { device: self.settings.device, precision: Precision::Int8 };
        Ok(EmbeddedWriter::new(LanguageModel::load(files, backend, Passes::Forward)?))
    }

    fn run_augmenter(
        &self,
        augmenter: Augmenter,
        graph: &dyn Graph,
        schema: &Schema,
        records: &[Record],
        writer: &EmbeddedWriter,
    ) -> Result<Augmented> {
        let count = self.counter(Stage::Augment(augmenter));
        let progress = &|done, total| count(done as u64, total as u64);
        let inputs = pgda_augment::Inputs { graph, schema, records, writer, progress };
        Ok(augmenter.run(inputs, &self.settings.augment, self.settings.train.seed)?)
    }

    fn lessons(&self, records: &[Record]) -> Result<Vec<Lesson>> {
        lessons::resolve(self.graph.as_deref(), &self.base, records, &|reason| (self.report)(Event::Skipped(reason)))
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
