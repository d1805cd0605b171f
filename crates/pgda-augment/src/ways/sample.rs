//! What one way is like: some of its pairs, its names and its two ends.

use std::cmp::Reverse;

use itertools::Itertools;
use pgda_graph::{ClassInfo, Direction, Graph, Hop, RelationInfo, Sample, Term, ValueType};
use pgda_sexpr::{Expr, Name, Relation, Role, local_name};

use super::{Side, Way};
use crate::Error;
use crate::context::Context;
use crate::phrasebook::{End, Sense, plain_words};
use crate::words::{is_in, is_preposition};

/// What a mediator's value is called when the mediator is nothing but that value: a price's amount.
const MERE_VALUES: &str = "amount value number total figure";
const UNITS: &str = "mm cm m km mg g kg lb lbs ft ml l s ms sec min kb mb gb kw kwh eur usd gbp pct";

impl Way {
    /// `None` if the sample holds no subject and object that the hops join.
    pub(super) fn sample(hops: Vec<Hop>, weight: f64, context: &Context<'_>) -> Result<Option<Self>, Error> {
        let (graph, schema, phrasebook) = (context.inputs.graph, context.inputs.schema, &context.phrasebook);
        let (first, last) = (&hops[0], &hops[hops.len() - 1]);
        let pairs = pairs(&hops, graph)?;
        if pairs.is_empty() {
            return Ok(None);
        }
        let (relation, sense) =
            (found!(schema.relation(&last.relation)), found!(phrasebook.sense(&Name::iri(&last.relation))));
        let mediator = phrasebook
            .sense(&Name::iri(&first.relation))
            .filter(|_| hops.len() > 1 && first.direction == Direction::Forward);
        let back = hops.iter().map(Hop::reversed).collect_vec();
        let mut subjects =
            side(found!(phrasebook.end(&first.to_step())), first, &back, pairs.iter().map(|pair| &pair.0), context);
        subjects.example = subjects.example.or_else(|| dotted_type(first));
        Ok(Some(Self {
            key: key(&hops, graph)?,
            names: names(relation, sense, mediator),
            unit: without_unit(sense).1.map(str::to_owned),
            grammar: sense.grammar,
            gives: sense.gives,
            subjects,
            objects: side(&sense.objects, &last.reversed(), &hops, pairs.iter().map(|pair| &pair.1), context),
            triples: relation.triples,
            is_symmetric: false,
            has_inverse: false,
            hops,
            pairs,
            weight,
        }))
    }
}

fn pairs(hops: &[Hop], graph: &dyn Graph) -> Result<Vec<(Term, Term)>, Error> {
    let sample = Sample::new(if graph.is_remote() { 40 } else { 400 }, 0);
    let triples = graph.triples(&hops[hops.len() - 1].relation, sample)?;
    let [to_mediator, _] = hops else { return Ok(triples) };
    let (mediators, objects): (Vec<_>, Vec<_>) = triples.into_iter().unzip();
    let owners = graph.neighbours_of(&mediators, &to_mediator.reversed(), Sample::new(2, 0))?;
    let pair = |(owners, object): (Vec<Term>, Term)| Some((owners.into_iter().find(|owner| *owner != object)?, object));
    Ok(owners.into_iter().zip(objects).filter_map(pair).collect())
}

fn key(hops: &[Hop], graph: &dyn Graph) -> Result<String, Error> {
    let step = |hop: &Hop| {
        let short = graph.shorten(&Expr::Has(Relation::plain(Name::iri(&hop.relation))))?;
        let mark = if hop.direction == Direction::Backward { "^" } else { "" };
        Ok(format!("{mark}{}", short.names(Role::Relation)[0]))
    };
    Ok(hops.iter().map(step).collect::<Result<Vec<_>, Error>>()?.join("/"))
}

/// The names of the last relation, alone and after that of the one that leads to its `mediator`.
fn names(relation: &RelationInfo, sense: &Sense, mediator: Option<&Sense>) -> Vec<String> {
    let mut names = vec![without_unit(sense).0.to_owned()];
    if is_preposition(&sense.words) {
        // "in category" is said as "in", and has a noun too.
        names.extend(plain_words(&relation.iri, Some(&relation.label)).pop());
    }
    if let Some(mediator) = mediator.filter(|_| sense.grammar.is_noun()) {
        names.push(mediator.words.split(' ').chain(sense.words.split(' ')).unique().join(" "));
        if is_in(MERE_VALUES, &sense.words) {
            names[0].clone_from(&mediator.words);
        }
    }
    names.into_iter().unique().collect()
}

/// "length in km" is a length, and its unit.
fn without_unit(sense: &Sense) -> (&str, Option<&str>) {
    match sense.words.rsplit_once(' ') {
        Some((name, unit)) if sense.gives == ValueType::Number && is_in(UNITS, unit) => {
            (name.trim_end_matches(" in"), Some(unit))
        }
        _ => (&sense.words, None),
    }
}

/// The end that one hop is `leaving`, and that the others are `arriving` at.
fn side<'a>(
    end: &End,
    leaving: &Hop,
    arriving: &[Hop],
    mut nodes: impl Iterator<Item = &'a Term>,
    context: &Context<'_>,
) -> Side {
    let schema = context.inputs.schema;
    let having = |class: &ClassInfo| {
        (class.size as f64 * schema.share_having(schema.kinds_of_class(&class.iri), leaving)).round() as u64
    };
    let commonest = schema.classes_of(&end.kinds).into_iter().max_by_key(|class| (having(class), Reverse(class.size)));
    Side {
        kinds: end.kinds.clone(),
        noun: end.noun.clone(),
        example: commonest.map(|class| context.phrasebook.noun(&Name::iri(&class.iri))),
        fan: arriving.iter().map(|hop| schema.fan(hop)).product(),
        is_one: nodes.all_equal(),
    }
}

/// What has a relation, where a dotted name such as `film.director.film` says so.
fn dotted_type(hop: &Hop) -> Option<String> {
    let part = local_name(&hop.relation).rsplit('.').nth(1).filter(|_| hop.direction == Direction::Forward)?;
    Some(plain_words(part, None).join(" "))
}
