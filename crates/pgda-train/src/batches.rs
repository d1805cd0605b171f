//! From examples to the passes of each step.

use pgda_model::{Batch, LanguageModel};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::error::{Error, Result};
use crate::settings::TrainSettings;

/// About the most tokens in one pass. It bounds memory whatever the batch size is.
const TOKENS_PER_PASS: usize = 320;
/// Memory for attention grows with the square of an example's length.
const TOKENS_PER_EXAMPLE: usize = 2048;

/// A text for the model to read, and the one that it should write after it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Example {
    /// Read, but not learned.
    pub prompt: String,
    /// Learned, with an end token after it.
    pub target: String,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Tokens {
    prompt: Vec<u32>,
    target: Vec<u32>,
}

impl Tokens {
    fn len(&self) -> usize {
        self.prompt.len() + self.target.len()
    }
}

pub(crate) fn tokenize(model: &LanguageModel, examples: &[Example]) -> Result<Vec<Tokens>> {
    if examples.is_empty() {
        return Err(Error::NoExamples);
    }
    let (tokenizer, limit) = (model.tokenizer(), model.context_length().min(TOKENS_PER_EXAMPLE));
    let tokenize = |(example, number): (&Example, usize)| {
        let mut tokens =
            Tokens { prompt: tokenizer.encode_prompt(&example.prompt)?, target: tokenizer.encode(&example.target)? };
        tokens.target.push(tokenizer.end_tokens()[0]);
        match tokens.len() {
            _ if tokens.prompt.is_empty() => Err(Error::Example { number, cause: "has an empty prompt".to_owned() }),
            length if length > limit => {
                Err(Error::Example { number, cause: format!("has {length} tokens, and the limit is {limit}") })
            }
            _ => Ok(tokens),
        }
    };
    examples.iter().zip(1..).map(tokenize).collect()
}

/// The examples of every step of the run, shuffled anew for each epoch.
pub(crate) fn steps<'a>(examples: &'a [Tokens], settings: &'a TrainSettings) -> impl Iterator<Item = Vec<&'a Tokens>> {
    let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
    (0..settings.epochs).flat_map(move |_| {
        let mut order: Vec<&Tokens> = examples.iter().collect();
        order.shuffle(&mut rng);
        order.chunks(settings.batch).map(<[_]>::to_vec).collect::<Vec<_>>()
    })
}

/// Splits a step into an even number of passes of like size, to be run side by side. Their losses add
/// up to the mean over the step's target tokens.
pub(crate) fn passes(mut examples: Vec<&Tokens>) -> Vec<Batch> {
    // Examples that begin alike land in one pass, which reads that beginning once.
    examples.sort();
    let weight = (examples.iter().map(|example| example.target.len()).sum::<usize>() as f32).recip();
    let total: usize = examples.iter().map(|example| example.len()).sum();
    let mut passes = vec![Batch::default(); total.div_ceil(TOKENS_PER_PASS).next_multiple_of(2)];
    let mut before = 0;
    for example in examples {
        let pass = (before + example.len() / 2) * passes.len() / total;
        passes[pass].push(&example.prompt, &example.target, weight);
        before += example.len();
    }
    passes.retain(|pass| pass.tokens() > 0);
    passes
}
