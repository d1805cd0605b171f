//! How often linking finds all of a question's entities, and how long it takes. It needs no model.
//!
//! `linking GRAPH TRAIN TEST [--misses]` prints one JSON object.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use pgda::refine::{Catalog, Linker, Mentions};
use pgda::sexpr::{Name, Role, Spelling};
use pgda::{Record, Store, read_records};

/// Each question, with the IRIs of the entities that its record lists.
fn questions<'a>(catalog: &Catalog, records: &'a [Record]) -> pgda::graph::Result<Vec<(&'a str, Vec<String>)>> {
    let iri = |id: &String| catalog.graph.resolve_name(Role::Entity, &Name::from_id(id));
    let listed = records.iter().filter(|record| !record.entities.is_empty());
    listed
        .map(|record| Ok((record.question.as_str(), record.entities.keys().map(iri).collect::<Result<_, _>>()?)))
        .collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [graph, train, test, options @ ..] = &arguments[..] else {
        return Err("usage: linking GRAPH TRAIN TEST [--misses]".into());
    };
    let catalog = Catalog::of(Arc::new(Store::open(graph)?), Spelling::Path)?;
    let (train, test) = (read_records(train)?, read_records(test)?);
    let mentions = Mentions::learn(&catalog, &questions(&catalog, &train)?)?;
    let (linker, test) = (Linker::new(&catalog, &mentions), questions(&catalog, &test)?);

    let (start, mut found, mut candidates) = (Instant::now(), 0, 0);
    for (question, entities) in &test {
        let linked = linker.link(question)?.candidates;
        let missed: Vec<_> =
            entities.iter().filter(|&iri| linked.iter().all(|candidate| candidate.iri != *iri)).collect();
        (found, candidates) = (found + usize::from(missed.is_empty()), candidates + linked.len());
        if !missed.is_empty() && !options.is_empty() {
            let names = |candidates: Vec<pgda::sexpr::Candidate>| {
                candidates.into_iter().map(|candidate| candidate.name).collect::<Vec<_>>()
            };
            eprintln!("{question}: missed {:?}, linked {:?}", names(catalog.candidates(missed)?), names(linked));
        }
    }
    let mean = |total: f64| total / test.len() as f64;
    let figures = serde_json::json!({
        "questions": test.len(),
        "linked": mean(found as f64),
        "candidates": mean(candidates as f64),
        "milliseconds": mean(start.elapsed().as_secs_f64() * 1e3),
    });
    println!("{figures}");
    Ok(())
}
