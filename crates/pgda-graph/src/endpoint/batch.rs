//! Asks an endpoint the same thing about many nodes at once.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Mutex, MutexGuard, PoisonError};

use oxrdf::NamedNodeRef;
use pgda_sexpr::{Literal, LiteralKind, sparql_string};

use super::client::{Client, Select};
use crate::{Direction, Hop, Result, Term};

const NODES_PER_REQUEST: usize = 200;
/// Labels this long are the server's own. Shorter ones (`b0`) are made anew for each reply.
const LASTING_LABEL: usize = 16;
const MOST_ROUTES: usize = 1 << 20;

/// A term as SPARQL writes it, if it can.
pub(super) fn written(term: &Term) -> Option<String> {
    match term {
        Term::Iri(iri) => written_iri(iri),
        // Virtuoso takes its own labels as IRIs.
        Term::Blank(label) => label.starts_with("nodeID://").then(|| written_iri(label)).flatten(),
        Term::Literal(literal @ Literal { text, kind }) => {
            let mark = match kind {
                LiteralKind::String => String::new(),
                LiteralKind::Tagged(tag) => {
                    format!("@{}", oxrdf::Literal::new_language_tagged_literal("", tag).ok()?.language()?)
                }
                _ => format!("^^{}", written_iri(&literal.datatype())?),
            };
            Some(sparql_string(text) + &mark)
        }
    }
}

pub(super) fn written_iri(iri: &str) -> Option<String> {
    NamedNodeRef::new(iri).ok().map(|iri| iri.to_string())
}

/// The triple pattern for a hop from `near` to `far`.
pub(super) fn pattern(near: &str, relation: &str, direction: Direction, far: &str) -> String {
    match direction {
        Direction::Forward => format!("{near} {relation} {far} ."),
        Direction::Backward => format!("{far} {relation} {near} ."),
    }
}

/// What is asked about each node, which the pattern calls `?node`.
pub(super) struct Question {
    pub columns: &'static [&'static str],
    pub projection: &'static str,
    pub pattern: String,
    /// What to group by beside the node, if the projection aggregates.
    pub grouping: Option<&'static str>,
}

impl Question {
    fn select(&self, key: &'static str, binding: &str) -> Select {
        let Self { columns, projection, pattern, grouping } = self;
        let query = match grouping {
            Some(by) => format!("SELECT ?{key} {projection} WHERE {{ {binding} {pattern} }} GROUP BY ?{key} {by}"),
            None => format!("SELECT DISTINCT ?{key} {projection} WHERE {{ {binding} {pattern} }}"),
        };
        Select::new(&[&[key], *columns].concat(), query)
    }
}

/// How each blank node was reached: SPARQL cannot name one, but can take the same hop again.
#[derive(Default)]
pub(super) struct Routes(Mutex<HashMap<String, (Term, Hop)>>);

impl Routes {
    fn lock(&self) -> MutexGuard<'_, HashMap<String, (Term, Hop)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn note(&self, from: &Term, hop: &Hop, to: &Term) {
        let Term::Blank(label) = to else { return };
        if label.len() >= LASTING_LABEL && written(to).is_none() {
            let mut routes = self.lock();
            if routes.len() == MOST_ROUTES {
                routes.clear();
            }
            if from.as_iri().is_some() || !routes.contains_key(label) {
                routes.insert(label.clone(), (from.clone(), hop.clone()));
            }
        }
    }

    /// Patterns that between them bind `?node` to each of these blank nodes, and to some others.
    fn bindings<'a>(&self, nodes: impl Iterator<Item = &'a Term>) -> Vec<String> {
        let routes = self.lock();
        let mut starts: BTreeMap<&Hop, BTreeSet<Option<String>>> = BTreeMap::new();
        for (from, hop) in nodes.filter_map(|node| routes.get(node.as_str())) {
            starts.entry(hop).or_default().insert(from.as_iri().and_then(written_iri));
        }
        let mut bindings = Vec::new();
        for (hop, starts) in starts {
            let Some(relation) = written_iri(&hop.relation) else { continue };
            let step = pattern("?from", &relation, hop.direction, "?node");
            let binding =
                |values| format!("{{ SELECT DISTINCT ?node WHERE {{ {values}{step} FILTER(isBlank(?node)) }} }}");
            match starts.into_iter().collect::<Option<Vec<_>>>() {
                Some(starts) => bindings.extend(
                    starts
                        .chunks(NODES_PER_REQUEST)
                        .map(|starts| binding(format!("VALUES ?from {{ {} }} ", starts.join(" ")))),
                ),
                None => bindings.push(binding(String::new())),
            }
        }
        bindings
    }
}

/// For each node, the rows that answer the question.
pub(super) fn ask(
    client: &Client,
    routes: &Routes,
    nodes: &[Term],
    question: &Question,
) -> Result<Vec<Vec<Vec<Term>>>> {
    let (mut iris, mut blanks, mut selects) = (BTreeSet::new(), Vec::new(), Vec::new());
    for node in nodes.iter().collect::<BTreeSet<_>>() {
        match (node, written(node)) {
            // A server may respell a literal, so each has a request of its own.
            (Term::Literal(_), Some(text)) => {
                let pattern = question.pattern.replace("?node", &text);
                selects.push((Some(node), Question { pattern, ..*question }.select("key", "VALUES ?key { 0 }")));
            }
            (_, Some(text)) => drop(iris.insert(text)),
            (_, None) => blanks.push(node),
        }
    }
    let iris: Vec<_> = iris.into_iter().collect();
    // Virtuoso turns a list of one into a comparison, which no blank node passes, so the first comes twice.
    let listed =
        iris.chunks(NODES_PER_REQUEST).map(|iris| format!("VALUES ?node {{ {} {} }}", iris[0], iris.join(" ")));
    selects.extend(
        listed.chain(routes.bindings(blanks.into_iter())).map(|binding| (None, question.select("node", &binding))),
    );

    let replies = client.each(&selects, |(_, select)| client.select(select))?;
    let mut found: HashMap<&str, BTreeSet<&[Term]>> = HashMap::new();
    let mut of_literals: HashMap<&Term, BTreeSet<&[Term]>> = HashMap::new();
    for ((literal, _), rows) in selects.iter().zip(&replies) {
        for row in rows.iter() {
            match literal {
                Some(literal) => of_literals.entry(literal).or_default().insert(&row[1..]),
                None => found.entry(row[0].as_str()).or_default().insert(&row[1..]),
            };
        }
    }
    let rows_of =
        |node: &Term| if node.as_literal().is_some() { of_literals.get(node) } else { found.get(node.as_str()) };
    Ok(nodes.iter().map(|node| rows_of(node).into_iter().flatten().map(|row| row.to_vec()).collect()).collect())
}

#[test]
fn a_backslash_never_stands_before_a_u() {
    let label = Term::Literal(Literal::tagged(r#"Disk "B" \u0041 \x"#, "en-GB"));
    assert_eq!(written(&label).unwrap(), r#""Disk \"B\" \\\u00750041 \\x"@en-gb"#);
    assert_eq!(written(&Term::iri("http://example.org/a> ?p <b")), None);
}
