//! Readers, writers and metrics, through the public API.

mod convert;
mod files;
mod layouts;
mod metrics;
mod tables;

use std::path::PathBuf;

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}

/// A file of the public benchmark packs, which are not part of the repository.
fn benchmark(file: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("PGDA_DATA").expect("PGDA_DATA names the data folder")).join(file)
}
