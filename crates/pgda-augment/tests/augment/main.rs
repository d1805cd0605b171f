//! The augmenters on the bundled fixture. A scripted writer drives the gates and the faults; a real
//! model does the rest.

mod augmenters;
#[cfg(feature = "embedded")]
mod embedded;
mod fixture;
mod gates;

use std::path::{Path, PathBuf};

use pgda_augment::{Augmented, Augmenter, Batch, Error, Inputs, Progress, Reply, Settings, Writer, WriterError};
use pgda_data::{Record, read_records};
use pgda_graph::{Graph, Schema, Store};
use pgda_sexpr::Role;

fn fixture(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(file)
}

struct World {
    graph: Store,
    schema: Schema,
    records: Vec<Record>,
}

impl World {
    fn new(graph: &Path, records: Vec<Record>) -> Self {
        let graph = Store::open(graph).unwrap();
        Self { schema: Schema::of(&graph, &|_, _| {}).unwrap(), graph, records }
    }

    fn isles() -> Self {
        Self::new(&fixture("world.ttl"), read_records(fixture("train.jsonl")).unwrap())
    }

    fn inputs<'a>(&'a self, writer: &'a dyn Writer) -> Inputs<'a> {
        Inputs { graph: &self.graph, schema: &self.schema, records: &self.records, writer, progress: &|_, _| {} }
    }

    fn run(&self, augmenter: Augmenter, writer: &dyn Writer, settings: &Settings) -> Result<Augmented, Error> {
        augmenter.run(self.inputs(writer), settings, 0)
    }

    /// The record's answers and labels are the graph's.
    fn assert_sound(&self, record: &Record) {
        let form = record.form().unwrap().unwrap();
        let answers = self.graph.ids(&self.graph.execute(&form).unwrap()).unwrap();
        assert!(!answers.is_empty(), "{record:?}");
        assert_eq!(record.answers.as_ref(), Some(&answers), "{record:?}");
        for entity in form.names(Role::Entity) {
            let node = pgda_graph::Term::iri(self.graph.resolve_name(Role::Entity, entity).unwrap());
            assert_eq!(record.label(entity), Some(self.graph.label(&node).unwrap().as_str()), "{record:?}");
        }
    }
}

/// Replies to the last message of each request.
struct Scripted<F>(F);

impl<F: Fn(&str) -> String> Writer for Scripted<F> {
    fn write(&self, batch: &Batch, _: Progress<'_>) -> Result<Vec<Reply>, WriterError> {
        let inputs = batch.requests.iter().map(|request| &request.messages.last().unwrap().content);
        Ok(inputs.map(|input| Reply { text: self.0(input), cut: false }).collect())
    }
}

/// Says nothing, so that every record is made by rule.
const MUTE: Scripted<fn(&str) -> String> = Scripted(|_| String::new());

fn uncapped() -> Settings {
    Settings { share: None, max_records: None, ..Settings::default() }
}
