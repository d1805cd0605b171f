//! The training loss of a batch, and its gradient for an adapter.

use std::collections::HashMap;
use std::ops::Range;

use candle_core::Tensor;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::adapter::{Adapter, Site};
use crate::error::{Error, Result};
use crate::llama::LanguageModel;
use crate::ops::{Mask, Target};
use crate::pass::Pass;
use crate::tape::Tape;
use crate::tree::{Node, TokenTree};

/// Examples packed for one pass: no padding, and a common beginning only once.
#[derive(Debug, Clone, Default)]
pub struct Batch {
    tree: TokenTree,
    /// The nodes that a target token follows, and each one's place in that list.
    scored: Vec<Node>,
    rows: HashMap<Node, usize>,
    targets: Vec<Target>,
    /// Each example's stretch of `targets`.
    examples: Vec<Range<usize>>,
}

impl Batch {
    /// Adds an example. The loss covers each token of `target` that follows another token, times `weight`.
    pub fn push(&mut self, prompt: &[u32], target: &[u32], weight: f32) {
        let first_target = self.targets.len();
        let mut last = prompt.iter().fold(None, |after, &token| Some(self.tree.push(after, token)));
        for (index, &token) in target.iter().enumerate() {
            if let Some(node) = last {
                let row = *self.rows.entry(node).or_insert_with(|| {
                    self.scored.push(node);
                    self.scored.len() - 1
                });
                self.targets.push((row, token as usize, weight));
            }
            // Nothing follows the last token, so the model need not read it.
            if index + 1 < target.len() {
                last = Some(self.tree.push(last, token));
            }
        }
        self.examples.push(first_target..self.targets.len());
    }

    /// The number of tokens that the model reads.
    pub fn tokens(&self) -> usize {
        self.tree.len()
    }
}

/// Seeded dropout on the input of each LoRA update. Modules that read one input share a mask.
#[derive(Debug, Clone, Copy)]
pub struct Dropout {
    /// The share of inputs that are dropped, below one.
    pub rate: f32,
    /// Chooses the masks.
    pub seed: u64,
}

impl Dropout {
    pub(crate) fn mask(self, layer: usize, site: Site) -> Mask {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream((layer * Site::ALL.len() + site as usize) as u64);
        let threshold = (f64::from(self.rate) * f64::from(u32::MAX)) as u32;
        Mask { rng, threshold, kept: (1.0 - self.rate).recip() }
    }
}

/// A loss and its gradient.
#[derive(Debug, Clone)]
pub struct Gradient {
    /// The weighted sum of the target tokens' negative log-probabilities.
    pub loss: f32,
    /// The derivative for each of [`Adapter::weights`].
    pub values: Vec<f32>,
}

/// What a training pass does with each layer's activations until the way back needs them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Activations {
    /// They stay in memory.
    Kept,
    /// Only the layer's input stays, and the layer is run again: the same gradient for half as much work again.
    Recomputed,
}

/// How well a model predicts a batch's targets, given the right tokens before each.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Fit {
    /// The weighted sum of the target tokens' negative log-probabilities.
    pub loss: f32,
    /// The examples in which each target token is the likeliest, so that greedy decoding writes the target.
    pub exact: usize,
}

enum Saved {
    Tape(Tape),
    Input(Tensor),
}

impl LanguageModel {
    fn pass<'a>(&'a self, adapter: &'a Adapter, batch: &'a Batch, dropout: Option<Dropout>) -> Result<Pass<'a>> {
        adapter.check_fits(self)?;
        if batch.targets.is_empty() || batch.targets.iter().any(|&(_, token, _)| token >= self.vocabulary_size()) {
            return Err(Error::Invalid("a batch needs target tokens from the model's vocabulary".to_owned()));
        }
        Ok(Pass::new(self, Some(adapter), &batch.tree, 0)?.dropping(dropout))
    }

    /// The loss of [`Self::gradient`], and how many targets the model would write.
    pub fn fit(&self, adapter: &Adapter, batch: &Batch, dropout: Option<Dropout>) -> Result<Fit> {
        let log_probs = self.ops.log_softmax(&self.pass(adapter, batch, dropout)?.logits(&batch.scored)?)?;
        let rows: Vec<&[f32]> = log_probs.chunks(self.vocabulary_size()).collect();
        let loss: f64 = batch.targets.iter().map(|&(row, token, weight)| -f64::from(weight * rows[row][token])).sum();
        let is_likeliest = |&(row, token, _): &Target| rows[row].iter().all(|&other| other <= rows[row][token]);
        let exact = batch.examples.iter().filter(|&example| batch.targets[example.clone()].iter().all(is_likeliest));
        Ok(Fit { loss: loss as f32, exact: exact.count() })
    }

    /// The batch's loss, and its gradient for the adapter's weights.
    pub fn gradient(
        &self,
        adapter: &Adapter,
        batch: &Batch,
        dropout: Option<Dropout>,
        activations: Activations,
    ) -> Result<Gradient> {
        let mut pass = self.pass(adapter, batch, dropout)?;
        // Nothing below the lowest adapted layer learns, so the way back ends there.
        let (lowest, mut saved) = (adapter.lowest_layer(), Vec::new());
        let mut x = (0..lowest).try_fold(pass.embed()?, |x, layer| pass.layer(layer, &x))?;
        for layer in lowest..self.layers.len() {
            let (output, tape) = pass.recorded(|pass| pass.layer(layer, &x))?;
            saved.push((layer, if activations == Activations::Kept { Saved::Tape(tape) } else { Saved::Input(x) }));
            x = output;
        }
        let (loss, tape) = pass.recorded(|pass| {
            let logits = pass.head(&x, &batch.scored)?;
            Ok(pass.record(self.ops.cross_entropy(&logits, &batch.targets)?))
        })?;

        let mut values = vec![0.0; adapter.size()];
        let mut gradient = tape.rewind(&*self.ops, loss.ones_like()?, &mut values)?;
        for (layer, saved) in saved.into_iter().rev() {
            let tape = match saved {
                Saved::Tape(tape) => tape,
                Saved::Input(x) => pass.recorded(|pass| pass.layer(layer, &x))?.1,
            };
            gradient = tape.rewind(&*self.ops, gradient, &mut values)?;
        }
        Ok(Gradient { loss: loss.to_scalar()?, values })
    }
}
