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
    write_whole(path, |file| {
        if path.extension().is_none_or(|ending| ending != "gz") {
            return print_lines(file, items);
        }
        let mut packed = GzEncoder::new(file, Compression::default());
        print_lines(&mut packed, items)?;
        packed.finish().map(drop)
    })
}

/// Writes a text. The file appears whole or not at all.
pub fn write_text(path: impl AsRef<Path>, text: &str) -> Result<(), Error> {
    write_whole(path.as_ref(), |file| file.write_all(text.as_bytes()))
}

fn write_whole(path: &Path, fill: impl FnOnce(&mut AtomicWriteFile) -> io::Result<()>) -> Result<(), Error> {
    let written = AtomicWriteFile::open(path).and_then(|mut file| fill(&mut file).and_then(|()| file.commit()));
    written.map_err(|cause| Error::Write { path: path.to_owned(), cause })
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
