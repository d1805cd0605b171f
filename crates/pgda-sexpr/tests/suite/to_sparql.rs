//! Forms as queries.

use std::collections::BTreeSet;

use oxrdf::{Dataset, GraphName, Triple};
use pgda_sexpr::spargebra::SparqlParser;
use pgda_sexpr::{FREEBASE, Role, SparqlConverter, SparqlError, Vocabulary};
use spareval::{QueryEvaluator, QueryResults};

use crate::form;
use crate::generate::{BASE, node};
use crate::naive::printed;

/// What spareval answers to the query's text.
pub fn run(query: &str, triples: &[Triple]) -> BTreeSet<String> {
    let dataset: Dataset = triples.iter().map(|triple| triple.clone().in_graph(GraphName::DefaultGraph)).collect();
    let parsed = SparqlParser::new().parse_query(query).unwrap_or_else(|error| panic!("{query}\n{error}"));
    match QueryEvaluator::new().prepare(&parsed).execute(&dataset).unwrap() {
        QueryResults::Solutions(rows) => printed(rows.map(|row| row.unwrap()["x"].clone())),
        QueryResults::Boolean(answer) => BTreeSet::from([answer.to_string()]),
        QueryResults::Graph(_) => panic!("{query} gives a graph"),
    }
}

#[test]
fn a_year_holds_its_dates_of_every_precision() {
    let dates =
        [("a", "1931", "gYear"), ("b", "1931-07", "gYearMonth"), ("c", "1931-07-04", "date"), ("d", "1932", "gYear")];
    let triples = dates.map(|(bridge, date, datatype)| {
        let datatype = oxrdf::NamedNode::new(format!("{}{datatype}", pgda_sexpr::XSD)).unwrap();
        Triple::new(node(bridge), node("opened"), oxrdf::Literal::new_typed_literal(date, datatype))
    });
    for (text, bridges) in [
        ("(JOIN opened 1931)", "abc"),
        ("(JOIN opened 1931-07)", "bc"),
        ("(gt opened 1931)", "d"),
        ("(ge opened 1931-08-01)", "ad"),
        ("(TC (HAS opened) opened 1931)", "abc"),
        ("(ARGMAX (HAS opened) opened (NTH 2))", "c"),
    ] {
        let query = SparqlConverter::for_base(BASE).to_sparql(&form(text)).unwrap().to_string();
        let expected = bridges.chars().map(|bridge| format!("<{BASE}{bridge}>")).collect();
        assert_eq!(run(&query, &triples), expected, "{text}");
    }
}

#[test]
fn a_known_schema_gives_a_plain_query() {
    let iri = |local| format!("{BASE}{local}");
    let converter = SparqlConverter::for_base(BASE)
        .with_hierarchy([(iri("Port"), iri("City"))])
        .with_numeric_relations([iri("size")]);
    let form = form("(AND City (AND (gt size 150000) (JOIN in ohio)))");
    let query = converter.to_sparql_excluding(&form, form.names(Role::Entity)).unwrap();
    let expected = "\
PREFIX : <http://example.org/>
SELECT DISTINCT ?x WHERE {
  ?x :in :ohio .
  ?x a ?class1 .
  ?x :size ?value2 .
  FILTER(?class1 IN (:City, :Port))
  FILTER(?value2 > 150000)
  FILTER(?x != :ohio)
}";
    assert_eq!(query.to_string(), expected);
}

#[test]
fn text_stays_text() {
    let query = SparqlConverter::for_base(BASE).to_sparql(&form(r#"(JOIN label "\"B\" \\u0041\n} #")"#)).unwrap();
    assert!(query.to_string().contains(r#"= "\"B\" \\\u00750041\n} #")"#), "{query}");
    let error = SparqlConverter::for_base(BASE).to_sparql(&form("(JOIN r |a> } DROP|)")).unwrap_err();
    assert!(matches!(error, SparqlError::Name { .. }), "{error}");
}

#[test]
fn what_has_no_query_is_refused_by_name() {
    let error = |converter: SparqlConverter, text: &str| converter.to_sparql(&form(text)).unwrap_err().to_string();
    let (plain, based) = (|| SparqlConverter::new(Vocabulary::default()), || SparqlConverter::for_base(FREEBASE));
    assert_eq!(error(plain(), "City"), "`City` gives no IRI: it is bare, and no base is set");
    assert_eq!(error(plain(), "ex:City"), "`ex:City` gives no IRI: its prefix is not declared");
    assert_eq!(error(based(), "(COUNT (ASK City))"), "cannot convert an ASK inside another operator");
    let nested = format!("{}City{}", "(ARGMAX ".repeat(40), " size)".repeat(40));
    assert_eq!(error(based(), &nested), "too large to convert: the limit is 1000 patterns in a query");
}
