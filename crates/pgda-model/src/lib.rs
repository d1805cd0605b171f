//! Causal language models with LoRA adapters, and sentence encoders, on candle.
