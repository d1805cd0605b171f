//! A form, run on a graph.
//!
//! `cargo run --release --example query`

use pgda::{Graph, Store};
use pgda_examples::fixture;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let graph = Store::open(fixture("world.ttl"))?;
    let answers = graph.execute(&"(JOIN (R captain) (ARGMAX Ship length))".parse()?)?;
    println!("{:?}", graph.labels(&answers)?);
    Ok(())
}
