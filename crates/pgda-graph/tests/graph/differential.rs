//! On random graphs and forms, the store, a sophia graph and spareval on the form's SPARQL all agree.

use oxrdf::{Dataset, GraphName, Term as RdfTerm};
use pgda_graph::{Graph, Term};
use pgda_sexpr::{Expr, Magnitude};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use spareval::{QueryEvaluator, QueryResults};

use crate::support::{parse, sophia, turtle, with_prefixes};

const NODES: [&str; 8] = ["n0", "n1", "n2", "n3", "n4", "n5", "n6", "n7"];
const LINKS: [&str; 2] = ["p", "q"];
const VALUES: [(&str, &[&str]); 5] = [
    ("size", &["1", "2", "2.5", "7", "-3"]),
    ("code", &["\"1\"", "\"02\"", "\"10\"", "\"n/a\"", "\"n/a\"@en"]),
    (
        "from",
        &["\"1931\"^^xsd:gYear", "\"1931-07\"^^xsd:gYearMonth", "\"1930-07-04\"^^xsd:date", "\"1933\"^^xsd:gYear"],
    ),
    ("to", &["\"1931-07-04\"^^xsd:date", "\"1932-08:00\"^^xsd:gYear", "\"1930-01-01T10:00:00\"^^xsd:dateTime"]),
    ("mixed", &["2", "\"7\"", ":n1", "\"1931\"^^xsd:gYear"]),
];
const CONSTANTS: [&str; 8] = ["2", "2.5", "10", "1931", "1931-07", "\"n/a\"", "\"n/a\"@en", "\"02\""];

struct Random(ChaCha8Rng);

impl Random {
    fn pick<T: Copy>(&mut self, all: &[T]) -> T {
        *all.choose(&mut self.0).unwrap()
    }

    fn graph(&mut self) -> String {
        let mut text = String::from(":B rdfs:subClassOf :A . :C rdfs:subClassOf :B .\n");
        for node in NODES {
            text += &format!(":{node} a :{} .\n", self.pick(&["A", "B", "C"]));
        }
        for relation in LINKS.repeat(12) {
            text += &format!(":{} :{relation} :{} .\n", self.pick(&NODES), self.pick(&NODES));
        }
        for (relation, values) in VALUES.repeat(6) {
            text += &format!(":{} :{relation} {} .\n", self.pick(&NODES), self.pick(values));
        }
        text
    }

    fn link(&mut self) -> String {
        let link = self.pick(&LINKS);
        if self.0.random() { link.into() } else { format!("(R {link})") }
    }

    fn path(&mut self) -> String {
        let last = self.pick(&VALUES).0;
        if self.0.random_bool(0.7) { last.into() } else { format!("(JOIN {} {last})", self.link()) }
    }

    fn set(&mut self, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        match self.0.random_range(if depth == 0 { 0..5 } else { 4..15 }) {
            0 => format!("(CLASS {})", self.pick(&["A", "B", "C"])),
            1 => format!("(JOIN {} {})", self.link(), self.pick(&NODES)),
            2 => format!("(HAS {})", self.link()),
            3 => format!("(JOIN {} {})", self.pick(&VALUES).0, self.pick(&CONSTANTS)),
            4 => format!("({} {} {})", self.pick(&["lt", "le", "gt", "ge"]), self.path(), self.pick(&CONSTANTS[..5])),
            5 | 6 => format!("(JOIN {} {})", self.link(), self.set(inner)),
            7..=9 => {
                format!("({} {} {})", self.pick(&["AND", "AND", "OR", "EXCEPT"]), self.set(inner), self.set(inner))
            }
            10 => format!("(TC {} from {})", self.set(inner), self.pick(&["1930", "1931", "1931-07-05"])),
            11 => format!("({} {} {})", self.pick(&["lt", "ge"]), self.path(), self.values(inner)),
            12 => format!("(JOIN {} (OR {} {}))", self.pick(&VALUES).0, self.pick(&CONSTANTS), self.pick(&["n1", "7"])),
            _ => {
                let key = if self.0.random_bool(0.7) {
                    self.path()
                } else {
                    format!("(COUNT {}{})", self.link(), self.pick(&["", " B"]))
                };
                let ranks = self.pick(&["", "", " (TOP 2)", " (NTH 2)"]);
                format!("({} {} {key}{ranks})", self.pick(&["ARGMAX", "ARGMIN"]), self.set(inner))
            }
        }
    }

    fn values(&mut self, depth: u32) -> String {
        format!("(JOIN (R {}) {})", self.pick(&VALUES[..4]).0, self.set(depth))
    }

    fn form(&mut self) -> String {
        let depth = self.0.random_range(0..3);
        match self.0.random_range(0..12) {
            0 => format!("({} {})", self.pick(&["COUNT", "ASK"]), self.set(depth)),
            1 => format!("({} {} {})", self.pick(&["SUM", "AVG"]), self.set(depth), self.path()),
            2 => format!("({} {} {})", self.pick(&["AND", "EXCEPT"]), self.values(depth), self.pick(&CONSTANTS)),
            3 => format!("(ARGMAX {} SELF)", self.values(depth)),
            _ => self.set(depth),
        }
    }
}

/// Texts that are equal for equal answers, however an engine spells its numbers.
fn comparable(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    let by_value =
        |text: String| Magnitude::of(&text).map_or(text, |value| format!("{:.9} {:?}", value.scalar(), value.fields()));
    let mut texts: Vec<_> = texts.into_iter().map(by_value).collect();
    texts.sort();
    texts
}

fn by_spareval(dataset: &Dataset, sparql: &str) -> Vec<String> {
    let query = pgda_sexpr::spargebra::SparqlParser::new().parse_query(sparql).unwrap();
    match QueryEvaluator::new().prepare(&query).execute(dataset).unwrap() {
        QueryResults::Solutions(rows) => comparable(rows.map(|row| match &row.unwrap()["x"] {
            RdfTerm::NamedNode(node) => node.as_str().to_owned(),
            RdfTerm::Literal(literal) => literal.value().to_owned(),
            other => other.to_string(),
        })),
        QueryResults::Boolean(truth) => vec![truth.to_string()],
        QueryResults::Graph(_) => unreachable!(),
    }
}

#[test]
fn three_engines_agree() {
    let mut with_answers = 0;
    for seed in 0..8 {
        let mut random = Random(ChaCha8Rng::seed_from_u64(seed));
        let text = random.graph();
        let (store, sophia) = (turtle(&text), sophia(&with_prefixes(&text)));
        let dataset: Dataset =
            parse(&with_prefixes(&text)).into_iter().map(|triple| triple.in_graph(GraphName::DefaultGraph)).collect();
        for _ in 0..50 {
            let form: Expr = random.form().parse().unwrap();
            let (found, sparql) = (store.execute(&form).unwrap(), store.sparql(&form).unwrap().to_string());
            assert_eq!(found, sophia.execute(&form).unwrap(), "{form} on\n{text}");
            assert_eq!(
                comparable(found.iter().map(Term::to_string)),
                by_spareval(&dataset, &sparql),
                "{form} as\n{sparql}\non\n{text}"
            );
            with_answers += usize::from(!found.is_empty());
        }
    }
    assert!(with_answers > 200, "only {with_answers} forms had answers");
}
