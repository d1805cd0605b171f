//! From a graph and some questions to an answerer.

mod course;
mod desk;
mod import;
pub(crate) mod lessons;
mod loss_log;
mod run;
mod search;
mod site;
mod stages;
mod swaps;
mod teach;
mod train;
mod trials;
mod update;
mod variations;
mod writing;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use pgda_data::Record;
use pgda_graph::Graph;
use pgda_model::ModelFiles;
use pgda_sexpr::FREEBASE;

use self::lessons::Lesson;
use self::run::Run;
pub use self::update::Changes;
use crate::answerer::Answerer;
use crate::error::{Error, Result};
use crate::event::{Event, Stage};
use crate::models::ModelRecord;
use crate::settings::Settings;

/// Builds an [`Answerer`].
#[derive(Clone)]
pub struct Builder {
    graph: Option<Arc<dyn Graph>>,
    records: Vec<Record>,
    settings: Settings,
    surface_forms: Option<PathBuf>,
    /// With no graph, the namespace that SPARQL's IRIs are in.
    base: String,
    keeps_stages: bool,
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
            keeps_stages: false,
            report: Arc::new(|_| {}),
        }
    }

    /// Adds training questions. Each is best with a form or SPARQL; answers alone, or even nothing, [will do](Settings::finds_forms).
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

    /// Leaves the stages of earlier builds in the folder, so that builds which take turns in it share their work.
    #[must_use]
    pub fn keeping_stages(self) -> Self {
        Self { keeps_stages: true, ..self }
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
        let (folder, device) = (folder.as_ref(), self.settings.device);
        Run::check(self, folder)?
            .carry_out(|manifest| Answerer::assemble(folder, manifest, &folder.join(&manifest.adapter), device))
    }

    /// As [`Self::build`], with no augmenter. With no graph, the folder serves a [`Generator`](crate::Generator),
    /// and as the [adapter](Settings::for_adapter) of a later build.
    pub fn train(&self, folder: impl AsRef<Path>) -> Result<()> {
        let alone =
            self.clone().settings(Settings { augmenters: Vec::new(), finds_forms: false, ..self.settings.clone() });
        Run::check(&alone, folder.as_ref())?.carry_out(|_| Ok(()))
    }

    fn graph(&self) -> Result<&dyn Graph> {
        self.graph
            .as_deref()
            .ok_or_else(|| Error::Setting("this needs a graph; without one, a builder can only train".to_owned()))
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
