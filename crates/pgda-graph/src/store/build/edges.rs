//! The last stage of a build: the triples by subject, by object and by relation.

use std::io;
use std::path::Path;

use super::dictionary::Dictionary;
use super::run::Run;
use super::sorter::Sorter;
use crate::file::{ColumnWriter, Scratch, Sections};

pub(super) struct EdgeWriter<'a> {
    pub runs: &'a [Run],
    pub dictionary: &'a Dictionary,
    pub node_bits: u32,
    pub folder: &'a Path,
    /// Bytes for each of the three sorts.
    pub memory: usize,
}

impl EdgeWriter<'_> {
    /// Writes the three indexes, and returns the number of distinct triples.
    pub fn write(&self, sections: &mut Sections) -> io::Result<u64> {
        let mut incoming = Sections::default();
        let (triples, written) = rayon::join(
            || self.write_adjacency("out", self.sorted(|triple| triple)?, sections, |_| Ok(())),
            || self.write_incoming(&mut incoming),
        );
        sections.merge(incoming);
        written.and(triples)
    }

    fn sorter(&self) -> Sorter {
        let triples = self.runs.iter().map(|run| run.triples.len() / 12).sum();
        Sorter::new(self.folder, self.memory, triples)
    }

    /// Every triple as subject id, relation number and object id, rearranged by `order`.
    fn sorted(&self, order: impl Fn([u32; 3]) -> [u32; 3]) -> io::Result<Sorter> {
        let mut sorter = self.sorter();
        for (run, ids) in self.runs.iter().zip(&self.dictionary.ids) {
            let mut reader = ids.reader();
            let ids = std::iter::from_fn(|| reader.array().transpose());
            let ids = ids.map(|id| id.map(u32::from_le_bytes)).collect::<io::Result<Vec<_>>>()?;
            let mut relation_numbers = vec![0; ids.len()];
            for (number, id) in self.dictionary.relations.iter().enumerate() {
                if let Ok(rank) = ids.binary_search(id) {
                    relation_numbers[rank] = number as u32;
                }
            }
            let mut reader = run.triples.reader();
            while let Some(row) = reader.array::<12>()? {
                let rank = |at: usize| u32::from_le_bytes(row.as_chunks().0[at]) as usize;
                sorter.push(order([ids[rank(0)], relation_numbers[rank(1)], ids[rank(2)]]))?;
            }
        }
        Ok(sorter)
    }

    /// Writes, for each node, its edges as relation and far node in one integer.
    fn write_adjacency(
        &self,
        name: &str,
        rows: Sorter,
        sections: &mut Sections,
        mut visit: impl FnMut([u32; 3]) -> io::Result<()>,
    ) -> io::Result<u64> {
        let scratch = Scratch::new(self.folder);
        let (mut starts, mut edges) = (ColumnWriter::new(&scratch), ColumnWriter::new(&scratch));
        rows.drain(|row @ [node, relation, far]| {
            starts.start_groups(node.into(), edges.len())?;
            edges.push(u64::from(relation) << self.node_bits | u64::from(far))?;
            visit(row)
        })?;
        let count = edges.len();
        starts.start_groups(self.dictionary.counts.iter().sum(), count)?;
        starts.finish(&format!("{name}.starts"), sections)?;
        edges.finish(&format!("{name}.edges"), sections)?;
        Ok(count)
    }

    fn write_incoming(&self, sections: &mut Sections) -> io::Result<()> {
        let rows = self.sorted(|[subject, relation, object]| [object, relation, subject])?;
        let mut objects = self.sorter();
        let mut group: Option<[u32; 3]> = None;
        self.write_adjacency("in", rows, sections, |[object, relation, _]| match &mut group {
            Some([r, o, count]) if [*r, *o] == [relation, object] => {
                *count += 1;
                Ok(())
            }
            _ => group.replace([relation, object, 1]).map_or(Ok(()), |done| objects.push(done)),
        })?;
        group.map_or(Ok(()), |last| objects.push(last))?;
        self.write_objects(objects, sections)
    }

    /// Writes, for each relation, its distinct objects and how many triples come before each.
    fn write_objects(&self, rows: Sorter, sections: &mut Sections) -> io::Result<()> {
        let scratch = Scratch::new(self.folder);
        let [mut starts, mut objects, mut before] = [(); 3].map(|()| ColumnWriter::new(&scratch));
        let mut triples = 0;
        rows.drain(|[relation, object, count]| {
            starts.start_groups(relation.into(), objects.len())?;
            objects.push(object.into())?;
            before.push(triples)?;
            triples += u64::from(count);
            Ok(())
        })?;
        starts.start_groups(self.dictionary.relations.len() as u64, objects.len())?;
        before.push(triples)?;
        starts.finish("objects.starts", sections)?;
        objects.finish("objects.ids", sections)?;
        before.finish("objects.before", sections)
    }
}
