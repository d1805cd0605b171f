//! The paper's retrieval, on a form with a mistyped entity and a relation that the graph calls something else.
//!
//! `cargo run --release --example refine`

use std::sync::Arc;

use pgda::model::{ModelFiles, Precision, SentenceEncoder};
use pgda::refine::{Catalog, Entities, Outcome, Reading, RefineSettings, Refiner};
use pgda::sexpr::Spelling;
use pgda::{Settings, Store};
use pgda_examples::fixture;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = Catalog::of(Arc::new(Store::open(fixture("world.ttl"))?), Spelling::Path)?;
    let encoder = SentenceEncoder::load(&ModelFiles::locate(&Settings::default().encoder)?, Precision::Int8)?;
    let readings = [Reading { form: Spelling::Path.parse("Ketlewick > inhabitants")?, log_prob: 0.0 }];
    let refined = Refiner::new(&catalog, &encoder, RefineSettings::paper()).refine(&readings, Entities::Linked(&[]))?;
    let Outcome::Answered { best, .. } = refined.outcome else { return Err("no answer".into()) };
    println!("{} {:?}", catalog.graph.shorten(&best.form)?, catalog.graph.labels(&best.answers)?);
    Ok(())
}
