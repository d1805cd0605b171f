//! A writer that runs in this process.

use pgda_decode::{Constraint, SampleSettings, sample};
use pgda_model::{LanguageModel, ModelFiles, Passes, Precision};

use crate::{Batch, Message, Progress, Reply, Request, Speaker, Writer, WriterError};

/// An instruct model on this machine's CPU. Nothing leaves the machine.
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
    fn write(&self, batch: &Batch, progress: Progress<'_>) -> Result<Vec<Reply>, WriterError> {
        let tokenizer = self.model.tokenizer();
        let mut prompts = Vec::new();
        for request in &batch.requests {
            let chat: Vec<_> = request.messages.iter().map(model_message).collect();
            prompts.push((tokenizer.encode_chat(&chat)?, Limits { request, spellings: tokenizer.spellings() }));
        }
        let prompts: Vec<_> = prompts.iter().map(|(tokens, limits)| (&tokens[..], limits)).collect();
        let settings = SampleSettings {
            temperature: batch.temperature,
            seed: batch.seed,
            max_tokens: batch.requests.iter().map(|request| request.max_tokens).max().unwrap_or(0),
            ..SampleSettings::default()
        };
        let completions = sample(&mut self.model.session(None)?, &prompts, &settings, progress)?;
        let replies = completions.iter().zip(&batch.requests).map(|(completion, request)| {
            let cut = completion.tokens.len() >= request.max_tokens;
            Ok(Reply { text: tokenizer.decode(&completion.tokens)?, cut })
        });
        replies.collect()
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
