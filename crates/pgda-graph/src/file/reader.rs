//! Reads a container, checking each page on first use.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use memmap2::Mmap;
use serde::de::DeserializeOwned;

use super::{Contents, Format, PAGE, PRELUDE, save};
use crate::{Error, Result};

/// A body up to this size is checked whole when it is opened, in about a millisecond.
const CHECKED_AT_ONCE: usize = 4 << 20;

/// An open container.
///
/// Reads cannot fail one by one: a bad page reads as nothing and marks the file as damaged. Every
/// public operation passes its result through [`Container::checked`] before anyone sees it.
pub(crate) struct Container {
    path: PathBuf,
    format: Format,
    map: Mmap,
    body_len: usize,
    sections: BTreeMap<String, Range<usize>>,
    fingerprint: String,
    good_pages: Box<[AtomicU64]>,
    damaged: AtomicBool,
}

impl Container {
    pub fn open<M: DeserializeOwned>(path: &Path, format: Format) -> Result<(Self, M)> {
        Self::map(&File::open(path).map_err(Error::io(path))?, path, format)
    }

    /// Maps `file`, which messages call `path`.
    pub fn map<M: DeserializeOwned>(file: &File, path: &Path, format: Format) -> Result<(Self, M)> {
        // SAFETY: these files are only ever replaced by renaming, never changed in place.
        let map = unsafe { Mmap::map(file) }.map_err(Error::io(path))?;
        let damaged = |reason| Error::Damaged { path: path.to_owned(), what: format.name, reason };
        if !map.starts_with(&format.magic) {
            return Err(damaged("it does not start as one"));
        }
        let prelude = map.get(..PRELUDE).ok_or_else(|| damaged("it is cut short"))?;
        let number = |range: Range<usize>| prelude[range].iter().rfold(0, |n, &b| n << 8 | b as usize);
        let found = number(8..12) as u32;
        if found != format.version {
            let (what, supported) = (format.name, format.version);
            return Err(Error::Version { path: path.to_owned(), what, found, supported });
        }
        if map.len() < number(24..32) {
            return Err(damaged("it is cut short"));
        }
        let contents_at = number(16..24);
        let Contents { sections, body_len, fingerprint, meta } = map
            .get(contents_at..)
            .filter(|json| crc32fast::hash(json) as usize == number(12..16))
            .and_then(|json| serde_json::from_slice::<Contents<M>>(json).ok())
            .filter(|found| {
                found.body_len < contents_at
                    && PRELUDE + found.body_len + 4 * found.body_len.div_ceil(PAGE) == contents_at
            })
            .ok_or_else(|| damaged("its table of contents fails its checksum"))?;
        let container = Self {
            path: path.to_owned(),
            format,
            map,
            body_len,
            sections,
            fingerprint,
            good_pages: (0..=body_len / PAGE / 64).map(|_| AtomicU64::new(0)).collect(),
            damaged: AtomicBool::new(false),
        };
        if body_len <= CHECKED_AT_ONCE {
            container.verify()?;
        }
        Ok((container, meta))
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn fingerprint(&self) -> &str {
        &self.fingerprint
    }

    /// Where a section lies in the body.
    pub fn section(&self, name: &str) -> Range<usize> {
        let found = self.sections.get(name).filter(|range| range.end <= self.body_len);
        found.cloned().unwrap_or_else(|| self.fail())
    }

    /// Bytes of the body, or none if they are damaged.
    #[inline]
    pub fn bytes(&self, range: Range<usize>) -> &[u8] {
        if range.start > range.end || range.end > self.body_len {
            return self.fail();
        }
        for page in range.start / PAGE..range.end.div_ceil(PAGE) {
            if self.good_pages[page / 64].load(Relaxed) >> (page % 64) & 1 == 0 && !self.check(page) {
                return self.fail();
            }
        }
        &self.map[PRELUDE + range.start..PRELUDE + range.end]
    }

    /// Bytes of the body that [`Container::bytes`] has already returned.
    pub fn bytes_again(&self, range: Range<usize>) -> &[u8] {
        &self.map[PRELUDE + range.start..PRELUDE + range.end]
    }

    #[cold]
    fn check(&self, page: usize) -> bool {
        let (body, checksums) = self.map[PRELUDE..].split_at(self.body_len);
        let found = crc32fast::hash(&body[page * PAGE..self.body_len.min((page + 1) * PAGE)]);
        let good = checksums[page * 4..].starts_with(&found.to_le_bytes());
        self.good_pages[page / 64].fetch_or(u64::from(good) << (page % 64), Relaxed);
        good
    }

    /// Marks the file as damaged, and gives a harmless value to go on with.
    #[cold]
    pub fn fail<T: Default>(&self) -> T {
        self.damaged.store(true, Relaxed);
        T::default()
    }

    /// Passes on `result` unless damage has been met.
    pub fn checked<T>(&self, result: Result<T>) -> Result<T> {
        if self.damaged.load(Relaxed) {
            let (what, reason) = (self.format.name, "part of it fails its checksum");
            return Err(Error::Damaged { path: self.path.clone(), what, reason });
        }
        result
    }

    /// Checks every page.
    pub fn verify(&self) -> Result<()> {
        self.bytes(0..self.body_len);
        self.checked(Ok(()))
    }

    /// Writes a checked copy.
    pub fn save(&self, path: &Path) -> Result<()> {
        self.verify()?;
        save(path, self.format, |file| file.write_all(&self.map))
    }
}
