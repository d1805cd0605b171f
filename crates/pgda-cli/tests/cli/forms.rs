//! The commands that need no model.

use serde_json::json;

use crate::Desk;

#[test]
fn a_file_and_its_store_give_the_same_answers() {
    let desk = Desk::new();
    desk.run("index world.ttl --out world.store", &[]).success();
    for graph in ["world.ttl", "world.store"] {
        assert_eq!(desk.run("query --graph", &[graph, "(COUNT Ship)"]).success().stdout, "7\n");
    }
}

#[test]
fn the_topic_can_be_left_out() {
    let (desk, neighbours) = (Desk::new(), "(JOIN located_on (JOIN (R located_on) applegarth))");
    let all = desk.run("query --graph world.ttl", &[neighbours]).success().stdout;
    let others = desk.run("query --graph world.ttl --exclude-topic", &[neighbours]).success().stdout;
    assert!(all.contains("applegarth\n") && all.lines().is_sorted());
    assert_eq!(others, all.replace("applegarth\n", ""));
}

#[test]
fn gold_forms_survive_sparql_and_score_in_full() {
    let desk = Desk::new();
    desk.write("both.jsonl", &desk.run("convert test.jsonl --from sexpr --graph world.ttl", &[]).success().stdout);
    desk.write("back.jsonl", &desk.run("convert both.jsonl --from sparql --graph world.ttl", &[]).success().stdout);
    desk.write("answers.jsonl", &desk.run("query --graph world.ttl --records back.jsonl", &[]).success().stdout);
    let scores = &desk.run("score --gold test.jsonl --predictions answers.jsonl --json", &[]).json_lines()[0];
    assert_eq!([&scores["questions"], &scores["f1"], &scores["accuracy"]], [&json!(25), &json!(1.0), &json!(1.0)]);
}

#[test]
fn a_record_that_does_not_convert_keeps_its_place() {
    let desk = Desk::new();
    let record =
        |sparql: &str| json!({ "question": "q", "sparql": format!("PREFIX : <http://example.org/> {sparql}") });
    desk.write(
        "two.jsonl",
        &format!("{}\n{}\n", record("SELECT ?x ?y { ?x :r ?y }"), record("SELECT ?x { :a :r ?x }")),
    );
    let records = desk.run("convert two.jsonl --from sparql --base http://example.org/", &[]).json_lines();
    assert!(records[0]["error"].is_string() && records[0]["sexpr"].is_null());
    assert_eq!(records[1]["sexpr"], "(JOIN (R r) a)");
}
