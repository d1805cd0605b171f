//! Adapters on disk.

use std::fs;
use std::path::Path;

use candle_core::Device;
use pgda_model::{Adapter, AdapterSettings, LanguageModel, Module, Precision};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{largest_difference, logits, tiny};

const TOKENS: [u32; 3] = [4, 5, 6];

fn saved(settings: &AdapterSettings) -> (LanguageModel, Adapter, TempDir) {
    let (model, folder) = (tiny::model("llama", Precision::F32), TempDir::new().unwrap());
    let adapter = tiny::adapter(&model, settings, 0.3);
    adapter.save(folder.path(), "tiny").unwrap();
    (model, adapter, folder)
}

fn set_option(folder: &Path, option: &str, value: Value) {
    let path = folder.join("adapter_config.json");
    let mut config: Value = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    config[option] = value;
    fs::write(path, config.to_string()).unwrap();
}

#[test]
fn a_new_adapter_changes_nothing() {
    let model = tiny::model("llama", Precision::F32);
    let adapter = Adapter::new(&model, &tiny::all_linear(), 3).unwrap();
    assert_eq!(logits(&model, Some(&adapter), &TOKENS), logits(&model, None, &TOKENS));
}

#[test]
fn a_saved_adapter_loads_as_it_was() {
    let some = AdapterSettings { modules: vec![Module::VProj, Module::QProj], layers: Some(1), ..tiny::all_linear() };
    for settings in [tiny::all_linear(), some] {
        let (model, adapter, folder) = saved(&settings);
        let loaded = Adapter::load(&model, folder.path()).unwrap();
        assert_eq!(logits(&model, Some(&loaded), &TOKENS), logits(&model, Some(&adapter), &TOKENS));
        assert_ne!(logits(&model, Some(&loaded), &TOKENS), logits(&model, None, &TOKENS));
    }
}

#[test]
fn rank_stabilised_scaling_divides_by_the_root_of_the_rank() {
    let (model, expected, folder) = saved(&AdapterSettings { rank: 4, alpha: 24.0, ..tiny::all_linear() });
    set_option(folder.path(), "lora_alpha", json!(12));
    set_option(folder.path(), "use_rslora", json!(true));
    let loaded = Adapter::load(&model, folder.path()).unwrap();
    assert!(
        largest_difference(&logits(&model, Some(&loaded), &TOKENS), &logits(&model, Some(&expected), &TOKENS)) < 1e-6
    );
}

#[test]
fn an_option_that_is_not_implemented_is_refused_by_name() {
    let options = [
        ("use_dora", json!(true)),
        ("rank_pattern", json!({"q_proj": 8})),
        ("bias", json!("all")),
        ("init_lora_weights", json!("pissa")),
    ];
    for (option, value) in options {
        let (model, _, folder) = saved(&tiny::all_linear());
        set_option(folder.path(), option, value);
        assert!(Adapter::load(&model, folder.path()).unwrap_err().to_string().contains(option));
    }
}

#[test]
fn a_tensor_that_fits_no_layer_is_refused_by_name() {
    let (model, _, folder) = saved(&tiny::all_linear());
    let path = folder.path().join("adapter_model.safetensors");
    let mut tensors = candle_core::safetensors::load(&path, &Device::Cpu).unwrap();
    let stray = "base_model.model.lm.layers.0.self_attn.q_proj.lora_A.weight";
    tensors.insert(stray.to_owned(), tensors["base_model.model.model.layers.0.self_attn.q_proj.lora_A.weight"].clone());
    candle_core::safetensors::save(&tensors, &path).unwrap();
    assert!(Adapter::load(&model, folder.path()).unwrap_err().to_string().contains(stray));
}
