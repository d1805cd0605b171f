//! Single-hop pseudo question generation.

use itertools::Itertools;
use pgda_graph::{Direction, Hop, Sample, ValueType};
use pgda_sexpr::{Expr, Name, Role};
use rand::seq::SliceRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::context::Context;
use crate::inflect::with_article;
use crate::job::{Example, Job, Plan};
use crate::phrase::{draft, is_sure};
use crate::wording::{SLOTS, slot_entity};
use crate::{Augmented, Augmenter, Error, Inputs, Settings};

/// Some subjects turn out unfit, so this many are drawn for each that is wanted.
const DRAWS_PER_SUBJECT: usize = 8;

/// Words k question templates for each relation, and fills them with sampled subjects (Algorithm 1
/// of the paper). It needs no training records.
pub fn spqg(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<Augmented, Error> {
    let context = Context::new(inputs, settings)?;
    let (own, mut rng) = (&settings.spqg, ChaCha8Rng::seed_from_u64(seed));

    let mut jobs = Vec::new();
    for (hop, frame) in hops(&context, &mut rng)?.iter().flat_map(|hop| frames(hop, &context)) {
        if jobs.len() == context.request_cap(own.max_requests) {
            break;
        }
        let subjects = sample_subjects(hop, &frame, &context, &mut rng)?;
        jobs.extend(job(hop, frame, subjects, &context));
    }

    let plan = Plan {
        augmenter: Augmenter::Spqg,
        prompt_file: own.prompt.as_deref(),
        built_in_prompt: include_str!("../prompts/spqg.txt"),
        requests_per_job: 1,
        lines_per_reply: own.templates,
        forbids_copies: false,
        examples_per_wording: 1,
        max_records: context.record_cap().min(own.max_records.unwrap_or(usize::MAX)),
    };
    context.carry_out(&jobs, &plan, context.sieve(), seed)
}

/// The hops to ask for. Those that training uses least come first, and forward ones before backward.
fn hops(context: &Context<'_>, rng: &mut impl Rng) -> Result<Vec<Hop>, Error> {
    let (own, Inputs { schema, .. }) = (&context.settings.spqg, context.inputs);
    let mut relations = context.relations(&own.relations)?;
    if relations.is_empty() {
        relations = schema.data_relations().map(|relation| relation.iri.clone()).collect();
    }
    let trained = context.training.iter().flat_map(|known| hops_in(&known.form)).counts();
    let goes_backward = trained.is_empty() || trained.keys().any(|hop| hop.direction == Direction::Backward);

    let mut hops = Vec::new();
    for forward in relations.into_iter().map(Hop::forward) {
        let backward = forward.reversed();
        // A mediator has no name to ask with and is no answer. ARPE asks through them.
        if !schema.leads_to_mediator(&forward) && !schema.leads_to_mediator(&backward) {
            let has_named_objects = schema.value_type(&forward) == ValueType::Entity;
            hops.extend((own.both_directions && goes_backward && has_named_objects).then_some(backward));
            hops.push(forward);
        }
    }
    hops.shuffle(rng);
    hops.sort_by_key(|hop| (hop.direction, trained.get(hop).copied()));
    Ok(hops)
}

fn hops_in(form: &Expr) -> Vec<Hop> {
    let own = if let Expr::Join(relation, _) = form { Some(Hop::of_join(relation)) } else { None };
    own.into_iter().chain(form.children().into_iter().flat_map(hops_in)).collect()
}

/// The hop from a neutral name: alone, or with each class of its results if training names a class there.
fn frames<'a>(hop: &'a Hop, context: &Context<'_>) -> Vec<(&'a Hop, Expr)> {
    let (schema, plain) = (context.inputs.schema, hop.apply(Expr::Entity(slot_entity(0))));
    if !context.conventions.names_class(&hop.to_step().inverse(), false, &context.phrasebook) {
        return vec![(hop, plain)];
    }
    let classes = schema.classes_of(schema.after(hop)).into_iter().sorted_by_key(|class| std::cmp::Reverse(class.size));
    classes.map(|class| (hop, Expr::class(Name::iri(&class.iri)).and(plain.clone()))).collect()
}

fn sample_subjects(hop: &Hop, frame: &Expr, context: &Context<'_>, rng: &mut impl Rng) -> Result<Vec<Example>, Error> {
    let wanted = context.settings.spqg.templates;
    let sample = Sample::new(wanted.saturating_mul(DRAWS_PER_SUBJECT), rng.random());
    let mut triples = context.inputs.graph.triples(&hop.relation, sample)?;
    triples.shuffle(rng);
    let starts =
        triples.iter().map(|(subject, object)| if hop.direction == Direction::Forward { subject } else { object });
    let forms = starts
        .filter_map(|start| start.as_iri())
        .unique()
        .map(|start| frame.map_names(|role, name| if role == Role::Entity { Name::iri(start) } else { name.clone() }));
    forms.filter_map(|form| context.verified(&form).transpose()).take(wanted).collect()
}

fn job(hop: &Hop, frame: Expr, examples: Vec<Example>, context: &Context<'_>) -> Option<Job> {
    let source = draft(&frame, &context.phrasebook).filter(|_| !examples.is_empty())?;
    let input = match &context.phrasebook.end(&hop.to_step())?.noun {
        Some(noun) => format!("{} is {}. {source}", SLOTS[0], with_article(noun)),
        None => source.clone(),
    };
    let by_rule = is_sure(&frame, &context.phrasebook).then(|| source.clone());
    Some(Job { frame, source, input: Some(input), by_rule, examples })
}
