//! The stages in which a trained parser answers questions: to calibrate its confidence, and to label bare questions.

use itertools::Itertools;
use pgda_data::{Record, score_answers, write_lines};
use pgda_graph::unless_form_fails;
use serde::Serialize;

use super::lessons::Lesson;
use super::stages::{RECORDS, Stages};
use super::train::UNSEEN;
use crate::answerer::Answerer;
use crate::calibration::Calibration;
use crate::error::Result;
use crate::event::Stage;
use crate::folder::{Manifest, read_json, write_json};
use crate::reply::{Reply, Status};

const CALIBRATION: &str = "calibration.json";
/// The confidence from which the parser's own reading of a bare question is trained on.
const SURE: f32 = 0.8;

impl Stages<'_> {
    /// Fits confidence to the answers that the parser gave before it had seen the held-out questions.
    pub(super) fn calibrate(&mut self, manifest: &Manifest, held_out: &[&Lesson]) -> Result<Option<Calibration>> {
        let (site, device) = (self.site.path.clone(), self.builder.settings.device);
        let unseen = site.join(&manifest.adapter).join(UNSEEN);
        if !unseen.is_dir() {
            return Ok(None);
        }
        let asked = held_out.iter().map(|lesson| &lesson.record).collect_vec();
        let name = self.run(Stage::Calibrate, &(identity(manifest), &asked), |folder| {
            let answerer = Answerer::assemble(&site, manifest, &unseen, device)?;
            let replies =
                answerer.ask_all(&asked.iter().map(|record| record.question.as_str().into()).collect_vec())?;
            let mut answers = Vec::new();
            for (reply, lesson) in replies.iter().zip(held_out).filter(|(reply, _)| reply.status == Status::Answered) {
                let gold =
                    crate::query(&*answerer.catalog().graph, &lesson.form, manifest.settings.refine.exclude_topic);
                answers.extend(
                    unless_form_fails(gold)?
                        .map(|gold| (reply.probability, reply.answer_ids().into_iter().sorted().dedup().eq(gold))),
                );
            }
            write_json(&folder.join(CALIBRATION), &Calibration::fit(&answers))?;
            let right = answers.iter().filter(|(_, is_right)| *is_right).count();
            Ok(format!("{} held-out questions: {} answered, {right} of them rightly", held_out.len(), answers.len()))
        })?;
        read_json(&site.join(name).join(CALIBRATION)).map(Some)
    }

    /// The records, with those of the parser's forms that can be trusted.
    pub(super) fn label(&mut self, manifest: &Manifest, records: &[Record]) -> Result<Vec<Record>> {
        let (site, device, count) =
            (self.site.path.clone(), self.builder.settings.device, self.builder.counter(Stage::Label));
        let name = self.run(Stage::Label, &(identity(manifest), records), |folder| {
            let answerer = Answerer::assemble(&site, manifest, &site.join(&manifest.adapter), device)?;
            let mut labelled = Vec::new();
            for some in records.chunks(64) {
                let replies =
                    answerer.ask_all(&some.iter().map(|record| record.question.as_str().into()).collect_vec())?;
                labelled.extend(
                    some.iter()
                        .zip(replies)
                        .map(|(record, reply)| Record { sexpr: trusted_form(record, reply), ..record.clone() }),
                );
                count(labelled.len() as u64, records.len() as u64);
            }
            write_lines(folder.join(RECORDS), &labelled)?;
            Ok(format!(
                "forms for {} of {} questions that had none",
                labelled.iter().filter(|record| record.sexpr.is_some()).count(),
                records.len()
            ))
        })?;
        self.with_forms_from(&name, records)
    }
}

/// All that decides the replies of the manifest's answerer.
fn identity(manifest: &Manifest) -> impl Serialize {
    (&manifest.index, &manifest.vectors, &manifest.adapter, &manifest.settings, &manifest.encoder_fingerprint)
}

/// The reply's form if it gives the record's own answers, or with none to go by, if the parser is sure of it.
fn trusted_form(record: &Record, reply: Reply) -> Option<String> {
    let is_right = match record.answers {
        Some(_) => score_answers(record, &reply.answer_ids()).is_exact(),
        None => reply.confidence >= SURE && reply.alternatives.is_empty(),
    };
    reply.sexpr.filter(|_| is_right && reply.status == Status::Answered).map(|form| form.to_string())
}
