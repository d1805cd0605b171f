//! How far to look for a form that has answers, and how to choose among those that do.

use serde::{Deserialize, Serialize};

/// How an answer is chosen.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// The paper's: the first form that returns anything.
    First,
    /// Readings that come to the same end add their probabilities, and the likeliest end wins, even if it is no answer.
    Likeliest(Weights),
}

/// What the probability of a reading with no answers is multiplied by, since people mostly ask what the graph knows.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    /// For one that fits the graph and is empty.
    pub empty: f32,
    /// For a [`Refusal`](pgda_sexpr::Refusal).
    pub refusal: f32,
}

/// The settings of a [`Refiner`](crate::Refiner).
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RefineSettings {
    /// The most entities that are tried for one name.
    pub entities_per_name: usize,
    /// The least similarity, from -1 to 1, of a name and an entity that has another one.
    pub entity_similarity: f32,
    /// Whether such an entity's name must also hold all words of the other, or the other way round, but for typos.
    pub same_words: bool,
    /// The most relations that are tried for one name, if no reading answers with its own. Only [`Choice::First`] does that.
    pub relations_per_name: usize,
    /// The most forms that are run for one reading in each of the two passes.
    pub forms_per_reading: usize,
    /// How an answer is chosen.
    pub choice: Choice,
    /// Removes the entities that a form names from its answers.
    pub exclude_topic: bool,
}

impl Default for RefineSettings {
    fn default() -> Self {
        Self {
            entities_per_name: 8,
            entity_similarity: 0.6,
            same_words: true,
            relations_per_name: 0,
            forms_per_reading: 64,
            choice: Choice::Likeliest(Weights { empty: 0.05, refusal: 0.3 }),
            exclude_topic: false,
        }
    }
}

impl RefineSettings {
    /// The published method.
    pub fn paper() -> Self {
        Self {
            entities_per_name: 50,
            entity_similarity: 0.2,
            same_words: false,
            relations_per_name: 15,
            forms_per_reading: 500,
            choice: Choice::First,
            exclude_topic: false,
        }
    }
}
