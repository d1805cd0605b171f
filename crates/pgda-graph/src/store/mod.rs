//! The embedded store: one read-only, memory-mapped file.
//!
//! Terms are numbered in [dictionary order](key). Each node has a sorted list of the edges that leave
//! it and one of those that enter it, and each relation has a list of its distinct objects.

mod build;
mod index;
pub(crate) mod key;
mod session;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use pgda_sexpr::{Expr, Magnitude, XSD};
use serde::{Deserialize, Serialize};

pub use self::build::StoreBuilder;
use self::index::Index;
use self::key::Sort;
use self::session::Session;

use crate::file::{Container, Format};
use crate::read::RawTerm;
use crate::{
    Conventions, Direction, Error, Graph, GraphSource, Hop, Options, Progress, Result, Sample, Term, eval, names,
    sparql,
};

const FORMAT: Format = Format { magic: *b"\x89PGDAst\n", version: 1, name: "pgda store" };
/// How many names on each side of a mistyped one are weighed as suggestions.
const SUGGESTIONS: u32 = 2000;

#[derive(Serialize, Deserialize)]
struct Meta {
    triples: u64,
    iris: u32,
    blanks: u32,
    /// The low bits of an edge hold its far node, and the rest its relation.
    node_bits: u32,
    prefixes: BTreeMap<String, String>,
}

/// A graph in one read-only, memory-mapped file.
pub struct Store {
    index: Index,
    conventions: Conventions,
}

impl Store {
    /// Opens a store, or reads an RDF file or a table of triples into a temporary one.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &Options::default(), &|_, _| ())
    }

    /// As [`open`](Self::open), with options, reporting the bytes of an RDF file as they are read.
    pub fn open_with(path: impl AsRef<Path>, options: &Options, progress: Progress) -> Result<Self> {
        let path = path.as_ref();
        if FORMAT.is_at(path).map_err(Error::io(path))? || path.extension().is_some_and(|end| end == "store") {
            return Self::new(Container::open(path, FORMAT)?, options);
        }
        StoreBuilder::new([path]).options(options).progress(progress).temporary()
    }

    fn new((file, meta): (Container, Meta), options: &Options) -> Result<Self> {
        let index = Index::new(file, meta);
        let relations = (0..index.relation_count()).map(|relation| index.relation_iri(relation));
        let has = |iri: &str| Ok(index.relation(iri).is_some());
        let conventions = Conventions::detect(options, &index.meta.prefixes, relations, has);
        Ok(Self { conventions: index.file.checked(conventions)?, index })
    }

    /// The number of distinct triples.
    pub fn len(&self) -> u64 {
        self.index.meta.triples
    }

    /// Whether there are no triples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Checks the whole file now. Otherwise each part is checked when it is first read.
    pub fn verify(&self) -> Result<()> {
        self.index.file.verify()
    }

    /// Writes a checked copy, in one step. Only an earlier store is replaced.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        self.index.file.save(path.as_ref())
    }

    /// Runs `read`, and withholds its result if the file proved damaged.
    fn read<T>(&self, read: impl FnOnce(&Index) -> T) -> Result<T> {
        self.index.file.checked(Ok(read(&self.index)))
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store").field("path", &self.index.file.path()).field("triples", &self.len()).finish()
    }
}

impl Graph for Store {
    fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    fn evaluate(&self, form: &Expr) -> Result<Vec<Term>> {
        self.read(|index| eval::answers(&Session::new(index), &self.conventions, form))?
    }

    fn contains(&self, iri: &str) -> Result<bool> {
        self.read(|index| index.find(RawTerm::iri(iri.as_bytes())).is_some())
    }

    fn iris_named(&self, locals: &[&str]) -> Result<Vec<Vec<String>>> {
        self.read(|index| {
            let named = |local: &&str| index.with_head(Sort::Iri, local.as_bytes()).map(|id| index.iri(id)).collect();
            locals.iter().map(named).collect()
        })
    }

    fn relations(&self) -> Result<Vec<(String, u64)>> {
        self.read(|index| {
            let describe = |relation| (index.relation_iri(relation), index.triple_count(relation));
            let mut relations: Vec<_> = (0..index.relation_count()).map(describe).collect();
            relations.sort_unstable();
            relations
        })
    }

    fn triples(&self, relation: &str, sample: Sample) -> Result<Vec<(Term, Term)>> {
        self.read(|index| {
            let Some(relation) = index.relation(relation) else { return Vec::new() };
            let places = sample.places(index.triple_count(relation) as usize);
            let mut triples: Vec<_> = places.into_iter().map(|place| index.triple(relation, place)).collect();
            triples.sort_unstable();
            triples.into_iter().map(|(subject, object)| (index.term(subject), index.term(object))).collect()
        })
    }

    fn hops_of(&self, nodes: &[Term]) -> Result<Vec<Vec<(Hop, u64)>>> {
        self.read(|index| {
            let hops = |node: &Term| {
                let Some(id) = index.id(node) else { return Vec::new() };
                let mut hops = Vec::new();
                for direction in [Direction::Forward, Direction::Backward] {
                    hops.extend(index.edge_groups(id, direction).map(|(relation, edges)| {
                        (Hop { relation: index.relation_iri(relation), direction }, edges.len() as u64)
                    }));
                }
                hops.sort_unstable();
                hops
            };
            nodes.iter().map(hops).collect()
        })
    }

    fn neighbours_of(&self, nodes: &[Term], hop: &Hop, sample: Sample) -> Result<Vec<Vec<Term>>> {
        self.read(|index| {
            let Some(relation) = index.relation(&hop.relation) else { return vec![Vec::new(); nodes.len()] };
            let neighbours = |node: &Term| {
                let edges = index.edges(index.id(node)?, relation, hop.direction);
                let far = |place| index.term(index.far_node(hop.direction, edges.start + place));
                Some(sample.places(edges.len()).into_iter().map(far).collect())
            };
            nodes.iter().map(|node| neighbours(node).unwrap_or_default()).collect()
        })
    }

    fn fingerprint(&self) -> Result<String> {
        Ok(self.index.file.fingerprint().to_owned())
    }

    fn keep_in(&self, folder: &Path) -> Result<GraphSource> {
        let source = GraphSource::kept_store(&self.conventions.options);
        self.save(folder.join(&source.location))?;
        Ok(source)
    }

    fn entities(&self) -> Result<Vec<Term>> {
        self.read(|index| {
            let is_node = |&id: &u32| {
                [Direction::Forward, Direction::Backward].iter().any(|&way| !index.all_edges(id, way).is_empty())
            };
            index.ids_of(Sort::Iri).filter(is_node).map(|id| index.term(id)).collect()
        })
    }

    fn iris_like(&self, local: &str) -> Result<Vec<String>> {
        self.read(|index| {
            let (all, place) = (index.ids_of(Sort::Iri), index.first_from(Sort::Iri, local.as_bytes()));
            let near = place.saturating_sub(SUGGESTIONS)..all.end.min(place.saturating_add(SUGGESTIONS));
            near.map(|id| index.iri(id)).collect()
        })
    }

    fn is_numeric(&self, relation: &str) -> Result<bool> {
        self.read(|index| {
            let is_number = |id| {
                index.sort(id) == Sort::Literal
                    && index.tail(id).strip_prefix(XSD).is_some_and(|local| sparql::EXACT_NUMBERS.contains(&local))
                    && Magnitude::of(index.head(id)).is_some()
            };
            index.relation(relation).is_some_and(|relation| index.objects(relation).all(is_number))
        })
    }

    fn is_class(&self, iri: &str) -> Result<bool> {
        let has_instances = self.read(|index| {
            let (class, is_a) =
                (index.find(RawTerm::iri(iri.as_bytes()))?, index.relation(&self.vocabulary().type_relation)?);
            Some(!index.edges(class, is_a, Direction::Backward).is_empty())
        })?;
        Ok(has_instances == Some(true) || names::is_class(self, iri)?)
    }

    fn adjacent(&self, a: &Term, b: &Term) -> Result<bool> {
        self.read(|index| {
            let Some((a, b)) = index.id(a).zip(index.id(b)) else { return false };
            [Direction::Forward, Direction::Backward].into_iter().any(|direction| {
                index.edge_groups(a, direction).any(|(relation, _)| index.has_edge(a, relation, direction, b))
            })
        })
    }
}
