//! Finds a graph's ways, weighs them, and compares them with one another.

use std::collections::HashMap;

use itertools::Itertools;
use pgda_graph::{Direction, Hop, Schema, Term, ValueType};

use super::{MOST_WAYS, Way, Ways};
use crate::Error;
use crate::context::Context;
use crate::inflect::singular;
use crate::training::entities;
use crate::words::is_in;

/// Each two of so many ways between nodes of one kind are tried as each other's inverse.
const MOST_LOOPS: usize = 16;
/// A graph often holds only one of two facts that follow from each other, so this share of both is telling.
const OFTEN: f64 = 0.2;
const MUTUAL: &str =
    "spouse married partner sibling cousin friend colleague neighbor neighbour border adjacent similar related with";

impl Ways {
    pub(crate) fn of(context: &Context<'_>) -> Result<Self, Error> {
        let weightiest = weighed(context)?.into_iter().take(4 * MOST_WAYS);
        let sampled = weightiest.filter_map(|(weight, hops)| Way::sample(hops, weight, context).transpose());
        let mut ways: Vec<Way> = sampled.take(MOST_WAYS).try_collect()?;
        tell_apart(&mut ways);
        mark_inverses(&mut ways, context)?;
        Ok(Self(ways))
    }
}

/// The hops of every way with its weight, the weightiest first.
fn weighed(context: &Context<'_>) -> Result<Vec<(f64, Vec<Hop>)>, Error> {
    let (schema, demand) = (context.inputs.schema, demand(context)?);
    let (named, mut weighed) = (context.relations(&context.settings.cold.relations)?, Vec::new());
    for relation in schema.data_relations() {
        for (hops, share) in ending_with(Hop::forward(&relation.iri), schema) {
            let sideways = if hops[0].direction == Direction::Backward { 0.2 } else { 1.0 };
            let is_named = hops.iter().any(|hop| named.contains(&hop.relation));
            let usual = demand.get(&hops[0]).copied().unwrap_or(0.0) + 0.02;
            let wanted = if is_named { 0.08 * schema.relations().len() as f64 / named.len() as f64 } else { usual };
            weighed.push((wanted * share.sqrt() * sideways * (2.0 + relation.triples as f64).ln(), hops));
        }
    }
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(weighed)
}

/// The hops of each way that ends with `last`, and the share of its mediators that have that hop.
fn ending_with(last: Hop, schema: &Schema) -> Vec<(Vec<Hop>, f64)> {
    if schema.leads_to_mediator(&last) {
        return Vec::new();
    } else if !schema.leads_to_mediator(&last.reversed()) {
        return vec![(vec![last], 1.0)];
    }
    let to_subjects = schema.hops(schema.after(&last.reversed())).into_iter().filter(|out| {
        out.relation != last.relation && !schema.leads_to_mediator(out) && schema.value_type(out) == ValueType::Entity
    });
    let way = |first: Hop| {
        let share = schema.share_having(schema.after(&first), &last);
        (vec![first, last.clone()], share)
    };
    to_subjects.map(Hop::reversed).map(way).collect()
}

/// For each hop, the share of the training questions' entities that have it. A small schema is asked about evenly.
fn demand(context: &Context<'_>) -> Result<HashMap<Hop, f64>, Error> {
    const SMALL: usize = 60;
    let is_large = context.inputs.schema.data_relations().count() > SMALL;
    let topics = context.training.iter().filter(|_| is_large).flat_map(|known| entities(&known.form));
    let topics = topics.map(|name| Term::iri(name.as_str())).take(400).collect_vec();
    let counts = context.inputs.graph.hops_of(&topics)?.into_iter().flatten().map(|(hop, _)| hop).counts();
    Ok(counts.into_iter().map(|(hop, count)| (hop, count as f64 / topics.len() as f64)).collect())
}

/// Where two of a subject's ways end alike, the mediator's name tells them apart.
fn tell_apart(ways: &mut [Way]) {
    let firsts = ways.iter().map(|way| (way.names[0].clone(), way.subjects.kinds.clone())).collect_vec();
    for way in ways.iter_mut().filter(|way| way.names.len() > 1 && way.grammar.is_noun()) {
        let alike = firsts.iter().filter(|(name, kinds)| *name == way.names[0] && kinds.overlaps(&way.subjects.kinds));
        if alike.count() > 1 {
            way.names.remove(0);
        }
    }
}

fn mark_inverses(ways: &mut [Way], context: &Context<'_>) -> Result<(), Error> {
    let loops = (0..ways.len()).filter(|&way| ways[way].loops()).take(MOST_LOOPS).collect_vec();
    for (&a, &b) in loops.iter().tuple_combinations() {
        let undoes = |way: usize, back: usize| Ok::<_, Error>(ways[way].undone_by(&ways[back], context)? > OFTEN);
        if ways[a].objects.kinds.overlaps(&ways[b].subjects.kinds) && undoes(a, b)? && undoes(b, a)? {
            (ways[a].has_inverse, ways[b].has_inverse) = (true, true);
        }
    }
    for way in ways.iter_mut().filter(|way| way.loops()) {
        let sounds_mutual = way.names[0].split(' ').any(|word| is_in(MUTUAL, &singular(word)));
        way.is_symmetric = way.undone_by(way, context)? > if sounds_mutual { OFTEN } else { 0.7 };
        way.has_inverse |= way.is_symmetric;
    }
    Ok(())
}

impl Way {
    /// The share of the pairs for which `back` leads from the object to the subject.
    fn undone_by(&self, back: &Self, context: &Context<'_>) -> Result<f64, Error> {
        const TRIED: usize = 24;
        let (mut tried, mut undone) = (0, 0);
        for (subject, object) in self.pairs.iter().step_by(self.pairs.len().div_ceil(TRIED)) {
            let Some(start) = object.to_expr() else { continue };
            let reached = context.answers(&back.hops.iter().fold(start, |set, hop| hop.apply(set)))?;
            (tried, undone) = (tried + 1, undone + usize::from(reached.contains(subject)));
        }
        Ok(undone as f64 / f64::from(tried.max(1)))
    }
}
