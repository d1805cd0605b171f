//! Choosing the likeliest outcome of a question's readings, which may be that there is no answer.

use pgda_graph::Graph;
use pgda_sexpr::Role;

use crate::agreement::agreement;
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
