//! Runs forms on any graph of the sophia toolkit, with the store's evaluator.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use pgda_sexpr::{Expr, LiteralKind, local_name};
use sophia_api::graph::Graph as Triples;
use sophia_api::term::matcher::TermMatcher;
use sophia_api::term::{BnodeId, IriRef, LanguageTag, SimpleTerm, Term as SophiaTerm};
use sophia_api::triple::Triple;

use crate::eval::{self, Id, Source, Step};
use crate::{Conventions, Direction, Error, Graph, GraphSource, Hop, Options, Result, Sample, StoreBuilder, Term};

/// A [sophia](sophia_api) graph that runs forms where it lies, through its own indexes.
pub struct SophiaGraph<G> {
    graph: G,
    conventions: Conventions,
    relations: BTreeMap<String, u64>,
    iris_by_local_name: HashMap<String, BTreeSet<String>>,
}

impl<G: Triples + Send + Sync> SophiaGraph<G> {
    /// Wraps a graph, or a reference to one. It is read once, to learn its names.
    pub fn new(graph: G, options: &Options) -> Result<Self> {
        let mut wrapped = Self {
            graph,
            conventions: Conventions::default(),
            relations: BTreeMap::new(),
            iris_by_local_name: HashMap::new(),
        };
        for triple in wrapped.graph.triples() {
            let triple = from_triple(triple)?;
            *wrapped.relations.entry(triple[1].to_string()).or_default() += 1;
            for iri in triple.iter().filter_map(Term::as_iri) {
                wrapped.iris_by_local_name.entry(local_name(iri).to_owned()).or_default().insert(iri.to_owned());
            }
        }
        let relations = &wrapped.relations;
        let has = |iri: &str| Ok(relations.contains_key(iri));
        wrapped.conventions = Conventions::detect(options, &BTreeMap::new(), relations.keys().cloned(), has)?;
        Ok(wrapped)
    }

    /// The sorted, distinct triples with these terms.
    fn matching(&self, pattern: [Option<&Term>; 3]) -> Result<Vec<[Term; 3]>> {
        let [subject, relation, object] = pattern.map(|term| Wanted(term.map(to_sophia)));
        let triples = self.graph.triples_matching(subject, relation, object).map(from_triple);
        Ok(Sample::ALL.of(triples.collect::<Result<_>>()?))
    }

    /// The relation and the far node of each edge of a node.
    fn edges(&self, node: &Term, relation: Option<&Term>, direction: Direction) -> Result<Vec<(Term, Term)>> {
        Ok(match direction {
            Direction::Forward => {
                self.matching([Some(node), relation, None])?.into_iter().map(|[_, r, far]| (r, far)).collect()
            }
            Direction::Backward => {
                self.matching([None, relation, Some(node)])?.into_iter().map(|[far, r, _]| (r, far)).collect()
            }
        })
    }
}

impl<G: Triples + Send + Sync> Graph for SophiaGraph<G> {
    fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    fn evaluate(&self, form: &Expr) -> Result<Vec<Term>> {
        let session =
            Session { graph: self, terms: RefCell::default(), ids: RefCell::default(), failure: RefCell::default() };
        let answers = eval::answers(&session, &self.conventions, form);
        session.failure.into_inner().map_or(answers, Err)
    }

    fn contains(&self, iri: &str) -> Result<bool> {
        Ok(self.iris_by_local_name.get(local_name(iri)).is_some_and(|iris| iris.contains(iri)))
    }

    fn iris_named(&self, locals: &[&str]) -> Result<Vec<Vec<String>>> {
        Ok(locals
            .iter()
            .map(|&local| self.iris_by_local_name.get(local).into_iter().flatten().cloned().collect())
            .collect())
    }

    fn relations(&self) -> Result<Vec<(String, u64)>> {
        Ok(self.relations.clone().into_iter().collect())
    }

    fn triples(&self, relation: &str, sample: Sample) -> Result<Vec<(Term, Term)>> {
        let triples = self.matching([None, Some(&Term::iri(relation)), None])?;
        Ok(sample.of(triples.into_iter().map(|[subject, _, object]| (subject, object)).collect()))
    }

    fn hops_of(&self, nodes: &[Term]) -> Result<Vec<Vec<(Hop, u64)>>> {
        let hops = |node| {
            let mut counts: BTreeMap<Hop, u64> = BTreeMap::new();
            for direction in [Direction::Forward, Direction::Backward] {
                for (relation, _) in self.edges(node, None, direction)? {
                    *counts.entry(Hop { relation: relation.to_string(), direction }).or_default() += 1;
                }
            }
            Ok(counts.into_iter().collect())
        };
        nodes.iter().map(hops).collect()
    }

    fn neighbours_of(&self, nodes: &[Term], hop: &Hop, sample: Sample) -> Result<Vec<Vec<Term>>> {
        let relation = Term::iri(&hop.relation);
        let far = |node| {
            Ok(sample.of(self.edges(node, Some(&relation), hop.direction)?.into_iter().map(|(_, far)| far).collect()))
        };
        nodes.iter().map(far).collect()
    }

    fn fingerprint(&self) -> Result<String> {
        // A sum does not depend on the order of the triples.
        let mut sum = 0u128;
        for triple in self.graph.triples() {
            let mut hasher = blake3::Hasher::new();
            for term in from_triple(triple)? {
                term.with_raw(|raw| {
                    hasher.update(raw.text).update(&[0xff, raw.sort as u8]).update(raw.tail).update(&[0xff]);
                });
            }
            sum = sum.wrapping_add(u128::from_le_bytes(hasher.finalize().as_bytes().as_chunks().0[0]));
        }
        Ok(format!("{sum:032x}"))
    }

    fn keep_in(&self, folder: &Path) -> Result<GraphSource> {
        let source = GraphSource::kept_store(&self.conventions.options);
        let triples = self.graph.triples().map(from_triple);
        StoreBuilder::write_triples(triples, &folder.join(&source.location))?;
        Ok(source)
    }

    fn iris_like(&self, _: &str) -> Result<Vec<String>> {
        Ok(Sample::ALL.of(self.iris_by_local_name.values().flatten().cloned().collect()))
    }
}

/// One term, or any.
struct Wanted<'a>(Option<SimpleTerm<'a>>);

impl<'a> TermMatcher for Wanted<'a> {
    type Term = SimpleTerm<'a>;

    fn matches<T: SophiaTerm + ?Sized>(&self, term: &T) -> bool {
        self.0.as_ref().is_none_or(|wanted| SophiaTerm::eq(wanted, term.borrow_term()))
    }

    fn constant(&self) -> Option<&Self::Term> {
        self.0.as_ref()
    }
}

fn to_sophia(term: &Term) -> SimpleTerm<'_> {
    // sophia cannot hold a malformed term, so an IRI that no graph has stands for one.
    let iri =
        |iri: String| IriRef::new(iri.into()).unwrap_or_else(|_| IriRef::new_unchecked("urn:pgda:malformed".into()));
    let nothing = || SimpleTerm::Iri(iri(" ".into()));
    match term {
        Term::Iri(text) => SimpleTerm::Iri(iri(text.clone())),
        Term::Blank(label) => BnodeId::new(label.as_str().into()).map_or_else(|_| nothing(), SimpleTerm::BlankNode),
        Term::Literal(literal) => match (&literal.kind, literal.text.as_str().into()) {
            (LiteralKind::Tagged(tag), text) => LanguageTag::new(tag.as_str().into())
                .map_or_else(|_| nothing(), |tag| SimpleTerm::LiteralLanguage(text, tag, None)),
            (_, text) => SimpleTerm::LiteralDatatype(text, iri(literal.datatype())),
        },
    }
}

fn from_triple(triple: Result<impl Triple, impl std::error::Error>) -> Result<[Term; 3]> {
    let triple = triple.map_err(|error| Error::Backend(error.to_string()))?;
    let convert = |term: SimpleTerm| match term {
        SimpleTerm::Iri(iri) => Ok(Term::iri(iri.as_str())),
        SimpleTerm::BlankNode(label) => Ok(Term::Blank(label.as_str().to_owned())),
        SimpleTerm::LiteralDatatype(text, datatype) => Ok(Term::literal(&text, None, datatype.as_str())),
        SimpleTerm::LiteralLanguage(text, tag, _) => Ok(Term::literal(&text, Some(tag.as_str()), "")),
        _ => Err(Error::Backend("forms cannot speak of triple terms or variables".into())),
    };
    Ok([convert(triple.s().as_simple())?, convert(triple.p().as_simple())?, convert(triple.o().as_simple())?])
}

/// Numbers the terms that one evaluation meets, and holds its first failure until it ends.
struct Session<'a, G> {
    graph: &'a SophiaGraph<G>,
    terms: RefCell<Vec<Term>>,
    ids: RefCell<HashMap<Term, Id>>,
    failure: RefCell<Option<Error>>,
}

impl<G: Triples + Send + Sync> Session<'_, G> {
    fn term(&self, id: Id) -> Term {
        self.terms.borrow()[id as usize].clone()
    }

    /// The ids in one position of the triples that have these ids in the others.
    fn column(&self, pattern: [Option<Id>; 3], position: usize) -> Vec<Id> {
        let terms = pattern.map(|id| id.map(|id| self.term(id)));
        let triples = self.graph.matching(terms.each_ref().map(Option::as_ref)).unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(error);
            Vec::new()
        });
        Sample::ALL.of(triples.iter().map(|triple| self.id(&triple[position])).collect())
    }

    fn along(&self, node: Id, Step { relation, direction }: Step, far: Option<Id>) -> Vec<Id> {
        match direction {
            Direction::Forward => self.column([Some(node), Some(relation), far], 2),
            Direction::Backward => self.column([far, Some(relation), Some(node)], 0),
        }
    }
}

impl<G: Triples + Send + Sync> Source for Session<'_, G> {
    fn id(&self, term: &Term) -> Id {
        *self.ids.borrow_mut().entry(term.clone()).or_insert_with(|| {
            let mut terms = self.terms.borrow_mut();
            terms.push(term.clone());
            terms.len() as Id - 1
        })
    }

    fn relation(&self, iri: &str) -> Option<Id> {
        self.graph.relations.contains_key(iri).then(|| self.iri_id(iri))
    }

    fn terms(&self, ids: &[Id]) -> Vec<Term> {
        Sample::ALL.of(ids.iter().map(|&id| self.term(id)).collect())
    }

    fn with_text<T>(&self, id: Id, read: impl FnOnce(&str) -> T) -> Option<T> {
        self.terms.borrow()[id as usize].as_literal().map(|literal| read(&literal.text))
    }

    fn literals_spelled(&self, _: &str) -> Option<Vec<Id>> {
        None
    }

    fn follow(&self, node: Id, step: Step, out: &mut Vec<Id>) {
        out.extend(self.along(node, step, None));
    }

    fn links(&self, node: Id, step: Step, far: Id) -> bool {
        !self.along(node, step, Some(far)).is_empty()
    }

    fn objects(&self, relation: Id) -> Vec<Id> {
        self.column([None, Some(relation), None], 2)
    }

    fn fan_out(&self, _: Id, step: Step) -> u64 {
        self.size(step).1
    }

    /// Only a relation's size is known, so a node is taken to have the square root of that.
    fn size(&self, step: Step) -> (u64, u64) {
        let triples = self.graph.relations.get(self.term(step.relation).as_str()).copied().unwrap_or(0);
        (triples, triples.isqrt())
    }
}
