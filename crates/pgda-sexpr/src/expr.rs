//! The typed tree of a form, and the meaning of each operator.

use crate::{Literal, Name, Relation};

/// The deepest nesting of operators that any reader accepts. Published forms reach 6.
pub const MAX_DEPTH: usize = 64;

/// The most operators that any reader accepts in one form.
pub const MAX_OPERATORS: usize = 256;

/// A logical form. Every form denotes a finite set of RDF terms.
///
/// Whether an atom is an entity or a class follows from its place. It is an entity as the object of
/// `JOIN` or `CONS`, as a bound, and as the second operand of `EXCEPT`. The operands of `OR` take
/// the place of the `OR`. Anywhere else it is a class. `(ENTITY x)` and `(CLASS x)` override the place.
///
/// Terms are equal as RDF terms, with one exception. A [`Literal`] written in the form is a pattern
/// ([`Literal::matches`]) where it is the object of a `JOIN`, the second operand of an `EXCEPT`, or
/// an operand of an `AND` beside one that is not a literal; an `OR` in such a place hands this on
/// to its operands.
///
/// Whatever orders, compares or adds values reads them as [`Magnitude`](crate::Magnitude)s, and
/// passes over terms that have none.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Expr {
    /// The one node with this name.
    Entity(Name),
    /// The instances of this class and of its subclasses, by the [`Vocabulary`](crate::Vocabulary).
    Class(Name),
    /// This one value.
    Literal(Literal),
    /// `(JOIN r S)`: each x with a triple `x r s`, s in S. `(JOIN (R r) S)`: each x with `s r x`.
    Join(Relation, Box<Expr>),
    /// `(HAS r)`: each x with any triple `x r _`. `(HAS (R r))`: each x with any triple `_ r x`.
    Has(Relation),
    /// `(AND A B)`: the intersection. `(CONS A r c)` is read as `(AND A (JOIN r c))`.
    And(Box<Expr>, Box<Expr>),
    /// `(OR A B)`: the union.
    Or(Box<Expr>, Box<Expr>),
    /// `(EXCEPT A B)`: the members of A that are not in B.
    Except(Box<Expr>, Box<Expr>),
    /// `(gt path bound)`, `ge`, `lt`, `le`: each x such that **some** value at the end of the path
    /// passes against **some** member of the bound, by [`Magnitude::compare`](crate::Magnitude::compare).
    /// An empty bound gives the empty set.
    Compare {
        /// The test, with the value on its left and the bound on its right.
        op: Comparison,
        /// From x to its values.
        path: Path,
        /// A literal, or any form that gives values.
        bound: Box<Expr>,
    },
    /// `(ARGMAX S key)`, `(ARGMIN S key)`, with an optional `(TOP k)`, `(NTH n)` or `(RANKS a b)`.
    ///
    /// A member's key is its best value (the greatest under `ARGMAX`) in the total order of
    /// [`Magnitude`](crate::Magnitude). Members without a key are dropped and the rest are lined up,
    /// best first. The result is the members at the given places **and all that tie with one of them**.
    Superlative {
        /// Which end comes first.
        extreme: Extreme,
        /// The members to choose from.
        set: Box<Expr>,
        /// What they are ordered by.
        key: Key,
        /// The places to keep.
        ranks: Ranks,
    },
    /// `(TC S r t)`: the members of S whose period overlaps t.
    ///
    /// [`Vocabulary::period`](crate::Vocabulary::period) gives the start and end relations for r.
    /// A member stays if it has no start or some start is `le` t, and it has no end or some end is
    /// `ge` t. So undated members stay, and the graph need not have either relation.
    During {
        /// The members to test.
        set: Box<Expr>,
        /// The start or the end of the period, or a point in time.
        relation: Name,
        /// The year or date.
        time: Time,
    },
    /// `(COUNT S)`: one `xsd:integer`, the number of members, which may be 0.
    Count(Box<Expr>),
    /// `(SUM S path)`, `(AVG S path)`: one number, over the distinct pairs of a member and a value
    /// at the end of its path. Each value counts as its [`Magnitude::scalar`](crate::Magnitude::scalar).
    /// With no such pair the set is empty.
    Aggregate {
        /// Sum or mean.
        op: Aggregation,
        /// The members.
        set: Box<Expr>,
        /// From a member to its values.
        path: Path,
    },
    /// `(ASK S)`: one `xsd:boolean`, true if S has a member.
    Ask(Box<Expr>),
}

/// One or more relations, read from a member towards its value.
///
/// A plain `r` goes from subject to object and `(R r)` from object to subject. It is written `r`
/// or `(JOIN r path)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Path(pub(crate) Vec<Relation>);

impl Path {
    /// The path of these steps, or `None` if there are none.
    pub fn new(steps: Vec<Relation>) -> Option<Self> {
        (!steps.is_empty()).then_some(Self(steps))
    }

    /// The steps, starting at the member. Never empty.
    pub fn steps(&self) -> &[Relation] {
        &self.0
    }

    /// This path and one more step at the value's end.
    #[must_use]
    pub fn then(mut self, step: Relation) -> Self {
        self.0.push(step);
        self
    }
}

impl From<Relation> for Path {
    fn from(step: Relation) -> Self {
        Self(vec![step])
    }
}

/// What a superlative orders its members by.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Key {
    /// `path`: the values at its end.
    Value(Path),
    /// `(COUNT path)` or `(COUNT path among)`: the number of distinct terms at the end of the path.
    /// Every member has this key, since it may be 0.
    Count {
        /// From a member to what is counted.
        path: Path,
        /// If given, only members of this set are counted.
        among: Option<Box<Expr>>,
    },
    /// `SELF`: the member, which is itself a value.
    Itself,
}

/// The places that a superlative keeps, as SQL's `OFFSET` and `LIMIT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Ranks {
    /// How many of the best are passed over.
    pub skip: u32,
    /// How many are kept after those; at least 1.
    pub take: u32,
}

impl Ranks {
    /// The best alone: a plain `ARGMAX` or `ARGMIN`.
    pub const FIRST: Self = Self::top(1);

    /// The best `k`.
    pub const fn top(k: u32) -> Self {
        Self { skip: 0, take: k }
    }

    /// The `n`-th best, counting from 1.
    pub const fn nth(n: u32) -> Self {
        Self { skip: n.saturating_sub(1), take: 1 }
    }

    /// The places `first` to `last`, counting from 1, or `None` if there are none.
    pub fn between(first: u32, last: u32) -> Option<Self> {
        (1 <= first && first <= last).then(|| Self { skip: first - 1, take: last - first + 1 })
    }

    /// The first and the last place, counting from 1.
    pub fn places(self) -> (u32, u32) {
        (self.skip.saturating_add(1), self.skip.saturating_add(self.take))
    }
}

/// The end of an order that a superlative starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Extreme {
    /// `ARGMAX`
    Max,
    /// `ARGMIN`
    Min,
}

/// The test of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    /// `lt`
    Less,
    /// `le`
    LessOrEqual,
    /// `gt`
    Greater,
    /// `ge`
    GreaterOrEqual,
}

impl Comparison {
    /// Whether a value that stands in this order to the bound passes.
    pub fn holds(self, value_to_bound: std::cmp::Ordering) -> bool {
        match self {
            Self::Less => value_to_bound.is_lt(),
            Self::LessOrEqual => value_to_bound.is_le(),
            Self::Greater => value_to_bound.is_gt(),
            Self::GreaterOrEqual => value_to_bound.is_ge(),
        }
    }

    /// The same test with its two sides exchanged.
    #[must_use]
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
        }
    }
}

/// How values are combined into one number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Aggregation {
    /// `SUM`
    Sum,
    /// `AVG`
    Average,
}

/// The time of a `TC`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Time {
    /// `NOW`: the date that the [`Vocabulary`](crate::Vocabulary) gives.
    Now,
    /// A year or a date.
    At(Literal),
}

impl Expr {
    /// An entity.
    pub fn entity(name: impl Into<Name>) -> Self {
        Self::Entity(name.into())
    }

    /// The instances of a class.
    pub fn class(name: impl Into<Name>) -> Self {
        Self::Class(name.into())
    }

    /// `(JOIN relation set)`
    pub fn join(relation: Relation, set: Self) -> Self {
        Self::Join(relation, Box::new(set))
    }

    /// The objects that `relation` gives this set's members: `(JOIN (R relation) self)`.
    #[must_use]
    pub fn objects(self, relation: impl Into<Name>) -> Self {
        Self::join(Relation::reversed(relation), self)
    }

    /// The subjects whose `relation` is a member of this set: `(JOIN relation self)`.
    #[must_use]
    pub fn subjects(self, relation: impl Into<Name>) -> Self {
        Self::join(Relation::plain(relation), self)
    }

    /// `(AND self other)`
    #[must_use]
    pub fn and(self, other: Self) -> Self {
        Self::And(Box::new(self), Box::new(other))
    }

    /// `(OR self other)`
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        Self::Or(Box::new(self), Box::new(other))
    }

    /// `(EXCEPT self other)`
    #[must_use]
    pub fn except(self, other: Self) -> Self {
        Self::Except(Box::new(self), Box::new(other))
    }

    /// `(gt path bound)` and its like.
    pub fn compare(op: Comparison, path: impl Into<Path>, bound: impl Into<Self>) -> Self {
        Self::Compare { op, path: path.into(), bound: Box::new(bound.into()) }
    }

    /// A superlative over this set, with any key and places.
    #[must_use]
    pub fn ranked(self, extreme: Extreme, key: Key, ranks: Ranks) -> Self {
        Self::Superlative { extreme, set: Box::new(self), key, ranks }
    }

    /// `(ARGMAX self path)`
    #[must_use]
    pub fn argmax(self, path: impl Into<Path>) -> Self {
        self.ranked(Extreme::Max, Key::Value(path.into()), Ranks::FIRST)
    }

    /// `(ARGMIN self path)`
    #[must_use]
    pub fn argmin(self, path: impl Into<Path>) -> Self {
        self.ranked(Extreme::Min, Key::Value(path.into()), Ranks::FIRST)
    }

    /// `(TC self relation time)`
    #[must_use]
    pub fn during(self, relation: impl Into<Name>, time: Time) -> Self {
        Self::During { set: Box::new(self), relation: relation.into(), time }
    }

    /// `(COUNT self)`
    #[must_use]
    pub fn count(self) -> Self {
        Self::Count(Box::new(self))
    }

    /// `(SUM self path)` or `(AVG self path)`
    #[must_use]
    pub fn aggregate(self, op: Aggregation, path: impl Into<Path>) -> Self {
        Self::Aggregate { op, set: Box::new(self), path: path.into() }
    }

    /// `(ASK self)`
    #[must_use]
    pub fn ask(self) -> Self {
        Self::Ask(Box::new(self))
    }
}

impl From<Literal> for Expr {
    fn from(literal: Literal) -> Self {
        Self::Literal(literal)
    }
}
