//! The whole state of a run, in one safetensors file.

use std::collections::HashMap;
use std::io::{ErrorKind, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, Result};
use crate::log::Step;
use crate::optimizer::AdamW;

const VERSION: &str = "1";
const TENSORS: [&str; 4] = ["weights", "first_moments", "second_moments", "unseen_weights"];
/// The log is a tensor of JSON text, since the header has a limit on its size.
const LOG: &str = "log";

type Fault = Box<dyn std::error::Error>;

/// How far a run has come.
pub(crate) struct State {
    pub optimizer: AdamW,
    /// One for each step that is done.
    pub log: Vec<Step>,
    /// The weights of [`Trained::unseen`](crate::Trained::unseen) so far; empty if there are none.
    pub unseen: Vec<f32>,
}

/// Where one run keeps its state. `run` tells it from runs with other examples or settings.
pub(crate) struct Checkpoint<'a> {
    pub path: &'a Path,
    pub run: String,
}

impl Checkpoint<'_> {
    /// The saved state, unless there is none or it is another run's.
    pub(crate) fn load(&self) -> Result<Option<State>> {
        match std::fs::read(self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => bytes.map_err(Fault::from).and_then(|bytes| self.parse(&bytes)),
        }
        .map_err(|cause| Error::checkpoint(self.path, format!("{cause}; delete it to train from the start")))
    }

    fn parse(&self, bytes: &[u8]) -> Result<Option<State>, Fault> {
        let notes = SafeTensors::read_metadata(bytes)?.1.metadata().clone().unwrap_or_default();
        if notes.get("version").is_none_or(|version| version != VERSION) {
            return Err(format!("it is not in version {VERSION} of the format").into());
        }
        if notes.get("run") != Some(&self.run) {
            return Ok(None);
        }
        let file = SafeTensors::deserialize(bytes)?;
        let [weights, first, second, unseen] = TENSORS.map(|name| {
            file.tensor(name)
                .map(|tensor| tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
        });
        let optimizer = AdamW { weights: weights?, first: first?, second: second? };
        Ok(Some(State { optimizer, log: serde_json::from_slice(file.tensor(LOG)?.data())?, unseen: unseen? }))
    }

    pub(crate) fn save(&self, state: &State) -> Result<()> {
        self.write(state).map_err(|cause| Error::checkpoint(self.path, cause))
    }

    fn write(&self, State { optimizer, log, unseen }: &State) -> Result<(), Fault> {
        let lists = [&optimizer.weights, &optimizer.first, &optimizer.second, unseen];
        let bytes = lists.map(|values| values.iter().map(|value| value.to_le_bytes()).collect::<Vec<_>>());
        let log = serde_json::to_vec(log)?;
        let mut tensors = vec![(LOG, TensorView::new(Dtype::U8, vec![log.len()], &log)?)];
        for (name, bytes) in TENSORS.into_iter().zip(&bytes) {
            tensors.push((name, TensorView::new(Dtype::F32, vec![bytes.len()], bytes.as_flattened())?));
        }
        let notes = HashMap::from([("version".to_owned(), VERSION.to_owned()), ("run".to_owned(), self.run.clone())]);
        let mut file = AtomicWriteFile::open(self.path)?;
        file.write_all(&safetensors::serialize(tensors, Some(notes))?)?;
        Ok(file.commit()?)
    }
}
