//! The folder while a build writes to it.
//!
//! Each stage has a subfolder named after a hash of all that went into it, such as `train-3f…`, so stale
//! work is never taken for fresh. It is written as `train-3f….partial` and renamed when it is whole.
//! `answerer.json` names the subfolders in use and is replaced in one step: until then an earlier
//! answerer in the folder works as before.

use std::fs::{self, File, TryLockError};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use itertools::Itertools;
use pgda_model::Adapter;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::event::Stage;
use crate::folder::{LOCK, LOSS_LOG, MANIFEST, Manifest, pending_copy, write_json};

const PARTIAL: &str = ".partial";
const HASH_DIGITS: usize = 16;

/// A folder that this process alone is building in.
pub(super) struct Site {
    pub path: PathBuf,
    /// The subfolders of this build's stages.
    used: Vec<String>,
    _lock: File,
}

impl Site {
    /// Refuses a folder that holds something other than an answerer or a build.
    pub(super) fn check(path: &Path) -> Result<()> {
        let is_empty = match fs::read_dir(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => true,
            entries => entries.map_err(Error::at(path))?.next().is_none(),
        };
        if is_empty || path.join(LOCK).exists() || Manifest::read(path).is_ok() {
            return Ok(());
        }
        Err(Error::folder(
            path,
            "it holds other files than an answerer's, so it is left alone; choose a new or empty folder",
        ))
    }

    pub(super) fn claim(path: &Path) -> Result<Self> {
        Self::check(path)?;
        fs::create_dir_all(path).map_err(Error::at(path))?;
        let lock = File::create(path.join(LOCK)).map_err(Error::at(path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path: path.to_owned(), used: Vec::new(), _lock: lock }),
            Err(TryLockError::WouldBlock) => Err(Error::folder(path, "another build is writing to it")),
            Err(error) => Err(Error::folder(path, error)),
        }
    }

    /// Claims an answerer's folder, and reads its manifest once no other build can change it.
    pub(super) fn claim_answerer(path: &Path) -> Result<(Self, Manifest)> {
        if !path.join(LOCK).exists() {
            // A folder that is no answerer must not get a lock.
            Manifest::read(path)?;
        }
        Ok((Self::claim(path)?, Manifest::read(path)?))
    }

    /// The name of the stage's subfolder for these `inputs`. Unless it is there, `make` fills it, and
    /// finds in it whatever an interrupted `make` left.
    pub(super) fn stage(
        &mut self,
        stage: Stage,
        inputs: &impl Serialize,
        make: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<String> {
        let mut hasher = blake3::Hasher::new();
        serde_json::to_writer(&mut hasher, &(env!("CARGO_PKG_VERSION"), inputs)).map_err(Error::at(&self.path))?;
        let name = format!("{stage}-{}", &hasher.finalize().to_hex()[..HASH_DIGITS]);
        let (whole, partial) = (self.join(&name), self.partial(&name));
        if !whole.is_dir() {
            fs::create_dir_all(&partial).map_err(Error::at(&partial))?;
            remove_temporaries(&partial)?;
            make(&partial)?;
            fs::rename(&partial, &whole).map_err(Error::at(&whole))?;
        }
        self.used.push(name.clone());
        Ok(name)
    }

    pub(super) fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    fn partial(&self, name: &str) -> PathBuf {
        self.join(&format!("{}{PARTIAL}", name.trim_end_matches(PARTIAL)))
    }

    /// Makes the build the folder's answerer. All is written before anything is replaced, in case the disk fills.
    pub(super) fn publish(&self, manifest: &Manifest) -> Result<()> {
        // Copies at the top, where PEFT and people look for them. No answerer reads those.
        let (names, trained) = (Adapter::FILES.into_iter().chain([LOSS_LOG]), self.join(&manifest.adapter));
        let copies: Vec<_> = names.map(|name| pending_copy(&trained.join(name), &self.join(name))).try_collect()?;
        write_json(&self.join(MANIFEST), manifest)?;
        copies.into_iter().try_for_each(|copy| copy.commit().map_err(Error::at(&self.path)))
    }

    /// Removes the stages of earlier builds.
    pub(super) fn prune(&self) -> Result<()> {
        let unused = names_in(&self.path)?.into_iter().filter(|name| is_stage(name) && !self.used.contains(name));
        // Each becomes partial first, so that no stop leaves half a stage under a whole one's name.
        for name in unused.sorted_by_key(|name| !name.ends_with(PARTIAL)) {
            let (stage, partial) = (self.join(&name), self.partial(&name));
            fs::rename(&stage, &partial).and_then(|()| fs::remove_dir_all(&partial)).map_err(Error::at(&stage))?;
        }
        Ok(())
    }
}

fn names_in(folder: &Path) -> Result<Vec<String>> {
    let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
    fs::read_dir(folder).and_then(|entries| entries.map_ok(name).collect()).map_err(Error::at(folder))
}

/// A run that was killed while it wrote a file has left a hidden one, which may be as large as a store.
fn remove_temporaries(stage: &Path) -> Result<()> {
    let hidden = names_in(stage)?.into_iter().filter(|name| name.starts_with('.'));
    let mut left = hidden.map(|name| stage.join(name)).filter(|path| path.is_file());
    left.try_for_each(|path| fs::remove_file(&path).map_err(Error::at(&path)))
}

fn is_stage(name: &str) -> bool {
    name.strip_suffix(PARTIAL).unwrap_or(name).split_once('-').is_some_and(|(stage, hash)| {
        Stage::all().any(|known| known.to_string() == stage)
            && hash.len() == HASH_DIGITS
            && hash.bytes().all(|digit| digit.is_ascii_hexdigit())
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::folder::read_json;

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
    fn a_stage_whose_removal_is_cut_short_is_not_whole() {
        let folder = tempfile::tempdir().unwrap();
        // A file cannot be removed as a folder.
        let stage = folder.path().join("index-0123456789abcdef");
        let site = Site::claim(folder.path()).unwrap();
        fs::write(&stage, "").unwrap();
        assert!(site.prune().is_err() && !stage.exists());
    }

    #[test]
    fn only_stages_count_as_stages() {
        assert!(is_stage("spqr-0123456789abcdef.partial"));
        assert!(!is_stage("train-notes") && !is_stage("mine-0123456789abcdef") && !is_stage("train"));
    }
}
