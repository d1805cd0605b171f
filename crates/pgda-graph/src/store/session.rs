//! A store as the evaluator sees it.

use std::cell::RefCell;

use super::index::Index;
use super::key::Sort;
use crate::eval::{Id, Source, Step};
use crate::read::RawTerm;
use crate::{Direction, Term};

/// A store and, with ids after its own, the terms of one form that it lacks, such as a count.
pub(super) struct Session<'a> {
    index: &'a Index,
    extra: RefCell<Vec<Term>>,
}

impl<'a> Session<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, extra: RefCell::default() }
    }

    #[inline]
    fn is_stored(&self, id: Id) -> bool {
        id < self.index.term_count()
    }

    fn extra(&self, id: Id) -> Term {
        let found = self.extra.borrow().get((id - self.index.term_count()) as usize).cloned();
        found.unwrap_or_else(|| Term::Iri(self.index.file.fail()))
    }

    fn extra_id(&self, term: &Term) -> Id {
        let mut extra = self.extra.borrow_mut();
        let place = extra.iter().position(|other| other == term).unwrap_or_else(|| {
            extra.push(term.clone());
            extra.len() - 1
        });
        self.index.term_count().saturating_add(place as Id)
    }
}

impl Source for Session<'_> {
    fn id(&self, term: &Term) -> Id {
        self.index.id(term).unwrap_or_else(|| self.extra_id(term))
    }

    fn iri_id(&self, iri: &str) -> Id {
        self.index.find(RawTerm::iri(iri.as_bytes())).unwrap_or_else(|| self.extra_id(&Term::iri(iri)))
    }

    fn relation(&self, iri: &str) -> Option<Id> {
        self.index.relation(iri)
    }

    fn terms(&self, ids: &[Id]) -> Vec<Term> {
        let (stored, extra) = ids.split_at(ids.partition_point(|&id| self.is_stored(id)));
        let mut terms = self.index.terms(stored);
        if !extra.is_empty() {
            terms.extend(extra.iter().map(|&id| self.extra(id)));
            terms.sort();
        }
        terms
    }

    #[inline]
    fn with_text<T>(&self, id: Id, read: impl FnOnce(&str) -> T) -> Option<T> {
        if !self.is_stored(id) {
            return self.extra(id).as_literal().map(|literal| read(&literal.text));
        }
        (self.index.sort(id) == Sort::Literal).then(|| read(self.index.head(id)))
    }

    fn literals_spelled(&self, text: &str) -> Option<Vec<Id>> {
        Some(self.index.with_head(Sort::Literal, text.as_bytes()).collect())
    }

    #[inline]
    fn follow(&self, node: Id, Step { relation, direction }: Step, out: &mut Vec<Id>) {
        if self.is_stored(node) {
            out.extend(self.index.far_nodes(direction, self.index.edges(node, relation, direction)));
        }
    }

    #[inline]
    fn links(&self, node: Id, Step { relation, direction }: Step, far: Id) -> bool {
        self.is_stored(node) && self.is_stored(far) && self.index.has_edge(node, relation, direction, far)
    }

    fn objects(&self, relation: Id) -> Vec<Id> {
        self.index.objects(relation).collect()
    }

    fn fan_out(&self, node: Id, Step { relation, direction }: Step) -> u64 {
        if self.is_stored(node) { self.index.edges(node, relation, direction).len() as u64 } else { 0 }
    }

    fn size(&self, Step { relation, direction }: Step) -> (u64, u64) {
        let triples = self.index.triple_count(relation);
        // Subjects are not counted; most have one object or two.
        let starts =
            if direction == Direction::Backward { self.index.object_count(relation) as u64 } else { triples / 2 };
        (triples, triples / starts.max(1))
    }
}
