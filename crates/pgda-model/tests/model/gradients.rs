//! Every gradient against a finite difference of the loss.

use pgda_model::{Activations, Adapter, AdapterSettings, Batch, Dropout, LanguageModel, Module, Precision};

use crate::tiny::{self, END};
use crate::{REAL, largest_difference, logits};

/// Two examples that share a beginning, one that is the same but for its target, and one apart.
fn batch() -> Batch {
    let mut batch = Batch::default();
    batch.push(&[7, 8, 3], &[9, 4, END], 0.2);
    batch.push(&[7, 8, 5, 6], &[11, END], 0.2);
    batch.push(&[7, 8, 3], &[10, END], 0.1);
    batch.push(&[12], &[13, 14, END], 0.3);
    batch
}

/// The slope of the loss along `direction`, by a five-point difference.
fn slope(
    model: &LanguageModel,
    adapter: &Adapter,
    batch: &Batch,
    dropout: Option<Dropout>,
    direction: impl Fn(usize) -> f32,
    step: f32,
) -> f32 {
    let (weights, mut moved) = (adapter.weights().unwrap(), adapter.clone());
    let mut loss_at = |distance: f32| {
        let weights: Vec<f32> =
            weights.iter().enumerate().map(|(index, weight)| weight + distance * direction(index)).collect();
        moved.set_weights(&weights).unwrap();
        model.fit(&moved, batch, dropout).unwrap().loss
    };
    (8.0 * (loss_at(step) - loss_at(-step)) - (loss_at(2.0 * step) - loss_at(-2.0 * step))) / (12.0 * step)
}

fn check_every_weight(model: &LanguageModel, settings: &AdapterSettings, dropout: Option<Dropout>) {
    let (adapter, batch) = (tiny::adapter(model, settings, 0.3), batch());
    let gradient = model.gradient(&adapter, &batch, dropout, Activations::Kept).unwrap().values;
    assert_eq!(gradient.len(), adapter.size());
    for (index, &actual) in gradient.iter().enumerate() {
        let expected = slope(model, &adapter, &batch, dropout, |other| f32::from(other == index), 0.01);
        assert!(actual != 0.0, "weight {index} has no gradient");
        assert!((actual - expected).abs() < 3e-4 + 2e-3 * expected.abs(), "weight {index}: {actual}, not {expected}");
    }
}

#[test]
fn every_weight_of_every_module() {
    check_every_weight(&tiny::model("llama", Precision::F32), &tiny::all_linear(), None);
}

#[test]
fn queries_and_values_with_dropout_and_normalised_heads() {
    let settings = AdapterSettings { modules: vec![Module::QProj, Module::VProj], ..tiny::all_linear() };
    check_every_weight(&tiny::model("qwen3", Precision::F32), &settings, Some(Dropout { rate: 0.2, seed: 5 }));
}

#[test]
fn the_top_layer_alone() {
    let settings =
        AdapterSettings { modules: vec![Module::KProj, Module::UpProj], layers: Some(1), ..tiny::all_linear() };
    check_every_weight(&tiny::model("llama", Precision::F32), &settings, None);
}

#[test]
fn real_weights_along_each_stretch_of_the_gradient() {
    let adapter = tiny::adapter(&REAL, &AdapterSettings { rank: 4, alpha: 8.0, ..AdapterSettings::default() }, 0.02);
    let (tokenizer, mut batch) = (REAL.tokenizer(), Batch::default());
    batch.push(
        &tokenizer.encode_prompt("capital of peru?").unwrap(),
        &tokenizer.encode(" peru > capital").unwrap(),
        0.25,
    );
    let gradient = REAL.gradient(&adapter, &batch, None, Activations::Kept).unwrap().values;
    let stretch = gradient.len().div_ceil(3);
    for (part, values) in gradient.chunks(stretch).enumerate() {
        let length = values.iter().map(|value| value * value).sum::<f32>().sqrt();
        let direction = |index: usize| if index / stretch == part { gradient[index] / length } else { 0.0 };
        let expected = slope(&REAL, &adapter, &batch, None, direction, 0.003);
        assert!((length / expected - 1.0).abs() < 0.01, "stretch {part}: {length}, not {expected}");
    }
}

#[test]
fn the_kernels_agree_with_candle_s_own_differentiation() {
    let dropout = Some(Dropout { rate: 0.1, seed: 1 });
    let precisions = [Precision::Reference, Precision::F32, Precision::Int8, Precision::Bf16];
    let [reference, exact, rounded, halved] = precisions.map(|precision| {
        let model = tiny::model("llama", precision);
        model.gradient(&tiny::adapter(&model, &tiny::all_linear(), 0.3), &batch(), dropout, Activations::Kept).unwrap()
    });
    let largest = reference.values.iter().fold(0.0, |largest, value| value.abs().max(largest));
    assert!((exact.loss - reference.loss).abs() < 1e-5 && (rounded.loss - reference.loss).abs() < 0.03);
    assert!(largest_difference(&exact.values, &reference.values) < 1e-4 * largest);
    assert!(largest_difference(&rounded.values, &reference.values) < 0.05 * largest);
    assert!(largest_difference(&halved.values, &reference.values) < 0.05 * largest);
}

#[test]
fn recomputed_activations_give_the_same_gradient() {
    let (model, dropout) = (tiny::model("llama", Precision::F32), Some(Dropout { rate: 0.1, seed: 1 }));
    let adapter = tiny::adapter(&model, &tiny::all_linear(), 0.3);
    let gradient = |activations| model.gradient(&adapter, &batch(), dropout, activations).unwrap().values;
    assert_eq!(gradient(Activations::Recomputed), gradient(Activations::Kept));
}

#[test]
fn a_target_is_exact_when_each_of_its_tokens_is_the_likeliest() {
    let model = tiny::model("llama", Precision::F32);
    let adapter = tiny::adapter(&model, &tiny::all_linear(), 0.3);
    let likeliest = |tokens: &[u32]| {
        let row = logits(&model, Some(&adapter), tokens).split_off((tokens.len() - 1) * tiny::VOCABULARY);
        (0..).zip(row).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    };
    let (first, mut batch) = (likeliest(&[7]), Batch::default());
    let second = likeliest(&[7, first]);
    batch.push(&[7], &[first, second], 1.0);
    batch.push(&[7], &[first, (second + 1) % tiny::VOCABULARY as u32], 1.0);
    assert_eq!(model.fit(&adapter, &batch, None).unwrap().exact, 1);
}

#[test]
fn the_loss_covers_the_target_and_its_end_token_and_nothing_else() {
    let model = tiny::model("llama", Precision::F32);
    let adapter = tiny::adapter(&model, &tiny::all_linear(), 0.3);
    let mut batch = Batch::default();
    batch.push(&[7, END, 8], &[9, END], 1.0);

    let logits = logits(&model, Some(&adapter), &[7, END, 8, 9]);
    let surprise = |position: usize, token: u32| {
        let row = &logits[position * tiny::VOCABULARY..][..tiny::VOCABULARY];
        row.iter().map(|logit| logit.exp()).sum::<f32>().ln() - row[token as usize]
    };
    assert!((model.fit(&adapter, &batch, None).unwrap().loss - surprise(2, 9) - surprise(3, END)).abs() < 1e-4);
}
