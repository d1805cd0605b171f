#![doc = include_str!("../README.md")]

mod answerer;
mod build;
mod calibration;
mod error;
mod event;
mod explain;
mod folder;
mod generator;
mod lore;
mod models;
mod overrides;
mod parser;
mod query;
mod reply;
mod settings;
mod translate;

pub use answerer::{Answerer, Question};
pub use build::{Builder, Changes};
pub use calibration::Calibration;
pub use error::{Error, Result};
pub use event::{Event, Stage};
pub use folder::LOSS_LOG;
pub use generator::Generator;
pub use pgda_augment::Augmenter;
pub use pgda_data::{Record, read_records};
pub use pgda_graph::{Answer, Graph, GraphSource, Store};
pub use pgda_sexpr::Expr;
pub use query::{query, query_records};
pub use reply::{Alternative, Fact, Reply, Status};
pub use settings::{AskSettings, Recipe, Settings};
pub use translate::GraphTranslator;
pub use {
    pgda_augment as augment, pgda_data as data, pgda_decode as decode, pgda_graph as graph, pgda_model as model,
    pgda_refine as refine, pgda_sexpr as sexpr, pgda_train as train,
};
