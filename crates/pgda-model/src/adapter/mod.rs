//! LoRA adapters.

mod module;
mod peft;

use std::collections::BTreeMap;
use std::ops::Range;

use candle_core::Tensor;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

pub use module::Module;
pub(crate) use module::Site;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::llama::LanguageModel;
use crate::ops::Update;

/// The shape of a new adapter.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AdapterSettings {
    /// The rank of each update.
    pub rank: usize,
    /// An update is scaled by `alpha / rank`.
    pub alpha: f32,
    /// The layers to adapt in each block.
    pub modules: Vec<Module>,
    /// How many blocks to adapt, from the top. `None` is all.
    pub layers: Option<usize>,
}

impl Default for AdapterSettings {
    fn default() -> Self {
        Self { rank: 16, alpha: 32.0, modules: Module::ALL.to_vec(), layers: None }
    }
}

impl AdapterSettings {
    pub(crate) fn check(&self, config: &Config) -> Result<()> {
        let AdapterSettings { rank, ref modules, layers, .. } = *self;
        let (depth, width) = (config.num_hidden_layers, config.hidden_size);
        if !(1..=width).contains(&rank) {
            return Err(Error::Invalid(format!("the rank must be from 1 to {width}, not {rank}")));
        }
        if modules.is_empty() || layers.is_some_and(|layers| !(1..=depth).contains(&layers)) {
            return Err(Error::Invalid(format!("an adapter needs at least one module, and from 1 to {depth} layers")));
        }
        Ok(())
    }
}

/// One site's adapted modules. Among the weights come all their A matrices, then all their B matrices.
#[derive(Debug, Clone)]
struct Factors {
    modules: Vec<Module>,
    parts: Vec<Range<usize>>,
    inputs: usize,
    place: Range<usize>,
}

/// Low-rank updates to a model's linear layers.
#[derive(Debug, Clone)]
pub struct Adapter {
    rank: usize,
    scale: f32,
    weights: Tensor,
    sites: BTreeMap<(usize, Site), Factors>,
    /// The shape of the model that it was made for.
    model_shape: Vec<usize>,
}

fn shape_of(config: &Config) -> Vec<usize> {
    Module::ALL.iter().map(|module| module.outputs(config)).chain([config.num_hidden_layers]).collect()
}

impl Adapter {
    /// An adapter that changes nothing yet, started as PEFT does: A uniform, B zero.
    pub fn new(model: &LanguageModel, settings: &AdapterSettings, seed: u64) -> Result<Self> {
        settings.check(&model.config)?;
        let AdapterSettings { rank, alpha, ref modules, layers } = *settings;
        let lowest = layers.map_or(0, |layers| model.config.num_hidden_layers - layers);
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        Self::assemble(model, rank, alpha / rank as f32, |layer, module, inputs, outputs| {
            let bound = (inputs as f32).sqrt().recip();
            let down = || (0..rank * inputs).map(|_| rng.random_range(-bound..bound)).collect();
            Ok((layer >= lowest && modules.contains(&module)).then(down).map(|down| (down, vec![0.0; outputs * rank])))
        })
    }

    /// Builds an adapter from the A and B that `factors(layer, module, inputs, outputs)` gives.
    fn assemble(
        model: &LanguageModel,
        rank: usize,
        scale: f32,
        mut factors: impl FnMut(usize, Module, usize, usize) -> Result<Option<(Vec<f32>, Vec<f32>)>>,
    ) -> Result<Self> {
        let (config, mut weights, mut sites) = (&model.config, Vec::new(), BTreeMap::new());
        for (layer, site) in (0..config.num_hidden_layers).flat_map(|layer| Site::ALL.map(|site| (layer, site))) {
            let (mut modules, mut parts, mut downs, mut ups) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            let (inputs, mut column) = (site.inputs(config), 0);
            for module in site.modules() {
                let outputs = module.outputs(config);
                if let Some((down, up)) = factors(layer, module, inputs, outputs)? {
                    modules.push(module);
                    parts.push(column..column + outputs);
                    downs.extend(down);
                    ups.extend(up);
                }
                column += outputs;
            }
            if !modules.is_empty() {
                let start = weights.len();
                weights.extend(downs.into_iter().chain(ups));
                sites.insert((layer, site), Factors { modules, parts, inputs, place: start..weights.len() });
            }
        }
        Ok(Self {
            rank,
            scale,
            weights: Tensor::new(weights, model.ops.device())?,
            sites,
            model_shape: shape_of(config),
        })
    }

    /// The number of trainable weights.
    pub fn size(&self) -> usize {
        self.weights.elem_count()
    }

    /// All trainable weights, in a fixed order.
    pub fn weights(&self) -> Result<Vec<f32>> {
        Ok(self.weights.to_vec1()?)
    }

    /// Replaces [`Self::weights`]. Clones keep the old ones.
    pub fn set_weights(&mut self, weights: &[f32]) -> Result<()> {
        if weights.len() != self.size() {
            return Err(Error::Invalid(format!("the adapter has {} weights, not {}", self.size(), weights.len())));
        }
        self.weights = Tensor::new(weights, self.weights.device())?;
        Ok(())
    }

    pub(crate) fn lowest_layer(&self) -> usize {
        self.sites.keys().next().map_or(0, |&(layer, _)| layer)
    }

    pub(crate) fn update(&self, layer: usize, site: Site) -> Result<Option<Update>> {
        self.sites.get(&(layer, site)).map(|factors| self.update_by(factors)).transpose()
    }

    fn update_by(&self, Factors { parts, inputs, place, .. }: &Factors) -> Result<Update> {
        let downs = parts.len() * self.rank * inputs;
        Ok(Update {
            down: self.weights.narrow(0, place.start, downs)?.reshape(((), *inputs))?,
            up: self.weights.narrow(0, place.start + downs, place.len() - downs)?.reshape(((), self.rank))?,
            parts: parts.clone(),
            scale: self.scale,
            keep: None,
            place: place.clone(),
        })
    }

    pub(crate) fn check_fits(&self, model: &LanguageModel) -> Result<()> {
        let fits = self.model_shape == shape_of(&model.config);
        fits.then_some(()).ok_or_else(|| Error::Invalid("the adapter was made for a model of another shape".to_owned()))
    }
}
