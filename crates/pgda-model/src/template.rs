//! What a prompt is wrapped in before a model reads it.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};
use serde::{Deserialize, Serialize};

use crate::error::{Error, InFile, Result};
use crate::tokenizer::{Message, Speaker};

/// For a template's file, and for the text that it gives.
const MOST_BYTES: usize = 1 << 20;
/// A chat template takes some dozens of steps for each turn.
const MOST_STEPS: u64 = 1_000_000;

/// A frame around a prompt.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Template {
    /// The prompt alone.
    #[default]
    None,
    /// The prompt is a user's turn in the model's own chat template.
    Chat,
    /// A Jinja template. It gets what a chat template gets, and the user's turn also as `prompt`.
    Jinja(String),
}

impl Template {
    /// Reads a Jinja template. One that fails, or that leaves out the prompt, is an error.
    pub fn from_file(path: &Path) -> Result<Self> {
        const PROBE: &str = "A question of ours?";
        let source = read(path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let turn = Message { speaker: Speaker::User, text: PROBE.to_owned() };
        if !render(&source, &[turn], "", "").in_file(path)?.contains(PROBE) {
            return Err(Error::file(path, "the template leaves out the prompt: write {{ prompt }} where it belongs"));
        }
        Ok(Self::Jinja(source))
    }
}

pub(crate) fn read(path: &Path) -> Result<String> {
    let (file, mut bytes) = (File::open(path).in_file(path)?, Vec::new());
    if file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).in_file(path)? > MOST_BYTES {
        return Err(Error::file(path, "the template is larger than 1 MiB"));
    }
    String::from_utf8(bytes).in_file(path)
}

/// Renders a chat as transformers does, up to where the model's reply begins.
pub(crate) fn render(source: &str, messages: &[Message], bos_token: &str, eos_token: &str) -> Result<String, String> {
    let mut text = Capped(Vec::new());
    render_into(&mut text, source, messages, bos_token, eos_token).map_err(|error| match error.kind() {
        ErrorKind::OutOfFuel => format!("it passes the limit of 1,000,000 steps in line {}", error.line().unwrap_or(1)),
        ErrorKind::WriteFailure => "it gives more than 1 MiB of text".to_owned(),
        _ => error.to_string(),
    })?;
    String::from_utf8(text.0).map_err(|error| error.to_string())
}

fn render_into(
    text: &mut Capped,
    source: &str,
    messages: &[Message],
    bos_token: &str,
    eos_token: &str,
) -> Result<(), minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_fuel(Some(MOST_STEPS));
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| {
        Err::<String, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    let turn = |message: &Message| context!(role => ["system", "user", "assistant"][message.speaker as usize], content => message.text.as_str());
    let values = context!(
        messages => messages.iter().map(turn).collect::<Vec<Value>>(),
        prompt => messages.last().map(|message| message.text.as_str()),
        add_generation_prompt => true,
        enable_thinking => false,
        bos_token,
        eos_token,
    );
    environment.template_from_str(source)?.render_captured_to(values, text).map(drop)
}

/// Takes no more than [`MOST_BYTES`].
struct Capped(Vec<u8>);

impl Write for Capped {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(MOST_BYTES - self.0.len())])
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
