//! A parser and an encoder with one layer of arbitrary weights. They learn nothing, but a build takes moments.

use std::fs;
use std::path::Path;

use serde_json::{Map, json};

use crate::Desk;
use crate::pipeline::keep_few_questions;

/// A build of the [`desk`] into the folder whose name follows.
pub const BUILD: &str = "build --graph world.store --train train.jsonl --model ./parser --encoder ./encoder \
    --epochs 2 --beam 1 --set ask.beam.max_tokens=8 --set variations=false --out";

const WIDTH: usize = 16;
const TOKENS: usize = 128;
const POSITIONS: usize = 512;

/// A desk with both models, a store and six training questions.
pub fn desk() -> Desk {
    let desk = Desk::new();
    parser(&desk.path("parser"), 0);
    encoder(&desk.path("encoder"), 0);
    keep_few_questions(&desk, 6);
    desk.run("index world.ttl --out world.store", &[]).success();
    desk
}

/// Each ASCII character is a token, and the first ends a text.
pub fn parser(folder: &Path, seed: u32) {
    let config = json!({
        "model_type": "llama", "hidden_act": "silu", "vocab_size": TOKENS, "hidden_size": WIDTH,
        "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2, "rms_norm_eps": 1e-5,
        "max_position_embeddings": POSITIONS, "eos_token_id": 0, "tie_word_embeddings": true,
    });
    let norms = ["norm", "layers.0.input_layernorm", "layers.0.post_attention_layernorm"];
    let projections = ["self_attn.q", "self_attn.k", "self_attn.v", "self_attn.o", "mlp.gate", "mlp.up", "mlp.down"];
    let mut shapes = vec![("model.embed_tokens.weight".to_owned(), vec![TOKENS, WIDTH])];
    shapes.extend(norms.map(|name| (format!("model.{name}.weight"), vec![WIDTH])));
    shapes.extend(projections.map(|name| (format!("model.layers.0.{name}_proj.weight"), vec![WIDTH, WIDTH])));
    write(folder, &config, shapes, seed);
}

pub fn encoder(folder: &Path, seed: u32) {
    let config = json!({
        "model_type": "bert", "hidden_act": "gelu", "vocab_size": TOKENS, "hidden_size": WIDTH,
        "intermediate_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-5,
        "max_position_embeddings": POSITIONS, "type_vocab_size": 1,
    });
    let tables = [("word", TOKENS), ("position", POSITIONS), ("token_type", 1)];
    let norms = ["embeddings", "encoder.layer.0.attention.output", "encoder.layer.0.output"];
    let attention = ["self.query", "self.key", "self.value", "output.dense"].map(|name| format!("attention.{name}"));
    let projections = attention.into_iter().chain(["intermediate.dense", "output.dense"].map(String::from));
    let mut shapes =
        tables.map(|(name, rows)| (format!("embeddings.{name}_embeddings.weight"), vec![rows, WIDTH])).to_vec();
    for part in ["weight", "bias"] {
        shapes.extend(norms.map(|name| (format!("{name}.LayerNorm.{part}"), vec![WIDTH])));
    }
    shapes.extend(projections.map(|name| (format!("encoder.layer.0.{name}.weight"), vec![WIDTH, WIDTH])));
    write(folder, &config, shapes, seed);
}

fn write(folder: &Path, config: &serde_json::Value, shapes: Vec<(String, Vec<usize>)>, seed: u32) {
    let (mut header, mut data) = (Map::new(), Vec::new());
    for (name, shape) in shapes {
        let start = data.len();
        let places = start..start + shape.iter().product::<usize>();
        data.extend(places.flat_map(|place| ((place as f32).powf(1.5) + seed as f32).sin().to_le_bytes()));
        header.insert(name, json!({ "dtype": "F32", "shape": shape, "data_offsets": [start, data.len()] }));
    }
    let header = serde_json::to_vec(&header).unwrap();
    let vocabulary: Map<_, _> = ('\0'..).zip(0..TOKENS).map(|(letter, id)| (letter.to_string(), id.into())).collect();
    let tokenizer =
        json!({ "model": { "type": "BPE", "vocab": vocabulary, "merges": [] }, "decoder": { "type": "Fuse" } });

    fs::create_dir_all(folder).unwrap();
    fs::write(folder.join("model.safetensors"), [&(header.len() as u64).to_le_bytes(), &header[..], &data].concat())
        .unwrap();
    fs::write(folder.join("config.json"), config.to_string()).unwrap();
    fs::write(folder.join("tokenizer.json"), tokenizer.to_string()).unwrap();
}
