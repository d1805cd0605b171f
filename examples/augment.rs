//! A few questions from each augmenter. An argument names another writer.
//!
//! `cargo run --release --example augment`

use pgda::{Augmenter, Builder, Settings, Store, read_records};
use pgda_examples::{fixture, writer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut settings = Settings { writer: writer(), ..Settings::default() };
    (settings.augment.max_records, settings.augment.cold.records, settings.augment.cold.max_entries) =
        (Some(5), Some(5), 3);
    let builder = Builder::new(Store::open(fixture("world.ttl"))?)
        .examples(read_records(fixture("train.jsonl"))?)
        .settings(settings);
    for augmenter in Augmenter::ALL {
        for record in builder.augment(augmenter)?.records {
            println!("{augmenter}: {} {}", record.question, record.sexpr.unwrap_or_default());
        }
    }
    Ok(())
}
