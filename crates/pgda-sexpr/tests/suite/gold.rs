//! The published data sets, from the folder in `PGDA_DATA`:
//! `cargo test -p pgda-sexpr gold -- --ignored --nocapture`

use std::collections::BTreeMap;
use std::io::Read;
use std::path::PathBuf;

use pgda_sexpr::{Candidate, Expr, FREEBASE, Lexicon, Note, Role, SparqlConverter, Spelling};
use serde_json::Value;

struct Record(Value);

impl Record {
    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|key| self.0[key].as_str())
    }

    fn id(&self) -> String {
        self.text(&["id", "ID"]).map_or_else(|| self.0["qid"].to_string(), String::from)
    }

    fn form(&self) -> Option<Expr> {
        self.text(&["sexpr", "SExpr", "s_expression"]).filter(|&text| text != "null").map(crate::form)
    }
}

/// The records of every file of questions in a set's folder.
fn records(set: &str) -> Vec<Record> {
    let folder = PathBuf::from(std::env::var_os("PGDA_DATA").expect("PGDA_DATA names the data folder")).join(set);
    let mut records = Vec::new();
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let (name, mut text) = (path.to_string_lossy(), String::new());
        if name.ends_with(".json.gz") {
            flate2::read::GzDecoder::new(std::fs::File::open(&path).unwrap()).read_to_string(&mut text).unwrap();
            records.extend(serde_json::from_str::<Value>(&text).unwrap().as_array().into_iter().flatten().cloned());
        } else if name.ends_with("train.jsonl") || name.ends_with("test.jsonl") {
            records.extend(std::fs::read_to_string(&path).unwrap().lines().map(|line| line.parse::<Value>().unwrap()));
        }
    }
    assert!(!records.is_empty(), "no records in {}", folder.display());
    records.into_iter().map(Record).collect()
}

#[test]
#[ignore = "needs PGDA_DATA"]
fn gold_forms_survive_every_round_trip() {
    for set in ["webqsp", "cwq", "grailqa", "geo", "pathquestion"] {
        let forms: Vec<_> = records(set).iter().filter_map(Record::form).collect();
        for form in &forms {
            assert_eq!(&crate::form(&form.to_string()), form);
            for spelling in [Spelling::Path, Spelling::Bracket] {
                assert_eq!(spelling.parse(&spelling.print(form)).unwrap().canonical(), form.canonical());
            }
            for converter in [FREEBASE, "http://example.org/"].map(SparqlConverter::for_base) {
                let back = converter.to_form(&converter.to_sparql(form).unwrap().to_string()).unwrap();
                assert_eq!((back.form.canonical().to_string(), back.notes), (form.canonical().to_string(), vec![]));
            }
        }
        println!("{set}: all {} forms survive", forms.len());
    }
}

#[test]
#[ignore = "needs PGDA_DATA"]
fn gold_bracket_spellings_are_reproduced() {
    let (mut equal, mut all) = (0, 0);
    for record in records("webqsp") {
        let Some(form) = record.form() else { continue };
        let labels = record.0["gold_entity_map"].as_object().unwrap();
        let candidates: Vec<_> =
            labels.iter().filter_map(|(id, label)| Some(Candidate::new(id, label.as_str()?, None))).collect();
        let mut entries: Vec<(Role, &str, Option<&str>)> = Vec::new();
        form.visit_names(|role, name| entries.push((role, name.as_str(), None)));
        let ours =
            Spelling::Bracket.print(&Lexicon::new(Spelling::Bracket, entries).spell(&form, &candidates).unwrap());
        let theirs = record.text(&["normed_sexpr"]).unwrap();
        if ours != theirs {
            println!("{}\n  ours   {ours}\n  theirs {theirs}", record.id());
        }
        (equal, all) = (equal + usize::from(ours == theirs), all + 1);
    }
    println!("webqsp: {equal} of {all} bracket spellings are equal");
    assert!(equal as f64 >= 0.995 * all as f64);
}

#[test]
#[ignore = "needs PGDA_DATA"]
fn gold_queries_convert() {
    let mut short = Vec::new();
    for (set, needed) in [("webqsp", 0.99), ("cwq", 0.985), ("grailqa", 0.995), ("ck25", 26.0 / 29.0)] {
        let converter = SparqlConverter::for_base(if set == "ck25" { "http://example.org/" } else { FREEBASE });
        let records = records(set);
        let mut outcomes: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for record in &records {
            let outcome = match (converter.to_form(record.text(&["sparql", "sparql_query"]).unwrap()), record.form()) {
                (Err(error), gold) => {
                    format!("fails{}: {error}", if gold.is_some() { ", though it has a form" } else { "" })
                }
                (Ok(_), None) => "converts, and the source has no form".into(),
                (Ok(ours), Some(gold)) if ours.form.canonical() == gold.canonical() => {
                    "equals the source's form".into()
                }
                (Ok(ours), Some(gold)) => {
                    println!("{}\n  ours   {}\n  theirs {}", record.id(), ours.form, gold.canonical());
                    format!("differs{}", if ours.notes.contains(&Note::SharedNode) { ", at a shared node" } else { "" })
                }
            };
            outcomes.entry(outcome).or_default().push(record.id());
        }
        let failed: usize =
            outcomes.iter().filter(|(outcome, _)| outcome.starts_with("fails")).map(|(_, ids)| ids.len()).sum();
        println!("{set}: {} of {} convert", records.len() - failed, records.len());
        for (outcome, ids) in outcomes {
            println!("{:6} {outcome} ({})", ids.len(), ids[..ids.len().min(4)].join(", "));
        }
        short.extend((((records.len() - failed) as f64 / records.len() as f64) < needed).then_some(set));
    }
    assert_eq!(short, [""; 0]);
}
