//! A LoRA trainer over pairs of prompt and target text.
