//! A graph behind a SPARQL 1.1 endpoint.

mod batch;
mod cache;
mod client;
mod http;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;
use std::sync::OnceLock;

use pgda_sexpr::{Expr, XSD, local_name};

use self::batch::{Question, Routes, pattern, written, written_iri};
use self::client::{Client, Select};
use crate::schema::DESCRIBING_RELATIONS;
use crate::{Conventions, Direction, Error, Graph, GraphSource, Hop, Options, Result, Sample, Term, sparql};

/// Up to this many triples, all IRIs are listed to find a bare name.
const LISTED_NAMES: u64 = 100_000;
/// Up to this many triples, the server is asked to list its relations.
const LISTED_RELATIONS: u64 = 20_000_000;
/// A listed relation's triples are counted up to here.
const COUNTED_TRIPLES: u64 = 1_000_001;
/// Beyond that, names are sought in the commonest namespaces of this many triples.
const NAMESPACE_TRIPLES: usize = 1000;
const MOST_NAMESPACES: usize = 16;
/// Virtuoso's default graph also holds its own configuration.
const SERVER_NAMESPACE: &str = "http://www.openlinksw.com/";
const ANY_TRIPLE: &str = "?s ?p ?o .";

/// A graph behind a SPARQL 1.1 endpoint.
///
/// Up to 8 requests run at once, on kept connections, and whole results are cached for ten minutes.
/// A result that the server cut short is paged to its end, or is an error.
///
/// Credentials come from `PGDA_SPARQL_TOKEN`, or `PGDA_SPARQL_USER` and `PGDA_SPARQL_PASSWORD`. They
/// are sent only to the host (with its port, if the URL has one) in `PGDA_SPARQL_HOST`.
pub struct Endpoint {
    url: String,
    client: Client,
    routes: Routes,
    namespaces: OnceLock<Vec<String>>,
    conventions: Conventions,
}

impl Endpoint {
    /// Connects, and finds out which of the well-known relations the graph has.
    pub fn connect(url: &str, options: &Options) -> Result<Self> {
        let client = Client::new(url, options)?;
        let mut endpoint = Self {
            url: url.to_owned(),
            client,
            routes: Routes::default(),
            namespaces: OnceLock::new(),
            conventions: Conventions::default(),
        };
        let has = |relation: &str| Ok(endpoint.count_triples(relation, 1)? > 0);
        endpoint.conventions = Conventions::detect(options, &BTreeMap::new(), std::iter::empty(), has)?;
        Ok(endpoint)
    }

    /// The matches of a pattern, counted no further than `most`.
    fn count(&self, pattern: &str, most: u64) -> Result<u64> {
        self.client.count(&Select::new(&[], format!("SELECT ?s ?o WHERE {{ {pattern} }}")).limit(most as usize))
    }

    fn count_triples(&self, relation: &str, most: u64) -> Result<u64> {
        written_iri(relation).map_or(Ok(0), |relation| self.count(&format!("?s {relation} ?o ."), most))
    }

    fn holds_at_most(&self, triples: u64) -> Result<bool> {
        Ok(self.count(ANY_TRIPLE, triples + 1)? <= triples)
    }

    /// Every IRI of a small graph.
    fn all_iris(&self) -> Result<Option<cache::Rows>> {
        let anywhere = "{ ?iri ?p ?o } UNION { ?s ?iri ?o } UNION { ?s ?p ?iri }";
        let filter = format!("FILTER(isIRI(?iri) && !STRSTARTS(STR(?iri), \"{SERVER_NAMESPACE}\"))");
        let select = Select::new(&["iri"], format!("SELECT DISTINCT ?iri WHERE {{ {anywhere} {filter} }}"));
        self.holds_at_most(LISTED_NAMES)?.then(|| self.client.select(&select)).transpose()
    }

    /// Where a large graph's bare names are sought.
    fn find_namespaces(&self) -> Result<Vec<String>> {
        let Conventions { options, label_relations, .. } = &self.conventions;
        let namespace = |iri: &str| iri[..iri.len() - local_name(iri).len()].to_owned();
        let mut given: BTreeSet<_> = options.base.iter().chain(options.prefixes.values()).cloned().collect();
        given.extend(options.relations.iter().map(|name| namespace(&self.conventions.expand(name))));
        if options.base.is_none() {
            let some = Select::new(
                &["s", "p", "o"],
                format!(
                    "SELECT DISTINCT ?s ?p ?o WHERE {{ {ANY_TRIPLE} FILTER(!STRSTARTS(STR(?s), \"{SERVER_NAMESPACE}\")) }}"
                ),
            );
            let (rows, mut uses) = (self.client.select(&some.limit(NAMESPACE_TRIPLES))?, BTreeMap::<_, usize>::new());
            let relations = match self.relations() {
                Err(Error::NeedsScan { .. }) => Vec::new(),
                relations => relations?,
            };
            let iris = rows.iter().flatten().filter_map(Term::as_iri).chain(relations.iter().map(|(iri, _)| &**iri));
            iris.chain(label_relations.iter().map(|iri| &**iri))
                .for_each(|iri| *uses.entry(namespace(iri)).or_default() += 1);
            let mut uses: Vec<_> = uses.into_iter().collect();
            uses.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            given.extend(uses.into_iter().take(MOST_NAMESPACES).map(|(namespace, _)| namespace));
        }
        Ok(given.into_iter().collect())
    }

    /// For each IRI, whether any triple holds it.
    fn holds(&self, iris: &[Term]) -> Result<Vec<bool>> {
        let mut held = vec![false; iris.len()];
        // Three plain questions, each about what is left, suit servers better than one with `||`.
        for triple in ["?node ?p ?o", "?s ?node ?o", "?s ?p ?node"] {
            let (places, rest): (Vec<_>, Vec<_>) =
                iris.iter().cloned().enumerate().filter(|&(place, _)| !held[place]).unzip();
            let question = Question {
                columns: &[],
                projection: "",
                pattern: format!("FILTER EXISTS {{ {triple} }}"),
                grouping: None,
            };
            for (place, rows) in places.into_iter().zip(self.ask(&rest, &question)?) {
                held[place] = !rows.is_empty();
            }
        }
        Ok(held)
    }

    fn ask(&self, nodes: &[Term], question: &Question) -> Result<Vec<Vec<Vec<Term>>>> {
        batch::ask(&self.client, &self.routes, nodes, question)
    }

    fn listed_relations(&self) -> Result<Vec<(String, u64)>> {
        let Conventions { options, vocabulary, label_relations, alias_relations, .. } = &self.conventions;
        let own = label_relations
            .iter()
            .chain(alias_relations)
            .chain(&vocabulary.subclass_relation)
            .chain([&vocabulary.type_relation]);
        let listed = options.relations.iter().map(|name| self.conventions.expand(name));
        let all = Sample::ALL.of(listed
            .chain(own.cloned())
            .chain(DESCRIBING_RELATIONS.concat().into_iter().map(String::from))
            .collect());
        let counts = self.client.each(&all, |relation| self.count_triples(relation, COUNTED_TRIPLES))?;
        Ok(all.into_iter().zip(counts).filter(|&(_, count)| count > 0).collect())
    }
}

/// How many rows are fetched to draw a sample from. Servers cannot draw one without reading all.
fn window(sample: Sample) -> usize {
    sample.limit.saturating_mul(4).clamp(256, sample.limit.max(4096))
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Endpoint").field("url", &self.client.connection.shown).finish()
    }
}

impl Graph for Endpoint {
    fn conventions(&self) -> &Conventions {
        &self.conventions
    }

    fn evaluate(&self, form: &Expr) -> Result<Vec<Term>> {
        let query = sparql::of_form(self, form, false)?;
        let text = query.to_string();
        if query.is_ask() {
            return Ok(vec![Term::boolean(self.client.ask(&text)?)]);
        }
        let prologue: String = text.split_inclusive('\n').take_while(|line| line.starts_with("PREFIX")).collect();
        let select = Select { query: text[prologue.len()..].to_owned(), prologue, columns: vec!["x"], limit: None };
        let rows = self.client.select(&select)?;
        let is_computed = matches!(form, Expr::Count(_) | Expr::Aggregate { .. });
        let answer = |row: &Vec<Term>| match row[0].as_str().parse() {
            Ok(number) if is_computed => Term::number(number),
            _ => row[0].clone(),
        };
        Ok(Sample::ALL.of(rows.iter().map(answer).collect()))
    }

    fn contains(&self, iri: &str) -> Result<bool> {
        Ok(self.holds(&[Term::iri(iri)])?[0])
    }

    fn iris_named(&self, locals: &[&str]) -> Result<Vec<Vec<String>>> {
        if locals.is_empty() {
            return Ok(Vec::new());
        }
        if let Some(all) = self.all_iris()? {
            let named = |&local: &&str| {
                let from = all[all.partition_point(|row| local_name(row[0].as_str()) < local)..].iter();
                from.map(|row| row[0].to_string()).take_while(|iri| local_name(iri) == local).collect()
            };
            return Ok(locals.iter().map(named).collect());
        }
        let namespaces = match self.namespaces.get() {
            Some(namespaces) => namespaces,
            None => self.find_namespaces().map(|found| self.namespaces.get_or_init(|| found))?,
        };
        let guesses =
            |local: &str| namespaces.iter().map(|namespace| format!("{namespace}{local}")).collect::<Vec<_>>();
        let all: Vec<_> = locals.iter().flat_map(|local| guesses(local)).map(Term::Iri).collect();
        let mut held = self.holds(&all)?.into_iter();
        let mut named = |local: &str| {
            guesses(local).into_iter().filter(|iri| held.next() == Some(true) && local_name(iri) == local).collect()
        };
        Ok(locals.iter().map(|local| named(local)).collect())
    }

    fn relations(&self) -> Result<Vec<(String, u64)>> {
        if !self.conventions.options.relations.is_empty() {
            return self.listed_relations();
        }
        if !self.holds_at_most(LISTED_RELATIONS)? {
            return Err(Error::NeedsScan { what: "relations", remedy: "give a file that lists them" });
        }
        let select = Select::new(
            &["p", "count"],
            format!("SELECT ?p (COUNT(*) AS ?count) WHERE {{ {ANY_TRIPLE} }} GROUP BY ?p"),
        );
        let rows = self.client.select(&select)?;
        let own = rows.iter().filter(|row| !row[0].as_str().starts_with(SERVER_NAMESPACE));
        Ok(Sample::ALL
            .of(own.map(|row| Ok((row[0].to_string(), self.client.number(row.get(1))?))).collect::<Result<_>>()?))
    }

    fn triples(&self, relation: &str, sample: Sample) -> Result<Vec<(Term, Term)>> {
        let Some(written) = written_iri(relation) else { return Ok(Vec::new()) };
        let select = Select::new(&["s", "o"], format!("SELECT DISTINCT ?s ?o WHERE {{ ?s {written} ?o }}"));
        let rows = self.client.select(&if sample == Sample::ALL { select } else { select.limit(window(sample)) })?;
        let own = rows.iter().filter(|row| !row[0].as_str().starts_with(SERVER_NAMESPACE));
        let triples = sample.of(own.map(|row| (row[0].clone(), row[1].clone())).collect());
        let [forward, backward] = [Hop::forward(relation), Hop::backward(relation)];
        for (subject, object) in &triples {
            self.routes.note(subject, &forward, object);
            self.routes.note(object, &backward, subject);
        }
        Ok(triples)
    }

    fn hops_of(&self, nodes: &[Term]) -> Result<Vec<Vec<(Hop, u64)>>> {
        let mut hops = vec![Vec::new(); nodes.len()];
        for direction in [Direction::Forward, Direction::Backward] {
            let (projection, pattern) =
                ("?p (COUNT(DISTINCT ?far) AS ?count)", pattern("?node", "?p", direction, "?far"));
            let question = Question { columns: &["p", "count"], projection, pattern, grouping: Some("?p") };
            for (hops, rows) in hops.iter_mut().zip(self.ask(&starts(nodes, direction), &question)?) {
                for row in rows {
                    hops.push((Hop { relation: row[0].to_string(), direction }, self.client.number(row.get(1))?));
                }
            }
        }
        Ok(hops.into_iter().map(|hops| Sample::ALL.of(hops)).collect())
    }

    fn neighbours_of(&self, nodes: &[Term], hop: &Hop, sample: Sample) -> Result<Vec<Vec<Term>>> {
        let Some(relation) = written_iri(&hop.relation) else { return Ok(vec![Vec::new(); nodes.len()]) };
        let (nodes, step) =
            (starts(nodes, hop.direction), |near: &str| pattern(near, &relation, hop.direction, "?far"));
        let question = Question { columns: &["far"], projection: "?far", pattern: step("?node"), grouping: None };
        let bounded = |node: &Term| match written(node) {
            Some(near) => {
                let select = Select::new(&["far"], format!("SELECT DISTINCT ?far WHERE {{ {} }}", step(&near)));
                Ok(self.client.select(&select.limit(window(sample)))?.to_vec())
            }
            None => Ok(self.ask(std::slice::from_ref(node), &question)?.remove(0)),
        };
        let rows =
            if sample == Sample::ALL { self.ask(&nodes, &question)? } else { self.client.each(&nodes, bounded)? };
        let neighbours = nodes.iter().zip(rows).map(|(node, rows)| {
            let neighbours = sample.of(rows.concat());
            neighbours.iter().for_each(|far| self.routes.note(node, hop, far));
            neighbours
        });
        Ok(neighbours.collect())
    }

    fn fingerprint(&self) -> Result<String> {
        let described = (&self.url, &self.conventions.options.graphs, self.relations()?);
        Ok(blake3::hash(format!("{described:?}").as_bytes()).to_hex()[..32].to_owned())
    }

    fn keep_in(&self, _: &Path) -> Result<GraphSource> {
        Ok(GraphSource { location: self.url.clone(), options: self.conventions.options.clone() })
    }

    fn is_remote(&self) -> bool {
        true
    }

    fn iris_like(&self, _: &str) -> Result<Vec<String>> {
        Ok(self.all_iris()?.iter().flat_map(|rows| rows.iter()).map(|row| row[0].to_string()).collect())
    }

    fn is_numeric(&self, relation: &str) -> Result<bool> {
        let Some(written) = written_iri(relation) else { return Ok(false) };
        if !(1..COUNTED_TRIPLES).contains(&self.count_triples(relation, COUNTED_TRIPLES)?) {
            return Ok(false);
        }
        let datatypes = sparql::EXACT_NUMBERS.map(|local| format!("DATATYPE(?o) != <{XSD}{local}>")).join(" && ");
        // `INF` and `NaN` are doubles but no numbers.
        let is_other = format!("!isNumeric(?o) || ({datatypes}) || CONTAINS(UCASE(STR(?o)), \"N\")");
        Ok(self.count(&format!("?s {written} ?o . FILTER({is_other})"), 1)? == 0)
    }
}

/// The nodes, with any that cannot start a hop in this direction replaced by one that nothing can
/// name. Some servers refuse a literal as a subject.
fn starts(nodes: &[Term], direction: Direction) -> Vec<Term> {
    let can_start = |node: &Term| direction == Direction::Backward || node.as_literal().is_none();
    nodes.iter().map(|node| if can_start(node) { node.clone() } else { Term::Blank(String::new()) }).collect()
}
