//! Writes a container.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use serde::Serialize;

use super::{Contents, Format, PAGE, PRELUDE, Spilled};
use crate::{Error, Result};

/// The finished sections of a container, by name.
#[derive(Default)]
pub(crate) struct Sections(BTreeMap<String, Spilled>);

impl Sections {
    pub fn add(&mut self, name: &str, section: Spilled) {
        self.0.insert(name.to_owned(), section);
    }

    pub fn merge(&mut self, other: Self) {
        self.0.extend(other.0);
    }

    pub fn write(&self, file: &mut File, format: Format, meta: impl Serialize) -> io::Result<()> {
        let mut out = BufWriter::with_capacity(1 << 20, file);
        out.write_all(&[0; PRELUDE])?;
        let mut sections = BTreeMap::new();
        let (mut body_len, mut page, mut checksums) = (0, Vec::with_capacity(PAGE), Vec::new());
        let mut write_page = |page: &mut Vec<u8>| {
            checksums.extend(crc32fast::hash(page).to_le_bytes());
            out.write_all(page).map(|()| page.clear())
        };
        for (name, section) in &self.0 {
            let end = body_len + section.len() as usize;
            sections.insert(name.clone(), body_len..end);
            body_len = end;
            let mut reader = section.reader();
            while reader.by_ref().take((PAGE - page.len()) as u64).read_to_end(&mut page)? > 0 {
                if page.len() == PAGE {
                    write_page(&mut page)?;
                }
            }
        }
        if !page.is_empty() {
            write_page(&mut page)?;
        }
        out.write_all(&checksums)?;

        let fingerprint = blake3::hash(&checksums).to_hex()[..32].to_owned();
        let contents = serde_json::to_vec(&Contents { sections, body_len, fingerprint, meta })?;
        out.write_all(&contents)?;
        let contents_at = (PRELUDE + body_len + checksums.len()) as u64;
        out.rewind()?;
        out.write_all(&format.magic)?;
        out.write_all(&format.version.to_le_bytes())?;
        out.write_all(&crc32fast::hash(&contents).to_le_bytes())?;
        out.write_all(&contents_at.to_le_bytes())?;
        out.write_all(&(contents_at + contents.len() as u64).to_le_bytes())?;
        out.flush()
    }
}

impl Format {
    /// Whether the file starts as one of this format does.
    pub fn is_at(self, path: &Path) -> io::Result<bool> {
        let mut start = Vec::new();
        File::open(path)?.take(self.magic.len() as u64).read_to_end(&mut start)?;
        Ok(start == self.magic)
    }

    /// Refuses a path that holds anything but an earlier file of this format.
    pub fn check_replaceable(self, path: &Path) -> Result<()> {
        let holds_something = path.metadata().is_ok_and(|found| found.len() > 0 || found.is_dir());
        if holds_something && !self.is_at(path).unwrap_or(false) {
            return Err(Error::Occupied { path: path.to_owned(), expected: self.name });
        }
        Ok(())
    }
}

/// Replaces the file at `path` in one step, so that a reader or a crash never meets half of it.
pub(crate) fn save(path: &Path, format: Format, write: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    format.check_replaceable(path)?;
    let mut file = AtomicWriteFile::open(path).map_err(Error::io(path))?;
    write(file.as_file_mut()).and_then(|()| file.commit()).map_err(Error::io(path))
}
