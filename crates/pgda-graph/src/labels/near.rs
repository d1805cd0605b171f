//! Finds the keys of a finite-state transducer that lie within a few edits of a text.
//!
//! The walk keeps one row of the edit-distance table for each letter of the key so far, and turns
//! back when no cell is within reach. Unlike a Levenshtein automaton it needs no set-up, which would
//! cost more than the search, and it counts two swapped letters as one edit.

use fst::raw::{Fst, Node, Output};

/// The value and distance of each key within `limit` edits of `text`.
pub(super) fn search(fst: &Fst<&[u8]>, text: &str, limit: usize) -> Vec<(u64, usize)> {
    let wanted: Vec<char> = text.chars().collect();
    let rows = (0..=wanted.len()).collect();
    let mut walk = Walk { fst, wanted, limit, key: Vec::new(), rows, found: Vec::new() };
    walk.visit(fst.root(), Output::zero(), &[]);
    walk.found
}

struct Walk<'a> {
    fst: &'a Fst<&'a [u8]>,
    wanted: Vec<char>,
    limit: usize,
    key: Vec<char>,
    /// The rows of the table, end to end.
    rows: Vec<usize>,
    found: Vec<(u64, usize)>,
}

impl Walk<'_> {
    /// `partial` is the start of a letter that takes several bytes.
    fn visit(&mut self, node: Node, output: Output, partial: &[u8]) {
        let distance = self.rows[self.rows.len() - 1];
        if node.is_final() && distance <= self.limit {
            self.found.push((output.cat(node.final_output()).value(), distance));
        }
        for transition in node.transitions() {
            let mut bytes = [0; 5];
            bytes[..partial.len()].copy_from_slice(partial);
            bytes[partial.len()] = transition.inp;
            let (bytes, output) = (&bytes[..=partial.len()], output.cat(transition.out));
            match str::from_utf8(bytes).ok().and_then(|text| text.chars().next()) {
                Some(letter) => {
                    if self.push(letter) {
                        self.visit(self.fst.node(transition.addr), output, &[]);
                    }
                    self.key.pop();
                    self.rows.truncate(self.rows.len() - self.wanted.len() - 1);
                }
                None if bytes.len() < 4 => self.visit(self.fst.node(transition.addr), output, bytes),
                None => (),
            }
        }
    }

    /// Adds the row for one more letter, and tells whether any key that goes on so can be near enough.
    fn push(&mut self, letter: char) -> bool {
        let (width, before) = (self.wanted.len() + 1, self.key.last().copied());
        self.key.push(letter);
        let (depth, row) = (self.key.len(), self.rows.len());
        self.rows.resize(row + width, self.limit + 1);
        self.rows[row] = depth;
        let mut best = depth;
        // Cells further from the diagonal than the limit are out of reach.
        for at in depth.saturating_sub(self.limit).max(1)..width.min(depth + self.limit + 1) {
            let above = row - width + at;
            let replaced = self.rows[above - 1] + usize::from(self.wanted[at - 1] != letter);
            let mut cell = replaced.min(self.rows[above] + 1).min(self.rows[row + at - 1] + 1);
            if at > 1 && self.wanted[at - 2] == letter && before == Some(self.wanted[at - 1]) {
                cell = cell.min(self.rows[above - width - 2] + 1);
            }
            self.rows[row + at] = cell;
            best = best.min(cell);
        }
        best <= self.limit
    }
}
