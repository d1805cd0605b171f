//! Beam search that a graph steers. Even a model with no adapter writes only forms that fit the schema.
//!
//! `cargo run --release --example decode`

use std::sync::Arc;

use pgda::decode::{BeamSettings, Guide, beam_search};
use pgda::model::{LanguageModel, ModelFiles, Passes, Precision};
use pgda::refine::Catalog;
use pgda::sexpr::Spelling;
use pgda::{Settings, Store};
use pgda_examples::fixture;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalog = Catalog::of(Arc::new(Store::open(fixture("world.ttl"))?), Spelling::Path)?;
    let model =
        LanguageModel::load(&ModelFiles::locate(&Settings::default().model)?, Precision::Int8, Passes::Forward)?;
    let (tokenizer, candidates) = (model.tokenizer(), catalog.candidates(["https://example.org/isles/teacup"])?);

    let prompt = tokenizer.encode_prompt("the area of Thistledown => Thistledown > area\nthe captain of Teacup => Teacup > captain\nthe length of Teacup =>")?;
    let guide = Guide::new(&*catalog.graph, &catalog.schema, &catalog.lexicon, &candidates, tokenizer.spellings())?;
    let settings = BeamSettings { width: 4, max_tokens: 12, ..BeamSettings::default() };
    for beam in beam_search(&mut model.session(None)?, &[(&prompt, &guide)], &settings)?.concat() {
        println!("{:.1}{}", beam.log_prob, tokenizer.decode(&beam.tokens)?);
    }
    Ok(())
}
