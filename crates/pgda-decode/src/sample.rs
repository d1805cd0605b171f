//! Seeded sampling for many prompts, with the beginning that they share read once.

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
const SEQUENCES_PER_WAVE: usize = 48;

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
    /// With a prompt's place in the list, decides its draws.
    pub seed: u64,
}

impl Default for SampleSettings {
    fn default() -> Self {
        Self { temperature: 0.7, top_k: 20, max_tokens: 64, seed: 0 }
    }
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
    node: Node,
    constraint: &'a C,
    state: C::State,
    rng: ChaCha8Rng,
}

/// A continuation for each prompt that its constraint allows. `model` starts afresh. Put prompts that
/// begin alike next to each other. `progress` hears how many prompts are done, and of how many.
pub fn sample<C: Constraint>(
    model: &mut impl Model,
    prompts: &[(&[u32], &C)],
    settings: &SampleSettings,
    progress: &dyn Fn(usize, usize),
) -> Result<Vec<Completion>> {
    if settings.top_k == 0 || !(0.0..f32::INFINITY).contains(&settings.temperature) {
        return Err(Error::Setting("sampling needs a top k of at least one, and a temperature of at least zero"));
    }
    let mut completions = vec![Completion::default(); prompts.len()];
    // A wave's first prompt takes the first nodes, so its beginning can stay for the next wave.
    let mut kept: &[u32] = &[];
    let wave_size = prompts.len().div_ceil(prompts.len().div_ceil(SEQUENCES_PER_WAVE).max(1)).max(1);
    for (wave, first) in prompts.chunks(wave_size).zip((0..).step_by(wave_size)) {
        model.truncate(kept.iter().zip(wave[0].0).take_while(|(a, b)| a == b).count());
        kept = wave[0].0;
        let mut running = Vec::new();
        for (index, &(prompt, constraint)) in (first..).zip(wave) {
            let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
            rng.set_stream(index as u64);
            running.push(Running {
                index,
                node: push_prompt(model, prompt)?,
                constraint,
                state: constraint.start(),
                rng,
            });
        }
        while !running.is_empty() {
            let nodes: Vec<Node> = running.iter().map(|sequence| sequence.node).collect();
            let log_probs = model.log_probs(&nodes)?;
            let mut rows = log_probs.chunks(log_probs.len() / nodes.len());
            running.retain_mut(|sequence| {
                rows.next().is_some_and(|row| sequence.go_on(row, &mut completions[sequence.index], model, settings))
            });
            progress(first + wave.len() - running.len(), prompts.len());
        }
    }
    Ok(completions)
}

impl<C: Constraint> Running<'_, C> {
    /// Draws the next token into `completion`, and says whether more will follow.
    fn go_on(
        &mut self,
        log_probs: &[f32],
        completion: &mut Completion,
        model: &mut impl Model,
        settings: &SampleSettings,
    ) -> bool {
        match self.draw(log_probs, model.end_tokens(), settings) {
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
