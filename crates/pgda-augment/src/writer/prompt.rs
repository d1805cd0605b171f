//! Prompt templates: a chat written as a text file.

use std::path::Path;

use crate::file::read_at_most;
use crate::{Error, Message, Request, Speaker};

/// Every request holds a copy of the prompt.
const MOST_KIBIBYTES: u64 = 64;

/// A chat whose turns start at lines that read `[system]`, `[user]` or `[assistant]`. The last turn
/// is the user's and holds `{input}`; `{count}` anywhere is the number of questions wanted.
pub(crate) struct Prompt(Vec<Message>);

impl Prompt {
    /// The user's file, or else the built-in text.
    pub(crate) fn load(file: Option<&Path>, built_in: &str) -> Result<Self, Error> {
        let text = file.map_or(Ok(built_in.to_owned()), |path| read_at_most(MOST_KIBIBYTES, path));
        let prompt = text.map_err(|cause| cause.to_string()).and_then(|text| Self::parse(&text));
        prompt.map_err(|cause| Error::Prompt { path: file.unwrap_or(Path::new("built-in")).to_owned(), cause })
    }

    fn parse(text: &str) -> Result<Self, String> {
        let mut turns: Vec<Message> = Vec::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let role = match (line.trim().to_lowercase().as_str(), turns.last_mut()) {
                ("[system]", _) => Speaker::System,
                ("[user]", _) => Speaker::User,
                ("[assistant]", _) => Speaker::Assistant,
                (_, Some(turn)) => {
                    turn.content.extend([line, "\n"]);
                    continue;
                }
                ("", None) => continue,
                (_, None) => return Err(format!("line {} is not [system] or [user]", index + 1)),
            };
            let content = String::new();
            turns.push(Message { role, content });
        }
        match turns.last() {
            Some(last) if last.role == Speaker::User && last.content.contains("{input}") => Ok(Self(turns)),
            _ => Err("the last turn must be [user] and hold {input}".to_owned()),
        }
    }

    /// The request for `count` lines of at most `tokens` each. Its seed follows from the input and `draw`, so
    /// that it is the same in any run that needs it.
    pub(crate) fn request(&self, input: &str, count: usize, tokens: usize, draw: (u64, usize)) -> Request {
        // The input goes in last, so that braces in it stay text.
        let fill = |text: &str| text.replace("{count}", &count.to_string()).replace("{input}", input);
        let message = |turn: &Message| Message { role: turn.role, content: fill(turn.content.trim()) };
        let [a, b, c, d, ..] = *blake3::hash(format!("{draw:?}{input}").as_bytes()).as_bytes();
        Request {
            messages: self.0.iter().map(message).collect(),
            max_tokens: count * tokens,
            max_lines: count,
            avoid_openings: Vec::new(),
            // Some servers take a seed as a signed number.
            seed: u32::from_le_bytes([a, b, c, d]) >> 1,
        }
    }
}
