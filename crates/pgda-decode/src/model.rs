//! What decoding needs of a language model.

use pgda_model::{Node, Session};

use crate::error::{Error, Result};

/// A language model reading a tree of tokens. [`Session`] is the real one.
pub trait Model {
    /// The node for `token` following `after`, or starting a sequence.
    fn push(&mut self, after: Option<Node>, token: u32) -> Node;

    /// For each of `nodes`, a row with the log-probability of every token coming next.
    fn log_probs(&mut self, nodes: &[Node]) -> Result<Vec<f32>>;

    /// Says that only the sequences that end in `nodes` will be needed again. A model may forget the rest, and renumber `nodes`.
    fn keep(&mut self, _nodes: &mut [Node]) -> Result<()> {
        Ok(())
    }

    /// The tokens that end a text.
    fn end_tokens(&self) -> &[u32];

    /// The token that transformers fills a finished sequence with, which sways its diverse beam search.
    fn padding_token(&self) -> u32 {
        self.end_tokens()[0]
    }
}

impl Model for Session<'_> {
    fn push(&mut self, after: Option<Node>, token: u32) -> Node {
        Session::push(self, after, token)
    }

    fn log_probs(&mut self, nodes: &[Node]) -> Result<Vec<f32>> {
        Ok(Session::log_probs(self, nodes)?)
    }

    fn keep(&mut self, nodes: &mut [Node]) -> Result<()> {
        Ok(Session::keep(self, nodes)?)
    }

    fn end_tokens(&self) -> &[u32] {
        self.model().tokenizer().end_tokens()
    }

    fn padding_token(&self) -> u32 {
        self.model().padding_token()
    }
}

/// The node that ends `prompt`.
pub(crate) fn push_prompt(model: &mut impl Model, prompt: &[u32]) -> Result<Node> {
    prompt.iter().fold(None, |after, &token| Some(model.push(after, token))).ok_or(Error::EmptyPrompt)
}
