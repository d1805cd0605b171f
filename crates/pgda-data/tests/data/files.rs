use std::fs;

use pgda_data::{Prediction, Record, parse_records, read_predictions, read_records, write_lines};
use serde::ser::{Error, Serialize, Serializer};

use crate::strings;

fn error_of(text: &str) -> String {
    parse_records(text, "q.jsonl").unwrap_err().to_string()
}

#[test]
fn every_field_survives_a_file_plain_or_gzipped() {
    let records = [
        Record {
            sexpr: Some("(JOIN (R author) tide)".into()),
            sparql: Some("SELECT ?x {\n}".into()),
            answers: Some(strings(&["ada"])),
            alternative_answers: vec![strings(&["bo"])],
            entities: [("tide".into(), "\"Tide\" 潮".into())].into(),
            source: Some("spqg".into()),
            notes: strings(&["a note"]),
            error: Some("a cause".into()),
            ..Record::new("a", "Who wrote Tide?")
        },
        Record { answers: Some(vec![]), ..Record::new("no answer", "Who wrote nothing?") },
        Record::new("answers unknown", "Who?"),
    ];
    let folder = tempfile::tempdir().unwrap();
    for (name, first_byte) in [("q.jsonl", b'{'), ("q.jsonl.gz", 0x1f)] {
        let path = folder.path().join(name);
        write_lines(&path, &records).unwrap();
        assert_eq!(fs::read(&path).unwrap()[0], first_byte);
        assert_eq!(read_records(&path).unwrap(), records);
    }
}

#[test]
fn a_failed_write_keeps_the_old_file() {
    struct Unwritable;
    impl Serialize for Unwritable {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(S::Error::custom("no"))
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("q.jsonl");
    fs::write(&path, "old").unwrap();
    assert!(write_lines(&path, &[Unwritable]).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_file_saved_on_windows_reads_like_a_clean_one() {
    let clean = "{\"question\": \"a\"}\n{\"question\": \"b\", \"answers\": [\"8\"]}";
    let saved = "\u{feff}{\"Question\": \"a\"}\r\n\r\n {\"question\": \"b\", \"answers\": [8]}\r\n";
    let records = parse_records(saved, "saved").unwrap();
    assert_eq!(records, parse_records(clean, "clean").unwrap());
    assert_eq!(records[1].id, "2");
    assert_eq!(records[1].origin.to_string(), "saved, line 3");
}

#[test]
fn errors_name_the_file_the_place_and_the_cause() {
    let good = r#"{"question": "a"}"#;
    for (bad, expected) in [
        (r#"{"question": "b""#, "broken JSON"),
        (r#"{"text": "b"}"#, r#"no value for `question` (the fields are ["text"])"#),
        (r#"{"question": " "}"#, "the question is empty"),
        (r#"{"question": "b", "answers": "x"}"#, "in `answers`: expected a list"),
        (r#"{"question": "b", "answers": [null]}"#, "in `answers`: expected text"),
        (r#"{"question": "b", "sexpr": 3}"#, "in `sexpr`: invalid type"),
        (r#""b""#, "expected an object"),
    ] {
        let error = error_of(&format!("{good}\n\n{bad}\n{good}\n"));
        assert!(error.starts_with(&format!("q.jsonl, line 3: {expected}")), "{error}");
    }
    assert!(error_of(&format!("[{good}, {{}}]")).starts_with("q.jsonl, record 2: no value"));
    assert!(error_of(&"[".repeat(100_000)).contains("recursion limit"));
}

#[test]
fn unreadable_files_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("q.jsonl.gz");
    let error = || read_records(&path).unwrap_err().to_string();
    assert!(error().contains("q.jsonl.gz"));

    write_lines(&path, &[Record::new("1", "Who?")]).unwrap();
    let whole = fs::read(&path).unwrap();
    fs::write(&path, &whole[..whole.len() - 4]).unwrap();
    assert!(error().starts_with("cannot read"), "a cut-off archive");

    fs::write(&path, b"{\"question\": \"caf\xe9\"}").unwrap();
    assert!(error().contains("UTF-8"));
}

#[test]
fn predictions_need_an_id_and_answers() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("p.jsonl");
    let read = |text: &str| {
        fs::write(&path, text).unwrap();
        read_predictions(&path).map_err(|error| error.to_string())
    };
    let expected = Ok(vec![Prediction::new("7", strings(&["ada"]))]);
    assert_eq!(read(r#"{"id": 7, "answers": ["ada"]}"#), expected);
    assert_eq!(read(r#"[{"QuestionId": "7", "Answers": ["ada"]}]"#), expected);
    assert_eq!(read(r#"{"id": 7, "answers": [{"id": "ada", "label": "Ada"}]}"#), expected);
    assert!(read(r#"{"id": 7}"#).unwrap_err().contains("`answers`"));
    assert!(read(r#"{"answers": []}"#).unwrap_err().contains("`id`"));
}

#[test]
fn a_broken_form_is_an_error_only_when_it_is_asked_for() {
    let text =
        "{\"question\": \"a\", \"sexpr\": \"null\"}\n{\"id\": \"b\", \"question\": \"b\", \"sexpr\": \"(JOIN r\"}";
    let records = parse_records(text, "q.jsonl").unwrap();
    assert_eq!(records[0].form().unwrap(), None);
    let error = records[1].form().unwrap_err().to_string();
    assert!(error.starts_with("q.jsonl, line 2 (id \"b\"): broken form at byte 7"), "{error}");
}
