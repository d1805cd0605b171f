//! Tests of models, on real weights and on tiny random ones. The real ones are downloaded on first use.

mod adapters;
mod faults;
#[cfg(any(feature = "cuda", feature = "metal"))]
mod gpu;
mod gradients;
mod peers;
mod sessions;
mod tiny;

use std::sync::LazyLock;

use pgda_model::{Adapter, LanguageModel, ModelFiles, Node, Passes, Precision};

const PARSER: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";

static REAL: LazyLock<LanguageModel> = LazyLock::new(|| load(PARSER, Precision::F32));

fn load(model: &str, precision: Precision) -> LanguageModel {
    LanguageModel::load(&ModelFiles::locate(model).unwrap(), precision, Passes::Both).unwrap()
}

/// The logits after each of `tokens`, from one pass.
fn logits(model: &LanguageModel, adapter: Option<&Adapter>, tokens: &[u32]) -> Vec<f32> {
    let mut session = model.session(adapter).unwrap();
    let mut nodes: Vec<Node> = Vec::new();
    for &token in tokens {
        nodes.push(session.push(nodes.last().copied(), token));
    }
    session.logits(&nodes).unwrap()
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap()
}
