//! Choosing the likeliest outcome of a question's readings, which may be that there is no answer.

use itertools::Itertools;
use pgda_graph::{Direction, Graph, Hop, Sample, Term, unless_form_fails};
use pgda_sexpr::{Expr, Name, Role};

use crate::error::Result;
use crate::outcome::{Outcome, Reading, Refined};

/// An answer with at least this share of the best one's weight is a tie.
const TIE: f32 = 0.5;
/// With this probability, the parser is sure of what is asked, even if the graph has no answer to it.
const SURE: f32 = 0.5;
/// The [`agreement`] from which another reading says the same as the one that is asked, and from which it says something like it.
const SAME: f32 = 0.75;
const ALIKE: f32 = 0.2;

/// The readings that come to one end.
struct End {
    /// That of the first of them.
    outcome: Outcome,
    reading: usize,
    probability: f32,
    weight: f32,
}

impl End {
    fn is_answer(&self) -> bool {
        matches!(self.outcome, Outcome::Answered { .. })
    }
}

fn is_same_end(a: &Outcome, b: &Outcome) -> bool {
    match (a, b) {
        (Outcome::Answered { best: a, .. }, Outcome::Answered { best: b, .. }) => a.answers == b.answers,
        (Outcome::Empty(_), Outcome::Empty(_)) => true,
        (Outcome::Unknown(a, _), Outcome::Unknown(b, _)) => a == b,
        _ => a == b,
    }
}

pub(crate) fn weigh(
    graph: &dyn Graph,
    readings: &[Reading],
    outcomes: Vec<Outcome>,
    weight_of: impl Fn(&Outcome) -> f32,
) -> Result<Refined> {
    // What the beams leave of the probability stays in the total, so a form that the model was forced into counts for little.
    let (mut ends, mut total) = (Vec::<End>::new(), 1.0);
    for (reading, (outcome, Reading { log_prob, .. })) in outcomes.into_iter().zip(readings).enumerate() {
        let probability = log_prob.exp();
        let weight = probability * weight_of(&outcome);
        total -= probability - weight;
        match ends.iter_mut().find(|end| is_same_end(&end.outcome, &outcome)) {
            Some(end) => (end.probability, end.weight) = (end.probability + probability, end.weight + weight),
            None => ends.push(End { outcome, reading, probability, weight }),
        }
    }
    ends.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    // A name of the question that the graph lacks explains any empty reading, which must have guessed at it.
    let is_unknown_name =
        |end: &End| matches!(end.outcome, Outcome::Unknown(Role::Entity, _)) && end.weight >= end.probability;
    if !ends.first().is_some_and(is_unknown_name) {
        // The weights decide whether there is an answer. Why there is none goes by the parser's own probabilities.
        let without_answer = ends.iter().take_while(|end| !end.is_answer()).count();
        ends[..without_answer].sort_by(|a, b| b.probability.total_cmp(&a.probability));
        settle_missing_fact(graph, &mut ends)?;
    }

    let mut ends = ends.into_iter();
    let Some(End { mut outcome, reading, mut probability, weight }) = ends.next() else {
        return Ok(Refined { outcome: Outcome::Nothing, reading: None, probability: 0.0, skipped: 0 });
    };
    if let Outcome::Answered { ties, .. } = &mut outcome {
        probability = weight / f32::max(total, weight).max(f32::MIN_POSITIVE);
        for end in ends.filter(|end| end.weight >= TIE * weight) {
            if let Outcome::Answered { best, .. } = end.outcome
                && !ties.iter().any(|tie| tie.answers == best.answers)
            {
                ties.push(best);
            }
        }
    }
    Ok(Refined { outcome, reading: Some(reading), probability: probability.clamp(0.0, 1.0), skipped: 0 })
}

/// Graphs often hold one kind of fact in several ways. So a reading that the parser is sure of, and that is
/// empty, gives way to one that the graph shows to say the same, and never to one that says something else.
fn settle_missing_fact(graph: &dyn Graph, ends: &mut [End]) -> Result<()> {
    let missing = ends.iter().enumerate().find_map(|(place, end)| match &end.outcome {
        Outcome::Empty(asked) if place == 0 || end.probability >= SURE => Some((place, asked, end.weight)),
        _ => None,
    });
    let Some((mut winner, asked, weight)) = missing else { return Ok(()) };
    for (place, end) in ends.iter().enumerate() {
        if let Outcome::Answered { best, .. } = &end.outcome
            && agreement(graph, &best.form, &asked.form)? >= if end.weight > weight { ALIKE } else { SAME }
        {
            ends[place].weight += weight;
            winner = place;
            break;
        }
    }
    ends.swap(0, winner);
    Ok(())
}

/// For other entities that have answers to both forms, the mean share of those of `other` that answer `asked` too.
/// An official language is a spoken one; a parent is never a spouse. It is zero where the graph gives no evidence.
fn agreement(graph: &dyn Graph, other: &Expr, asked: &Expr) -> Result<f32> {
    const ENOUGH: usize = 3;
    let conditions =
        |form: &Expr| form.names(Role::Entity).len() + form.names(Role::Class).len() + form.literals().len();
    let (Some((topic, first)), Some((other_topic, second))) = (first_hop(asked), first_hop(other)) else {
        return Ok(0.0);
    };
    if topic != other_topic || conditions(other) < conditions(asked) {
        return Ok(0.0);
    }
    let (sample, mut starts, mut shares) =
        (Sample::new(if graph.is_remote() { 8 } else { 40 }, 0), Vec::new(), Vec::new());
    for hop in [first, second] {
        let start = |(subject, object)| if hop.direction == Direction::Forward { subject } else { object };
        starts.extend(graph.triples(&hop.relation, sample)?.into_iter().map(start));
    }
    for iri in starts.iter().filter_map(Term::as_iri).unique() {
        let answers = |form: &Expr| {
            let moved =
                form.map_names(
                    |role, name| if role == Role::Entity && name == topic { Name::iri(iri) } else { name.clone() },
                );
            unless_form_fails(graph.evaluate(&moved)).map(Option::unwrap_or_default)
        };
        let (wanted, offered) = (answers(asked)?, answers(other)?);
        if !wanted.is_empty() && !offered.is_empty() {
            shares.push(
                offered.iter().filter(|term| wanted.binary_search(term).is_ok()).count() as f32 / offered.len() as f32,
            );
        }
    }
    Ok(if shares.len() < ENOUGH { 0.0 } else { shares.iter().sum::<f32>() / shares.len() as f32 })
}

/// The first entity that a form hops from, and that hop.
fn first_hop(form: &Expr) -> Option<(&Name, Hop)> {
    form.names(Role::Entity).into_iter().find_map(|entity| Some((entity, first_hop_from(form, entity.as_str())?)))
}

/// The hop that a form takes from the entity with this name.
pub fn first_hop_from(form: &Expr, entity: &str) -> Option<Hop> {
    match form {
        Expr::Join(relation, set) if matches!(&**set, Expr::Entity(name) if name.as_str() == entity) => {
            Some(Hop::of_join(relation))
        }
        _ => form.children().into_iter().find_map(|child| first_hop_from(child, entity)),
    }
}
