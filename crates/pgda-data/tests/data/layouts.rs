use pgda_data::{Record, parse_records, read_records};
use serde_json::{Value, json};

use crate::{benchmark, strings};

fn read(file: Value) -> Vec<Record> {
    parse_records(&format!("{file:#}"), "file").unwrap()
}

/// What every layout below says, in its own way.
fn expected() -> Record {
    Record {
        sexpr: Some("(JOIN (R author) m.1)".into()),
        sparql: Some("SELECT".into()),
        answers: Some(strings(&["m.2"])),
        entities: [("m.1".into(), "Tide".into())].into(),
        ..Record::new("7", "who wrote tide")
    }
}

#[test]
fn chatkbqa_merged() {
    let file = json!([
        {"ID": "7", "question": "who wrote tide", "comp_type": null, "answer": ["m.2"], "sparql": "SELECT",
         "sexpr": "(JOIN (R author) m.1)", "gold_entity_map": {"m.1": "Tide", "m.3": null}},
        {"ID": "8", "question": "why", "sexpr": "null"},
    ]);
    assert_eq!(read(file), [expected(), Record::new("8", "why")]);
}

#[test]
fn cwq() {
    let file = json!([{
        "ID": "7", "question": "who wrote tide", "sparql": "SELECT", "SExpr": "(JOIN (R author) m.1)",
        "answers": [{"answer": "Ada", "answer_id": "m.2", "aliases": []}],
    }]);
    let (entities, aliases) = (Default::default(), [("m.2".into(), vec!["Ada".into()])].into());
    assert_eq!(read(file), [Record { entities, aliases, ..expected() }]);
}

#[test]
fn grailqa() {
    let file = json!([{
        "qid": 7, "question": "who wrote tide", "sparql_query": "SELECT", "s_expression": "(JOIN (R author) m.1)",
        "answer": [{"answer_type": "Entity", "answer_argument": "m.2", "entity_name": "Ada"}],
        "graph_query": {"nodes": [
            {"node_type": "class", "id": "writer", "friendly_name": "Writer"},
            {"node_type": "entity", "id": "m.1", "friendly_name": "Tide"},
        ]},
    }]);
    assert_eq!(read(file), [expected()]);
}

#[test]
fn official_webqsp_takes_the_first_sound_parse() {
    let parse = |quality: &str, answer: &str| {
        json!({
            "AnnotatorComment": {"ParseQuality": quality, "QuestionQuality": "Good"},
            "Sparql": "SELECT", "SExpr": "(JOIN (R author) m.1)",
            "TopicEntityMid": "m.1", "TopicEntityName": "Tide", "Constraints": [],
            "Answers": [{"AnswerType": "Entity", "AnswerArgument": answer, "EntityName": null}],
        })
    };
    let records = read(json!({"Version": "1.0", "Questions": [
        {"QuestionId": "7", "RawQuestion": "Who wrote Tide?", "ProcessedQuestion": "who wrote tide",
         "Parses": [parse("Partial", "m.9"), parse("Complete", "m.2")]},
        {"QuestionId": "8", "RawQuestion": "Why?", "Parses": [parse("Partial", "m.9")]},
    ]}));
    let alternative_answers = vec![strings(&["m.9"])];
    assert_eq!(records[0], Record { alternative_answers, ..expected() });
    assert_eq!((&records[1].answers, records[1].notes.len()), (&None, 1));
}

#[test]
fn qald_takes_the_english_wording() {
    let records = read(json!({"dataset": {"id": "sample"}, "questions": [
        {"id": 7, "query": {"sparql": "SELECT"},
         "question": [{"language": "de", "string": "wer schrieb tide"}, {"language": "en", "string": "who wrote tide"}],
         "answers": [{"head": {"vars": ["x"]}, "results": {"bindings": [{"x": {"type": "uri", "value": "m.2"}}]}}]},
        {"id": "8", "query": {}, "question": [{"language": "fr", "string": "vraiment"}],
         "answers": [{"head": {}, "results": {}, "boolean": false}]},
    ]}));
    let entities = Default::default();
    assert_eq!(records[0], Record { sexpr: None, entities, ..expected() });
    assert_eq!(records[1].question, "vraiment");
    assert_eq!(records[1].answers, Some(strings(&["false"])));
}

#[test]
#[ignore = "needs the benchmark packs in PGDA_DATA"]
fn the_public_files_read_whole() {
    for (file, questions, forms) in [
        ("webqsp/WebQSP_train.json.gz", 3098, 2991),
        ("webqsp/WebQSP_test.json.gz", 1639, 1597),
        ("webqsp/official-format-sample.json.gz", 200, 0),
        ("cwq/test-a.json.gz", 1766, 1710),
        ("grailqa/sample-a.json.gz", 500, 500),
        ("freebase15k/train.jsonl", 794, 781),
        ("ck25/test.jsonl", 29, 0),
    ] {
        let records = read_records(benchmark(file)).unwrap();
        let with_form = records.iter().filter(|record| record.sexpr.is_some());
        assert_eq!((records.len(), with_form.count()), (questions, forms), "{file}");
        assert!(records.iter().all(|r| r.sparql.is_some() && r.answers.is_some()), "{file}");
    }
}
