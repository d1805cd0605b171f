//! Queries as forms.

use pgda_sexpr::{Conversion, FREEBASE, Note, SparqlConverter, SparqlError};

use crate::form;
use crate::generate::BASE;

fn convert(query: &str) -> Result<Conversion, SparqlError> {
    SparqlConverter::for_base(BASE).to_form(query)
}

#[track_caller]
fn assert_converts(conversion: Result<Conversion, SparqlError>, expected: &str, notes: &[Note]) {
    let conversion = conversion.unwrap_or_else(|error| panic!("{expected}: {error}"));
    assert_eq!(conversion.form.canonical().to_string(), form(expected).canonical().to_string());
    assert_eq!(conversion.notes, notes, "{expected}");
}

#[test]
fn standard_queries_convert_without_loss() {
    for (query, expected) in [
        ("SELECT ?c { :a :r [ :s ?c ] . ?c a :City }", "(AND City (JOIN (R s) (JOIN (R r) a)))"),
        ("SELECT * { ?x ^:r/(:s|:t) :a }", "(JOIN (R r) (OR (JOIN s a) (JOIN t a)))"),
        (
            "SELECT ?x { :a :r ?y { ?y :s ?x } UNION { ?x :t ?y } }",
            "(OR (JOIN (R s) (JOIN (R r) a)) (JOIN t (JOIN (R r) a)))",
        ),
        ("SELECT ?x { ?x :r ?c FILTER(?c IN (:a, 'b') || ?c = 5) }", r#"(JOIN r (OR a (OR "b" 5)))"#),
        ("SELECT ?x { ?x :size ?n FILTER(?n < -5 || 9 <= ?n) }", "(OR (lt size -5) (ge size 9))"),
        ("SELECT ?x { ?x :size ?n . :a :size ?m FILTER(?n > ?m) }", "(gt size (JOIN (R size) a))"),
        ("SELECT ?x { ?x :r :a FILTER(?x != :b) MINUS { ?x :s ?y } }", "(EXCEPT (JOIN r a) (OR b (HAS s)))"),
        ("SELECT ?x { ?x a :C OPTIONAL { ?x :r ?y } FILTER(!BOUND(?y)) }", "(EXCEPT C (HAS r))"),
        ("SELECT ?x { ?x a :C OPTIONAL { ?x :r ?y } } ORDER BY ?x", "C"),
        (
            "SELECT ?x { { :a :r ?y BIND(?y AS ?x) } UNION { ?y :s ?z BIND(?z AS ?x) } }",
            "(OR (JOIN (R r) a) (HAS (R s)))",
        ),
        ("SELECT (AVG(?n) AS ?mean) { ?x a :C ; :size ?n }", "(AVG C size)"),
        ("SELECT (MAX(?n) AS ?top) { ?x a :C ; :size ?n }", "(ARGMAX (JOIN (R size) (CLASS C)) SELF)"),
        (
            "SELECT ?x { ?x :on ?d FILTER(?d >= '2011-01-01'^^xsd:date && ?d < '2012-01-01'^^xsd:date) }",
            "(JOIN on 2011)",
        ),
        ("ASK { :a :r :b }", "(ASK (AND (ENTITY a) (JOIN r b)))"),
        (
            "SELECT ?x { ?x <http://example.com/r> 'this OR that' } # OR",
            r#"(JOIN <http://example.com/r> "this OR that")"#,
        ),
    ] {
        assert_converts(convert(query), expected, &[]);
    }
}

#[test]
fn each_normalisation_is_noted() {
    for (query, expected, notes) in [
        ("SELECT (COUNT(?x) AS ?n) { ?x :r ?y }", "(COUNT (HAS r))", &[Note::DistinctCount][..]),
        (
            "SELECT ?x { ?x :r/:s ?n } ORDER BY ?n LIMIT 1 OFFSET 1",
            "(ARGMIN (HAS r) (JOIN r s) (NTH 2))",
            &[Note::Ties],
        ),
        (
            "SELECT ?x { :a :job ?y . ?y :at ?x ; :from ?d } ORDER BY DESC(?d) LIMIT 1",
            "(JOIN (R at) (ARGMAX (JOIN (R job) a) from))",
            &[Note::Ties, Note::SharedNode],
        ),
        (
            "SELECT ?x { ?y :at ?x ; :from ?d ; :of :a . ?x a :C } ORDER BY DESC(?d) LIMIT 1",
            "(AND C (JOIN (R at) (ARGMAX (CONS (JOIN of a) at (CLASS C)) from)))",
            &[Note::Ties],
        ),
        (
            "SELECT ?x { ?c :in ?x ; a :City } GROUP BY ?x ORDER BY DESC(COUNT(DISTINCT ?c)) LIMIT 1",
            "(ARGMAX (JOIN (R in) (CLASS City)) (COUNT (R in) City))",
            &[Note::Ties],
        ),
    ] {
        assert_converts(convert(query), expected, notes);
    }
}

#[test]
fn the_dialects_of_the_benchmarks_convert() {
    let freebase = SparqlConverter::for_base(FREEBASE);
    let virtuoso = r#"PREFIX ns: <http://rdf.freebase.com/ns/>
        SELECT DISTINCT ?x WHERE {
        FILTER (?x != ns:m.0a)
        FILTER (!isLiteral(?x) OR lang(?x) = '' OR langMatches(lang(?x), 'en'))
        ns:m.0a ns:town.town.mayors ?y .?y ns:town.term.mayor ?x.
        FILTER(NOT EXISTS {?y ns:town.term.to ?a} || EXISTS {?y ns:town.term.to ?b .
            FILTER(xsd:datetime(?b) >= "1931-01-01"^^xsd:dateTime) })
        FILTER(NOT EXISTS {?y ns:town.term.from ?c} || EXISTS {?y ns:town.term.from ?d .
            FILTER(xsd:datetime(?d) <= "1931-12-31"^^xsd:dateTime) }) }"#;
    let expected = "(JOIN (R town.term.mayor) (TC (JOIN (R town.town.mayors) m.0a) town.term.to 1931))";
    assert_converts(freebase.to_form(virtuoso), expected, &[Note::Inequality, Note::Language, Note::Cast]);

    let rows = |v: &str| {
        format!(
            "?{v}0 :type.object.type :a.ship . ?{v}1 :type.object.type :a.port . VALUES ?{v}2 {{ :m.0a }} \
             ?{v}0 :a.ship.port ?{v}1 . ?{v}1 :a.port.sea ?{v}2 . ?{v}0 :a.ship.mass ?{v}3 . FILTER (?{v}0 != ?{v}1)"
        )
    };
    let grailqa = format!(
        "PREFIX : <{FREEBASE}> SELECT (?x0 AS ?value) {{ SELECT DISTINCT ?x0 {{ {{ SELECT (MAX(?y3) AS ?x3) {{ {} }} }} {} }} }}",
        rows("y"),
        rows("x")
    );
    let expected = "(ARGMAX (AND a.ship (JOIN a.ship.port (JOIN a.port.sea m.0a))) a.ship.mass)";
    assert_converts(freebase.to_form(&grailqa), expected, &[Note::Inequality, Note::InnerClass]);
}

#[test]
fn any_other_loss_is_an_error_that_names_the_construct() {
    for (query, construct) in [
        ("SELECT ?x ?y { ?x :r ?y }", "several columns"),
        ("SELECT ?x { ?x ?p :a }", "?p as a predicate"),
        ("SELECT ?x { ?x :r+ :a }", "property path"),
        ("SELECT ?x { ?x :r ?y . ?y :s ?x }", "cycle"),
        ("SELECT ?x { ?x :r :a . ?y :s :b }", "not connected"),
        ("SELECT ?x { ?x :r ?n FILTER(CONTAINS(?n, 'a')) }", "function CONTAINS"),
        ("SELECT ?x { ?x :r ?n FILTER(?n * 2 > 5) }", "arithmetic"),
        ("SELECT ?x { ?x :r ?n FILTER(?n > 2 && ?n < 5) }", "two comparisons on one value"),
        ("SELECT ?x { ?x :r ?n FILTER(?n > 'm') }", "comparison with the text"),
        ("SELECT ?x { ?x :r ?y FILTER NOT EXISTS { ?x :s ?y } }", "negation that links"),
        ("SELECT ?x { ?x :r :a } LIMIT 5", "without ORDER BY"),
        ("SELECT ?x { ?x :r ?y } GROUP BY ?x HAVING (COUNT(?y) = 2)", "HAVING"),
        ("SELECT (SUM(?n) AS ?t) { ?x :r ?y ; :size ?n }", "SUM or AVG"),
        ("SELECT ?y { ?x :r :a OPTIONAL { ?x :s ?y } }", "OPTIONAL"),
        ("SELECT ?x { GRAPH :g { ?x :r :a } }", "GRAPH"),
        ("DESCRIBE :a", "DESCRIBE"),
        ("SELECT ?x { ?x :r ?y } GROUP BY ?x\nHAVING COUNT(?y) = 2", "in the line `HAVING COUNT(?y) = 2`"),
        ("SELECT ?x {\n?x :r", "invalid SPARQL: error at 2:"),
    ] {
        let error = convert(query).map(|conversion| conversion.form.to_string()).unwrap_err().to_string();
        assert!(error.contains(construct), "{query}: {error}");
    }
}

#[test]
fn huge_and_deep_queries_are_refused() {
    let nested =
        |open: &str, inside: &str, close: &str, depth| format!("{}{inside}{}", open.repeat(depth), close.repeat(depth));
    let chain: String = (0..2000).map(|n| format!("?x{n} :r ?x{} .", n + 1)).collect();
    let bridges: String = (0..40).map(|n| format!("{{ ?x{n} :r ?x{0} }} UNION {{ ?x{n} :s ?x{0} }}", n + 1)).collect();
    for body in [
        nested("{", "?x0 :r :a", "}", 100_000),
        format!("?x0 :r ?y FILTER({})", nested("!", "?y", "", 100_000)),
        format!("?x0 :r ?y FILTER(?y = 1 {})", "|| ?y = 1".repeat(150)),
        format!("?x0 :r ?y FILTER({})", nested("REGEX(", "?y", ", 'a')", 40)),
        format!("?x0 :r ?y {}", nested("FILTER(!EXISTS {", "?x0 :r ?y", "})", 22)),
        format!("?x0 {} :a", nested(":r/", ":r", "", 900)),
        format!("VALUES ?x0 {{ {} }}", ":a ".repeat(5000)),
        "?x0 :r [] .".repeat(900),
        "?x0 :r :a FILTER(?x0 = :a)".repeat(900),
        format!("?x0 :r ?y FILTER({}", nested(":f(", "?y", "", 40)),
        format!("?x0 :r ?y FILTER(?y<{}>2)", nested("(", "1", ")", 5000)),
        nested("<< ", ":a", " :r :a >>", 1000),
        chain,
        bridges,
    ] {
        let result = convert(&format!("SELECT ?x0 {{ {body} }}"));
        assert!(matches!(result, Err(SparqlError::TooLarge(_))), "{}: {result:?}", &body[..40]);
    }
}
