//! Finding the entities that a question may mean.
//!
//! Linking aims at recall: the parser sees every candidate and chooses among them.

mod mentions;
mod spans;

use std::collections::HashSet;

use itertools::Itertools;
use pgda_graph::Term;
use pgda_sexpr::Candidate;

pub use self::mentions::Mentions;
use self::spans::{Mention, Question};
use crate::catalog::Catalog;
use crate::error::Result;

/// Each candidate lengthens the prompt.
const MOST_CANDIDATES: usize = 8;

/// Links questions to one graph's entities.
pub struct Linker<'a> {
    catalog: &'a Catalog,
    mentions: &'a Mentions,
}

impl<'a> Linker<'a> {
    /// A linker that also knows the `mentions` learned from training questions.
    pub fn new(catalog: &'a Catalog, mentions: &'a Mentions) -> Self {
        Self { catalog, mentions }
    }

    /// The candidates in the order of their mentions. Of those that share a name, the likeliest is first.
    pub fn link(&self, question: &str) -> Result<Vec<Candidate>> {
        let mut mentions = Question::new(self.catalog, self.mentions, question).mentions()?;
        self.narrow_by_context(&mut mentions)?;
        // Every mention gives its best entity before any gives a second.
        let ranked = mentions
            .iter()
            .flat_map(|mention| mention.entities.iter().enumerate().map(move |(rank, iri)| (rank, mention, iri)));
        let best = ranked
            .sorted_by_key(|(rank, mention, _)| (*rank, mention.strength()))
            .unique_by(|(.., iri)| *iri)
            .take(MOST_CANDIDATES);
        self.catalog.candidates(
            best.sorted_by_key(|(rank, mention, _)| (mention.words.start, mention.words.end, *rank))
                .map(|(.., iri)| iri),
        )
    }

    /// Of namesakes of one kind, as in "Springfield, Missouri", keeps those next to another mention's entity.
    fn narrow_by_context(&self, mentions: &mut [Mention]) -> Result<()> {
        for index in 0..mentions.len() {
            let mention = &mentions[index];
            if mention.entities.len() < 2 {
                continue;
            }
            let others = mentions.iter().filter(|other| !other.overlaps(&mention.words));
            let others: Vec<Term> =
                others.flat_map(|other| &other.entities).take(MOST_CANDIDATES).map(Term::iri).collect();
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
