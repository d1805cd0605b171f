//! One suite that every back end passes.

use std::fs::read_to_string;

use pgda_graph::Direction::{Backward, Forward};
use pgda_graph::{
    Ending, Error, Graph, Hop, LabelIndex, NameKind, Options, Sample, Schema, Store, Term, ValueType, Walker,
};
use pgda_sexpr::{Expr, Literal, Role, Spelling, local_name};

use crate::support::{answers, endpoint, fixture, iri, node, sophia};

#[test]
fn store() {
    suite(|name| Store::open(fixture(&format!("{name}.ttl"))).unwrap());
}

#[test]
fn sophia_graph() {
    suite(|name| sophia(&read_to_string(fixture(&format!("{name}.ttl"))).unwrap()));
}

#[test]
#[ignore = "needs scripts/servers"]
fn server_virtuoso() {
    suite(|name| endpoint("PGDA_VIRTUOSO", &name.replace('-', "_"), Options::default()));
}

#[test]
#[ignore = "needs scripts/servers"]
fn server_oxigraph() {
    suite(|name| endpoint("PGDA_OXIGRAPH", &name.replace('-', "_"), Options::default()));
}

fn suite<G: Graph>(open: impl Fn(&str) -> G) {
    let (graph, freebase) = (open("conformance"), open("conformance-freebase"));
    let failures = [cases(&graph, "conformance"), cases(&freebase, "conformance-freebase")].concat();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    names(&graph);
    labels(&graph, &freebase);
    edges(&graph);
    let schema = Schema::of(&graph, &|_, _| ()).unwrap();
    summary(&graph, &schema);
    label_index(&graph, &schema);
    walks(&graph, &schema);
    keeping(&graph);
}

fn cases(graph: &dyn Graph, name: &str) -> Vec<String> {
    let text = read_to_string(fixture(&format!("{name}.cases"))).unwrap();
    let failure = |line: &str| {
        let (form, expected) = line.split_once(" =>").unwrap();
        let found = answers(graph, form).map(|found| found.join(" | "));
        (found.as_deref().ok() != Some(expected.trim())).then(|| format!("{line}\n  gave {found:?}"))
    };
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).filter_map(failure).collect()
}

fn form(text: &str) -> Expr {
    text.parse().unwrap()
}

fn names(graph: &dyn Graph) {
    let error = |text| answers(graph, text).unwrap_err().to_string();
    assert_eq!(error("(JOIN (R in) dunwik)"), "the graph has no entity `dunwik`; the nearest is `dunwick`");
    assert_eq!(
        error("(JOIN (R populaton) dunwick)"),
        "the graph has no relation `populaton`; the nearest is `population`"
    );
    assert_eq!(error("(COUNT town)"), "the graph has no class `town`; the nearest is `Town`");
    assert_eq!(
        error("(JOIN (R in) twin)"),
        "`twin` is ambiguous; write one of <http://example.org/conformance/twin>, <http://example.org/other#twin>"
    );
    // Only as the relation of a `TC` may a name be absent.
    assert!(matches!(
        answers(graph, "(TC (HAS closed) closed 1931)"),
        Err(Error::Unknown { role: Role::Relation, .. })
    ));

    let full = graph.resolve(&form("(JOIN (R P36) northmark)")).unwrap();
    assert_eq!(full, Hop::forward(iri("P36")).apply(node("northmark").to_expr().unwrap()));
    assert_eq!(graph.shorten(&full).unwrap(), form("(JOIN (R P36) northmark)"));
    let ambiguous = form("(JOIN (R in) <http://example.org/other#twin>)");
    assert_eq!(graph.resolve(&graph.shorten(&ambiguous).unwrap()).unwrap(), graph.resolve(&ambiguous).unwrap());

    let neighbours = form("(JOIN (R borders) (JOIN (R borders) southmark))");
    assert_eq!(graph.execute(&neighbours).unwrap(), [node("southmark"), node("westmark")]);
    assert_eq!(graph.execute_excluding_topic(&neighbours).unwrap(), [node("westmark")]);
    let query = graph.sparql(&form("Town")).unwrap().to_string();
    assert!(query.contains("Port") && !query.contains("subClassOf"), "{query}");
}

fn labels(graph: &dyn Graph, freebase: &dyn Graph) {
    let nodes = ["northmark", "southmark", "westmark", "quay", "Sankt_J%C3%BCrgen", "disk_b"].map(node);
    let expected = ["Northmark", "Südmark", "Westmark", "Old Harbour", "Sankt Jürgen", r#"Disk "B" \u0041"#];
    assert_eq!(graph.labels(&nodes).unwrap(), expected);
    assert_eq!(graph.aliases(&node("dunwick")).unwrap(), ["The Grey Town"]);
    assert_eq!(graph.classes(&node("quay")).unwrap(), [iri("Port")]);
    let described = graph
        .describe(&graph.execute(&form("(OR (JOIN (R P36) southmark) (JOIN (R population) quay))")).unwrap())
        .unwrap();
    assert_eq!(
        described.iter().map(|answer| [&*answer.id, &*answer.label]).collect::<Vec<_>>(),
        [["quay", "Old Harbour"], ["900", "900"]]
    );

    let realm = Term::iri(format!("{}m.0realm", pgda_sexpr::FREEBASE));
    assert_eq!(freebase.label(&realm).unwrap(), "Vesperia");
    assert_eq!(freebase.aliases(&realm).unwrap(), ["Kingdom of Vesperia"]);
}

fn edges(graph: &dyn Graph) {
    assert!(graph.relations().unwrap().contains(&(iri("borders"), 4)));
    let hops = |name, direction| -> Vec<_> {
        let all = graph.hops(&node(name)).unwrap().into_iter();
        all.filter(|(hop, _)| hop.direction == direction).map(|(hop, _)| hop.relation).collect()
    };
    assert_eq!(hops("dunwick", Backward), ["P36", "at"].map(iri));
    assert_eq!(graph.degree(&node("westmark")).unwrap(), 6);
    assert_eq!(graph.hops(&node("nowhere")).unwrap(), []);
    assert_eq!(graph.hops(&Term::iri("not an IRI>")).unwrap(), []);
    assert!(graph.adjacent(&node("dunwick"), &node("northmark")).unwrap());
    assert!(!graph.adjacent(&node("dunwick"), &node("southmark")).unwrap());

    let all = graph.triples(&iri("in"), Sample::ALL).unwrap();
    let some = |seed| graph.triples(&iri("in"), Sample::new(3, seed)).unwrap();
    assert_eq!((all.len(), some(1).len()), (11, 3));
    assert!(all.is_sorted() && some(1).iter().all(|triple| all.contains(triple)));
    assert!(some(1) == some(1) && (2..9).any(|seed| some(seed) != some(1)));

    let back = |value: &Term, relation: &str| graph.neighbours(value, &Hop::backward(relation), Sample::ALL).unwrap();
    let population = graph.neighbours(&node("dunwick"), &Hop::forward(iri("population")), Sample::new(5, 0)).unwrap();
    assert_eq!(back(&population[0], &iri("population")), [node("ashby_north"), node("dunwick")]);
    assert_eq!(graph.hops(&population[0]).unwrap(), [(Hop::backward(iri("population")), 2)]);
    let label = &graph.conventions().label_relations[0];
    assert_eq!(back(&Term::Literal(Literal::string(r#"Disk "B" \u0041"#)), label), [node("disk_b")]);
    assert_eq!(back(&Term::Literal(Literal::tagged("Old Harbour", "en-GB")), label), [node("quay")]);
}

fn summary(graph: &dyn Graph, schema: &Schema) {
    let relation = |local| schema.relation(&iri(local)).unwrap();
    let capital = relation("P36");
    assert_eq!(
        (&*capital.label, capital.comment.as_deref(), capital.triples),
        ("capital", Some("The seat of government."), 2)
    );
    assert_eq!((&capital.domains[..], &capital.ranges[..]), (&[iri("Region")][..], &[iri("Town")][..]));
    assert_eq!(schema.lexicon(Spelling::Path).name(Role::Relation, &capital.iri), Some("capital"));
    let types = ["in", "area", "stock", "opened", "motto"].map(|local| relation(local).value_type);
    assert_eq!(types, [ValueType::Entity, ValueType::Number, ValueType::Number, ValueType::Date, ValueType::Text]);
    assert!(relation("postcode").holds_names && !relation("motto").holds_names);
    assert!(schema.data_relations().all(|relation| relation.iri.starts_with(&iri(""))));
    assert_eq!(schema.class(&iri("Place")).unwrap().size, 5);

    // Westmark has no capital, but regions do.
    let westmark = schema.kinds_of(graph, &node("westmark")).unwrap();
    assert!(
        schema.offers(&westmark, &Hop::forward(iri("P36"))) && !schema.offers(&westmark, &Hop::forward(iri("opened")))
    );
    let inside = schema.after(&Hop::backward(iri("in")));
    let classes: Vec<_> = schema.classes_of(inside).iter().map(|class| local_name(&class.iri)).collect();
    assert_eq!(classes, ["Bridge", "Place", "Port", "Settlement", "Site", "Town"]);
    assert_eq!(
        schema.hops(&schema.within_class(inside, &iri("Bridge"))),
        [&Hop::forward(iri("in")), &Hop::forward(iri("opened"))]
    );
    let mediated = ["calls", "fare", "P36", "at"].map(|local| schema.leads_to_mediator(&Hop::forward(iri(local))));
    assert_eq!(mediated, [true, true, false, false]);
}

fn label_index(graph: &dyn Graph, schema: &Schema) {
    let index = LabelIndex::build(graph, schema, &|_, _| ()).unwrap();
    let exact =
        |name| index.exact(name, 9).unwrap().into_iter().map(|found| (found.term, found.kind)).collect::<Vec<_>>();
    assert_eq!(exact("ashby"), [(node("ashby_north"), NameKind::Label), (node("ashby_south"), NameKind::Label)]);
    assert_eq!(exact("sankt jurgen"), [(node("Sankt_J%C3%BCrgen"), NameKind::Label)]);
    assert_eq!(exact("the grey town"), [(node("dunwick"), NameKind::Alias)]);
    assert_eq!(
        exact("dw 10"),
        [(node("dunwick"), NameKind::Alias), (Term::Literal(Literal::string("DW-10")), NameKind::Value)]
    );
    assert_eq!([exact("capital"), exact("town")], [[], []]);
}

fn walks(graph: &dyn Graph, schema: &Schema) {
    let walker = Walker::new(graph, schema);
    let through_blanks = walker.walks(&node("quay"), &[Backward, Backward], Sample::new(50, 1)).unwrap();
    let mut forms: Vec<_> = through_blanks
        .iter()
        .map(|walk| {
            let form = graph.shorten(&walk.form_back().unwrap()).unwrap();
            (form.to_string(), schema.leads_to_mediator(&walk.hops[0]))
        })
        .collect();
    forms.sort();
    let expected = [
        ("(JOIN (R P36) (JOIN (R borders) northmark))", false),
        ("(JOIN (R P36) (JOIN (R in) ashby_south))", false),
        ("(JOIN (R P36) (JOIN (R in) day_bridge))", false),
        ("(JOIN (R P36) (JOIN (R in) late_bridge))", false),
        ("(JOIN (R at) (JOIN (R calls) barge))", true),
        ("(JOIN (R at) (JOIN (R calls) ferry))", true),
    ];
    assert_eq!(forms, expected.map(|(form, mediated)| (form.to_owned(), mediated)));
    let values = walker.ending(Ending::Value).mediated(&[true, false]).walks(
        &node("barge"),
        &[Forward, Forward],
        Sample::new(9, 1),
    );
    let mut values: Vec<_> = values.unwrap().iter().map(|walk| walk.end().to_string()).collect();
    values.sort();
    assert_eq!(values, ["2", "30", "crowns"]);
}

fn keeping(graph: &dyn Graph) {
    let folder = tempfile::tempdir().unwrap();
    let saved = serde_json::to_string(&graph.keep_in(folder.path()).unwrap()).unwrap();
    let again =
        serde_json::from_str::<pgda_graph::GraphSource>(&saved).unwrap().open_in(folder.path(), &|_, _| ()).unwrap();
    assert_eq!(answers(&*again, "(JOIN (R at) (JOIN (R calls) barge))").unwrap(), ["quay"]);
    assert_eq!(graph.fingerprint().unwrap(), graph.fingerprint().unwrap());
}
