//! A two-layer model with random weights, written as transformers would save it.

use std::collections::HashMap;
use std::fs;

use candle_core::{Device, Tensor};
use pgda_model::{Adapter, AdapterSettings, LanguageModel, Precision};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde_json::json;
use tempfile::TempDir;

pub const END: u32 = 2;
pub const VOCABULARY: usize = 20;

pub fn random(count: usize, size: f32, seed: u64) -> Vec<f32> {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    (0..count).map(|_| rng.random_range(-size..size)).collect()
}

pub fn folder(model_type: &str) -> TempDir {
    folder_with_heads_of(4, model_type)
}

pub fn folder_with_heads_of(size: usize, model_type: &str) -> TempDir {
    let (hidden, inner, keys) = (4 * size, 6 * size, 2 * size);
    let mut shapes = vec![
        ("model.embed_tokens.weight".to_owned(), vec![VOCABULARY, hidden]),
        ("lm_head.weight".to_owned(), vec![VOCABULARY, hidden]),
        ("model.norm.weight".to_owned(), vec![hidden]),
    ];
    let mut layer = vec![
        ("input_layernorm.weight", vec![hidden]),
        ("post_attention_layernorm.weight", vec![hidden]),
        ("self_attn.q_proj.weight", vec![hidden, hidden]),
        ("self_attn.k_proj.weight", vec![keys, hidden]),
        ("self_attn.v_proj.weight", vec![keys, hidden]),
        ("self_attn.o_proj.weight", vec![hidden, hidden]),
        ("mlp.gate_proj.weight", vec![inner, hidden]),
        ("mlp.up_proj.weight", vec![inner, hidden]),
        ("mlp.down_proj.weight", vec![hidden, inner]),
    ];
    if model_type == "qwen3" {
        layer.extend([("self_attn.q_norm.weight", vec![size]), ("self_attn.k_norm.weight", vec![size])]);
    }
    if model_type == "qwen2" {
        let biases = ["self_attn.q_proj.bias", "self_attn.k_proj.bias", "self_attn.v_proj.bias"];
        layer.extend(biases.into_iter().zip([hidden, keys, keys].map(|width| vec![width])));
    }
    for index in 0..2 {
        shapes.extend(layer.iter().map(|(name, shape)| (format!("model.layers.{index}.{name}"), shape.clone())));
    }
    let tensor = |((name, shape), seed): ((String, Vec<usize>), u64)| {
        let centre = if shape.len() == 1 { 1.0 } else { 0.0 };
        let values = random(shape.iter().product(), (size as f32).sqrt().recip(), seed)
            .into_iter()
            .map(|value| centre + value)
            .collect();
        (name, Tensor::from_vec(values, shape, &Device::Cpu).unwrap())
    };
    let tensors: HashMap<String, Tensor> = shapes.into_iter().zip(0..).map(tensor).collect();

    let config = json!({
        "model_type": model_type, "hidden_act": "silu", "vocab_size": VOCABULARY, "hidden_size": hidden,
        "intermediate_size": inner, "num_hidden_layers": 2, "num_attention_heads": 4, "num_key_value_heads": 2,
        "rms_norm_eps": 1e-5, "max_position_embeddings": 16 * size, "eos_token_id": END,
    });
    let vocabulary: HashMap<String, usize> = ('a'..).map(String::from).zip(0..VOCABULARY).collect();
    let tokenizer = json!({ "model": { "type": "BPE", "vocab": vocabulary, "merges": [] } });

    let folder = TempDir::new().unwrap();
    candle_core::safetensors::save(&tensors, folder.path().join("model.safetensors")).unwrap();
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    fs::write(folder.path().join("tokenizer.json"), tokenizer.to_string()).unwrap();
    folder
}

pub fn model(model_type: &str, precision: Precision) -> LanguageModel {
    crate::load(folder(model_type).path().to_str().unwrap(), precision)
}

/// An adapter whose A and B are both random, so that neither hides the other's gradient.
pub fn adapter(model: &LanguageModel, settings: &AdapterSettings, size: f32) -> Adapter {
    let mut adapter = Adapter::new(model, settings, 0).unwrap();
    adapter.set_weights(&random(adapter.size(), size, 99)).unwrap();
    adapter
}

pub fn all_linear() -> AdapterSettings {
    AdapterSettings { rank: 2, alpha: 3.0, ..AdapterSettings::default() }
}
