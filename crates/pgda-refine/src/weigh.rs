//! Choosing the likeliest outcome of a question's readings, which may be that there is no answer.

use pgda_graph::{Direction, Graph, Hop, Sample};
use pgda_sexpr::{Expr, Name, Role};

use crate::error::Result;
use crate::outcome::{Outcome, Reading, Refined};
use crate::settings::Weights;

/// An answer with at least this share of the best one's weight is a tie.
const TIE: f32 = 0.5;

/// The readings that come to one end.
struct End {
    /// That of the first of them.
    outcome: Outcome,
    reading: usize,
    probability: f32,
    weight: f32,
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
    weights: Weights,
) -> Result<Refined> {
    // What the beams leave of the probability stays in the total, so a form that the model was forced into counts for little.
    let (mut ends, mut total) = (Vec::<End>::new(), 1.0);
    for (reading, (outcome, Reading { log_prob, .. })) in outcomes.into_iter().zip(readings).enumerate() {
        let probability = log_prob.exp();
        let weight = match outcome {
            Outcome::Empty(_) => probability * weights.empty,
            Outcome::Refused(_) => probability * weights.refusal,
            _ => probability,
        };
        total -= probability - weight;
        match ends.iter_mut().find(|end| is_same_end(&end.outcome, &outcome)) {
            Some(end) => (end.probability, end.weight) = (end.probability + probability, end.weight + weight),
            None => ends.push(End { outcome, reading, probability, weight }),
        }
    }
    ends.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    // The weights decide whether there is an answer. Why there is none goes by the parser's own probabilities.
    let without_answer = ends.iter().take_while(|end| !matches!(end.outcome, Outcome::Answered { .. })).count();
    ends[..without_answer].sort_by(|a, b| b.probability.total_cmp(&a.probability));
    stand_in_for_missing_fact(graph, &mut ends)?;

    let mut ends = ends.into_iter();
    let Some(End { mut outcome, reading, weight, .. }) = ends.next() else {
        return Ok(Refined { outcome: Outcome::Nothing, reading: None, probability: 0.0, skipped: 0 });
    };
    if let Outcome::Answered { ties, .. } = &mut outcome {
        for end in ends.filter(|end| end.weight >= TIE * weight) {
            if let Outcome::Answered { best, .. } = end.outcome
                && !ties.iter().any(|tie| tie.answers == best.answers)
            {
                ties.push(best);
            }
        }
    }
    Ok(Refined {
        outcome,
        reading: Some(reading),
        probability: (weight / f32::max(total, weight)).max(0.0),
        skipped: 0,
    })
}

/// Graphs often hold one kind of fact in several ways. If the winner is empty, a reading that says the same takes its place.
fn stand_in_for_missing_fact(graph: &dyn Graph, ends: &mut [End]) -> Result<()> {
    let Some(&End { outcome: Outcome::Empty(ref asked), weight, .. }) = ends.first() else { return Ok(()) };
    for (place, end) in ends.iter().enumerate() {
        if let Outcome::Answered { best, .. } = &end.outcome
            && implies(graph, &best.form, &asked.form)?
        {
            ends[place].weight += weight;
            ends.swap(0, place);
            break;
        }
    }
    Ok(())
}

/// Whether, for other entities that have answers to both forms, those of `other` are mostly answers to `asked`.
/// An official language is a spoken one; a parent is never a spouse.
fn implies(graph: &dyn Graph, other: &Expr, asked: &Expr) -> Result<bool> {
    const ENOUGH: usize = 3;
    const MOSTLY: f32 = 0.75;
    let (Some((topic, first)), Some((other_topic, second))) = (first_hop(asked), first_hop(other)) else {
        return Ok(false);
    };
    if topic != other_topic {
        return Ok(false);
    }
    let (sample, mut shares) = (Sample::new(if graph.is_remote() { 8 } else { 40 }, 0), Vec::new());
    for hop in [first, second] {
        for (subject, object) in graph.triples(&hop.relation, sample)? {
            let start = if hop.direction == Direction::Forward { subject } else { object };
            let Some(iri) = start.as_iri() else { continue };
            let answers = |form: &Expr| {
                let moved =
                    form.map_names(
                        |role, name| if role == Role::Entity && name == topic { Name::iri(iri) } else { name.clone() },
                    );
                match graph.evaluate(&moved) {
                    Err(error) if error.is_about_the_form() => Ok(Vec::new()),
                    answers => answers,
                }
            };
            let (wanted, offered) = (answers(asked)?, answers(other)?);
            if !wanted.is_empty() && !offered.is_empty() {
                shares.push(
                    offered.iter().filter(|term| wanted.binary_search(term).is_ok()).count() as f32
                        / offered.len() as f32,
                );
            }
        }
    }
    Ok(shares.len() >= ENOUGH && shares.iter().sum::<f32>() >= MOSTLY * shares.len() as f32)
}

/// The first entity that a form hops from, and that hop.
fn first_hop(form: &Expr) -> Option<(&Name, Hop)> {
    match form {
        Expr::Join(relation, set) if let Expr::Entity(name) = &**set => Some((name, Hop::of_join(relation))),
        _ => form.children().into_iter().find_map(first_hop),
    }
}
