//! The relations as people see them: a step through a mediator is one relation, not two.

use std::collections::HashMap;

use itertools::Itertools;
use pgda_graph::{ClassInfo, Direction, Hop, Kinds, Sample, Term, ValueType};
use pgda_sexpr::{Expr, Name, Path, Relation, Role, local_name};

use crate::Error;
use crate::context::Context;
use crate::inflect::singular;
use crate::phrasebook::{Grammar, plain_words};
use crate::training::entities;
use crate::words::{is_in, is_preposition};

/// Only so many of the weightiest are asked about, however many the graph has.
const MOST_WAYS: usize = 300;
/// Each two of so many ways between nodes of one kind are tried as each other's inverse.
const MOST_LOOPS: usize = 16;
/// A graph often holds only one of two facts that follow from each other, so this share of both is telling.
const OFTEN: f64 = 0.2;
const MUTUAL: &str =
    "spouse married partner sibling cousin friend colleague neighbor neighbour border adjacent similar related with";
/// What a mediator's value is called when the mediator is nothing but that value: a price's amount.
const MERE_VALUES: &str = "amount value number total figure";
const UNITS: &str = "mm cm m km mg g kg lb lbs ft ml l s ms sec min kb mb gb kw kwh eur usd gbp pct";

/// A relation, or two with a mediator between them.
pub(crate) struct Way {
    /// From a subject to its object. The last is forward.
    pub hops: Vec<Hop>,
    /// Its name in a glossary: `captain`, `term/mayor`, `^buyer/seller`.
    pub key: String,
    /// Its names in words, the best first.
    pub names: Vec<String>,
    /// What its name says that its numbers are measured in.
    pub unit: Option<String>,
    pub grammar: Grammar,
    pub gives: ValueType,
    pub subjects: Side,
    pub objects: Side,
    /// Some subjects, each with an object. Never empty.
    pub pairs: Vec<(Term, Term)>,
    pub triples: u64,
    /// How likely it is to be asked about.
    pub weight: f64,
    pub is_symmetric: bool,
    /// It, or another way between nodes of one kind, often leads back: spouses, or parents and children.
    pub has_inverse: bool,
}

/// The nodes at one end of a [`Way`].
pub(crate) struct Side {
    pub kinds: Kinds,
    /// What they all are.
    pub noun: Option<String>,
    /// What most of them are.
    pub example: Option<String>,
    /// How many of them a node at the other end has, on average.
    pub fan: f64,
    /// It is the same node in every pair, so nobody would describe it.
    pub is_one: bool,
}

/// A [`Way`], by its place, as it is followed from what is known to what is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub way: usize,
    pub is_reversed: bool,
}

impl Link {
    pub(crate) fn flipped(self) -> Self {
        Self { is_reversed: !self.is_reversed, ..self }
    }
}

pub(crate) fn overlap(a: &Kinds, b: &Kinds) -> bool {
    !a.intersection(b).is_empty()
}

impl Way {
    pub(crate) fn loops(&self) -> bool {
        overlap(&self.subjects.kinds, &self.objects.kinds)
    }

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

    fn sample(hops: Vec<Hop>, weight: f64, context: &Context<'_>) -> Result<Option<Self>, Error> {
        let (graph, schema, phrasebook) = (context.inputs.graph, context.inputs.schema, &context.phrasebook);
        let (first, last) = (&hops[0], &hops[hops.len() - 1]);
        let mut pairs = graph.triples(&last.relation, Sample::new(if graph.is_remote() { 40 } else { 400 }, 0))?;
        if hops.len() > 1 {
            let (mediators, objects): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
            let owners = graph.neighbours_of(&mediators, &first.reversed(), Sample::new(2, 0))?;
            let pair = |(owners, object): (Vec<Term>, Term)| {
                Some((owners.into_iter().find(|owner| *owner != object)?, object))
            };
            pairs = owners.into_iter().zip(objects).filter_map(pair).collect();
        }
        let sense = found!(phrasebook.sense(&Name::iri(&last.relation)).filter(|_| !pairs.is_empty()));
        let (subjects, triples) =
            (found!(phrasebook.end(&first.to_step())), found!(schema.relation(&last.relation)).triples);
        let measured =
            sense.words.rsplit_once(' ').filter(|(_, unit)| sense.gives == ValueType::Number && is_in(UNITS, unit));
        let mut names = vec![measured.map_or(&*sense.words, |(name, _)| name.trim_end_matches(" in")).to_owned()];
        if is_preposition(&sense.words) {
            // "in category" is said as "in", and has a noun too.
            names.extend(plain_words(&last.relation, Some(&found!(schema.relation(&last.relation)).label)).pop());
        }
        if hops.len() > 1 && first.direction == Direction::Forward && sense.grammar.is_noun() {
            let mediator = &found!(phrasebook.sense(&Name::iri(&first.relation))).words;
            names.push(mediator.split(' ').chain(sense.words.split(' ')).unique().join(" "));
            if is_in(MERE_VALUES, &sense.words) {
                names[0].clone_from(mediator);
            }
        }
        let fan = |hop: &Hop| {
            let starts = schema.after(&hop.reversed());
            let members: u64 = starts.places().map(|kind| schema.kinds()[kind].members).sum();
            schema
                .relation(&hop.relation)
                .map_or(1.0, |own| own.triples as f64 / (members as f64 * schema.share_having(starts, hop)).max(1.0))
        };
        let commonest = |kinds: &Kinds, hop: Hop| {
            let having = |class: &&ClassInfo| {
                (class.size as f64 * schema.share_having(schema.kinds_of_class(&class.iri), &hop)).round() as u64
            };
            schema
                .classes_of(kinds)
                .into_iter()
                .max_by_key(|class| (having(class), std::cmp::Reverse(class.size)))
                .map(|class| phrasebook.noun(&Name::iri(&class.iri)))
        };
        let subjects = Side {
            kinds: subjects.kinds.clone(),
            noun: subjects.noun.clone(),
            example: commonest(&subjects.kinds, first.clone()).or_else(|| dotted_type(first)),
            fan: hops.iter().map(|hop| fan(&hop.reversed())).product(),
            is_one: pairs.iter().map(|pair| &pair.0).all_equal(),
        };
        let objects = Side {
            kinds: sense.objects.kinds.clone(),
            noun: sense.objects.noun.clone(),
            example: commonest(&sense.objects.kinds, last.reversed()),
            fan: hops.iter().map(fan).product(),
            is_one: pairs.iter().map(|pair| &pair.1).all_equal(),
        };
        let step = |hop: &Hop| {
            let short = graph.shorten(&Expr::Has(Relation::plain(Name::iri(&hop.relation))))?;
            let mark = if hop.direction == Direction::Backward { "^" } else { "" };
            Ok::<_, Error>(format!("{mark}{}", short.names(Role::Relation)[0]))
        };
        Ok(Some(Self {
            key: hops.iter().map(step).collect::<Result<Vec<_>, _>>()?.join("/"),
            names: names.into_iter().unique().collect(),
            is_symmetric: false,
            has_inverse: false,
            unit: measured.map(|(_, unit)| unit.to_owned()),
            grammar: sense.grammar,
            gives: sense.gives,
            hops,
            subjects,
            objects,
            pairs,
            triples,
            weight,
        }))
    }
}

/// What has a relation, where a dotted name such as `film.director.film` says so.
fn dotted_type(hop: &Hop) -> Option<String> {
    let part = local_name(&hop.relation).rsplit('.').nth(1).filter(|_| hop.direction == Direction::Forward)?;
    Some(plain_words(part, None).join(" "))
}

/// A graph's ways, the weightiest first.
pub(crate) struct Ways(Vec<Way>);

impl std::ops::Deref for Ways {
    type Target = [Way];

    fn deref(&self) -> &[Way] {
        &self.0
    }
}

impl Ways {
    pub(crate) fn of(context: &Context<'_>) -> Result<Self, Error> {
        let (schema, demand) = (context.inputs.schema, demand(context)?);
        let (named, mut weighed) = (context.relations(&context.settings.cold.relations)?, Vec::new());
        for relation in schema.data_relations() {
            let last = Hop::forward(&relation.iri);
            if schema.leads_to_mediator(&last) {
                continue;
            }
            let mut paths = vec![(vec![last.clone()], 1.0)];
            if schema.leads_to_mediator(&last.reversed()) {
                let firsts = schema.hops(schema.after(&last.reversed())).into_iter().filter(|out| {
                    out.relation != last.relation
                        && !schema.leads_to_mediator(out)
                        && schema.value_type(out) == ValueType::Entity
                });
                paths = firsts
                    .map(|out| {
                        (vec![out.reversed(), last.clone()], schema.share_having(schema.after(&out.reversed()), &last))
                    })
                    .collect();
            }
            for (hops, share) in paths {
                let sideways = if hops[0].direction == Direction::Backward { 0.2 } else { 1.0 };
                let is_named = hops.iter().any(|hop| named.contains(&hop.relation));
                let usual = demand.get(&hops[0]).copied().unwrap_or(0.0) + 0.02;
                let wanted = if is_named { 0.08 * schema.relations().len() as f64 / named.len() as f64 } else { usual };
                weighed.push((wanted * share.sqrt() * sideways * (2.0 + relation.triples as f64).ln(), hops));
            }
        }
        weighed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let sampled = weighed
            .into_iter()
            .take(4 * MOST_WAYS)
            .filter_map(|(weight, hops)| Way::sample(hops, weight, context).transpose());
        let mut ways: Vec<Way> = sampled.take(MOST_WAYS).try_collect()?;
        // Where two of a subject's ways end alike, the mediator's name tells them apart.
        let firsts = ways.iter().map(|way| (way.names[0].clone(), way.subjects.kinds.clone())).collect_vec();
        for way in ways.iter_mut().filter(|way| way.names.len() > 1 && way.grammar.is_noun()) {
            if firsts
                .iter()
                .filter(|(name, kinds)| *name == way.names[0] && overlap(kinds, &way.subjects.kinds))
                .count()
                > 1
            {
                way.names.remove(0);
            }
        }
        let loops = (0..ways.len()).filter(|&way| ways[way].loops()).take(MOST_LOOPS).collect_vec();
        for (&a, &b) in loops.iter().tuple_combinations() {
            let undoes = |way: usize, back: usize| Ok::<_, Error>(ways[way].undone_by(&ways[back], context)? > OFTEN);
            if overlap(&ways[a].objects.kinds, &ways[b].subjects.kinds) && undoes(a, b)? && undoes(b, a)? {
                (ways[a].has_inverse, ways[b].has_inverse) = (true, true);
            }
        }
        for way in ways.iter_mut().filter(|way| way.loops()) {
            let sounds_mutual = way.names[0].split(' ').any(|word| is_in(MUTUAL, &singular(word)));
            way.is_symmetric = way.undone_by(way, context)? > if sounds_mutual { OFTEN } else { 0.7 };
            way.has_inverse |= way.is_symmetric;
        }
        Ok(Self(ways))
    }

    /// Whether the graph may have more.
    pub(crate) fn are_cut(&self) -> bool {
        self.len() == MOST_WAYS
    }

    /// Every way forward, and backward unless another way forward says the same.
    pub(crate) fn links(&self) -> impl Iterator<Item = Link> {
        let both = (0..self.len()).flat_map(|way| [false, true].map(|is_reversed| Link { way, is_reversed }));
        both.filter(|link| {
            let way = &self[link.way];
            !link.is_reversed || way.hops[0].direction == Direction::Forward && !way.has_inverse
        })
    }

    pub(crate) fn hops(&self, link: Link) -> Vec<Hop> {
        let hops = &self[link.way].hops;
        if link.is_reversed { hops.iter().rev().map(Hop::reversed).collect() } else { hops.clone() }
    }

    pub(crate) fn follow(&self, link: Link, set: Expr) -> Expr {
        self.hops(link).iter().fold(set, |set, hop| hop.apply(set))
    }

    pub(crate) fn path(&self, link: Link) -> Path {
        let mut steps = self.hops(link).into_iter().map(|hop| hop.to_step());
        let first = steps.next().expect("a way has a hop");
        steps.fold(first.into(), Path::then)
    }

    /// The end that a link arrives at.
    pub(crate) fn end(&self, link: Link) -> &Side {
        if link.is_reversed { &self[link.way].subjects } else { &self[link.way].objects }
    }

    pub(crate) fn start(&self, link: Link) -> &Side {
        self.end(link.flipped())
    }

    /// The other ways that the same subjects have.
    pub(crate) fn rivals(&self, way: usize) -> impl Iterator<Item = usize> {
        (0..self.len())
            .filter(move |&other| other != way && overlap(&self[other].subjects.kinds, &self[way].subjects.kinds))
    }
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
