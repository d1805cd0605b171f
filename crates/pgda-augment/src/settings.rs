//! The settings of the augmenters.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// The settings of all augmenters. Each reads its own part and the common ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Single-hop pseudo question generation.
    pub spqg: SpqgSettings,
    /// Semantic-preserving question rewriting.
    pub spqr: SpqrSettings,
    /// Answer-guided reverse path exploration.
    pub arpe: ArpeSettings,
    /// Questions from the graph alone.
    pub cold: ColdSettings,
    /// Which gates a question must pass.
    pub gates: Gates,
    /// The writer's sampling temperature.
    pub temperature: f32,
    /// The most records that each of the paper's augmenters adds, as a share of the training records. It does not
    /// apply where there are none.
    pub share: Option<f64>,
    /// The most records that each of them adds.
    pub max_records: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            spqg: SpqgSettings::default(),
            spqr: SpqrSettings::default(),
            arpe: ArpeSettings::default(),
            cold: ColdSettings::default(),
            gates: Gates::Meaning,
            temperature: 0.6,
            share: Some(1.0 / 3.0),
            max_records: Some(300),
        }
    }
}

impl Settings {
    /// The published method at its best setting for WebQSP (k = 5, rw = 1, 1,000 records a pattern):
    /// its own filter, no question made by rule, and no budget.
    pub fn paper() -> Self {
        let mut paper = Self { gates: Gates::Paper, share: None, max_records: None, ..Self::default() };
        paper.spqg.templates = 5;
        paper.spqg.both_directions = false;
        paper.spqg.max_requests = None;
        paper.spqr.max_requests = None;
        paper.arpe.patterns = 5;
        paper.arpe.max_per_pattern = Some(1000);
        paper.arpe.entities_per_path = 1;
        paper.arpe.max_requests = None;
        paper
    }

    /// The most records that one augmenter may add to this many.
    pub(crate) fn record_cap(&self, training: usize) -> usize {
        let share = self.share.filter(|_| training > 0);
        let by_share = share.map(|share| (share * training as f64).round() as usize);
        by_share.into_iter().chain(self.max_records).min().unwrap_or(usize::MAX)
    }
}

/// Which gates a question must pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Gates {
    /// The paper's filter: no placeholder, raw name, leaked answer, lost entity or duplicate.
    /// Every question comes from the writer.
    Paper,
    /// That filter and the gates for meaning. A question is made by rule where that is more
    /// faithful, or where the writer's is dropped.
    Meaning,
}

/// The settings of [`spqg`](crate::spqg()).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpqgSettings {
    /// The paper's k: templates, and subjects, for each relation.
    pub templates: usize,
    /// The paper's R: the names of the relations to use. Empty means all that hold data.
    pub relations: Vec<String>,
    /// Also ask from the object to its subjects, unless no training form ever does.
    pub both_directions: bool,
    /// The most records in all.
    pub max_records: Option<usize>,
    /// The most requests to the writer: one for each relation, direction and class.
    pub max_requests: Option<usize>,
    /// A prompt file to use in place of the built-in one.
    pub prompt: Option<PathBuf>,
}

impl Default for SpqgSettings {
    fn default() -> Self {
        Self {
            templates: 3,
            relations: Vec::new(),
            both_directions: true,
            max_records: None,
            max_requests: Some(60),
            prompt: None,
        }
    }
}

/// The settings of [`spqr`](crate::spqr()).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SpqrSettings {
    /// The paper's rw: rewrites of each question.
    pub rewrites: usize,
    /// Rewrite only the questions of this many of the commonest patterns.
    pub patterns: Option<usize>,
    /// The most requests to the writer: one for each rewrite of each distinct wording.
    pub max_requests: Option<usize>,
    /// A prompt file to use in place of the built-in one.
    pub prompt: Option<PathBuf>,
}

impl Default for SpqrSettings {
    fn default() -> Self {
        Self { rewrites: 1, patterns: None, max_requests: Some(170), prompt: None }
    }
}

/// The settings of [`arpe`](crate::arpe()).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ArpeSettings {
    /// The paper's r: how many of the commonest patterns to explore.
    pub patterns: usize,
    /// The paper's n: the most paths from each answer.
    pub paths_per_answer: usize,
    /// The most records for each pattern.
    pub max_per_pattern: Option<usize>,
    /// How many entities fill the question written for one path of relations.
    pub entities_per_path: usize,
    /// The most requests to the writer: one for each path of relations.
    pub max_requests: Option<usize>,
    /// A prompt file to use in place of the built-in one.
    pub prompt: Option<PathBuf>,
}

impl Default for ArpeSettings {
    fn default() -> Self {
        Self {
            patterns: 20,
            paths_per_answer: 5,
            max_per_pattern: None,
            entities_per_path: 2,
            max_requests: Some(100),
            prompt: None,
        }
    }
}

/// The settings of [`cold`](crate::cold()).
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColdSettings {
    /// How many records to make. The default grows with the schema, and falls with the number of training questions.
    pub records: Option<usize>,
    /// If any are named, most questions are about these relations.
    pub relations: Vec<String>,
    /// A [`Glossary`](crate::Glossary) file. The writer adds only the entries that it lacks.
    pub glossary: Option<PathBuf>,
    /// The most relations, and the most classes, that the writer finds words for. Lesser ones go by their names.
    pub max_entries: usize,
    /// A folder of prompt files, each of which replaces the built-in one of its name.
    pub prompts: Option<PathBuf>,
}

impl Default for ColdSettings {
    fn default() -> Self {
        Self { records: None, relations: Vec::new(), glossary: None, max_entries: 80, prompts: None }
    }
}

impl ColdSettings {
    /// From this many training questions on, they teach more than rules can.
    const ENOUGH_TRAINING: usize = 400;

    /// Whether there is anything to do beside so many training questions.
    pub fn is_needed(&self, training: usize) -> bool {
        self.records.map_or(training < Self::ENOUGH_TRAINING || self.glossary.is_some(), |records| records > 0)
    }

    pub(crate) fn records_for(&self, relations: usize, training: usize, is_remote: bool) -> usize {
        // Each record costs an endpoint some twenty requests.
        let from_nothing = (2000 + 200 * relations).min(if is_remote { 3000 } else { 7000 });
        self.records.unwrap_or(if self.is_needed(training) { from_nothing * 50 / (50 + training) } else { 0 })
    }
}
