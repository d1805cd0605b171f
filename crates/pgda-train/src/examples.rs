//! The examples of a run, as tokens, and which of them each step takes.

use pgda_model::{Batch, LanguageModel, Template};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::settings::TrainSettings;

/// Memory for attention grows with the square of an example's length.
const TOKENS_PER_EXAMPLE: usize = 2048;

/// A text for the model to read, and the one that it should write after it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Example {
    /// Read, but not learned.
    pub prompt: String,
    /// Learned, with an end token after it.
    pub target: String,
}

/// The examples of a run, by how they are used.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Course<T = Example> {
    /// Trained on in every epoch.
    pub repeated: Vec<T>,
    /// Trained on once, the `n`-th epoch taking the `n`-th of each run of as many as there are epochs. This suits variations that are made by rule, which should not be learned by heart.
    pub once: Vec<T>,
    /// Scored after an epoch; see [`Stopping`](crate::Stopping).
    pub held_out: Vec<T>,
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

/// The examples of one step.
pub(crate) struct Lot<'a> {
    pub examples: Vec<&'a Tokens>,
    /// Whether the held-out examples are scored after it.
    pub ends_trial: bool,
}

impl Course {
    pub(crate) fn tokenize(&self, model: &LanguageModel, template: &Template) -> Result<Course<Tokens>> {
        if self.repeated.is_empty() && self.once.is_empty() {
            return Err(Error::NoExamples);
        }
        let (tokenizer, limit) = (model.tokenizer(), model.context_length().min(TOKENS_PER_EXAMPLE));
        let tokenize = |example: &Example| {
            let fault = |cause| Err(Error::Example { prompt: example.prompt.chars().take(200).collect(), cause });
            let prompt = tokenizer.encode_in(template, &example.prompt)?;
            let tokens =
                Tokens { prompt, target: [&tokenizer.encode(&example.target)?, &tokenizer.end_tokens()[..1]].concat() };
            match tokens.len() {
                _ if tokens.prompt.is_empty() => fault("has an empty prompt".to_owned()),
                length if length > limit => fault(format!("has {length} tokens, and the limit is {limit}")),
                _ => Ok(tokens),
            }
        };
        let all = |examples: &[Example]| examples.iter().map(tokenize).collect::<Result<_>>();
        Ok(Course { repeated: all(&self.repeated)?, once: all(&self.once)?, held_out: all(&self.held_out)? })
    }
}

impl Course<Tokens> {
    fn epoch(&self, epoch: usize, settings: &TrainSettings) -> impl Iterator<Item = &Tokens> {
        let rejoined = if epoch < settings.epochs_held_out() { &[][..] } else { &self.held_out };
        self.repeated.iter().chain(rejoined).chain(self.once.iter().skip(epoch).step_by(settings.epochs))
    }

    pub(crate) fn steps(&self, settings: &TrainSettings) -> usize {
        (0..settings.epochs).map(|epoch| self.epoch(epoch, settings).count().div_ceil(settings.batch)).sum()
    }

    /// The examples of every step of the run, shuffled anew for each epoch.
    pub(crate) fn lots<'a>(&'a self, settings: &'a TrainSettings) -> impl Iterator<Item = Lot<'a>> {
        let mut rng = ChaCha8Rng::seed_from_u64(settings.seed);
        (0..settings.epochs).flat_map(move |epoch| {
            let mut order: Vec<&Tokens> = self.epoch(epoch, settings).collect();
            order.shuffle(&mut rng);
            let is_trial = !self.held_out.is_empty() && epoch < settings.epochs_held_out();
            let lots = order.chunks(settings.batch).zip((0..order.len().div_ceil(settings.batch)).rev());
            lots.map(|(lot, left)| Lot { examples: lot.to_vec(), ends_trial: is_trial && left == 0 })
                .collect::<Vec<_>>()
        })
    }

    pub(crate) fn longest(&self) -> usize {
        self.repeated.iter().chain(&self.once).chain(&self.held_out).map(Tokens::len).max().unwrap_or(0)
    }
}

/// Splits examples into passes of like size, in a multiple of `side_by_side`. Their losses add up to the mean over all target tokens.
pub(crate) fn passes(mut examples: Vec<&Tokens>, tokens_per_pass: usize, side_by_side: usize) -> Vec<Batch> {
    // Examples that begin alike land in one pass, which reads that beginning once.
    examples.sort();
    let weight = (examples.iter().map(|example| example.target.len()).sum::<usize>() as f32).recip();
    let own_tokens = |place: usize| {
        let before = place.checked_sub(1).map_or(&[][..], |before| &examples[before].prompt);
        let shared = before.iter().zip(&examples[place].prompt).take_while(|(a, b)| a == b).count();
        examples[place].len() - if place == 0 { common_beginning(&examples) } else { shared }
    };
    let total: usize = (0..examples.len()).map(own_tokens).sum();
    let mut passes = vec![Batch::default(); total.div_ceil(tokens_per_pass).next_multiple_of(side_by_side)];
    let mut before = 0;
    for (place, example) in examples.iter().enumerate() {
        let pass = (before + own_tokens(place) / 2) * passes.len() / total;
        passes[pass].push(&example.prompt, &example.target, weight);
        before += own_tokens(place);
    }
    passes.retain(|pass| pass.tokens() > 0);
    passes
}

/// The tokens that all of these sorted examples begin with. Every pass reads them.
fn common_beginning(examples: &[&Tokens]) -> usize {
    examples[0].prompt.iter().zip(&examples[examples.len() - 1].prompt).take_while(|(a, b)| a == b).count()
}
