//! The options that change a recipe's settings.

use std::num::NonZeroUsize;

use clap::Args;
use pgda::model::{Module, Precision};
use pgda::{Augmenter, Recipe, Settings};

const TRAINING: &str = "Training (the recipe gives the defaults)";

#[derive(Args)]
pub struct WriterArgs {
    /// guided, or paper for the published method
    #[arg(long, default_value = "guided")]
    recipe: Recipe,
    /// The instruct model that writes questions: a name on the hub, or a folder
    #[arg(long, value_name = "MODEL", default_value_t = Settings::default().writer)]
    writer: String,
    /// Decides every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

impl WriterArgs {
    pub fn settings(self) -> Settings {
        let mut settings = Settings { writer: self.writer, ..self.recipe.into() };
        settings.train.seed = self.seed;
        settings
    }
}

/// A list, as one value of an option.
#[derive(Clone)]
struct List<T>(Vec<T>);

fn augmenters(text: &str) -> Result<List<Augmenter>, pgda::augment::Error> {
    text.split(',')
        .filter(|_| !text.eq_ignore_ascii_case("none"))
        .map(|name| name.trim().parse())
        .collect::<Result<_, _>>()
        .map(List)
}

fn modules(text: &str) -> pgda::model::Result<List<Module>> {
    match text {
        "all-linear" => Ok(List(Module::ALL.to_vec())),
        _ => text.split(',').map(|name| name.trim().parse()).collect::<Result<_, _>>().map(List),
    }
}

#[derive(Args)]
pub struct BuildArgs {
    #[command(flatten)]
    writer: WriterArgs,
    /// The augmenters to run, or none
    #[arg(long, value_name = "LIST", default_value = "spqg,spqr,arpe", value_parser = augmenters)]
    augment: List<Augmenter>,
    /// The parser: a name on the hub, or a folder
    #[arg(long, default_value_t = Settings::default().model)]
    model: String,
    /// The sentence encoder for retrieval
    #[arg(long, value_name = "MODEL", default_value_t = Settings::default().encoder)]
    encoder: String,
    /// The width of the beam search [default: the recipe's]
    #[arg(long, value_name = "WIDTH")]
    beam: Option<NonZeroUsize>,
    /// The parser's frozen weights: int8 or f32
    #[arg(long, help_heading = TRAINING)]
    precision: Option<Precision>,
    /// Passes over the examples
    #[arg(long, help_heading = TRAINING)]
    epochs: Option<NonZeroUsize>,
    /// The peak learning rate
    #[arg(long, help_heading = TRAINING)]
    lr: Option<f32>,
    /// Examples a step
    #[arg(long, help_heading = TRAINING)]
    batch: Option<NonZeroUsize>,
    /// LoRA's rank
    #[arg(long, help_heading = TRAINING)]
    rank: Option<NonZeroUsize>,
    /// all-linear, or a list such as q_proj,v_proj
    #[arg(long, value_name = "LIST", value_parser = modules, help_heading = TRAINING)]
    modules: Option<List<Module>>,
    /// How many layers to adapt, from the top
    #[arg(long, help_heading = TRAINING)]
    layers: Option<NonZeroUsize>,
    /// The share of LoRA's inputs that are dropped
    #[arg(long, help_heading = TRAINING)]
    dropout: Option<f32>,
}

impl BuildArgs {
    pub fn settings(self) -> Settings {
        fn set<T>(setting: &mut T, given: Option<impl Into<T>>) {
            if let Some(given) = given {
                *setting = given.into();
            }
        }
        let mut settings =
            Settings { model: self.model, encoder: self.encoder, augmenters: self.augment.0, ..self.writer.settings() };
        set(&mut settings.ask.beam.width, self.beam);
        set(&mut settings.ask.precision, self.precision);
        set(&mut settings.train.epochs, self.epochs);
        settings.enough_examples = settings.enough_examples.filter(|_| self.epochs.is_none());
        set(&mut settings.train.learning_rate, self.lr);
        set(&mut settings.train.batch, self.batch);
        set(&mut settings.train.adapter.rank, self.rank);
        set(&mut settings.train.adapter.modules, self.modules.map(|modules| modules.0));
        set(&mut settings.train.adapter.layers, self.layers.map(NonZeroUsize::get));
        set(&mut settings.train.dropout, self.dropout);
        settings
    }
}
