//! A changed graph for an answerer that keeps its parser.

use std::path::Path;

use itertools::Itertools;
use pgda_augment::Augmenter;
use pgda_graph::Schema;
use pgda_train::{Course, TrainSettings};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::Builder;
use super::course::Split;
use super::run::{Indexed, Run};
use super::stages::Stages;
use super::train::{EXAMPLES, Materials, Syllabus};
use super::writing::REPLIES;
use crate::error::{Error, Result};
use crate::folder::{MENTIONS, Manifest, SCHEMA, Site, read_json};
use crate::lore::Lore;
use crate::settings::{Recipe, Settings};

const RECORDS_PER_RELATION: usize = 250;
const MOST_RECORDS: usize = 4000;

/// How a graph's relations differ from those that an answerer had.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Changes {
    /// The IRIs of those that are new. The parser can only guess at them from their names, unless it trains on.
    pub new_relations: Vec<String>,
    /// The IRIs of those that are gone. A question about one gets no answer.
    pub lost_relations: Vec<String>,
}

impl Changes {
    fn between(old: &Schema, new: &Schema) -> Self {
        let lacking = |from: &Schema, other: &Schema| {
            from.data_relations().filter(|own| other.relation(&own.iri).is_none()).map(|own| own.iri.clone()).collect()
        };
        Self { new_relations: lacking(new, old), lost_relations: lacking(old, new) }
    }
}

impl Builder {
    /// Gives the answerer in `folder` this builder's graph, in one step, and keeps its parser and its settings.
    ///
    /// With `trains_on`, the parser then learns the new relations from questions that this builder's writer helps
    /// to make, mixed with as many of its earlier examples.
    pub fn update(&self, folder: impl AsRef<Path>, trains_on: bool) -> Result<Changes> {
        let folder = folder.as_ref();
        self.graph()?;
        // A folder that is no answerer is left as it is. One that is, is read again once no other build can change it.
        Manifest::read(folder)?;
        let (site, old) = (Site::claim(folder)?, Manifest::read(folder)?);
        let Settings { model, encoder, adapter, spelling, ask, .. } = Settings::for_adapter(folder, Recipe::Guided)?;
        let settings = Settings { model, encoder, adapter, spelling, ask, ..self.settings.clone() };
        let builder = Self { records: Vec::new(), settings, ..self.clone() };
        let old_index =
            folder.join(old.index.as_ref().ok_or_else(|| Error::folder(folder, "it was trained with no graph"))?);
        if builder.surface_forms.is_none() && old_index.join(super::stages::FROM_TABLE).exists() {
            return Err(Error::folder(folder, "its names came from a table of surface forms; give that table again"));
        }
        let old_schema: Schema = read_json(&old_index.join(SCHEMA))?;

        let (run, mut stages) = (Run::check(&builder, folder)?, Stages::new(&builder, site));
        let mut indexed = run.index(&mut stages)?.ok_or(Error::NoExamples)?;
        let changes = Changes::between(&old_schema, &indexed.catalog.schema);
        let mut manifest = Manifest { built_with: old.built_with, ..run.teach(&mut stages, Some(&mut indexed), &[])? };
        let untrained = old
            .untrained
            .iter()
            .chain(&changes.new_relations)
            .filter(|iri| indexed.catalog.schema.relation(iri).is_some());
        manifest.untrained = untrained.unique().cloned().collect();
        let mut site = stages.site;
        if trains_on && !manifest.untrained.is_empty() {
            let mut learner = builder.clone();
            let cold = &mut learner.settings.augment.cold;
            cold.relations = manifest.untrained.drain(..).map(|iri| format!("<{iri}>")).collect();
            cold.records.get_or_insert((RECORDS_PER_RELATION * cold.relations.len()).min(MOST_RECORDS));
            let mut stages = Stages::new(&learner, site);
            manifest.adapter = stages.train_on(&run, &indexed, &manifest)?;
            site = stages.site;
        }
        site.publish(&manifest)?;
        site.prune()?;
        Ok(changes)
    }
}

impl Stages<'_> {
    fn train_on(&mut self, run: &Run, Indexed { index, catalog, .. }: &Indexed, manifest: &Manifest) -> Result<String> {
        let (builder, trained) = (self.builder, self.site.join(&manifest.adapter));
        let desk = builder.desk(Some(builder.settings.replies.clone().unwrap_or_else(|| self.site.join(REPLIES))))?;
        let lessons = builder.lessons(&self.augment((index, catalog), &[], &[Augmenter::Cold], &desk)?)?;
        let train = TrainSettings {
            holdout: 0.0,
            learning_rate: builder.settings.train.learning_rate / 2.0,
            ..builder.settings.train.clone()
        };
        let settings = Settings { train, ..builder.settings.clone() };
        let lore: Lore = read_json(&trained.join(MENTIONS))?;
        let materials = Materials {
            ask: &manifest.settings,
            catalog: Some(catalog),
            lexicon: &catalog.lexicon,
            lore: &lore,
            model: &run.model,
        };
        let (mut course, training) = Split::new(&[], &lessons, &settings.train).course(&materials, &settings)?;
        if trained.join(EXAMPLES).exists() {
            let Course { repeated, once, held_out }: Course = read_json(&trained.join(EXAMPLES))?;
            // A refusal may be of a question that the new relations answer.
            let earlier = [repeated, once, held_out]
                .concat()
                .into_iter()
                .filter(|example| !example.target.contains('?'))
                .collect_vec();
            course.once.extend(
                earlier.choose_multiple(&mut ChaCha8Rng::seed_from_u64(training.seed), course.once.len()).cloned(),
            );
        }
        self.train(&materials, &Syllabus { course, training, unseen_lore: None, start: Some(manifest.adapter.clone()) })
    }
}
