//! What a schema is made of.

use serde::{Deserialize, Serialize};

#[cfg(doc)]
use super::Schema;

/// What the objects of a relation are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ValueType {
    /// IRIs or blank nodes.
    Entity,
    /// Numbers, or strings that are numerals.
    Number,
    /// Dates, of any precision.
    Date,
    /// Any other literals.
    Text,
}

impl ValueType {
    /// Whether such values can be compared and ranked.
    pub fn is_ordered(self) -> bool {
        matches!(self, Self::Number | Self::Date)
    }
}

/// What is known of a relation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RelationInfo {
    /// Its IRI.
    pub iri: String,
    /// Its label in the graph, else its local name in words.
    pub label: String,
    /// Its description in the graph.
    pub comment: Option<String>,
    /// The classes that the graph declares for its subjects.
    pub domains: Vec<String>,
    /// The classes or datatypes that the graph declares for its objects.
    pub ranges: Vec<String>,
    /// Its number of triples.
    pub triples: u64,
    /// What its objects are.
    pub value_type: ValueType,
    /// Whether it belongs to the ontology or the bookkeeping (types, labels, OWL), and states no facts.
    pub is_metadata: bool,
    /// Whether it states facts whose values also name their subjects, as a code or a title does.
    pub holds_names: bool,
    /// Its [`Schema::fan`] forward and backward, if only some of its triples were surveyed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) sampled_fans: Option<[f64; 2]>,
}

/// What is known of a class.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ClassInfo {
    /// Its IRI.
    pub iri: String,
    /// Its label in the graph, else its local name in words.
    pub label: String,
    /// Its description in the graph.
    pub comment: Option<String>,
    /// Its number of instances, those of subclasses included.
    pub size: u64,
    /// Whether it belongs to the ontology, as `owl:Class` does.
    pub is_metadata: bool,
}

/// A kind of node.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Kind {
    /// How many of the surveyed nodes are of this kind.
    pub members: u64,
    /// Whether its nodes only tie other nodes and values together, as a marriage or a price does.
    pub is_mediator: bool,
    /// Its hops, as twice the relation's place plus the direction, each with the members that have it.
    pub(super) hops: Vec<(u32, u64)>,
    /// The places of its members' classes and of their superclasses.
    pub(super) classes: Vec<u32>,
    /// For the values of a relation, what they are.
    pub(super) values: Option<ValueType>,
}

/// A set of kinds: what the members of some set of nodes might be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(pub(super) Vec<u32>);

impl Kinds {
    /// Whether there are none, so that no node can be here.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The places of the kinds in [`Schema::kinds`], in order.
    pub fn places(&self) -> impl Iterator<Item = usize> {
        self.0.iter().map(|&place| place as usize)
    }

    /// Whether some kind is in both sets.
    pub fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().any(|place| other.0.binary_search(place).is_ok())
    }

    /// The kinds in either set.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        self.places().chain(other.places()).collect()
    }

    /// The kinds in both sets.
    #[must_use]
    pub fn intersection(&self, other: &Self) -> Self {
        Self(self.0.iter().copied().filter(|place| other.0.binary_search(place).is_ok()).collect())
    }
}

/// The kinds at these places in [`Schema::kinds`].
impl FromIterator<usize> for Kinds {
    fn from_iter<I: IntoIterator<Item = usize>>(places: I) -> Self {
        Self(crate::Sample::ALL.of(places.into_iter().map(|place| place as u32).collect()))
    }
}

impl Kind {
    pub(super) fn having(&self, hop: u32) -> u64 {
        self.hops.binary_search_by_key(&hop, |&(hop, _)| hop).map_or(0, |place| self.hops[place].1)
    }
}
