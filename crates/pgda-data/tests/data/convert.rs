use pgda_data::{Alpaca, Notation, Record, TranslateError, Translator, read_records};
use pgda_sexpr::{Conversion, Expr, FREEBASE, Name, SparqlConverter};
use serde_json::{Value, json};

use crate::benchmark;

fn record(sexpr: Option<&str>, sparql: Option<&str>) -> Record {
    Record { sexpr: sexpr.map(Into::into), sparql: sparql.map(Into::into), ..Record::new("7", "who wrote tide") }
}

fn converter() -> SparqlConverter {
    SparqlConverter::for_base("http://example.org/")
}

#[test]
fn each_notation_is_made_from_the_other() {
    let from_form = record(Some("(JOIN (R author) tide)"), Some("stale")).converted(Notation::Sexpr, &converter());
    assert!(from_form.sparql.as_ref().unwrap().contains(":tide :author ?x"));
    let from_query = record(Some("stale"), from_form.sparql.as_deref()).converted(Notation::Sparql, &converter());
    assert_eq!(from_query, from_form);
}

#[test]
fn normalisations_are_noted_once() {
    let query = "PREFIX : <http://example.org/> SELECT ?x { :tide :author ?x FILTER (?x != :tide) }";
    let once = record(None, Some(query)).converted(Notation::Sparql, &converter());
    assert_eq!(once.notes, ["dropped a != filter"]);
    assert_eq!(once.clone().converted(Notation::Sparql, &converter()), once);
}

#[test]
fn a_record_that_fails_keeps_its_source_and_says_why() {
    let failed = record(Some("(JOIN (R author) tide)"), Some("SELECT ?x {")).converted(Notation::Sparql, &converter());
    assert!(failed.error.is_some());
    assert_eq!((failed.sexpr, failed.sparql.as_deref()), (None, Some("SELECT ?x {")));
    let failed = record(None, Some("stale")).converted(Notation::Sexpr, &converter());
    assert_eq!((failed.error.as_deref(), failed.sparql), (Some("the record has no form"), None));
}

#[test]
fn a_translator_supplies_the_labels_that_a_record_lacks() {
    struct Shouting(SparqlConverter);
    impl Translator for Shouting {
        fn query_for(&self, form: &Expr) -> Result<String, TranslateError> {
            self.0.query_for(form)
        }
        fn form_for(&self, query: &str) -> Result<Conversion, TranslateError> {
            self.0.form_for(query)
        }
        fn label(&self, entity: &Name) -> Result<Option<String>, TranslateError> {
            Ok(Some(entity.local().to_uppercase()))
        }
    }
    let mut record = record(Some("(AND (JOIN author ada) (JOIN editor bo))"), None);
    record.entities.insert("ada".into(), "Ada".into());
    let labels = record.converted(Notation::Sexpr, &Shouting(converter())).entities;
    assert_eq!(labels.values().collect::<Vec<_>>(), ["Ada", "BO"]);
}

#[test]
fn alpaca_data_has_chatkbqas_layout_and_no_null_target() {
    let mut sound = record(Some("(JOIN (R book.written_work.author) m.01)"), None);
    sound.entities.insert("m.01".into(), "Tide".into());
    let alpaca = Alpaca::of(&[sound, record(None, None), record(Some("(JOIN"), None)]);
    let mut printed = Vec::new();
    alpaca.print(&mut printed).unwrap();
    let expected = json!([{
        "instruction": "Generate a Logical Form query that retrieves the information corresponding to the given question. \n",
        "input": "Question: { who wrote tide }",
        "output": "( JOIN ( R [ book , written work , author ] ) [ Tide ] )",
        "history": [],
    }]);
    assert_eq!(serde_json::from_slice::<Value>(&printed).unwrap(), expected);
    assert_eq!(alpaca.left_out.len(), 2);
}

#[test]
#[ignore = "needs the benchmark packs in PGDA_DATA"]
fn webqsp_converts_and_gives_chatkbqas_targets() {
    let path = benchmark("webqsp/WebQSP_train.json.gz");
    let records = read_records(&path).unwrap();
    let theirs: Vec<Value> = serde_json::from_reader(std::io::BufReader::new(flate2::read::GzDecoder::new(
        std::fs::File::open(path).unwrap(),
    )))
    .unwrap();
    let theirs = theirs.iter().filter(|record| record["sexpr"] != "null");
    let ours = Alpaca::of(&records).examples;
    let equal = ours.iter().zip(theirs).filter(|(ours, theirs)| theirs["normed_sexpr"] == ours.output).count();
    assert!(ours.len() == 2991 && equal as f64 >= 0.995 * 2991.0, "{equal} of {}", ours.len());

    let converter = SparqlConverter::for_base(FREEBASE);
    let converted = records.into_iter().map(|record| record.converted(Notation::Sparql, &converter));
    assert!(converted.filter(|record| record.error.is_none()).count() as f64 >= 0.99 * 3098.0);
}

#[test]
fn records_with_only_sparql_are_converted_from_that() {
    let query = Record { sparql: Some("SELECT ?x { :teacup :captain ?x }".to_owned()), ..Record::new("1", "?") };
    let form = Record { sexpr: Some("(JOIN (R captain) teacup)".to_owned()), ..query.clone() };
    assert_eq!(Notation::of(std::slice::from_ref(&query)), Notation::Sparql);
    assert_eq!(Notation::of(&[query, form]), Notation::Sexpr);
}

#[test]
fn examples_whose_entities_have_no_label_are_counted() {
    let bare = Record { sexpr: Some("(JOIN (R captain) s7)".to_owned()), ..Record::new("1", "?") };
    let labelled = Record { entities: [("s7".to_owned(), "Teacup".to_owned())].into(), ..bare.clone() };
    assert_eq!(Alpaca::of(&[bare, labelled]).unlabelled, 1);
}
