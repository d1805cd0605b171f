//! The sizes of sets, and a budget for the large ones.
//!
//! A superlative, a comparison or a search for a number reads every member. Without a budget, each question about a whole class would
//! cost a scan of the graph.

use std::collections::HashMap;

use pgda_sexpr::Expr;

use crate::Error;
use crate::context::Context;

/// A set up to this size costs nothing.
const SMALL: usize = 10_000;
/// The members of all larger sets that questions are built on: a few seconds of reading.
const BUDGET: usize = 30_000_000;

#[derive(Default)]
pub(super) struct Sizes {
    large: HashMap<Expr, usize>,
    spent: usize,
}

impl Sizes {
    pub(super) fn of(&mut self, set: Expr, context: &Context<'_>) -> Result<usize, Error> {
        if let Some(&size) = self.large.get(&set) {
            return Ok(size);
        }
        let count = context.answers(&set.clone().count())?;
        let size = count.first().and_then(|count| count.as_str().parse().ok()).unwrap_or(0);
        self.large.extend((size > SMALL).then_some((set, size)));
        Ok(size)
    }

    /// Whether reading a set of this size can be afforded. If so, it is paid for.
    pub(super) fn affords(&mut self, size: usize) -> bool {
        let cost = if size > SMALL { size } else { 0 };
        let affords = self.spent + cost <= BUDGET;
        self.spent += if affords { cost } else { 0 };
        affords
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_sets_run_out_and_small_ones_never_do() {
        let mut sizes = Sizes::default();
        assert_eq!((0..100).filter(|_| sizes.affords(BUDGET / 10)).count(), 10);
        assert!(sizes.affords(SMALL) && !sizes.affords(SMALL + 1));
    }
}
