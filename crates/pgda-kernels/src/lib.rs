#![doc = include_str!("../README.md")]

mod attention;
mod frozen;
mod gather;
mod lanes;
mod low_rank;
mod rows;

pub use attention::{Heads, Visibility, attention, attention_backward, rotate};
pub use frozen::{FrozenMatrix, Passes, Precision, Rows};
pub use low_rank::LowRank;
pub use rows::{add, log_softmax, rms_norm, rms_norm_backward, softmax_backward, swiglu, swiglu_backward};
