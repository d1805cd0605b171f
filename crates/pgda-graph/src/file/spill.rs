//! Byte streams that spill to disk. Many streams share one unnamed file, so a huge build needs few
//! file handles and a killed one leaves nothing behind.

use std::fs::File;
use std::io::{self, BufRead, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// A stream goes to disk in pieces of this size. A shorter stream stays in memory.
const EXTENT: usize = 256 << 10;

/// A file for spilled streams. Its space is freed with the last stream that uses it.
#[derive(Clone)]
pub(crate) struct Scratch(Arc<(PathBuf, Mutex<Option<File>>)>);

impl Scratch {
    pub fn new(folder: &Path) -> Self {
        Self(Arc::new((folder.to_owned(), Mutex::new(None))))
    }

    pub fn writer(&self) -> SpillWriter {
        SpillWriter(Spilled { scratch: self.clone(), extents: Vec::new(), rest: Vec::new() })
    }

    fn with_file<T>(&self, action: impl FnOnce(&mut File) -> io::Result<T>) -> io::Result<T> {
        let (folder, slot) = &*self.0;
        match &mut *slot.lock().unwrap_or_else(PoisonError::into_inner) {
            Some(file) => action(file),
            empty => action(empty.insert(tempfile::tempfile_in(folder)?)),
        }
    }
}

/// A finished stream, which can be read any number of times.
pub(crate) struct Spilled {
    scratch: Scratch,
    extents: Vec<u64>,
    rest: Vec<u8>,
}

impl Spilled {
    pub fn len(&self) -> u64 {
        (self.extents.len() * EXTENT + self.rest.len()) as u64
    }

    pub fn reader(&self) -> SpillReader<'_> {
        SpillReader { stream: self, next_extent: 0, buffer: Vec::new(), at: 0 }
    }
}

pub(crate) struct SpillWriter(Spilled);

impl SpillWriter {
    pub fn len(&self) -> u64 {
        self.0.len()
    }

    #[inline]
    pub fn put(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.0.rest.extend_from_slice(bytes);
        if self.0.rest.len() >= EXTENT { self.spill() } else { Ok(()) }
    }

    fn spill(&mut self) -> io::Result<()> {
        let Spilled { scratch, extents, rest } = &mut self.0;
        for extent in rest.chunks_exact(EXTENT) {
            scratch.with_file(|file| {
                extents.push(file.seek(SeekFrom::End(0))?);
                file.write_all(extent)
            })?;
        }
        rest.drain(..rest.len() / EXTENT * EXTENT);
        Ok(())
    }

    pub fn finish(mut self) -> Spilled {
        self.0.rest.shrink_to_fit();
        self.0
    }
}

impl Write for SpillWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.put(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) struct SpillReader<'a> {
    stream: &'a Spilled,
    next_extent: usize,
    buffer: Vec<u8>,
    at: usize,
}

impl SpillReader<'_> {
    /// The next `N` bytes, or nothing at the end of the stream.
    #[inline]
    pub fn array<const N: usize>(&mut self) -> io::Result<Option<[u8; N]>> {
        if let Some(bytes) = self.buffer[self.at..].first_chunk() {
            self.at += N;
            return Ok(Some(*bytes));
        }
        if self.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let mut bytes = [0; N];
        self.read_exact(&mut bytes).map(|()| Some(bytes))
    }
}

impl BufRead for SpillReader<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        let Spilled { scratch, extents, rest } = self.stream;
        if self.at == self.buffer.len() && self.next_extent <= extents.len() {
            match extents.get(self.next_extent) {
                Some(&offset) => scratch.with_file(|file| {
                    self.buffer.resize(EXTENT, 0);
                    file.seek(SeekFrom::Start(offset))?;
                    file.read_exact(&mut self.buffer)
                })?,
                None => self.buffer.clone_from(rest),
            }
            self.next_extent += 1;
            self.at = 0;
        }
        Ok(&self.buffer[self.at..])
    }

    fn consume(&mut self, count: usize) {
        self.at += count;
    }
}

impl Read for SpillReader<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(out)?;
        self.consume(count);
        Ok(count)
    }
}
