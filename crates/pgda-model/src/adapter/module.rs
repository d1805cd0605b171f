//! The linear layers of a transformer block, by their names in transformers.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::error::Error;

/// A linear layer that LoRA can adapt.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Module {
    /// Attention's queries.
    QProj,
    /// Attention's keys.
    KProj,
    /// Attention's values.
    VProj,
    /// Attention's output.
    OProj,
    /// The feed-forward gate.
    GateProj,
    /// The feed-forward input.
    UpProj,
    /// The feed-forward output.
    DownProj,
}

impl Module {
    /// Every linear layer of a block.
    pub const ALL: [Self; 7] =
        [Self::QProj, Self::KProj, Self::VProj, Self::OProj, Self::GateProj, Self::UpProj, Self::DownProj];

    /// The name in transformers and PEFT, such as `q_proj`.
    pub fn name(self) -> &'static str {
        ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"][self as usize]
    }

    pub(crate) fn path(self, layer: usize) -> String {
        let block = if self <= Self::OProj { "self_attn" } else { "mlp" };
        format!("model.layers.{layer}.{block}.{}", self.name())
    }

    fn site(self) -> Site {
        match self {
            Self::QProj | Self::KProj | Self::VProj => Site::QueryKeyValue,
            Self::OProj => Site::Output,
            Self::GateProj | Self::UpProj => Site::GateUp,
            Self::DownProj => Site::Down,
        }
    }

    pub(crate) fn inputs(self, config: &Config) -> usize {
        self.site().inputs(config)
    }

    pub(crate) fn outputs(self, config: &Config) -> usize {
        match self {
            Self::QProj => config.heads().query_width(),
            Self::KProj | Self::VProj => config.heads().key_width(),
            Self::GateProj | Self::UpProj => config.intermediate_size,
            Self::OProj | Self::DownProj => config.hidden_size,
        }
    }
}

impl FromStr for Module {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|module| module.name() == text).ok_or_else(|| {
            Error::Invalid(format!("unknown module `{text}`: use {}", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

/// The modules that read one input, and so run as one product.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Site {
    QueryKeyValue,
    Output,
    GateUp,
    Down,
}

impl Site {
    pub(crate) const ALL: [Self; 4] = [Self::QueryKeyValue, Self::Output, Self::GateUp, Self::Down];

    pub(crate) fn modules(self) -> impl Iterator<Item = Module> {
        Module::ALL.into_iter().filter(move |module| module.site() == self)
    }

    pub(crate) fn inputs(self, config: &Config) -> usize {
        match self {
            Self::QueryKeyValue | Self::GateUp => config.hidden_size,
            Self::Output => config.heads().query_width(),
            Self::Down => config.intermediate_size,
        }
    }
}
