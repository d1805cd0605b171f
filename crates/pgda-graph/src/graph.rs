//! The one trait that every back end implements.

use std::path::Path;
use std::slice::from_ref;

use pgda_sexpr::{Expr, Name, Role, SparqlQuery, Vocabulary};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::{Conventions, GraphSource, Hop, Result, Term, labels, names, sparql};

/// Hears how much of a job is done, and how much there is. It may be called from any thread.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

/// At most so many things, chosen by a seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    /// The most that are wanted.
    pub limit: usize,
    /// The same seed picks the same things from the same graph.
    pub seed: u64,
}

impl Sample {
    /// Everything.
    pub const ALL: Self = Self::new(usize::MAX, 0);

    /// At most `limit` things.
    pub const fn new(limit: usize, seed: u64) -> Self {
        Self { limit, seed }
    }

    /// The chosen places among `count` things, in order.
    pub(crate) fn places(self, count: usize) -> Vec<usize> {
        if count <= self.limit {
            return (0..count).collect();
        }
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let mut places = rand::seq::index::sample(&mut random, count, self.limit).into_vec();
        places.sort_unstable();
        places
    }

    /// The chosen ones of `all`, sorted and distinct.
    pub(crate) fn of<T: Ord + Clone>(self, mut all: Vec<T>) -> Vec<T> {
        all.sort_unstable();
        all.dedup();
        if all.len() <= self.limit {
            return all;
        }
        self.places(all.len()).into_iter().map(|place| all[place].clone()).collect()
    }
}

/// A term as it is shown.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The bare name where that is unique, else the IRI; a literal's lexical form.
    pub id: String,
    /// The label; a literal's lexical form.
    pub label: String,
}

/// A read-only RDF graph that runs forms.
///
/// A back end writes the first few methods. Those take many nodes at a time, so that a server can
/// answer them in one request, and they take full IRIs. A node or relation that the graph lacks
/// simply has no edges; only names in forms are checked.
pub trait Graph: Send + Sync {
    /// How the graph names, labels and classifies its nodes.
    fn conventions(&self) -> &Conventions;

    /// The sorted answers of a form whose names are all IRIs. Names are not checked.
    fn evaluate(&self, form: &Expr) -> Result<Vec<Term>>;

    /// Whether any triple holds this IRI.
    fn contains(&self, iri: &str) -> Result<bool>;

    /// For each local name, the graph's IRIs that have it, sorted.
    fn iris_named(&self, locals: &[&str]) -> Result<Vec<Vec<String>>>;

    /// Every relation with its number of triples, sorted by IRI.
    fn relations(&self) -> Result<Vec<(String, u64)>>;

    /// A relation's triples as subject and object, sorted.
    fn triples(&self, relation: &str, sample: Sample) -> Result<Vec<(Term, Term)>>;

    /// For each node, the hops that it has, sorted, each with its number of edges.
    fn hops_of(&self, nodes: &[Term]) -> Result<Vec<Vec<(Hop, u64)>>>;

    /// For each node, the sorted nodes that a hop leads to.
    fn neighbours_of(&self, nodes: &[Term], hop: &Hop, sample: Sample) -> Result<Vec<Vec<Term>>>;

    /// A short text that changes when the triples do. For an endpoint it covers the address and the
    /// size of each relation, so it misses an edit that keeps all of those.
    fn fingerprint(&self) -> Result<String>;

    /// Puts into `folder` whatever is needed to open this graph again (a store's file; nothing for an
    /// endpoint), and describes it for [`GraphSource::open_in`].
    fn keep_in(&self, folder: &Path) -> Result<GraphSource>;

    /// Whether each call costs a request, so that large jobs should sample.
    fn is_remote(&self) -> bool {
        false
    }

    /// Every IRI that is a subject or an object, sorted.
    fn entities(&self) -> Result<Vec<Term>> {
        labels::entities_by_relation(self)
    }

    /// IRIs that a mistyped entity or class name might have meant.
    fn iris_like(&self, _local: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Whether every object of a relation is known to be a typed number, which makes its SPARQL plainer.
    fn is_numeric(&self, _relation: &str) -> Result<bool> {
        Ok(false)
    }

    /// Whether a node has instances or subclasses, or is declared to be a class.
    fn is_class(&self, iri: &str) -> Result<bool> {
        names::is_class(self, iri)
    }

    /// Whether a triple joins the two nodes, either way, by any relation.
    fn adjacent(&self, a: &Term, b: &Term) -> Result<bool> {
        let [of_a, of_b] = [self.hops(a)?, self.hops(b)?];
        for (hop, count) in of_a {
            let back = hop.reversed();
            let Some((_, count_back)) = of_b.iter().find(|(other, _)| *other == back) else { continue };
            let (from, hop, to) = if count <= *count_back { (a, hop, b) } else { (b, back, a) };
            if self.neighbours(from, &hop, Sample::ALL)?.contains(to) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The type relation and its like.
    fn vocabulary(&self) -> &Vocabulary {
        &self.conventions().vocabulary
    }

    /// The sorted answers of a form with bare, prefixed or full names.
    fn execute(&self, form: &Expr) -> Result<Vec<Term>> {
        self.evaluate(&self.resolve(form)?)
    }

    /// As [`execute`](Self::execute), less every entity that the form names.
    fn execute_excluding_topic(&self, form: &Expr) -> Result<Vec<Term>> {
        let form = self.resolve(form)?;
        let (mut answers, topics) = (self.evaluate(&form)?, form.names(Role::Entity));
        answers.retain(|answer| !topics.iter().any(|topic| answer.as_iri() == Some(topic.as_str())));
        Ok(answers)
    }

    /// The form with full IRIs. A name that fits several IRIs or none is an error, except that
    /// `TC`'s relation may be absent. A name in the place of a class that is no class stands for itself.
    fn resolve(&self, form: &Expr) -> Result<Expr> {
        names::resolve(self, form)
    }

    /// The SPARQL that an endpoint with this graph is sent for a form. It prints as indented text.
    fn sparql(&self, form: &Expr) -> Result<SparqlQuery> {
        sparql::of_form(self, &self.resolve(form)?, false)
    }

    /// The SPARQL for [`execute_excluding_topic`](Self::execute_excluding_topic).
    fn sparql_excluding_topic(&self, form: &Expr) -> Result<SparqlQuery> {
        sparql::of_form(self, &self.resolve(form)?, true)
    }

    /// The IRI that one name stands for.
    fn resolve_name(&self, role: Role, name: &Name) -> Result<String> {
        names::resolve_name(self, role, name)
    }

    /// The form with the shortest names that still resolve to the same IRIs.
    fn shorten(&self, form: &Expr) -> Result<Expr> {
        names::shorten(self, form)
    }

    /// How each term prints: its bare name where that is unique, else its IRI; a literal's lexical form.
    fn ids(&self, terms: &[Term]) -> Result<Vec<String>> {
        names::ids(self, terms)
    }

    /// Each term's label in the best language; without one, its decoded local name or lexical form.
    fn labels(&self, terms: &[Term]) -> Result<Vec<String>> {
        let names = labels::names_of(self, terms, &self.conventions().label_relations)?;
        let best = |(names, term): (Vec<String>, _)| names.into_iter().next().unwrap_or_else(|| labels::fallback(term));
        Ok(names.into_iter().zip(terms).map(best).collect())
    }

    /// One term's [label](Self::labels).
    fn label(&self, term: &Term) -> Result<String> {
        Ok(self.labels(from_ref(term))?.remove(0))
    }

    /// Each term's [id](Self::ids) and [label](Self::labels).
    fn describe(&self, terms: &[Term]) -> Result<Vec<Answer>> {
        let both = self.ids(terms)?.into_iter().zip(self.labels(terms)?);
        Ok(both.map(|(id, label)| Answer { id, label }).collect())
    }

    /// A node's other names, by the label and alias relations. [`Schema::aliases`](crate::Schema::aliases)
    /// adds the graph's own relations that hold names or codes.
    fn aliases(&self, node: &Term) -> Result<Vec<String>> {
        labels::aliases(self, node, [])
    }

    /// The IRIs of the classes that a node is stated to have.
    fn classes(&self, node: &Term) -> Result<Vec<String>> {
        let classes = self.neighbours(node, &Hop::forward(&self.vocabulary().type_relation), Sample::ALL)?;
        Ok(classes.iter().filter_map(Term::as_iri).map(String::from).collect())
    }

    /// The number of triples that hold a node as subject or object.
    fn degree(&self, node: &Term) -> Result<u64> {
        Ok(self.hops(node)?.iter().map(|(_, count)| count).sum())
    }

    /// One node's [hops](Self::hops_of).
    fn hops(&self, node: &Term) -> Result<Vec<(Hop, u64)>> {
        Ok(self.hops_of(from_ref(node))?.remove(0))
    }

    /// One node's [neighbours](Self::neighbours_of).
    fn neighbours(&self, node: &Term, hop: &Hop, sample: Sample) -> Result<Vec<Term>> {
        Ok(self.neighbours_of(from_ref(node), hop, sample)?.remove(0))
    }
}
