//! The names of nodes, and the index that finds a node by its name.

mod build;
mod index;
mod near;
mod text;

use std::collections::BTreeSet;
use std::slice::from_ref;

pub use self::index::{LabelIndex, Match, NameKind};
pub use self::text::{Word, normalize, readable_name, stem, words};
use crate::{Error, Graph, Hop, Result, Sample, Term};

/// The most triples that are ever fetched from an endpoint to list its entities.
const REMOTE_LISTING: u64 = 1_000_000;

/// For each node, the distinct texts that these relations give it, best first: by language, then by
/// relation. Texts in other languages than the preferred count only where there is nothing else.
pub(crate) fn names_of(
    graph: &(impl Graph + ?Sized),
    nodes: &[Term],
    relations: &[String],
) -> Result<Vec<Vec<String>>> {
    let conventions = graph.conventions();
    let mut found = vec![Vec::new(); nodes.len()];
    for relation in relations {
        let values = graph.neighbours_of(nodes, &Hop::forward(relation), Sample::ALL)?;
        for (found, values) in found.iter_mut().zip(values) {
            found.extend(values.into_iter().filter_map(|value| match value {
                Term::Literal(name) if !name.text.trim().is_empty() => Some(name),
                _ => None,
            }));
        }
    }
    let best_first = |mut names: Vec<pgda_sexpr::Literal>| {
        names.sort_by_key(|name| conventions.language_rank(name));
        names.truncate(names.partition_point(|name| conventions.is_readable(name)).max(1));
        let mut seen = BTreeSet::new();
        names.into_iter().map(|name| name.text).filter(|text| seen.insert(text.clone())).collect()
    };
    Ok(found.into_iter().map(best_first).collect())
}

/// The label of a term that the graph gives none.
pub(crate) fn fallback(term: &Term) -> String {
    term.as_iri().map_or_else(|| term.to_string(), readable_name)
}

/// A node's names other than its label, by the well-known relations and by `more`.
pub(crate) fn aliases(
    graph: &(impl Graph + ?Sized),
    node: &Term,
    more: impl IntoIterator<Item = String>,
) -> Result<Vec<String>> {
    let conventions = graph.conventions();
    let known = conventions.label_relations.iter().chain(&conventions.alias_relations);
    let mut names = names_of(graph, from_ref(node), &known.cloned().chain(more).collect::<Vec<_>>())?.remove(0);
    let label = graph.label(node)?;
    names.retain(|name| *name != label);
    Ok(names)
}

/// Lists entities through the triples of each relation. Of a large endpoint, only the labelled ones.
pub(crate) fn entities_by_relation(graph: &(impl Graph + ?Sized)) -> Result<Vec<Term>> {
    let mut relations = graph.relations()?;
    let is_too_large = |relations: &[(String, u64)]| {
        graph.is_remote() && relations.iter().map(|(_, count)| count).sum::<u64>() > REMOTE_LISTING
    };
    if is_too_large(&relations) {
        relations.retain(|(relation, _)| graph.conventions().label_relations.contains(relation));
        if relations.is_empty() || is_too_large(&relations) {
            return Err(Error::NeedsScan { what: "entities", remedy: "give a table of surface forms" });
        }
    }
    let mut entities = std::collections::HashSet::new();
    for (relation, _) in relations {
        let nodes = graph.triples(&relation, Sample::ALL)?.into_iter().flat_map(<[Term; 2]>::from);
        entities.extend(nodes.filter(|node| node.as_iri().is_some()));
    }
    Ok(Sample::ALL.of(entities.into_iter().collect()))
}
