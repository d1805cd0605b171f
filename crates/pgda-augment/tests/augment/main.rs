//! The augmenters on the bundled fixture. A scripted writer drives the gates and the faults; a real
//! model does the rest.

mod augmenters;
mod cold;
#[cfg(feature = "embedded")]
mod embedded;
mod fixture;
mod gates;
mod glossary;
#[cfg(feature = "server")]
mod peers;
mod search;
#[cfg(feature = "server")]
mod server;

use std::path::{Path, PathBuf};

use pgda_augment::{Augmented, Augmenter, Deliver, Error, Inputs, Reply, Request, Settings, Writer, WriterError};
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
        Inputs {
            graph: &self.graph,
            schema: &self.schema,
            records: &self.records,
            writer,
            judge: None,
            progress: &|_, _| {},
        }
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
    fn write(&self, requests: &[Request], _: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        for (place, request) in requests.iter().enumerate() {
            deliver(place, Reply { text: self.0(&request.messages.last().unwrap().content), ..Reply::default() });
        }
        Ok(())
    }
}

fn request(content: &str, max_tokens: usize) -> Request {
    let messages = vec![pgda_augment::Message { role: pgda_augment::Speaker::User, content: content.into() }];
    Request { messages, max_tokens, max_lines: 1, ..Request::default() }
}

/// The replies that were delivered, in the order of the requests, and the failure if there was one.
fn replies(writer: &dyn Writer, requests: &[Request]) -> (Vec<Reply>, Option<String>) {
    let mut replies = std::collections::BTreeMap::new();
    let outcome = writer.write(requests, 0.0, &mut |place, reply| drop(replies.insert(place, reply)));
    (replies.into_values().collect(), outcome.err().map(|error| error.to_string()))
}

/// Says nothing, so that every record is made by rule.
const MUTE: Scripted<fn(&str) -> String> = Scripted(|_| String::new());

fn uncapped() -> Settings {
    Settings { share: None, max_records: None, ..Settings::default() }
}
