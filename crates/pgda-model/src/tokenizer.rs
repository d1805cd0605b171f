//! Text to tokens and back, and chat templates.

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::error::{Error, InFile, Result};
use crate::files::{CHAT_TEMPLATE, ModelFiles, TOKENIZER, TOKENIZER_CONFIG};
use crate::template::{self, Template, render};

/// Marks a place that no token may span. Unicode keeps this code point for a program's own use.
const BREAK: char = '\u{FDD0}';

/// Who says a [`Message`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Speaker {
    /// The standing instructions.
    System,
    /// The one who asks.
    User,
    /// The model.
    Assistant,
}

/// One turn of a chat.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Message {
    /// Who says it.
    pub speaker: Speaker,
    /// What is said.
    pub text: String,
}

/// A model's tokenizer. Text stays text: a special token's spelling within it is never read as that token.
pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    path: PathBuf,
    special: Vec<String>,
    start_tokens: Vec<u32>,
    end_tokens: Vec<u32>,
    settings: serde_json::Value,
    chat_template: Option<String>,
    spellings: OnceLock<Vec<Vec<u8>>>,
}

/// Reads `tokenizer.json`, without the padding and truncation that some have saved in it.
pub(crate) fn read(files: &ModelFiles) -> Result<tokenizers::Tokenizer> {
    let path = files.path(TOKENIZER);
    let mut tokenizer = tokenizers::Tokenizer::from_file(&path).in_file(&path)?;
    tokenizer.with_padding(None).with_truncation(None).in_file(&path)?;
    Ok(tokenizer)
}

/// A special token in `tokenizer_config.json` is a string, or an object that holds one.
fn token_text<'a>(settings: &'a serde_json::Value, name: &str) -> Option<&'a str> {
    settings[name].as_str().or(settings[name]["content"].as_str())
}

impl Tokenizer {
    pub(crate) fn load(files: &ModelFiles, mut end_tokens: Vec<u32>) -> Result<Self> {
        let (inner, path) = (read(files)?, files.path(TOKENIZER));
        let settings: serde_json::Value = files.optional_json(TOKENIZER_CONFIG)?.unwrap_or_default();
        if let Some(own) = token_text(&settings, "eos_token").and_then(|text| inner.token_to_id(text)) {
            end_tokens.retain(|&token| token != own);
            end_tokens.insert(0, own);
        }
        if end_tokens.is_empty() {
            return Err(Error::file(files.folder(), "the model names no token that ends a text"));
        }
        let template = files.path(CHAT_TEMPLATE);
        let template = template.exists().then(|| template::read(&template)).transpose()?;
        let framed = inner.encode("a", true).in_file(&path)?;
        let start = framed.get_special_tokens_mask().iter().take_while(|&&is_special| is_special == 1).count();
        Ok(Self {
            special: inner
                .get_added_tokens_decoder()
                .into_values()
                .filter(|token| token.special)
                .map(|token| token.content)
                .collect(),
            start_tokens: framed.get_ids()[..start].to_vec(),
            chat_template: template.or_else(|| settings["chat_template"].as_str().map(str::to_owned)),
            spellings: OnceLock::new(),
            end_tokens,
            settings,
            inner,
            path,
        })
    }

    /// The tokens that end a text. The first is the one to train on.
    pub fn end_tokens(&self) -> &[u32] {
        &self.end_tokens
    }

    /// The tokens of `text` where it goes on from other text.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        // SentencePiece puts a space before a text that stands alone, but not before one that follows a line.
        let (text, line) = (self.break_special_tokens(text), self.encode_pieces("a\n")?);
        match self.encode_pieces(&format!("a\n{text}"))?.strip_prefix(&line[..]) {
            Some(tokens) => Ok(tokens.to_vec()),
            None => self.encode_pieces(&text),
        }
    }

    /// The tokens of `text` as the start of a sequence, after the start token if the model has one.
    pub fn encode_prompt(&self, text: &str) -> Result<Vec<u32>> {
        Ok([self.start_tokens.clone(), self.encode_pieces(&self.break_special_tokens(text))?].concat())
    }

    /// The tokens of `prompt` in a template. The start token comes first, whether or not a file's template writes it.
    pub fn encode_in(&self, template: &Template, prompt: &str) -> Result<Vec<u32>> {
        let turn = [Message { speaker: Speaker::User, text: prompt.to_owned() }];
        match template {
            Template::None => self.encode_prompt(prompt),
            Template::Chat => self.encode_chat(&turn),
            Template::Jinja(source) => {
                let text = self
                    .render(source, &turn)
                    .map_err(|cause| Error::Invalid(format!("the template failed: {cause}")))?;
                let tokens = self.encode_pieces(&text)?;
                Ok([&self.start_tokens, tokens.strip_prefix(&self.start_tokens[..]).unwrap_or(&tokens)].concat())
            }
        }
    }

    /// The tokens of a chat in the model's template, up to where the model's reply begins.
    pub fn encode_chat(&self, messages: &[Message]) -> Result<Vec<u32>> {
        let fault = |cause: &str| Error::file(&self.path.with_file_name(TOKENIZER_CONFIG), cause);
        let source = self
            .chat_template
            .as_ref()
            .ok_or_else(|| fault("the model has no chat template: use an instruct model"))?;
        self.encode_pieces(
            &self.render(source, messages).map_err(|cause| fault(&format!("the chat template failed: {cause}")))?,
        )
    }

    fn render(&self, source: &str, messages: &[Message]) -> Result<String, String> {
        let as_text = |message: &Message| Message { text: self.break_special_tokens(&message.text), ..*message };
        let token = |name| token_text(&self.settings, name).unwrap_or_default();
        render(source, &messages.iter().map(as_text).collect::<Vec<_>>(), token("bos_token"), token("eos_token"))
    }

    /// The text of `tokens`, without special tokens.
    pub fn decode(&self, tokens: &[u32]) -> Result<String> {
        self.inner.decode(tokens, true).in_file(&self.path)
    }

    /// The bytes that each token adds to a text, by token. Special tokens add none.
    pub fn spellings(&self) -> &[Vec<u8>] {
        self.spellings.get_or_init(|| {
            let is_byte_level = matches!(self.inner.get_decoder(), Some(tokenizers::DecoderWrapper::ByteLevel(_)));
            let added = self.inner.get_added_tokens_decoder();
            let spell = |token| match (added.get(&token), self.inner.id_to_token(token)) {
                (Some(added), _) if !added.special => added.content.clone().into_bytes(),
                (None, Some(piece)) if is_byte_level => piece.chars().map(byte_of).collect(),
                (None, Some(piece)) => sentencepiece_bytes(&piece),
                _ => Vec::new(),
            };
            (0..self.inner.get_vocab_size(true) as u32).map(spell).collect()
        })
    }

    fn break_special_tokens(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for special in &self.special {
            if text.contains(special) {
                let (first, rest) = special.split_at(special.ceil_char_boundary(1));
                text = text.replace(special, &format!("{first}{BREAK}{rest}"));
            }
        }
        text
    }

    fn encode_pieces(&self, text: &str) -> Result<Vec<u32>> {
        let mut tokens = Vec::new();
        for piece in text.split(BREAK) {
            tokens.extend(self.inner.encode_fast(piece, false).in_file(&self.path)?.get_ids());
        }
        Ok(tokens)
    }
}

/// Byte-level vocabularies spell the 68 bytes that do not print as the characters from U+0100 on.
fn byte_of(spelling: char) -> u8 {
    match u32::from(spelling) {
        code @ 0x100..=0x120 => (code - 0x100) as u8,
        code @ 0x121..=0x142 => (code - 0x121 + 0x7F) as u8,
        0x143 => 0xAD,
        code => code as u8,
    }
}

/// SentencePiece spells a space as `▁`, and a lone byte as `<0x0A>`.
fn sentencepiece_bytes(piece: &str) -> Vec<u8> {
    let byte = piece.strip_prefix("<0x").and_then(|rest| u8::from_str_radix(rest.strip_suffix('>')?, 16).ok());
    byte.map_or_else(|| piece.replace('▁', " ").into_bytes(), |byte| vec![byte])
}
