//! Fused CPU operations, with their gradients, for small language models.
