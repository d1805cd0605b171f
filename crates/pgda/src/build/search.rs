//! The stage that finds forms for the records that have only answers.

use itertools::Itertools;
use pgda_augment::FormSearch;
use pgda_data::{Record, write_lines};
use pgda_refine::Linker;

use super::lessons::{self, Lesson};
use super::stages::{Indexed, RECORDS, Stages};
use crate::error::Result;
use crate::event::Stage;
use crate::models::{LazyEncoder, ModelRecord};

impl Stages<'_> {
    /// The records, with a form for each whose answers one was found to give.
    pub(super) fn search(
        &mut self,
        Indexed { index, catalog, .. }: &Indexed,
        encoder: &ModelRecord,
        given: &[Lesson],
        records: &[Record],
    ) -> Result<Vec<Record>> {
        let count = self.builder.counter(Stage::Search);
        let known = given.iter().map(|lesson| lesson.record.clone()).collect_vec();
        let name = self.run(Stage::Search, &(index, &known, records, &encoder.fingerprint), |folder| {
            let (mentions, judge) =
                (lessons::mentions(Some(catalog), given.iter())?, LazyEncoder::new(encoder.name.clone()));
            let search = FormSearch::new(&*catalog.graph, &catalog.schema, &known, Some(&judge))?;
            let (linker, mut solved) = (Linker::new(catalog, &mentions), records.to_vec());
            for (done, record) in (1..).zip(&mut solved) {
                let candidates = linker.link(&record.question)?.candidates;
                let form = search
                    .form_for(record, &candidates.iter().map(|candidate| candidate.iri.as_str()).collect_vec())?;
                record.sexpr = form.map(|form| catalog.graph.shorten(&form)).transpose()?.map(|form| form.to_string());
                count(done, records.len() as u64);
            }
            write_lines(folder.join(RECORDS), &solved)?;
            Ok(format!(
                "forms for {} of {} questions with answers",
                solved.iter().filter(|record| record.sexpr.is_some()).count(),
                records.len()
            ))
        })?;
        self.with_forms_from(&name, records)
    }
}
