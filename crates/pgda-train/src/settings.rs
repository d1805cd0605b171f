use std::f32::consts::PI;
use std::str::FromStr;

use pgda_model::AdapterSettings;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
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
    /// Not at all.
    Constant,
}

impl FromStr for Schedule {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_lowercase().as_str() {
            "linear" => Ok(Self::Linear),
            "cosine" => Ok(Self::Cosine),
            "constant" => Ok(Self::Constant),
            _ => Err(Error::Setting("the schedule must be linear, cosine or constant")),
        }
    }
}

/// What held-out examples are for. They are scored after each epoch that leaves them out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stopping {
    /// The run keeps its best epoch, and stops when so many in a row were no better.
    Early {
        /// The number of epochs to wait.
        patience: usize,
    },
    /// The run goes to its end, and trains on them too in the last third of its epochs, so that no example is wasted.
    Rejoin,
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
    /// The share of the examples that are held out.
    pub holdout: f32,
    /// What they are for.
    pub stopping: Stopping,
    /// Decides the first weights, the held-out examples, the order of examples and dropout.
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
            holdout: 0.0,
            stopping: Stopping::Early { patience: 3 },
            seed: 0,
        }
    }
}

impl TrainSettings {
    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<()> {
        let is_positive = |value: f32| value > 0.0 && value.is_finite();
        let rules = [
            ((1..=10_000).contains(&self.epochs), "there must be from 1 to 10,000 epochs"),
            ((0.0..1.0).contains(&self.holdout), "the held-out share must be at least 0 and below 1"),
            (self.batch > 0, "a batch must hold at least one example"),
            (is_positive(self.learning_rate), "the learning rate must be above zero"),
            (is_positive(self.adapter.alpha), "alpha must be above zero"),
            (is_positive(self.clip), "the gradient's clipping length must be above zero"),
            ((0.0..=1.0).contains(&self.warmup), "the warm-up must be a share from 0 to 1"),
            ((0.0..1.0).contains(&self.dropout), "dropout must be at least 0 and below 1"),
            ((0.0..=1.0).contains(&self.weight_decay), "weight decay must be from 0 to 1"),
        ];
        rules.into_iter().find(|(holds, _)| !holds).map_or(Ok(()), |(_, rule)| Err(Error::Setting(rule)))
    }

    /// The things to train on, and those to hold out. Both keep their order.
    pub fn hold_out<T>(&self, things: Vec<T>) -> (Vec<T>, Vec<T>) {
        let count = ((things.len() as f32 * self.holdout).round() as usize).min(things.len().saturating_sub(1));
        let mut is_held = vec![false; things.len()];
        for place in rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(self.seed), things.len(), count) {
            is_held[place] = true;
        }
        let mut is_held = is_held.into_iter();
        things.into_iter().partition(|_| is_held.next() == Some(false))
    }

    /// The number of epochs, from the first, that leave the held-out examples out.
    pub(crate) fn epochs_held_out(&self) -> usize {
        match self.stopping {
            Stopping::Early { .. } => self.epochs,
            Stopping::Rejoin => self.epochs - self.epochs.div_ceil(3),
        }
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
                Schedule::Constant => 1.0,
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

    #[test]
    fn a_split_follows_the_seed_and_leaves_something_to_train_on() {
        let split =
            |holdout, seed, count| TrainSettings { holdout, seed, ..Default::default() }.hold_out((0..count).collect());
        let (kept, held) = split(0.1, 0, 50);
        assert_eq!((kept.len(), held.len()), (45, 5));
        assert!(held.iter().all(|thing: &u32| !kept.contains(thing)));
        assert!(split(0.1, 0, 50).1 == held && split(0.1, 1, 50).1 != held);
        assert_eq!(split(0.9, 0, 1), (vec![0], vec![]));
    }
}
