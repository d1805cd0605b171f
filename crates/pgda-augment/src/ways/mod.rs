//! The relations as people see them: a step through a mediator is one relation, not two.

mod sample;
mod survey;

use pgda_graph::{Direction, Hop, Kinds, Term, ValueType};
use pgda_sexpr::{Expr, Path};

use crate::phrasebook::Grammar;

/// Only so many of the weightiest are asked about, however many the graph has.
const MOST_WAYS: usize = 300;

/// A relation, or two with a mediator between them.
pub(crate) struct Way {
    /// From a subject to its object. The last is forward.
    pub hops: Vec<Hop>,
    /// Its name in a glossary: `captain`, `term/mayor`, `^buyer/seller`.
    pub key: String,
    /// Its names in words, the best first.
    pub names: Vec<String>,
    /// What its name says that its numbers are measured in.
    pub unit: Option<String>,
    pub grammar: Grammar,
    pub gives: ValueType,
    pub subjects: Side,
    pub objects: Side,
    /// Some subjects, each with an object. Never empty.
    pub pairs: Vec<(Term, Term)>,
    pub triples: u64,
    /// How likely it is to be asked about.
    pub weight: f64,
    pub is_symmetric: bool,
    /// It, or another way between nodes of one kind, often leads back: spouses, or parents and children.
    pub has_inverse: bool,
}

/// The nodes at one end of a [`Way`].
pub(crate) struct Side {
    pub kinds: Kinds,
    /// What they all are.
    pub noun: Option<String>,
    /// What most of them are.
    pub example: Option<String>,
    /// How many of them a node at the other end has, on average.
    pub fan: f64,
    /// It is the same node in every pair, so nobody would describe it.
    pub is_one: bool,
}

/// A [`Way`], by its place, as it is followed from what is known to what is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub way: usize,
    pub is_reversed: bool,
}

impl Link {
    pub(crate) fn flipped(self) -> Self {
        Self { is_reversed: !self.is_reversed, ..self }
    }
}

impl Way {
    pub(crate) fn loops(&self) -> bool {
        self.subjects.kinds.overlaps(&self.objects.kinds)
    }
}

/// A graph's ways, the weightiest first.
pub(crate) struct Ways(Vec<Way>);

impl std::ops::Deref for Ways {
    type Target = [Way];

    fn deref(&self) -> &[Way] {
        &self.0
    }
}

impl Ways {
    /// Whether the graph may have more.
    pub(crate) fn are_cut(&self) -> bool {
        self.len() == MOST_WAYS
    }

    /// Every way forward, and backward unless another way forward says the same.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        let both = (0..self.len()).flat_map(|way| [false, true].map(|is_reversed| Link { way, is_reversed }));
        both.filter(|link| {
            let way = &self[link.way];
            !link.is_reversed || way.hops[0].direction == Direction::Forward && !way.has_inverse
        })
    }

    pub(crate) fn hops(&self, link: Link) -> Vec<Hop> {
        let hops = &self[link.way].hops;
        if link.is_reversed { hops.iter().rev().map(Hop::reversed).collect() } else { hops.clone() }
    }

    pub(crate) fn follow(&self, link: Link, set: Expr) -> Expr {
        self.hops(link).iter().fold(set, |set, hop| hop.apply(set))
    }

    pub(crate) fn path(&self, link: Link) -> Path {
        let mut steps = self.hops(link).into_iter().map(|hop| hop.to_step());
        let first = steps.next().expect("a way has a hop");
        steps.fold(first.into(), Path::then)
    }

    /// The end that a link arrives at.
    pub(crate) fn end(&self, link: Link) -> &Side {
        if link.is_reversed { &self[link.way].subjects } else { &self[link.way].objects }
    }

    pub(crate) fn start(&self, link: Link) -> &Side {
        self.end(link.flipped())
    }

    /// The other ways that the same subjects have.
    pub(crate) fn rivals(&self, way: usize) -> impl Iterator<Item = usize> {
        (0..self.len())
            .filter(move |&other| other != way && self[other].subjects.kinds.overlaps(&self[way].subjects.kinds))
    }
}
