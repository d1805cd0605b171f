//! Seeded sampling for many prompts, with the beginning that they share read once.

use std::cmp::Reverse;

use pgda_model::Node;
use rand::distr::weighted::WeightedIndex;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::constraint::{Constraint, Next, follow};
use crate::error::{Error, Result};
use crate::model::{Model, push_prompt};
use crate::ranking::likeliest_first;

/// Enough sequences at a time to keep the arithmetic busy, and few enough that their cache stays small.
const MOST_RUNNING: usize = 48;

/// How to draw tokens.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SampleSettings {
    /// Zero always takes the likeliest token; one draws as the model says.
    pub temperature: f32,
    /// Only this many of the likeliest allowed tokens can be drawn.
    pub top_k: usize,
    /// The most tokens to generate for a prompt.
    pub max_tokens: usize,
}

impl Default for SampleSettings {
    fn default() -> Self {
        Self { temperature: 0.7, top_k: 20, max_tokens: 64 }
    }
}

/// A text to go on with.
pub struct Opening<'a, C> {
    /// Its tokens.
    pub tokens: &'a [u32],
    /// What may follow it.
    pub constraint: &'a C,
    /// Decides its draws, whatever else is sampled with it.
    pub seed: u64,
}

/// What was generated for one prompt.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Completion {
    /// The generated tokens, without the end token.
    pub tokens: Vec<u32>,
    /// The model's log-probability for them and for the end token, if any.
    pub log_prob: f32,
    /// Whether the model ended the text. If not, it was cut at the limit or the constraint allowed nothing more.
    pub is_whole: bool,
}

struct Running<'a, C: Constraint> {
    index: usize,
    completion: Completion,
    node: Node,
    constraint: &'a C,
    state: C::State,
    rng: ChaCha8Rng,
}

/// A continuation for each prompt that its constraint allows. `finished` gets each as soon as it ends, with its prompt's place.
pub fn sample<C: Constraint>(
    model: &mut impl Model,
    prompts: &[Opening<C>],
    settings: &SampleSettings,
    finished: &mut dyn FnMut(usize, Completion),
) -> Result<()> {
    if settings.top_k == 0 || !(0.0..f32::INFINITY).contains(&settings.temperature) {
        return Err(Error::Setting("sampling needs a top k of at least one, and a temperature of at least zero"));
    }
    // In order, prompts that begin alike are read together.
    let mut waiting: Vec<_> = prompts.iter().enumerate().collect();
    waiting.sort_by_key(|(_, prompt)| Reverse(prompt.tokens));
    let mut running: Vec<Running<C>> = Vec::new();
    while !(running.is_empty() && waiting.is_empty()) {
        if running.len() <= MOST_RUNNING / 2 && !waiting.is_empty() {
            let next = waiting.len().saturating_sub(MOST_RUNNING - running.len());
            for (index, &Opening { tokens, constraint, seed }) in waiting.drain(next..) {
                let (node, state) = (push_prompt(model, tokens)?, constraint.start());
                let rng = ChaCha8Rng::seed_from_u64(seed);
                running.push(Running { index, completion: Completion::default(), node, constraint, state, rng });
            }
            let mut nodes = nodes_of(&running);
            model.keep(&mut nodes)?;
            running.iter_mut().zip(nodes).for_each(|(sequence, node)| sequence.node = node);
        }
        let log_probs = model.log_probs(&nodes_of(&running))?;
        let mut rows = log_probs.chunks(log_probs.len() / running.len());
        running.retain_mut(|sequence| {
            let goes_on = rows.next().is_some_and(|row| sequence.go_on(row, model, settings));
            if !goes_on {
                finished(sequence.index, std::mem::take(&mut sequence.completion));
            }
            goes_on
        });
    }
    Ok(())
}

fn nodes_of<C: Constraint>(running: &[Running<C>]) -> Vec<Node> {
    running.iter().map(|sequence| sequence.node).collect()
}

impl<C: Constraint> Running<'_, C> {
    /// Draws the next token, and says whether more will follow.
    fn go_on(&mut self, log_probs: &[f32], model: &mut impl Model, settings: &SampleSettings) -> bool {
        let (drawn, completion) = (self.draw(log_probs, model.end_tokens(), settings), &mut self.completion);
        match drawn {
            Some((token, Next::State(state))) if completion.tokens.len() < settings.max_tokens => {
                completion.log_prob += log_probs[token as usize];
                completion.tokens.push(token);
                (self.node, self.state) = (model.push(Some(self.node), token), state);
                true
            }
            Some((token, Next::End)) => {
                completion.log_prob += log_probs[token as usize];
                completion.is_whole = true;
                false
            }
            _ => false,
        }
    }

    /// An allowed token, and where it leads.
    fn draw(
        &mut self,
        log_probs: &[f32],
        end_tokens: &[u32],
        settings: &SampleSettings,
    ) -> Option<(u32, Next<C::State>)> {
        /// Tokens this far below the likeliest allowed one are as good as never drawn.
        const NEGLIGIBLE: f32 = -10.0;
        let (mut options, mut weights, mut likeliest) = (Vec::new(), Vec::new(), None);
        for (token, log_prob) in likeliest_first(log_probs) {
            let relative = likeliest.map_or(0.0, |likeliest| (log_prob - likeliest) / settings.temperature);
            if options.len() == settings.top_k || !(NEGLIGIBLE..).contains(&relative) {
                break;
            }
            if let Some(next) = follow(self.constraint, &self.state, token, end_tokens) {
                likeliest.get_or_insert(log_prob);
                options.push((token, next));
                weights.push(f32::exp(relative));
            }
        }
        Some(options.swap_remove(self.rng.sample(WeightedIndex::new(weights).ok()?)))
    }
}
