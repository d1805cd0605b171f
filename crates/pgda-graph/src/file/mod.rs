//! The container that the store and the label index share: named sections in one versioned,
//! checksummed, memory-mapped file.
//!
//! ```text
//! prelude   magic (8 bytes), version (u32), CRC of the contents (u32), their offset (u64), file length (u64)
//! body      the sections, end to end
//! pages     one CRC-32 for each 4 KiB of the body
//! contents  JSON: where each section lies, a fingerprint, and the owner's own metadata
//! ```
//!
//! Opening checks the prelude and the contents. A page of the body is checked when it is first read,
//! so a large file opens at once and is still never misread.

mod column;
mod reader;
mod spill;
mod writer;

use std::collections::BTreeMap;
use std::ops::Range;

use serde::{Deserialize, Serialize};

pub(crate) use column::{Column, ColumnWriter, Texts, TextsWriter, partition_point};
pub(crate) use reader::Container;
pub(crate) use spill::{Scratch, SpillReader, SpillWriter, Spilled};
pub(crate) use writer::{Sections, save};

const PRELUDE: usize = 32;
const PAGE: usize = 4096;

/// What sort of file a container holds.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Format {
    pub magic: [u8; 8],
    pub version: u32,
    /// How messages call such a file.
    pub name: &'static str,
}

#[derive(Serialize, Deserialize)]
struct Contents<M> {
    sections: BTreeMap<String, Range<usize>>,
    body_len: usize,
    fingerprint: String,
    meta: M,
}
