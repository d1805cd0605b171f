use std::f32::consts::PI;

use pgda_model::AdapterSettings;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// How the learning rate falls after the warm-up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Schedule {
    /// In a straight line, to zero.
    Linear,
    /// Along half a cosine, to zero.
    Cosine,
}

/// Everything that decides what a run learns, besides the model and the examples.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TrainSettings {
    /// The shape of the adapter.
    pub adapter: AdapterSettings,
    /// Passes over the examples.
    pub epochs: usize,
    /// Examples a step.
    pub batch: usize,
    /// The learning rate at its peak.
    pub learning_rate: f32,
    /// The share of the steps over which the rate rises to its peak.
    pub warmup: f32,
    /// How the rate falls after that.
    pub schedule: Schedule,
    /// A longer gradient is shortened to this length.
    pub clip: f32,
    /// AdamW's decoupled weight decay.
    pub weight_decay: f32,
    /// The share of LoRA's inputs that are dropped.
    pub dropout: f32,
    /// Decides the first weights, the order of examples and dropout.
    pub seed: u64,
}

impl Default for TrainSettings {
    fn default() -> Self {
        Self {
            adapter: AdapterSettings::default(),
            epochs: 4,
            batch: 8,
            learning_rate: 1e-3,
            warmup: 0.05,
            schedule: Schedule::Linear,
            clip: 1.0,
            weight_decay: 0.0,
            dropout: 0.0,
            seed: 0,
        }
    }
}

impl TrainSettings {
    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<()> {
        let is_positive = |value: f32| value > 0.0 && value.is_finite();
        let rules = [
            (self.epochs > 0, "there must be at least one epoch"),
            (self.batch > 0, "a batch must hold at least one example"),
            (is_positive(self.learning_rate), "the learning rate must be above zero"),
            (is_positive(self.clip), "the gradient's clipping length must be above zero"),
            ((0.0..=1.0).contains(&self.warmup), "the warm-up must be a share from 0 to 1"),
            ((0.0..1.0).contains(&self.dropout), "dropout must be at least 0 and below 1"),
            ((0.0..=1.0).contains(&self.weight_decay), "weight decay must be from 0 to 1"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(Error::Setting(rule)))
    }

    /// The rate for the step after `done` of `steps`.
    pub(crate) fn learning_rate_at(&self, done: usize, steps: usize) -> f32 {
        let rising = (self.warmup * steps as f32).ceil() as usize;
        if done < rising {
            return self.learning_rate * (done + 1) as f32 / rising as f32;
        }
        let progress = (done - rising) as f32 / (steps - rising) as f32;
        self.learning_rate
            * match self.schedule {
                Schedule::Linear => 1.0 - progress,
                Schedule::Cosine => 0.5 + 0.5 * (PI * progress).cos(),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rate_rises_then_falls() {
        let settings = TrainSettings { learning_rate: 1.0, warmup: 0.33, ..TrainSettings::default() };
        let rates: Vec<f32> = (0..6).map(|done| settings.learning_rate_at(done, 6)).collect();
        assert_eq!(rates, [0.5, 1.0, 1.0, 0.75, 0.5, 0.25]);
    }
}
