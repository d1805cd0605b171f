//! Longer questions from training ones: a phrase takes the place of the entity.
//!
//! "How many people live in X?" and "the home port of X" give "How many people live in the home
//! port of X?". This is the recombination of Jia and Liang (2016). It is as natural as its source
//! and costs the writer nothing.

use std::collections::BTreeMap;

use pgda_sexpr::{Expr, Role};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::gates::Sieve;
use crate::gates::meaning::content_stems;
use crate::phrase::{Phrase, describe};
use crate::phrasebook::Phrasebook;
use crate::training::Known;
use crate::wording::{SLOTS, slot_entity};
use crate::words::{is_function_word, is_in, spans, stem};

/// Training wordings with one entity, by their frames.
pub(crate) struct Composer<'a> {
    wordings: BTreeMap<Expr, Vec<&'a str>>,
    phrasebook: &'a Phrasebook,
}

impl<'a> Composer<'a> {
    pub(crate) fn new(training: &'a [Known<'_>], phrasebook: &'a Phrasebook, sieve: &Sieve<'_>) -> Self {
        let mut wordings: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for masked in training.iter().filter_map(|known| known.masked.as_ref()) {
            // A wording that leaves a hop unsaid would lose it for good inside a longer question.
            let says_each_hop = content_stems(&masked.wording).len() >= masked.frame.names(Role::Relation).len();
            if masked.mentions.len() == 1 && says_each_hop && !sieve.is_ambiguous(&masked.wording, &masked.frame) {
                wordings.entry(masked.frame.canonical()).or_default().push(masked.wording.as_str());
            }
        }
        Self { wordings, phrasebook }
    }

    pub(crate) fn wording(&self, frame: &Expr, rng: &mut impl Rng) -> Option<String> {
        let mut options = Vec::new();
        for (outer, inner) in cuts(frame) {
            let Some(wordings) = self.wordings.get(&outer.canonical()) else { continue };
            let Some(phrase) = describe(inner, None, self.phrasebook) else { continue };
            let relations = outer.names(Role::Relation);
            let verbs: Vec<_> =
                relations.iter().filter_map(|name| Some(&self.phrasebook.sense(name)?.words[..])).collect();
            options.extend(wordings.iter().filter_map(|wording| self.insert(wording, &phrase, &verbs)));
        }
        options.choose(rng).cloned()
    }

    /// `None` where the words around the name need a name: "cities called X", "X's age", "X Street".
    fn insert(&self, wording: &str, phrase: &Phrase, verbs: &[&str]) -> Option<String> {
        let spans = spans(wording);
        let lower: Vec<_> = spans.iter().map(|(_, word)| word.to_lowercase()).collect();
        let word = |at: usize| lower.get(at).map_or("", String::as_str);
        let slot = spans.iter().position(|(_, word)| *word == SLOTS[0])?;
        // "the X river" and "the town of X" name the entity as a whole.
        let last = slot + usize::from(word(slot + 1) == phrase.noun());
        let mut first =
            if slot >= 2 && [word(slot - 2), word(slot - 1)] == [phrase.noun(), "of"] { slot - 2 } else { slot };
        first -= usize::from(word(first.wrapping_sub(1)) == "the");

        let is_verb = |word: &str| verbs.iter().flat_map(|verb| verb.split(' ')).any(|verb| stem(verb) == stem(word));
        let (before, after) = (word(first.wrapping_sub(1)), word(last + 1));
        let is_class = |word: &str| self.phrasebook.class_nouns().any(|noun| stem(noun) == stem(word));
        let fits_before = before.is_empty() || is_function_word(before) || is_verb(before) || first < slot;
        let needs_name = is_in("a an all every each named called", before)
            || before == "of" && is_class(word(first.wrapping_sub(2)));
        // A clause after the phrase would seem to be about the phrase.
        let goes_on = is_function_word(after) && !is_in("with that which whose has have", after);
        let fits_after = after.is_empty() || goes_on || is_verb(after) && !is_class(after);
        let agrees = !phrase.is_plural() || !is_in("is was does has", before);
        let (start, end) = (spans[first].0, spans[last].0 + spans[last].1.len());
        (fits_before && !needs_name && fits_after && agrees)
            .then(|| [&wording[..start], &phrase.text(), &wording[end..]].concat())
    }
}

/// Each way to cut a frame in two at a hop: the outer frame, with a neutral name, and the set that it names.
fn cuts(frame: &Expr) -> Vec<(Expr, &Expr)> {
    let within = |part, rebuild: &dyn Fn(Expr) -> Expr| -> Vec<_> {
        cuts(part).into_iter().map(|(outer, inner)| (rebuild(outer), inner)).collect()
    };
    match frame {
        Expr::Join(relation, set) => {
            let join = |set| Expr::join(relation.clone(), set);
            let here = (!matches!(**set, Expr::Entity(_) | Expr::Literal(_)))
                .then(|| (join(Expr::Entity(slot_entity(0))), &**set));
            here.into_iter().chain(within(set, &join)).collect()
        }
        // The other side must name no entity, or the outer frame would have two.
        Expr::And(a, b) if a.names(Role::Entity).is_empty() => within(b, &|b| (**a).clone().and(b)),
        Expr::And(a, b) if b.names(Role::Entity).is_empty() => within(a, &|a| a.and((**b).clone())),
        Expr::Count(set) => within(set, &Expr::count),
        Expr::Superlative { extreme, set, key, ranks } => within(set, &|set| set.ranked(*extreme, key.clone(), *ranks)),
        _ => Vec::new(),
    }
}
