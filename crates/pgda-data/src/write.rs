//! JSON lines, to a stream or atomically to a file.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use crate::Error;

/// Writes records, predictions or any other items as JSON lines, gzipped if the name ends in `.gz`.
///
/// The file appears whole or not at all.
pub fn write_lines<T: Serialize>(path: impl AsRef<Path>, items: &[T]) -> Result<(), Error> {
    let path = path.as_ref();
    let write = || {
        let mut file = AtomicWriteFile::open(path)?;
        if path.extension().is_some_and(|ending| ending == "gz") {
            let mut packed = GzEncoder::new(&mut file, Compression::default());
            print_lines(&mut packed, items)?;
            packed.finish()?;
        } else {
            print_lines(&mut file, items)?;
        }
        file.commit()
    };
    write().map_err(|cause| Error::Write { path: path.to_owned(), cause })
}

/// Writes items as JSON lines to a stream, such as standard output.
pub fn print_lines<T: Serialize>(out: impl Write, items: &[T]) -> io::Result<()> {
    let mut out = BufWriter::new(out);
    for item in items {
        serde_json::to_writer(&mut out, item)?;
        out.write_all(b"\n")?;
    }
    out.flush()
}
