//! The options that change a recipe's settings.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use pgda::decode::BeamSettings;
use pgda::model::{Device, Module, Precision, Template};
use pgda::train::{Schedule, Stopping};
use pgda::{Augmenter, Recipe, Settings};

use crate::Result;

const TRAINING: &str = "Training (the recipe gives the defaults)";
const DECODING: &str = "Beam search (the recipe gives the defaults)";

fn set<T>(setting: &mut T, given: Option<impl Into<T>>) {
    if let Some(given) = given {
        *setting = given.into();
    }
}

/// A list, as one value of an option.
#[derive(Clone)]
struct List<T>(Vec<T>);

fn augmenters(text: &str) -> std::result::Result<List<Augmenter>, pgda::augment::Error> {
    let names = text.split(',').filter(|_| !text.eq_ignore_ascii_case("none"));
    names.map(|name| name.trim().parse()).collect::<std::result::Result<_, _>>().map(List)
}

fn modules(text: &str) -> pgda::model::Result<List<Module>> {
    match text {
        "all-linear" => Ok(List(Module::ALL.to_vec())),
        _ => text.split(',').map(|name| name.trim().parse()).collect::<pgda::model::Result<_>>().map(List),
    }
}

#[derive(Args)]
pub struct DeviceArgs {
    /// Where language models run: cpu, cuda, cuda:1 or metal
    #[arg(long, default_value = "cpu")]
    pub device: Device,
}

#[derive(Args)]
pub struct RecipeArgs {
    /// guided, or paper for the published method [default: guided]
    #[arg(long)]
    recipe: Option<Recipe>,
    /// Decides every random choice
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    on: DeviceArgs,
}

impl RecipeArgs {
    pub fn settings(self, adapter: Option<&Path>) -> Result<Settings> {
        let mut settings = match adapter {
            Some(folder) => Settings::for_adapter(folder, self.recipe.unwrap_or(Recipe::Paper))?,
            None => self.recipe.unwrap_or_default().into(),
        };
        (settings.train.seed, settings.device) = (self.seed, self.on.device);
        Ok(settings)
    }
}

#[derive(Args)]
pub struct WriterArgs {
    /// The instruct model that writes questions: a name on the hub, or a folder
    #[arg(long, value_name = "MODEL", default_value_t = Settings::default().writer)]
    pub writer: String,
}

#[derive(Args)]
pub struct BuildArgs {
    /// The augmenters to run, or none
    #[arg(long, value_name = "LIST", default_value = "spqg,spqr,arpe", value_parser = augmenters)]
    augment: List<Augmenter>,
    #[command(flatten)]
    writer: WriterArgs,
    /// A trained adapter in PEFT's layout, or another answerer's folder, in place of augmenting and training.
    /// For PEFT's, the default recipe is paper
    #[arg(long, value_name = "DIR")]
    adapter: Option<PathBuf>,
    #[command(flatten)]
    parser: ParserArgs,
}

impl BuildArgs {
    pub fn settings(self) -> Result<Settings> {
        Ok(Settings {
            augmenters: self.augment.0,
            writer: self.writer.writer,
            ..self.parser.settings(self.adapter.as_deref())?
        })
    }
}

#[derive(Args)]
pub struct ParserArgs {
    #[command(flatten)]
    recipe: RecipeArgs,
    /// The parser: a name on the hub, or a folder [default: the adapter's, or HuggingFaceTB/SmolLM2-135M-Instruct]
    #[arg(long)]
    model: Option<String>,
    /// The sentence encoder for retrieval, a BERT or RoBERTa model [default: sentence-transformers/all-MiniLM-L6-v2]
    #[arg(long, value_name = "MODEL")]
    encoder: Option<String>,
    /// What a prompt is wrapped in: nothing, the model's chat template, or a Jinja file [default: none]
    #[arg(long, value_name = "none|chat|FILE")]
    template: Option<PathBuf>,
    /// The parser's frozen weights: int8, bf16 or f32 [default: int8, which on a GPU is bf16]
    #[arg(long)]
    precision: Option<Precision>,
    #[command(flatten)]
    training: TrainingArgs,
    #[command(flatten)]
    beam: BeamArgs,
}

impl ParserArgs {
    pub fn settings(self, adapter: Option<&Path>) -> Result<Settings> {
        let mut settings = self.recipe.settings(adapter)?;
        let template = self.template.map(|name| match name.to_str().map(str::to_lowercase).as_deref() {
            Some("none") => Ok(Template::None),
            Some("chat") => Ok(Template::Chat),
            _ => Template::from_file(&name),
        });
        set(&mut settings.ask.template, template.transpose()?);
        set(&mut settings.model, self.model);
        set(&mut settings.encoder, self.encoder);
        set(&mut settings.ask.precision, self.precision);
        self.training.apply(&mut settings);
        self.beam.apply(&mut settings.ask.beam);
        Ok(settings)
    }
}

#[derive(Args)]
#[command(next_help_heading = TRAINING)]
struct TrainingArgs {
    /// Passes over the examples
    #[arg(long)]
    epochs: Option<NonZeroUsize>,
    /// The peak learning rate
    #[arg(long)]
    lr: Option<f32>,
    /// Examples a step; they are accumulated over as many passes as memory needs
    #[arg(long)]
    batch: Option<NonZeroUsize>,
    /// LoRA's rank
    #[arg(long)]
    rank: Option<NonZeroUsize>,
    /// LoRA's updates are scaled by this over the rank
    #[arg(long)]
    alpha: Option<f32>,
    /// all-linear, or a list such as q_proj,v_proj
    #[arg(long, value_name = "LIST", value_parser = modules)]
    modules: Option<List<Module>>,
    /// How many layers to adapt, from the top
    #[arg(long)]
    layers: Option<NonZeroUsize>,
    /// The share of LoRA's inputs that are dropped
    #[arg(long)]
    dropout: Option<f32>,
    /// The share of the steps over which the rate rises
    #[arg(long, value_name = "SHARE")]
    warmup: Option<f32>,
    /// How the rate falls: linear, cosine or constant
    #[arg(long)]
    schedule: Option<Schedule>,
    /// The greatest length of a gradient
    #[arg(long, value_name = "LENGTH")]
    clip: Option<f32>,
    /// AdamW's weight decay
    #[arg(long, value_name = "RATE")]
    weight_decay: Option<f32>,
    /// Never trains on this share of the questions, keeps the epoch that is best on them, and stops early
    #[arg(long, value_name = "SHARE")]
    holdout: Option<f32>,
    /// The epochs without a better held-out score after which to stop
    #[arg(long, value_name = "EPOCHS", default_value = "3", requires = "holdout")]
    patience: NonZeroUsize,
    /// The most memory that training may take [default: what is free]
    #[arg(long, value_name = "MIB")]
    memory: Option<u64>,
}

impl TrainingArgs {
    fn apply(self, settings: &mut Settings) {
        let train = &mut settings.train;
        set(&mut train.epochs, self.epochs);
        set(&mut train.learning_rate, self.lr);
        set(&mut train.batch, self.batch);
        set(&mut train.adapter.rank, self.rank);
        set(&mut train.adapter.alpha, self.alpha);
        set(&mut train.adapter.modules, self.modules.map(|modules| modules.0));
        set(&mut train.adapter.layers, self.layers.map(NonZeroUsize::get));
        set(&mut train.dropout, self.dropout);
        set(&mut train.warmup, self.warmup);
        set(&mut train.schedule, self.schedule);
        set(&mut train.clip, self.clip);
        set(&mut train.weight_decay, self.weight_decay);
        set(&mut train.holdout, self.holdout);
        set(&mut train.stopping, self.holdout.map(|_| Stopping::Early { patience: self.patience.get() }));
        settings.enough_examples = settings.enough_examples.filter(|_| self.epochs.is_none());
        settings.memory = self.memory.map(|mebibytes| mebibytes.saturating_mul(1 << 20));
    }
}

#[derive(Args)]
#[command(next_help_heading = DECODING)]
pub struct BeamArgs {
    /// The width of the beam
    #[arg(long, value_name = "WIDTH")]
    beam: Option<NonZeroUsize>,
    /// Parts the beam into so many diverse groups
    #[arg(long, value_name = "GROUPS")]
    beam_groups: Option<NonZeroUsize>,
    /// What a group pays for a token that an earlier group took
    #[arg(long, value_name = "PENALTY")]
    diversity: Option<f32>,
    /// A beam's log-probability is divided by its length to this power
    #[arg(long, value_name = "POWER")]
    length_penalty: Option<f32>,
}

impl BeamArgs {
    pub fn apply(self, settings: &mut BeamSettings) {
        set(&mut settings.width, self.beam);
        set(&mut settings.groups, self.beam_groups);
        set(&mut settings.diversity, self.diversity);
        set(&mut settings.length_penalty, self.length_penalty);
        // A beam that was asked for is filled, however unlikely its last members are.
        settings.margin = settings.margin.filter(|_| self.beam.is_none());
    }
}
