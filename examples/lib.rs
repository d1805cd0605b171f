//! What the examples share. The README's code is tested here too.

/// The path of a file of the bundled graph and its questions.
pub fn fixture(name: &str) -> String {
    format!("{}/../fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

/// The writer that the first argument names, or else the default one.
pub fn writer() -> String {
    std::env::args().nth(1).unwrap_or_else(|| pgda::Settings::default().writer)
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
