//! Parses N-Triples, N-Quads and Turtle in parallel, by cutting the text at ends of lines.

use std::io::{self, BufRead, Read};
use std::sync::{Mutex, PoisonError};

use memchr::{memchr, memchr_iter};
use oxrdfio::{RdfFormat, RdfParser};
use oxttl::TurtleParser;
use rayon::iter::{IntoParallelRefMutIterator, ParallelIterator};

use super::rdf::{Adder, message_of};
use super::{Input, LONG_TERM, Prefixes, Sink, lines};
use crate::{Error, Result};

const PIECE: u64 = 256 << 10;
/// How far a piece may run on to find its end.
const LONGEST_PIECE: u64 = 64 << 20;

#[derive(Default)]
struct Piece {
    number: u64,
    lines_before: u64,
    text: Vec<u8>,
}

struct Cutter<'a> {
    /// None once the text has ended, or a thread has failed.
    text: Option<Box<dyn BufRead + Send + 'a>>,
    /// Whether a piece may end with this text, which ends with a whole line.
    may_end: fn(&[u8]) -> bool,
    pieces: u64,
    lines: u64,
}

impl<'a> Cutter<'a> {
    fn new(input: &'a Input, may_end: fn(&[u8]) -> bool) -> Result<Self> {
        Ok(Self { text: Some(input.open()?), may_end, pieces: 0, lines: 0 })
    }

    /// Fills `piece` with the next one, if there is one.
    fn next(&mut self, piece: &mut Piece) -> io::Result<bool> {
        let Some(text) = &mut self.text else { return Ok(false) };
        piece.text.clear();
        text.take(PIECE).read_to_end(&mut piece.text)?;
        let mut rest = text.take(LONGEST_PIECE);
        while rest.read_until(b'\n', &mut piece.text)? > 0 && !(self.may_end)(&piece.text) {}
        (piece.number, piece.lines_before) = (self.pieces, self.lines);
        self.pieces += 1;
        self.lines += memchr_iter(b'\n', &piece.text).count() as u64;
        Ok(!piece.text.is_empty())
    }

    /// Gives every remaining piece to one of the sinks. Of several failures, returns the earliest.
    fn share<S: Sink, E: Send>(
        self,
        sinks: &mut [S],
        read_error: impl Fn(io::Error) -> E + Sync,
        parse: impl Fn(&Piece, &mut S) -> Result<(), E> + Sync,
    ) -> Result<(), E> {
        let cutter = Mutex::new(self);
        let lock = || cutter.lock().unwrap_or_else(PoisonError::into_inner);
        let work = |sink: &mut S| {
            let mut piece = Piece::default();
            let failure = loop {
                let next = lock().next(&mut piece);
                match next.map(|found| found.then(|| parse(&piece, sink))) {
                    Ok(None) => return None,
                    Ok(Some(Ok(()))) => (),
                    Ok(Some(Err(error))) => break (piece.number, error),
                    Err(error) => break (u64::MAX, read_error(error)),
                }
            };
            lock().text = None;
            Some(failure)
        };
        let first = sinks.par_iter_mut().filter_map(work).min_by_key(|(piece, _)| *piece);
        first.map_or(Ok(()), |(_, error)| Err(error))
    }
}

/// Reads N-Triples or N-Quads.
pub(super) fn read_lines(input: &Input, format: RdfFormat, sinks: &mut [impl Sink]) -> Result<()> {
    let read_error = |error| Error::io(input.path)(error);
    Cutter::new(input, |_| true)?.share(sinks, read_error, |piece, sink| {
        let mut adder = Adder::new(input.number, piece.number, &piece.text);
        let mut rest = &piece.text[..];
        loop {
            rest = lines::add_plain(rest, format == RdfFormat::NQuads, sink).map_err(Error::Spill)?;
            if rest.is_empty() {
                return Ok(());
            }
            let (line, after) = rest.split_at(memchr(b'\n', rest).map_or(rest.len(), |end| end + 1));
            let fault = |message: &str| {
                let before = memchr_iter(b'\n', &piece.text[..piece.text.len() - rest.len()]);
                input.error(piece.lines_before + before.count() as u64 + 1, message)
            };
            if line.len() as u64 >= LONGEST_PIECE {
                return Err(fault("the line is 64 MiB or longer"));
            }
            for quad in RdfParser::from_format(format).for_slice(line) {
                let quad = quad.map_err(|error| fault(&message_of(&error)))?;
                if !adder.add(quad.as_ref().into(), sink)? {
                    return Err(fault(LONG_TERM));
                }
            }
            rest = after;
        }
    })
}

/// The declarations in force at some place in a Turtle file.
#[derive(PartialEq)]
struct Scope {
    base: String,
    prefixes: Prefixes,
}

/// Reads Turtle, guessing that a line that ends with a dot ends a statement and that all
/// declarations are in the first piece. Both guesses are checked: a piece that is cut inside a
/// statement does not parse. Returns nothing if one was wrong or the file has an error.
pub(super) fn read_turtle(input: &Input, sinks: &mut [impl Sink]) -> Result<Option<Prefixes>> {
    let mut cutter = Cutter::new(input, |text| text.trim_ascii_end().ends_with(b"."))?;
    let mut first = Piece::default();
    cutter.next(&mut first).map_err(Error::io(input.path))?;
    let start = Scope { base: input.base.to_owned(), prefixes: Prefixes::new() };
    let Some(scope) = parse_turtle(input, &first, &start, &mut sinks[0])? else { return Ok(None) };
    let read_error = |error| Some(Error::io(input.path)(error));
    let outcome = cutter.share(sinks, read_error, |piece, sink| {
        parse_turtle(input, piece, &scope, sink)?.filter(|end| *end == scope).map(drop).ok_or(None)
    });
    match outcome {
        Ok(()) => Ok(Some(scope.prefixes)),
        Err(failure) => failure.map_or(Ok(None), Err),
    }
}

/// Parses a piece, and returns the declarations at its end, or nothing if it does not parse.
fn parse_turtle(input: &Input, piece: &Piece, scope: &Scope, sink: &mut impl Sink) -> Result<Option<Scope>> {
    let parser = TurtleParser::new()
        .with_base_iri(&scope.base)
        .and_then(|parser| scope.prefixes.iter().try_fold(parser, |parser, (name, iri)| parser.with_prefix(name, iri)));
    let Ok(parser) = parser else { return Ok(None) };
    let rest = lines::add_plain(&piece.text, false, sink).map_err(Error::Spill)?;
    let mut adder = Adder::new(input.number, piece.number, rest);
    let mut triples = parser.for_slice(rest);
    for triple in &mut triples {
        let Ok(triple) = triple else { return Ok(None) };
        if !adder.add(triple.as_ref(), sink)? {
            return Ok(None);
        }
    }
    Ok(Some(Scope {
        base: triples.base_iri().unwrap_or(&scope.base).to_owned(),
        prefixes: triples.prefixes().map(|(name, iri)| (name.to_owned(), iri.to_owned())).collect(),
    }))
}
