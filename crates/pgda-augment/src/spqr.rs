//! Semantic-preserving question rewriting.

use std::collections::BTreeMap;

use itertools::Itertools;
use pgda_data::Record;
use pgda_sexpr::Expr;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::context::Context;
use crate::job::{Example, Job, OF, Plan, in_turns};
use crate::training::{Known, by_pattern};
use crate::wording::Masked;
use crate::{Augmented, Augmenter, Error, Inputs, Report, Settings};

/// The training questions that share a wording and a frame. Never empty.
type Alike<'a> = Vec<(&'a Known<'a>, &'a Masked)>;

/// Rewords training questions and keeps their forms (section 4.2.2 of the paper).
///
/// Questions that differ only in their entities are reworded once.
pub fn spqr(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
    let context = Context::new(inputs, settings)?.needing_training(Augmenter::Spqr)?;
    let (own, mut rng) = (&settings.spqr, ChaCha8Rng::seed_from_u64(seed));

    let questions = by_pattern(&context.training).take(own.patterns.unwrap_or(usize::MAX)).flatten();
    let affordable = context.request_cap(own.max_requests).div_ceil(own.rewrites.max(1));
    let wordings = by_wording(questions, &mut rng).into_iter().take(affordable);
    let jobs: Vec<_> = wordings.map(|alike| job(&alike, &context)).try_collect()?;

    let plan = Plan {
        augmenter: Augmenter::Spqr,
        prompt_file: own.prompt.as_deref(),
        built_in_prompt: include_str!("../prompts/spqr.txt"),
        requests_per_job: own.rewrites,
        lines_per_reply: 1,
        forbids_copies: true,
        examples_per_wording: usize::MAX,
        max_records: context.record_cap(),
    };
    context.carry_out(&jobs, &plan, context.sieve(), seed)
}

/// The records with their own ids, each reworded where one of three tries passes the gates. This makes the paraphrased
/// test set of the paper's table 4.
pub fn paraphrase(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
    let mut all = Settings { share: None, max_records: None, ..settings.clone() };
    (all.spqr.rewrites, all.spqr.patterns, all.spqr.max_requests) = (3, None, None);
    let Augmented { records: rewrites, report } = spqr(inputs, &all, seed)?;
    // Records from two files can share an id.
    let by_original: BTreeMap<_, _> =
        rewrites.iter().rev().filter_map(|new| Some(((new.id.split_once(OF)?.1, &new.sexpr), new))).collect();
    let reworded = |old: &Record| {
        let rewrite = by_original.get(&(old.id.as_str(), &old.sexpr));
        let (new, note) = rewrite.map_or((old, "not paraphrased"), |&new| (new, "paraphrased"));
        Record { question: new.question.clone(), notes: [&old.notes[..], &[note.to_owned()]].concat(), ..old.clone() }
    };
    Ok(Augmented {
        records: inputs.records.iter().map(reworded).collect(),
        report: Report { records: by_original.len(), ..report },
    })
}

/// Frames take turns, so a budget goes first to those with few wordings.
fn by_wording<'a>(questions: impl Iterator<Item = &'a Known<'a>>, rng: &mut impl Rng) -> Vec<Alike<'a>> {
    let mut frames: BTreeMap<&Expr, BTreeMap<&str, Alike<'a>>> = BTreeMap::new();
    for (known, masked) in questions.filter_map(|known| Some((known, known.masked.as_ref()?))) {
        frames.entry(&masked.frame).or_default().entry(&masked.wording).or_default().push((known, masked));
    }
    let mut frames: Vec<Vec<_>> = frames.into_values().map(|wordings| wordings.into_values().collect()).collect();
    frames.shuffle(rng);
    frames.iter_mut().for_each(|wordings| wordings.shuffle(rng));
    in_turns(frames)
}

fn job(alike: &Alike<'_>, context: &Context<'_>) -> Result<Job, Error> {
    let example = |&(known, masked): &(&Known<'_>, &Masked)| {
        let found = context.example(&known.form, &context.answers(&known.form)?)?;
        let mut record: Record = known.record.clone();
        record.answers = record.answers.or(found.record.answers);
        if record.entities.is_empty() {
            record.entities = found.record.entities;
        }
        Ok(Example { record, names: masked.mentions.clone(), answer_labels: found.answer_labels })
    };
    let (_, Masked { wording, frame, .. }) = alike[0];
    Ok(Job {
        frame: frame.clone(),
        source: wording.clone(),
        input: Some(wording.split_whitespace().join(" ")),
        by_rule: None,
        examples: alike.iter().map(example).collect::<Result<_, Error>>()?,
    })
}
