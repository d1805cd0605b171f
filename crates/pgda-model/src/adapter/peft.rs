//! Adapters on disk, in PEFT's layout.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs;
use std::io::Write;
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Adapter, Module};
use crate::error::{Error, InFile, Result};
use crate::files::read_json;
use crate::llama::LanguageModel;
use crate::weights::Weights;

const CONFIG: &str = "adapter_config.json";
const WEIGHTS: &str = "adapter_model.safetensors";

/// Options that do not change what saved weights compute. Any other must be off.
const HARMLESS: &[&str] = &[
    "auto_mapping",
    "base_model_name_or_path",
    "exclude_modules",
    "inference_mode",
    "layers_pattern",
    "layers_to_transform",
    "lora_dropout",
    "megatron_core",
    "peft_version",
    "qalora_group_size",
    "revision",
    "target_modules",
    "task_type",
];

#[derive(Deserialize)]
struct PeftConfig {
    r: std::num::NonZeroUsize,
    lora_alpha: f32,
    #[serde(default)]
    use_rslora: bool,
    #[serde(flatten)]
    options: BTreeMap<String, Value>,
}

fn is_implemented(option: &str, value: &Value) -> bool {
    match (option, value) {
        _ if HARMLESS.contains(&option) => true,
        ("peft_type", _) => value == "LORA",
        ("bias", _) => value == "none",
        // The other initialisations also change the base model's weights.
        ("init_lora_weights", _) => value.is_boolean() || value == "gaussian",
        (_, Value::Null | Value::Bool(false)) => true,
        (_, Value::Object(entries)) => entries.is_empty(),
        (_, Value::Array(items)) => items.is_empty(),
        _ => false,
    }
}

fn keys(layer: usize, module: Module) -> [String; 2] {
    ["A", "B"].map(|matrix| format!("base_model.model.{}.lora_{matrix}.weight", module.path(layer)))
}

impl Adapter {
    /// The files of an adapter.
    pub const FILES: [&str; 2] = [WEIGHTS, CONFIG];

    /// The name or folder of the model that the adapter in `folder` was trained on, if it says.
    pub fn base_model(folder: &Path) -> Result<Option<String>> {
        let config: Value = read_json(&folder.join(CONFIG))?;
        Ok(config["base_model_name_or_path"].as_str().filter(|name| !name.is_empty()).map(str::to_owned))
    }

    /// Reads the adapter in `folder`. An option that is not implemented, or a tensor that fits no layer, is an error.
    pub fn load(model: &LanguageModel, folder: &Path) -> Result<Self> {
        let config: PeftConfig = read_json(&folder.join(CONFIG))?;
        if let Some((option, value)) = config.options.iter().find(|(option, value)| !is_implemented(option, value)) {
            return Err(Error::file(&folder.join(CONFIG), format!("the option `{option}` = {value} is not supported")));
        }
        let rank = config.r.get();
        let scale = config.lora_alpha / if config.use_rslora { (rank as f32).sqrt() } else { rank as f32 };

        // Older releases of PEFT, such as ChatKBQA's, save in PyTorch's format.
        let path = [WEIGHTS, "adapter_model.bin"].map(|name| folder.join(name)).into_iter().find(|path| path.exists());
        let path = path.unwrap_or_else(|| folder.join(WEIGHTS));
        let weights = Weights::open(&path, std::slice::from_ref(&path))?;
        let mut unused: BTreeSet<&str> = weights.names().collect();
        let adapter = Self::assemble(model, rank, scale, |layer, module, inputs, outputs| {
            let [down_key, up_key] = keys(layer, module);
            if !(unused.remove(down_key.as_str()) | unused.remove(up_key.as_str())) {
                return Ok(None);
            }
            Ok(Some((weights.to_vec(&down_key, &[rank, inputs])?, weights.to_vec(&up_key, &[outputs, rank])?)))
        })?;
        match unused.first() {
            Some(key) => Err(Error::file(&path, format!("the tensor `{key}` matches no layer of the model"))),
            None if adapter.sites.is_empty() => Err(Error::file(&path, "it holds no tensors")),
            None => Ok(adapter),
        }
    }

    /// Writes the adapter into `folder`, for PEFT and for [`Self::load`]. `base_model` is the model's name or folder.
    pub fn save(&self, folder: &Path, base_model: &str) -> Result<()> {
        let mut tensors = BTreeMap::new();
        for (&(layer, _), factors) in &self.sites {
            let (update, mut first_row) = (self.update_by(factors)?, 0);
            for (index, (&module, part)) in factors.modules.iter().zip(&factors.parts).enumerate() {
                let [down_key, up_key] = keys(layer, module);
                tensors.insert(down_key, update.down.narrow(0, index * self.rank, self.rank)?);
                tensors.insert(up_key, update.up.narrow(0, first_row, part.len())?);
                first_row += part.len();
            }
        }
        let modules: BTreeSet<Module> = self.sites.values().flat_map(|factors| factors.modules.clone()).collect();
        let layers: BTreeSet<usize> = self.sites.keys().map(|&(layer, _)| layer).collect();
        let config = json!({
            "peft_type": "LORA",
            "task_type": "CAUSAL_LM",
            "base_model_name_or_path": base_model,
            "r": self.rank,
            "lora_alpha": self.scale * self.rank as f32,
            "target_modules": modules,
            "layers_to_transform": layers,
        });

        fs::create_dir_all(folder).in_file(folder)?;
        let metadata = HashMap::from([("format".to_owned(), "pt".to_owned())]);
        let path = folder.join(WEIGHTS);
        write(&path, &safetensors::serialize(tensors, Some(metadata)).in_file(&path)?)?;
        write(&folder.join(CONFIG), format!("{config:#}\n").as_bytes())
    }
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicWriteFile::open(path).in_file(path)?;
    file.write_all(bytes).in_file(path)?;
    file.commit().in_file(path)
}
