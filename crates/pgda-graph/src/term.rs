//! Nodes, and the hops between them.

use std::cmp::Ordering;
use std::fmt;

use pgda_sexpr::{Expr, Literal, Name, Relation, XSD, local_name};
use serde::{Deserialize, Serialize};

/// A node of a graph. IRIs sort first, by local name; then blank nodes; then literals, by their text.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A full IRI.
    Iri(String),
    /// A blank node, with the label that its graph gives it.
    Blank(String),
    /// A value. From a graph it is never [bare](pgda_sexpr::LiteralKind::Bare), and its tag is in lower case.
    Literal(Literal),
}

impl Term {
    /// The node with this IRI.
    pub fn iri(iri: impl Into<String>) -> Self {
        Self::Iri(iri.into())
    }

    /// A literal from RDF's parts. `xsd:string` is the same as no datatype.
    pub(crate) fn literal(text: &str, language: Option<&str>, datatype: &str) -> Self {
        Self::Literal(match language {
            Some(tag) => Literal::tagged(text, tag.to_ascii_lowercase()),
            None if datatype.is_empty() || datatype.strip_prefix(XSD) == Some("string") => Literal::string(text),
            None => Literal::typed(text, datatype),
        })
    }

    /// The result of arithmetic, rounded to the 15 digits that do not depend on the order of adding.
    pub(crate) fn number(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 1e15 {
            return Self::Literal(Literal::typed((value as i64).to_string(), [XSD, "integer"].concat()));
        }
        let rounded: f64 = format!("{value:.14e}").parse().unwrap_or(value);
        let datatype = if rounded.fract() == 0.0 { "integer" } else { "decimal" };
        Self::literal(&(rounded + 0.0).to_string(), None, &format!("{XSD}{datatype}"))
    }

    pub(crate) fn boolean(value: bool) -> Self {
        Self::literal(&value.to_string(), None, &format!("{XSD}boolean"))
    }

    /// The IRI, if this is one.
    pub fn as_iri(&self) -> Option<&str> {
        match self {
            Self::Iri(iri) => Some(iri),
            _ => None,
        }
    }

    /// The literal, if this is one.
    pub fn as_literal(&self) -> Option<&Literal> {
        match self {
            Self::Literal(literal) => Some(literal),
            _ => None,
        }
    }

    /// The IRI, the blank node's label or the lexical form.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Iri(text) | Self::Blank(text) | Self::Literal(Literal { text, .. }) => text,
        }
    }

    /// The form that denotes this node. A blank node has none.
    pub fn to_expr(&self) -> Option<Expr> {
        match self {
            Self::Iri(iri) => Some(Expr::Entity(Name::iri(iri))),
            Self::Blank(_) => None,
            Self::Literal(literal) => Some(Expr::Literal(literal.clone())),
        }
    }
}

impl Ord for Term {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Iri(a), Self::Iri(b)) => local_name(a).cmp(local_name(b)).then_with(|| a.cmp(b)),
            (Self::Blank(a), Self::Blank(b)) => a.cmp(b),
            (Self::Literal(a), Self::Literal(b)) => a.cmp(b),
            (Self::Iri(_), _) | (_, Self::Literal(_)) => Ordering::Less,
            _ => Ordering::Greater,
        }
    }
}

impl PartialOrd for Term {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The full IRI, `_:label`, or the lexical form. [`Graph::ids`](crate::Graph::ids) is shorter.
impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Blank(label) => write!(f, "_:{label}"),
            other => f.write_str(other.as_str()),
        }
    }
}

/// The way along a triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// From subject to object.
    Forward,
    /// From object to subject.
    Backward,
}

impl Direction {
    /// The other way.
    #[must_use]
    pub fn reversed(self) -> Self {
        match self {
            Self::Forward => Self::Backward,
            Self::Backward => Self::Forward,
        }
    }

    /// The way from a member to its value along a relation of a form.
    pub(crate) fn of_step(step: &Relation) -> Self {
        if step.reversed { Self::Backward } else { Self::Forward }
    }
}

/// A relation, and the way that it is followed.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hop {
    /// The relation's IRI.
    pub relation: String,
    /// Forward leaves a subject; backward leaves an object.
    pub direction: Direction,
}

impl Hop {
    /// From subjects to objects: what `(JOIN (R relation) S)` does to S.
    pub fn forward(relation: impl Into<String>) -> Self {
        Self { relation: relation.into(), direction: Direction::Forward }
    }

    /// From objects to subjects: what `(JOIN relation S)` does to S.
    pub fn backward(relation: impl Into<String>) -> Self {
        Self { relation: relation.into(), direction: Direction::Backward }
    }

    /// The hop that `(JOIN relation S)` takes from S. The relation must be resolved.
    pub fn of_join(relation: &Relation) -> Self {
        Self::of_step(relation).reversed()
    }

    /// The hop that one step of a [`Path`](pgda_sexpr::Path) takes. The relation must be resolved.
    pub fn of_step(step: &Relation) -> Self {
        Self { relation: step.name.as_str().to_owned(), direction: Direction::of_step(step) }
    }

    /// The way back.
    #[must_use]
    pub fn reversed(&self) -> Self {
        Self { relation: self.relation.clone(), direction: self.direction.reversed() }
    }

    /// The form for where this hop leads from `set`.
    pub fn apply(&self, set: Expr) -> Expr {
        Expr::join(self.to_step().inverse(), set)
    }

    /// This hop as a step of a [`Path`](pgda_sexpr::Path).
    pub fn to_step(&self) -> Relation {
        Relation { name: Name::iri(&self.relation), reversed: self.direction == Direction::Backward }
    }
}
