#![doc = include_str!("../README.md")]

mod adapter;
mod backend;
mod config;
mod encoder;
mod error;
mod files;
mod footprint;
#[cfg(feature = "hub")]
mod hub;
mod llama;
mod loss;
mod ops;
mod pass;
mod session;
mod tape;
mod template;
mod tokenizer;
mod tree;
mod weights;

pub use adapter::{Adapter, AdapterSettings, Module};
pub use backend::{Backend, Device, Precision};
pub use encoder::SentenceEncoder;
pub use error::{Error, Result};
pub use files::{DownloadProgress, ModelFiles};
pub use footprint::Footprint;
pub use llama::LanguageModel;
pub use loss::{Activations, Batch, Dropout, Fit, Gradient};
pub use pgda_kernels::Passes;
pub use session::Session;
pub use template::Template;
pub use tokenizer::{Message, Speaker, Tokenizer};
pub use tree::Node;
