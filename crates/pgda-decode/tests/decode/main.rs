//! Decoding over a model whose probabilities are a table, and over a real one.

mod beams;
mod guide;
mod peers;
mod sampling;

use pgda_decode::{Constraint, Model, Result};
use pgda_model::Node;

const END: u32 = 0;

/// A model whose next-token probabilities are a function of the sequence.
struct Table<F> {
    probabilities: F,
    sequences: Vec<Vec<u32>>,
    /// The number of distinct nodes that it has been given.
    pushed: usize,
}

impl<F: Fn(&[u32]) -> Vec<f32>> Table<F> {
    fn new(probabilities: F) -> Self {
        Self { probabilities, sequences: Vec::new(), pushed: 0 }
    }
}

impl<F: Fn(&[u32]) -> Vec<f32>> Model for Table<F> {
    fn push(&mut self, after: Option<Node>, token: u32) -> Node {
        let mut sequence = after.map_or_else(Vec::new, |node| self.sequences[node.0 as usize].clone());
        sequence.push(token);
        let place = self.sequences.iter().position(|known| *known == sequence).unwrap_or_else(|| {
            self.sequences.push(sequence);
            self.pushed += 1;
            self.sequences.len() - 1
        });
        Node(place as u32)
    }

    fn log_probs(&mut self, nodes: &[Node]) -> Result<Vec<f32>> {
        Ok(nodes.iter().flat_map(|node| (self.probabilities)(&self.sequences[node.0 as usize])).map(f32::ln).collect())
    }

    fn end_tokens(&self) -> &[u32] {
        &[END]
    }
}

/// Allows this one sequence.
struct Only(Vec<u32>);

impl Constraint for Only {
    type State = usize;

    fn start(&self) -> usize {
        0
    }

    fn advance(&self, &length: &usize, token: u32) -> Option<usize> {
        (self.0.get(length) == Some(&token)).then_some(length + 1)
    }

    fn may_end(&self, &length: &usize) -> bool {
        length == self.0.len()
    }
}
