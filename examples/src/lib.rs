//! Examples of the pgda crates.
