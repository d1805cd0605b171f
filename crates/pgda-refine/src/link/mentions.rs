//! What training questions teach about how entities are mentioned.

use std::collections::{BTreeMap, BTreeSet};

use pgda_graph::Graph;
use serde::{Deserialize, Serialize};

use super::Linker;
use super::obstacle::operations;
use super::spans::{Fit, Question};
use crate::catalog::Catalog;
use crate::error::Result;

/// Fewer questions than this are no evidence.
const ENOUGH: usize = 2;

/// Phrases that name an entity although the graph does not say so, and phrases that look like names but are not.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mentions {
    names: BTreeMap<String, Vec<String>>,
    ordinary: BTreeSet<String>,
    /// Every word that was used for something else than a name, and the phrases of operations that forms did answer.
    words: BTreeSet<String>,
}

/// How one phrase is used in the training questions.
#[derive(Default)]
struct Uses<'a> {
    questions: usize,
    /// Those where it is, or overlaps, a mention of an entity of the form.
    as_name: usize,
    as_exact_name: usize,
    /// For each entity, the questions where the phrase may be its mention, as nothing else is.
    for_missing: BTreeMap<&'a str, usize>,
    /// The different sets of entities that its questions are about.
    topics: BTreeSet<&'a [String]>,
}

impl Mentions {
    /// The most words in a learned phrase.
    pub(super) const LONGEST: usize = 3;

    /// Learns from questions, each with the IRIs of the entities in its form.
    pub fn learn(catalog: &Catalog, examples: &[(&str, Vec<String>)]) -> Result<Self> {
        let nothing = Self::default();
        let linker = Linker::new(catalog, &nothing);
        let (mut uses, mut learned) = (BTreeMap::<String, Uses>::new(), Self::default());
        for (text, entities) in examples {
            let question = Question::new(&linker, text);
            learned.words.extend(operations(&question.words).map(str::to_owned));
            let mut mentions = question.mentions()?;
            mentions.retain(|mention| mention.entities.iter().any(|iri| entities.contains(iri)));
            // A guess that was right is worth learning, since other guesses may crowd it out.
            let is_sure =
                |iri| mentions.iter().any(|mention| mention.fit == Fit::Exact && mention.entities.contains(iri));
            let missing = entities.iter().filter(|&iri| !is_sure(iri));
            let phrases: BTreeMap<String, _> = question
                .spans(Self::LONGEST)
                .filter(|span| question.is_trim(span))
                .map(|span| (question.phrase(&span), span))
                .collect();
            for (phrase, span) in phrases {
                let uses = uses.entry(phrase).or_default();
                uses.questions += 1;
                uses.topics.insert(entities);
                let over = || mentions.iter().filter(|mention| mention.overlaps(&span));
                uses.as_name += usize::from(over().next().is_some());
                if over().any(|mention| mention.fit == Fit::Exact) {
                    uses.as_exact_name += 1;
                } else {
                    missing.clone().for_each(|iri| *uses.for_missing.entry(iri).or_default() += 1);
                }
            }
        }

        for (phrase, uses) in uses {
            let is_named = |&(_, &count): &(&&str, &usize)| {
                count >= ENOUGH && count * 4 >= (uses.questions - uses.as_exact_name) * 3
            };
            let named: Vec<String> = uses.for_missing.iter().filter(is_named).map(|(&iri, _)| iri.to_owned()).collect();
            if uses.as_name < uses.questions && !phrase.contains(' ') {
                learned.words.insert(phrase.clone());
            }
            if !named.is_empty() {
                learned.names.insert(phrase, named);
            } else if uses.as_name == 0 && uses.topics.len() > ENOUGH && !phrase.contains(' ') {
                learned.ordinary.insert(phrase);
            }
        }
        Ok(learned)
    }

    /// Forgets the entities that `graph` lacks.
    pub fn keep_to(&mut self, graph: &dyn Graph) -> Result<()> {
        for entities in self.names.values_mut() {
            let known = std::mem::take(entities).into_iter().map(|iri| Ok(graph.contains(&iri)?.then_some(iri)));
            *entities = known.filter_map(Result::transpose).collect::<Result<_>>()?;
        }
        Ok(())
    }

    pub(super) fn entities(&self, phrase: &str) -> &[String] {
        self.names.get(phrase).map_or(&[], Vec::as_slice)
    }

    pub(super) fn has_word(&self, word: &str) -> bool {
        self.words.contains(word)
    }

    /// Whether questions on several topics use this word, and never to name an entity.
    pub(super) fn is_ordinary(&self, word: &str) -> bool {
        self.ordinary.contains(word)
    }
}
