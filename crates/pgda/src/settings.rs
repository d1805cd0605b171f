//! Every setting of the pipeline, and the two recipes that give them values.

use std::str::FromStr;

use pgda_augment::Augmenter;
use pgda_decode::BeamSettings;
use pgda_model::{AdapterSettings, Module, Precision};
use pgda_refine::RefineSettings;
use pgda_sexpr::{Prompt, Spelling};
use pgda_train::{Schedule, TrainSettings};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// A set of values for the [`Settings`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Recipe {
    /// The path spelling, decoding that the graph steers, and no answer where nothing fits.
    #[default]
    Guided,
    /// The published method: the bracket spelling, free decoding, and the first candidate that returns anything.
    Paper,
}

impl FromStr for Recipe {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "guided" => Ok(Self::Guided),
            "paper" => Ok(Self::Paper),
            _ => Err(Error::Setting(format!("unknown recipe `{text}`: use guided or paper"))),
        }
    }
}

/// The settings that an answerer keeps and answers by.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AskSettings {
    /// How the parser's frozen weights are held, in training too.
    pub precision: Precision,
    /// How a question is put to the parser.
    pub prompt: Prompt,
    /// Whether the grammar and the schema steer decoding. It needs the path spelling.
    pub guided: bool,
    /// The beam search.
    pub beam: BeamSettings,
    /// Retrieval, and the choice of an answer. A build turns on `exclude_topic` if that reproduces more training answers.
    pub refine: RefineSettings,
    /// A reading that the parser gives less probability than this is not answered.
    pub least_confidence: f32,
}

/// Everything that decides a build, besides the graph and the records.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Settings {
    /// The parser: a name on the hub, or a folder.
    pub model: String,
    /// The instruct model that writes questions.
    pub writer: String,
    /// The sentence encoder for retrieval.
    pub encoder: String,
    /// How the parser writes a form.
    pub spelling: Spelling,
    /// The augmenters to run.
    pub augmenters: Vec<Augmenter>,
    /// Their settings. They use the trainer's seed.
    pub augment: pgda_augment::Settings,
    /// The trainer's settings.
    pub train: TrainSettings,
    /// Shortens training on large sets: it stops after the epoch in which this many examples have been seen, but not before the second.
    pub enough_examples: Option<usize>,
    /// How questions are answered.
    pub ask: AskSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: "HuggingFaceTB/SmolLM2-135M-Instruct".to_owned(),
            writer: pgda_augment::EmbeddedWriter::DEFAULT_MODEL.to_owned(),
            encoder: "sentence-transformers/all-MiniLM-L6-v2".to_owned(),
            spelling: Spelling::Path,
            augmenters: Augmenter::ALL.to_vec(),
            augment: pgda_augment::Settings::default(),
            train: TrainSettings { epochs: 10, ..TrainSettings::default() },
            enough_examples: Some(6000),
            ask: AskSettings {
                precision: Precision::Int8,
                prompt: Prompt::Guided,
                guided: true,
                beam: BeamSettings { width: 8, length_penalty: 0.0, margin: Some(8.0), max_tokens: 128 },
                refine: RefineSettings::default(),
                least_confidence: 0.05,
            },
        }
    }
}

impl From<Recipe> for Settings {
    fn from(recipe: Recipe) -> Self {
        let guided = Self::default();
        match recipe {
            Recipe::Guided => guided,
            Recipe::Paper => Self {
                spelling: Spelling::Bracket,
                augment: pgda_augment::Settings::paper(),
                train: TrainSettings {
                    adapter: AdapterSettings {
                        rank: 8,
                        alpha: 32.0,
                        modules: vec![Module::QProj, Module::VProj],
                        layers: None,
                    },
                    epochs: 10,
                    batch: 32,
                    learning_rate: 2e-4,
                    warmup: 0.0,
                    schedule: Schedule::Cosine,
                    dropout: 0.1,
                    ..guided.train
                },
                enough_examples: None,
                ask: AskSettings {
                    prompt: Prompt::Paper,
                    guided: false,
                    beam: BeamSettings::default(),
                    refine: RefineSettings::paper(),
                    least_confidence: 0.0,
                    ..guided.ask
                },
                ..guided
            },
        }
    }
}

impl Settings {
    /// Refuses settings that could only fail late in a build.
    pub(crate) fn check(&self) -> Result<()> {
        if self.ask.guided && self.spelling != Spelling::Path {
            return Err(Error::Setting("guided decoding needs the path spelling".to_owned()));
        }
        if self.ask.beam.width == 0 {
            return Err(Error::Setting("the beam must be at least one wide".to_owned()));
        }
        Ok(self.train.check()?)
    }

    /// The trainer's settings for a set of this many examples.
    pub(crate) fn training_for(&self, examples: usize) -> TrainSettings {
        let enough = self.enough_examples.map_or(usize::MAX, |enough| enough.div_ceil(examples.max(1)).max(2));
        TrainSettings { epochs: self.train.epochs.min(enough), ..self.train.clone() }
    }
}
