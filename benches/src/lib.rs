//! Benchmarks of the pgda crates.
