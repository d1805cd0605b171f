//! Reading tensors from memory-mapped safetensors files, or from PyTorch's own.

use std::collections::HashMap;
use std::fmt::Display;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use candle_core::{Device, Tensor};
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, InFile, Result};
use crate::files::ModelFiles;

pub(crate) fn map(path: &Path) -> Result<Mmap> {
    let file = File::open(path).in_file(path)?;
    // SAFETY: weights are replaced by renaming, here and in the hub's cache, and never written in place.
    unsafe { Mmap::map(&file) }.in_file(path)
}

enum Entry {
    Mapped { file: usize, dtype: Dtype, shape: Vec<usize>, bytes: Range<usize> },
    Loaded(Tensor),
}

/// The values of a tensor. The common type is read where it lies, since that decides how soon a command starts.
pub(crate) enum Values<'a> {
    Bf16(&'a [[u8; 2]]),
    F32(Vec<f32>),
}

impl Values<'_> {
    /// Fills `target` with the values from `start` on.
    pub(crate) fn read(&self, start: usize, target: &mut [f32]) {
        match self {
            Self::Bf16(halves) => {
                for (value, &bytes) in target.iter_mut().zip(&halves[start..]) {
                    *value = f32::from_bits(u32::from(u16::from_le_bytes(bytes)) << 16);
                }
            }
            Self::F32(values) => target.copy_from_slice(&values[start..][..target.len()]),
        }
    }
}

/// Named tensors, from one file or several shards.
pub(crate) struct Weights {
    place: PathBuf,
    files: Vec<Mmap>,
    entries: HashMap<String, Entry>,
}

impl Weights {
    pub(crate) fn of(model: &ModelFiles) -> Result<Self> {
        let paths: Vec<PathBuf> = model.weight_files()?.iter().map(|name| model.path(name)).collect();
        Self::open(model.folder(), &paths)
    }

    /// Opens `paths`. Errors about a tensor name `place`.
    pub(crate) fn open(place: &Path, paths: &[PathBuf]) -> Result<Self> {
        let mut weights = Self { place: place.to_owned(), files: Vec::new(), entries: HashMap::new() };
        for path in paths {
            let damaged = |cause: &dyn Display| Error::file(path, format!("damaged weights: {cause}"));
            let (bytes, file) = (map(path)?, weights.files.len());
            if path.extension().is_some_and(|ending| ending == "bin") {
                // candle reads the tensors out of the pickle, and runs none of its code.
                let tensors = candle_core::pickle::read_all(path).map_err(|cause| damaged(&cause))?;
                weights.entries.extend(tensors.into_iter().map(|(name, tensor)| (name, Entry::Loaded(tensor))));
                continue;
            }
            let (header_length, header) = SafeTensors::read_metadata(&bytes).map_err(|cause| damaged(&cause))?;
            let data = size_of::<u64>() + header_length;
            for (name, info) in header.tensors() {
                let bytes = data + info.data_offsets.0..data + info.data_offsets.1;
                weights
                    .entries
                    .insert(name, Entry::Mapped { file, dtype: info.dtype, shape: info.shape.clone(), bytes });
            }
            weights.files.push(bytes);
        }
        Ok(weights)
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.keys().map(String::as_str)
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.entries.contains_key(name)
    }

    fn entry(&self, name: &str, wanted: &[usize]) -> Result<&Entry> {
        let fault = |cause| Err(Error::file(&self.place, format!("the tensor `{name}` {cause}")));
        let Some(entry) = self.entries.get(name) else { return fault("is missing".to_owned()) };
        let (shape, is_float) = match entry {
            Entry::Mapped { dtype, shape, .. } => (&shape[..], matches!(dtype, Dtype::F32 | Dtype::BF16 | Dtype::F16)),
            Entry::Loaded(tensor) => (tensor.dims(), tensor.dtype().is_float()),
        };
        if shape != wanted {
            return fault(format!("has the shape {shape:?}, where {wanted:?} is needed"));
        }
        if is_float { Ok(entry) } else { fault("is of a type that is not supported: use F32, BF16 or F16".to_owned()) }
    }

    /// The tensor's values, to be read in `f32`.
    pub(crate) fn values(&self, name: &str, shape: &[usize]) -> Result<Values<'_>> {
        Ok(match self.entry(name, shape)? {
            Entry::Mapped { file, dtype: Dtype::BF16, bytes, .. } => {
                Values::Bf16(self.files[*file][bytes.clone()].as_chunks().0)
            }
            _ => Values::F32(self.to_vec(name, shape)?),
        })
    }

    /// A copy of the tensor's values.
    pub(crate) fn to_vec(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        Ok(self.tensor(name, shape)?.flatten_all()?.to_vec1()?)
    }

    /// The tensor in the type that it is stored in.
    pub(crate) fn stored(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Ok(match self.entry(name, shape)? {
            Entry::Mapped { file, dtype, bytes, .. } => {
                Tensor::from_raw_buffer(&self.files[*file][bytes.clone()], (*dtype).try_into()?, shape, &Device::Cpu)?
            }
            Entry::Loaded(tensor) => tensor.contiguous()?,
        })
    }

    /// The tensor in `f32`.
    pub(crate) fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Ok(self.stored(name, shape)?.to_dtype(candle_core::DType::F32)?)
    }
}
