//! Reads any RDF syntax with Oxigraph's parsers, on one thread.

use std::collections::{HashMap, HashSet};
use std::io::{ErrorKind, Read};

use oxrdf::{TermRef, TripleRef};
use oxrdfio::{RdfFormat, RdfParseError, RdfParser, RdfSyntaxError};

use super::by_line::{ByLine, Place};
use super::{Input, LONG_TERM, Prefixes, RawTerm, Sink, Watched, xml};
use crate::store::key::Sort;
use crate::{Error, Result};

/// The XML parser takes the end of a file for the end of the document. This tag, added after it,
/// makes the parser say whether anything is still open.
const XML_END: &str = "</pgda-end-of-file>";

/// Reads the whole file. Triples of named graphs join the others.
pub(super) fn read(input: &Input, format: RdfFormat, sink: &mut impl Sink) -> Result<Prefixes> {
    let parser = RdfParser::from_format(format).with_base_iri(input.base);
    let parser = parser.map_err(|_| Error::InvalidIri(input.base.to_owned()))?;
    let is_xml = format == RdfFormat::RdfXml;
    if is_xml {
        xml::check(input)?;
    }
    let place = if is_xml { xml::limited_place() } else { Place::default() };
    let line = &place.line;
    let count_lines = |bytes: &[u8]| line.update(|line| line.max(1) + memchr::memchr_iter(b'\n', bytes).count() as u64);
    let text = input.open()?.chain(if is_xml { XML_END.as_bytes() } else { &[] });
    // Turtle's parser places its own errors, and would start a long string again at each of its lines.
    let mut quads = parser.for_reader::<Box<dyn Read>>(match format {
        RdfFormat::Turtle | RdfFormat::TriG => Box::new(Watched(text, count_lines)),
        _ => Box::new(ByLine::new(text, &place)),
    });
    let mut adder = Adder::new(input.number, 0, &[]);
    let mut is_whole = !is_xml;
    for quad in &mut quads {
        match quad {
            Ok(quad) if adder.add(quad.as_ref().into(), sink)? => place.end_item(),
            Ok(_) => return Err(input.error(line.get(), LONG_TERM)),
            Err(RdfParseError::Io(error)) => {
                return Err(match error.kind() {
                    // The parser's buffer is full.
                    ErrorKind::OutOfMemory => input.error(line.get(), LONG_TERM),
                    ErrorKind::FileTooLarge => input.error(line.get(), error),
                    _ => Error::io(input.path)(error),
                });
            }
            Err(RdfParseError::Syntax(error)) => {
                let message = message_of(&error);
                if !message.contains(XML_END) {
                    return Err(input.error(error.location().map_or(line.get(), |at| at.start.line + 1), message));
                }
                is_whole = message.contains("does not match any open tag");
                break;
            }
        }
    }
    if !is_whole {
        return Err(input.error(line.get(), "the file ends inside an element"));
    }
    Ok(quads.prefixes().map(|(name, iri)| (name.to_owned(), iri.to_owned())).collect())
}

/// The parser's message without its own account of the place.
pub(super) fn message_of(error: &RdfSyntaxError) -> String {
    let message = error.to_string();
    let placed = message.split_once(": ").filter(|(place, _)| place.starts_with("Parser error"));
    placed.map_or(&*message, |(_, cause)| cause).to_owned()
}

/// The length of the random names that the parsers give to blank nodes written without one.
const RANDOM_NAME: usize = 32;

/// Passes parsed triples to a sink, giving blank nodes names that are the same in every build.
pub(super) struct Adder<'a> {
    file: usize,
    piece: u64,
    /// What follows each `_:` in this piece: names that only look random.
    written: HashSet<&'a [u8]>,
    renamed: HashMap<String, usize>,
    buffers: [String; 3],
}

impl<'a> Adder<'a> {
    pub fn new(file: usize, piece: u64, text: &'a [u8]) -> Self {
        let names = memchr::memmem::find_iter(text, b"_:");
        let written = names.filter_map(|at| text[at + 2..].get(..RANDOM_NAME - 8)).collect();
        Self { file, piece, written, renamed: HashMap::new(), buffers: Default::default() }
    }

    /// Adds a triple, unless one of its terms is too long.
    pub fn add(&mut self, triple: TripleRef, sink: &mut impl Sink) -> Result<bool> {
        let terms: [TermRef; 3] = [triple.subject.into(), triple.predicate.into(), triple.object];
        for (at, term) in terms.into_iter().enumerate() {
            match term {
                TermRef::BlankNode(node) => self.buffers[at] = self.blank_name(node.as_str()),
                TermRef::Literal(literal) => {
                    self.buffers[at].clear();
                    self.buffers[at].extend(match literal.language() {
                        Some(language) => ["@", language],
                        None => ["", literal.datatype().as_str()],
                    });
                }
                _ => (),
            }
        }
        let raw = std::array::from_fn(|at| {
            let buffer = self.buffers[at].as_bytes();
            match terms[at] {
                TermRef::NamedNode(node) => RawTerm::iri(node.as_str().as_bytes()),
                TermRef::Literal(literal) => RawTerm::literal(literal.value().as_bytes(), buffer),
                _ => RawTerm { sort: Sort::Blank, text: buffer, tail: &[] },
            }
        });
        sink.add(raw, |term| term.fits()).map_err(Error::Spill)
    }

    fn blank_name(&mut self, name: &str) -> String {
        // A random name is 128 bits in hexadecimal, less any leading zeros.
        let looks_random =
            (RANDOM_NAME - 8..=RANDOM_NAME).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !looks_random || self.written.contains(&name.as_bytes()[..RANDOM_NAME - 8]) {
            return format!("f{}_{name}", self.file);
        }
        let next = self.renamed.len();
        format!("f{}p{}n{}", self.file, self.piece, self.renamed.entry(name.to_owned()).or_insert(next))
    }
}
