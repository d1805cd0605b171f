//! The options that say where a graph is and how to read it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use pgda::graph::Options;
use pgda::{Graph, GraphSource};

use crate::Result;
use crate::progress::Meter;

#[derive(Args)]
pub struct GraphArgs {
    /// An RDF file (plain or gzipped), a store, or the URL of a SPARQL endpoint
    #[arg(long, value_name = "G")]
    pub graph: String,
    #[command(flatten)]
    read: ReadArgs,
}

impl GraphArgs {
    pub fn open(&self) -> Result<Arc<dyn Graph>> {
        self.read.open(&self.graph)
    }
}

const HEADING: &str = "Reading the graph";

#[derive(Args)]
pub struct ReadArgs {
    /// The namespace of bare names and relative IRIs
    #[arg(long, value_name = "IRI", help_heading = HEADING)]
    pub base: Option<String>,
    /// The languages of labels, best first [default: en]
    #[arg(long, value_name = "TAG,...", value_delimiter = ',', help_heading = HEADING)]
    languages: Vec<String>,
    /// The relations that give labels, best first [default: the well-known ones]
    #[arg(long, value_name = "IRI,...", value_delimiter = ',', help_heading = HEADING)]
    label_relations: Vec<String>,
    /// The relation from an instance to its class [default: detected]
    #[arg(long, value_name = "IRI", help_heading = HEADING)]
    type_relation: Option<String>,
    /// The relation from a class to its superclass [default: the type relation's partner]
    #[arg(long, value_name = "IRI", help_heading = HEADING)]
    subclass_relation: Option<String>,
    /// The date that NOW stands for [default: today, or 2015-08-10 on Freebase]
    #[arg(long, value_name = "YYYY-MM-DD", help_heading = HEADING)]
    now: Option<String>,
    /// The relations to use, one a line, in place of a scan for them
    #[arg(long, value_name = "FILE", help_heading = HEADING)]
    relations: Option<PathBuf>,
    /// The most steps that one form may take on a store
    #[arg(long, value_name = "STEPS", default_value_t = Options::default().budget, help_heading = HEADING)]
    budget: u64,
    /// A named graph to ask an endpoint about; may be repeated
    #[arg(long, value_name = "IRI", help_heading = HEADING)]
    named_graph: Vec<String>,
    /// The time that an endpoint has for one request
    #[arg(long, value_name = "SECONDS", default_value_t = Options::default().timeout, help_heading = HEADING)]
    timeout: f64,
}

impl ReadArgs {
    pub fn open(&self, location: &str) -> Result<Arc<dyn Graph>> {
        let defaults = Options::default();
        let mut options = Options {
            base: self.base.clone(),
            languages: if self.languages.is_empty() { defaults.languages } else { self.languages.clone() },
            label_relations: self.label_relations.clone(),
            type_relation: self.type_relation.clone(),
            subclass_relation: self.subclass_relation.clone(),
            now: self.now.clone(),
            budget: self.budget,
            graphs: self.named_graph.clone(),
            timeout: self.timeout,
            ..defaults
        };
        if let Some(path) = &self.relations {
            options.read_relations(path)?;
        }
        let meter = Meter::default();
        let source = GraphSource { location: location.to_owned(), options };
        Ok(source.open_in(Path::new(""), &|done, total| meter.bytes("read", done, total))?)
    }
}
