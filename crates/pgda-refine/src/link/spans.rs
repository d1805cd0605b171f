//! The stretches of a question that name entities or strings.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use pgda_graph::{Match, NameKind, words};

use super::Linker;
use super::english::{is_function_word, is_typo, sources};
use super::mentions::Mentions;
use crate::error::Result;

/// Namesakes that the context may still tell apart.
const MOST_NAMESAKES: usize = 32;
/// A part of a name, or its initials, stands for at most the so many commonest entities that have it.
pub(super) const MOST_GUESSES: usize = 3;

/// How a stretch matches, surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fit {
    Exact,
    Learned,
    Derived,
    Misspelled,
    Initials,
    Partial,
}

#[derive(Debug)]
pub(super) struct Mention {
    pub words: Range<usize>,
    /// IRIs, likeliest first.
    pub entities: Vec<String>,
    /// Where it names no entity, the string that it is, as the graph spells it.
    pub string: Option<String>,
    /// For a typo of one name, that name.
    pub correction: Option<String>,
    pub fit: Fit,
}

impl Mention {
    pub(super) fn new(words: &Range<usize>, fit: Fit, matches: Vec<Match>) -> Option<Self> {
        let entities = matches.iter().filter(|found| !found.is_mediator).filter_map(|found| found.term.as_iri());
        let entities: Vec<String> = entities.unique().map(str::to_owned).collect();
        let is_string = |found: &&Match| found.kind == NameKind::Value && entities.is_empty() && fit <= Fit::Misspelled;
        let string = matches.iter().find(is_string).map(|found| found.term.as_str().to_owned());
        let correction =
            matches.iter().map(|found| &found.name).all_equal_value().ok().filter(|_| fit == Fit::Misspelled).cloned();
        (!entities.is_empty() || string.is_some()).then(|| Self {
            words: words.clone(),
            entities,
            string,
            correction,
            fit,
        })
    }

    pub(super) fn overlaps(&self, words: &Range<usize>) -> bool {
        self.words.start < words.end && words.start < self.words.end
    }

    /// Sorts the surest mention first.
    pub(super) fn strength(&self) -> impl Ord + use<> {
        (self.fit, Reverse(self.words.len()))
    }
}

pub(super) struct Question<'a> {
    pub linker: &'a Linker<'a>,
    pub words: Vec<String>,
    /// Each word's bytes in the text.
    places: Vec<Range<usize>>,
}

impl<'a> Question<'a> {
    pub(super) fn new(linker: &'a Linker, text: &str) -> Self {
        let (words, places) = words(text).into_iter().map(|word| (word.text, word.span)).unzip();
        Self { linker, words, places }
    }

    /// Exact, learned and derived mentions, and then looser ones among the words that those leave over.
    pub(super) fn mentions(&self) -> Result<Vec<Mention>> {
        let (labels, learned) = (&self.linker.catalog.labels, self.linker.mentions);
        let mut found = Vec::new();
        self.add_sure(&mut found, labels.most_words(), |span, phrase| {
            Ok(Mention::new(span, Fit::Exact, labels.exact(phrase, MOST_NAMESAKES)?))
        })?;
        self.add_sure(&mut found, Mentions::LONGEST, |span, phrase| {
            let entities = learned.entities(phrase).to_vec();
            Ok((!entities.is_empty()).then(|| Mention {
                words: span.clone(),
                entities,
                string: None,
                correction: None,
                fit: Fit::Learned,
            }))
        })?;
        for span in self.spans(Mentions::LONGEST).filter(|span| !learned.is_ordinary(&self.phrase(span))) {
            // "Scottish people" may be a name of its own, and still ask about Scotland.
            let is_part =
                |longer: &Mention| self.swallows(&longer.words, &span, |word| self.linker.is_schema_word(word));
            if !found.iter().any(is_part) {
                found.extend(Mention::new(&span, Fit::Derived, self.derived(&span)?));
            }
        }

        // A typo is only a guess, so the same word may also be a part of a name, or initials.
        let open = self.unexplained(&found);
        self.add_loose(&mut found, &open, Fit::Misspelled, |span| self.misspelled(span))?;
        let mistyped = found
            .iter()
            .filter(|mention| mention.fit == Fit::Misspelled)
            .map(|mention| mention.words.clone())
            .collect_vec();
        found.retain(|mention| !mistyped.iter().any(|longer| self.is_part(&mention.words, longer)));
        self.add_loose(&mut found, &open, Fit::Initials, |span| self.initials(span))?;
        self.add_partial(&mut found, &open)?;
        Ok(found)
    }

    /// Stretches of at most `longest` words that say something, longest first.
    pub(super) fn spans(&self, longest: usize) -> impl Iterator<Item = Range<usize>> {
        let count = self.words.len();
        let all = (1..=longest.min(count))
            .rev()
            .flat_map(move |length| (0..=count - length).map(move |start| start..start + length));
        all.filter(|span| !self.words[span.clone()].iter().all(|word| is_function_word(word)))
    }

    pub(super) fn phrase(&self, span: &Range<usize>) -> String {
        self.words[span.clone()].join(" ")
    }

    pub(super) fn bytes(&self, span: &Range<usize>) -> Range<usize> {
        self.places[span.start].start..self.places[span.end - 1].end
    }

    /// Whether the stretch neither begins nor ends with a function word.
    pub(super) fn is_trim(&self, span: &Range<usize>) -> bool {
        !is_function_word(&self.words[span.start]) && !is_function_word(&self.words[span.end - 1])
    }

    /// Adds what `find` gives for each stretch that is not merely a part of a longer mention.
    fn add_sure(
        &self,
        found: &mut Vec<Mention>,
        longest: usize,
        find: impl Fn(&Range<usize>, &str) -> Result<Option<Mention>>,
    ) -> Result<()> {
        for span in self.spans(longest) {
            let phrase = self.phrase(&span);
            if !self.linker.mentions.is_ordinary(&phrase)
                && !found.iter().any(|longer| self.is_part(&span, &longer.words))
            {
                found.extend(find(&span, &phrase)?);
            }
        }
        Ok(())
    }

    /// Whether `inner` is only a part of the name at `outer`. In "Ohio river" it is not, where rivers
    /// are a class: the rest may say which Ohio is meant.
    fn is_part(&self, inner: &Range<usize>, outer: &Range<usize>) -> bool {
        self.swallows(outer, inner, |word| self.linker.schema_words.classes.has(word))
    }

    fn swallows(&self, outer: &Range<usize>, inner: &Range<usize>, is_generic: impl Fn(&str) -> bool) -> bool {
        let mut rest = outer.clone().filter(|place| !inner.contains(place)).map(|place| &self.words[place]);
        outer.start <= inner.start
            && inner.end <= outer.end
            && rest.any(|word| !is_function_word(word) && !is_generic(word))
    }

    /// The places of the words that neither a mention, nor grammar, nor training accounts for.
    fn unexplained(&self, found: &[Mention]) -> HashSet<usize> {
        let is_open = |&place: &usize| {
            let word = &self.words[place];
            !found.iter().any(|mention| mention.words.contains(&place))
                && !is_function_word(word)
                && !self.linker.mentions.is_ordinary(word)
        };
        (0..self.words.len()).filter(is_open).collect()
    }

    /// Adds what `find` gives for the longest stretches that have an unexplained word. A word of the schema counts only beside another.
    fn add_loose(
        &self,
        found: &mut Vec<Mention>,
        open: &HashSet<usize>,
        fit: Fit,
        find: impl Fn(&Range<usize>) -> Result<Vec<Match>>,
    ) -> Result<()> {
        for span in self.spans(self.linker.catalog.labels.most_words() + 1) {
            let is_taken = |place| {
                let mut covering = found.iter().filter(|mention| mention.words.contains(&place));
                covering.any(|mention| mention.fit == fit || mention.words.len() > span.len())
            };
            let is_free = span.clone().any(|place| open.contains(&place) && !is_taken(place));
            if is_free && !self.is_schema_talk(&span) {
                found.extend(Mention::new(&span, fit, find(&span)?));
            }
        }
        Ok(())
    }

    pub(super) fn is_schema_talk(&self, span: &Range<usize>) -> bool {
        let mut telling = self.words[span.clone()].iter().filter(|word| !is_function_word(word));
        telling.clone().count() == 1 && telling.all(|word| self.linker.is_schema_word(word))
    }

    fn derived(&self, span: &Range<usize>) -> Result<Vec<Match>> {
        let is_possible = self.is_trim(span) && !self.is_schema_talk(span);
        let sources = if is_possible { sources(&self.phrase(span)) } else { Vec::new() };
        Ok(sources
            .iter()
            .map(|name| self.linker.catalog.labels.exact(name, MOST_GUESSES))
            .flatten_ok()
            .try_collect()?)
    }

    /// Names one edit away.
    fn misspelled(&self, span: &Range<usize>) -> Result<Vec<Match>> {
        let phrase = self.phrase(span);
        let mut matches = self.linker.catalog.labels.near(&phrase, 1, MOST_NAMESAKES)?;
        let says_enough =
            |name: &str| name.split(' ').filter(|word| !is_function_word(word)).map(str::len).sum::<usize>() > 3;
        matches.retain(|found| is_typo(&phrase, &found.name) && says_enough(&found.name));
        Ok(matches)
    }

    /// Names with these initials, as in "UK" or "U.K.".
    fn initials(&self, span: &Range<usize>) -> Result<Vec<Match>> {
        let letters = self.words[span.clone()].concat();
        let is_acronym = (span.len() == 1 || span.len() == letters.len()) && (2..=6).contains(&letters.len());
        if !is_acronym || !letters.bytes().all(|letter| letter.is_ascii_alphabetic()) {
            return Ok(Vec::new());
        }
        // Two letters fit a great many names by chance.
        Ok(self.linker.catalog.labels.with_initials(&letters, MOST_GUESSES.min(letters.len() - 1))?)
    }
}
