//! The tuned model, which turns prompts into forms.

use std::path::Path;

use itertools::Itertools;
use pgda_decode::{Constraint, beam_search};
use pgda_model::{Adapter, Backend, Device, LanguageModel, Passes};
use pgda_refine::{Linker, Links};
use pgda_sexpr::{Candidate, Prompt};

use crate::error::Result;
use crate::folder::Manifest;
use crate::settings::AskSettings;

/// Questions that are decoded together: enough to keep the arithmetic busy, and few enough that their logits stay small.
pub(crate) const QUESTIONS_PER_BATCH: usize = 16;

impl AskSettings {
    /// The question as the parser is to get it, in training too. The paper leaves it as it is, and all names to retrieval.
    pub(crate) fn links(&self, linker: Option<&Linker>, question: &str) -> Result<Links> {
        Ok(match (self.prompt, linker) {
            (Prompt::Paper, _) => Links { question: question.to_owned(), ..Links::default() },
            (Prompt::Guided, Some(linker)) => linker.link(question)?,
            (Prompt::Guided, None) => Links::unlinked(question),
        })
    }

    pub(crate) fn render(&self, links: &Links) -> String {
        let shown: &[Candidate] = if self.shows_candidates { &links.candidates } else { &[] };
        if self.capitalises {
            return self.prompt.render(&capitalised(&links.question), shown);
        }
        self.prompt.render(&links.question, shown)
    }
}

/// Strings in quotes are already spelled as the graph has them.
fn capitalised(question: &str) -> String {
    let capital = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    let unquoted = |(place, part): (usize, &str)| match place % 2 {
        0 => part.split(' ').map(capital).join(" "),
        _ => part.to_owned(),
    };
    question.split('"').enumerate().map(unquoted).join("\"")
}

pub(crate) struct Parser {
    pub model: LanguageModel,
    adapter: Adapter,
}

impl Parser {
    pub(crate) fn load(manifest: &Manifest, adapter: &Path, device: Device) -> Result<Self> {
        let backend = Backend { device, precision: manifest.settings.precision };
        let model = LanguageModel::load(&manifest.model.files()?, backend, Passes::Forward)?;
        Ok(Self { adapter: Adapter::load(&model, adapter)?, model })
    }

    /// For each question, the distinct texts of its beams with their log-probabilities, best first.
    pub(crate) fn beams<C: Constraint>(
        &self,
        settings: &AskSettings,
        questions: &[(&Links, C)],
    ) -> Result<Vec<Vec<(String, f32)>>> {
        let tokenizer = self.model.tokenizer();
        let encode = |(links, _): &(&Links, C)| tokenizer.encode_in(&settings.template, &settings.render(links));
        let tokens: Vec<_> = questions.iter().map(encode).try_collect()?;
        let prompts =
            tokens.iter().zip(questions).map(|(tokens, (_, constraint))| (&tokens[..], constraint)).collect_vec();
        let mut all = Vec::new();
        for beams in beam_search(&mut self.model.session(Some(&self.adapter))?, &prompts, &settings.beam)? {
            let mut texts: Vec<(String, f32)> = Vec::new();
            for beam in beams.iter().unique_by(|beam| &beam.tokens) {
                let text = unwrapped(&tokenizer.decode(&beam.tokens)?).to_owned();
                match texts.iter_mut().find(|(other, _)| *other == text) {
                    // Other tokens for the same text.
                    Some((_, log_prob)) => *log_prob += (beam.log_prob - *log_prob).exp().ln_1p(),
                    None => texts.push((text, beam.log_prob)),
                }
            }
            all.push(texts);
        }
        Ok(all)
    }
}

/// The form in a reply. A chat model that was tuned only lightly may reason first, or put the form in a code fence.
fn unwrapped(reply: &str) -> &str {
    let reply = reply.rsplit("</think>").next().unwrap_or(reply);
    let fenced = reply.split("```").nth(1).map(|block| block.split_once('\n').map_or(block, |(_language, form)| form));
    fenced.unwrap_or(reply).trim()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn capitals_leave_quoted_strings_alone() {
        assert_eq!(capitalised("who is élan's \"first mate\" now"), "Who Is Élan's \"first mate\" Now");
    }

    #[test]
    fn prose_reasoning_and_fences_are_no_part_of_a_form() {
        let form = "(JOIN (R mayor) dunwick)";
        for reply in [
            "Here it is (one hop):\n```lisp\nF\n```\nHope that helps!",
            "Maybe (COUNT x)? No.</think>F",
            " F",
            "```F```",
        ] {
            assert_eq!(unwrapped(&reply.replace('F', form)), form);
        }
    }
}
