//! A BERT or RoBERTa sentence encoder, for retrieval by meaning.

mod pooling;
mod vocabulary;

use std::sync::Arc;

use candle_core::{Device, Tensor};
use pgda_kernels::{Heads, Passes, Visibility};
use serde::Deserialize;
use tokenizers::TruncationParams;

use self::pooling::Pooling;
use crate::backend::{Backend, Precision};
use crate::error::{Error, InFile, Result};
use crate::files::{CONFIG, ModelFiles};
use crate::ops::{Ops, Projection};
use crate::weights::Weights;

const TEXTS_PER_PASS: usize = 64;

#[derive(Deserialize)]
struct Config {
    model_type: String,
    pad_token_id: Option<usize>,
    vocab_size: usize,
    hidden_size: usize,
    intermediate_size: usize,
    num_hidden_layers: usize,
    num_attention_heads: std::num::NonZeroUsize,
    max_position_embeddings: usize,
    type_vocab_size: usize,
    layer_norm_eps: f32,
    hidden_act: String,
}

struct Norm {
    gain: Tensor,
    bias: Tensor,
    epsilon: f32,
}

impl Norm {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        Ok(candle_nn::ops::layer_norm(x, &self.gain, &self.bias, self.epsilon)?)
    }
}

struct Layer {
    query_key_value: Projection,
    attention_output: Projection,
    attention_norm: Norm,
    widen: Projection,
    narrow: Projection,
    output_norm: Norm,
}

/// Turns texts into unit vectors, whose dot product is their similarity.
pub struct SentenceEncoder {
    files: ModelFiles,
    ops: Arc<dyn Ops>,
    tokenizer: tokenizers::Tokenizer,
    heads: Heads,
    pooling: Pooling,
    pooler: Option<Projection>,
    words: Tensor,
    positions: Tensor,
    embedding_norm: Norm,
    layers: Vec<Layer>,
}

impl SentenceEncoder {
    /// Reads a BERT or RoBERTa model, to run on the CPU. It pools as its sentence-transformers settings say,
    /// as SimCSE does if that is in its name, or else by the mean.
    pub fn load(files: &ModelFiles, precision: Precision) -> Result<Self> {
        let config: Config = crate::config::read(files, &["bert", "roberta", "xlm-roberta"])?;
        let (hidden, inner, head_count) =
            (config.hidden_size, config.intermediate_size, config.num_attention_heads.get());
        if config.hidden_act != "gelu" || hidden == 0 || !hidden.is_multiple_of(head_count) {
            return Err(Error::file(
                &files.path(CONFIG),
                "only encoders with `gelu` and whole attention heads are supported",
            ));
        }
        // RoBERTa counts positions from after its padding token.
        let (root, first_position) =
            if config.model_type == "bert" { ("bert.", 0) } else { ("roberta.", config.pad_token_id.unwrap_or(1) + 1) };
        let longest = config.max_position_embeddings.saturating_sub(first_position);
        let (pooling, mut tokenizer) = (Pooling::of(files)?, vocabulary::tokenizer(files)?);
        let truncation = TruncationParams { max_length: longest, ..Default::default() };
        tokenizer.with_truncation(Some(truncation)).in_file(files.folder())?;

        let (weights, ops) = (Weights::of(files)?, &Backend::from(precision).ops()?);
        let root = if weights.contains(&format!("{root}embeddings.word_embeddings.weight")) { root } else { "" };
        let table = |name, rows| weights.tensor(&format!("{root}embeddings.{name}_embeddings.weight"), &[rows, hidden]);
        let norm = |name: String| -> Result<Norm> {
            let key = |part| format!("{root}{name}.LayerNorm.{part}");
            let parts = if weights.contains(&key("gamma")) { ["gamma", "beta"] } else { ["weight", "bias"] };
            let [gain, bias] = parts.map(|part| weights.tensor(&key(part), &[hidden]));
            Ok(Norm { gain: gain?, bias: bias?, epsilon: config.layer_norm_eps })
        };
        let layer = |index| {
            let projection = |names: &[&str], outputs, inputs| {
                let layers: Vec<_> =
                    names.iter().map(|name| (format!("{root}encoder.layer.{index}.{name}"), outputs)).collect();
                Projection::load(ops, &weights, &layers, inputs, Passes::Forward)
            };
            Ok(Layer {
                query_key_value: projection(
                    &["attention.self.query", "attention.self.key", "attention.self.value"],
                    hidden,
                    hidden,
                )?,
                attention_output: projection(&["attention.output.dense"], hidden, hidden)?,
                attention_norm: norm(format!("encoder.layer.{index}.attention.output"))?,
                widen: projection(&["intermediate.dense"], inner, hidden)?,
                narrow: projection(&["output.dense"], hidden, inner)?,
                output_norm: norm(format!("encoder.layer.{index}.output"))?,
            })
        };
        // Every text is a first segment, so that embedding can be part of each position's.
        let segment = table("token_type", config.type_vocab_size)?.get(0)?;
        let positions = table("position", config.max_position_embeddings)?.narrow(0, first_position, longest)?;
        let pooler =
            || Projection::load(ops, &weights, &[(format!("{root}pooler.dense"), hidden)], hidden, Passes::Forward);
        Ok(Self {
            files: files.clone(),
            ops: ops.clone(),
            tokenizer,
            heads: Heads { queries: head_count, groups: head_count, size: hidden / head_count },
            pooling,
            pooler: (pooling == Pooling::Pooler).then(pooler).transpose()?,
            words: table("word", config.vocab_size)?,
            positions: positions.broadcast_add(&segment)?,
            embedding_norm: norm("embeddings".to_owned())?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
        })
    }

    /// A unit vector for each text. Only as much of a text counts as the model can read.
    pub fn encode(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let mut vectors = Vec::with_capacity(texts.len());
        for texts in texts.chunks(TEXTS_PER_PASS) {
            vectors.extend(rayon::scope(|_| self.encode_together(texts))?);
        }
        Ok(vectors)
    }

    fn encode_together(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let (mut tokens, mut positions, mut spans) = (Vec::new(), Vec::new(), Vec::new());
        let mut visibility = Visibility::default();
        for &text in texts {
            let encoding = self.tokenizer.encode_fast(text, true).in_file(self.files.folder())?;
            let span = tokens.len() as u32..(tokens.len() + encoding.len()) as u32;
            for (position, &token) in encoding.get_ids().iter().enumerate() {
                tokens.push(token);
                positions.push(position as u32);
                visibility.push(span.clone());
            }
            spans.push(span);
        }
        let visibility = Arc::new(visibility);
        let look_up = |table: &Tensor, rows: Vec<u32>| table.index_select(&Tensor::new(rows, &Device::Cpu)?, 0);

        let mut x =
            self.embedding_norm.forward(&(look_up(&self.words, tokens)? + look_up(&self.positions, positions)?)?)?;
        for layer in &self.layers {
            let attended = self
                .ops
                .attention(&layer.query_key_value.forward(&x, None)?.output, None, self.heads, &visibility)?
                .output;
            x = layer
                .attention_norm
                .forward(&self.ops.add(&layer.attention_output.forward(&attended, None)?.output, &x)?)?;
            let wide = layer.widen.forward(&x, None)?.output.gelu_erf()?;
            x = layer.output_norm.forward(&self.ops.add(&layer.narrow.forward(&wide, None)?.output, &x)?)?;
        }
        let pool = |span: std::ops::Range<u32>| {
            let mut vector = self.pooling.apply(&x.narrow(0, span.start as usize, span.len())?)?;
            if let Some(pooler) = &self.pooler {
                vector = pooler.forward(&vector, None)?.output.tanh()?;
            }
            Ok(vector.broadcast_div(&vector.sqr()?.sum_all()?.sqrt()?)?.flatten_all()?.to_vec1()?)
        };
        spans.into_iter().map(pool).collect()
    }
}
