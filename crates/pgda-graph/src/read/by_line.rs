//! Hands text to a parser one line at a time, with every line ending as `\n`.
//!
//! That places the errors of parsers that give no position. XML also wants its line ends read so,
//! which its parser leaves undone. And it stops a parser that would gather text without end.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

/// How far a parser has read.
#[derive(Default)]
pub(super) struct Place {
    /// The number of the line last handed out.
    pub line: Cell<u64>,
    /// The bytes handed out since the parser last finished an item, which it may all be holding.
    held: Cell<usize>,
    /// The most that it may hold, and what to say beyond that.
    limit: Option<(usize, &'static str)>,
}

impl Place {
    pub fn limited(bytes: usize, message: &'static str) -> Self {
        Self { limit: Some((bytes, message)), ..Self::default() }
    }

    pub fn end_item(&self) {
        self.held.set(0);
    }

    fn hold(&self, bytes: usize) -> io::Result<()> {
        let Some((most, message)) = self.limit else { return Ok(()) };
        self.held.update(|held| held + bytes);
        if self.held.get() > most { Err(io::Error::new(io::ErrorKind::FileTooLarge, message)) } else { Ok(()) }
    }
}

pub(super) struct ByLine<'a, R> {
    text: R,
    place: &'a Place,
    last: u8,
}

impl<'a, R: BufRead> ByLine<'a, R> {
    pub fn new(text: R, place: &'a Place) -> Self {
        Self { text, place, last: b'\n' }
    }
}

impl<R: BufRead> Read for ByLine<'_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.last == b'\r' && self.text.fill_buf()?.starts_with(b"\n") {
            self.text.consume(1);
            self.last = b'\n';
        }
        let ready = self.text.fill_buf()?;
        let ready = &ready[..ready.len().min(out.len())];
        let count = memchr::memchr2(b'\n', b'\r', ready).map_or(ready.len(), |end| end + 1);
        let Some(&last) = ready[..count].last() else { return Ok(0) };
        out[..count].copy_from_slice(&ready[..count]);
        self.text.consume(count);
        self.place.line.update(|line| line + u64::from(matches!(self.last, b'\n' | b'\r')));
        self.last = last;
        if last == b'\r' {
            out[count - 1] = b'\n';
        }
        self.place.hold(count).map(|()| count)
    }
}
