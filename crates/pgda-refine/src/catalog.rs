//! A graph with its summaries.

use std::sync::Arc;

use pgda_graph::{Graph, LabelIndex, Schema, Term};
use pgda_sexpr::{Candidate, Lexicon, Role, Spelling};

use crate::error::Result;
use crate::vectors::NameVectors;

/// A graph, and what is worked out once to find things in it by name.
pub struct Catalog {
    /// The graph.
    pub graph: Arc<dyn Graph>,
    /// Its relations, classes and kinds of node.
    pub schema: Schema,
    /// Its entities and strings, by name.
    pub labels: LabelIndex,
    /// The names that a model uses for its relations and classes.
    pub lexicon: Lexicon,
    /// Lets retrieval find a name that shares no word with the one that a model wrote.
    pub vectors: Option<NameVectors>,
}

impl Catalog {
    /// Surveys and indexes a graph.
    pub fn of(graph: Arc<dyn Graph>, spelling: Spelling) -> Result<Self> {
        let schema = Schema::of(&*graph, &|_, _| {})?;
        let labels = LabelIndex::build(&*graph, &schema, &|_, _| {})?;
        Ok(Self { lexicon: schema.lexicon(spelling), graph, schema, labels, vectors: None })
    }

    /// The entities with these IRIs, as the candidates of one question.
    pub fn candidates(&self, iris: impl IntoIterator<Item = impl Into<String>>) -> Result<Vec<Candidate>> {
        let nodes: Vec<Term> = iris.into_iter().map(Term::iri).collect();
        let mut candidates = Vec::new();
        for (node, label) in nodes.iter().zip(self.graph.labels(&nodes)?) {
            candidates.push(Candidate::new(node.as_str(), label, self.kind_of(node)?));
        }
        Candidate::assign_names(&mut candidates);
        Ok(candidates)
    }

    /// The node's largest class, which the most training questions share, unless nearly everything has it.
    fn kind_of(&self, node: &Term) -> Result<Option<String>> {
        if self.schema.classes().is_empty() {
            return Ok(None);
        }
        let stated = self.graph.classes(node)?;
        let own = stated.iter().filter_map(|iri| self.schema.class(iri)).filter(|class| !class.is_metadata);
        let nodes = self.schema.kinds_of_type(pgda_graph::ValueType::Entity);
        let nodes: u64 = nodes.places().map(|kind| self.schema.kinds()[kind].members).sum();
        let best = own.max_by_key(|class| (class.size * 10 < nodes * 9, class.size));
        Ok(best.and_then(|class| self.lexicon.name(Role::Class, &class.iri)).map(str::to_owned))
    }
}
