//! Sequences of tokens that share their common beginnings.

use std::collections::HashMap;
use std::ops::Range;

use pgda_kernels::Visibility;

/// A token in its context: the end of one sequence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Node(pub u32);

impl Node {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// Nodes are numbered as they are added, so a parent comes before its children.
#[derive(Debug, Clone, Default)]
pub(crate) struct TokenTree {
    pub tokens: Vec<u32>,
    pub positions: Vec<usize>,
    parents: Vec<Option<Node>>,
    children: HashMap<(Option<Node>, u32), Node>,
}

impl TokenTree {
    pub(crate) fn len(&self) -> usize {
        self.tokens.len()
    }

    /// The node for `token` after `parent`, added unless it is there.
    pub(crate) fn push(&mut self, parent: Option<Node>, token: u32) -> Node {
        if let Some(&node) = self.children.get(&(parent, token)) {
            return node;
        }
        let node = self.append(parent, token);
        self.children.insert((parent, token), node);
        node
    }

    /// A new node that stands for the same sequence as `node`.
    pub(crate) fn repeat(&mut self, node: Node) -> Node {
        self.append(self.parents[node.index()], self.tokens[node.index()])
    }

    fn append(&mut self, parent: Option<Node>, token: u32) -> Node {
        self.positions.push(parent.map_or(0, |parent| self.positions[parent.index()] + 1));
        self.parents.push(parent);
        self.tokens.push(token);
        Node(self.tokens.len() as u32 - 1)
    }

    /// Keeps only `nodes` and their ancestors, in their order, and renumbers `nodes`. Returns the old numbers of all that stay.
    pub(crate) fn keep(&mut self, nodes: &mut [Node]) -> Vec<u32> {
        let mut stays = vec![false; self.len()];
        nodes.iter().for_each(|node| stays[node.index()] = true);
        for node in (0..self.len()).rev() {
            if let Some(parent) = self.parents[node].filter(|_| stays[node]) {
                stays[parent.index()] = true;
            }
        }
        let kept: Vec<u32> = (0..).zip(stays).filter_map(|(node, stays)| stays.then_some(node)).collect();
        let renumbered = |node: Node| Node(kept.partition_point(|&other| other < node.0) as u32);
        let old = std::mem::take(self);
        for &node in &kept {
            let (parent, token) = (old.parents[node as usize].map(renumbered), old.tokens[node as usize]);
            let node = self.append(parent, token);
            self.children.entry((parent, token)).or_insert(node);
        }
        nodes.iter_mut().for_each(|node| *node = renumbered(*node));
        kept
    }

    /// Each of `nodes` sees itself and its ancestors, at most `window` in all.
    pub(crate) fn visibility(&self, nodes: Range<usize>, window: usize) -> Visibility {
        let mut visibility = Visibility::default();
        for node in nodes {
            let lineage = std::iter::successors(Some(Node(node as u32)), |node| self.parents[node.index()]);
            visibility.push(lineage.take(window).map(|node| node.0));
        }
        visibility
    }
}
