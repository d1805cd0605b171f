//! What the benchmarks of the pgda crates share.

pub mod made_up;
