//! A writer that runs in this process.

use pgda_decode::{Constraint, Opening, SampleSettings, sample};
use pgda_model::{LanguageModel, ModelFiles, Passes, Precision};

use crate::{Deliver, Message, Reply, Request, Speaker, Writer, WriterError};

/// An instruct model in this process. Nothing leaves the machine.
pub struct EmbeddedWriter {
    model: LanguageModel,
}

impl EmbeddedWriter {
    /// The smallest SmolLM2 that words most questions faithfully.
    pub const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-1.7B-Instruct";

    /// A writer from a loaded model, which must have a chat template.
    pub fn new(model: LanguageModel) -> Self {
        Self { model }
    }

    /// Loads a model with 8-bit weights.
    pub fn load(files: &ModelFiles) -> Result<Self, pgda_model::Error> {
        LanguageModel::load(files, Precision::Int8, Passes::Forward).map(Self::new)
    }
}

impl Writer for EmbeddedWriter {
    fn write(&self, requests: &[Request], temperature: f32, deliver: Deliver<'_>) -> Result<(), WriterError> {
        let tokenizer = self.model.tokenizer();
        let mut prompts = Vec::new();
        for request in requests {
            let chat: Vec<_> = request.messages.iter().map(model_message).collect();
            prompts.push((tokenizer.encode_chat(&chat)?, Limits { request, spellings: tokenizer.spellings() }));
        }
        let openings = prompts.iter().map(|(tokens, limits)| Opening {
            tokens,
            constraint: limits,
            seed: limits.request.seed.into(),
        });
        let max_tokens = requests.iter().map(|request| request.max_tokens).max().unwrap_or(0);
        let settings = SampleSettings { temperature, max_tokens, ..SampleSettings::default() };
        let mut outcome = Ok(());
        sample(&mut self.model.session(None)?, &openings.collect::<Vec<_>>(), &settings, &mut |place, completion| {
            let (read, written) = (prompts[place].0.len(), completion.tokens.len());
            match tokenizer.decode(&completion.tokens) {
                Ok(text) => deliver(
                    place,
                    Reply { text, cut: written >= requests[place].max_tokens, tokens: (read + written) as u64 },
                ),
                Err(error) => outcome = Err(error),
            }
        })?;
        Ok(outcome?)
    }
}

fn model_message(message: &Message) -> pgda_model::Message {
    let speaker = match message.role {
        Speaker::System => pgda_model::Speaker::System,
        Speaker::User => pgda_model::Speaker::User,
        Speaker::Assistant => pgda_model::Speaker::Assistant,
    };
    pgda_model::Message { speaker, text: message.content.clone() }
}

/// Holds a reply to its request's length and opening.
struct Limits<'a> {
    request: &'a Request,
    spellings: &'a [Vec<u8>],
}

/// The reply so far.
#[derive(Default)]
struct Written {
    text: Vec<u8>,
    tokens: usize,
}

impl Constraint for Limits<'_> {
    type State = Written;

    fn start(&self) -> Written {
        Written::default()
    }

    fn advance(&self, written: &Written, token: u32) -> Option<Written> {
        let lines = written.text.iter().filter(|&&byte| byte == b'\n').count();
        if written.tokens >= self.request.max_tokens || lines >= self.request.max_lines {
            return None;
        }
        let text = [&written.text[..], self.spellings.get(token as usize)?].concat();
        let opens_with = |opening: &String| {
            let start = text.trim_ascii_start().get(..opening.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(opening.as_bytes()))
        };
        (!self.request.avoid_openings.iter().any(opens_with)).then_some(Written { text, tokens: written.tokens + 1 })
    }

    fn may_end(&self, _: &Written) -> bool {
        true
    }
}
