//! The language model that words the questions.

mod cache;
#[cfg(feature = "embedded")]
mod embedded;
mod prompt;
#[cfg(feature = "server")]
mod server;

use serde::{Deserialize, Serialize};

pub use self::cache::CachedWriter;
#[cfg(feature = "embedded")]
pub use self::embedded::EmbeddedWriter;
pub(crate) use self::prompt::Prompt;
#[cfg(feature = "server")]
pub use self::server::ServerWriter;
use crate::{Error, Inputs};

/// Told how many requests are done, and how many there are.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

/// Takes a reply, with the place of its request.
pub type Deliver<'a> = &'a mut dyn FnMut(usize, Reply);

/// Why a writer stopped.
pub type WriterError = Box<dyn std::error::Error + Send + Sync>;

/// A language model that answers chats.
pub trait Writer {
    /// Delivers one reply for each request, in any order, each as soon as it is whole.
    /// The requests differ only in their last message, so a writer should pay for the rest once.
    fn write(&self, requests: &[Request], temperature: f32, deliver: Deliver<'_>) -> Result<(), WriterError>;
}

impl Inputs<'_> {
    /// The writer's replies, in the order of the requests.
    pub(crate) fn replies(&self, requests: &[Request], temperature: f32) -> Result<Vec<Reply>, Error> {
        let (mut replies, mut done) = (vec![None; requests.len()], 0);
        let mut deliver = |place: usize, reply| {
            done += usize::from(replies.get_mut(place).is_some_and(|slot| slot.replace(reply).is_none()));
            (self.progress)(done, requests.len());
        };
        if !requests.is_empty() {
            self.writer.write(requests, temperature, &mut deliver).map_err(Error::Writer)?;
        }
        let short = || Error::Writer(format!("it gave {done} replies to {} requests", requests.len()).into());
        replies.into_iter().collect::<Option<_>>().ok_or_else(short)
    }
}

/// A chat to continue.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Request {
    /// The instruction, the worked examples, and last the job itself.
    pub messages: Vec<Message>,
    /// The longest reply wanted, in tokens.
    pub max_tokens: usize,
    /// The most lines wanted. Further ones are not read.
    pub max_lines: usize,
    /// Words that the reply should not start with, in any letter case, because small models that
    /// start like their input go on to copy it. A writer that cannot steer may ignore this.
    pub avoid_openings: Vec<String>,
    /// Makes the reply repeatable.
    pub seed: u32,
}

/// One turn of a chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    /// Who speaks.
    pub role: Speaker,
    /// What is said.
    pub content: String,
}

/// Who speaks in a [`Message`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Speaker {
    /// The instruction.
    System,
    /// A job.
    User,
    /// The writer.
    Assistant,
}

/// What a writer wrote.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// The text.
    pub text: String,
    /// Whether it stopped at `max_tokens`, so that its last line may be unfinished.
    pub cut: bool,
    /// The tokens that were read and written for it. One that came from a cache has none.
    #[serde(skip)]
    pub tokens: u64,
}

impl Reply {
    /// Its finished lines after any reasoning, without list marks, quotes, fences or a line that introduces them.
    pub(crate) fn lines(&self) -> Vec<&str> {
        let answer = self.text.rsplit("</think>").next().unwrap_or_default();
        let mut lines: Vec<_> = answer.split('\n').collect();
        if answer.contains("<think>") {
            lines.clear();
        }
        if let Some(last) = lines.last_mut().filter(|last| self.cut && !last.trim_end().ends_with('?')) {
            *last = "";
        }
        let lines = lines.into_iter().map(without_list_mark);
        lines
            .filter(|line| {
                !line.is_empty() && !line.ends_with(':') && !line.starts_with("```") && !matches!(*line, "[" | "]")
            })
            .collect()
    }
}

fn without_list_mark(line: &str) -> &str {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks = [". ", ") ", "- ", "* ", "• "];
    let item = marks.iter().find_map(|mark| unnumbered.strip_prefix(mark));
    item.unwrap_or(line).trim_matches([' ', '"', '“', '”', '*', ','])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn questions(text: &str, cut: bool) -> String {
        let text = text.to_owned();
        Reply { text, cut, tokens: 0 }.lines().join("|")
    }

    #[test]
    fn only_finished_questions_are_taken_from_a_reply() {
        assert_eq!(questions("Here are two:\n1. \"Who?\"\n\n- Why?\r\n", false), "Who?|Why?");
        assert_eq!(questions("Maybe \"Who?\" No.</think>Why?", false), "Why?");
        assert_eq!(questions("```json\n[\n  \"Who?\",\n  \"Why?\"\n]\n```", false), "Who?|Why?");
        assert_eq!(questions("<think>Who?\nWhy?", true), "");
        assert_eq!(questions("Who?\nName the mayor of", true), "Who?");
    }
}
