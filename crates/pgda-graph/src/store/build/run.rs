//! The first stage of a build. Each thread numbers the terms that it meets, and when its share of
//! memory is full writes a run: those terms in order, and its triples as ranks among them.

use std::hash::BuildHasher;
use std::io;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::slice::ParallelSliceMut;

use crate::file::{Scratch, Spilled};
use crate::read::{RawTerm, Sink};
use crate::store::key::{Key, Sort};

/// Stands for the length of a tail that repeats the one before it.
pub(super) const SAME_TAIL: u32 = u32::MAX;

pub(super) struct Run {
    /// For each term: its sort, whether it is a relation, the lengths of head and tail, and both.
    pub terms: Spilled,
    pub triples: Spilled,
}

/// Where a term's text lies in the arena.
#[derive(Clone, Copy)]
struct Entry {
    start: usize,
    text_len: u32,
    tail_len: u32,
    sort: Sort,
    is_relation: bool,
}

impl Entry {
    fn raw<'a>(&self, arena: &'a [u8]) -> RawTerm<'a> {
        let (text, rest) = arena[self.start..].split_at(self.text_len as usize);
        RawTerm { sort: self.sort, text, tail: &rest[..self.tail_len as usize] }
    }
}

pub(super) struct RunWriter {
    scratch: Scratch,
    memory: usize,
    hasher: RandomState,
    /// Part of each term's hash, which spares most comparisons and all rehashing, and its number.
    table: HashTable<(u32, u32)>,
    entries: Vec<Entry>,
    arena: Vec<u8>,
    triples: Vec<[u32; 3]>,
    runs: Vec<Run>,
}

/// Spreads 32 bits of hash over the 64 that the table reads.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl RunWriter {
    pub fn new(scratch: Scratch, memory: usize) -> Self {
        Self {
            scratch,
            memory,
            hasher: RandomState::default(),
            table: HashTable::new(),
            entries: Vec::new(),
            arena: Vec::new(),
            triples: Vec::new(),
            runs: Vec::new(),
        }
    }

    #[inline]
    fn number(&mut self, term: RawTerm, is_valid: impl Fn(RawTerm) -> bool) -> Option<u32> {
        let hash = self.hasher.hash_one(term.text) as u32 ^ self.hasher.hash_one(term.tail) as u32;
        let same = |&(other, id): &(u32, u32)| other == hash && self.is(id, term);
        if let Some(&(_, id)) = self.table.find(spread(hash), same) {
            return Some(id);
        }
        if !is_valid(term) {
            return None;
        }
        let id = self.entries.len() as u32;
        self.table.insert_unique(spread(hash), (hash, id), |&(hash, _)| spread(hash));
        self.entries.push(Entry {
            start: self.arena.len(),
            text_len: term.text.len() as u32,
            tail_len: term.tail.len() as u32,
            sort: term.sort,
            is_relation: false,
        });
        self.arena.extend_from_slice(term.text);
        self.arena.extend_from_slice(term.tail);
        Some(id)
    }

    #[inline]
    fn is(&self, id: u32, term: RawTerm) -> bool {
        self.entries[id as usize].raw(&self.arena) == term
    }

    /// The bytes held now, with those that sorting the terms will need.
    fn held(&self) -> usize {
        const PER_TERM: usize = size_of::<Entry>() + 20 + size_of::<u128>() + size_of::<u32>();
        self.arena.len() + self.entries.len() * PER_TERM + size_of_val(&*self.triples)
    }

    fn key(&self, id: u32) -> Key<'_> {
        Key::of(self.entries[id as usize].raw(&self.arena))
    }

    /// The terms' numbers, in the order of their keys.
    fn sorted_terms(&self) -> Vec<u128> {
        // Most comparisons are settled by the first bytes, which sit above the number.
        let mut order: Vec<u128> =
            (0..self.entries.len() as u32).map(|id| self.key(id).prefix() >> 32 << 32 | u128::from(id)).collect();
        order.par_sort_unstable();
        for ties in order.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|ties| ties.len() > 1) {
            ties.sort_unstable_by_key(|&row| self.key(row as u32));
        }
        order
    }

    fn write_run(&mut self) -> io::Result<()> {
        let mut ranks = vec![0; self.entries.len()];
        let (mut terms, mut last_tail) = (self.scratch.writer(), None);
        for (rank, row) in self.sorted_terms().into_iter().enumerate() {
            let id = row as u32;
            ranks[id as usize] = rank as u32;
            let Key { sort, head, tail } = self.key(id);
            let is_repeat = last_tail.replace(tail) == Some(tail);
            terms.put(&[sort as u8, self.entries[id as usize].is_relation.into()])?;
            terms.put(&(head.len() as u32).to_le_bytes())?;
            terms.put(&if is_repeat { SAME_TAIL } else { tail.len() as u32 }.to_le_bytes())?;
            terms.put(head)?;
            terms.put(if is_repeat { &[] } else { tail })?;
        }
        // Renumbering first keeps the cache misses independent of one another.
        self.triples.as_flattened_mut().iter_mut().for_each(|id| *id = ranks[*id as usize]);
        let mut triples = self.scratch.writer();
        for triple in self.triples.drain(..) {
            triples.put(triple.map(u32::to_le_bytes).as_flattened())?;
        }
        self.runs.push(Run { terms: terms.finish(), triples: triples.finish() });
        self.table.clear();
        self.entries.clear();
        self.arena.clear();
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<Vec<Run>> {
        self.write_run()?;
        Ok(self.runs)
    }
}

impl Sink for RunWriter {
    #[inline]
    fn add(
        &mut self,
        [subject, relation, object]: [RawTerm; 3],
        is_valid: impl Fn(RawTerm) -> bool + Copy,
    ) -> io::Result<bool> {
        if self.held() > self.memory {
            self.write_run()?;
        }
        // Files are mostly grouped by subject.
        let repeated = self.triples.last().map(|last| last[0]).filter(|&id| self.is(id, subject));
        let (Some(subject), Some(relation), Some(object)) = (
            repeated.or_else(|| self.number(subject, is_valid)),
            self.number(relation, is_valid),
            self.number(object, is_valid),
        ) else {
            return Ok(false);
        };
        self.entries[relation as usize].is_relation = true;
        self.triples.push([subject, relation, object]);
        Ok(true)
    }
}
