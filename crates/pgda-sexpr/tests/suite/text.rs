//! The S-expression text, the canonical form, and what is left without names.

use pgda_sexpr::{Expr, Literal, MAX_DEPTH, Name, Pattern, Role, Spelling, Vocabulary};

use crate::form;

#[test]
fn every_operator_prints_as_it_was_read() {
    for text in [
        "(JOIN (R film.actor.film) m.0a)",
        "(COUNT (AND State (JOIN <http://example.org/a(b)> ex:iowa)))",
        "(ARGMAX game (JOIN (R version.game) version.date))",
        "(ARGMIN (JOIN (R from) a) SELF (RANKS 2 4))",
        "(ARGMAX State (COUNT (R in) City) (TOP 3))",
        "(le born 1927-06-02^^http://www.w3.org/2001/XMLSchema#dateTime)",
        "(gt area (JOIN (R area) texas))",
        "(TC (TC (HAS (R office)) from NOW) year 2009)",
        r#"(JOIN name (OR "Dr. (Seuss)"@en "126.0"))"#,
        "(ASK (EXCEPT (ENTITY |1984|) (CLASS |short story|)))",
        "(AVG State area)",
    ] {
        assert_eq!(form(text).to_string(), text);
        assert_eq!(serde_json::from_value::<Expr>(serde_json::json!(form(text))).unwrap(), form(text));
    }
}

#[test]
fn other_ways_to_write_a_form_are_read() {
    assert_eq!(form("\u{feff} ( cons City\r\n\t( r in ) ohio )\n"), form("(AND City (JOIN (R in) ohio))"));
    assert_eq!(form("(GT size 5^^xsd:int)"), form(r#"(gt size "5"^^<http://www.w3.org/2001/XMLSchema#int>)"#));
}

#[test]
fn errors_give_the_place_and_what_was_expected() {
    for (text, message) in [
        ("", "at byte 0: expected a name, a literal or `(`, found the end"),
        ("(JOIN r a", "at byte 9: expected `)`, found the end"),
        ("(JOIN (Q r) a)", "at byte 6: expected a relation or `(R relation)`, found `(Q r) a)`"),
        ("(TC a from soon)", "at byte 11: expected a year, a date or NOW, found `soon)`"),
        ("(ARGMAX a r (TOP 0))", "at byte 12: expected places that rise from 1, found `(TOP 0))`"),
        ("a b", "at byte 2: expected the end of the form, found `b`"),
    ] {
        assert_eq!(text.parse::<Expr>().unwrap_err().to_string(), message);
    }
}

#[test]
fn nesting_and_size_are_limited() {
    let nested = |depth| format!("{}a{}", "(JOIN r ".repeat(depth), ")".repeat(depth));
    let hops = |depth| format!("a{}", " < r".repeat(depth));
    assert_eq!(Spelling::Path.parse(&hops(MAX_DEPTH)), Ok(form(&nested(MAX_DEPTH))));
    let wide = (0..12).fold("a".to_owned(), |half, _| format!("(AND {half} {half})"));
    for result in [
        nested(MAX_DEPTH + 1).parse(),
        nested(100_000).parse(),
        wide.parse(),
        format!("(ARGMAX a {}", "(JOIN ".repeat(100_000)).parse(),
        Spelling::Path.parse(&hops(MAX_DEPTH + 1)),
        Spelling::Path.parse(&"a & ( ".repeat(100_000)),
        Spelling::Path.parse(&format!("a | max r{}", " >> r".repeat(100_000))),
    ] {
        assert_eq!(result.unwrap_err().expected, "at most 64 levels of nesting and 256 operators");
    }
}

#[test]
fn equal_meanings_share_a_canonical_form() {
    for (a, b) in [
        ("(AND (AND A B) C)", "(AND C (AND B (AND A B)))"),
        ("(AND A (TC B from 2009))", "(TC (AND B A) from 2009^^xsd:dateTime)"),
        ("(EXCEPT (AND A (EXCEPT B x)) y)", "(EXCEPT (AND A B) (OR y x))"),
        ("(OR (JOIN r a) (JOIN r b))", "(JOIN r (OR b a))"),
        ("(JOIN r (gt s +08.0))", "(gt (JOIN r s) 8^^xsd:int)"),
        (r#"(JOIN r "a"@EN-gb)"#, r#"(JOIN r "a"@en-GB)"#),
        ("(JOIN type.object.type film.film)", "film.film"),
    ] {
        assert_eq!(form(a).canonical(), form(b).canonical());
    }
    for (a, b) in [
        ("(AND A (ARGMAX B r))", "(ARGMAX (AND A B) r)"),
        (r#"(JOIN r "8")"#, r#"(JOIN r "08")"#),
        ("(JOIN r (AND A B))", "(AND (JOIN r (CLASS A)) (JOIN r (CLASS B)))"),
    ] {
        assert_ne!(form(a).canonical(), form(b).canonical());
    }
}

#[test]
fn skeletons_and_patterns_ignore_names_and_order() {
    let [a, b] =
        ["(AND (JOIN (R z) a) (AND (gt size 5) (JOIN b c)))", "(AND (AND (JOIN z y) (gt age 1931-07)) (JOIN (R a) x))"]
            .map(form);
    assert_eq!(a.skeleton(), "(AND (gt [] []) (AND (JOIN [] []) (JOIN (R []) [])))");
    assert_eq!((a.skeleton(), a.pattern()), (b.skeleton(), b.pattern()));
    assert_ne!(form("(JOIN r a)").pattern(), form("(JOIN (R r) a)").pattern());

    let pattern = a.pattern();
    assert_eq!(serde_json::from_value::<Pattern>(serde_json::json!(pattern)).unwrap(), pattern);
    assert_eq!(pattern.slots(), [Role::Relation, Role::Relation, Role::Entity, Role::Relation, Role::Entity]);
    let names = ["size", "b", "c", "z", "a"].map(Name::from);
    assert_eq!(pattern.fill(names.clone(), [Literal::from(5)]), Some(a.canonical()));
    assert_eq!(pattern.fill(names, []), None);
}

#[test]
fn a_period_is_found_from_either_end() {
    for (named, start, end) in [
        ("job.to", "job.from", "job.to"),
        ("job.from_date", "job.from_date", "job.to_date"),
        ("http://schema.org/endDate", "http://schema.org/startDate", "http://schema.org/endDate"),
        ("term_start", "term_start", "term_end"),
        ("film.photo", "film.photo", "film.photo"),
    ] {
        assert_eq!(Vocabulary::default().period(named), (start.into(), end.into()));
    }
}
