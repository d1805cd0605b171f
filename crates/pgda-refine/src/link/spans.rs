//! The stretches of a question that name entities.

use std::cmp::Reverse;
use std::ops::Range;

use pgda_graph::{Match, normalize, words};
use pgda_sexpr::Role;

use super::mentions::Mentions;
use crate::catalog::Catalog;
use crate::error::Result;

/// Namesakes that the context may still tell apart.
const MOST_NAMESAKES: usize = 32;
/// A part of a name is no mention if more entities than this have it.
const MOST_SHARING_A_PART: usize = 3;
/// A shorter text is too easily one edit from some name.
const SHORTEST_TYPO: usize = 5;

/// English words that never name anything by themselves.
const FUNCTION_WORDS: &str = "a about after all an and any are as at be been before by can could did do does for from give had has have he her \
    his how i in into is it its list many me most much my name named no not now of on one or s she show so tell than that the their them there \
    these they this those through to was we were what when where which who whom whose why will with would you your";

/// How a stretch matches, surest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Learned,
    Misspelled,
    Partial,
}

#[derive(Debug)]
pub(super) struct Mention {
    pub words: Range<usize>,
    /// IRIs, likeliest first.
    pub entities: Vec<String>,
    fit: Fit,
}

impl Mention {
    pub(super) fn overlaps(&self, words: &Range<usize>) -> bool {
        self.words.start < words.end && words.start < self.words.end
    }

    /// Sorts the surest mention first.
    pub(super) fn strength(&self) -> impl Ord + use<> {
        (self.fit, Reverse(self.words.len()))
    }
}

pub(super) struct Question<'a> {
    catalog: &'a Catalog,
    learned: &'a Mentions,
    pub words: Vec<String>,
}

impl<'a> Question<'a> {
    pub(super) fn new(catalog: &'a Catalog, learned: &'a Mentions, text: &str) -> Self {
        Self { catalog, learned, words: words(text).into_iter().map(|word| word.text).collect() }
    }

    /// Exact and learned mentions, and then looser ones among the words that those leave over.
    pub(super) fn mentions(&self) -> Result<Vec<Mention>> {
        let labels = &self.catalog.labels;
        let mut found = Vec::new();
        for span in self.spans(labels.most_words()) {
            let phrase = self.phrase(&span);
            let is_free = found.iter().all(|longer: &Mention| !self.swallows(&longer.words, &span));
            if is_free && !self.learned.is_ordinary(&phrase) {
                found.extend(mention(&span, Fit::Exact, labels.exact(&phrase, MOST_NAMESAKES)?));
            }
        }
        for span in self.spans(Mentions::LONGEST) {
            let entities = self.learned.entities(&self.phrase(&span)).to_vec();
            if !entities.is_empty() && found.iter().all(|longer| !self.swallows(&longer.words, &span)) {
                found.push(Mention { words: span, entities, fit: Fit::Learned });
            }
        }
        self.add_loose(&mut found, Fit::Misspelled, |span| self.misspelled(span))?;
        self.add_loose(&mut found, Fit::Partial, |span| self.partial(span))?;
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

    /// Whether the stretch neither begins nor ends with a function word.
    pub(super) fn is_trim(&self, span: &Range<usize>) -> bool {
        !is_function_word(&self.words[span.start]) && !is_function_word(&self.words[span.end - 1])
    }

    /// Whether `inner` is only a part of the name at `outer`. In "Ohio river" it is not, where rivers
    /// are a class: the rest may say which Ohio is meant.
    fn swallows(&self, outer: &Range<usize>, inner: &Range<usize>) -> bool {
        let mut rest = outer.clone().filter(|place| !inner.contains(place)).map(|place| &self.words[place]);
        outer.start <= inner.start
            && inner.end <= outer.end
            && rest.any(|word| !is_function_word(word) && !self.is_word_of(Role::Class, word))
    }

    fn is_word_of(&self, role: Role, word: &str) -> bool {
        let is_same = |own: &str| [word, word.trim_end_matches('s')].contains(&own);
        self.catalog.lexicon.entries(role).any(|(_, name)| normalize(name).split(' ').any(is_same))
    }

    /// Adds what `find` gives for each stretch that has a word which nothing else explains.
    fn add_loose(
        &self,
        found: &mut Vec<Mention>,
        fit: Fit,
        find: impl Fn(&Range<usize>) -> Result<Vec<Match>>,
    ) -> Result<()> {
        let is_open = |place: usize, found: &[Mention]| !found.iter().any(|mention| mention.words.contains(&place));
        let is_unexplained = |(place, word): (usize, &String)| {
            is_open(place, found)
                && !is_function_word(word)
                && !self.learned.is_ordinary(word)
                && !self.is_word_of(Role::Class, word)
                && !self.is_word_of(Role::Relation, word)
        };
        let unexplained: Vec<bool> = self.words.iter().enumerate().map(is_unexplained).collect();
        for span in self.spans(self.catalog.labels.most_words()) {
            if span.clone().any(|place| unexplained[place] && is_open(place, found)) {
                found.extend(mention(&span, fit, find(&span)?));
            }
        }
        Ok(())
    }

    /// Names one edit away, as by a typo or a plural.
    fn misspelled(&self, span: &Range<usize>) -> Result<Vec<Match>> {
        let phrase = self.phrase(span);
        let is_bounded = [span.start, span.end - 1].iter().all(|&place| span.len() == 1 || self.words[place].len() > 1);
        // One digit more or less is another number, not a typo.
        let digits = |text: &str| text.chars().filter(char::is_ascii_digit).collect::<String>();
        if phrase.chars().count() < SHORTEST_TYPO || !is_bounded {
            return Ok(Vec::new());
        }
        let mut matches = self.catalog.labels.near(&phrase, 1, MOST_NAMESAKES)?;
        matches.retain(|found| digits(&found.name) == digits(&phrase));
        Ok(matches)
    }

    /// The few names that hold these words, as a surname alone or words in another order.
    fn partial(&self, span: &Range<usize>) -> Result<Vec<Match>> {
        if !self.is_trim(span) {
            return Ok(Vec::new());
        }
        let matches = self.catalog.labels.with_words(&self.words[span.clone()], MOST_SHARING_A_PART + 1)?;
        Ok(if matches.len() > MOST_SHARING_A_PART { Vec::new() } else { matches })
    }
}

fn is_function_word(word: &str) -> bool {
    FUNCTION_WORDS.split_whitespace().any(|known| known == word)
}

fn mention(words: &Range<usize>, fit: Fit, matches: Vec<Match>) -> Option<Mention> {
    let entities = matches.iter().filter(|found| !found.is_mediator).filter_map(|found| found.term.as_iri());
    let entities: Vec<String> = entities.map(str::to_owned).collect();
    (!entities.is_empty()).then(|| Mention { words: words.clone(), entities, fit })
}
