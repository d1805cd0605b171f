//! Answer-guided reverse path exploration.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use pgda_graph::Term;
use pgda_sexpr::Expr;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::compose::Composer;
use crate::context::Context;
use crate::explore::Explorer;
use crate::job::{Example, Job, Plan, in_turns};
use crate::phrase::{draft, is_sure};
use crate::training::{Known, by_pattern, entities};
use crate::wording::frame_of;
use crate::{Augmented, Augmenter, Error, Gates, Inputs, Settings};

/// How many of one question's answers are explored from.
const ANSWERS_PER_QUESTION: usize = 8;
/// Most tries reach a dead end or a path that is known, so this many are made for each record wanted.
const TRIES_PER_RECORD: usize = 8;

/// Finds new forms in the commonest reasoning patterns, by exploring back from the training
/// answers, and words a question for each (Algorithm 2 of the paper).
///
/// Forms that differ only in their entities share one question.
pub fn arpe(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
    let context = Context::new(inputs, settings)?.needing_training(Augmenter::Arpe)?;
    let (own, mut rng) = (&settings.arpe, ChaCha8Rng::seed_from_u64(seed));

    let mut patterns = Vec::new();
    for questions in by_pattern(&context.training).take(own.patterns) {
        let answers = answers_of(&questions, &context, &mut rng)?;
        let forms = explore_paths(&answers, &context, &mut rng)?;
        patterns.push(jobs_by_frame(forms, &context, &mut rng)?);
    }
    let sieve = context.sieve();
    let composer = Composer::new(&context.training, &context.phrasebook, &sieve);
    let jobs = within_budget(in_turns(patterns), &composer, &context, &mut rng);

    let plan = Plan {
        augmenter: Augmenter::Arpe,
        prompt_file: own.prompt.as_deref(),
        built_in_prompt: include_str!("../prompts/arpe.txt"),
        requests_per_job: 1,
        lines_per_reply: 1,
        forbids_copies: false,
        examples_per_wording: own.entities_per_path,
        max_records: context.record_cap(),
    };
    context.carry_out(&jobs, &plan, sieve, seed)
}

/// The answers of a pattern's questions, each with its form. A count is explored from what it counts.
fn answers_of<'a>(
    questions: &[&'a Known<'_>],
    context: &Context<'_>,
    rng: &mut impl Rng,
) -> Result<Vec<(&'a Expr, Term)>, Error> {
    let mut answers = Vec::new();
    for Known { form, .. } in questions {
        let members = context.answers(if let Expr::Count(set) = form { set } else { form })?;
        answers.extend(members.choose_multiple(rng, ANSWERS_PER_QUESTION).map(|answer| (form, answer.clone())));
    }
    answers.shuffle(rng);
    Ok(answers)
}

/// Up to n new forms from each answer, written the way that the training forms are.
fn explore_paths(answers: &[(&Expr, Term)], context: &Context<'_>, rng: &mut impl Rng) -> Result<Vec<Expr>, Error> {
    let own = &context.settings.arpe;
    let wanted = context.record_cap().min(own.max_per_pattern.unwrap_or(usize::MAX));
    let mut seen: BTreeSet<_> = answers.iter().map(|(form, _)| form.canonical()).collect();
    let tries = (0..own.paths_per_answer).flat_map(|_| answers).take(wanted.saturating_mul(TRIES_PER_RECORD));
    let mut forms = Vec::new();
    for (mould, answer) in tries {
        let form = Explorer::new(context, rng).explore(mould, answer)?;
        forms.extend(
            form.filter(|form| context.conventions.allow(form, &context.phrasebook) && seen.insert(form.canonical())),
        );
    }
    Ok(forms)
}

/// Runs the forms and groups the sound ones by frame.
fn jobs_by_frame(forms: Vec<Expr>, context: &Context<'_>, rng: &mut impl Rng) -> Result<Vec<Job>, Error> {
    let own = &context.settings.arpe;
    let mut room = own.max_per_pattern.unwrap_or(usize::MAX);
    let mut frames: BTreeMap<Expr, Vec<Example>> = BTreeMap::new();
    for form in forms {
        let examples = frames.entry(frame_of(&form, &entities(&form))).or_default();
        if room > 0
            && examples.len() < own.entities_per_path
            && let Some(example) = context.verified(&form)?
        {
            examples.push(example);
            room -= 1;
        }
    }
    let job = |(frame, examples): (Expr, Vec<Example>)| {
        let source = draft(&frame, &context.phrasebook).filter(|_| !examples.is_empty())?;
        let by_rule = is_sure(&frame, &context.phrasebook).then(|| source.clone());
        Some(Job { frame, input: Some(source.clone()), source, by_rule, examples })
    };
    let mut jobs: Vec<_> = frames.into_iter().filter_map(job).collect();
    jobs.shuffle(rng);
    // Frames that differ only in a number would crowd out the others.
    let paths = jobs.into_iter().map(|job| (job.frame.map_literals(|_| 0.into()), job)).into_group_map();
    let mut paths: Vec<_> = paths.into_iter().sorted_by(|a, b| a.0.cmp(&b.0)).map(|(_, jobs)| jobs).collect();
    paths.shuffle(rng);
    paths.iter_mut().for_each(|jobs| jobs.truncate(own.entities_per_path));
    Ok(in_turns(paths))
}

/// Composes what can be composed, and leaves the rest to the writer while its budget lasts.
/// Frames that no record has yet come first.
fn within_budget(mut jobs: Vec<Job>, composer: &Composer<'_>, context: &Context<'_>, rng: &mut impl Rng) -> Vec<Job> {
    let known: BTreeSet<_> = context
        .training
        .iter()
        .chain(&context.generated)
        .filter_map(|known| Some(known.masked.as_ref()?.frame.canonical()))
        .collect();
    jobs.sort_by_cached_key(|job| known.contains(&job.frame.canonical()));
    let mut requests_left = context.request_cap(context.settings.arpe.max_requests);
    let afford = |job: Job| {
        let may_compose = context.settings.gates == Gates::Meaning && job.by_rule.is_some();
        if may_compose && let Some(wording) = composer.wording(&job.frame, rng) {
            return Some(Job { input: None, by_rule: Some(wording), ..job });
        }
        requests_left = requests_left.checked_sub(1)?;
        Some(job)
    };
    jobs.into_iter().filter_map(afford).take(context.record_cap()).collect()
}
