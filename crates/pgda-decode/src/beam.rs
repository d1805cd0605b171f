//! Beam search under a constraint, for several prompts at once.

use pgda_model::Node;
use serde::{Deserialize, Serialize};

use crate::constraint::{Constraint, Next, follow};
use crate::error::{Error, Result};
use crate::model::{Model, push_prompt};
use crate::ranking::likeliest_first;

/// How widely to search.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BeamSettings {
    /// The most beams that are kept open, and the most that are returned.
    pub width: usize,
    /// A finished beam scores its log-probability over its length to this power. The prompt does not count.
    pub length_penalty: f32,
    /// Drops a beam whose log-probability is this far below the best one's, which makes easy prompts cheap.
    pub margin: Option<f32>,
    /// The most tokens to generate. A beam that has not ended by then is dropped.
    pub max_tokens: usize,
}

impl Default for BeamSettings {
    fn default() -> Self {
        Self { width: 10, length_penalty: 1.0, margin: None, max_tokens: 256 }
    }
}

/// A finished sequence.
#[derive(Debug, Clone, PartialEq)]
pub struct Beam {
    /// The generated tokens, without the end token.
    pub tokens: Vec<u32>,
    /// The model's log-probability for them and the end token, whatever the constraint ruled out.
    pub log_prob: f32,
    /// What beams are ranked by.
    pub score: f32,
}

/// For each prompt, the likeliest continuations that its constraint allows, best first.
pub fn beam_search<C: Constraint>(
    model: &mut impl Model,
    prompts: &[(&[u32], &C)],
    settings: &BeamSettings,
) -> Result<Vec<Vec<Beam>>> {
    if settings.width == 0 {
        return Err(Error::Setting("the beam must be at least one wide"));
    }
    let mut searches = Vec::new();
    for &(prompt, constraint) in prompts {
        let start =
            Open { node: push_prompt(model, prompt)?, tokens: Vec::new(), log_prob: 0.0, state: constraint.start() };
        searches.push(Search { constraint, settings, open: vec![start], finished: Vec::new() });
    }
    for length in 1..=settings.max_tokens {
        let nodes: Vec<Node> = searches.iter().flat_map(|search| &search.open).map(|open| open.node).collect();
        if nodes.is_empty() {
            break;
        }
        let log_probs = model.log_probs(&nodes)?;
        let mut rows = log_probs.chunks(log_probs.len() / nodes.len());
        for search in &mut searches {
            let steps = search.best_steps(&mut rows, model.end_tokens());
            search.take(steps, length, model);
        }
    }
    Ok(searches.into_iter().map(|search| search.finished).collect())
}

struct Open<S> {
    node: Node,
    tokens: Vec<u32>,
    log_prob: f32,
    state: S,
}

/// A way for an open beam to go on.
struct Step<S> {
    beam: usize,
    token: u32,
    next: Next<S>,
    log_prob: f32,
}

struct Search<'a, C: Constraint> {
    constraint: &'a C,
    settings: &'a BeamSettings,
    /// Both lists are best first.
    open: Vec<Open<C::State>>,
    finished: Vec<Beam>,
}

impl<C: Constraint> Search<'_, C> {
    /// The best allowed steps, best first: enough that the beam stays full even if every open beam ends.
    fn best_steps<'r>(&self, rows: &mut impl Iterator<Item = &'r [f32]>, end_tokens: &[u32]) -> Vec<Step<C::State>> {
        let wanted = self.settings.width.saturating_mul(1 + end_tokens.len());
        let margin = self.settings.margin.unwrap_or(f32::INFINITY);
        let mut best = self.finished.iter().map(|beam| beam.log_prob).fold(f32::NEG_INFINITY, f32::max);
        let mut steps: Vec<Step<C::State>> = Vec::new();
        for (beam, (open, row)) in self.open.iter().zip(rows).enumerate() {
            for (token, log_prob) in likeliest_first(row) {
                let log_prob = open.log_prob + log_prob;
                let place = steps.partition_point(|step| step.log_prob >= log_prob);
                if place >= wanted || log_prob < best - margin {
                    break;
                }
                if let Some(next) = follow(self.constraint, &open.state, token, end_tokens) {
                    steps.insert(place, Step { beam, token, next, log_prob });
                    steps.truncate(wanted);
                    best = best.max(log_prob);
                }
            }
        }
        steps.retain(|step| step.log_prob >= best - margin);
        steps
    }

    /// Moves on to sequences of `length` tokens, or closes the search if none of them could win.
    fn take(&mut self, steps: Vec<Step<C::State>>, length: usize, model: &mut impl Model) {
        let width = self.settings.width;
        let score = |log_prob: f32| log_prob / (length as f32).powf(self.settings.length_penalty);
        let before = std::mem::take(&mut self.open);
        let mut going_on = Vec::new();
        for (rank, Step { beam, token, next, log_prob }) in steps.into_iter().enumerate() {
            match next {
                Next::State(state) => going_on.push((&before[beam], token, state, log_prob)),
                Next::End if rank < width => {
                    self.finished.push(Beam { tokens: before[beam].tokens.clone(), log_prob, score: score(log_prob) })
                }
                Next::End => {}
            }
        }
        self.finished.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.finished.truncate(width);

        let to_beat = self.finished.get(width - 1).map_or(f32::NEG_INFINITY, |worst| worst.score);
        if going_on.first().is_some_and(|&(.., log_prob)| score(log_prob) > to_beat) {
            self.open.extend(going_on.into_iter().take(width).map(|(parent, token, state, log_prob)| Open {
                node: model.push(Some(parent.node), token),
                tokens: [&parent.tokens[..], &[token]].concat(),
                log_prob,
                state,
            }));
        }
    }
}
