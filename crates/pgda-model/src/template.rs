//! What a prompt is wrapped in before a model reads it.

use std::fs;
use std::path::Path;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, ErrorKind, Value, context};
use serde::{Deserialize, Serialize};

use crate::error::{Error, InFile, Result};
use crate::tokenizer::{Message, Speaker};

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
        let source = fs::read_to_string(path).in_file(path)?.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        let turn = Message { speaker: Speaker::User, text: PROBE.to_owned() };
        if !render(&source, &[turn], "", "").in_file(path)?.contains(PROBE) {
            return Err(Error::file(path, "the template leaves out the prompt: write {{ prompt }} where it belongs"));
        }
        Ok(Self::Jinja(source))
    }
}

/// Renders a chat as transformers does, up to where the model's reply begins.
pub(crate) fn render(
    source: &str,
    messages: &[Message],
    bos_token: &str,
    eos_token: &str,
) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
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
    environment.render_str(source, values)
}
