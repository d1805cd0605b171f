//! The words that a graph's classes and relations are named with.

use std::collections::HashSet;

use pgda_graph::words;
use pgda_sexpr::{Lexicon, Role};

/// The words in a lexicon's names. A large schema takes a while, so whoever links again and again keeps them.
#[derive(Debug, Clone)]
pub struct SchemaWords {
    pub(super) classes: Words,
    pub(super) relations: Words,
}

impl SchemaWords {
    /// The words of this lexicon.
    pub fn of(lexicon: &Lexicon) -> Self {
        let of = |role| Words(lexicon.entries(role).flat_map(|(_, name)| words(name)).map(|word| word.text).collect());
        Self { classes: of(Role::Class), relations: of(Role::Relation) }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Words(HashSet<String>);

impl Words {
    pub(super) fn has(&self, word: &str) -> bool {
        self.0.contains(word) || self.0.contains(word.trim_end_matches('s'))
    }
}
