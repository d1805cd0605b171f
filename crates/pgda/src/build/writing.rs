//! The writer, and the stages that make training records.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pgda_augment::{
    Augmented, Augmenter, CachedWriter, Deliver, EmbeddedWriter, FormSearch, Glossary, Inputs, Report, Request,
    ServerWriter, Writer, WriterError,
};
use pgda_data::{Record, read_records, write_lines};
use pgda_graph::{Graph, Schema};
use pgda_model::{Backend, LanguageModel, ModelFiles, Passes, Precision, Template};
use pgda_refine::{Catalog, Linker};

use super::Builder;
use super::lessons::{self, Lesson};
use super::stages::{RECORDS, Stages, content_hash};
use crate::error::{Error, Result};
use crate::event::{Event, Stage};
use crate::folder::{read_json, write_json};
use crate::models::LazyEncoder;

pub(super) const REPLIES: &str = "replies.jsonl";
const REPORT: &str = "report.json";

/// A model that is loaded when it is first asked, which it never is if all replies are cached.
struct LazyWriter {
    files: ModelFiles,
    backend: Backend,
    loaded: OnceCell<EmbeddedWriter>,
}

impl Writer for LazyWriter {
    fn write(&self, requests: &[Request], temperature: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        let writer = match self.loaded.get() {
            Some(writer) => writer,
            None => {
                let model = LanguageModel::load(&self.files, self.backend, Passes::Forward)?;
                self.loaded.get_or_init(|| EmbeddedWriter::new(model))
            }
        };
        writer.write(requests, temperature, deliver)
    }
}

/// The writer with its cache, if it has one, and the judge.
pub(super) struct Desk {
    writer: Box<dyn Writer>,
    judge: LazyEncoder,
    /// Decides the replies and the verdicts.
    identity: String,
}

impl Builder {
    /// Runs one augmenter alone. Only the writer's [replies](crate::Settings::replies) are kept.
    pub fn augment(&self, augmenter: Augmenter) -> Result<Augmented> {
        self.write_alone(augmenter, |inputs, settings, seed| augmenter.run(inputs, settings, seed))
    }

    /// The records with their questions reworded, as a harder test set.
    pub fn paraphrase(&self) -> Result<Augmented> {
        self.write_alone(Augmenter::Spqr, pgda_augment::paraphrase)
    }

    /// The words for the graph's relations and classes that a build would use.
    pub fn glossary(&self) -> Result<(Glossary, Report)> {
        self.write_alone(Augmenter::Cold, pgda_augment::glossary)
    }

    fn write_alone<T>(
        &self,
        augmenter: Augmenter,
        job: impl FnOnce(Inputs, &pgda_augment::Settings, u64) -> Result<T, pgda_augment::Error>,
    ) -> Result<T> {
        let graph = self.graph()?;
        // Checks each form, and makes one from SPARQL.
        let records = self.records.iter().map(|record| {
            Ok(self.lessons(std::slice::from_ref(record))?.pop().map_or_else(|| record.clone(), |lesson| lesson.record))
        });
        let records = records.collect::<Result<Vec<_>>>()?;
        let (desk, schema) =
            (self.desk(self.settings.replies.clone())?, Schema::of(graph, &self.counter(Stage::Index))?);
        self.write(Stage::Augment(augmenter), &desk, (graph, &schema), &records, job)
    }

    fn write<T>(
        &self,
        stage: Stage,
        desk: &Desk,
        (graph, schema): (&dyn Graph, &Schema),
        records: &[Record],
        job: impl FnOnce(Inputs, &pgda_augment::Settings, u64) -> Result<T, pgda_augment::Error>,
    ) -> Result<T> {
        let count = self.counter(stage);
        let progress = &|done, total| count(done as u64, total as u64);
        let inputs = Inputs { graph, schema, records, writer: &*desk.writer, judge: Some(&desk.judge), progress };
        Ok(job(inputs, &self.settings.augment, self.settings.train.seed)?)
    }

    /// Finds the writer and checks it, without loading it.
    pub(super) fn desk(&self, replies: Option<PathBuf>) -> Result<Desk> {
        let settings = &self.settings;
        let (writer, identity): (Box<dyn Writer>, _) = if ServerWriter::is_address(&settings.writer) {
            let server =
                ServerWriter::connect(&settings.writer, settings.writer_model.as_deref(), settings.writer_concurrency);
            let server = server.map_err(pgda_augment::Error::Writer)?;
            let identity = server.identity();
            (Box::new(server), identity)
        } else {
            let (model, files) = self.locate(&settings.writer)?;
            LanguageModel::check(&files, None, &Template::Chat)?;
            let backend = Backend { device: settings.device, precision: Precision::Int8 };
            (Box::new(LazyWriter { files, backend, loaded: OnceCell::new() }), model.fingerprint)
        };
        if let Some((path, graph)) = settings.augment.cold.glossary.as_ref().zip(self.graph.as_deref()) {
            Glossary::read(path, graph)?;
        }
        Ok(Desk {
            judge: LazyEncoder::new(settings.encoder.clone()),
            identity: format!("{identity}, {}", self.locate(&settings.encoder)?.0.fingerprint),
            writer: match replies {
                Some(path) => Box::new(CachedWriter { writer, identity, path }),
                None => writer,
            },
        })
    }
}

impl Stages<'_> {
    /// The records that the augmenters write. Each sees the earlier ones', so that none contradicts another.
    pub(super) fn augment(
        &mut self,
        (index, catalog): (&str, &Catalog),
        given: &[Lesson],
        augmenters: &[Augmenter],
        desk: &Desk,
    ) -> Result<Vec<Record>> {
        let (builder, settings) = (self.builder, &self.builder.settings);
        let (augment, mut records) =
            (&settings.augment, given.iter().map(|lesson| lesson.record.clone()).collect_vec());
        for augmenter in augmenters.iter().copied() {
            let files = match augmenter {
                Augmenter::Spqg => augment.spqg.prompt.iter().cloned().collect(),
                Augmenter::Spqr => augment.spqr.prompt.iter().cloned().collect(),
                Augmenter::Arpe => augment.arpe.prompt.iter().cloned().collect(),
                Augmenter::Cold => {
                    [files_in(augment.cold.prompts.as_deref())?, augment.cold.glossary.iter().cloned().collect()]
                        .concat()
                }
            };
            let hashes: Vec<_> = files.iter().map(|path| content_hash(path)).try_collect()?;
            let (stage, inputs) =
                (Stage::Augment(augmenter), (index, &records, augment, hashes, &desk.identity, settings.train.seed));
            let name = self.run(stage, &inputs, |folder| {
                let job = |inputs: Inputs, settings: &_, seed| augmenter.run(inputs, settings, seed);
                let augmented = builder.write(stage, desk, (&*catalog.graph, &catalog.schema), &records, job)?;
                write_lines(folder.join(RECORDS), &augmented.records)?;
                write_json(&folder.join(REPORT), &augmented.report)?;
                Ok(augmented.report.to_string())
            })?;
            (builder.report)(Event::Augmented(augmenter, &read_json(&self.site.join(&name).join(REPORT))?));
            records.extend(read_records(self.site.join(&name).join(RECORDS))?);
        }
        Ok(records.split_off(given.len()))
    }

    /// The records, with a form for each whose answers one was found to give.
    pub(super) fn search(
        &mut self,
        (index, catalog): (&str, &Catalog),
        given: &[Lesson],
        records: &[Record],
    ) -> Result<Vec<Record>> {
        let (settings, count) = (&self.builder.settings, self.builder.counter(Stage::Search));
        let known = given.iter().map(|lesson| lesson.record.clone()).collect_vec();
        let name = self.run(Stage::Search, &(index, &known, records, &settings.encoder), |folder| {
            let (mentions, judge) =
                (lessons::mentions(Some(catalog), given.iter())?, LazyEncoder::new(settings.encoder.clone()));
            let search = FormSearch::new(&*catalog.graph, &catalog.schema, &known, Some(&judge))?;
            let (linker, mut solved) = (Linker::new(catalog, &mentions), records.to_vec());
            for (done, record) in (1..).zip(&mut solved) {
                let candidates = linker.link(&record.question)?.candidates;
                let form = search
                    .form_for(record, &candidates.iter().map(|candidate| candidate.iri.as_str()).collect_vec())?;
                record.sexpr = form.map(|form| catalog.graph.shorten(&form)).transpose()?.map(|form| form.to_string());
                count(done, records.len() as u64);
            }
            write_lines(folder.join(RECORDS), &solved)?;
            Ok(format!(
                "forms for {} of {} questions with answers",
                solved.iter().filter(|record| record.sexpr.is_some()).count(),
                records.len()
            ))
        })?;
        self.with_forms_from(&name, records)
    }
}

fn files_in(folder: Option<&Path>) -> Result<Vec<PathBuf>> {
    let Some(folder) = folder else { return Ok(Vec::new()) };
    Ok(folder
        .read_dir()
        .map_err(Error::at(folder))?
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_file())
        .sorted()
        .collect())
}
