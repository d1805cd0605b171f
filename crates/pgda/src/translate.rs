//! Forms to SPARQL and back, with the names of one graph.

use pgda_data::{TranslateError, Translator};
use pgda_graph::{Graph, Term};
use pgda_sexpr::{Conversion, Expr, Name, Role, SparqlConverter};

/// A [`Translator`] that looks names up in a graph, and knows its labels.
pub struct GraphTranslator<'a> {
    graph: &'a dyn Graph,
    converter: SparqlConverter,
}

impl<'a> GraphTranslator<'a> {
    /// A translator with this graph's vocabulary and prefixes.
    pub fn new(graph: &'a dyn Graph) -> Self {
        Self { graph, converter: graph.conventions().converter() }
    }
}

impl Translator for GraphTranslator<'_> {
    fn query_for(&self, form: &Expr) -> Result<String, TranslateError> {
        Ok(self.graph.sparql(form)?.to_string())
    }

    fn form_for(&self, query: &str) -> Result<Conversion, TranslateError> {
        let Conversion { form, notes } = self.converter.to_form(query)?;
        Ok(Conversion { form: self.graph.shorten(&self.graph.resolve(&form)?)?, notes })
    }

    fn label(&self, entity: &Name) -> Result<Option<String>, TranslateError> {
        Ok(Some(self.graph.label(&Term::iri(self.graph.resolve_name(Role::Entity, entity)?))?))
    }
}
