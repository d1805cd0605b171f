//! The SPARQL of a form, fitted to one graph.

use std::collections::BTreeSet;

use pgda_sexpr::{Expr, Role, SparqlQuery};

use crate::{Error, Graph, Hop, Result, Sample, Term};

/// The query for a resolved form. It lists subclasses by name, which every server gets right, and
/// compares directly the values of relations that hold only numbers.
pub(crate) fn of_form(graph: &(impl Graph + ?Sized), form: &Expr, exclude_topic: bool) -> Result<SparqlQuery> {
    let mut converter = graph.conventions().converter().with_hierarchy(hierarchy(graph, form)?);
    if reads_values(form) {
        for relation in form.names(Role::Relation) {
            converter =
                converter.with_numeric_relations(graph.is_numeric(relation.as_str())?.then_some(relation.as_str()));
        }
    }
    let excluded = if exclude_topic { form.names(Role::Entity) } else { Vec::new() };
    converter.to_sparql_excluding(form, excluded).map_err(|error| Error::Sparql(error.to_string()))
}

fn reads_values(form: &Expr) -> bool {
    use Expr::*;
    matches!(form, Literal(_) | Compare { .. } | Superlative { .. } | Aggregate { .. } | During { .. })
        || form.children().into_iter().any(reads_values)
}

/// The pairs of subclass and superclass below the classes that a form names.
fn hierarchy(graph: &(impl Graph + ?Sized), form: &Expr) -> Result<Vec<(String, String)>> {
    let Some(relation) = &graph.vocabulary().subclass_relation else { return Ok(Vec::new()) };
    let mut seen: BTreeSet<Term> = form.names(Role::Class).into_iter().map(|name| Term::iri(name.as_str())).collect();
    let (mut newest, mut pairs) = (seen.iter().cloned().collect::<Vec<_>>(), Vec::new());
    while !newest.is_empty() {
        let below = graph.neighbours_of(&newest, &Hop::backward(relation), Sample::ALL)?;
        for (class, subclasses) in std::mem::take(&mut newest).into_iter().zip(below) {
            for subclass in subclasses.into_iter().filter(|subclass| subclass.as_iri().is_some()) {
                pairs.push((subclass.to_string(), class.to_string()));
                newest.extend(seen.insert(subclass.clone()).then_some(subclass));
            }
        }
    }
    Ok(pairs)
}

/// The datatypes whose values a server compares just as forms do. A float's text and value differ.
pub(crate) const EXACT_NUMBERS: [&str; 5] = ["integer", "decimal", "double", "int", "long"];
