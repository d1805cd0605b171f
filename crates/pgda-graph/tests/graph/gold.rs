//! The gold forms of the benchmarks under `PGDA_DATA` give their recorded answers.

use std::path::PathBuf;

use pgda_graph::{Graph, Options, Sample, Schema, Store};
use pgda_sexpr::Expr;
use rayon::prelude::*;
use serde_json::Value;

use crate::support::endpoint;

/// Each set's name, graph file, number of forms, and whether its answers leave out topic entities.
const SETS: [(&str, &str, usize, bool); 3] = [
    ("geo", "graph.ttl", 747, false),
    ("pathquestion", "graph.ttl", 2400, false),
    ("freebase15k", "graph.ttl.gz", 1242, true),
];

fn folder(set: &str) -> PathBuf {
    PathBuf::from(std::env::var("PGDA_DATA").expect("set PGDA_DATA to the folder of the benchmarks")).join(set)
}

fn check<G: Graph>(open: impl Fn(&str, &str) -> G) {
    for (set, file, count, exclude_topic) in SETS {
        let graph = open(set, file);
        let text =
            ["train.jsonl", "test.jsonl"].map(|name| std::fs::read_to_string(folder(set).join(name)).unwrap()).concat();
        let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let records: Vec<_> = records.filter(|record| record["sexpr"] != "null").collect();
        let failure = |record: &Value| {
            let form: Expr = record["sexpr"].as_str().unwrap().parse().unwrap();
            let found = if exclude_topic { graph.execute_excluding_topic(&form) } else { graph.execute(&form) };
            let mut found = found.and_then(|found| graph.ids(&found)).unwrap_or_else(|error| vec![error.to_string()]);
            let mut expected: Vec<String> = serde_json::from_value(record["answers"].clone()).unwrap();
            found.sort();
            expected.sort();
            (found != expected).then(|| format!("{form}\n  gave {found:?}\n  not {expected:?}"))
        };
        let failures: Vec<_> = records.par_iter().filter_map(failure).collect();
        assert!(failures.is_empty(), "{} forms of {set} fail:\n{}", failures.len(), failures.join("\n"));
        assert_eq!(records.len(), count);
    }
}

#[test]
#[ignore = "needs PGDA_DATA"]
fn store() {
    check(|set, file| Store::open(folder(set).join(file)).unwrap());
}

#[test]
#[ignore = "needs PGDA_DATA, loaded by scripts/servers"]
fn server_virtuoso() {
    check(|set, _| endpoint("PGDA_VIRTUOSO", set, Options::default()));
}

#[test]
#[ignore = "needs PGDA_DATA, loaded by scripts/servers"]
fn server_oxigraph() {
    check(|set, _| endpoint("PGDA_OXIGRAPH", set, Options::default()));
}

/// Virtuoso sends 1,000 rows at a time, so these need pages, and the names need more than it sorts at once.
#[test]
#[ignore = "needs PGDA_DATA, loaded by scripts/servers"]
fn servers_agree_with_the_store_beyond_forms() {
    let [geo, freebase] = [SETS[0], SETS[2]].map(|(set, file, ..)| Store::open(folder(set).join(file)).unwrap());
    let names = &freebase.conventions().label_relations[0];
    for server in ["PGDA_VIRTUOSO", "PGDA_OXIGRAPH"] {
        let schema = |graph: &dyn Graph| serde_json::to_value(Schema::of(graph, &|_, _| ()).unwrap()).unwrap();
        assert_eq!(schema(&endpoint(server, "geo", Options::default())), schema(&geo));

        let relations = vec!["people.person.nationality".to_owned(), "/film/actor/film".to_owned()];
        let listed = endpoint(
            server,
            "freebase15k",
            Options { base: Some(pgda_sexpr::FREEBASE.into()), relations, ..Options::default() },
        );
        assert!(listed.triples(names, Sample::ALL).unwrap() == freebase.triples(names, Sample::ALL).unwrap());
        let schema = Schema::of(&listed, &|_, _| ()).unwrap();
        let covered: Vec<_> = schema.data_relations().map(|relation| &*relation.label).collect();
        assert_eq!(covered, ["film", "nationality"]);
    }
}
