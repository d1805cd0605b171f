//! A summary of a graph: its relations, its classes, and the kinds of node with the hops that each offers.
//!
//! A kind is a set of classes where nodes have classes, and a cluster of nodes with like hops where
//! they have none. The values of each relation that holds literals are a kind too. A kind offers
//! every hop that any of its members has, so a fact that one node lacks can still be asked for.

mod cluster;
mod describe;
mod mediators;
mod parts;
mod survey;

use std::collections::HashMap;
use std::sync::OnceLock;

use pgda_sexpr::{Lexicon, Role, Spelling};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) use self::describe::DESCRIBING_RELATIONS;
pub use self::parts::{ClassInfo, Kind, Kinds, RelationInfo, ValueType};
use crate::{Direction, Graph, Hop, Result, Term, labels};

/// The summary of a graph. Only the methods that take a graph touch one.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Schema {
    version: Version,
    relations: Vec<RelationInfo>,
    classes: Vec<ClassInfo>,
    kinds: Vec<Kind>,
    is_complete: bool,
    #[serde(skip)]
    lookup: OnceLock<Lookup>,
}

impl Serialize for Schema {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, serializer)
    }
}

/// Checks that the kinds point at relations and classes that exist.
impl<'de> Deserialize<'de> for Schema {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let schema = Self::deserialize(deserializer)?;
        let is_sound = |kind: &Kind| {
            kind.hops.iter().all(|&(hop, _)| (hop as usize) < schema.relations.len() * 2)
                && kind.classes.iter().all(|&class| (class as usize) < schema.classes.len())
        };
        match schema.kinds.iter().all(is_sound) {
            true => Ok(schema),
            false => Err(serde::de::Error::custom("a kind in the schema refers to a missing relation or class")),
        }
    }
}

/// A schema of another version fails to load, naming both.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Version {
    #[serde(rename = "1")]
    One,
}

/// The tables that make each question a look-up.
#[derive(Clone, Debug)]
struct Lookup {
    relations: HashMap<String, usize>,
    classes: HashMap<String, usize>,
    /// By the number of a hop: the hop, the kinds that have it, and whether mostly mediators do.
    hops: Vec<(Hop, Kinds, bool)>,
    kinds_of_class: Vec<Kinds>,
}

static NO_KINDS: Kinds = Kinds(Vec::new());

impl Schema {
    /// Every relation, sorted by IRI.
    pub fn relations(&self) -> &[RelationInfo] {
        &self.relations
    }

    /// The relations that state facts: all but the metadata.
    pub fn data_relations(&self) -> impl Iterator<Item = &RelationInfo> {
        self.relations.iter().filter(|relation| !relation.is_metadata)
    }

    /// The relation with this IRI.
    pub fn relation(&self, iri: &str) -> Option<&RelationInfo> {
        Some(&self.relations[*self.lookup().relations.get(iri)?])
    }

    /// Every class that has instances, sorted by IRI.
    pub fn classes(&self) -> &[ClassInfo] {
        &self.classes
    }

    /// The class with this IRI.
    pub fn class(&self, iri: &str) -> Option<&ClassInfo> {
        Some(&self.classes[*self.lookup().classes.get(iri)?])
    }

    /// Every kind.
    pub fn kinds(&self) -> &[Kind] {
        &self.kinds
    }

    /// Whether every triple was surveyed, and not a sample.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// Short, unique names for the relations and classes that state facts. Those of the metadata are
    /// given afterwards, so that they never take a plain name from the others.
    pub fn lexicon(&self, spelling: Spelling) -> Lexicon {
        let mut lexicon = Lexicon::new::<&str, &str>(spelling, []);
        self.extend_lexicon(&mut lexicon);
        lexicon
    }

    /// Adds to a lexicon the relations and classes that it lacks, as after a change of the graph.
    pub fn extend_lexicon(&self, lexicon: &mut Lexicon) {
        let relations =
            self.relations.iter().map(|found| (Role::Relation, &found.iri, &found.label, found.is_metadata));
        let classes = self.classes.iter().map(|found| (Role::Class, &found.iri, &found.label, found.is_metadata));
        let all = relations.chain(classes);
        for wanted in [false, true] {
            // Without a label of the graph's own, the lexicon has better ways to tell names apart.
            let entries = all.clone().filter(|&(.., is_metadata)| is_metadata == wanted);
            lexicon.extend(
                entries.map(|(role, iri, label, _)| (role, iri, (*label != describe::in_words(iri)).then_some(label))),
            );
        }
    }

    /// The kinds that a node may be taken for. Together they offer every hop that it has. This reads
    /// the node's hops and classes: microseconds on a store, and two cached requests on an endpoint.
    pub fn kinds_of(&self, graph: &dyn Graph, node: &Term) -> Result<Kinds> {
        let hops = graph.hops(node)?;
        let classes = if self.classes.is_empty() { Vec::new() } else { graph.classes(node)? };
        let smallest = classes
            .iter()
            .filter_map(|iri| self.class(iri))
            .filter(|class| !class.is_metadata)
            .min_by_key(|class| class.size);
        let own: Vec<u32> = self.data_hops(&hops).collect();
        let mut kinds = match smallest {
            Some(class) => self.kinds_of_class(&class.iri).clone(),
            None => cluster::fitting(self, &own, self.has_mediator_hops(&hops)),
        };
        for hop in own {
            let having = &self.lookup().hops[hop as usize].1;
            if !having.overlaps(&kinds) {
                kinds = kinds
                    .union(&having.places().max_by_key(|&kind| self.kinds[kind].having(hop)).into_iter().collect());
            }
        }
        Ok(kinds)
    }

    /// The kinds of a class's instances.
    pub fn kinds_of_class(&self, iri: &str) -> &Kinds {
        let lookup = self.lookup();
        lookup.classes.get(iri).map_or(&NO_KINDS, |&class| &lookup.kinds_of_class[class])
    }

    /// The kinds of all values of a type; for [`ValueType::Entity`], of all nodes that are not literals.
    pub fn kinds_of_type(&self, value_type: ValueType) -> Kinds {
        (0..self.kinds.len())
            .filter(|&kind| self.kinds[kind].values.unwrap_or(ValueType::Entity) == value_type)
            .collect()
    }

    /// The hops that nodes of these kinds offer, sorted. Metadata is left out.
    pub fn hops(&self, kinds: &Kinds) -> Vec<&Hop> {
        let all = &self.lookup().hops;
        let mut offered = vec![false; all.len()];
        kinds.places().flat_map(|kind| &self.kinds[kind].hops).for_each(|&(hop, _)| offered[hop as usize] = true);
        all.iter().zip(offered).filter(|(_, offered)| *offered).map(|((hop, ..), _)| hop).collect()
    }

    /// Whether any of these kinds offers a hop.
    pub fn offers(&self, kinds: &Kinds, hop: &Hop) -> bool {
        self.number(hop).is_some_and(|hop| kinds.places().any(|kind| self.kinds[kind].having(hop) > 0))
    }

    /// Of the surveyed nodes of these kinds, the share that have a hop.
    pub fn share_having(&self, kinds: &Kinds, hop: &Hop) -> f64 {
        let Some(hop) = self.number(hop) else { return 0.0 };
        let total = |count: &dyn Fn(&Kind) -> u64| kinds.places().map(|kind| count(&self.kinds[kind])).sum::<u64>();
        total(&|kind| kind.having(hop)) as f64 / total(&|kind| kind.members).max(1) as f64
    }

    /// How many nodes a hop leads to, on average, from a node that has it.
    pub fn fan(&self, hop: &Hop) -> f64 {
        let Some(relation) = self.relation(&hop.relation) else { return 1.0 };
        if let Some(fans) = relation.sampled_fans {
            return fans[hop.direction as usize];
        }
        let starts = self.after(&hop.reversed());
        let members: u64 = starts.places().map(|kind| self.kinds[kind].members).sum();
        relation.triples as f64 / (members as f64 * self.share_having(starts, hop)).max(1.0)
    }

    /// The kinds that a hop arrives at.
    pub fn after(&self, hop: &Hop) -> &Kinds {
        self.number(hop).map_or(&NO_KINDS, |hop| &self.lookup().hops[hop as usize ^ 1].1)
    }

    /// Those of these kinds that can belong to a class.
    pub fn within_class(&self, kinds: &Kinds, iri: &str) -> Kinds {
        kinds.intersection(self.kinds_of_class(iri))
    }

    /// The classes that nodes of these kinds can have, superclasses included. Metadata is left out.
    pub fn classes_of(&self, kinds: &Kinds) -> Vec<&ClassInfo> {
        let places = crate::Sample::ALL.of(kinds.places().flat_map(|kind| &self.kinds[kind].classes).collect());
        places.into_iter().map(|&class| &self.classes[class as usize]).filter(|class| !class.is_metadata).collect()
    }

    /// What a hop arrives at. Backward, that is always an entity.
    pub fn value_type(&self, hop: &Hop) -> ValueType {
        let relation = self.relation(&hop.relation).filter(|_| hop.direction == Direction::Forward);
        relation.map_or(ValueType::Entity, |relation| relation.value_type)
    }

    /// Whether a hop mostly arrives at mediators.
    pub fn leads_to_mediator(&self, hop: &Hop) -> bool {
        self.number(hop).is_some_and(|hop| self.lookup().hops[hop as usize ^ 1].2)
    }

    /// Whether there are kinds here and all are mediators, which are never an answer.
    pub fn are_mediators(&self, kinds: &Kinds) -> bool {
        !kinds.is_empty() && kinds.places().all(|kind| self.kinds[kind].is_mediator)
    }

    /// Whether a node is a mediator.
    pub fn is_mediator(&self, graph: &dyn Graph, node: &Term) -> Result<bool> {
        Ok(self.has_mediator_hops(&graph.hops(node)?))
    }

    /// A node's other names: [`Graph::aliases`], and the values of relations that hold names.
    pub fn aliases(&self, graph: &dyn Graph, node: &Term) -> Result<Vec<String>> {
        labels::aliases(graph, node, self.name_relations())
    }

    pub(crate) fn name_relations(&self) -> impl Iterator<Item = String> {
        self.relations.iter().filter(|relation| relation.holds_names).map(|relation| relation.iri.clone())
    }

    /// Whether a node with these hops is a mediator: all of them are typical of one.
    pub(crate) fn has_mediator_hops(&self, hops: &[(Hop, u64)]) -> bool {
        let mut hops = self.data_hops(hops).peekable();
        hops.peek().is_some() && hops.all(|hop| self.lookup().hops[hop as usize].2)
    }

    /// Whether a node with these hops takes part in no fact, and is more than a labelled, typed thing.
    pub(crate) fn is_ontology(&self, iri: &str, hops: &[(Hop, u64)]) -> bool {
        let is_described =
            |(hop, _): &(Hop, u64)| hop.direction == Direction::Backward || describe::describes_ontology(&hop.relation);
        let is_metadata = |(hop, _): &(Hop, u64)| self.relation(&hop.relation).is_some_and(|found| found.is_metadata);
        self.relation(iri).is_some() || hops.iter().all(is_metadata) && hops.iter().any(is_described)
    }

    fn data_hops(&self, hops: &[(Hop, u64)]) -> impl Iterator<Item = u32> {
        let numbers = hops.iter().filter_map(|(hop, _)| self.number(hop));
        numbers.filter(|&hop| !self.relations[hop as usize / 2].is_metadata)
    }

    fn number(&self, hop: &Hop) -> Option<u32> {
        Some(*self.lookup().relations.get(&hop.relation)? as u32 * 2 + hop.direction as u32)
    }

    fn lookup(&self) -> &Lookup {
        self.lookup.get_or_init(|| Lookup::of(self))
    }
}

impl Lookup {
    fn of(schema: &Schema) -> Self {
        let both_ways = |relation: &RelationInfo| [Hop::forward(&relation.iri), Hop::backward(&relation.iri)];
        let mut hops: Vec<_> =
            schema.relations.iter().flat_map(both_ways).map(|hop| (hop, Kinds::default(), false)).collect();
        let mut mediator_lead = vec![0i64; hops.len()];
        let mut kinds_of_class = vec![Kinds::default(); schema.classes.len()];
        for (kind, place) in schema.kinds.iter().zip(0..) {
            for &(hop, members) in &kind.hops {
                hops[hop as usize].1.0.push(place);
                mediator_lead[hop as usize] += if kind.is_mediator { members as i64 } else { -(members as i64) };
            }
            kind.classes.iter().for_each(|&class| kinds_of_class[class as usize].0.push(place));
        }
        hops.iter_mut().zip(mediator_lead).for_each(|(hop, lead)| hop.2 = lead > 0);
        Self {
            relations: schema.relations.iter().map(|relation| relation.iri.clone()).zip(0..).collect(),
            classes: schema.classes.iter().map(|class| class.iri.clone()).zip(0..).collect(),
            hops,
            kinds_of_class,
        }
    }
}
