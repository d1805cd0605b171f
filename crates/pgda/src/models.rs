//! The pretrained models that an answerer depends on.

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Mutex, OnceLock, PoisonError};

use itertools::Itertools;
use pgda_model::{DownloadProgress, ModelFiles, Precision, SentenceEncoder};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// Which model was used: where to find it again, and how to tell that it is the same.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct ModelRecord {
    /// A name on the hub, or an absolute path, so that the answerer can be moved.
    pub name: String,
    pub fingerprint: String,
}

impl ModelRecord {
    pub(crate) fn locate(name: &str, progress: DownloadProgress) -> Result<(Self, ModelFiles)> {
        let files = ModelFiles::locate_with_progress(name, progress)?;
        let folder = Path::new(name);
        let name = if folder.is_dir() {
            folder.canonicalize().map_err(Error::at(folder))?.display().to_string()
        } else {
            name.to_owned()
        };
        Ok((Self { name, fingerprint: files.fingerprint()? }, files))
    }

    pub(crate) fn files(&self) -> Result<ModelFiles> {
        let files = ModelFiles::locate(&self.name)?;
        if files.fingerprint()? == self.fingerprint { Ok(files) } else { Err(Error::ModelChanged(self.name.clone())) }
    }
}

/// A sentence encoder that is loaded when it is first needed, which most questions never come to.
pub(crate) struct LazyEncoder {
    name: String,
    loaded: OnceLock<SentenceEncoder>,
    /// Retrieval compares the same names of relations again and again.
    known: Mutex<HashMap<String, Vec<f32>>>,
}

impl LazyEncoder {
    pub(crate) fn new(name: String) -> Self {
        Self { name, loaded: OnceLock::new(), known: Mutex::default() }
    }

    fn get(&self) -> pgda_model::Result<&SentenceEncoder> {
        if let Some(encoder) = self.loaded.get() {
            return Ok(encoder);
        }
        let encoder = SentenceEncoder::load(&ModelFiles::locate(&self.name)?, Precision::Int8)?;
        Ok(self.loaded.get_or_init(|| encoder))
    }
}

impl pgda_refine::Encoder for LazyEncoder {
    fn encode(&self, texts: &[&str]) -> pgda_refine::Result<Vec<Vec<f32>>> {
        const MOST_KNOWN: usize = 20_000;
        // Never held while encoding, where a waiting thread of the pool may take up another question.
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut vectors = texts.iter().map(|&text| known().get(text).cloned().unwrap_or_default()).collect_vec();
        let (new, places): (Vec<&str>, Vec<_>) =
            texts.iter().zip(&mut vectors).filter(|(_, vector)| vector.is_empty()).unzip();
        let encoded = self
            .get()
            .and_then(|encoder| encoder.encode(&new))
            .map_err(|error| pgda_refine::Error::Encoder(error.into()))?;
        let mut known = known();
        if known.len() > MOST_KNOWN {
            known.clear();
        }
        for ((text, place), vector) in new.into_iter().zip(places).zip(encoded) {
            known.insert(text.to_owned(), vector.clone());
            *place = vector;
        }
        Ok(vectors)
    }
}

/// The encoder was trained on no question of ours, so it can judge them all.
impl pgda_augment::Judge for LazyEncoder {
    fn likeliest(&self, text: &str, readings: &[&str]) -> Result<usize, pgda_augment::WriterError> {
        let vectors = pgda_refine::Encoder::encode(self, &[&[text], readings].concat())?;
        let closeness = vectors[1..].iter().map(|vector| pgda_refine::similarity(vector, &vectors[0]));
        Ok(closeness.position_min_by(|a, b| b.total_cmp(a)).unwrap_or(0))
    }
}
