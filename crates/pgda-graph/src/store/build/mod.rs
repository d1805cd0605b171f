//! Builds a store within a memory budget: parse into runs, merge the dictionary, sort the edges.

mod dictionary;
mod edges;
mod run;
mod sorter;

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use rayon::iter::{IntoParallelIterator, ParallelIterator};

use self::edges::EdgeWriter;
use self::run::{Run, RunWriter};
use super::{FORMAT, Meta, Store};
use crate::file::{self, ColumnWriter, Container, Scratch, Sections};
use crate::read::{self, Sink};
use crate::{Error, Options, Progress, Result, Term};

/// Builds a [`Store`] from RDF files, in parallel, spilling to disk what does not fit in memory.
///
/// The same triples give the same file, whatever their order, the budget or the number of threads.
///
/// ```no_run
/// let store = pgda_graph::StoreBuilder::new(["people.ttl", "places.nt.gz"]).write("world.store")?;
/// # Ok::<(), pgda_graph::Error>(())
/// ```
pub struct StoreBuilder<'a> {
    files: Vec<PathBuf>,
    options: Options,
    memory: usize,
    progress: Progress<'a>,
}

impl<'a> StoreBuilder<'a> {
    /// The default for [`StoreBuilder::memory`]: 1 GiB.
    pub const DEFAULT_MEMORY: usize = 1 << 30;

    /// A builder for the union of these files.
    pub fn new<P: AsRef<Path>>(files: impl IntoIterator<Item = P>) -> Self {
        Self {
            files: files.into_iter().map(|file| file.as_ref().to_owned()).collect(),
            options: Options::default(),
            memory: Self::DEFAULT_MEMORY,
            progress: &|_, _| (),
        }
    }

    /// Sets how the files are read and how the finished store is opened.
    pub fn options(self, options: &Options) -> Self {
        Self { options: options.clone(), ..self }
    }

    /// Sets how many bytes of terms and triples are held at once.
    pub fn memory(self, bytes: usize) -> Self {
        Self { memory: bytes.max(1 << 16), ..self }
    }

    /// Reports bytes of input read, and their total.
    pub fn progress(self, progress: Progress<'a>) -> Self {
        Self { progress, ..self }
    }

    /// Writes the store to `path` and opens it. An earlier store there stays whole until the new one
    /// is; any other file is refused. Spilled data goes to the same folder.
    pub fn write(self, path: impl AsRef<Path>) -> Result<Store> {
        let path = path.as_ref();
        FORMAT.check_replaceable(path)?;
        let (sections, meta) = self.build(folder_of(path)?)?;
        file::save(path, FORMAT, |file| sections.write(file, FORMAT, meta))?;
        Store::new(Container::open(path, FORMAT)?, &self.options)
    }

    /// Builds the store in an unnamed file that lasts as long as the store does.
    pub fn temporary(self) -> Result<Store> {
        let folder = std::env::temp_dir();
        let (sections, meta) = self.build(&folder)?;
        let mut file = tempfile::tempfile_in(&folder).map_err(Error::io(&folder))?;
        sections.write(&mut file, FORMAT, meta).map_err(Error::io(&folder))?;
        let name = self.files.first().unwrap_or(&folder);
        Store::new(Container::map(&file, name, FORMAT)?, &self.options)
    }

    /// Writes a store of triples that come from elsewhere than a file.
    pub(crate) fn write_triples(triples: impl Iterator<Item = Result<[Term; 3]>>, path: &Path) -> Result<()> {
        let (builder, folder) = (Self::new::<&str>([]), folder_of(path)?);
        let mut writer = RunWriter::new(Scratch::new(folder), builder.memory);
        for triple in triples {
            let [subject, relation, object] = triple?;
            subject
                .with_raw(|s| relation.with_raw(|r| object.with_raw(|o| writer.add([s, r, o], |_| true))))
                .map_err(Error::Spill)?;
        }
        let (sections, meta) = builder.index(vec![writer], BTreeMap::new(), folder).map_err(Error::io(folder))?;
        file::save(path, FORMAT, |file| sections.write(file, FORMAT, meta))
    }

    fn build(&self, folder: &Path) -> Result<(Sections, Meta)> {
        let threads = rayon::current_num_threads();
        let new_sinks = || {
            let scratch = Scratch::new(folder);
            (0..threads).map(|_| RunWriter::new(scratch.clone(), self.memory / threads)).collect()
        };
        let (writers, prefixes) = read::files(&self.files, self.options.base(), new_sinks, self.progress)?;
        self.index(writers, prefixes, folder).map_err(Error::io(folder))
    }

    fn index(
        &self,
        writers: Vec<RunWriter>,
        prefixes: BTreeMap<String, String>,
        folder: &Path,
    ) -> io::Result<(Sections, Meta)> {
        let runs: io::Result<Vec<_>> = writers.into_par_iter().map(RunWriter::finish).collect();
        let runs: Vec<Run> = runs?.into_iter().flatten().collect();

        let mut sections = Sections::default();
        let dictionary = dictionary::merge(&runs, folder, self.memory / 2, &mut sections)?;
        let [iris, blanks, literals] = dictionary.counts;
        let bits = |count: u64| u64::BITS - count.leading_zeros();
        let node_bits = bits(iris + blanks + literals);
        if node_bits + bits(dictionary.relations.len() as u64) > ColumnWriter::MAX_BITS {
            return Err(too_large("33,554,431 relations"));
        }

        let memory = self.memory / 3;
        let edges = EdgeWriter { runs: &runs, dictionary: &dictionary, node_bits, folder, memory };
        let triples = edges.write(&mut sections)?;
        let (iris, blanks) = (iris as u32, blanks as u32);
        Ok((sections, Meta { triples, iris, blanks, node_bits, prefixes }))
    }
}

/// The folder that a file is to be written in, which must exist.
fn folder_of(path: &Path) -> Result<&Path> {
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    folder.metadata().map(|_| folder).map_err(Error::io(folder))
}

fn too_large(limit: &str) -> io::Error {
    io::Error::new(io::ErrorKind::FileTooLarge, format!("a store holds at most {limit}"))
}
