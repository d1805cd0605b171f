//! The text that a model reads.

use std::collections::{HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::one_line;
use super::path::Lexeme;

/// An entity that a question may mean.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Candidate {
    /// Its IRI; without a graph, its bare name.
    pub iri: String,
    /// What the graph calls it.
    pub label: String,
    /// The spelled name of its class, if that is known.
    pub kind: Option<String>,
    /// Its spelled name in this question. See [`assign_names`](Self::assign_names).
    pub name: String,
}

impl Candidate {
    /// A candidate named by its label.
    pub fn new(iri: impl Into<String>, label: impl Into<String>, kind: Option<String>) -> Self {
        let label = label.into();
        Self { iri: iri.into(), name: label.clone(), label, kind }
    }

    /// Names one question's candidates: the label, or `label (Kind)` where candidates of different
    /// kinds share the label. Those with the same label and kind share a name, and so stay open.
    pub fn assign_names(candidates: &mut [Self]) {
        let mut kinds: HashMap<String, HashSet<Option<String>>> = HashMap::new();
        for candidate in &*candidates {
            kinds.entry(candidate.label.clone()).or_default().insert(candidate.kind.clone());
        }
        for candidate in candidates {
            candidate.name = match &candidate.kind {
                Some(kind) if kinds[&candidate.label].len() > 1 => {
                    format!("{} ({kind})", candidate.label)
                }
                _ => candidate.label.clone(),
            };
        }
    }

    /// The name as the path spelling writes it, then the kind unless the name holds it.
    fn entry(&self) -> String {
        let name = Lexeme::name(&self.name).text();
        one_line(&match &self.kind {
            Some(kind) if self.name == self.label => format!("{name} ({kind})"),
            _ => name,
        })
    }
}

/// How a question is put to the model. [`Spelling::target`](crate::Spelling::target) follows it.
///
/// ```
/// use pgda_sexpr::{Candidate, Prompt};
///
/// let texas = Candidate::new("http://example.org/tx", "texas", Some("State".into()));
/// assert_eq!(Prompt::Guided.render("how big is texas", &[texas]), "how big is texas\n texas (State) =>");
/// assert_eq!(Prompt::Guided.render("how many states", &[]), "how many states =>");
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Prompt {
    /// The question, a line of candidates if any adds something, and ` =>`.
    #[default]
    Guided,
    /// ChatKBQA's instruction and input. It shows no candidates.
    Paper,
}

impl Prompt {
    /// The whole prompt. An instruction is followed by a newline, as in ChatKBQA's training.
    pub fn render(self, question: &str, candidates: &[Candidate]) -> String {
        let input = self.input(question, candidates);
        match self.instruction() {
            Some(instruction) => format!("{instruction}\n{input}"),
            None => input,
        }
    }

    /// The part that every question shares: `instruction` in the alpaca layout.
    pub fn instruction(self) -> Option<&'static str> {
        (self == Self::Paper).then_some(
            "Generate a Logical Form query that retrieves the information corresponding to the given question. \n",
        )
    }

    /// The part that holds the question, which is put on one line: `input` in the alpaca layout.
    pub fn input(self, question: &str, candidates: &[Candidate]) -> String {
        let question = one_line(question);
        if self == Self::Paper {
            return format!("Question: {{ {question} }}");
        }
        let mut seen = HashSet::new();
        let mut entries: Vec<_> = candidates
            .iter()
            .map(|candidate| (candidate.entry(), candidate.kind.is_some()))
            .filter(|(entry, has_kind)| *has_kind || !has_words(&question, entry))
            .map(|(entry, _)| entry)
            .collect();
        entries.retain(|entry| seen.insert(entry.clone()));
        if entries.is_empty() { format!("{question} =>") } else { format!("{question}\n {} =>", entries.join("; ")) }
    }
}

/// Whether `words` stand in the text, and not merely inside a longer word.
fn has_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric) && !text[at + words.len()..].starts_with(char::is_alphanumeric)
    })
}
