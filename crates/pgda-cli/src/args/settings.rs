//! The options that change a recipe's settings.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::Args;
use pgda::decode::BeamSettings;
use pgda::model::{Device, Module, Precision, Template};
use pgda::train::{Schedule, Stopping};
use pgda::{Augmenter, Recipe, Settings};
use serde_json::Value;

use crate::Result;

const WRITING: &str = "Writing questions";
const AMOUNTS: &str = "Amounts (the recipe gives the defaults)";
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
    /// Any setting by its dotted name, such as augment.spqg.templates=5; may be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = assignment)]
    set: Vec<(String, Value)>,
    #[command(flatten)]
    on: DeviceArgs,
}

/// The value is JSON, or else text.
fn assignment(text: &str) -> std::result::Result<(String, Value), String> {
    let (name, value) = text.split_once('=').ok_or("expected NAME=VALUE")?;
    let value = serde_json::from_str(value).unwrap_or_else(|_| value.trim().into());
    Settings::default().set(name, &value).map_err(|cause| cause.to_string())?;
    Ok((name.to_owned(), value))
}

impl RecipeArgs {
    pub fn settings(self, adapter: Option<&Path>) -> Result<Settings> {
        let mut settings = match adapter {
            Some(folder) => Settings::for_adapter(folder, self.recipe.unwrap_or(Recipe::Paper))?,
            None => self.recipe.unwrap_or_default().into(),
        };
        (settings.train.seed, settings.device) = (self.seed, self.on.device);
        self.set.iter().try_for_each(|(name, value)| settings.set(name, value))?;
        Ok(settings)
    }
}

#[derive(Args)]
#[command(next_help_heading = WRITING)]
pub struct WriterArgs {
    /// The instruct model: a name on the hub, a folder, or the URL of an OpenAI-compatible server, whose key is read
    /// from PGDA_WRITER_KEY [default: HuggingFaceTB/SmolLM2-1.7B-Instruct]
    #[arg(long, value_name = "MODEL|URL")]
    writer: Option<String>,
    /// The model to ask the server for [default: its only one]
    #[arg(long, value_name = "NAME", requires = "writer")]
    writer_model: Option<String>,
    /// The most requests that the server gets at a time [default: 8]
    #[arg(long, value_name = "REQUESTS", requires = "writer")]
    writer_concurrency: Option<NonZeroUsize>,
    /// Keeps the writer's replies, so that none is paid for twice [default: in or beside the output]
    #[arg(long, value_name = "FILE")]
    replies: Option<PathBuf>,
    /// Your words for relations and classes, and terms of your own; `pgda glossary` writes a first one
    #[arg(long, value_name = "FILE")]
    glossary: Option<PathBuf>,
}

impl WriterArgs {
    pub fn apply(self, mut settings: Settings) -> Settings {
        set(&mut settings.writer, self.writer);
        set(&mut settings.writer_model, self.writer_model);
        set(&mut settings.writer_concurrency, self.writer_concurrency);
        set(&mut settings.replies, self.replies);
        set(&mut settings.augment.cold.glossary, self.glossary);
        settings
    }
}

#[derive(Args)]
#[command(next_help_heading = AMOUNTS)]
pub struct AmountArgs {
    /// SPQG's k: templates for each relation
    #[arg(long, value_name = "K")]
    templates: Option<NonZeroUsize>,
    /// SPQR's rw: rewrites of each question
    #[arg(long, value_name = "RW")]
    rewrites: Option<NonZeroUsize>,
    /// How many of the commonest reasoning patterns SPQR and ARPE use: the paper's r
    #[arg(long, value_name = "R")]
    patterns: Option<NonZeroUsize>,
    /// ARPE's n: paths from each answer
    #[arg(long, value_name = "N")]
    paths: Option<NonZeroUsize>,
    /// The most records that ARPE makes for a pattern
    #[arg(long, value_name = "RECORDS")]
    per_pattern: Option<NonZeroUsize>,
    /// The most records from each augmenter, in place of the recipe's budget
    #[arg(long, value_name = "RECORDS")]
    max_records: Option<NonZeroUsize>,
}

impl AmountArgs {
    pub fn apply(self, mut settings: Settings) -> Settings {
        let augment = &mut settings.augment;
        set(&mut augment.spqg.templates, self.templates);
        set(&mut augment.spqr.rewrites, self.rewrites);
        set(&mut augment.spqr.patterns, self.patterns.map(NonZeroUsize::get));
        set(&mut augment.arpe.patterns, self.patterns);
        set(&mut augment.arpe.paths_per_answer, self.paths);
        set(&mut augment.arpe.max_per_pattern, self.per_pattern.map(NonZeroUsize::get));
        if let Some(most) = self.max_records.map(NonZeroUsize::get) {
            (augment.share, augment.max_records, augment.cold.records) = (None, Some(most), Some(most));
            (augment.spqg.max_requests, augment.spqr.max_requests, augment.arpe.max_requests) = (None, None, None);
        }
        settings
    }
}

#[derive(Args)]
pub struct BuildArgs {
    /// The augmenters to run, or none. With no training questions, cold does the work of the others [default: spqg,spqr,arpe,cold]
    #[arg(long, value_name = "LIST", value_parser = augmenters)]
    augment: Option<List<Augmenter>>,
    /// A trained adapter in PEFT's layout, or another answerer's folder, in place of augmenting and training.
    /// For PEFT's, the default recipe is paper
    #[arg(long, value_name = "DIR")]
    adapter: Option<PathBuf>,
    #[command(flatten)]
    parser: ParserArgs,
    #[command(flatten)]
    writer: WriterArgs,
    #[command(flatten)]
    amounts: AmountArgs,
}

impl BuildArgs {
    pub fn settings(self) -> Result<Settings> {
        let mut settings = self.amounts.apply(self.writer.apply(self.parser.settings(self.adapter.as_deref())?));
        set(&mut settings.augmenters, self.augment.map(|list| list.0));
        Ok(settings)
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
            _ if !name.exists() => {
                Err(format!("unknown template `{}`: use none, chat or a Jinja file", name.display()))
            }
            _ => Template::from_file(&name).map_err(|cause| cause.to_string()),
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
