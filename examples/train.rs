//! A LoRA adapter from pairs of text.
//!
//! `cargo run --release --example train`

use pgda::Settings;
use pgda::model::{LanguageModel, ModelFiles, Passes, Precision};
use pgda::train::{Example, TrainSettings, Trainer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let model = LanguageModel::load(&ModelFiles::locate(&Settings::default().model)?, Precision::Int8, Passes::Both)?;
    let examples = ["Teacup", "Dandelion", "Marigold"]
        .map(|ship| Example { prompt: format!("who commands the {ship} =>"), target: format!(" {ship} > captain") });
    let trained = Trainer::new(&model, TrainSettings { epochs: 8, ..TrainSettings::default() }).train(&examples)?;
    trained.log.iter().for_each(|step| println!("step {}: loss {:.3}", step.step, step.loss));
    Ok(())
}
