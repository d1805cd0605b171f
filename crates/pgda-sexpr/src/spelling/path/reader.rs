//! The incremental reader.

use std::sync::Arc;

use super::grammar::Grammar;
use super::scan::{Scan, Scanner};
use super::{Lexeme, Next, Slot};
use crate::error::shallower;
use crate::{Expr, ParseError};

/// Reads the path spelling lexeme by lexeme, or from pieces of text. See the [module](super) for an example.
///
/// A clone shares what has been read, so each beam can hold its own. Names are as spelled. A lexeme
/// that is refused leaves the reader as it was.
#[derive(Clone, Debug, Default)]
pub struct Reader {
    grammar: Arc<Grammar>,
    pending: Vec<u8>,
    /// The bytes read before `pending`.
    offset: usize,
}

impl Reader {
    /// A reader at the start of a form.
    pub fn new() -> Self {
        Self::default()
    }

    /// What may follow the last whole lexeme. Text that is [`pending`](Self::pending) does not count.
    pub fn expected(&self) -> Vec<Next> {
        self.grammar.expected()
    }

    /// The set that the chain at hand has built so far: inside a branch or `( )`, that chain's own.
    /// `None` before its start.
    pub fn set(&self) -> Option<&Expr> {
        self.grammar.set.as_ref()
    }

    /// The nodes that the next relation leaves or enters: [`set`](Self::set), or inside a path, what
    /// its steps so far lead to. `None` if they may be any nodes.
    pub fn origin(&self) -> Option<Expr> {
        self.grammar.origin()
    }

    /// The text fed since the last whole lexeme.
    pub fn pending(&self) -> &[u8] {
        &self.pending
    }

    /// Takes one lexeme. Pending text is first taken as whole.
    pub fn push(&mut self, lexeme: Lexeme) -> Result<(), ParseError> {
        self.flush()?;
        let text = lexeme.text();
        self.take(lexeme).map_err(|expected| ParseError::new(self.offset, expected, text.trim_start()))?;
        self.offset += text.len();
        Ok(())
    }

    /// Takes a piece of text, which may end anywhere, even inside a character. A lexeme stays pending
    /// until later text, or [`flush`](Self::flush), shows where it ends.
    pub fn feed(&mut self, piece: impl AsRef<[u8]>) -> Result<(), ParseError> {
        self.pending.extend_from_slice(piece.as_ref());
        self.read_pending(false)
    }

    /// Declares that a lexeme ends where the text fed so far does, and takes it.
    pub fn flush(&mut self) -> Result<(), ParseError> {
        self.read_pending(true)
    }

    /// The form, if it may end here.
    pub fn finish(mut self) -> Result<Expr, ParseError> {
        self.flush()?;
        match self.set() {
            Some(form) if self.expected().contains(&Next::End) => Ok(form.clone()),
            _ => Err(ParseError::new(self.offset, self.expected_text(), "")),
        }
    }

    fn read_pending(&mut self, at_boundary: bool) -> Result<(), ParseError> {
        let mut pending = std::mem::take(&mut self.pending);
        let start = self.offset;
        let text = pending.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let result = match std::str::from_utf8(&pending) {
            Err(error) if at_boundary || error.error_len().is_some() => {
                Err(ParseError::new(start + text.len(), "UTF-8 text", "\u{fffd}"))
            }
            _ => self.read_text(text, at_boundary),
        };
        pending.drain(..self.offset - start);
        self.pending = pending;
        result
    }

    fn read_text(&mut self, mut unread: &str, at_boundary: bool) -> Result<(), ParseError> {
        loop {
            let text = unread.trim_ascii_start();
            let at = self.offset + unread.len() - text.len();
            if text.is_empty() {
                self.offset = if at_boundary { at } else { self.offset };
                return Ok(());
            }
            let next = self.expected();
            let one_word = !next.contains(&Next::Slot(Slot::Entity))
                && next.iter().any(|next| matches!(next, Next::Slot(Slot::Number | Slot::Place)));
            let taken = match (Scanner { text, at_boundary }).scan(one_word) {
                Scan::Partial => return Ok(()),
                Scan::Whole(lexeme, rest) => self.take(lexeme).map(|()| rest),
                Scan::Invalid(expected) => Err(expected.map_or_else(|| self.expected_text(), String::from)),
            };
            unread = taken.map_err(|expected| ParseError::new(at, expected, text))?;
            self.offset = at + text.len() - unread.len();
        }
    }

    /// On failure, says what was expected.
    fn take(&mut self, lexeme: Lexeme) -> Result<(), String> {
        let after = self.grammar.after(lexeme).ok_or_else(|| self.expected_text())?;
        if !after.is_within_limits() {
            return Err(shallower());
        }
        self.grammar = Arc::new(after);
        Ok(())
    }

    fn expected_text(&self) -> String {
        match self.expected().as_slice() {
            [only] => only.to_string(),
            several => format!("one of {}", several.iter().map(Next::to_string).collect::<Vec<_>>().join(", ")),
        }
    }
}
