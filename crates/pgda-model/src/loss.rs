//! The training loss of a batch, and its gradient for an adapter.

use std::collections::HashMap;

use candle_core::{Device, Shape, Tensor};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::adapter::{Adapter, Site};
use crate::error::{Error, Result};
use crate::llama::{LanguageModel, Purpose};
use crate::ops::Target;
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
}

impl Batch {
    /// Adds an example. The loss covers each token of `target` that follows another token, times `weight`.
    pub fn push(&mut self, prompt: &[u32], target: &[u32], weight: f32) {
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
    pub(crate) fn mask(self, layer: usize, site: Site, shape: &Shape) -> Result<Tensor> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seed);
        rng.set_stream((layer * Site::ALL.len() + site as usize) as u64);
        let threshold = (f64::from(self.rate) * f64::from(u32::MAX)) as u32;
        let kept = (1.0 - self.rate).recip();
        let factors = (0..shape.elem_count()).map(|_| if rng.next_u32() < threshold { 0.0 } else { kept });
        Ok(Tensor::from_vec(factors.collect(), shape, &Device::Cpu)?)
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

impl LanguageModel {
    fn recorded_loss(&self, adapter: &Adapter, batch: &Batch, dropout: Option<Dropout>) -> Result<(f32, Tape)> {
        adapter.check_fits(self)?;
        if batch.targets.is_empty() || batch.targets.iter().any(|&(_, token, _)| token >= self.vocabulary_size()) {
            return Err(Error::Invalid("a batch needs target tokens from the model's vocabulary".to_owned()));
        }
        let mut tape = Tape::default();
        let logits =
            self.forward(&batch.tree, 0, &batch.scored, Some(adapter), Purpose::Training(&mut tape, dropout))?;
        let loss = self.ops.cross_entropy(&logits, &batch.targets)?;
        tape.push(loss.pullback);
        Ok((loss.output.to_scalar()?, tape))
    }

    /// The loss of [`Self::gradient`] alone.
    pub fn loss(&self, adapter: &Adapter, batch: &Batch, dropout: Option<Dropout>) -> Result<f32> {
        Ok(self.recorded_loss(adapter, batch, dropout)?.0)
    }

    /// The batch's loss, and its gradient for the adapter's weights.
    pub fn gradient(&self, adapter: &Adapter, batch: &Batch, dropout: Option<Dropout>) -> Result<Gradient> {
        let (loss, tape) = self.recorded_loss(adapter, batch, dropout)?;
        let mut values = vec![0.0; adapter.size()];
        tape.rewind(self.ops, &mut values)?;
        Ok(Gradient { loss, values })
    }
}
