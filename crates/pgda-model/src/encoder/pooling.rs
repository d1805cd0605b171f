//! From the vectors of a text's tokens to one vector.

use candle_core::Tensor;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::files::{ModelFiles, POOLING};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pooling {
    Mean,
    First,
    /// The first token, through the model's own dense layer.
    Pooler,
}

/// sentence-transformers has written its choice in two ways.
#[derive(Deserialize)]
struct Settings {
    pooling_mode: Option<String>,
    #[serde(flatten)]
    flags: std::collections::BTreeMap<String, serde_json::Value>,
}

impl Pooling {
    /// As the model's sentence-transformers settings say. SimCSE has none, and its own tool goes by the model's name.
    pub(super) fn of(files: &ModelFiles) -> Result<Self> {
        let Some(Settings { pooling_mode, flags }) = files.optional_json(POOLING)? else {
            // In the hub's cache, the name is two folders up.
            let name = files.folder().iter().rev().take(3).map(|part| part.to_string_lossy().to_lowercase());
            return Ok(match name.into_iter().find(|name| name.contains("simcse")) {
                Some(name) if name.contains("unsup") => Self::First,
                Some(_) => Self::Pooler,
                None => Self::Mean,
            });
        };
        let flagged = flags
            .iter()
            .filter(|(_, value)| **value == true)
            .filter_map(|(flag, _)| flag.strip_prefix("pooling_mode_"));
        match pooling_mode.as_deref().into_iter().chain(flagged).collect::<Vec<_>>()[..] {
            ["mean" | "mean_tokens"] => Ok(Self::Mean),
            ["cls" | "cls_token"] => Ok(Self::First),
            _ => Err(Error::file(&files.path(POOLING), "only pooling by the mean or by the first token is supported")),
        }
    }

    /// One row, in the direction of the pooled `tokens`.
    pub(super) fn apply(self, tokens: &Tensor) -> Result<Tensor> {
        Ok(if self == Self::Mean { tokens.sum_keepdim(0)? } else { tokens.narrow(0, 0, 1)? })
    }
}
