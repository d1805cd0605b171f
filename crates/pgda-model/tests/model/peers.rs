//! Against the output of transformers, PEFT and sentence-transformers.
//!
//! `peers.json` is a recorded sample of it. `scripts/check-peers` runs these tests on all of a fresh one.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use pgda_model::{Adapter, Message, ModelFiles, Precision, SentenceEncoder, Speaker};
use serde::Deserialize;

use crate::{PARSER, REAL, largest_difference, load, logits};

#[derive(Deserialize)]
struct Cases {
    text: String,
    logits: Vec<Logits>,
    chat: Chat,
    sentences: Vec<Sentence>,
}

#[derive(Deserialize)]
struct Logits {
    model: String,
    adapter: Option<PathBuf>,
    tokens: Vec<u32>,
    /// `logits` has every so-manyth one.
    stride: usize,
    logits: Vec<f32>,
}

#[derive(Deserialize)]
struct Chat {
    text: String,
    tokens: Vec<u32>,
}

#[derive(Deserialize)]
struct Sentence {
    /// The default is MiniLM.
    model: Option<String>,
    text: String,
    vector: Vec<f32>,
}

static CASES: LazyLock<Cases> = LazyLock::new(|| {
    let fresh = std::env::var_os("PGDA_PEER_CASES").map(|path| std::fs::read_to_string(path).unwrap());
    serde_json::from_str(fresh.as_deref().unwrap_or(include_str!("peers.json"))).unwrap()
});

#[test]
fn logits_equal_those_of_transformers() {
    for case in &CASES.logits {
        let own = (case.model != PARSER).then(|| load(&case.model, Precision::F32));
        let model = own.as_ref().unwrap_or_else(|| &REAL);
        let adapter = case.adapter.as_ref().map(|folder| Adapter::load(model, folder).unwrap());
        let sample: Vec<f32> = logits(model, adapter.as_ref(), &case.tokens).into_iter().step_by(case.stride).collect();
        let difference = largest_difference(&sample, &case.logits);
        assert!(difference < 1e-3, "{} with {:?} differs by {difference}", case.model, case.adapter);
        if let (Some(adapter), Some(folder)) = (adapter, &case.adapter) {
            // For PEFT to load in its turn.
            adapter.save(Path::new(&format!("{}-saved", folder.display())), &case.model).unwrap();
        }
    }
}

#[test]
fn eight_bit_weights_change_the_distribution_little() {
    let tokens = &CASES.logits[0].tokens;
    let [exact, rounded] = [&*REAL, &load(PARSER, Precision::Int8)].map(|model| {
        let logits = logits(model, None, tokens);
        let log_probs = |row: &[f32]| {
            let log_total = row.iter().map(|&logit| f64::from(logit).exp()).sum::<f64>().ln();
            row.iter().map(|&logit| f64::from(logit) - log_total).collect::<Vec<_>>()
        };
        logits.chunks(model.vocabulary_size()).flat_map(log_probs).collect::<Vec<_>>()
    });
    let divergence = exact.iter().zip(rounded).map(|(p, q)| p.exp() * (p - q)).sum::<f64>() / tokens.len() as f64;
    assert!(divergence < 0.02, "{divergence} nats a token");
}

#[test]
fn texts_and_chats_have_the_same_tokens() {
    assert_eq!(REAL.tokenizer().encode_prompt(&CASES.text).unwrap(), CASES.logits[0].tokens);
    let message = Message { speaker: Speaker::User, text: CASES.chat.text.clone() };
    assert_eq!(REAL.tokenizer().encode_chat(&[message]).unwrap(), CASES.chat.tokens);
}

#[test]
fn sentence_vectors_equal_those_of_sentence_transformers() {
    for sentences in CASES.sentences.chunk_by(|a, b| a.model == b.model) {
        let model = sentences[0].model.as_deref().unwrap_or("sentence-transformers/all-MiniLM-L6-v2");
        let texts: Vec<&str> = sentences.iter().map(|sentence| sentence.text.as_str()).collect();
        for (precision, tolerance) in [(Precision::F32, 1e-4), (Precision::Int8, 1e-2)] {
            let vectors =
                SentenceEncoder::load(&ModelFiles::locate(model).unwrap(), precision).unwrap().encode(&texts).unwrap();
            for (vector, sentence) in vectors.iter().zip(sentences) {
                assert!(largest_difference(vector, &sentence.vector) < tolerance, "{model}: {}", sentence.text);
            }
        }
    }
}
