//! The stages of a build that read the graph: what each depends on, and what it leaves in its subfolder.

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use pgda_data::{Record, read_records};
use pgda_graph::{Conventions, Graph, LabelIndex, Schema};
use pgda_refine::{Catalog, NameVectors};
use serde::Serialize;
use serde_json::json;

use super::Builder;
use super::site::Site;
use crate::error::{Error, Result};
use crate::event::{Event, Stage};
use crate::folder::{GRAPH, LABELS, SCHEMA, VECTORS, open_plain, read_json, write_bytes, write_json};
use crate::models::{LazyEncoder, ModelRecord};

/// Marks an index whose names are those of a table, and holds the table's hash.
pub(super) const FROM_TABLE: &str = "surface-forms.json";
const SUMMARY: &str = "summary.json";
pub(super) const RECORDS: &str = "records.jsonl";

/// The stages that read the graph, by their subfolders.
pub(super) struct Indexed {
    pub index: String,
    pub vectors: Option<String>,
    pub catalog: Catalog,
}

pub(super) struct Stages<'a> {
    pub builder: &'a Builder,
    pub site: Site,
}

impl<'a> Stages<'a> {
    pub(super) fn new(builder: &'a Builder, site: Site) -> Self {
        Self { builder, site }
    }

    /// Runs a stage unless it has been run on the same `inputs`. `make` returns its summary.
    pub(super) fn run(
        &mut self,
        stage: Stage,
        inputs: &impl Serialize,
        make: impl FnOnce(&Path) -> Result<String>,
    ) -> Result<String> {
        let (start, mut took) = (Instant::now(), None);
        let name = self.site.stage(stage, inputs, |folder| {
            let summary = make(folder)?;
            took = Some(start.elapsed());
            write_json(&folder.join(SUMMARY), &json!({ "summary": summary, "seconds": start.elapsed().as_secs_f64() }))
        })?;
        let kept: serde_json::Value = read_json(&self.site.join(&name).join(SUMMARY))?;
        (self.builder.report)(Event::Finished { stage, summary: kept["summary"].as_str().unwrap_or_default(), took });
        Ok(name)
    }

    /// The `records` with the forms that the stage in the subfolder `name` found. They keep their own places for messages.
    pub(super) fn with_forms_from(&self, name: &str, records: &[Record]) -> Result<Vec<Record>> {
        let found = read_records(self.site.join(name).join(RECORDS))?;
        Ok(found
            .into_iter()
            .zip(records)
            .map(|(found, record)| Record { sexpr: found.sexpr, ..record.clone() })
            .collect())
    }

    pub(super) fn index(
        &mut self,
        graph: &Arc<dyn Graph>,
        table_hash: Option<&str>,
        encoder: &ModelRecord,
    ) -> Result<Indexed> {
        let Builder { settings, surface_forms, .. } = self.builder;
        let count = self.builder.counter(Stage::Index);
        let Conventions { options, prefixes, .. } = graph.conventions();
        let inputs = (graph.fingerprint()?, options, prefixes, table_hash);
        let name = self.run(Stage::Index, &inputs, |folder| {
            let schema = Schema::of(&**graph, &count)?;
            let labels = match surface_forms {
                Some(table) => LabelIndex::from_surface_forms(table, &**graph)?,
                None => LabelIndex::build(&**graph, &schema, &count)?,
            };
            write_json(&folder.join(GRAPH), &graph.keep_in(folder)?)?;
            table_hash.map(|hash| write_json(&folder.join(FROM_TABLE), &hash)).transpose()?;
            write_json(&folder.join(SCHEMA), &schema)?;
            labels.save(folder.join(LABELS))?;
            Ok(format!(
                "{} relations, {} classes, {} names",
                schema.data_relations().count(),
                schema.classes().len(),
                labels.len()
            ))
        })?;
        let folder = self.site.join(&name);
        let schema: Schema = read_json(&folder.join(SCHEMA))?;
        let (labels, lexicon) = (LabelIndex::open(folder.join(LABELS))?, schema.lexicon(settings.spelling));
        let catalog = Catalog { graph: graph.clone(), schema, labels, lexicon, vectors: None };
        // A table of surface forms takes the place of the encoder, and a name that must share its words needs none.
        let needs_vectors = !settings.ask.refine.same_words && table_hash.is_none();
        let vectors = needs_vectors.then(|| self.encode(&name, &catalog, encoder)).transpose()?;
        Ok(Indexed { index: name, vectors, catalog })
    }

    fn encode(&mut self, index: &str, catalog: &Catalog, encoder: &ModelRecord) -> Result<String> {
        let count = self.builder.counter(Stage::Encode);
        self.run(Stage::Encode, &(index, &encoder.fingerprint), |folder| {
            let vectors = NameVectors::encode(&catalog.labels, &LazyEncoder::new(encoder.name.clone()), &count)?;
            write_bytes(&folder.join(VECTORS), vectors.as_bytes())?;
            Ok(format!("{:.1} MB of name vectors", vectors.as_bytes().len() as f64 / 1e6))
        })
    }
}

/// Tells a changed file from the one that a stage was made from.
pub(super) fn content_hash(path: &Path) -> Result<String> {
    Ok(blake3::Hasher::new().update_reader(open_plain(path)?).map_err(Error::at(path))?.finalize().to_string())
}
