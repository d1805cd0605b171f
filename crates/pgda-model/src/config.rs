//! The shape of a Llama-family model, from its `config.json`.

use std::f32::consts::TAU;

use pgda_kernels::Heads;
use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, InFile, Result};
use crate::files::{CONFIG, ModelFiles, read_json};

const FAMILY: &[&str] = &["llama", "mistral", "qwen2", "qwen3"];

/// Reads a model's `config.json`, refusing by name a `model_type` that is not among `supported`.
pub(crate) fn read<T: serde::de::DeserializeOwned>(files: &ModelFiles, supported: &[&str]) -> Result<T> {
    let path = files.path(CONFIG);
    let config: Value = read_json(&path)?;
    let model_type = config["model_type"].as_str().unwrap_or("unnamed");
    if !supported.contains(&model_type) {
        let cause =
            format!("the architecture `{model_type}` is not supported here; use one of: {}", supported.join(", "));
        return Err(Error::file(&path, cause));
    }
    serde_json::from_value(config).in_file(&path)
}

#[derive(Debug, Clone, Deserialize)]
pub(crate) struct Config {
    model_type: String,
    hidden_act: String,
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    num_attention_heads: usize,
    num_key_value_heads: Option<usize>,
    head_dim: Option<usize>,
    pub rms_norm_eps: f32,
    pub max_position_embeddings: usize,
    #[serde(default)]
    pub tie_word_embeddings: bool,
    eos_token_id: Option<OneOrMany>,
    pub pad_token_id: Option<i64>,
    sliding_window: Option<usize>,
    #[serde(default)]
    use_sliding_window: bool,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    rope_parameters: Option<Rope>,
}

#[derive(Debug, Clone, Deserialize)]
#[serde(untagged)]
enum OneOrMany {
    One(u32),
    Many(Vec<u32>),
}

#[derive(Debug, Clone, Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    #[serde(rename = "type")]
    older_type: Option<String>,
    rope_theta: Option<f32>,
    factor: Option<f32>,
    low_freq_factor: Option<f32>,
    high_freq_factor: Option<f32>,
    original_max_position_embeddings: Option<f32>,
}

impl Config {
    pub(crate) fn of(files: &ModelFiles) -> Result<Self> {
        let config: Self = read(files, FAMILY)?;
        config.check().in_file(&files.path(CONFIG))?;
        Ok(config)
    }

    fn check(&self) -> Result<(), String> {
        if self.hidden_act != "silu" {
            return Err(format!("the activation `{}` is not supported", self.hidden_act));
        }
        if self.use_sliding_window {
            return Err("`use_sliding_window` is not supported".to_owned());
        }
        let Heads { queries, groups, size } = self.heads();
        let sizes =
            [queries, groups, size, self.hidden_size, self.intermediate_size, self.vocab_size, self.num_hidden_layers];
        if sizes.contains(&0) || !queries.is_multiple_of(groups) || !size.is_multiple_of(2) {
            return Err("the sizes of the layers and attention heads do not fit together".to_owned());
        }
        Ok(())
    }

    pub(crate) fn heads(&self) -> Heads {
        let queries = self.num_attention_heads;
        let size = self.head_dim.unwrap_or(self.hidden_size / queries.max(1));
        Heads { queries, groups: self.num_key_value_heads.unwrap_or(queries), size }
    }

    /// How many tokens, counting itself, a token attends to.
    pub(crate) fn window(&self) -> usize {
        self.sliding_window.filter(|_| self.model_type == "mistral").unwrap_or(usize::MAX)
    }

    pub(crate) fn normalises_heads(&self) -> bool {
        self.model_type == "qwen3"
    }

    pub(crate) fn end_tokens(&self) -> Vec<u32> {
        match &self.eos_token_id {
            None => Vec::new(),
            Some(OneOrMany::One(token)) => vec![*token],
            Some(OneOrMany::Many(tokens)) => tokens.clone(),
        }
    }

    /// The angle for each step of position, for each pair of a head's dimensions.
    pub(crate) fn frequencies(&self) -> Result<Vec<f32>, String> {
        let unscaled = Rope::default();
        let rope = self.rope_scaling.as_ref().or(self.rope_parameters.as_ref()).unwrap_or(&unscaled);
        let theta = rope.rope_theta.or(self.rope_theta).unwrap_or(10_000.0);
        let size = self.heads().size;
        (0..size).step_by(2).map(|pair| rope.scale(theta.powf(pair as f32 / size as f32).recip())).collect()
    }
}

impl Rope {
    fn scale(&self, frequency: f32) -> Result<f32, String> {
        let kind = self.rope_type.as_deref().or(self.older_type.as_deref()).unwrap_or("default");
        let need =
            |value: Option<f32>| value.ok_or_else(|| format!("the RoPE scaling `{kind}` lacks one of its factors"));
        match kind {
            "default" => Ok(frequency),
            "linear" => Ok(frequency / need(self.factor)?),
            // Slow rotations are stretched, fast ones are kept, and those between are blended.
            "llama3" => {
                let turns = need(self.original_max_position_embeddings)? * frequency / TAU;
                let (low, high) = (need(self.low_freq_factor)?, need(self.high_freq_factor)?);
                let kept = ((turns - low) / (high - low)).clamp(0.0, 1.0);
                Ok(kept * frequency + (1.0 - kept) * frequency / need(self.factor)?)
            }
            _ => Err(format!("the RoPE scaling `{kind}` is not supported")),
        }
    }
}
