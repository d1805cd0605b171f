//! A model of the Llama family: its weights, and how they are read.

use std::sync::Arc;

use candle_core::Tensor;
use pgda_kernels::Passes;
use rayon::prelude::*;

use crate::adapter::{AdapterSettings, Site};
use crate::backend::Backend;
use crate::config::Config;
use crate::error::{InFile, Result};
use crate::files::{CONFIG, ModelFiles};
use crate::footprint::Footprint;
use crate::ops::{Ops, Projection};
use crate::template::Template;
use crate::tokenizer::Tokenizer;
use crate::weights::Weights;

/// A frozen causal language model with its tokenizer: Llama, SmolLM2, Mistral, Qwen2 or Qwen3.
pub struct LanguageModel {
    pub(crate) config: Config,
    backend: Backend,
    pub(crate) ops: Arc<dyn Ops>,
    tokenizer: Tokenizer,
    pub(crate) frequencies: Vec<f32>,
    /// On the CPU, in the type that they are stored in.
    pub(crate) embeddings: Tensor,
    pub(crate) layers: Vec<Layer>,
    pub(crate) final_norm: Tensor,
    pub(crate) head: Projection,
}

pub(crate) struct Layer {
    pub attention_norm: Tensor,
    pub mlp_norm: Tensor,
    /// The gains for each query head and each key head.
    pub head_norms: Option<[Tensor; 2]>,
    /// In the order of [`Site::ALL`].
    pub projections: Vec<Projection>,
}

impl LanguageModel {
    /// Reads a model, unless it would not fit in memory. Training needs [`Passes::Both`], with which
    /// the CPU's kernels keep a second copy of the weights.
    pub fn load(files: &ModelFiles, backend: impl Into<Backend>, passes: Passes) -> Result<Self> {
        let backend = backend.into();
        let (config, weights, ops) = (Config::of(files)?, Weights::of(files)?, &backend.ops()?);
        Footprint::of(files, backend)?.check_weights_fit(passes)?;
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
            backend,
            ops: ops.clone(),
            tokenizer: tokenizer?,
            frequencies: config.frequencies().in_file(&files.path(CONFIG))?,
            embeddings: weights.stored("model.embed_tokens.weight", &[vocabulary, hidden])?,
            layers: layers?,
            final_norm: weights.tensor("model.norm.weight", &[hidden])?.to_device(ops.device())?,
            head: head?,
            config,
        })
    }

    /// Tells, without loading the weights, whether this is a supported and whole model that can take such an adapter and template.
    pub fn check(files: &ModelFiles, adapter: Option<&AdapterSettings>, template: &Template) -> Result<()> {
        let config = Config::of(files)?;
        adapter.map(|adapter| adapter.check(&config)).transpose()?;
        config.frequencies().in_file(&files.path(CONFIG))?;
        if *template != Template::None {
            Tokenizer::load(files, config.end_tokens())?.encode_in(template, "")?;
        }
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

    /// The token that transformers fills a finished sequence with.
    pub fn padding_token(&self) -> u32 {
        self.config.pad_token_id.and_then(|token| token.try_into().ok()).unwrap_or(self.tokenizer.end_tokens()[0])
    }

    /// Where the model runs, and in what precision.
    pub fn backend(&self) -> Backend {
        self.backend
    }
}

impl Layer {
    fn load(config: &Config, ops: &Arc<dyn Ops>, weights: &Weights, index: usize, passes: Passes) -> Result<Self> {
        let gain = |name: &str, width| -> Result<Tensor> {
            Ok(weights.tensor(&format!("model.layers.{index}.{name}.weight"), &[width])?.to_device(ops.device())?)
        };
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
