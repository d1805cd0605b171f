//! The steps that all three augmenters end with: write, sift, and fill in the entities.

use std::path::Path;

use itertools::Itertools;
use pgda_data::Record;
use pgda_sexpr::Expr;

use crate::context::Context;
use crate::gates::Sieve;
use crate::wording::fill;
use crate::writer::Prompt;
use crate::{Augmented, Augmenter, Error, Gates, Report, Request};

/// One frame to find words for, and the real forms that will share those words.
pub(crate) struct Job {
    pub(crate) frame: Expr,
    /// A wording that is known to be right.
    pub(crate) source: String,
    /// What the writer is shown, or `None` if it is not asked.
    pub(crate) input: Option<String>,
    /// A wording made by rule, used if the writer gives none that is kept.
    pub(crate) by_rule: Option<String>,
    pub(crate) examples: Vec<Example>,
}

/// A record that lacks only its question.
pub(crate) struct Example {
    pub(crate) record: Record,
    /// The text for each neutral name.
    pub(crate) names: Vec<String>,
    pub(crate) answer_labels: Vec<String>,
}

/// How one augmenter uses the writer.
pub(crate) struct Plan<'a> {
    pub(crate) augmenter: Augmenter,
    pub(crate) prompt_file: Option<&'a Path>,
    pub(crate) built_in_prompt: &'static str,
    pub(crate) requests_per_job: usize,
    pub(crate) lines_per_reply: usize,
    pub(crate) forbids_copies: bool,
    pub(crate) examples_per_wording: usize,
    pub(crate) max_records: usize,
}

/// In the id of a rewrite, stands before that of its original.
pub(crate) const OF: &str = "-of-";

/// A wording, and the number of its job.
type Wording = (usize, String);

impl Context<'_> {
    /// Turns jobs, most wanted first, into records.
    pub(crate) fn carry_out(
        &self,
        jobs: &[Job],
        plan: &Plan<'_>,
        mut sieve: Sieve<'_>,
        seed: u64,
    ) -> Result<Augmented, Error> {
        let mut report = Report::default();
        let written = self.write(jobs, plan, seed, &mut report)?;
        let mut kept = sift(&mut sieve, jobs, written, false, &mut report)?;

        let mut is_worded = vec![false; jobs.len()];
        kept.iter().for_each(|(job, _)| is_worded[*job] = true);
        let unworded =
            jobs.iter().enumerate().filter(|(job, _)| !is_worded[*job] && self.settings.gates == Gates::Meaning);
        let by_rule: Vec<_> = unworded.filter_map(|(number, job)| Some((number, job.by_rule.clone()?))).collect();
        kept.extend(sift(&mut sieve, jobs, by_rule, true, &mut report)?);

        let records = self.fill_in(jobs, kept, plan);
        report.records = records.len();
        tracing::info!("{}: {report}", plan.augmenter);
        Ok(Augmented { records, report })
    }

    fn write(&self, jobs: &[Job], plan: &Plan<'_>, seed: u64, report: &mut Report) -> Result<Vec<Wording>, Error> {
        let prompt = Prompt::load(plan.prompt_file, plan.built_in_prompt)?;
        let inputs = jobs.iter().enumerate().filter_map(|(number, job)| Some((number, job.input.as_deref()?)));
        let inputs: Vec<_> = inputs.cartesian_product(0..plan.requests_per_job).collect();
        let request = |&((number, input), draw): &((usize, &str), usize)| Request {
            avoid_openings: if plan.forbids_copies { openings(&jobs[number].source) } else { Vec::new() },
            // A token is about four bytes, so this leaves room for a somewhat longer wording.
            ..prompt.request(input, plan.lines_per_reply, jobs[number].source.len() / 4 + 8, (seed, draw))
        };
        let replies = self.inputs.replies(&inputs.iter().map(request).collect_vec(), self.settings.temperature)?;
        report.pay_for(&replies);
        let mut written = Vec::new();
        for (&((job, _), _), reply) in inputs.iter().zip(&replies) {
            // An empty reply is one wording too, so that the report shows it.
            let lines = reply.lines().into_iter().pad_using(1, |_| "");
            written.extend(lines.take(plan.lines_per_reply).map(|line| (job, line.to_owned())));
        }
        Ok(written)
    }

    /// Every job gives a record before any gives a second, so the cap costs the least variety.
    fn fill_in(&self, jobs: &[Job], mut kept: Vec<Wording>, plan: &Plan<'_>) -> Vec<Record> {
        kept.sort_by_key(|(job, _)| *job);
        let by_job = kept.chunk_by(|a, b| a.0 == b.0).map(|wordings| {
            let examples = &jobs[wordings[0].0].examples;
            let rounds = 0..plan.examples_per_wording.min(examples.len());
            let pairs = rounds.cartesian_product(wordings.iter().enumerate());
            pairs.map(|(round, (at, (_, wording)))| (wording, &examples[(round + at) % examples.len()])).collect()
        });
        let record = |(number, (wording, example)): (usize, (&String, &Example))| Record {
            id: match example.record.id.as_str() {
                "" => format!("{}-{}", plan.augmenter, number + 1),
                original => format!("{}-{}{OF}{original}", plan.augmenter, number + 1),
            },
            question: fill(&self.style.apply(wording), &example.names),
            source: Some(plan.augmenter.to_string()),
            ..example.record.clone()
        };
        in_turns(by_job).into_iter().take(plan.max_records).enumerate().map(record).collect()
    }
}

/// How a copy of a question would start. Kept from "how many", a model writes "how several".
fn openings(question: &str) -> Vec<String> {
    let question = question.to_lowercase().replace("what's", "what is");
    match question.split_whitespace().take(2).collect::<Vec<_>>()[..] {
        ["how", _] => vec!["how".to_owned()],
        ["what" | "which", "is" | "are"] => {
            ["what is", "what are", "what'", "which is", "which are"].map(Into::into).into()
        }
        ["what" | "which", next] => vec![format!("what {next}"), format!("which {next}"), "what'".to_owned()],
        ref words => vec![words.join(" ")],
    }
}

fn sift(
    sieve: &mut Sieve<'_>,
    jobs: &[Job],
    wordings: Vec<Wording>,
    by_rule: bool,
    report: &mut Report,
) -> Result<Vec<Wording>, Error> {
    let pairs: Vec<_> = wordings.iter().map(|(job, wording)| (wording.as_str(), &jobs[*job])).collect();
    let verdicts = sieve.sift(&pairs, by_rule)?;
    for ((wording, job), verdict) in pairs.into_iter().zip(&verdicts) {
        report.count(&job.frame, by_rule, &job.source, wording, *verdict);
    }
    Ok(wordings.into_iter().zip(verdicts).filter_map(|(wording, verdict)| verdict.is_ok().then_some(wording)).collect())
}

/// The first of every group, then the second of every group, and so on.
pub(crate) fn in_turns<T>(groups: impl IntoIterator<Item = Vec<T>>) -> Vec<T> {
    let numbered = groups.into_iter().flat_map(|group| group.into_iter().enumerate());
    numbered.sorted_by_key(|(turn, _)| *turn).map(|(_, item)| item).collect()
}
