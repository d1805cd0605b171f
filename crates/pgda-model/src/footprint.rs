//! How much memory a model needs, worked out from its shape before anything is loaded.

use pgda_kernels::Passes;

use crate::adapter::{AdapterSettings, Module};
use crate::backend::Backend;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::files::ModelFiles;
use crate::llama::LanguageModel;
use crate::loss::Activations;

const FLOAT: u64 = size_of::<f32>() as u64;

/// Estimates of a model's memory, in bytes.
#[derive(Debug, Clone)]
pub struct Footprint {
    config: Config,
    backend: Backend,
}

impl LanguageModel {
    /// Estimates of this model's memory.
    pub fn footprint(&self) -> Footprint {
        Footprint { config: self.config.clone(), backend: self.backend() }
    }
}

impl Footprint {
    /// Reads only the model's shape.
    pub fn of(files: &ModelFiles, backend: impl Into<Backend>) -> Result<Self> {
        Ok(Self { config: Config::of(files)?, backend: backend.into() })
    }

    /// The device and precision that the estimates are for.
    pub fn backend(&self) -> Backend {
        self.backend
    }

    /// The loaded model.
    pub fn weights(&self, passes: Passes) -> u64 {
        let config = &self.config;
        let layer: usize = Module::ALL.iter().map(|module| module.inputs(config) * module.outputs(config)).sum();
        let table = (config.vocab_size * config.hidden_size) as u64;
        let copies = if passes == Passes::Both { 2 } else { 1 };
        let bytes_each = match self.backend.kernels() {
            Some(pgda_kernels::Precision::Int8) => copies,
            Some(pgda_kernels::Precision::F32) => copies * FLOAT,
            None => self.backend.plain_type().size_in_bytes() as u64,
        };
        (layer as u64 * config.num_hidden_layers as u64 + table) * bytes_each + table * FLOAT
    }

    /// One copy of an adapter's weights.
    pub fn adapter(&self, adapter: &AdapterSettings) -> u64 {
        let sides = adapter.modules.iter().map(|module| module.inputs(&self.config) + module.outputs(&self.config));
        (sides.sum::<usize>() * adapter.rank) as u64 * self.adapted_layers(adapter) * FLOAT
    }

    /// One training pass over this many tokens, at its peak, with its gradient.
    pub fn pass(&self, adapter: &AdapterSettings, tokens: usize, activations: Activations) -> u64 {
        let (config, heads, tokens) = (&self.config, self.config.heads(), tokens as u64);
        // Each operation keeps its input, and dropout a mask for each product's.
        let layer =
            (6 * config.hidden_size + 2 * heads.width() + 2 * heads.query_width() + 4 * config.intermediate_size)
                as u64;
        let layers = match activations {
            Activations::Kept => self.adapted_layers(adapter) * layer,
            Activations::Recomputed => self.adapted_layers(adapter) * config.hidden_size as u64 + 2 * layer,
        };
        // candle's differentiation holds every intermediate matrix, and its attention is dense. The CUDA kernels need less.
        let passing = match self.backend.kernels() {
            Some(_) => 2 * config.vocab_size as u64,
            None => 8 * (config.vocab_size as u64 + heads.queries as u64 * tokens) + 4 * layer,
        };
        tokens * (layers + passing) * FLOAT + self.adapter(adapter)
    }

    fn adapted_layers(&self, adapter: &AdapterSettings) -> u64 {
        adapter.layers.unwrap_or(self.config.num_hidden_layers) as u64
    }

    pub(crate) fn check_weights_fit(&self, passes: Passes) -> Result<()> {
        let (needed, free) = (self.weights(passes), self.backend.device.free_memory()?);
        if needed <= free { Ok(()) } else { Err(Error::Memory { task: "the model", needed, free }) }
    }
}
