//! The answerer's folder: its manifest, and the files of its stages.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use pgda_graph::{GraphSource, LabelIndex};
use pgda_refine::{Catalog, NameVectors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::models::ModelRecord;
use crate::settings::AskSettings;

pub(crate) const VERSION: u32 = 1;
pub(crate) const MANIFEST: &str = "answerer.json";
pub(crate) const LOCK: &str = "pgda.lock";
/// The most that is read into memory from one file of the folder.
const MOST_BYTES: u64 = 2 << 30;

// The files of the stages.
pub(crate) const GRAPH: &str = "graph.json";
pub(crate) const SCHEMA: &str = "schema.json";
pub(crate) const LABELS: &str = "labels.index";
pub(crate) const VECTORS: &str = "names.vectors";
pub(crate) const LEXICON: &str = "lexicon.json";
pub(crate) const MENTIONS: &str = "mentions.json";
/// The file in an answerer's folder that has a JSON line for each training [`Step`](pgda_train::Step).
pub const LOSS_LOG: &str = "loss.jsonl";

/// The content of `answerer.json`.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub version: u32,
    pub model: ModelRecord,
    pub encoder: String,
    pub encoder_fingerprint: Option<String>,
    /// The subfolders of the two stages that answering needs. A parser may be trained with no graph.
    pub index: Option<String>,
    pub adapter: String,
    /// That of the names' vectors, if retrieval uses them.
    pub vectors: Option<String>,
    pub settings: AskSettings,
    /// The IRIs of the relations that updates have brought since the adapter was trained.
    #[serde(default)]
    pub untrained: Vec<String>,
    /// All settings of the build, for people to read.
    pub built_with: serde_json::Value,
}

impl Manifest {
    pub(crate) fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST).exists()
    }

    pub(crate) fn catalog(&self, folder: &Path) -> Result<Catalog> {
        let no_graph = "it was trained with no graph; `pgda build --graph G --adapter` makes an answerer of it";
        let index = folder.join(self.index.as_ref().ok_or_else(|| Error::folder(folder, no_graph))?);
        Ok(Catalog {
            vectors: self.vectors.as_ref().map(|stage| self.vectors_in(&folder.join(stage))).transpose()?,
            graph: read_json::<GraphSource>(&index.join(GRAPH))?.open_in(&index, &|_, _| {})?,
            schema: read_json(&index.join(SCHEMA))?,
            labels: LabelIndex::open(index.join(LABELS))?,
            lexicon: read_json(&folder.join(&self.adapter).join(LEXICON))?,
        })
    }

    /// The vectors mean nothing beside those of another encoder.
    fn vectors_in(&self, stage: &Path) -> Result<NameVectors> {
        if let Some(fingerprint) = self.encoder_fingerprint.clone() {
            ModelRecord { name: self.encoder.clone(), fingerprint }.files()?;
        }
        let path = stage.join(VECTORS);
        NameVectors::from_bytes(read_bytes(&path)?)
            .ok_or_else(|| Error::folder(&path, "it is damaged, or of another release"))
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            let cause = match (folder.is_dir(), folder.join(LOCK).exists()) {
                (false, _) if folder.exists() => "it is a file, and an answerer is the folder that a build leaves",
                (false, _) => "there is no such folder",
                (true, true) => "its build did not finish; run the same build again to go on with it",
                (true, false) => "it is not an answerer, as it has no answerer.json",
            };
            return Err(Error::folder(folder, cause));
        }
        let manifest: serde_json::Value = read_json(&path)?;
        if manifest["version"] != VERSION {
            let cause =
                format!("its format version is {}, and this release reads version {VERSION}", manifest["version"]);
            return Err(Error::folder(&path, cause));
        }
        serde_json::from_value(manifest).map_err(Error::at(&path))
    }
}

/// Refuses a pipe or a device, which may never end and cannot be read twice.
pub(crate) fn open_plain(path: &Path) -> Result<File> {
    if !path.metadata().map_err(Error::at(path))?.is_file() {
        return Err(Error::folder(path, "it is not a plain file"));
    }
    File::open(path).map_err(Error::at(path))
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (open_plain(path)?, Vec::new());
    if file.metadata().map_err(Error::at(path))?.len() > MOST_BYTES {
        return Err(Error::folder(path, "it is larger than 2 GiB"));
    }
    file.read_to_end(&mut bytes).map_err(Error::at(path))?;
    Ok(bytes)
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&read_bytes(path)?).map_err(Error::at(path))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_bytes(path, (serde_json::to_string_pretty(value).map_err(Error::at(path))? + "\n").as_bytes())
}

pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicWriteFile::open(path).map_err(Error::at(path))?;
    file.write_all(bytes).and_then(|()| file.commit()).map_err(Error::at(path))
}

/// A copy that is on the disk, and takes the place of `target` once it is committed.
pub(crate) fn pending_copy(source: &Path, target: &Path) -> Result<AtomicWriteFile> {
    let mut copy = AtomicWriteFile::open(target).map_err(Error::at(target))?;
    io::copy(&mut open_plain(source)?, copy.as_file_mut()).and_then(|_| copy.sync_all()).map_err(Error::at(target))?;
    Ok(copy)
}
