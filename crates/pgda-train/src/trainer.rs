//! The training loop.

use std::path::Path;
use std::time::{Duration, Instant};

use pgda_model::{Adapter, Batch, Dropout, Gradient, LanguageModel};
use rayon::prelude::*;

use crate::batches::{self, Example, Tokens};
use crate::checkpoint::{Checkpoint, State};
use crate::error::{Error, Result};
use crate::optimizer::{AdamW, length};
use crate::settings::TrainSettings;

/// A step that has just been taken.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Step {
    /// Its number, from one.
    pub step: usize,
    /// The number of steps in the run.
    pub steps: usize,
    /// The mean loss of its target tokens.
    pub loss: f32,
}

/// The outcome of a run.
#[derive(Debug)]
pub struct Trained {
    /// The adapter after the last step.
    pub adapter: Adapter,
    /// The loss of every step.
    pub losses: Vec<f32>,
}

/// Trains an adapter for a model that was loaded with `Passes::Both`.
pub struct Trainer<'a> {
    model: &'a LanguageModel,
    settings: TrainSettings,
    checkpoints: Option<(&'a Path, Duration)>,
    progress: &'a dyn Fn(Step),
}

impl<'a> Trainer<'a> {
    /// A trainer that keeps no checkpoints and reports nothing.
    pub fn new(model: &'a LanguageModel, settings: TrainSettings) -> Self {
        Self { model, settings, checkpoints: None, progress: &|_| {} }
    }

    /// Saves the run to the file `path` at this interval, and goes on from that file if it is from the
    /// same examples and settings. Use another path for another model.
    pub fn checkpoints(self, path: &'a Path, interval: Duration) -> Self {
        Self { checkpoints: Some((path, interval)), ..self }
    }

    /// Reports each step.
    pub fn progress(self, progress: &'a dyn Fn(Step)) -> Self {
        Self { progress, ..self }
    }

    /// Runs all epochs over `examples`.
    pub fn train(&self, examples: &[Example]) -> Result<Trained> {
        let settings = &self.settings;
        settings.check()?;
        let examples = batches::tokenize(self.model, examples)?;
        let steps = settings.epochs.saturating_mul(examples.len().div_ceil(settings.batch));
        let mut adapter = Adapter::new(self.model, &settings.adapter, settings.seed)?;

        let checkpoint =
            self.checkpoints.map(|(path, interval)| (Checkpoint { path, run: self.identify(&examples) }, interval));
        let mut state = match checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.load()).transpose()?.flatten() {
            Some(state) => state,
            None => State { optimizer: AdamW::new(adapter.weights()?), losses: Vec::new() },
        };
        adapter.set_weights(&state.optimizer.weights)?;
        let mut saved = Instant::now();

        for (batch, step) in batches::steps(&examples, settings).zip(1..).skip(state.losses.len()) {
            let Gradient { loss, values } = self.gradient(&adapter, &batches::passes(batch), step)?;
            let length = length(&values);
            if !(loss + length).is_finite() {
                return Err(Error::Diverged { step });
            }
            if let Some((checkpoint, _)) = checkpoint.as_ref().filter(|(_, interval)| saved.elapsed() >= *interval) {
                // Only now are these weights known to give a finite loss.
                checkpoint.save(&state)?;
                saved = Instant::now();
            }
            let (clipped, rate) = ((settings.clip / length).min(1.0), settings.learning_rate_at(step - 1, steps));
            state.optimizer.step(step, &values, clipped, rate, settings.weight_decay);
            state.losses.push(loss);
            adapter.set_weights(&state.optimizer.weights)?;
            (self.progress)(Step { step, steps, loss });
        }
        Ok(Trained { adapter, losses: state.losses })
    }

    /// The sum over `passes`, added in their order.
    fn gradient(&self, adapter: &Adapter, passes: &[Batch], step: usize) -> Result<Gradient> {
        let (model, TrainSettings { dropout: rate, seed, .. }) = (self.model, &self.settings);
        let passes: Vec<(&Batch, u64)> = passes.iter().zip((step as u64) << 32..).collect();
        let mut sum: Option<Gradient> = None;
        for side_by_side in passes.chunks(rayon::current_num_threads().min(4)) {
            let gradients = side_by_side.par_iter().map(|&(pass, number)| {
                let dropout = (*rate > 0.0).then_some(Dropout { rate: *rate, seed: seed.rotate_left(16) ^ number });
                model.gradient(adapter, pass, dropout)
            });
            for gradient in gradients.collect::<Result<Vec<_>, _>>()? {
                match &mut sum {
                    None => sum = Some(gradient),
                    Some(sum) => {
                        sum.loss += gradient.loss;
                        sum.values.par_iter_mut().zip(&gradient.values).for_each(|(sum, value)| *sum += value);
                    }
                }
            }
        }
        sum.ok_or(Error::NoExamples)
    }

    fn identify(&self, examples: &[Tokens]) -> String {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(&self.settings, examples)).expect("numbers and lists always serialise");
        hasher.finalize().to_string()
    }
}
