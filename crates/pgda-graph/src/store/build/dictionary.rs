//! The second stage of a build: merges the runs' terms into one sorted dictionary.

use std::cmp::Reverse;
use std::collections::binary_heap::PeekMut;
use std::collections::{BinaryHeap, HashMap};
use std::io::{self, Read};
use std::path::Path;

use super::run::{Run, SAME_TAIL};
use super::sorter::Sorter;
use crate::file::{ColumnWriter, Scratch, Sections, SpillReader, Spilled, TextsWriter};
use crate::store::key::{self, Sort};

/// Past this many distinct tails, earlier ones are forgotten and may be stored again.
const REMEMBERED_TAILS: usize = 1 << 18;

pub(super) struct Dictionary {
    /// How many IRIs, blank nodes and literals there are. Ids follow that order.
    pub counts: [u64; 3],
    /// The ids of the terms that are relations, in order.
    pub relations: Vec<u32>,
    /// For each run, the id of each of its terms.
    pub ids: Vec<Spilled>,
}

/// The term at the front of a run. Fields compare in the order of the dictionary.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Front {
    sort: u8,
    head: Vec<u8>,
    tail: Vec<u8>,
    is_relation: bool,
    run: usize,
}

impl Front {
    /// Moves on to the run's next term, if it has one.
    fn advance(&mut self, reader: &mut SpillReader) -> io::Result<bool> {
        let Some([sort, is_relation, a, b, c, d, tail_len @ ..]) = reader.array::<10>()? else {
            return Ok(false);
        };
        (self.sort, self.is_relation) = (sort, is_relation == 1);
        self.head.resize(u32::from_le_bytes([a, b, c, d]) as usize, 0);
        reader.read_exact(&mut self.head)?;
        let tail_len = u32::from_le_bytes(tail_len);
        if tail_len != SAME_TAIL {
            self.tail.resize(tail_len as usize, 0);
            reader.read_exact(&mut self.tail)?;
        }
        Ok(true)
    }
}

pub(super) fn merge(runs: &[Run], folder: &Path, memory: usize, out: &mut Sections) -> io::Result<Dictionary> {
    let scratch = &Scratch::new(folder);
    let mut readers: Vec<_> = runs.iter().map(|run| run.terms.reader()).collect();
    let mut ids: Vec<_> = runs.iter().map(|_| scratch.writer()).collect();
    let mut fronts = BinaryHeap::new();
    for (run, reader) in readers.iter_mut().enumerate() {
        let mut front = Box::new(Front { run, ..Front::default() });
        if front.advance(reader)? {
            fronts.push(Reverse(front));
        }
    }

    let mut terms = TermsWriter::new(scratch, Sorter::new(folder, memory, 0));
    let mut relations = Vec::new();
    while let Some(mut top) = fronts.peek_mut() {
        let front = &mut top.0;
        let id = terms.id_of(front)?;
        ids[front.run].put(&id.to_le_bytes())?;
        if front.is_relation && relations.last() != Some(&id) {
            relations.push(id);
        }
        let reader = &mut readers[front.run];
        if !front.advance(reader)? {
            PeekMut::pop(top);
        }
    }

    let mut column = ColumnWriter::new(scratch);
    relations.iter().try_for_each(|&id| column.push(id.into()))?;
    column.finish("relations", out)?;
    write_buckets(terms.hashes, terms.counts[0].max(1), scratch, out)?;
    terms.heads.finish("heads", out)?;
    terms.tails.finish("tails", out)?;
    terms.tail_of.finish("tail_of", out)?;
    let ids = ids.into_iter().map(|ids| ids.finish()).collect();
    Ok(Dictionary { counts: terms.counts, relations, ids })
}

/// Writes the hash table from a local name to the first IRI that has it.
fn write_buckets(hashes: Sorter, buckets: u64, scratch: &Scratch, out: &mut Sections) -> io::Result<()> {
    let (mut starts, mut ids) = (ColumnWriter::new(scratch), ColumnWriter::new(scratch));
    hashes.drain(|[hash, id, _]| {
        starts.start_groups(key::bucket(hash, buckets), ids.len())?;
        ids.push(id.into())
    })?;
    starts.start_groups(buckets, ids.len())?;
    starts.finish("buckets.starts", out)?;
    ids.finish("buckets.ids", out)
}

struct TermsWriter {
    hashes: Sorter,
    heads: TextsWriter,
    tails: TextsWriter,
    tail_of: ColumnWriter,
    known_tails: HashMap<Vec<u8>, u64, foldhash::fast::RandomState>,
    counts: [u64; 3],
    last: Front,
}

impl TermsWriter {
    fn new(scratch: &Scratch, hashes: Sorter) -> Self {
        Self {
            hashes,
            heads: TextsWriter::new(scratch),
            tails: TextsWriter::new(scratch),
            tail_of: ColumnWriter::new(scratch),
            known_tails: HashMap::default(),
            counts: [0; 3],
            last: Front { sort: u8::MAX, ..Front::default() },
        }
    }

    /// Terms come in order, so one is either the last again or new.
    fn id_of(&mut self, term: &Front) -> io::Result<u32> {
        let last = &mut self.last;
        if (last.sort, &last.head, &last.tail) != (term.sort, &term.head, &term.tail) {
            if term.sort == Sort::Iri as u8 && last.head != term.head {
                self.hashes.push([key::hash(&term.head), self.heads.len() as u32, 0])?;
            }
            last.sort = term.sort;
            last.head.clone_from(&term.head);
            last.tail.clone_from(&term.tail);
            self.counts[usize::from(term.sort)] += 1;
            self.heads.push(&term.head)?;
            let tail = self.tail_number(&term.tail)?;
            self.tail_of.push(tail)?;
        }
        let count = u32::try_from(self.heads.len());
        count.map(|count| count - 1).map_err(|_| super::too_large("4,294,967,295 distinct terms"))
    }

    fn tail_number(&mut self, tail: &[u8]) -> io::Result<u64> {
        if let Some(&number) = self.known_tails.get(tail) {
            return Ok(number);
        }
        if self.known_tails.len() == REMEMBERED_TAILS {
            self.known_tails.clear();
        }
        let number = self.tails.len();
        self.known_tails.insert(tail.to_owned(), number);
        self.tails.push(tail).map(|()| number)
    }
}
