//! The SPARQL of a form, fitted to one graph.

use std::collections::BTreeSet;

use pgda_sexpr::{Expr, Role, SparqlConverter, SparqlQuery};

use crate::{Error, Graph, Hop, Result, Sample, Term};

/// The query for a resolved form. It lists subclasses by name, which every server gets right, and
/// compares directly the values of relations that hold only numbers.
pub(crate) fn of_form(graph: &(impl Graph + ?Sized), form: &Expr, exclude_topic: bool) -> Result<SparqlQuery> {
    let conventions = graph.conventions();
    let mut converter = SparqlConverter::new(conventions.vocabulary.clone()).with_hierarchy(hierarchy(graph, form)?);
    for (prefix, namespace) in &conventions.prefixes {
        converter = converter.with_prefix(prefix, namespace);
    }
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

/// Whether a server compares a value of this datatype just as forms do. A float's text and value differ.
pub(crate) fn is_exact_number(datatype: &str) -> bool {
    datatype
        .strip_prefix(pgda_sexpr::XSD)
        .is_some_and(|local| ["integer", "decimal", "double", "int", "long"].contains(&local))
}
