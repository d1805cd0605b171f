//! Running the augmenters: alone, or as stages of a build.

use std::path::PathBuf;

use itertools::Itertools;
use pgda_augment::{Augmented, Augmenter, Glossary, Inputs, Report};
use pgda_data::{Record, read_records, write_lines};
use pgda_graph::{Graph, Schema};

use super::Builder;
use super::desk::Desk;
use super::lessons::Lesson;
use super::stages::{Indexed, RECORDS, Stages, content_hash};
use crate::error::{Error, Result};
use crate::event::{Event, Stage};
use crate::folder::{read_json, write_json};

const REPORT: &str = "report.json";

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
        let (graph, records) = (self.graph()?, self.checked_records()?);
        let desk = self.desk(&self.locate(&self.settings.encoder)?.0, None)?;
        let schema = Schema::of(graph, &self.counter(Stage::Index))?;
        self.write(Stage::Augment(augmenter), &desk, (graph, &schema), &records, job)
    }

    /// All records in their order, with each form checked or made from SPARQL.
    fn checked_records(&self) -> Result<Vec<Record>> {
        let mut formed = self.lessons(&self.records)?.into_iter().map(|lesson| lesson.record).peekable();
        let checked = |record: &Record| {
            let own = formed.next_if(|next| next.id == record.id && next.question == record.question);
            own.unwrap_or_else(|| record.clone())
        };
        Ok(self.records.iter().map(checked).collect())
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
}

impl Stages<'_> {
    /// The records that the augmenters write. Each sees the earlier ones', so that none contradicts another.
    pub(super) fn augment(
        &mut self,
        Indexed { index, catalog, .. }: &Indexed,
        given: &[Lesson],
        augmenters: &[Augmenter],
        desk: &Desk,
    ) -> Result<Vec<Record>> {
        let (builder, settings) = (self.builder, &self.builder.settings);
        let (augment, mut records) =
            (&settings.augment, given.iter().map(|lesson| lesson.record.clone()).collect_vec());
        for augmenter in augmenters.iter().copied() {
            let hashes: Vec<_> = files_of(augmenter, augment)?.iter().map(|path| content_hash(path)).try_collect()?;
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
}

/// The user's files that an augmenter reads.
fn files_of(augmenter: Augmenter, settings: &pgda_augment::Settings) -> Result<Vec<PathBuf>> {
    let (folder, file) = match augmenter {
        Augmenter::Spqg => (None, &settings.spqg.prompt),
        Augmenter::Spqr => (None, &settings.spqr.prompt),
        Augmenter::Arpe => (None, &settings.arpe.prompt),
        Augmenter::Cold => (settings.cold.prompts.as_deref(), &settings.cold.glossary),
    };
    let entries = folder.map(|folder| folder.read_dir().map_err(Error::at(folder))).transpose()?;
    let paths = entries.into_iter().flatten().flatten().map(|entry| entry.path());
    Ok(paths.filter(|path| path.is_file()).sorted().chain(file.clone()).collect())
}
