//! Computes a schema: samples each relation, profiles the nodes that it meets, and sorts them into kinds.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::OnceLock;

use pgda_sexpr::{Expr, Name};
use rayon::prelude::*;

use super::{ClassInfo, Kind, RelationInfo, Schema, ValueType, Version, cluster, describe, mediators};
use crate::{Direction, Graph, Hop, Progress, Result, Sample, Term};

/// How many triples are surveyed, of a graph at hand and of an endpoint. A smaller graph is read whole.
const LOCAL_TRIPLES: u64 = 1_000_000;
const REMOTE_TRIPLES: u64 = 50_000;
/// However many relations share those, each gets this many.
const FEWEST_TRIPLES: u64 = 16;
/// So many of a relation's sampled triples are enough to estimate its fans.
const FAN_TRIPLES: usize = 4096;
const BATCH: usize = 2048;
const STAGES: u64 = 4;

/// What one node is like.
pub(super) struct Profile {
    pub node: Term,
    /// The numbers of its hops that state facts, in order, each with its number of edges.
    pub hops: Vec<(u32, u64)>,
    /// How many of the edges that leave it arrive at an entity.
    pub entity_edges: u64,
    pub classes: Vec<u32>,
    pub is_labelled: bool,
}

impl Schema {
    /// Surveys a graph: whole up to a million triples (50,000 on an endpoint), and by a seeded sample
    /// of every relation beyond that. Reports stages done.
    pub fn of(graph: &dyn Graph, progress: Progress) -> Result<Self> {
        Self::survey(graph, if graph.is_remote() { REMOTE_TRIPLES } else { LOCAL_TRIPLES }, progress)
    }

    fn survey(graph: &dyn Graph, most_triples: u64, progress: Progress) -> Result<Self> {
        let all = graph.relations()?;
        let present: HashSet<&str> = all.iter().map(|(iri, _)| &**iri).collect();
        let counts = chosen_relations(graph, &all);
        let quota = quota(&counts, most_triples);
        let is_complete = counts.iter().all(|&(_, count)| count <= quota);
        let sample = |(iri, _): &(String, u64)| graph.triples(iri, Sample::new(quota as usize, 0));
        let samples = counts.par_iter().map(sample).collect::<Result<Vec<_>>>()?;
        let mut relations = describe::relations(graph, &counts, &samples, &present)?;
        progress(1, STAGES);

        let nodes = nodes_of(&relations, &samples, &graph.vocabulary().type_relation);
        let stated = stated_classes(graph, &nodes, &present)?;
        mark_ontology_relations(&mut relations, &samples, &nodes, &stated);
        let (classes, with_superclasses) = classes(graph, &stated, &present, is_complete)?;
        progress(2, STAGES);

        let profiles = profiles(graph, &relations, &classes, nodes, &stated)?;
        for ((relation, sample), place) in relations.iter_mut().zip(&samples).zip(0..) {
            let is_sampled = relation.triples > quota && !relation.is_metadata && !sample.is_empty();
            relation.sampled_fans = is_sampled.then(|| fans(place, sample, &profiles));
        }
        progress(3, STAGES);

        let kind = |cluster: &cluster::Cluster| {
            Ok(cluster.to_kind(mediators::are_mediators(graph, &cluster.members)?, &with_superclasses))
        };
        let mut kinds = cluster::clusters(&profiles).par_iter().map(kind).collect::<Result<Vec<_>>>()?;
        kinds.extend(value_kinds(&relations, &samples));
        progress(STAGES, STAGES);
        Ok(Self { version: Version::One, relations, classes, kinds, is_complete, lookup: OnceLock::new() })
    }
}

/// The relations that the options list, if they list any, and always the metadata.
fn chosen_relations(graph: &dyn Graph, all: &[(String, u64)]) -> Vec<(String, u64)> {
    let conventions = graph.conventions();
    let listed = &conventions.options.relations;
    let names: HashSet<String> = listed.iter().flat_map(|name| [conventions.expand(name), name.clone()]).collect();
    let is_chosen = |iri: &str| {
        listed.is_empty()
            || names.contains(iri)
            || names.contains(pgda_sexpr::local_name(iri))
            || describe::is_metadata(conventions, iri)
    };
    all.iter().filter(|(iri, _)| is_chosen(iri)).cloned().collect()
}

/// The most triples to take from each relation, so that what the small ones leave goes to the large.
fn quota(counts: &[(String, u64)], mut budget: u64) -> u64 {
    let mut counts: Vec<u64> = counts.iter().map(|&(_, count)| count).collect();
    counts.sort_unstable();
    for (place, &count) in counts.iter().enumerate() {
        let share = budget / (counts.len() - place) as u64;
        if count > share {
            return share.max(FEWEST_TRIPLES);
        }
        budget -= count;
    }
    counts.last().copied().unwrap_or(0)
}

/// The nodes of the sampled facts, and the sampled instances.
fn nodes_of(relations: &[RelationInfo], samples: &[Vec<(Term, Term)>], type_relation: &str) -> Vec<Term> {
    let mut nodes: HashSet<&Term, foldhash::fast::RandomState> = HashSet::default();
    for (relation, sample) in relations.iter().zip(samples) {
        if !relation.is_metadata {
            nodes.extend(
                sample
                    .iter()
                    .flat_map(|(subject, object)| [subject, object])
                    .filter(|node| node.as_literal().is_none()),
            );
        } else if relation.iri == type_relation {
            nodes.extend(sample.iter().map(|(instance, _)| instance));
        }
    }
    let mut nodes: Vec<Term> = nodes.into_iter().cloned().collect();
    nodes.par_sort_unstable_by(|a, b| a.as_str().cmp(b.as_str()));
    nodes
}

fn stated_classes(graph: &dyn Graph, nodes: &[Term], present: &HashSet<&str>) -> Result<Vec<Vec<Term>>> {
    let hop = Hop::forward(&graph.vocabulary().type_relation);
    if !present.contains(&*hop.relation) {
        return Ok(vec![Vec::new(); nodes.len()]);
    }
    let batches = nodes.par_chunks(BATCH).map(|batch| graph.neighbours_of(batch, &hop, Sample::ALL));
    Ok(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// Marks as metadata each relation that only describes the ontology, such as its author.
fn mark_ontology_relations(
    relations: &mut [RelationInfo],
    samples: &[Vec<(Term, Term)>],
    nodes: &[Term],
    stated: &[Vec<Term>],
) {
    let is_ontology = |classes: &[Term]| {
        !classes.is_empty() && classes.iter().all(|class| describe::is_ontology_class(class.as_str()))
    };
    let ontology: HashSet<&Term> =
        nodes.iter().zip(stated).filter(|(_, classes)| is_ontology(classes)).map(|(node, _)| node).collect();
    let only_describes = |sample: &[(Term, Term)]| sample.iter().all(|(subject, _)| ontology.contains(subject));
    // Some graphs, such as taxonomies, state all their facts about classes.
    let facts = || relations.iter().zip(samples).filter(|(relation, _)| !relation.is_metadata);
    let triples = |describing: bool| {
        facts()
            .filter(|(_, sample)| only_describes(sample) == describing)
            .map(|(relation, _)| relation.triples)
            .sum::<u64>()
    };
    if triples(true) < triples(false) {
        for (relation, _) in relations.iter_mut().zip(samples).filter(|(_, sample)| only_describes(sample)) {
            (relation.is_metadata, relation.holds_names) = (true, false);
        }
    }
}

/// The stated classes and their superclasses, and for each the places of itself and those above it.
fn classes(
    graph: &dyn Graph,
    stated: &[Vec<Term>],
    present: &HashSet<&str>,
    is_complete: bool,
) -> Result<(Vec<ClassInfo>, Vec<Vec<u32>>)> {
    let mut parents: BTreeMap<String, Vec<Term>> = BTreeMap::new();
    let mut newest: Vec<Term> = stated.iter().flatten().collect::<HashSet<_>>().into_iter().cloned().collect();
    loop {
        newest.retain(|class| class.as_iri().is_some_and(|iri| !parents.contains_key(iri)));
        newest = Sample::ALL.of(newest);
        if newest.is_empty() {
            break;
        }
        let above = match &graph.vocabulary().subclass_relation {
            Some(relation) => graph.neighbours_of(&newest, &Hop::forward(relation), Sample::ALL)?,
            None => vec![Vec::new(); newest.len()],
        };
        parents.extend(newest.iter().map(Term::to_string).zip(above.iter().cloned()));
        newest = above.concat();
    }
    let iris: Vec<&str> = parents.keys().map(|iri| &**iri).collect();
    let lineage = |class: usize| {
        let (mut found, mut next) = (vec![class as u32], 0);
        while let Some(&class) = found.get(next) {
            let above =
                parents[iris[class as usize]].iter().filter_map(|parent| iris.binary_search(&parent.as_str()).ok());
            let above: Vec<_> = above.map(|parent| parent as u32).filter(|parent| !found.contains(parent)).collect();
            found.extend(above);
            next += 1;
        }
        found
    };
    let lineages: Vec<_> = (0..iris.len()).map(lineage).collect();
    let sizes = class_sizes(graph, &iris, &lineages, is_complete)?;
    Ok((describe::classes(graph, &iris, sizes, present)?, lineages))
}

/// Exact in a small graph. In a large one, a node with two classes below one counts twice there.
fn class_sizes(graph: &dyn Graph, iris: &[&str], lineages: &[Vec<u32>], is_complete: bool) -> Result<Vec<u64>> {
    if is_complete {
        let size = |iri: &&str| {
            let count = graph.evaluate(&Expr::Class(Name::iri(*iri)).count())?;
            Ok(count.first().and_then(|count| count.as_str().parse().ok()).unwrap_or(0))
        };
        return iris.par_iter().map(size).collect();
    }
    let to_instances = Hop::backward(&graph.vocabulary().type_relation);
    let mut sizes = vec![0; iris.len()];
    for (hops, lineage) in graph.hops_of(&iris.iter().copied().map(Term::iri).collect::<Vec<_>>())?.iter().zip(lineages)
    {
        let own = hops.iter().find(|(hop, _)| *hop == to_instances).map_or(0, |&(_, count)| count);
        lineage.iter().for_each(|&class| sizes[class as usize] += own);
    }
    Ok(sizes)
}

fn profiles(
    graph: &dyn Graph,
    relations: &[RelationInfo],
    classes: &[ClassInfo],
    nodes: Vec<Term>,
    stated: &[Vec<Term>],
) -> Result<Vec<Profile>> {
    let facts: HashMap<&str, u32> = relations
        .iter()
        .zip(0..)
        .filter(|(found, _)| !found.is_metadata)
        .map(|(found, place)| (&*found.iri, place))
        .collect();
    let label_relations = &graph.conventions().label_relations;
    let profile = |node: &Term, stated: &[Term], hops: Vec<(Hop, u64)>| {
        let is_labelled =
            hops.iter().any(|(hop, _)| hop.direction == Direction::Forward && label_relations.contains(&hop.relation));
        let hops: Vec<_> = hops
            .iter()
            .filter_map(|(hop, count)| Some((facts.get(&*hop.relation)? * 2 + hop.direction as u32, *count)))
            .collect();
        let to_entities =
            hops.iter().filter(|(hop, _)| hop % 2 == 0 && relations[*hop as usize / 2].value_type == ValueType::Entity);
        let places =
            stated.iter().filter_map(|class| classes.binary_search_by_key(&class.as_str(), |class| &class.iri).ok());
        let classes = places.filter(|&place| !classes[place].is_metadata).map(|place| place as u32).collect();
        Profile {
            node: node.clone(),
            entity_edges: to_entities.map(|(_, count)| count).sum(),
            hops,
            classes,
            is_labelled,
        }
    };
    let batches = nodes.par_chunks(BATCH).zip(stated.par_chunks(BATCH)).map(|(nodes, stated)| {
        Ok(nodes
            .iter()
            .zip(stated)
            .zip(graph.hops_of(nodes)?)
            .map(|((node, stated), hops)| profile(node, stated, hops))
            .collect::<Vec<_>>())
    });
    Ok(batches.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A relation's fan in each direction. A sample of triples meets a node as often as it has edges, so each meeting counts
/// as that fraction of a node. A literal counts as a whole one, as it does in [`value_kinds`].
fn fans(relation: u32, sample: &[(Term, Term)], profiles: &[Profile]) -> [f64; 2] {
    let triples = sample.iter().step_by(sample.len().div_ceil(FAN_TRIPLES));
    [Direction::Forward, Direction::Backward].map(|direction| {
        let edges = |node: &Term| {
            let profile = &profiles[profiles.binary_search_by_key(&node.as_str(), |found| found.node.as_str()).ok()?];
            let own = profile.hops.iter().find(|(hop, _)| *hop == relation * 2 + direction as u32);
            own.filter(|_| profile.node == *node).map(|&(_, edges)| edges)
        };
        let starts = triples.clone().map(|(subject, object)| [subject, object][direction as usize]);
        triples.len() as f64 / starts.map(|node| 1.0 / edges(node).unwrap_or(1) as f64).sum::<f64>()
    })
}

/// One kind for the literals of each relation, which offers only the way back.
fn value_kinds(relations: &[RelationInfo], samples: &[Vec<(Term, Term)>]) -> impl Iterator<Item = Kind> {
    relations.iter().zip(samples).zip(0..).filter_map(|((relation, sample), place): (_, u32)| {
        let members = sample.iter().filter(|(_, object)| object.as_literal().is_some()).count() as u64;
        let values = Some(if relation.value_type == ValueType::Entity { ValueType::Text } else { relation.value_type });
        let hops = vec![(place * 2 + Direction::Backward as u32, members)];
        (members > 0 && !relation.is_metadata).then(|| Kind { members, hops, values, ..Kind::default() })
    })
}

#[test]
fn a_sample_gives_the_fans_of_the_whole_graph() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fleet.tsv");
    let rows = (0..600).map(|n| format!("ship{n}\tport\ttown{}\nship{n}\tlength\t{}\n", n / 3, n % 50));
    std::fs::write(&path, rows.collect::<String>()).unwrap();
    let store = crate::Store::open(&path).unwrap();
    for most_triples in [60, LOCAL_TRIPLES] {
        let schema = Schema::survey(&store, most_triples, &|_, _| ()).unwrap();
        let hops = schema.relations().iter().flat_map(|found| [Hop::forward(&found.iri), Hop::backward(&found.iri)]);
        assert_eq!(
            hops.map(|hop| format!("{:.1}", schema.fan(&hop))).collect::<Vec<_>>(),
            ["1.0", "1.0", "1.0", "3.0"]
        );
    }
}
