//! Names of entities, classes and relations.

use serde::{Deserialize, Serialize};

/// A name as a form writes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Name {
    /// `<http://example.org/peru>`, held without the angle brackets.
    Iri(String),
    /// `ex:peru`, held with its prefix and colon.
    Prefixed(String),
    /// `peru`: a local name, or a name that a model spelled. It may hold any text; where that is
    /// not one plain word, the form writes it between bars: `|new york|`.
    Bare(String),
}

impl Name {
    /// A full IRI.
    pub fn iri(iri: impl Into<String>) -> Self {
        Self::Iri(iri.into())
    }

    /// A bare name.
    pub fn bare(text: impl Into<String>) -> Self {
        Self::Bare(text.into())
    }

    /// The name for an identifier as records hold it: an IRI if it has a colon, else a bare name.
    pub fn from_id(id: &str) -> Self {
        if id.contains(':') { Self::iri(id) } else { Self::bare(id) }
    }

    /// The name's text, without brackets or bars.
    pub fn as_str(&self) -> &str {
        let (Self::Iri(text) | Self::Prefixed(text) | Self::Bare(text)) = self;
        text
    }

    /// The prefix and the local part of a prefixed name.
    pub fn prefix_and_local(&self) -> Option<(&str, &str)> {
        match self {
            Self::Prefixed(text) => text.split_once(':'),
            _ => None,
        }
    }

    /// The name without its namespace or prefix.
    pub fn local(&self) -> &str {
        match self {
            Self::Iri(iri) => local_name(iri),
            Self::Prefixed(text) => text.split_once(':').map_or(text, |(_, local)| local),
            Self::Bare(text) => text,
        }
    }
}

/// Makes a bare name. To read `<iri>` or `prefix:local`, use [`str::parse`].
impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::bare(text)
    }
}

/// What follows the last `#` or `/` of an IRI (or its last `:`, if it has neither), or the whole
/// IRI if nothing does.
pub fn local_name(iri: &str) -> &str {
    match iri.rfind(['#', '/']).or_else(|| iri.rfind(':')) {
        Some(at) if at + 1 < iri.len() => &iri[at + 1..],
        _ => iri,
    }
}

/// What a name stands for in a form.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// One node.
    Entity,
    /// The instances of a class.
    Class,
    /// A predicate.
    Relation,
}

impl std::fmt::Display for Role {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Entity => "entity",
            Self::Class => "class",
            Self::Relation => "relation",
        })
    }
}

/// A predicate as it is, `r`, or reversed, `(R r)`.
///
/// It links a member x to another term y: `x r y` if plain, `y r x` if reversed. In `(JOIN r S)`,
/// y is in S; in a [`Path`](crate::Path), y is the next node.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Relation {
    /// The predicate.
    pub name: Name,
    /// Whether it is written `(R name)`.
    pub reversed: bool,
}

impl Relation {
    /// `name`
    pub fn plain(name: impl Into<Name>) -> Self {
        Self { name: name.into(), reversed: false }
    }

    /// `(R name)`
    pub fn reversed(name: impl Into<Name>) -> Self {
        Self { name: name.into(), reversed: true }
    }

    /// The same predicate the other way round.
    #[must_use]
    pub fn inverse(self) -> Self {
        Self { reversed: !self.reversed, ..self }
    }
}
