//! Look-ups in a store's file, over ids.

use std::ops::Range;

use super::Meta;
use super::key::{self, Key, Sort};
use crate::eval::Id;
use crate::file::{Column, Container, Texts, partition_point};
use crate::read::RawTerm;
use crate::{Direction, Term};

/// The edges of every node in one direction.
struct Adjacency {
    starts: Column,
    edges: Column,
}

/// A store's sections. A relation is known by its place among the relations, which takes fewer bits than its id.
pub(super) struct Index {
    pub file: Container,
    pub meta: Meta,
    heads: Texts,
    tails: Texts,
    tail_of: Column,
    bucket_starts: Column,
    bucket_ids: Column,
    relations: Column,
    adjacency: [Adjacency; 2],
    object_starts: Column,
    objects: Column,
    triples_before: Column,
}

impl Index {
    pub fn new(file: Container, meta: Meta) -> Self {
        let column = |name: &str| Column::open(&file, name);
        let adjacency =
            |name| Adjacency { starts: column(&format!("{name}.starts")), edges: column(&format!("{name}.edges")) };
        Self {
            heads: Texts::open(&file, "heads"),
            tails: Texts::open(&file, "tails"),
            tail_of: column("tail_of"),
            bucket_starts: column("buckets.starts"),
            bucket_ids: column("buckets.ids"),
            relations: column("relations"),
            adjacency: ["out", "in"].map(adjacency),
            object_starts: column("objects.starts"),
            objects: column("objects.ids"),
            triples_before: column("objects.before"),
            file,
            meta,
        }
    }

    pub fn term_count(&self) -> Id {
        self.heads.len() as Id
    }

    pub fn ids_of(&self, sort: Sort) -> Range<Id> {
        let (iris, nodes) = (self.meta.iris, self.meta.iris + self.meta.blanks);
        match sort {
            Sort::Iri => 0..iris,
            Sort::Blank => iris..nodes,
            Sort::Literal => nodes..self.term_count(),
        }
    }

    #[inline]
    pub fn sort(&self, id: Id) -> Sort {
        match id.checked_sub(self.meta.iris) {
            None => Sort::Iri,
            Some(rest) if rest < self.meta.blanks => Sort::Blank,
            Some(_) => Sort::Literal,
        }
    }

    #[inline]
    pub fn head(&self, id: Id) -> &str {
        self.heads.get(&self.file, id as usize)
    }

    #[inline]
    pub fn tail(&self, id: Id) -> &str {
        self.tails.get(&self.file, self.tail_of.get(&self.file, id as usize) as usize)
    }

    pub fn term(&self, id: Id) -> Term {
        Term::from_parts(self.sort(id), self.head(id), self.tail(id))
    }

    /// The terms with these ids. Neighbours mostly share a tail, which is then read once.
    pub fn terms(&self, ids: &[Id]) -> Vec<Term> {
        let mut last = (u64::MAX, "");
        let term = |&id: &Id| {
            let tail = self.tail_of.get(&self.file, id as usize);
            if tail != last.0 {
                last = (tail, self.tails.get(&self.file, tail as usize));
            }
            Term::from_parts(self.sort(id), self.head(id), last.1)
        };
        ids.iter().map(term).collect()
    }

    pub fn iri(&self, id: Id) -> String {
        [self.tail(id), self.head(id)].concat()
    }

    /// The first term of a sort whose head is not before `head`.
    pub fn first_from(&self, sort: Sort, head: &[u8]) -> Id {
        let ids = self.ids_of(sort);
        partition_point(ids.start as usize..ids.end as usize, |id| self.heads.bytes(&self.file, id) < head) as Id
    }

    fn first_with(&self, sort: Sort, head: &[u8]) -> Option<Id> {
        let has_head = |&id: &Id| self.heads.bytes(&self.file, id as usize) == head;
        if sort != Sort::Iri {
            return Some(self.first_from(sort, head)).filter(|id| self.ids_of(sort).contains(id)).filter(has_head);
        }
        let bucket = key::bucket(key::hash(head), self.meta.iris.into());
        let places = self.bucket_starts.span(&self.file, bucket as usize);
        self.bucket_ids.values(&self.file, places).map(|id| id as Id).find(has_head)
    }

    pub fn with_head(&self, sort: Sort, head: &[u8]) -> impl Iterator<Item = Id> {
        let end = self.ids_of(sort).end;
        let next =
            move |id: &Id| Some(id + 1).filter(|&id| id < end && self.heads.bytes(&self.file, id as usize) == head);
        std::iter::successors(self.first_with(sort, head), next)
    }

    pub fn find(&self, term: RawTerm) -> Option<Id> {
        let Key { sort, head, tail } = Key::of(term);
        let (first, end) = (self.first_with(sort, head)? as usize, self.ids_of(sort).end as usize);
        let is = |id: usize| self.tail(id as Id).as_bytes() == tail;
        // Nearly always the first, but a million IRIs can end in `index.html`.
        if is(first) {
            return Some(first as Id);
        }
        let key = |id: usize| (self.heads.bytes(&self.file, id), self.tail(id as Id).as_bytes());
        let id = partition_point(first..end, |id| key(id) < (head, tail));
        (id < end && key(id) == (head, tail)).then_some(id as Id)
    }

    pub fn id(&self, term: &Term) -> Option<Id> {
        term.with_raw(|raw| self.find(raw))
    }

    pub fn relation_count(&self) -> Id {
        self.relations.len() as Id
    }

    pub fn relation(&self, iri: &str) -> Option<Id> {
        self.relation_of(self.find(RawTerm::iri(iri.as_bytes()))?)
    }

    /// The relation that a term is, if it is one.
    pub fn relation_of(&self, id: Id) -> Option<Id> {
        let place = self.relations.lower_bound(&self.file, 0..self.relations.len(), id.into());
        (place < self.relations.len() && self.relations.get(&self.file, place) == u64::from(id)).then_some(place as Id)
    }

    pub fn relation_iri(&self, relation: Id) -> String {
        self.iri(self.relations.get(&self.file, relation as usize) as Id)
    }

    #[inline]
    fn edge(&self, relation: Id, far: Id) -> u64 {
        u64::from(relation) << self.meta.node_bits | u64::from(far)
    }

    #[inline]
    fn far_of(&self, edge: u64) -> Id {
        (edge & ((1 << self.meta.node_bits) - 1)) as Id
    }

    #[inline]
    pub fn all_edges(&self, node: Id, direction: Direction) -> Range<usize> {
        self.adjacency[direction as usize].starts.span(&self.file, node as usize)
    }

    /// The places of a node's edges along one relation.
    #[inline]
    pub fn edges(&self, node: Id, relation: Id, direction: Direction) -> Range<usize> {
        let (all, edges) = (self.all_edges(node, direction), &self.adjacency[direction as usize].edges);
        edges.between(&self.file, all, self.edge(relation, 0)..self.edge(relation + 1, 0))
    }

    /// A node's edges, relation by relation.
    pub fn edge_groups(&self, node: Id, direction: Direction) -> impl Iterator<Item = (Id, Range<usize>)> {
        let (mut rest, edges) = (self.all_edges(node, direction), &self.adjacency[direction as usize].edges);
        std::iter::from_fn(move || {
            let first = rest.next()?;
            let relation = (edges.get(&self.file, first) >> self.meta.node_bits) as Id;
            rest.start = edges.lower_bound(&self.file, rest.clone(), self.edge(relation.saturating_add(1), 0));
            Some((relation, first..rest.start))
        })
    }

    pub fn far_node(&self, direction: Direction, place: usize) -> Id {
        self.far_of(self.adjacency[direction as usize].edges.get(&self.file, place))
    }

    #[inline]
    pub fn far_nodes(&self, direction: Direction, places: Range<usize>) -> impl Iterator<Item = Id> {
        self.adjacency[direction as usize].edges.values(&self.file, places).map(|edge| self.far_of(edge))
    }

    #[inline]
    pub fn has_edge(&self, node: Id, relation: Id, direction: Direction, far: Id) -> bool {
        let (all, edges) = (self.all_edges(node, direction), &self.adjacency[direction as usize].edges);
        let edge = self.edge(relation, far);
        !edges.between(&self.file, all, edge..edge + 1).is_empty()
    }

    fn object_places(&self, relation: Id) -> Range<usize> {
        self.object_starts.span(&self.file, relation as usize)
    }

    pub fn object_count(&self, relation: Id) -> usize {
        self.object_places(relation).len()
    }

    /// A relation's distinct objects, in order.
    pub fn objects(&self, relation: Id) -> impl Iterator<Item = Id> {
        self.objects.values(&self.file, self.object_places(relation)).map(|id| id as Id)
    }

    pub fn triple_count(&self, relation: Id) -> u64 {
        let places = self.object_places(relation);
        let before = |place| self.triples_before.get(&self.file, place);
        before(places.end).saturating_sub(before(places.start))
    }

    /// Subject and object of a relation's n-th triple, in the order of objects.
    pub fn triple(&self, relation: Id, n: usize) -> (Id, Id) {
        let places = self.object_places(relation);
        let wanted = self.triples_before.get(&self.file, places.start) + n as u64;
        let place = self.triples_before.lower_bound(&self.file, places, wanted + 1).saturating_sub(1);
        let object = self.objects.get(&self.file, place) as Id;
        let nth_subject = wanted.saturating_sub(self.triples_before.get(&self.file, place)) as usize;
        let subjects = self.edges(object, relation, Direction::Backward);
        (self.far_node(Direction::Backward, subjects.start + nth_subject), object)
    }
}
