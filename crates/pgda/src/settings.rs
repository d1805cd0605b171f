//! Every setting of the pipeline, and the two recipes that give them values.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use pgda_augment::{Augmenter, Gates, ServerWriter};
use pgda_decode::BeamSettings;
use pgda_model::{Adapter, AdapterSettings, Backend, Device, Module, Precision, Template};
use pgda_refine::{Choice, RefineSettings};
use pgda_sexpr::{Lexicon, Prompt, Spelling};
use pgda_train::{Schedule, Stopping, TrainSettings};
use serde::{Deserialize, Serialize};

use crate::calibration::Calibration;
use crate::error::{Error, Result};
use crate::folder::{LEXICON, Manifest, read_json};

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
    /// Whether the prompt lists the linked entities. A build with no graph turns this off.
    pub shows_candidates: bool,
    /// Whether each word of the question begins with a capital, so that a name in it has the tokens of its label.
    /// A build with no graph turns this on if the labels mostly have capitals.
    #[serde(default)]
    pub capitalises: bool,
    /// What the prompt is wrapped in.
    pub template: Template,
    /// Whether the grammar and the schema steer decoding. It needs the path spelling.
    pub guided: bool,
    /// The beam search.
    pub beam: BeamSettings,
    /// Retrieval, and the choice of an answer. A build turns on `exclude_topic` if that reproduces more training answers.
    pub refine: RefineSettings,
    /// An answer that the parser gives less probability than this is not given.
    pub least_probability: f32,
    /// Declines a reading that leaves out one of the question's numbers. A build turns this off if the training forms often do that.
    pub keeps_numbers: bool,
    /// From probability to confidence. A build fits it to the held-out questions.
    pub calibration: Calibration,
}

impl AskSettings {
    /// Gives the first reading that has answers, however unlikely it is, as the paper does.
    pub fn never_decline(&mut self) {
        (self.refine.choice, self.least_probability, self.keeps_numbers) = (Choice::First, 0.0, false);
    }
}

/// Everything that decides a build, besides the graph and the records.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// The parser: a name on the hub, or a folder.
    pub model: String,
    /// The instruct model that writes questions: a name on the hub, a folder, or the URL of an OpenAI-compatible server.
    pub writer: String,
    /// The model to ask such a server for. The default is its only one.
    pub writer_model: Option<String>,
    /// The most requests that such a server gets at a time.
    pub writer_concurrency: usize,
    /// The file that keeps the writer's replies. A build's default is `replies.jsonl` in its folder.
    pub replies: Option<PathBuf>,
    /// The sentence encoder for retrieval.
    pub encoder: String,
    /// The folder of an adapter for `model` that is already trained. Nothing is then augmented or trained.
    pub adapter: Option<PathBuf>,
    /// Where the parser and the writer run.
    #[serde(skip)]
    pub device: Device,
    /// The most bytes that training may take. The default is what is free on the device.
    #[serde(skip)]
    pub memory: Option<u64>,
    /// How the parser writes a form.
    pub spelling: Spelling,
    /// The augmenters to run.
    pub augmenters: Vec<Augmenter>,
    /// Their settings. They use the trainer's seed.
    pub augment: pgda_augment::Settings,
    /// The trainer's settings.
    pub train: TrainSettings,
    /// Shortens training on large sets: it stops after the epoch in which this many examples have been seen, but not before the second.
    /// With no graph, three times as many are needed, since the parser must then learn all names by heart.
    pub enough_examples: Option<usize>,
    /// Also trains on variations made by rule: typos, unknown names, and questions that have no form. It needs a graph and the guided prompt.
    pub variations: bool,
    /// In most epochs, a question is asked of another entity of the same kind. It needs a graph.
    pub swaps_entities: bool,
    /// Finds forms for records that lack one: by search where they have answers, and else by the parser itself. It needs a graph.
    pub finds_forms: bool,
    /// How questions are answered.
    pub ask: AskSettings,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            model: "HuggingFaceTB/SmolLM2-135M-Instruct".to_owned(),
            writer: pgda_augment::EmbeddedWriter::DEFAULT_MODEL.to_owned(),
            writer_model: None,
            writer_concurrency: 8,
            replies: None,
            encoder: "sentence-transformers/all-MiniLM-L6-v2".to_owned(),
            adapter: None,
            device: Device::Cpu,
            memory: None,
            spelling: Spelling::Path,
            augmenters: Augmenter::ALL.to_vec(),
            augment: pgda_augment::Settings::default(),
            train: TrainSettings { epochs: 10, holdout: 0.1, stopping: Stopping::Rejoin, ..TrainSettings::default() },
            enough_examples: Some(6000),
            variations: true,
            swaps_entities: true,
            finds_forms: true,
            ask: AskSettings {
                precision: Precision::Int8,
                prompt: Prompt::Guided,
                shows_candidates: true,
                capitalises: false,
                template: Template::None,
                guided: true,
                beam: BeamSettings { width: 8, length_penalty: 0.0, margin: Some(8.0), ..BeamSettings::default() },
                refine: RefineSettings::default(),
                least_probability: 0.02,
                keeps_numbers: true,
                calibration: Calibration::default(),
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
                augmenters: vec![Augmenter::Spqg, Augmenter::Spqr, Augmenter::Arpe],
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
                    holdout: 0.0,
                    ..guided.train
                },
                enough_examples: None,
                variations: false,
                swaps_entities: false,
                finds_forms: false,
                ask: AskSettings {
                    prompt: Prompt::Paper,
                    shows_candidates: false,
                    guided: false,
                    beam: BeamSettings::default(),
                    refine: RefineSettings::paper(),
                    least_probability: 0.0,
                    keeps_numbers: false,
                    ..guided.ask
                },
                ..guided
            },
        }
    }
}

impl Settings {
    /// The settings for an adapter that is already trained, with the model that it names.
    ///
    /// A folder that a [`Builder`](crate::Builder) left brings its own. For any other they are `recipe`'s: the paper's
    /// fits what was trained on [`Alpaca`](pgda_data::Alpaca) data.
    pub fn for_adapter(folder: &Path, recipe: Recipe) -> Result<Self> {
        let mut settings = Self { adapter: Some(folder.to_owned()), ..recipe.into() };
        if Manifest::is_in(folder) {
            let manifest = Manifest::read(folder)?;
            settings.spelling = read_json::<Lexicon>(&folder.join(&manifest.adapter).join(LEXICON))?.spelling();
            (settings.model, settings.encoder, settings.ask) =
                (manifest.model.name, manifest.encoder, manifest.settings);
        } else if let Some(model) = Adapter::base_model(folder)? {
            settings.model = model;
        }
        Ok(settings)
    }

    pub(crate) fn backend(&self) -> Backend {
        Backend { device: self.device, precision: self.ask.precision }
    }

    /// Refuses settings that could only fail late in a build.
    pub fn check(&self) -> Result<()> {
        if self.ask.guided && self.spelling != Spelling::Path {
            return Err(Error::Setting("guided decoding needs the path spelling".to_owned()));
        }
        if ServerWriter::is_address(&self.writer) {
            ServerWriter::check_address(&self.writer).map_err(pgda_augment::Error::Writer)?;
        }
        self.ask.beam.check()?;
        Ok(self.train.check()?)
    }

    /// The augmenters that run beside so many training questions. With none, `cold` does the work of the others, if it may.
    pub(crate) fn augmenters_for(&self, training: usize) -> Vec<Augmenter> {
        let is_listed = |augmenter| self.augmenters.contains(&augmenter);
        let may_compose =
            self.augment.gates == Gates::Meaning && (is_listed(Augmenter::Spqr) || is_listed(Augmenter::Arpe));
        let is_cold =
            self.augment.cold.is_needed(training) && (is_listed(Augmenter::Cold) || training == 0 && may_compose);
        let runs = |&augmenter: &Augmenter| match augmenter {
            Augmenter::Cold => is_cold,
            Augmenter::Spqg => is_listed(augmenter) && (training > 0 || !is_cold),
            Augmenter::Spqr | Augmenter::Arpe => is_listed(augmenter) && training > 0,
        };
        Augmenter::ALL.into_iter().filter(runs).collect()
    }

    /// The trainer's settings for a set in which this many examples are repeated. With none, epochs only divide the run.
    pub(crate) fn training_for(&self, examples: usize, has_graph: bool) -> TrainSettings {
        let enough = self.enough_examples.map(|enough| enough.saturating_mul(if has_graph { 1 } else { 3 }));
        let enough = enough.map_or(usize::MAX, |enough| enough.div_ceil(examples.max(1)).max(2));
        TrainSettings { epochs: if examples == 0 { 3 } else { self.train.epochs.min(enough) }, ..self.train.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn epochs_follow_from_the_number_of_examples_and_from_having_a_graph() {
        let epochs = |examples, has_graph| Settings::default().training_for(examples, has_graph).epochs;
        assert_eq!([50, 3000, 90_000].map(|examples| epochs(examples, true)), [10, 2, 2]);
        assert_eq!([50, 3000, 90_000].map(|examples| epochs(examples, false)), [10, 6, 2]);
    }
}
