//! Random graphs, and random forms over them.

use oxrdf::{NamedNode, Term, Triple};
use pgda_sexpr::{Aggregation, Comparison, Expr, Extreme, Key, Literal, Path, Ranks, Relation, Time, Vocabulary, XSD};
use proptest::prelude::*;
use proptest::sample::select;

pub const BASE: &str = "http://example.org/";
/// `(subclass, superclass)`
pub const HIERARCHY: [(&str, &str); 2] = [("Port", "City"), ("City", "Place")];

const ENTITIES: &[&str] = &["a", "b", "c", "d", "e"];
const CLASSES: &[&str] = &["Place", "City", "Port", "River"];
const NUMBERS: &[&str] =
    &["3^^xsd:integer", "+08^^xsd:int", "-2^^xsd:integer", "2.5^^xsd:decimal", "1.1^^xsd:float", "1.5e3^^xsd:double"];
const DATES: &[&str] = &[
    "1931^^xsd:gYear",
    "1932-08:00^^xsd:gYear",
    "1931-07^^xsd:gYearMonth",
    "1931-08-08:00^^xsd:gYearMonth",
    "1931-07-04^^xsd:date",
    "1931-12-31T23:30:00-08:00^^xsd:dateTime",
    "-0044-03-15^^xsd:date",
    "-0044-10-01^^xsd:date",
];
const TEXTS: &[&str] =
    &[r#""7""#, r#""012""#, r#""555-1234""#, r#""NaN""#, r#""old"@en-GB"#, r#""old""#, r#""\"B\" \\u0041""#];
const BOUNDS: &[&str] = &[
    "8",
    "1.1",
    "-2",
    "2.75",
    "1931",
    "1931-07",
    "1931-07-04",
    "1931-12-31T23:30:00",
    "1932^^xsd:dateTime",
    "-0044-06",
];

fn literal(pool: &'static [&'static str]) -> impl Strategy<Value = Literal> + Clone {
    select(pool).prop_map(|text| text.parse().unwrap())
}

pub fn node(local: &str) -> NamedNode {
    NamedNode::new(format!("{BASE}{local}")).unwrap()
}

pub fn vocabulary() -> Vocabulary {
    Vocabulary { now: Some("1931-08-10".into()), ..Vocabulary::default() }
}

fn term(literal: Literal) -> Term {
    match &literal.kind {
        pgda_sexpr::LiteralKind::Tagged(tag) => {
            oxrdf::Literal::new_language_tagged_literal(&literal.text, tag).unwrap()
        }
        _ => oxrdf::Literal::new_typed_literal(&literal.text, NamedNode::new(literal.datatype()).unwrap()),
    }
    .into()
}

/// `near` and `in` link entities. `size` is numeric, `from` and `to` are dates, and `note` is anything.
pub fn graph() -> impl Strategy<Value = Vec<Triple>> {
    let is_a = NamedNode::new(vocabulary().type_relation).unwrap();
    let fact = prop_oneof![
        4 => (select(&["near", "in"][..]), select(ENTITIES)).prop_map(|(relation, to)| (node(relation), node(to).into())),
        2 => select(CLASSES).prop_map(move |class| (is_a.clone(), node(class).into())),
        2 => literal(NUMBERS).prop_map(|value| (node("size"), term(value))),
        2 => (select(&["from", "to"][..]), literal(DATES)).prop_map(|(relation, value)| (node(relation), term(value))),
        2 => prop_oneof![literal(TEXTS), literal(DATES), literal(NUMBERS)].prop_map(|value| (node("note"), term(value))),
    ];
    prop::collection::vec((select(ENTITIES), fact), 25..50).prop_map(|facts| {
        let below = NamedNode::new(vocabulary().subclass_relation.unwrap()).unwrap();
        let hierarchy = HIERARCHY.map(|(sub, class)| Triple::new(node(sub), below.clone(), node(class)));
        let facts = facts.into_iter().map(|(subject, (relation, object))| Triple::new(node(subject), relation, object));
        facts.chain(hierarchy).collect()
    })
}

fn link() -> impl Strategy<Value = Relation> + Clone {
    (select(&["near", "in"][..]), any::<bool>()).prop_map(|(name, reversed)| Relation { name: name.into(), reversed })
}

fn attribute() -> impl Strategy<Value = Relation> + Clone {
    select(&["size", "from", "note"][..]).prop_map(Relation::plain)
}

fn path(last: impl Strategy<Value = Relation> + Clone) -> impl Strategy<Value = Path> + Clone {
    (prop::option::weighted(0.3, link()), last)
        .prop_map(|(first, last)| Path::new(first.into_iter().chain([last]).collect()).unwrap())
}

fn comparison() -> impl Strategy<Value = Comparison> + Clone {
    select(&[Comparison::Less, Comparison::LessOrEqual, Comparison::Greater, Comparison::GreaterOrEqual][..])
}

fn order() -> impl Strategy<Value = (Extreme, Ranks)> + Clone {
    let ranks = &[
        Ranks::FIRST,
        Ranks::FIRST,
        Ranks::FIRST,
        Ranks { skip: 0, take: 2 },
        Ranks { skip: 1, take: 1 },
        Ranks { skip: 1, take: 2 },
    ];
    (select(&[Extreme::Max, Extreme::Min][..]), select(&ranks[..]))
}

fn pattern() -> impl Strategy<Value = Expr> + Clone {
    let one = prop_oneof![literal(BOUNDS), literal(TEXTS)].prop_map(Expr::from);
    prop_oneof![3 => one.clone(), 1 => (one.clone(), one).prop_map(|(a, b)| a.or(b))]
}

fn values(nodes: BoxedStrategy<Expr>) -> BoxedStrategy<Expr> {
    let read = (nodes.clone(), attribute()).prop_map(|(set, relation)| set.objects(relation.name));
    let total = select(&[Aggregation::Sum, Aggregation::Average][..]);
    prop_oneof![
        4 => read.clone(),
        1 => (read.clone(), order()).prop_map(|(set, (extreme, ranks))| set.ranked(extreme, Key::Itself, ranks)),
        1 => (read.clone(), pattern()).prop_map(|(set, pattern)| set.and(pattern)),
        1 => (read, pattern()).prop_map(|(set, pattern)| set.except(pattern)),
        1 => nodes.clone().prop_map(Expr::count),
        1 => (nodes, total, path(Just(Relation::plain("size")))).prop_map(|(set, op, path)| set.aggregate(op, path)),
    ]
    .boxed()
}

fn nodes() -> BoxedStrategy<Expr> {
    let leaf = prop_oneof![
        3 => select(ENTITIES).prop_map(Expr::entity),
        3 => select(CLASSES).prop_map(Expr::class),
        1 => prop_oneof![link(), attribute()].prop_map(Expr::Has),
        1 => (attribute(), pattern()).prop_map(|(relation, pattern)| Expr::join(relation, pattern)),
        2 => (comparison(), path(attribute()), literal(BOUNDS)).prop_map(|(op, path, bound)| Expr::compare(op, path, bound)),
    ];
    leaf.prop_recursive(3, 8, 2, |set| {
        let counted = (path(link()), prop::option::of(set.clone()))
            .prop_map(|(path, among)| Key::Count { path, among: among.map(Box::new) });
        let key = prop_oneof![2 => path(attribute()).prop_map(Key::Value), 1 => counted];
        let time = prop_oneof![Just(Time::Now), literal(&BOUNDS[4..]).prop_map(Time::At)];
        let during = (set.clone(), select(&["from", "to", "note"][..]), time);
        let pair = (set.clone(), set.clone());
        prop_oneof![
            4 => (link(), set.clone()).prop_map(|(relation, set)| Expr::join(relation, set)),
            3 => pair.clone().prop_map(|(a, b)| a.and(b)),
            2 => pair.clone().prop_map(|(a, b)| a.or(b)),
            2 => pair.prop_map(|(a, b)| a.except(b)),
            3 => (set.clone(), key, order()).prop_map(|(set, key, (extreme, ranks))| set.ranked(extreme, key, ranks)),
            1 => during.prop_map(|(set, relation, time)| set.during(relation, time)),
            1 => (comparison(), path(attribute()), values(set)).prop_map(|(op, path, bound)| Expr::compare(op, path, bound)),
        ]
    })
    .boxed()
}

/// A form with any of the operators, over the names of [`graph`].
pub fn form() -> impl Strategy<Value = Expr> {
    prop_oneof![6 => nodes(), 3 => values(nodes()), 1 => nodes().prop_map(Expr::ask)]
}

/// Text made of the pieces that could confuse a reader.
pub fn awkward_text() -> impl Strategy<Value = String> {
    const PIECES: &[&str] = &[
        " ", " ", " ", "(", ")", "[", "]", "<", ">", ">>", "&", "|", ":", "\"", "`", "\\", "\n", "\t", "^^", "@", ",",
        ".", "-", "1984", "07", "max", "top", "JOIN", "R", "AND", "ARGMAX", "SELF", "NOW", "xsd:int", "é", "東京",
        "\u{a0}", "\u{feff}", "n", XSD,
    ];
    prop::collection::vec(select(PIECES), 0..8).prop_map(|pieces| pieces.concat())
}
