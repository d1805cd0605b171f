//! Finding the entities and values that a question may mean.
//!
//! Linking aims at recall: the parser sees every candidate and chooses among them.

pub(crate) mod english;
mod mentions;
mod obstacle;
mod partial;
mod schema_words;
mod spans;
mod values;

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use itertools::Itertools;
use pgda_graph::Term;
use pgda_sexpr::Candidate;

use self::english::is_function_word;
pub use self::mentions::Mentions;
pub use self::obstacle::Obstacle;
pub use self::schema_words::SchemaWords;
use self::spans::{Fit, Mention, Question};
use crate::catalog::Catalog;
use crate::error::Result;

/// Each name lengthens the prompt. Namesakes of one kind share theirs.
const MOST_NAMES: usize = 8;
const MOST_ENTITIES: usize = 64;

/// A question, made ready for the parser.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Links {
    /// The question in one style, so that no parser depends on how it was typed: lower case, no closing
    /// mark, sure typos mended, numbers and dates as forms spell them, and the graph's strings in quotes as it spells them.
    pub question: String,
    /// The entities, in the order of their mentions. Of those that share a name, the likeliest is first.
    pub candidates: Vec<Candidate>,
    /// The numbers and dates in it that are no part of a name.
    pub numbers: Vec<String>,
    /// What its words alone show to be in the way of an answer.
    pub obstacle: Option<Obstacle>,
}

impl Links {
    /// A question in the same style, with no graph to link it to.
    pub fn unlinked(question: &str) -> Self {
        Self::restyled(question, Vec::new())
    }

    /// Values are respelled outside `names`, each a stretch of bytes and the text to put in its place, if any.
    fn restyled(text: &str, mut names: Vec<(Range<usize>, Option<String>)>) -> Self {
        names.sort_by_key(|(bytes, _)| (bytes.start, std::cmp::Reverse(bytes.end)));
        let (mut links, mut done) = (Self::default(), 0);
        for (bytes, spelling) in names.into_iter().chain([(text.len()..text.len(), None)]) {
            if bytes.start >= done {
                let between = values::respell(&text[done..bytes.start].to_lowercase(), &mut links.numbers);
                let name = spelling.unwrap_or_else(|| text[bytes.clone()].to_lowercase());
                links.question.extend([between, name]);
                done = bytes.end;
            }
        }
        let question = links.question.replace('’', "'").replace(" 's", "'s").replace("\"\"", "\"");
        Self { question: question.trim_end_matches(['?', '.', '!', ' ']).to_owned(), ..links }
    }
}

/// Links questions to one graph's entities and values.
pub struct Linker<'a> {
    catalog: &'a Catalog,
    mentions: &'a Mentions,
    schema_words: Cow<'a, SchemaWords>,
}

impl<'a> Linker<'a> {
    /// A linker that also knows the `mentions` learned from training questions.
    pub fn new(catalog: &'a Catalog, mentions: &'a Mentions) -> Self {
        Self { catalog, mentions, schema_words: Cow::Owned(SchemaWords::of(&catalog.lexicon)) }
    }

    /// As [`Self::new`], at no cost, for a caller that keeps the words of the catalog's lexicon.
    pub fn with_words(catalog: &'a Catalog, mentions: &'a Mentions, schema_words: &'a SchemaWords) -> Self {
        Self { catalog, mentions, schema_words: Cow::Borrowed(schema_words) }
    }

    /// What a question mentions.
    pub fn link(&self, text: &str) -> Result<Links> {
        let question = Question::new(self, text);
        let mut mentions = question.mentions()?;
        self.narrow_by_context(&mut mentions)?;
        // Every mention gives its best entity before any gives a second.
        let ranked = mentions
            .iter()
            .flat_map(|mention| mention.entities.iter().enumerate().map(move |(rank, iri)| (rank, mention, iri)));
        let best = ranked.sorted_by_key(|(rank, mention, _)| (*rank, mention.strength())).unique_by(|(.., iri)| *iri);
        let best = best.take(MOST_ENTITIES).collect_vec();
        let candidates = self.catalog.candidates(best.iter().map(|&(.., iri)| iri))?;
        let shown: HashSet<String> =
            candidates.iter().map(|candidate| candidate.name.clone()).unique().take(MOST_NAMES).collect();
        let candidates = (candidates.into_iter().zip(best))
            .filter(|(candidate, _)| shown.contains(&candidate.name))
            .sorted_by_key(|(_, (rank, mention, _))| (mention.words.start, mention.words.end, mention.fit, *rank));

        // A number that is only a part of some name is far likelier to be a value.
        let is_name = |mention: &&Mention| mention.fit != Fit::Partial || mention.words.len() > 1;
        // An ordinary word can be one slip from a name, so a single one is only mended where nothing else is named.
        let is_alone = mentions.iter().all(|mention| mention.fit > Fit::Derived)
            && mentions.iter().filter(|mention| mention.fit == Fit::Misspelled).count() == 1;
        let spelling = |mention: &Mention| match &mention.string {
            Some(string) => Some(format!("\"{string}\"")),
            None => mention.correction.clone().filter(|_| is_alone || mention.words.len() > 1),
        };
        let names = mentions.iter().filter(is_name).map(|mention| (question.bytes(&mention.words), spelling(mention)));
        Ok(Links {
            candidates: candidates.map(|(candidate, _)| candidate).collect(),
            obstacle: Obstacle::of(self, &question, &mentions),
            ..Links::restyled(text, names.collect())
        })
    }

    /// Whether a normalised word belongs to English grammar, the schema or the training questions.
    pub fn knows(&self, word: &str) -> bool {
        is_function_word(word) || self.is_schema_word(word) || self.mentions.has_word(word)
    }

    fn is_schema_word(&self, word: &str) -> bool {
        self.schema_words.classes.has(word) || self.schema_words.relations.has(word)
    }

    /// Of namesakes of one kind, as in "Springfield, Missouri", keeps those next to another mention's entity.
    fn narrow_by_context(&self, mentions: &mut [Mention]) -> Result<()> {
        for index in 0..mentions.len() {
            let mention = &mentions[index];
            if mention.entities.len() < 2 || mention.fit == Fit::Partial {
                continue;
            }
            let others =
                mentions.iter().filter(|other| other.fit <= Fit::Misspelled && !other.overlaps(&mention.words));
            let others: Vec<Term> = others.flat_map(|other| &other.entities).take(MOST_NAMES).map(Term::iri).collect();
            if others.is_empty() {
                continue;
            }
            let candidates = self.catalog.candidates(&mention.entities)?;
            let mut placed = HashSet::new();
            for (candidate, other) in candidates.iter().cartesian_product(&others) {
                if self.catalog.graph.adjacent(&Term::iri(&candidate.iri), other)? {
                    placed.insert(candidate);
                }
            }
            let settled: HashSet<&str> = placed.iter().map(|candidate| candidate.name.as_str()).collect();
            let kept = candidates
                .iter()
                .filter(|candidate| placed.contains(candidate) || !settled.contains(candidate.name.as_str()));
            mentions[index].entities = kept.map(|candidate| candidate.iri.clone()).collect();
        }
        Ok(())
    }
}
