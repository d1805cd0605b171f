#![doc = include_str!("../README.md")]

mod adapter;
mod config;
mod encoder;
mod error;
mod files;
#[cfg(feature = "hub")]
mod hub;
mod llama;
mod loss;
mod ops;
mod session;
mod tape;
mod tokenizer;
mod tree;
mod weights;

pub use adapter::{Adapter, AdapterSettings, Module};
pub use encoder::SentenceEncoder;
pub use error::{Error, Result};
pub use files::{DownloadProgress, ModelFiles};
pub use llama::LanguageModel;
pub use loss::{Batch, Dropout, Gradient};
pub use ops::Precision;
pub use pgda_kernels::Passes;
pub use session::Session;
pub use tokenizer::{Message, Speaker, Tokenizer};
pub use tree::Node;
