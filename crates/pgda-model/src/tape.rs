//! The way back through a forward pass.
//!
//! A transformer is a chain of operations with residual branches, so its gradient is a stack of
//! pullbacks. candle's own backward pass would hold every activation to the end, zero and add a
//! buffer for each, and do those sums on spinning threads that fight the kernels for the cores.

use candle_core::{Result, Tensor};

use crate::ops::{Ops, Pullback};

enum Entry {
    Operation(Pullback),
    /// A residual branch leaves the stream.
    Fork,
    /// It is added back.
    Join,
}

#[derive(Default)]
pub(crate) struct Tape(Vec<Entry>);

impl Tape {
    pub(crate) fn push(&mut self, pullback: Pullback) {
        self.0.push(Entry::Operation(pullback));
    }

    pub(crate) fn fork(&mut self) {
        self.0.push(Entry::Fork);
    }

    pub(crate) fn join(&mut self) {
        self.0.push(Entry::Join);
    }

    /// Takes the gradient for the last output back to the first input, adding to `for_weights` on the way.
    pub(crate) fn rewind(self, ops: &dyn Ops, mut gradient: Tensor, for_weights: &mut [f32]) -> Result<Tensor> {
        let mut past_branch = gradient.clone();
        for entry in self.0.into_iter().rev() {
            match entry {
                Entry::Join => past_branch = gradient.clone(),
                Entry::Operation(pullback) => gradient = pullback(&gradient, for_weights)?,
                Entry::Fork => gradient = ops.add(&gradient, &past_branch)?,
            }
        }
        Ok(gradient)
    }
}
