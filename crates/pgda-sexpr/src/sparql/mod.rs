//! Forms to SPARQL 1.1, and back.

mod algebra;
mod idiom;
mod print;
mod read;
mod select;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde::{Serialize, Serializer};
use spargebra::Query;
use spargebra::term::{NamedNode, Variable};

pub use print::sparql_string;

use crate::{Expr, FREEBASE, Name, SparqlError, Vocabulary, XSD};

/// Converts forms to SPARQL and back, for one graph. Make it once and keep it.
///
/// ```
/// use pgda_sexpr::{Expr, SparqlConverter};
///
/// let converter = SparqlConverter::for_base("http://example.org/");
/// let form: Expr = "(JOIN (R capital) peru)".parse()?;
///
/// let query = converter.to_sparql(&form)?.to_string();
/// assert_eq!(query, "PREFIX : <http://example.org/>\nSELECT DISTINCT ?x WHERE {\n  :peru :capital ?x .\n}");
/// assert_eq!(converter.to_form(&query)?.form, form);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct SparqlConverter {
    vocabulary: Vocabulary,
    base: Option<String>,
    prefixes: BTreeMap<String, String>,
    /// The direct subclasses of each class, if the hierarchy is listed.
    subclasses: Option<BTreeMap<String, Vec<String>>>,
    numeric: BTreeSet<String>,
}

impl SparqlConverter {
    /// A converter for forms whose names are IRIs, or have the prefix `rdf`, `rdfs`, `owl` or `xsd`.
    pub fn new(vocabulary: Vocabulary) -> Self {
        let prefixes = [
            ("rdf", "http://www.w3.org/1999/02/22-rdf-syntax-ns#"),
            ("rdfs", "http://www.w3.org/2000/01/rdf-schema#"),
            ("owl", "http://www.w3.org/2002/07/owl#"),
            ("xsd", XSD),
        ];
        let prefixes = prefixes.map(|(prefix, namespace)| (prefix.into(), namespace.into())).into();
        Self { vocabulary, base: None, prefixes, subclasses: None, numeric: BTreeSet::new() }
    }

    /// A converter with this base and the [preset](Vocabulary::for_namespace) that goes with it.
    pub fn for_base(base: &str) -> Self {
        Self::new(Vocabulary::for_namespace(base)).with_base(base)
    }

    /// Sets the namespace of bare names, in both directions. Queries call it `:`, or `ns:` if it is Freebase's.
    #[must_use]
    pub fn with_base(mut self, base: impl Into<String>) -> Self {
        let base = base.into();
        self.prefixes.entry(if base == FREEBASE { "ns" } else { "" }.into()).or_insert_with(|| base.clone());
        self.base = Some(base);
        self
    }

    /// Declares a prefix, for the names in forms and in queries.
    #[must_use]
    pub fn with_prefix(mut self, prefix: impl Into<String>, namespace: impl Into<String>) -> Self {
        self.prefixes.insert(prefix.into(), namespace.into());
        self
    }

    /// Lists the class hierarchy as `(subclass, superclass)` IRIs; there may be none. Queries then name
    /// the subclasses in `VALUES` or `IN`, and do not use `subClassOf*`, which Virtuoso 7.2 answers wrongly.
    #[must_use]
    pub fn with_hierarchy<S: Into<String>>(mut self, pairs: impl IntoIterator<Item = (S, S)>) -> Self {
        let subclasses = self.subclasses.get_or_insert_default();
        for (subclass, superclass) in pairs {
            subclasses.entry(superclass.into()).or_default().push(subclass.into());
        }
        self
    }

    /// Lists the IRIs of relations whose values **all** have a numeric datatype. Queries then compare and
    /// order those values directly, which is faster and far easier to read than the general test.
    #[must_use]
    pub fn with_numeric_relations<S: Into<String>>(mut self, relations: impl IntoIterator<Item = S>) -> Self {
        self.numeric.extend(relations.into_iter().map(Into::into));
        self
    }

    /// The query whose answers are the form's.
    pub fn to_sparql(&self, form: &Expr) -> Result<SparqlQuery, SparqlError> {
        self.to_sparql_excluding(form, [])
    }

    /// The query whose answers are the form's, less these entities.
    pub fn to_sparql_excluding<'a>(
        &self,
        form: &Expr,
        excluded: impl IntoIterator<Item = &'a Name>,
    ) -> Result<SparqlQuery, SparqlError> {
        let excluded = excluded.into_iter().map(|name| self.node(name)).collect::<Result<_, _>>()?;
        Ok(SparqlQuery { algebra: write::query(self, form, excluded)?, prefixes: self.prefixes.clone() })
    }

    /// The form that means what the query does, up to the [`Note`]s.
    ///
    /// It reads standard SPARQL 1.1 and the Virtuoso dialect of WebQSP and CWQ. Names under the base
    /// become bare, and the rest are IRIs.
    pub fn to_form(&self, query: &str) -> Result<Conversion, SparqlError> {
        read::form(self, query)
    }

    fn node(&self, name: &Name) -> Result<NamedNode, SparqlError> {
        let fault = |cause: String| SparqlError::Name { name: name.to_string(), cause };
        let namespace = match (name, name.prefix_and_local()) {
            (Name::Iri(iri), _) => return NamedNode::new(iri).map_err(|error| fault(error.to_string())),
            (_, Some((prefix, _))) => self.prefixes.get(prefix).ok_or("its prefix is not declared"),
            _ => self.base.as_ref().ok_or("it is bare, and no base is set"),
        };
        let namespace = namespace.map_err(|cause| fault(cause.into()))?;
        NamedNode::new(format!("{namespace}{}", name.local())).map_err(|error| fault(error.to_string()))
    }

    /// The class and all below it, or `None` if the hierarchy is not listed.
    fn family<'a>(&'a self, class: &'a str) -> Option<BTreeSet<&'a str>> {
        let subclasses = self.subclasses.as_ref()?;
        let (mut family, mut open) = (BTreeSet::new(), vec![class]);
        while let Some(class) = open.pop() {
            if family.insert(class) {
                open.extend(subclasses.get(class).into_iter().flatten().map(String::as_str));
            }
        }
        Some(family)
    }
}

/// A query, which prints as indented SPARQL with the prefixes that it uses.
///
/// It is an `ASK` for a form that is one, and otherwise a `SELECT DISTINCT` of [`variable`](Self::variable).
/// Print it through this type: spargebra's own printer writes text that some servers misread.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SparqlQuery {
    algebra: Query,
    prefixes: BTreeMap<String, String>,
}

impl SparqlQuery {
    /// `?x`, the one column.
    pub fn variable() -> Variable {
        Variable::new_unchecked("x")
    }

    /// The algebra.
    pub fn algebra(&self) -> &Query {
        &self.algebra
    }

    /// Whether the server replies yes or no, not with rows.
    pub fn is_ask(&self) -> bool {
        matches!(self.algebra, Query::Ask { .. })
    }
}

impl fmt::Display for SparqlQuery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&print::query(&self.algebra, &self.prefixes))
    }
}

/// A form made from a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Conversion {
    /// The form, arranged as the canonical form is, with its literals as the query wrote them.
    pub form: Expr,
    /// Each way in which its answers may differ from the query's, once and in order.
    pub notes: Vec<Note>,
}

/// A normalisation made in converting a query. It prints and serialises as a short sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Note {
    /// A `!=` between two variables, or against an entity that the form names, was dropped.
    Inequality,
    /// A filter on the language of a literal was dropped.
    Language,
    /// A cast was dropped, since forms compare numbers and dates by value.
    Cast,
    /// The class of a node other than the answer was dropped, as GrailQA's own forms do.
    InnerClass,
    /// `LIMIT` became a superlative, which keeps all ties.
    Ties,
    /// A `COUNT` of rows became a count of distinct members.
    DistinctCount,
    /// A superlative ranks an inner node, and no longer asks that the node lead on to an answer.
    SharedNode,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Inequality => "dropped a != filter",
            Self::Language => "dropped a language filter",
            Self::Cast => "dropped a cast",
            Self::InnerClass => "dropped the class of an inner node",
            Self::Ties => "read LIMIT as keeping all ties",
            Self::DistinctCount => "read COUNT as distinct",
            Self::SharedNode => "ranked a superlative's shared inner node on its own",
        })
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
