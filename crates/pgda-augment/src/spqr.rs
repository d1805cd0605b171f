//! Semantic-preserving question rewriting.

use std::collections::BTreeMap;

use itertools::Itertools;
use pgda_data::Record;
use pgda_sexpr::Expr;
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::context::Context;
use crate::job::{Example, Job, Plan, in_turns};
use crate::training::{Known, by_pattern};
use crate::{Augmented, Augmenter, Error, Inputs, Settings};

/// Rewords training questions and keeps their forms (section 4.2.2 of the paper).
///
/// Questions that differ only in their entities are reworded once.
pub fn spqr(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
    let context = Context::new(inputs, settings)?.needing_training(Augmenter::Spqr)?;
    let (own, mut rng) = (&settings.spqr, ChaCha8Rng::seed_from_u64(seed));

    let questions = by_pattern(&context.training).take(own.patterns.unwrap_or(usize::MAX));
    let mut jobs = jobs_by_wording(questions.flatten(), &context, &mut rng)?;
    jobs.truncate(context.request_cap(own.max_requests).div_ceil(own.rewrites.max(1)));

    let plan = Plan {
        augmenter: Augmenter::Spqr,
        prompt_file: own.prompt.as_deref(),
        built_in_prompt: include_str!("../prompts/spqr.txt"),
        requests_per_job: own.rewrites,
        lines_per_reply: 1,
        forbids_copies: true,
        examples_per_wording: usize::MAX,
    };
    context.carry_out(&jobs, &plan, context.sieve(), &mut rng)
}

/// One job for each wording. Frames take turns, so a budget goes first to those with few wordings.
fn jobs_by_wording<'a>(
    questions: impl Iterator<Item = &'a Known<'a>>,
    context: &Context<'_>,
    rng: &mut impl Rng,
) -> Result<Vec<Job>, Error> {
    let mut frames: BTreeMap<&Expr, BTreeMap<&str, Job>> = BTreeMap::new();
    for known in questions {
        let Some(masked) = &known.masked else { continue };
        let job = frames.entry(&masked.frame).or_default().entry(&masked.wording).or_insert_with(|| Job {
            frame: masked.frame.clone(),
            source: masked.wording.clone(),
            input: Some(masked.wording.split_whitespace().join(" ")),
            by_rule: None,
            examples: Vec::new(),
        });
        let Example { record: found, answer_labels, .. } =
            context.example(&known.form, &context.answers(&known.form)?)?;
        let original = known.record;
        let record = Record {
            answers: original.answers.clone().or(found.answers),
            entities: Some(original.entities.clone()).filter(|own| !own.is_empty()).unwrap_or(found.entities),
            ..original.clone()
        };
        job.examples.push(Example { record, names: masked.mentions.clone(), answer_labels });
    }
    let mut groups: Vec<Vec<Job>> = frames.into_values().map(|jobs| jobs.into_values().collect()).collect();
    groups.shuffle(rng);
    groups.iter_mut().for_each(|jobs| jobs.shuffle(rng));
    Ok(in_turns(groups))
}
