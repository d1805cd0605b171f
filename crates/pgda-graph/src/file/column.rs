//! Compressed arrays with random access.
//!
//! A column keeps integers in blocks of 64. A block holds each value's distance from the block's
//! least, in as few bits as the largest needs. A directory gives each block's least value, place and
//! width, and ends with the number of values.

use std::io;
use std::ops::Range;

use super::{Container, Scratch, Sections, SpillWriter};

const BLOCK: usize = 64;
const ENTRY: usize = 16;

pub(crate) struct ColumnWriter {
    directory: SpillWriter,
    data: SpillWriter,
    block: Vec<u64>,
    len: u64,
}

impl ColumnWriter {
    /// The widest value that one unaligned read of eight bytes always covers.
    pub const MAX_BITS: u32 = 57;

    pub fn new(scratch: &Scratch) -> Self {
        Self { directory: scratch.writer(), data: scratch.writer(), block: Vec::new(), len: 0 }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    #[inline]
    pub fn push(&mut self, value: u64) -> io::Result<()> {
        self.block.push(value);
        self.len += 1;
        if self.block.len() == BLOCK { self.write_block() } else { Ok(()) }
    }

    /// In a column of offsets, records that every group up to `last` that has no start yet starts at `offset`.
    #[inline]
    pub fn start_groups(&mut self, last: u64, offset: u64) -> io::Result<()> {
        (self.len..=last).try_for_each(|_| self.push(offset))
    }

    fn write_block(&mut self) -> io::Result<()> {
        let least = self.block.iter().copied().min().unwrap_or(0);
        let width = 64 - self.block.iter().fold(0, |bits, value| bits | (value - least)).leading_zeros();
        debug_assert!(width <= Self::MAX_BITS);
        self.directory.put(&least.to_le_bytes())?;
        self.directory.put(&(self.data.len() << 8 | u64::from(width)).to_le_bytes())?;
        self.block.resize(BLOCK, least);
        let (mut pending, mut bits) = (0u128, 0);
        for value in self.block.drain(..) {
            pending |= u128::from(value - least) << bits;
            bits += width;
            if bits >= 64 {
                self.data.put(&(pending as u64).to_le_bytes())?;
                (pending, bits) = (pending >> 64, bits - 64);
            }
        }
        Ok(())
    }

    pub fn finish(mut self, name: &str, sections: &mut Sections) -> io::Result<()> {
        self.write_block()?;
        // Padding lets the last value be read as a whole word.
        self.data.put(&[0; 8])?;
        self.directory.put(&self.len.to_le_bytes())?;
        sections.add(&format!("{name}.directory"), self.directory.finish());
        sections.add(&format!("{name}.data"), self.data.finish());
        Ok(())
    }
}

/// Where a column lies in its container.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    directory: usize,
    data: usize,
    len: usize,
}

#[derive(Default)]
struct Block<'a> {
    least: u64,
    width: usize,
    data: &'a [u8],
}

impl Block<'_> {
    #[inline]
    fn get(&self, index: usize) -> u64 {
        let bit = index % BLOCK * self.width;
        let bits = word(self.data, bit / 8) >> (bit % 8);
        self.least.wrapping_add(bits & ((1 << self.width) - 1))
    }
}

#[inline]
fn word(bytes: &[u8], at: usize) -> u64 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |word| u64::from_le_bytes(*word))
}

impl Column {
    pub fn open(file: &Container, name: &str) -> Self {
        let directory = file.section(&format!("{name}.directory"));
        let len = word(file.bytes(directory.end.saturating_sub(8)..directory.end), 0) as usize;
        let len = if len / BLOCK * ENTRY < directory.len() { len } else { file.fail() };
        Self { directory: directory.start, data: file.section(&format!("{name}.data")).start, len }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    fn block<'a>(&self, file: &'a Container, index: usize) -> Block<'a> {
        if index >= self.len {
            return file.fail();
        }
        let at = self.directory + index / BLOCK * ENTRY;
        let entry = file.bytes(at..at + ENTRY);
        let (least, place) = (word(entry, 0), word(entry, 8) as usize);
        let (start, width) = (self.data + (place >> 8), place & 63);
        Block { least, width, data: file.bytes(start..start + 8 * width + 8) }
    }

    #[inline]
    pub fn get(&self, file: &Container, index: usize) -> u64 {
        self.block(file, index).get(index)
    }

    /// The values at `index` and after it, as a range: how a column of offsets is read.
    #[inline]
    pub fn span(&self, file: &Container, index: usize) -> Range<usize> {
        let (block, next) = (self.block(file, index), index + 1);
        let end = if next.is_multiple_of(BLOCK) { self.get(file, next) } else { block.get(next) };
        block.get(index) as usize..end as usize
    }

    #[inline]
    pub fn values(&self, file: &Container, range: Range<usize>) -> impl Iterator<Item = u64> {
        let (first, mut block) = (range.start, Block::default());
        (first..range.end.min(self.len)).map(move |index| {
            if index == first || index.is_multiple_of(BLOCK) {
                block = self.block(file, index);
            }
            block.get(index)
        })
    }

    /// The first index in a sorted `range` whose value is at least `value`.
    #[inline]
    pub fn lower_bound(&self, file: &Container, range: Range<usize>, value: u64) -> usize {
        let (mut loaded, mut block) = (usize::MAX, Block::default());
        partition_point(range, |index| {
            if index / BLOCK != loaded {
                (loaded, block) = (index / BLOCK, self.block(file, index));
            }
            block.get(index) < value
        })
    }

    /// The part of a sorted `range` whose values lie in `wanted`.
    #[inline]
    pub fn between(&self, file: &Container, range: Range<usize>, wanted: Range<u64>) -> Range<usize> {
        if range.is_empty() {
            return range;
        }
        // Most nodes have few edges, and one block holds them all.
        if range.start / BLOCK == (range.end - 1) / BLOCK {
            let block = self.block(file, range.start);
            let start = partition_point(range.clone(), |index| block.get(index) < wanted.start);
            return start..partition_point(start..range.end, |index| block.get(index) < wanted.end);
        }
        let start = self.lower_bound(file, range.clone(), wanted.start);
        start..self.lower_bound(file, start..range.end, wanted.end)
    }
}

/// The first index of `range` that is not `before` the place sought.
#[inline]
pub(crate) fn partition_point(range: Range<usize>, mut before: impl FnMut(usize) -> bool) -> usize {
    let (mut low, mut high) = (range.start, range.end);
    while low < high {
        let middle = low + (high - low) / 2;
        if before(middle) { low = middle + 1 } else { high = middle }
    }
    low
}

/// Writes a list of strings: their bytes end to end, and a column of where each starts.
pub(crate) struct TextsWriter {
    starts: ColumnWriter,
    bytes: SpillWriter,
}

impl TextsWriter {
    pub fn new(scratch: &Scratch) -> Self {
        Self { starts: ColumnWriter::new(scratch), bytes: scratch.writer() }
    }

    pub fn len(&self) -> u64 {
        self.starts.len()
    }

    pub fn push(&mut self, text: &[u8]) -> io::Result<()> {
        self.starts.push(self.bytes.len())?;
        self.bytes.put(text)
    }

    pub fn finish(mut self, name: &str, sections: &mut Sections) -> io::Result<()> {
        self.starts.push(self.bytes.len())?;
        sections.add(&format!("{name}.bytes"), self.bytes.finish());
        self.starts.finish(name, sections)
    }
}

/// Where a list of strings lies in its container.
#[derive(Clone, Copy)]
pub(crate) struct Texts {
    starts: Column,
    bytes: usize,
}

impl Texts {
    pub fn open(file: &Container, name: &str) -> Self {
        Self { starts: Column::open(file, name), bytes: file.section(&format!("{name}.bytes")).start }
    }

    pub fn len(&self) -> usize {
        self.starts.len().saturating_sub(1)
    }

    #[inline]
    pub fn bytes<'a>(&self, file: &'a Container, index: usize) -> &'a [u8] {
        let span = self.starts.span(file, index);
        file.bytes(self.bytes.wrapping_add(span.start)..self.bytes.wrapping_add(span.end))
    }

    #[inline]
    pub fn get<'a>(&self, file: &'a Container, index: usize) -> &'a str {
        str::from_utf8(self.bytes(file, index)).unwrap_or_else(|_| file.fail())
    }
}
