//! Sorts more rows than fit in memory: sorted runs on disk, merged as they are read.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io;
use std::path::Path;

use rayon::slice::ParallelSliceMut;

use crate::file::{Scratch, SpillReader, Spilled};

/// Three ids in one integer, which sorts faster than an array.
type Packed = u128;

pub(super) struct Sorter {
    scratch: Scratch,
    rows: Vec<Packed>,
    capacity: usize,
    runs: Vec<Spilled>,
}

impl Sorter {
    /// A sorter for at most `expected` rows that holds at most `memory` bytes of them.
    pub fn new(folder: &Path, memory: usize, expected: u64) -> Self {
        let capacity = (memory / size_of::<Packed>()).max(1);
        let rows = Vec::with_capacity(capacity.min(expected as usize));
        Self { scratch: Scratch::new(folder), rows, capacity, runs: Vec::new() }
    }

    #[inline]
    pub fn push(&mut self, [a, b, c]: [u32; 3]) -> io::Result<()> {
        if self.rows.len() == self.capacity {
            self.spill()?;
        }
        self.rows.push(Packed::from(a) << 64 | Packed::from(b) << 32 | Packed::from(c));
        Ok(())
    }

    fn spill(&mut self) -> io::Result<()> {
        self.rows.par_sort_unstable();
        let mut run = self.scratch.writer();
        for row in self.rows.drain(..) {
            run.put(&row.to_le_bytes()[..12])?;
        }
        self.runs.push(run.finish());
        Ok(())
    }

    /// Visits the distinct rows in order.
    pub fn drain(mut self, mut visit: impl FnMut([u32; 3]) -> io::Result<()>) -> io::Result<()> {
        let mut last = Packed::MAX;
        let mut visit_once = |row: Packed| match std::mem::replace(&mut last, row) == row {
            true => Ok(()),
            false => visit([(row >> 64) as u32, (row >> 32) as u32, row as u32]),
        };
        if self.runs.is_empty() {
            self.rows.par_sort_unstable();
            return self.rows.into_iter().try_for_each(visit_once);
        }
        self.spill()?;
        drop(self.rows);
        let mut readers: Vec<_> = self.runs.iter().map(Spilled::reader).collect();
        let mut heads = BinaryHeap::new();
        for (run, reader) in readers.iter_mut().enumerate() {
            heads.extend(next_head(reader, run)?);
        }
        while let Some(mut head) = heads.peek_mut() {
            let (row, run) = (head.0 >> 32, head.0 as u32 as usize);
            visit_once(row)?;
            match next_head(&mut readers[run], run)? {
                Some(next) => *head = next,
                None => drop(PeekMut::pop(head)),
            }
        }
        Ok(())
    }
}

/// The next row of a run, with the run's number in its spare low bits.
#[inline]
fn next_head(reader: &mut SpillReader, run: usize) -> io::Result<Option<Reverse<Packed>>> {
    Ok(reader.array::<12>()?.map(|row| {
        let mut bytes = (run as Packed).to_le_bytes();
        bytes[4..].copy_from_slice(&row);
        Reverse(Packed::from_le_bytes(bytes))
    }))
}
