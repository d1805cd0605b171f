//! Hands text to a parser one line at a time, with every line ending as `\n`.
//!
//! That places the errors of parsers that give no position. XML also wants its line ends read so,
//! which its parser leaves undone.

use std::cell::Cell;
use std::io::{self, BufRead, Read};

pub(super) struct ByLine<'a, R> {
    text: R,
    /// The number of the line last handed out.
    line: &'a Cell<u64>,
    last: u8,
}

impl<'a, R: BufRead> ByLine<'a, R> {
    pub fn new(text: R, line: &'a Cell<u64>) -> Self {
        Self { text, line, last: b'\n' }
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
        self.line.update(|line| line + u64::from(matches!(self.last, b'\n' | b'\r')));
        self.last = last;
        if last == b'\r' {
            out[count - 1] = b'\n';
        }
        Ok(count)
    }
}
