//! Reading tensors from memory-mapped safetensors files.

use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

use candle_core::{Device, Tensor};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use memmap2::Mmap;
use safetensors::{Dtype, SafeTensors};

use crate::error::{Error, InFile, Result};
use crate::files::ModelFiles;

pub(crate) fn map(path: &Path) -> Result<Mmap> {
    let file = File::open(path).in_file(path)?;
    // SAFETY: weights are replaced by renaming, here and in the hub's cache, and never written in place.
    unsafe { Mmap::map(&file) }.in_file(path)
}

struct Entry {
    file: usize,
    dtype: Dtype,
    shape: Vec<usize>,
    bytes: Range<usize>,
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
        for (file, path) in paths.iter().enumerate() {
            let bytes = map(path)?;
            let (header_length, header) = SafeTensors::read_metadata(&bytes)
                .map_err(|cause| Error::file(path, format!("damaged weights: {cause}")))?;
            let data = size_of::<u64>() + header_length;
            for (name, info) in header.tensors() {
                let bytes = data + info.data_offsets.0..data + info.data_offsets.1;
                weights.entries.insert(name, Entry { file, dtype: info.dtype, shape: info.shape.clone(), bytes });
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

    fn entry(&self, name: &str, shape: &[usize]) -> Result<(Dtype, &[u8])> {
        let fault = |cause| Error::file(&self.place, format!("the tensor `{name}` {cause}"));
        let entry = self.entries.get(name).ok_or_else(|| fault("is missing".to_owned()))?;
        if entry.shape != shape {
            return Err(fault(format!("has the shape {:?}, where {shape:?} is needed", entry.shape)));
        }
        if !matches!(entry.dtype, Dtype::F32 | Dtype::BF16 | Dtype::F16) {
            return Err(fault(format!("holds {:?}; only F32, BF16 and F16 are supported", entry.dtype)));
        }
        Ok((entry.dtype, &self.files[entry.file][entry.bytes.clone()]))
    }

    /// Appends the tensor's values to `values`.
    pub(crate) fn append_to(&self, values: &mut Vec<f32>, name: &str, shape: &[usize]) -> Result<()> {
        match self.entry(name, shape)? {
            (Dtype::F32, bytes) => values.extend(bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes))),
            (Dtype::BF16, bytes) => {
                values.extend(bytes.as_chunks().0.iter().map(|&bytes| bf16::from_le_bytes(bytes).to_f32()))
            }
            (_, bytes) => {
                let halves: Vec<f16> = bytes.as_chunks().0.iter().map(|&bytes| f16::from_le_bytes(bytes)).collect();
                values.extend(halves.to_f32_vec());
            }
        }
        Ok(())
    }

    /// The tensor in the type that it is stored in.
    pub(crate) fn stored(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let (dtype, bytes) = self.entry(name, shape)?;
        Ok(Tensor::from_raw_buffer(bytes, dtype.try_into()?, shape, &Device::Cpu)?)
    }

    /// The tensor in `f32`.
    pub(crate) fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        Ok(self.stored(name, shape)?.to_dtype(candle_core::DType::F32)?)
    }
}
