//! Names of which a question has only some words: a surname alone, part of a code, or words in another order.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use pgda_graph::Match;

use super::english::{is_function_word, sources};
use super::spans::{Fit, MOST_GUESSES, Mention, Question};
use crate::error::Result;

/// The commonest so many names with some words are weighed.
const POOL: usize = 200;
/// Words that more names than this have are too common to stand for a name by themselves.
const MOST_SHARING: usize = 40;

/// How much of a name a question has, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cover {
    /// Whether the question lacks a word of it that is more than an initial or a word of the schema, as "Language" is.
    has_gap: bool,
    said: Reverse<usize>,
}

impl Question<'_> {
    /// `open` has the places of the words that no sure mention accounts for.
    pub(super) fn add_partial(&self, found: &mut Vec<Mention>, open: &HashSet<usize>) -> Result<()> {
        let labels = &self.linker.catalog.labels;
        let stems: HashSet<String> = self.words.iter().flat_map(|word| sources(word)).collect();
        for span in self.spans(labels.most_words() + 1).filter(|span| self.is_trim(span) && !self.is_schema_talk(span))
        {
            let is_within = |longer: &Mention| {
                longer.words.len() > span.len() && span.clone().all(|place| longer.words.contains(&place))
            };
            if self.linker.mentions.is_ordinary(&self.phrase(&span)) || found.iter().any(is_within) {
                continue;
            }
            let telling = self.words[span.clone()].iter().filter(|word| !is_function_word(word)).collect_vec();
            let matches = labels.with_words(&telling, POOL)?;
            let (phrase, is_rare) = (self.phrase(&span), matches.len() <= MOST_SHARING);
            // Where the words are a whole name too, a longer one must be better known or fit the question as well.
            let rival = matches.iter().filter(|other| other.name == phrase).map(|other| other.prior).max();
            let best_known = matches.first().filter(|_| is_rare).map(|other| other.term.clone());
            let kept = (matches.into_iter())
                .filter(|other| other.name != phrase && !self.is_another_name(&span, other, open))
                .map(|other| (self.cover(&other.name, &stems), other))
                .filter(|(cover, other)| !cover.has_gap || is_rare && rival.is_none_or(|rival| other.prior > rival))
                .sorted_by_key(|(cover, other)| (best_known.as_ref() != Some(&other.term), *cover));
            let is_only_guess = span.clone().any(|place| open.contains(&place));
            let most = if is_only_guess { MOST_GUESSES } else { MOST_GUESSES - 1 };
            found.extend(Mention::new(&span, Fit::Partial, kept.take(most).map(|(_, other)| other).collect()));
        }
        Ok(())
    }

    fn cover(&self, name: &str, stems: &HashSet<String>) -> Cover {
        let is_said = |word: &str| {
            stems.contains(word)
                || self
                    .words
                    .iter()
                    .any(|own| own == word || own.len() > 2 && !is_function_word(own) && word.starts_with(own))
        };
        let (said, unsaid): (Vec<_>, Vec<_>) =
            name.split(' ').filter(|word| !is_function_word(word)).partition(|word| is_said(word));
        let is_slight = |word: &str| word.len() == 1 || self.linker.is_schema_word(word);
        Cover { has_gap: unsaid.len() > 3 || !unsaid.into_iter().all(is_slight), said: Reverse(said.len()) }
    }

    /// Whether a strange word stands where the name goes on otherwise: "Edna Lennon" is not John Lennon.
    fn is_another_name(&self, span: &Range<usize>, found: &Match, open: &HashSet<usize>) -> bool {
        let (name, phrase) = (&found.name, self.phrase(span));
        let is_strange = |place: usize| {
            self.words.get(place).is_some_and(|word| {
                let is_short_for_it =
                    name.split(' ').any(|own| own.starts_with(word)) || name.replace(' ', "").starts_with(word);
                let follows_who = self.words.get(place.wrapping_sub(1)).is_some_and(|before| before == "who");
                let is_verb = follows_who || word.ends_with("ed") || word.ends_with("ing");
                open.contains(&place) && !self.linker.knows(word) && !is_short_for_it && !is_verb
            })
        };
        span.len() == 1
            && !phrase.contains(|c: char| c.is_ascii_digit())
            && (!name.starts_with(&phrase) && is_strange(span.start.wrapping_sub(1))
                || !name.ends_with(&phrase) && is_strange(span.end))
    }
}
