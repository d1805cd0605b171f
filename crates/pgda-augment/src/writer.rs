//! The language model that words the questions.

use serde::{Deserialize, Serialize};

/// Told how many requests are done, and how many there are.
pub type Progress<'a> = &'a dyn Fn(usize, usize);

/// Why a writer gave no replies.
pub type WriterError = Box<dyn std::error::Error + Send + Sync>;

/// A language model that answers chats.
pub trait Writer {
    /// One reply for each request, in their order.
    fn write(&self, batch: &Batch, progress: Progress<'_>) -> Result<Vec<Reply>, WriterError>;
}

/// Requests that differ only in their last message, so a writer should pay for the rest once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Batch {
    /// The requests.
    pub requests: Vec<Request>,
    /// 0 takes the likeliest token at each step.
    pub temperature: f32,
    /// With a request's place in the batch, makes its reply repeatable.
    pub seed: u64,
}

/// A chat to continue.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reply {
    /// The text.
    pub text: String,
    /// Whether it stopped at `max_tokens`, so that its last line may be unfinished.
    pub cut: bool,
}

impl Reply {
    /// The questions in the reply: its finished lines after any reasoning, without list marks,
    /// quotes, fences or a line that introduces them.
    pub(crate) fn questions(&self) -> Vec<&str> {
        let answer = self.text.rsplit("</think>").next().unwrap_or_default();
        let mut lines: Vec<_> = answer.split('\n').collect();
        if answer.contains("<think>") {
            lines.clear();
        }
        lines.pop_if(|last| self.cut && !last.trim_end().ends_with('?'));
        let lines = lines.into_iter().map(without_list_mark);
        lines.filter(|line| !line.is_empty() && !line.ends_with(':') && !line.starts_with("```")).collect()
    }
}

fn without_list_mark(line: &str) -> &str {
    let line = line.trim();
    let unnumbered = line.trim_start_matches(|letter: char| letter.is_ascii_digit());
    let marks = [". ", ") ", "- ", "* "];
    let item = marks.iter().find_map(|mark| unnumbered.strip_prefix(mark));
    item.unwrap_or(line).trim_matches([' ', '"', '“', '”', '*'])
}

#[cfg(test)]
mod tests {
    use super::*;

    fn questions(text: &str, cut: bool) -> String {
        let text = text.to_owned();
        Reply { text, cut }.questions().join("|")
    }

    #[test]
    fn only_finished_questions_are_taken_from_a_reply() {
        assert_eq!(questions("Here are two:\n1. \"Who?\"\n\n- Why?\r\n", false), "Who?|Why?");
        assert_eq!(questions("Maybe \"Who?\" No.</think>Why?", false), "Why?");
        assert_eq!(questions("<think>Who?\nWhy?", true), "");
        assert_eq!(questions("Who?\nName the mayor of", true), "Who?");
    }
}
