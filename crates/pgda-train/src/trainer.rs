//! The training loop.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use pgda_model::{Adapter, Batch, Device, Dropout, Gradient, LanguageModel, Passes, Template};
use rayon::prelude::*;

use crate::checkpoint::{Checkpoint, State};
use crate::error::{Error, Result};
use crate::examples::{self, Course, Example, Tokens};
use crate::log::{HeldOut, Step, epochs_since_best};
use crate::memory::Plan;
use crate::optimizer::{AdamW, length};
use crate::settings::{Stopping, TrainSettings};

/// A caller's own measure of an adapter, for early stopping. Closures have it.
pub trait Score {
    /// How well `adapter` does on the held-out examples. More is better.
    fn score(&self, adapter: &Adapter, held_out: &[Example]) -> Result<f32, Box<dyn std::error::Error + Send + Sync>>;
}

impl<F: Fn(&Adapter, &[Example]) -> f32> Score for F {
    fn score(&self, adapter: &Adapter, held_out: &[Example]) -> Result<f32, Box<dyn std::error::Error + Send + Sync>> {
        Ok(self(adapter, held_out))
    }
}

/// The outcome of a run.
#[derive(Debug)]
pub struct Trained {
    /// The adapter after the last step, or under [`Stopping::Early`] after the best epoch.
    pub adapter: Adapter,
    /// The nearest to it that never trained on the held-out examples, if there is such a one.
    pub unseen: Option<Adapter>,
    /// Every step.
    pub log: Vec<Step>,
}

/// Trains an adapter for a model that was loaded with `Passes::Both`.
pub struct Trainer<'a> {
    model: &'a LanguageModel,
    settings: TrainSettings,
    template: Template,
    memory: Option<u64>,
    start: Option<&'a Adapter>,
    score: Option<&'a dyn Score>,
    checkpoints: Option<(&'a Path, Duration)>,
    progress: &'a dyn Fn(&[Step], usize),
}

impl<'a> Trainer<'a> {
    /// A trainer that uses no template, keeps no checkpoints and reports nothing.
    pub fn new(model: &'a LanguageModel, settings: TrainSettings) -> Self {
        let template = Template::None;
        Self {
            model,
            settings,
            template,
            memory: None,
            start: None,
            score: None,
            checkpoints: None,
            progress: &|_, _| {},
        }
    }

    /// Wraps each prompt in this.
    pub fn template(self, template: Template) -> Self {
        Self { template, ..self }
    }

    /// Keeps the run, with the model, within so many bytes. The default is what is free on the device.
    pub fn memory(self, bytes: Option<u64>) -> Self {
        Self { memory: bytes, ..self }
    }

    /// Goes on from this adapter, whose shape takes the place of the settings'.
    pub fn starting_from(self, start: Option<&'a Adapter>) -> Self {
        Self { start, ..self }
    }

    /// Compares epochs by this, in place of exact match.
    pub fn score(self, score: &'a dyn Score) -> Self {
        Self { score: Some(score), ..self }
    }

    /// Saves the run to the file `path` at this interval, and goes on from that file if it is from the
    /// same examples and settings. Use another path for another model.
    pub fn checkpoints(self, path: &'a Path, interval: Duration) -> Self {
        Self { checkpoints: Some((path, interval)), ..self }
    }

    /// After each step, reports all steps so far and the number that are planned.
    pub fn progress(self, progress: &'a dyn Fn(&[Step], usize)) -> Self {
        Self { progress, ..self }
    }

    /// Trains on `examples`, less the share that the settings hold out.
    pub fn train(&self, examples: &[Example]) -> Result<Trained> {
        let (repeated, held_out) = self.settings.hold_out(examples.to_vec());
        self.teach(&Course { repeated, once: Vec::new(), held_out })
    }

    /// Trains on examples that the caller has divided.
    pub fn teach(&self, course: &Course) -> Result<Trained> {
        let settings = &self.settings;
        settings.check()?;
        let tokens = course.tokenize(self.model, &self.template)?;
        let mut adapter =
            self.start.cloned().map_or_else(|| Adapter::new(self.model, &settings.adapter, settings.seed), Ok)?;
        let (steps, plan) = (tokens.steps(settings), self.plan(tokens.longest())?);

        let checkpoint =
            self.checkpoints.map(|(path, interval)| (Checkpoint { path, run: self.identify(&tokens) }, interval));
        let mut state = match checkpoint.as_ref().map(|(checkpoint, _)| checkpoint.load()).transpose()?.flatten() {
            Some(state) => state,
            None => State { optimizer: AdamW::new(adapter.weights()?), log: Vec::new(), unseen: Vec::new() },
        };
        adapter.set_weights(&state.optimizer.weights)?;
        let mut saved = None::<Instant>;

        for (lot, step) in tokens.lots(settings).zip(1..).skip(state.log.len()) {
            let Gradient { loss, values } = self.gradient(&adapter, &self.passes(lot.examples), step, plan)?;
            let length = length(&values);
            if !(loss + length).is_finite() {
                return Err(Error::Diverged { step });
            }
            if let Some((checkpoint, interval)) = &checkpoint
                && saved.is_none_or(|saved| saved.elapsed() >= *interval)
            {
                // Only now are these weights known to give a finite loss.
                checkpoint.save(&state)?;
                saved = Some(Instant::now());
            }
            let learning_rate = settings.learning_rate_at(step - 1, steps);
            state.optimizer.step(
                step,
                &values,
                (settings.clip / length).min(1.0),
                learning_rate,
                settings.weight_decay,
            );
            adapter.set_weights(&state.optimizer.weights)?;

            let held_out = lot.ends_trial.then(|| self.try_out(&adapter, course, &tokens, step)).transpose()?;
            state.log.push(Step { step, loss, learning_rate, held_out });
            (self.progress)(&state.log, steps);
            if lot.ends_trial && self.close_epoch(&mut state).is_break() {
                break;
            }
        }
        self.conclude(adapter, state)
    }

    fn plan(&self, longest: usize) -> Result<Plan> {
        let footprint = self.model.footprint();
        let own = footprint.weights(Passes::Both).saturating_add(self.model.backend().device.free_memory()?);
        Plan::within(self.memory.unwrap_or(own), &footprint, &self.settings.adapter, longest)
    }

    /// The split is the same on any number of threads, so that the sums are too.
    fn passes(&self, examples: Vec<&Tokens>) -> Vec<Batch> {
        let backend = self.model.backend();
        examples::passes(examples, backend.tokens_per_pass(), if backend.device == Device::Cpu { 2 } else { 1 })
    }

    /// The sum over `passes`, added in their order.
    fn gradient(&self, adapter: &Adapter, passes: &[Batch], step: usize, plan: Plan) -> Result<Gradient> {
        let (model, TrainSettings { dropout: rate, seed, .. }) = (self.model, &self.settings);
        let passes: Vec<(&Batch, u64)> = passes.iter().zip((step as u64) << 32..).collect();
        let mut sum: Option<Gradient> = None;
        for side_by_side in passes.chunks(plan.side_by_side) {
            let gradients = rayon::scope(|_| {
                let gradients = side_by_side.par_iter().map(|&(pass, number)| {
                    let dropout = (*rate > 0.0).then_some(Dropout { rate: *rate, seed: seed.rotate_left(16) ^ number });
                    model.gradient(adapter, pass, dropout, plan.activations)
                });
                gradients.collect::<Result<Vec<_>, _>>()
            });
            for gradient in gradients? {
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

    fn try_out(&self, adapter: &Adapter, course: &Course, tokens: &Course<Tokens>, step: usize) -> Result<HeldOut> {
        let (model, mut loss, mut exact) = (self.model, 0.0, 0);
        for pass in self.passes(tokens.held_out.iter().collect()) {
            let fit = rayon::scope(|_| model.fit(adapter, &pass, None))?;
            (loss, exact) = (loss + fit.loss, exact + fit.exact);
        }
        if !loss.is_finite() {
            return Err(Error::Diverged { step });
        }
        let exact_match = exact as f32 / course.held_out.len() as f32;
        let score = self.score.map(|score| score.score(adapter, &course.held_out)).transpose().map_err(Error::Score)?;
        Ok(HeldOut { loss, exact_match, score: score.unwrap_or(exact_match) })
    }

    /// Keeps the weights of a scored epoch if they are the ones to go back to, and says whether to stop.
    fn close_epoch(&self, state: &mut State) -> ControlFlow<()> {
        let (waited, patience) = match self.settings.stopping {
            Stopping::Early { patience } => (epochs_since_best(&state.log).unwrap_or(0), patience.max(1)),
            Stopping::Rejoin => (0, 1),
        };
        if waited == 0 {
            state.unseen.clone_from(&state.optimizer.weights);
        }
        if waited < patience { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    fn conclude(&self, last: Adapter, State { log, unseen, .. }: State) -> Result<Trained> {
        if unseen.is_empty() {
            return Ok(Trained { adapter: last, unseen: None, log });
        }
        let mut earlier = last.clone();
        earlier.set_weights(&unseen)?;
        let adapter = if self.settings.stopping == Stopping::Rejoin { last } else { earlier.clone() };
        Ok(Trained { adapter, unseen: Some(earlier), log })
    }

    fn identify(&self, tokens: &Course<Tokens>) -> String {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(&self.settings, tokens)).expect("numbers and lists always serialise");
        hasher.finalize().to_string()
    }
}
