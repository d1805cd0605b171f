//! A changed graph for an answerer that keeps its parser.

use std::path::Path;

use itertools::Itertools;
use pgda_augment::Augmenter;
use pgda_graph::Schema;
use pgda_sexpr::Lexicon;
use pgda_train::{Course, Example, TrainSettings};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::Builder;
use super::course::Split;
use super::run::Run;
use super::site::Site;
use super::stages::{FROM_TABLE, Indexed, Stages};
use super::train::{EXAMPLES, Materials, Syllabus};
use crate::error::{Error, Result};
use crate::folder::{LEXICON, MENTIONS, Manifest, SCHEMA, read_json};
use crate::lore::Lore;
use crate::settings::Settings;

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
        let (site, old) = Site::claim_answerer(folder)?;
        let (old_schema, builder) = (self.old_schema(folder, &old)?, self.with_parser_of(folder, &old)?);
        let (run, mut stages) = (Run::check_input(&builder, folder, Some(old.clone()))?, Stages::new(&builder, site));
        let mut indexed = run.index(&mut stages)?.ok_or(Error::NoExamples)?;
        let mut manifest = Manifest { built_with: old.built_with, ..run.teach(&mut stages, Some(&mut indexed), &[])? };

        let schema = &indexed.catalog.schema;
        let changes = Changes::between(&old_schema, schema);
        let untrained = old.untrained.iter().chain(&changes.new_relations).filter(|iri| schema.relation(iri).is_some());
        manifest.untrained = untrained.unique().cloned().collect();
        let mut site = stages.site;
        if trains_on && !manifest.untrained.is_empty() {
            let learner = builder.asking_about(&std::mem::take(&mut manifest.untrained));
            let mut stages = Stages::new(&learner, site);
            manifest.adapter = stages.train_on(&run, &indexed, &manifest)?;
            site = stages.site;
        }
        site.publish(&manifest)?;
        site.prune()?;
        Ok(changes)
    }

    /// The schema of the answerer's graph, if this builder can take that graph's place.
    fn old_schema(&self, folder: &Path, old: &Manifest) -> Result<Schema> {
        let index =
            folder.join(old.index.as_ref().ok_or_else(|| Error::folder(folder, "it was trained with no graph"))?);
        if self.surface_forms.is_none() && index.join(FROM_TABLE).exists() {
            return Err(Error::folder(folder, "its names came from a table of surface forms; give that table again"));
        }
        read_json(&index.join(SCHEMA))
    }

    fn with_parser_of(&self, folder: &Path, old: &Manifest) -> Result<Self> {
        let settings = Settings {
            adapter: Some(folder.to_owned()),
            model: old.model.name.clone(),
            encoder: old.encoder.clone(),
            spelling: read_json::<Lexicon>(&folder.join(&old.adapter).join(LEXICON))?.spelling(),
            ask: old.settings.clone(),
            ..self.settings.clone()
        };
        Ok(Self { records: Vec::new(), settings, ..self.clone() })
    }

    fn asking_about(&self, relations: &[String]) -> Self {
        let mut builder = self.clone();
        let cold = &mut builder.settings.augment.cold;
        cold.relations = relations.iter().map(|iri| format!("<{iri}>")).collect();
        cold.records.get_or_insert((RECORDS_PER_RELATION * relations.len()).min(MOST_RECORDS));
        builder
    }
}

impl Stages<'_> {
    fn train_on(&mut self, run: &Run, indexed: &Indexed, manifest: &Manifest) -> Result<String> {
        let (builder, catalog, trained) = (self.builder, &indexed.catalog, self.site.join(&manifest.adapter));
        let desk = builder.desk(run.encoder.as_ref().ok_or(Error::NoExamples)?, Some(&self.site.path))?;
        let lessons = builder.lessons(&self.augment(indexed, &[], &[Augmenter::Cold], &desk)?)?;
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
        course.once.extend(earlier_examples(&trained, course.once.len(), training.seed)?);
        self.train(&materials, &Syllabus { course, training, unseen_lore: None, start: Some(manifest.adapter.clone()) })
    }
}

/// A sample of what the adapter in `trained` learned from, so that it does not forget.
fn earlier_examples(trained: &Path, count: usize, seed: u64) -> Result<Vec<Example>> {
    if !trained.join(EXAMPLES).exists() {
        return Ok(Vec::new());
    }
    let Course { repeated, once, held_out }: Course = read_json(&trained.join(EXAMPLES))?;
    let mut earlier = [repeated, once, held_out].concat();
    // A refusal may be of a question that the new relations answer.
    earlier.retain(|example| !example.target.contains('?'));
    Ok(earlier.choose_multiple(&mut ChaCha8Rng::seed_from_u64(seed), count).cloned().collect())
}
