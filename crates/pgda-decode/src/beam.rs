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
    /// Parts the beam into so many groups of equal width, which search in turn (Vijayakumar et al.'s diverse beam search).
    pub groups: usize,
    /// What a token costs in score for each beam of an earlier group that took it at the same step.
    pub diversity: f32,
    /// A finished beam scores its log-probability over its length to this power. The prompt does not count.
    pub length_penalty: f32,
    /// Drops a beam whose log-probability is this far below the best one's, which makes easy prompts cheap.
    pub margin: Option<f32>,
    /// The most tokens to generate. A beam that has not ended by then is dropped.
    pub max_tokens: usize,
}

impl Default for BeamSettings {
    fn default() -> Self {
        Self { width: 10, groups: 1, diversity: 1.0, length_penalty: 1.0, margin: None, max_tokens: 512 }
    }
}

impl BeamSettings {
    /// Refuses values that are out of range.
    pub fn check(&self) -> Result<()> {
        if !(1..=1000).contains(&self.width) || self.groups == 0 || !self.width.is_multiple_of(self.groups) {
            return Err(Error::Setting(
                "the beam must be from 1 to 1,000 wide, and a multiple of its number of groups",
            ));
        }
        if !(0.0..f32::INFINITY).contains(&self.diversity) || !self.length_penalty.is_finite() {
            return Err(Error::Setting("the length penalty must be a number, and the diversity penalty at least zero"));
        }
        Ok(())
    }
}

/// A finished sequence.
#[derive(Debug, Clone, PartialEq)]
pub struct Beam {
    /// The generated tokens, without the end token.
    pub tokens: Vec<u32>,
    /// The model's log-probability for them and the end token, whatever the constraint ruled out.
    pub log_prob: f32,
    /// What beams are ranked by. It includes the penalties for length and diversity.
    pub score: f32,
}

/// For each prompt, the likeliest continuations that its constraint allows, best first. Several groups may find the same one.
pub fn beam_search<C: Constraint>(
    model: &mut impl Model,
    prompts: &[(&[u32], &C)],
    settings: &BeamSettings,
) -> Result<Vec<Vec<Beam>>> {
    settings.check()?;
    let mut groups = Vec::new();
    for &(prompt, constraint) in prompts {
        let node = push_prompt(model, prompt)?;
        groups.extend((0..settings.groups).map(|_| {
            let start = Open { node, tokens: Vec::new(), totals: Totals::default(), state: constraint.start() };
            Group { constraint, settings, open: vec![start], finished: Vec::new() }
        }));
    }
    for length in 1..=settings.max_tokens {
        let nodes: Vec<Node> = groups.iter().flat_map(|group| &group.open).map(|open| open.node).collect();
        if nodes.is_empty() {
            break;
        }
        let log_probs = model.log_probs(&nodes)?;
        let mut rows = log_probs.chunks(log_probs.len() / nodes.len());
        for of_one_prompt in groups.chunks_mut(settings.groups) {
            let mut taken = Vec::new();
            for group in of_one_prompt {
                let steps = group.best_steps(&mut rows, &taken, model.end_tokens());
                taken.extend(group.take(steps, length, model));
            }
        }
    }
    let merge = |groups: &mut [Group<C>]| {
        let mut beams: Vec<Beam> = groups.iter_mut().flat_map(|group| std::mem::take(&mut group.finished)).collect();
        beams.sort_by(|a, b| b.score.total_cmp(&a.score));
        beams
    };
    Ok(groups.chunks_mut(settings.groups).map(merge).collect())
}

/// Sums over a sequence's tokens.
#[derive(Clone, Copy, Default)]
struct Totals {
    log_prob: f32,
    /// Less the penalties for diversity.
    merit: f32,
}

struct Open<S> {
    node: Node,
    tokens: Vec<u32>,
    totals: Totals,
    state: S,
}

/// A way for an open beam to go on.
struct Step<S> {
    beam: usize,
    token: u32,
    next: Next<S>,
    totals: Totals,
}

struct Group<'a, C: Constraint> {
    constraint: &'a C,
    settings: &'a BeamSettings,
    /// Both lists are best first.
    open: Vec<Open<C::State>>,
    finished: Vec<Beam>,
}

impl<C: Constraint> Group<'_, C> {
    fn width(&self) -> usize {
        self.settings.width / self.settings.groups
    }

    /// The best allowed steps, best first: enough that the group stays full even if every open beam ends.
    fn best_steps<'r>(
        &self,
        rows: &mut impl Iterator<Item = &'r [f32]>,
        taken: &[u32],
        end_tokens: &[u32],
    ) -> Vec<Step<C::State>> {
        let wanted = self.width() * (1 + end_tokens.len());
        let margin = self.settings.margin.unwrap_or(f32::INFINITY);
        let mut best = self.finished.iter().map(|beam| beam.log_prob).fold(f32::NEG_INFINITY, f32::max);
        let mut steps: Vec<Step<C::State>> = Vec::new();
        for (beam, (open, row)) in self.open.iter().zip(rows).enumerate() {
            for (token, gain) in likeliest_first(row) {
                let place_for = |merit| steps.partition_point(|step| step.totals.merit >= merit);
                let (log_prob, merit) = (open.totals.log_prob + gain, open.totals.merit + gain);
                if place_for(merit) >= wanted || log_prob < best - margin {
                    break;
                }
                let merit =
                    merit - self.settings.diversity * taken.iter().filter(|&&other| other == token).count() as f32;
                if let Some(next) = follow(self.constraint, &open.state, token, end_tokens) {
                    steps.insert(place_for(merit), Step { beam, token, next, totals: Totals { log_prob, merit } });
                    steps.truncate(wanted);
                    best = best.max(log_prob);
                }
            }
        }
        steps.retain(|step| step.totals.log_prob >= best - margin);
        steps
    }

    /// Moves on to sequences of `length` tokens, or closes the group if none of them could win.
    /// Returns the tokens that later groups are to shun.
    fn take(&mut self, steps: Vec<Step<C::State>>, length: usize, model: &mut impl Model) -> Vec<u32> {
        let (width, before) = (self.width(), std::mem::take(&mut self.open));
        if before.is_empty() {
            // As in transformers, where a closed group goes on with padding.
            return vec![model.padding_token(); width];
        }
        let score = |totals: Totals| totals.merit / (length as f32).powf(self.settings.length_penalty);
        let best_step = steps.first().map(|step| step.totals);
        let mut going_on = Vec::new();
        for (rank, Step { beam, token, next, totals }) in steps.into_iter().enumerate() {
            match next {
                Next::State(state) => going_on.push((&before[beam], token, state, totals)),
                Next::End if rank < width => self.finished.push(Beam {
                    tokens: before[beam].tokens.clone(),
                    log_prob: totals.log_prob,
                    score: score(totals),
                }),
                Next::End => {}
            }
        }
        going_on.truncate(width);
        self.finished.sort_by(|a, b| b.score.total_cmp(&a.score));
        self.finished.truncate(width);

        let taken = going_on.iter().map(|&(_, token, ..)| token).collect();
        // With groups, transformers takes its hope from the best step even if that ended.
        let hope = if self.settings.groups > 1 { best_step } else { going_on.first().map(|&(.., totals)| totals) };
        let to_beat = self.finished.get(width - 1).map_or(f32::NEG_INFINITY, |worst| worst.score);
        if hope.is_some_and(|hope| score(hope) > to_beat) {
            self.open.extend(going_on.into_iter().map(|(parent, token, state, totals)| Open {
                node: model.push(Some(parent.node), token),
                tokens: [&parent.tokens[..], &[token]].concat(),
                totals,
                state,
            }));
        }
        taken
    }
}
