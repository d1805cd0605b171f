//! The Llama family's forward pass, shared by training and decoding.

use std::sync::Arc;

use candle_core::{DType, Device, Tensor};
use pgda_kernels::{Heads, Visibility};

use crate::adapter::{Adapter, Site};
use crate::error::{Error, Result};
use crate::llama::LanguageModel;
use crate::loss::Dropout;
use crate::ops::{Applied, composed};
use crate::session::Cache;
use crate::tape::Tape;
use crate::tree::{Node, TokenTree};

/// One reading of a tree's nodes from `first` on.
pub(crate) struct Pass<'a> {
    model: &'a LanguageModel,
    adapter: Option<&'a Adapter>,
    tokens: &'a [u32],
    first: usize,
    visibility: Arc<Visibility>,
    cos: Tensor,
    sin: Tensor,
    /// For each layer, the nodes before `first`. They grow by the new ones.
    caches: Option<&'a mut [Cache]>,
    dropout: Option<Dropout>,
    /// The way back, while that is wanted.
    tape: Option<Tape>,
}

impl<'a> Pass<'a> {
    pub(crate) fn new(
        model: &'a LanguageModel,
        adapter: Option<&'a Adapter>,
        tree: &'a TokenTree,
        first: usize,
    ) -> Result<Self> {
        let positions = &tree.positions[first..];
        let (tokens, limit) = (positions.iter().max().map_or(0, |last| last + 1), model.context_length());
        if tokens > limit {
            return Err(Error::TooLong { tokens, limit });
        }
        let angles = positions
            .iter()
            .flat_map(|&position| model.frequencies.iter().map(move |frequency| position as f32 * frequency));
        let table = |function: fn(f32) -> f32| {
            let shape = (positions.len(), model.frequencies.len());
            Tensor::from_vec(angles.clone().map(function).collect(), shape, model.ops.device())
        };
        Ok(Self {
            model,
            adapter,
            tokens: &tree.tokens[first..],
            first,
            visibility: Arc::new(tree.visibility(first..tree.len(), model.config.window())),
            cos: table(f32::cos)?,
            sin: table(f32::sin)?,
            caches: None,
            dropout: None,
            tape: None,
        })
    }

    pub(crate) fn after(self, caches: &'a mut [Cache]) -> Self {
        Self { caches: Some(caches), ..self }
    }

    pub(crate) fn dropping(self, dropout: Option<Dropout>) -> Self {
        Self { dropout, ..self }
    }

    /// A row of logits for each of `wanted`.
    pub(crate) fn logits(mut self, wanted: &[Node]) -> Result<Tensor> {
        let x = (0..self.model.layers.len()).try_fold(self.embed()?, |x, layer| self.layer(layer, &x))?;
        self.head(&x, wanted)
    }

    /// The output of `part`, and the way back through it.
    pub(crate) fn recorded(&mut self, part: impl FnOnce(&mut Self) -> Result<Tensor>) -> Result<(Tensor, Tape)> {
        self.tape = Some(Tape::default());
        Ok((part(self)?, self.tape.take().unwrap_or_default()))
    }

    pub(crate) fn embed(&self) -> Result<Tensor> {
        let rows = self.model.embeddings.index_select(&Tensor::new(self.tokens, &Device::Cpu)?, 0)?;
        Ok(rows.to_dtype(DType::F32)?.to_device(self.model.ops.device())?)
    }

    pub(crate) fn layer(&mut self, index: usize, x: &Tensor) -> Result<Tensor> {
        let x = self.residual(x, |pass| pass.attend(index, x))?;
        self.residual(&x, |pass| pass.feed_forward(index, &x))
    }

    pub(crate) fn head(&mut self, x: &Tensor, wanted: &[Node]) -> Result<Tensor> {
        let rows = Tensor::from_iter(wanted.iter().map(|node| node.0 - self.first as u32), x.device())?;
        let x = self.record(composed(x, move |x| x.index_select(&rows, 0))?);
        let x = self.norm(&x, &self.model.final_norm)?;
        Ok(self.record(self.model.head.forward(&x, None)?))
    }

    fn attend(&mut self, index: usize, x: &Tensor) -> Result<Tensor> {
        let LanguageModel { config, ops, layers, .. } = self.model;
        let (layer, heads, epsilon) = (&layers[index], config.heads(), config.rms_norm_eps);
        let x = self.norm(x, &layer.attention_norm)?;
        let mut x = self.project(index, Site::QueryKeyValue, &x)?;
        if let Some(gains) = layer.head_norms.clone() {
            x = self.record(composed(&x, move |x| norm_heads(x, heads, &gains, epsilon))?);
        }
        let x = self.record(ops.rotate(&x, heads, &self.cos, &self.sin)?);
        let earlier = match &mut self.caches {
            Some(caches) => Some(caches[index].extend(&x.narrow(1, heads.query_width(), 2 * heads.key_width())?)?),
            None => None,
        };
        let x = self.record(ops.attention(&x, earlier.as_ref(), heads, &self.visibility)?);
        self.project(index, Site::Output, &x)
    }

    fn feed_forward(&mut self, index: usize, x: &Tensor) -> Result<Tensor> {
        let x = self.norm(x, &self.model.layers[index].mlp_norm)?;
        let x = self.project(index, Site::GateUp, &x)?;
        let x = self.record(self.model.ops.swiglu(&x)?);
        self.project(index, Site::Down, &x)
    }

    fn project(&mut self, layer: usize, site: Site, x: &Tensor) -> Result<Tensor> {
        let mut update = self.adapter.map(|adapter| adapter.update(layer, site)).transpose()?.flatten();
        if let (Some(update), Some(dropout)) = (&mut update, self.dropout) {
            update.keep = Some(self.model.ops.mask(dropout.mask(layer, site), x.shape())?);
        }
        Ok(self.record(self.model.layers[layer].projections[site as usize].forward(x, update)?))
    }

    fn norm(&mut self, x: &Tensor, gain: &Tensor) -> Result<Tensor> {
        Ok(self.record(self.model.ops.rms_norm(x, gain, self.model.config.rms_norm_eps)?))
    }

    /// `x` plus what `branch` makes of it.
    fn residual(&mut self, x: &Tensor, branch: impl FnOnce(&mut Self) -> Result<Tensor>) -> Result<Tensor> {
        self.on_tape(Tape::fork);
        let change = branch(self)?;
        self.on_tape(Tape::join);
        Ok(self.model.ops.add(x, &change)?)
    }

    pub(crate) fn record(&mut self, Applied { output, pullback }: Applied) -> Tensor {
        self.on_tape(|tape| tape.push(pullback));
        output
    }

    fn on_tape(&mut self, change: impl FnOnce(&mut Tape)) {
        if let Some(tape) = &mut self.tape {
            change(tape);
        }
    }
}

/// Normalises each query head and each key head on its own.
fn norm_heads(
    x: &Tensor,
    heads: Heads,
    [query_gain, key_gain]: &[Tensor; 2],
    epsilon: f32,
) -> candle_core::Result<Tensor> {
    let normed = |start, width, gain| {
        let by_head = x.narrow(1, start, width)?.reshape(((), heads.size))?;
        candle_nn::ops::rms_norm_slow(&by_head, gain, epsilon)?.reshape(((), width))
    };
    let queries = normed(0, heads.query_width(), query_gain)?;
    let keys = normed(heads.query_width(), heads.key_width(), key_gain)?;
    let values = x.narrow(1, heads.query_width() + heads.key_width(), heads.key_width())?;
    Tensor::cat(&[queries, keys, values], 1)
}
