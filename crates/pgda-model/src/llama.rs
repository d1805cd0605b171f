//! The Llama family's forward pass, shared by training and decoding.

use std::sync::Arc;

use candle_core::{DType, Device, Tensor};
use pgda_kernels::{Heads, Passes, Visibility};
use rayon::prelude::*;

use crate::adapter::{Adapter, AdapterSettings, Site};
use crate::config::Config;
use crate::error::{Error, InFile, Result};
use crate::files::{CONFIG, ModelFiles};
use crate::loss::Dropout;
use crate::ops::{Applied, Ops, Precision, Projection, composed};
use crate::session::Cache;
use crate::tape::Tape;
use crate::tokenizer::Tokenizer;
use crate::tree::{Node, TokenTree};
use crate::weights::Weights;

/// A frozen causal language model with its tokenizer: Llama, SmolLM2, Mistral, Qwen2 or Qwen3.
pub struct LanguageModel {
    pub(crate) config: Config,
    pub(crate) ops: &'static dyn Ops,
    tokenizer: Tokenizer,
    frequencies: Vec<f32>,
    embeddings: Tensor,
    layers: Vec<Layer>,
    final_norm: Tensor,
    head: Projection,
}

struct Layer {
    attention_norm: Tensor,
    mlp_norm: Tensor,
    /// The gains for each query head and each key head.
    head_norms: Option<[Tensor; 2]>,
    /// In the order of [`Site::ALL`].
    projections: Vec<Projection>,
}

/// What one forward pass is for.
pub(crate) enum Purpose<'a> {
    /// Reading new tokens after those in the layers' caches, which grow by them.
    Decoding(&'a mut [Cache]),
    /// Gradients for the adapter.
    Training(&'a mut Tape, Option<Dropout>),
}

/// What all layers of one pass share.
struct Pass<'a> {
    model: &'a LanguageModel,
    adapter: Option<&'a Adapter>,
    purpose: Purpose<'a>,
    visibility: Arc<Visibility>,
    cos: Tensor,
    sin: Tensor,
}

impl LanguageModel {
    /// Reads a model. Training needs [`Passes::Both`], which keeps a second copy of the weights.
    pub fn load(files: &ModelFiles, precision: Precision, passes: Passes) -> Result<Self> {
        let (config, weights, ops) = (Config::of(files)?, Weights::of(files)?, precision.ops());
        let (hidden, vocabulary) = (config.hidden_size, config.vocab_size);
        let head = if config.tie_word_embeddings { "model.embed_tokens" } else { "lm_head" };
        let load_layer = |index| Layer::load(&config, ops, &weights, index, passes);
        let (tokenizer, (head, layers)) = rayon::join(
            || Tokenizer::load(files, config.end_tokens()),
            || {
                let head = Projection::load(ops, &weights, &[(head.to_owned(), vocabulary)], hidden, passes);
                (head, (0..config.num_hidden_layers).into_par_iter().map(load_layer).collect::<Result<_>>())
            },
        );
        Ok(Self {
            ops,
            tokenizer: tokenizer?,
            frequencies: config.frequencies().in_file(&files.path(CONFIG))?,
            embeddings: weights.stored("model.embed_tokens.weight", &[vocabulary, hidden])?,
            layers: layers?,
            final_norm: weights.tensor("model.norm.weight", &[hidden])?,
            head: head?,
            config,
        })
    }

    /// Tells in milliseconds whether this is a supported model with whole weight files, which can take such an adapter.
    pub fn check(files: &ModelFiles, adapter: &AdapterSettings) -> Result<()> {
        adapter.check(&Config::of(files)?)?;
        Weights::of(files).map(drop)
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Tokenizer {
        &self.tokenizer
    }

    /// The number of tokens that the model gives a probability to.
    pub fn vocabulary_size(&self) -> usize {
        self.config.vocab_size
    }

    /// The most tokens that a sequence may have.
    pub fn context_length(&self) -> usize {
        self.config.max_position_embeddings
    }

    /// Reads the tree's nodes from `first` on, and gives a row of logits for each of `wanted` among them.
    pub(crate) fn forward(
        &self,
        tree: &TokenTree,
        first: usize,
        wanted: &[Node],
        adapter: Option<&Adapter>,
        purpose: Purpose,
    ) -> Result<Tensor> {
        let positions = &tree.positions[first..];
        let (tokens, limit) = (positions.iter().max().map_or(0, |last| last + 1), self.context_length());
        if tokens > limit {
            return Err(Error::TooLong { tokens, limit });
        }
        let angles = positions
            .iter()
            .flat_map(|&position| self.frequencies.iter().map(move |frequency| position as f32 * frequency));
        let angles = Tensor::from_iter(angles, &Device::Cpu)?.reshape((positions.len(), ()))?;
        let visibility = Arc::new(tree.visibility(first..tree.len(), self.config.window()));
        let mut pass = Pass { model: self, adapter, purpose, visibility, cos: angles.cos()?, sin: angles.sin()? };

        let tokens = Tensor::new(&tree.tokens[first..], &Device::Cpu)?;
        let mut x = self.embeddings.index_select(&tokens, 0)?.to_dtype(DType::F32)?;
        for layer in 0..self.layers.len() {
            pass.enter(layer);
            x = pass.residual(&x, |pass| pass.attend(layer, &x))?;
            x = pass.residual(&x, |pass| pass.feed_forward(layer, &x))?;
        }
        let rows = Tensor::from_iter(wanted.iter().map(|node| node.0 - first as u32), &Device::Cpu)?;
        let x = pass.record(composed(&x, move |x| x.index_select(&rows, 0))?);
        let x = pass.norm(&x, &self.final_norm)?;
        Ok(pass.record(self.head.forward(&x, None)?))
    }
}

impl Pass<'_> {
    fn attend(&mut self, index: usize, x: &Tensor) -> Result<Tensor> {
        let LanguageModel { config, ops, layers, .. } = self.model;
        let (layer, heads, epsilon) = (&layers[index], config.heads(), config.rms_norm_eps);
        let x = self.norm(x, &layer.attention_norm)?;
        let mut x = self.project(index, Site::QueryKeyValue, &x)?;
        if let Some(gains) = layer.head_norms.clone() {
            x = self.record(composed(&x, move |x| norm_heads(x, heads, &gains, epsilon))?);
        }
        let x = self.record(ops.rotate(&x, heads, &self.cos, &self.sin)?);
        let earlier = match &mut self.purpose {
            Purpose::Decoding(caches) => {
                Some(caches[index].extend(&x.narrow(1, heads.query_width(), 2 * heads.key_width())?)?)
            }
            Purpose::Training(..) => None,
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
        if let (Some(update), Purpose::Training(_, Some(dropout))) = (&mut update, &self.purpose) {
            update.keep = Some(dropout.mask(layer, site, x.shape())?);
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

    /// Nothing below the lowest adapted layer learns, so the way back ends there.
    fn enter(&mut self, layer: usize) {
        if self.adapter.is_some_and(|adapter| layer <= adapter.lowest_layer()) {
            self.on_tape(Tape::clear);
        }
    }

    fn record(&mut self, Applied { output, pullback }: Applied) -> Tensor {
        self.on_tape(|tape| tape.push(pullback));
        output
    }

    fn on_tape(&mut self, change: impl FnOnce(&mut Tape)) {
        if let Purpose::Training(tape, _) = &mut self.purpose {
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

impl Layer {
    fn load(config: &Config, ops: &'static dyn Ops, weights: &Weights, index: usize, passes: Passes) -> Result<Self> {
        let gain = |name: &str, width| weights.tensor(&format!("model.layers.{index}.{name}.weight"), &[width]);
        let head_gain = |name| gain(name, config.heads().size);
        let projection = |site: Site| {
            let modules: Vec<_> = site.modules().map(|module| (module.path(index), module.outputs(config))).collect();
            Projection::load(ops, weights, &modules, site.inputs(config), passes)
        };
        Ok(Self {
            attention_norm: gain("input_layernorm", config.hidden_size)?,
            mlp_norm: gain("post_attention_layernorm", config.hidden_size)?,
            head_norms: if config.normalises_heads() {
                Some([head_gain("self_attn.q_norm")?, head_gain("self_attn.k_norm")?])
            } else {
                None
            },
            projections: Site::ALL.into_iter().map(projection).collect::<Result<_>>()?,
        })
    }
}
