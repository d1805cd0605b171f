//! The answerer's folder.
//!
//! Each stage has a subfolder named after a hash of all that went into it, such as `train-3f…`, so stale
//! work is never taken for fresh. It is written as `train-3f….partial` and renamed when it is whole.
//! `answerer.json` names the subfolders in use and is replaced last, in one step: until then an earlier
//! answerer in the folder works as before.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use pgda_graph::{GraphSource, LabelIndex};
use pgda_model::Adapter;
use pgda_refine::{Catalog, NameVectors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::event::Stage;
use crate::models::ModelRecord;
use crate::settings::AskSettings;

pub(crate) const VERSION: u32 = 1;
const MANIFEST: &str = "answerer.json";
const LOCK: &str = "pgda.lock";
const PARTIAL: &str = ".partial";
const HASH_DIGITS: usize = 16;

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
#[derive(Serialize, Deserialize)]
pub(crate) struct Manifest {
    pub version: u32,
    pub model: ModelRecord,
    pub encoder: String,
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
        let vectors = self.vectors.as_ref().map(|stage| folder.join(stage).join(VECTORS)).map(|path| {
            let bytes = fs::read(&path).map_err(Error::at(&path))?;
            NameVectors::from_bytes(bytes).ok_or_else(|| Error::folder(&path, "it is damaged, or of another release"))
        });
        Ok(Catalog {
            vectors: vectors.transpose()?,
            graph: read_json::<GraphSource>(&index.join(GRAPH))?.open_in(&index, &|_, _| {})?,
            schema: read_json(&index.join(SCHEMA))?,
            labels: LabelIndex::open(index.join(LABELS))?,
            lexicon: read_json(&folder.join(&self.adapter).join(LEXICON))?,
        })
    }

    pub(crate) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(MANIFEST);
        if !path.exists() {
            let cause = match (folder.is_dir(), folder.join(LOCK).exists()) {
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

/// A folder that this process alone is building in.
pub(crate) struct Site {
    pub path: PathBuf,
    /// The subfolders of this build's stages.
    used: Vec<String>,
    _lock: File,
}

impl Site {
    /// Refuses a folder that holds something other than an answerer or a build.
    pub(crate) fn check(path: &Path) -> Result<()> {
        let is_empty = match fs::read_dir(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => true,
            entries => entries.map_err(Error::at(path))?.next().is_none(),
        };
        if is_empty || [LOCK, MANIFEST].iter().any(|name| path.join(name).exists()) {
            return Ok(());
        }
        Err(Error::folder(
            path,
            "it holds other files than an answerer's, so it is left alone; choose a new or empty folder",
        ))
    }

    pub(crate) fn claim(path: &Path) -> Result<Self> {
        Self::check(path)?;
        fs::create_dir_all(path).map_err(Error::at(path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::at(path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), used: Vec::new(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::folder(path, "another build is writing to it")),
            Err(error) => Err(Error::folder(path, error)),
        }
    }

    /// The name of the stage's subfolder for these `inputs`. Unless it is there, `make` fills it, and
    /// finds in it whatever an interrupted `make` left.
    pub(crate) fn stage(
        &mut self,
        stage: Stage,
        inputs: &impl Serialize,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(env!("CARGO_PKG_VERSION"), inputs)).map_err(Error::at(&self.path))?;
        let name = format!("{stage}-{}", &hasher.finalize().to_hex()[..HASH_DIGITS]);
        let (whole, partial) = (self.join(&name), self.join(&format!("{name}{PARTIAL}")));
        if !whole.is_dir() {
            fs::create_dir_all(&partial).map_err(Error::at(&partial))?;
            make(&partial)?;
            fs::rename(&partial, &whole).map_err(Error::at(&whole))?;
        }
        self.used.push(name.clone());
        Ok(name)
    }

    pub(crate) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Makes the build the folder's answerer.
    pub(crate) fn publish(&self, manifest: &Manifest) -> Result<()> {
        write_json(&self.join(MANIFEST), manifest)?;
        // Copies at the top, where PEFT and people look for them. Nothing here reads those.
        for name in Adapter::FILES.into_iter().chain([LOSS_LOG]) {
            let source = self.join(&manifest.adapter).join(name);
            write_bytes(&self.join(name), &fs::read(&source).map_err(Error::at(&source))?)?;
        }
        Ok(())
    }

    /// Removes the stages of earlier builds.
    pub(crate) fn prune(&self) -> Result<()> {
        for entry in fs::read_dir(&self.path).map_err(Error::at(&self.path))? {
            let name = entry.map_err(Error::at(&self.path))?.file_name().to_string_lossy().into_owned();
            if is_stage(&name) && !self.used.contains(&name) {
                fs::remove_dir_all(self.join(&name)).map_err(Error::at(&self.join(&name)))?;
            }
        }
        Ok(())
    }
}

fn is_stage(name: &str) -> bool {
    name.strip_suffix(PARTIAL).unwrap_or(name).split_once('-').is_some_and(|(stage, hash)| {
        Stage::all().any(|known| known.to_string() == stage)
            && hash.len() == HASH_DIGITS
            && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

pub(crate) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_slice(&fs::read(path).map_err(Error::at(path))?).map_err(Error::at(path))
}

pub(crate) fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_bytes(path, (serde_json::to_string_pretty(value).map_err(Error::at(path))? + "\n").as_bytes())
}

pub(crate) fn write_bytes(path: &Path, bytes: &[u8]) -> Result<()> {
    let mut file = AtomicWriteFile::open(path).map_err(Error::at(path))?;
    file.write_all(bytes).and_then(|()| file.commit()).map_err(Error::at(path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stage_is_made_once_for_the_same_inputs() {
        let folder = tempfile::tempdir().unwrap();
        let mut site = Site::claim(folder.path()).unwrap();
        let mut runs = 0;
        let mut run = |inputs: u32| {
            let count = |_: &Path| {
                runs += 1;
                Ok(())
            };
            site.stage(Stage::Index, &inputs, count).unwrap()
        };
        let (first, again, other) = (run(1), run(1), run(2));
        assert!(first == again && first != other && is_stage(&first));
        assert_eq!(runs, 2);
    }

    #[test]
    fn a_failed_stage_keeps_its_work_but_is_not_whole() {
        let folder = tempfile::tempdir().unwrap();
        let mut site = Site::claim(folder.path()).unwrap();
        let fail = |path: &Path| write_json(&path.join("half"), &7).and(Err(Error::NoExamples));
        assert!(site.stage(Stage::Train, &(), fail).is_err());
        assert!(Manifest::read(folder.path()).err().unwrap().to_string().contains("did not finish"));

        let mut found = 0;
        site.stage(Stage::Train, &(), |path| read_json(&path.join("half")).map(|half| found = half)).unwrap();
        assert_eq!(found, 7);
    }

    #[test]
    fn two_builds_do_not_share_a_folder() {
        let folder = tempfile::tempdir().unwrap();
        let _first = Site::claim(folder.path()).unwrap();
        assert!(Site::claim(folder.path()).err().unwrap().to_string().contains("another build"));
    }

    #[test]
    fn only_stages_count_as_stages() {
        assert!(is_stage("spqr-0123456789abcdef.partial"));
        assert!(!is_stage("train-notes") && !is_stage("mine-0123456789abcdef") && !is_stage("train"));
    }
}
