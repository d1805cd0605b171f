//! Decoding: a growing tree of tokens, each read once.

use candle_core::{DType, Tensor};

use crate::adapter::Adapter;
use crate::error::{Error, Result};
use crate::llama::LanguageModel;
use crate::pass::Pass;
use crate::tree::{Node, TokenTree};

/// One layer's keys and values, a row for each node that has been read.
pub(crate) struct Cache {
    rows: Tensor,
    used: usize,
}

impl Cache {
    /// Adds `new` rows, and returns those that were there before.
    pub(crate) fn extend(&mut self, new: &Tensor) -> Result<Tensor> {
        let (before, needed) = (self.used, self.used + new.dim(0)?);
        let new = new.pad_with_zeros(1, 0, self.rows.dim(1)? - new.dim(1)?)?;
        if needed > self.rows.dim(0)? {
            let larger = Tensor::zeros((needed + needed / 2, new.dim(1)?), DType::F32, new.device())?;
            larger.slice_set(&self.rows, 0, 0)?;
            self.rows = larger;
        }
        self.rows.slice_set(&new.contiguous()?, 0, before)?;
        self.used = needed;
        Ok(self.rows.narrow(0, 0, before)?)
    }

    /// Keeps only those of these rows, which are in order, that have been read.
    fn keep(&mut self, rows: &[u32]) -> Result<()> {
        let rows = &rows[..rows.partition_point(|&row| (row as usize) < self.used)];
        let in_place = (0..).zip(rows).take_while(|&(place, &row)| place == row).count();
        if in_place < rows.len() {
            let moved = self.rows.index_select(&Tensor::new(&rows[in_place..], self.rows.device())?, 0)?;
            self.rows.slice_set(&moved, 0, in_place)?;
        }
        self.used = rows.len();
        Ok(())
    }
}

/// Any number of sequences being read by one model. What they have in common is computed once, and a
/// beam that is kept or dropped moves nothing.
pub struct Session<'a> {
    model: &'a LanguageModel,
    adapter: Option<&'a Adapter>,
    tree: TokenTree,
    caches: Vec<Cache>,
}

impl LanguageModel {
    /// Starts decoding, with an adapter that was made or loaded for this model.
    pub fn session<'a>(&'a self, adapter: Option<&'a Adapter>) -> Result<Session<'a>> {
        adapter.map(|adapter| adapter.check_fits(self)).transpose()?;
        let empty = || {
            Ok(Cache {
                rows: Tensor::zeros((1, self.config.heads().cache_width()), DType::F32, self.ops.device())?,
                used: 0,
            })
        };
        let caches = (0..self.config.num_hidden_layers).map(|_| empty()).collect::<Result<_>>()?;
        Ok(Session { model: self, adapter, tree: TokenTree::default(), caches })
    }
}

impl Session<'_> {
    /// The model that reads.
    pub fn model(&self) -> &LanguageModel {
        self.model
    }

    /// The node for `token` following `after`, or starting a sequence. It is read by the next [`Self::log_probs`].
    pub fn push(&mut self, after: Option<Node>, token: u32) -> Node {
        self.tree.push(after, token)
    }

    /// Reads all nodes pushed since the last call, in one pass. For each of `nodes`, gives the
    /// log-probability of every token coming next: one row after another.
    pub fn log_probs(&mut self, nodes: &[Node]) -> Result<Vec<f32>> {
        // Within the pool, each of the many small parallel steps starts without waking a thread.
        rayon::scope(|_| Ok(self.model.ops.log_softmax(&self.read(nodes)?)?))
    }

    /// As [`Self::log_probs`], before the softmax.
    pub fn logits(&mut self, nodes: &[Node]) -> Result<Vec<f32>> {
        rayon::scope(|_| Ok(self.read(nodes)?.flatten_all()?.to_vec1()?))
    }

    fn read(&mut self, nodes: &[Node]) -> Result<Tensor> {
        self.check_own(nodes)?;
        // The cache holds no outputs, so a node from an earlier pass is read again.
        let first = self.caches[0].used;
        let nodes: Vec<Node> =
            nodes.iter().map(|&node| if node.index() < first { self.tree.repeat(node) } else { node }).collect();
        Pass::new(self.model, self.adapter, &self.tree, first)?.after(&mut self.caches).logits(&nodes)
    }

    /// Forgets all but the sequences that end in `nodes`, which get new numbers.
    pub fn keep(&mut self, nodes: &mut [Node]) -> Result<()> {
        self.check_own(nodes)?;
        let kept = self.tree.keep(nodes);
        self.caches.iter_mut().try_for_each(|cache| cache.keep(&kept))
    }

    fn check_own(&self, nodes: &[Node]) -> Result<()> {
        if nodes.is_empty() || nodes.iter().any(|node| node.index() >= self.tree.len()) {
            return Err(Error::Invalid("at least one token of this session is needed".to_owned()));
        }
        Ok(())
    }
}
