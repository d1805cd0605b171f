//! A GPU gives what the CPU gives.

use pgda_model::{
    Activations, AdapterSettings, Backend, Batch, Device, Dropout, LanguageModel, ModelFiles, Module, Passes, Precision,
};
use rayon::prelude::*;
use tempfile::TempDir;

use crate::largest_difference;
use crate::tiny::{self, END};

const GPU: Device = if cfg!(feature = "cuda") { Device::Cuda(0) } else { Device::Metal(0) };

fn load(folder: &TempDir, backend: Backend) -> LanguageModel {
    LanguageModel::load(&ModelFiles::locate(folder.path().to_str().unwrap()).unwrap(), backend, Passes::Both).unwrap()
}

/// Losses, gradients and log-probabilities, through every operation.
fn results(model: &LanguageModel, settings: &AdapterSettings) -> Vec<Vec<f32>> {
    let adapter = tiny::adapter(model, settings, 0.1);
    let prompt: Vec<u32> = (0..model.context_length() as u32 / 4).map(|place| place * place % 17 + 3).collect();
    let mut batch = Batch::default();
    batch.push(&prompt, &[9, 4, END], 0.2);
    batch.push(&prompt, &[9, 5, 5, END], 0.3);
    batch.push(&[12], &[13, END], 0.1);
    let mut results = Vec::new();
    for (dropout, activations) in
        [(None, Activations::Kept), (Some(Dropout { rate: 0.2, seed: 1 }), Activations::Recomputed)]
    {
        let gradient = model.gradient(&adapter, &batch, dropout, activations).unwrap();
        results.extend([vec![gradient.loss], gradient.values]);
    }

    let mut session = model.session(Some(&adapter)).unwrap();
    let trunk = prompt.iter().fold(None, |after, &token| Some(session.push(after, token))).unwrap();
    results.push(session.log_probs(&[trunk]).unwrap());
    let branches = [7, 8].map(|token| session.push(Some(trunk), token));
    results.push(session.logits(&[branches[1], branches[0], trunk]).unwrap());
    let mut kept = [session.push(Some(branches[1]), 9)];
    session.keep(&mut kept).unwrap();
    results.push(session.log_probs(&kept).unwrap());
    results
}

#[test]
#[ignore = "needs a GPU"]
fn every_operation_agrees_with_the_cpu() {
    let some = AdapterSettings { rank: 1, alpha: 2.0, modules: vec![Module::QProj, Module::VProj], layers: Some(1) };
    // With heads of 80, rows and prompts are longer than a block of threads, and a head is no multiple of a warp.
    for (size, model_type) in [(4, "llama"), (4, "qwen2"), (4, "qwen3"), (80, "llama")] {
        let folder = tiny::folder_with_heads_of(size, model_type);
        for settings in [&tiny::all_linear(), &some] {
            let expected = results(&load(&folder, Precision::F32.into()), settings);
            for (precision, share) in [(Precision::Reference, 1e-3), (Precision::F32, 1e-3), (Precision::Bf16, 0.05)] {
                let actual = results(&load(&folder, Backend { device: GPU, precision }), settings);
                for (index, (actual, expected)) in actual.iter().zip(&expected).enumerate() {
                    let largest = expected.iter().fold(0.0, |largest, value| value.abs().max(largest));
                    let error = largest_difference(actual, expected) / largest;
                    assert!(error < share, "{model_type} {size} in {precision}: result {index} is off by {error}");
                }
            }
        }
    }
}

#[test]
#[ignore = "needs a GPU"]
fn threads_that_share_a_model_get_the_same_bits() {
    let model = load(&tiny::folder_with_heads_of(80, "llama"), Backend { device: GPU, precision: Precision::Bf16 });
    let alone = results(&model, &tiny::all_linear());
    assert!((0..32).into_par_iter().all(|_| results(&model, &tiny::all_linear()) == alone));
}
