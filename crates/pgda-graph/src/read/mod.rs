//! Reads triples from every input format into one sink a thread.

mod by_line;
mod chunks;
mod lines;
mod list;
mod local_values;
mod rdf;
mod table;
mod xml;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use flate2::bufread::MultiGzDecoder;
use oxrdfio::RdfFormat;

pub(crate) use self::list::visit_lines;
pub(crate) use self::table::iri_of_name;
use crate::store::key::Sort;
use crate::{Error, Progress, Result};

pub(crate) type Prefixes = BTreeMap<String, String>;

/// Oxigraph's streaming parsers have the same limit.
const LONGEST_TERM: usize = 16 << 20;
const LONG_TERM: &str = "a term is longer than 16 MiB";
/// For a row of a table, and a line of a list.
const LONGEST_ROW: usize = 1 << 20;

/// A term as it lies in the input. `tail` is empty, a literal's datatype, or `@` and its language.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct RawTerm<'a> {
    pub sort: Sort,
    pub text: &'a [u8],
    pub tail: &'a [u8],
}

impl<'a> RawTerm<'a> {
    pub fn iri(text: &'a [u8]) -> Self {
        Self { sort: Sort::Iri, text, tail: &[] }
    }

    /// A literal. `xsd:string` is the same as no datatype.
    pub fn literal(text: &'a [u8], tail: &'a [u8]) -> Self {
        let is_string = tail == oxrdf::vocab::xsd::STRING.as_str().as_bytes();
        Self { sort: Sort::Literal, text, tail: if is_string { &[] } else { tail } }
    }

    fn fits(self) -> bool {
        self.text.len().max(self.tail.len()) <= LONGEST_TERM
    }
}

/// Where triples go.
pub(crate) trait Sink: Send {
    /// Adds a triple, unless a term that the sink has not met before fails `is_valid`.
    fn add(&mut self, triple: [RawTerm; 3], is_valid: impl Fn(RawTerm) -> bool + Copy) -> io::Result<bool>;
}

/// One input file.
struct Input<'a> {
    path: &'a Path,
    /// Its place among the inputs, which keeps its blank nodes apart from those of the others.
    number: usize,
    base: &'a str,
    on_read: &'a (dyn Fn(usize) + Sync),
}

/// Reads all of `paths`, and returns the filled sinks and the prefixes that the files declare.
pub(crate) fn files<S: Sink>(
    paths: &[PathBuf],
    base: &str,
    new_sinks: impl Fn() -> Vec<S>,
    progress: Progress,
) -> Result<(Vec<S>, Prefixes)> {
    let sizes = paths.iter().map(|path| Ok(path.metadata().map_err(Error::io(path))?.len()));
    let total = sizes.sum::<Result<u64>>()?;
    // Turtle is cut into pieces on a guess. If that proves wrong, all starts again without cutting.
    let mut cut_turtle = true;
    'again: loop {
        let done = AtomicU64::new(0);
        let on_read = |count| progress(done.fetch_add(count as u64, Relaxed) + count as u64, total);
        let (mut sinks, mut prefixes) = (new_sinks(), Prefixes::new());
        for (number, path) in paths.iter().enumerate() {
            let input = Input { path, number, base, on_read: &on_read };
            match input.read(&mut sinks, cut_turtle)? {
                Some(declared) => prefixes.extend(declared),
                None => {
                    cut_turtle = false;
                    continue 'again;
                }
            }
        }
        return Ok((sinks, prefixes));
    }
}

impl Input<'_> {
    /// Reads the file. Returns nothing if it is Turtle that could not be cut.
    fn read(&self, sinks: &mut [impl Sink], cut_turtle: bool) -> Result<Option<Prefixes>> {
        match self.format()? {
            None => table::read(self, &mut sinks[0]).map(|()| Some(Prefixes::new())),
            Some(format @ (RdfFormat::NTriples | RdfFormat::NQuads)) => {
                chunks::read_lines(self, format, sinks).map(|()| Some(Prefixes::new()))
            }
            Some(RdfFormat::Turtle) if cut_turtle => chunks::read_turtle(self, sinks),
            Some(format) => rdf::read(self, format, &mut sinks[0]).map(Some),
        }
    }

    /// The RDF syntax that the file's name gives, or nothing for a table.
    fn format(&self) -> Result<Option<RdfFormat>> {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension = name.trim_end_matches(".gz").rsplit_once('.').map_or("", |(_, end)| end);
        Ok(match extension {
            "tsv" | "txt" | "csv" | "tab" if !table::is_turtle(self)? => None,
            "bz2" | "xz" | "zst" | "zip" | "7z" => {
                return Err(self.error(1, "only gzip is read: unpack this file first"));
            }
            "owl" | "rdfs" => Some(RdfFormat::RdfXml),
            "txt" | "n3" => Some(RdfFormat::Turtle),
            // Freebase's dump has no extension, and is Turtle in both its old and its new form.
            _ => RdfFormat::from_extension(extension).or(Some(RdfFormat::Turtle)),
        })
    }

    fn open(&self) -> Result<Box<dyn BufRead + Send + '_>> {
        open_text(self.path, self.on_read)
    }

    /// Opens the file for a look ahead, which does not count as progress.
    fn preview(&self) -> Result<Box<dyn BufRead + Send>> {
        if !self.path.is_file() {
            return Err(Error::io(self.path)(io::Error::other(
                "it is not a plain file, and this format is read twice",
            )));
        }
        open_text(self.path, &|_| ())
    }

    fn error(&self, line: u64, message: impl ToString) -> Error {
        Error::Syntax { path: self.path.to_owned(), line, message: message.to_string() }
    }
}

/// Opens a text file, plain or gzipped, past any byte-order mark.
fn open_text<'a>(path: &Path, on_read: &'a (dyn Fn(usize) + Sync)) -> Result<Box<dyn BufRead + Send + 'a>> {
    let open = || {
        let file = Watched(File::open(path)?, move |bytes: &[u8]| on_read(bytes.len()));
        let mut file = BufReader::with_capacity(1 << 18, file);
        let mut text: Box<dyn BufRead + Send> = match file.fill_buf()?.starts_with(&[0x1f, 0x8b]) {
            true => Box::new(BufReader::with_capacity(1 << 18, MultiGzDecoder::new(file))),
            false => Box::new(file),
        };
        match text.fill_buf()? {
            [0xef, 0xbb, 0xbf, ..] => text.consume(3),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                return Err(io::Error::other("this is UTF-16 text: save it as UTF-8"));
            }
            _ => (),
        }
        Ok(text)
    };
    open().map_err(Error::io(path))
}

/// Shows a function all that is read.
struct Watched<R, F>(R, F);

impl<R: Read, F: Fn(&[u8])> Read for Watched<R, F> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.0.read(out).inspect(|&count| self.1(&out[..count]))
    }
}
