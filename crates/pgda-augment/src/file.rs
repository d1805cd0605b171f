//! Reads the small files that people write by hand.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// The text of a file of at most so many KiB.
pub(crate) fn read_at_most(kibibytes: u64, path: &Path) -> io::Result<String> {
    let (most, mut bytes) = (kibibytes << 10, Vec::new());
    if File::open(path)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it is larger than {kibibytes} KiB")));
    }
    String::from_utf8(bytes).map_err(io::Error::other)
}
