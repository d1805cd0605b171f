//! Everyday questions that a graph cannot answer. Those that this graph might answer are left out.

use itertools::Itertools;
use pgda_graph::words;
use pgda_refine::{Catalog, Encoder, Linker, similarity};
use pgda_sexpr::Role;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::error::Result;

/// A word that is this similar to a relation or class may be another word for it.
const SYNONYM: f32 = 0.5;

const FRAMES: [&str; 6] =
    ["what is the N of X", "what is X's N", "what N does X have", "X N", "tell me the N of X", "what was the N of X"];

pub(super) struct Strays {
    /// Things that an entity may have.
    pub nouns: Vec<&'static str>,
    /// Questions about an entity X.
    questions: Vec<&'static str>,
    pub off_topic: Vec<&'static str>,
}

/// The lines of a list, each with its telling words: those before a colon, or else all.
fn lines(list: &'static str) -> impl Iterator<Item = (&'static str, &'static str)> {
    list.lines().filter(|line| !line.starts_with('#')).map(|line| line.split_once(": ").unwrap_or((line, line)))
}

impl Strays {
    pub(super) fn for_graph(catalog: &Catalog, linker: &Linker, encoder: &dyn Encoder) -> Result<Self> {
        let names = [Role::Relation, Role::Class].into_iter().flat_map(|role| catalog.lexicon.entries(role));
        let schema = encoder.encode(&names.map(|(_, name)| name).collect_vec())?;
        let is_new = |&(telling, _): &(&str, &str)| words(telling).iter().all(|word| !linker.knows(&word.text));
        let unrelated = |list| -> Result<Vec<&'static str>> {
            let (telling, lines): (Vec<_>, Vec<_>) = lines(list).filter(is_new).unzip();
            let is_far = |vector: &Vec<f32>| schema.iter().all(|name| similarity(name, vector) < SYNONYM);
            Ok(encoder
                .encode(&telling)?
                .iter()
                .zip(lines)
                .filter(|(vector, _)| is_far(vector))
                .map(|(_, line)| line)
                .collect())
        };
        Ok(Self {
            nouns: unrelated(include_str!("nouns.txt"))?,
            questions: unrelated(include_str!("questions.txt"))?,
            off_topic: unrelated(include_str!("off_topic.txt"))?,
        })
    }

    /// A question about an entity, on something that the graph does not record.
    pub(super) fn about(&self, entity: &str, rng: &mut impl Rng) -> Option<String> {
        let pattern = if rng.random() { self.questions.choose(rng) } else { FRAMES.choose(rng) }?;
        let noun = self.nouns.choose(rng)?;
        Some(pattern.replace('N', noun).replace('X', entity))
    }
}
