//! Where a model's files are: a folder, or a snapshot in the hub's cache.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, InFile, Result};

pub(crate) const CONFIG: &str = "config.json";
pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
pub(crate) const CHAT_TEMPLATE: &str = "chat_template.jinja";
pub(crate) const POOLING: &str = "1_Pooling/config.json";
pub(crate) const WEIGHTS: &str = "model.safetensors";
/// What older encoders, such as SimCSE, have in place of `WEIGHTS` and `TOKENIZER`.
pub(crate) const TORCH_WEIGHTS: &str = "pytorch_model.bin";
pub(crate) const WORD_PIECES: &str = "vocab.txt";
pub(crate) const BYTE_PAIRS: [&str; 2] = ["vocab.json", "merges.txt"];
pub(crate) const WEIGHTS_INDEX: &str = "model.safetensors.index.json";

/// Hears of a download: the file's name, the bytes received, and its size.
pub type DownloadProgress = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// A folder that holds a model in the layout of transformers.
#[derive(Debug, Clone)]
pub struct ModelFiles {
    folder: PathBuf,
}

impl ModelFiles {
    /// Finds `model`: a folder, or else a name on the hub, which is downloaded unless it is in the cache.
    pub fn locate(model: &str) -> Result<Self> {
        Self::locate_with_progress(model, Arc::new(|_, _, _| {}))
    }

    /// As [`Self::locate`], reporting downloads.
    #[cfg_attr(not(feature = "hub"), expect(unused_variables))]
    pub fn locate_with_progress(model: &str, progress: DownloadProgress) -> Result<Self> {
        if Path::new(model).is_dir() {
            return Ok(Self::in_folder(model));
        }
        #[cfg(feature = "hub")]
        if crate::hub::is_name(model) {
            return crate::hub::fetch(model, progress);
        }
        Err(Error::UnknownModel { model: model.to_owned(), cause: "there is no such folder".to_owned() })
    }

    pub(crate) fn in_folder(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    /// The folder that holds the files.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Tells this model's weights and tokenizer from others, in milliseconds: large files are sampled.
    pub fn fingerprint(&self) -> Result<String> {
        const SAMPLES: usize = 1024;
        const SAMPLE_BYTES: usize = 4096;
        let mut hasher = blake3::Hasher::new();
        let optional = [TOKENIZER_CONFIG, CHAT_TEMPLATE].into_iter().filter(|name| self.has(name)).map(str::to_owned);
        for name in self.needed()?.into_iter().chain(optional) {
            let bytes = crate::weights::map(&self.path(&name))?;
            hasher.update(&(bytes.len() as u64).to_le_bytes());
            for stretch in bytes.chunks((bytes.len() / SAMPLES).max(SAMPLE_BYTES)) {
                hasher.update(&stretch[..stretch.len().min(SAMPLE_BYTES)]);
            }
        }
        Ok(hasher.finalize().to_hex()[..32].to_owned())
    }

    /// The names of the files that the model cannot do without.
    pub(crate) fn needed(&self) -> Result<Vec<String>> {
        let small = [CONFIG].iter().chain(self.tokenizer_files()).map(|&name| name.to_owned());
        Ok(small.chain(self.weight_files()?).collect())
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.path(name).is_file()
    }

    /// The files that the tokenizer is read from.
    pub(crate) fn tokenizer_files(&self) -> &'static [&'static str] {
        let layouts: [&[&str]; 3] = [&[TOKENIZER], &[WORD_PIECES], &BYTE_PAIRS];
        layouts.into_iter().find(|names| self.has(names[0])).unwrap_or(layouts[0])
    }

    /// The content of a JSON file that a model need not have.
    pub(crate) fn optional_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let path = self.path(name);
        path.exists().then(|| read_json(&path)).transpose()
    }

    /// The one file of weights, or the shards that the index lists.
    pub(crate) fn weight_files(&self) -> Result<BTreeSet<String>> {
        #[derive(Deserialize)]
        struct Index {
            weight_map: BTreeMap<String, String>,
        }
        let Some(index) = self.optional_json::<Index>(WEIGHTS_INDEX)? else {
            let is_older = !self.has(WEIGHTS) && self.has(TORCH_WEIGHTS);
            return Ok([if is_older { TORCH_WEIGHTS } else { WEIGHTS }.to_owned()].into());
        };
        let shards: BTreeSet<String> = index.weight_map.into_values().collect();
        match shards.iter().find(|shard| Path::new(shard).file_name() != Some(shard.as_ref())) {
            Some(shard) => Err(Error::file(&self.path(WEIGHTS_INDEX), format!("`{shard}` is not a plain file name"))),
            None => Ok(shards),
        }
    }
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).in_file(path)?).in_file(path)
}
