//! Whether a wording still means what its source meant.
//!
//! A wording is held only to what its source visibly says. So the gates are as strict as the
//! evidence allows, and they know English but no graph's vocabulary.

use pgda_graph::ValueType;

use crate::Reason;
use crate::gates::cues::Cues;
use crate::gates::marks::{Asks, asks, counts, mark_of, marks};
use crate::gates::meaning::{Feature, Hop, Meaning, content_stem};
use crate::gates::require;
use crate::phrasebook::Phrasebook;
use crate::words::{is_in, stem, words};

pub(crate) fn check(
    wording: &str,
    source: &str,
    meaning: &Meaning,
    cues: &Cues,
    phrasebook: &Phrasebook,
) -> Result<(), Reason> {
    let read = |text| Reading { words: words(text), cues, synonym: None };
    let (mut new, old) = (read(wording), read(source));
    new.synonym = synonym(&new, &old, meaning, phrasebook);
    require(asks_alike(&new.words, &old.words, meaning), Reason::AnswerTypeChanged)?;
    require(!new.asks_for_another_part(meaning) || old.asks_for_another_part(meaning), Reason::AnswerTypeChanged)?;
    require(keeps_operators(&new.words, &old.words, meaning), Reason::OperatorChanged)?;
    require(keeps_ranking(&new, &old, meaning), Reason::OperatorChanged)?;
    require(keeps_parts(&new, &old, meaning), Reason::PartLost)?;
    require(adds_nothing(&new, &old, meaning), Reason::PartAdded)?;
    require(keeps_direction(&new, &old, &meaning.chain), Reason::DirectionChanged)
}

/// The one unknown word that may take the place of a relation's own. Small writers are reliable at
/// this in the simplest questions only: elsewhere a new word is as often a slip as a synonym.
fn synonym(new: &Reading<'_>, old: &Reading<'_>, meaning: &Meaning, phrasebook: &Phrasebook) -> Option<String> {
    let [stem] = new.unexplained(old, meaning)[..] else { return None };
    let is_free = !phrasebook.has_name(stem) && !new.cues.is_foreign(stem, &meaning.features);
    // The near-synonyms of a measure are other measures.
    let may_replace = |relation| {
        meaning.gives != ValueType::Number && new.places(relation).is_empty() && !old.places(relation).is_empty()
    };
    (meaning.is_simple && is_free && may_replace(&meaning.features[0])).then(|| stem.to_owned())
}

fn asks_alike(new: &[String], old: &[String], meaning: &Meaning) -> bool {
    match (asks(new), asks(old)) {
        (new, old) if new == old => true,
        (Asks::Truth | Asks::Reason, _) => false,
        (Asks::What, _) => true,
        (Asks::When, _) => meaning.gives == ValueType::Date,
        (Asks::Amount, _) => meaning.gives == ValueType::Number,
        (Asks::Where, _) if !meaning.is_value => false,
        (Asks::Who | Asks::Where, old) => old == Asks::What && meaning.gives == ValueType::Entity,
    }
}

fn keeps_operators(new: &[String], old: &[String], meaning: &Meaning) -> bool {
    let keeps_count = match (meaning.is_count, meaning.gives) {
        (true, _) => counts(new),
        (false, ValueType::Number) => true,
        (false, _) => counts(new) == counts(old),
    };
    keeps_count && marks(new) == marks(old)
}

/// Each superlative goes by the same relation, and picks one thing if it did.
fn keeps_ranking(new: &Reading<'_>, old: &Reading<'_>, meaning: &Meaning) -> bool {
    let (now, before) = (new.ranked_by(meaning), old.ranked_by(meaning));
    let is_kept =
        |(now, before): (&Vec<_>, &Vec<_>)| now.is_empty() || before.iter().all(|relation| now.contains(relation));
    let becomes_plural = !before.is_empty() && old.word(1) == "is" && new.word(1) == "are";
    now.iter().zip(&before).all(is_kept) && !becomes_plural
}

fn keeps_parts(new: &Reading<'_>, old: &Reading<'_>, meaning: &Meaning) -> bool {
    let parts = &meaning.features[..meaning.parts];
    parts.iter().all(|part| {
        let needed = parts.iter().filter(|other| *other == part).count();
        new.places(part).len() >= needed.min(old.places(part).len())
    })
}

fn adds_nothing(new: &Reading<'_>, old: &Reading<'_>, meaning: &Meaning) -> bool {
    let parts = &meaning.features[..meaning.parts];
    let repeats = |part: &Feature| new.places(part).len() > old.places(part).len().max(1);
    // These turn one question into two: "the length and the captain of", "which ship in which port".
    let asks_twice = new.count("and") > old.count("and") || new.count("what which") > old.count("what which").max(1);
    new.unexplained(old, meaning).is_empty() && !parts.iter().any(repeats) && !asks_twice
}

fn keeps_direction(new: &Reading<'_>, old: &Reading<'_>, chain: &[Hop]) -> bool {
    let Some(first) = chain.first() else { return true };
    let keeps_order = new.follows(chain) || !old.follows(chain);
    let keeps_role = match (new.role(&first.feature), old.role(&first.feature)) {
        (Some(Role::Owner), Some(Role::Filler)) | (Some(Role::Filler), Some(Role::Owner)) => false,
        (new, old) => new == old || !first.loops,
    };
    keeps_order && keeps_role
}

/// How the entity stands to the word for its relation.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// "X's coach", "the coach of X"
    Owner,
    /// "whose coach is X", "X is the coach of", "X as coach"
    Filler,
    /// "X coaches", "coached by X"
    Agent,
    /// "coaches X", "X is coached by"
    Patient,
}

/// A wording, read with the cues.
struct Reading<'a> {
    words: Vec<String>,
    cues: &'a Cues,
    /// A stem that is taken to say the form's only relation.
    synonym: Option<String>,
}

impl Reading<'_> {
    fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", String::as_str)
    }

    fn count(&self, list: &str) -> usize {
        self.words.iter().filter(|word| is_in(list, word)).count()
    }

    /// For each superlative or comparative, the relations that the two words after it say.
    fn ranked_by<'m>(&self, meaning: &'m Meaning) -> Vec<Vec<&'m Feature>> {
        let marked = (0..self.words.len()).filter(|&at| mark_of(self.word(at)).is_some());
        let said_after = |at: usize| {
            let follows = |part: &&Feature| {
                self.says(at + 1, part) || content_stem(self.word(at + 1)).is_some() && self.says(at + 2, part)
            };
            meaning.features.iter().filter(|part| part.is_relation).filter(follows).collect()
        };
        marked.map(said_after).collect()
    }

    fn stands_for(&self, stem: &str, feature: &Feature) -> bool {
        self.synonym.as_deref() == Some(stem) || self.cues.says(stem, feature)
    }

    fn says(&self, at: usize, feature: &Feature) -> bool {
        let is_person = is_in("who whom", self.word(at)) && feature.name == [stem("person")];
        is_person || content_stem(self.word(at)).is_some_and(|stem| self.stands_for(stem, feature))
    }

    /// Where the feature is said. Neighbouring words, as in "other half", say it once.
    fn places(&self, feature: &Feature) -> Vec<usize> {
        let starts = |&at: &usize| self.says(at, feature) && !self.says(at.wrapping_sub(1), feature);
        (0..self.words.len()).filter(starts).collect()
    }

    /// Whether the noun asked for is one of the form's inner parts, as in "the longest ship's length".
    fn asks_for_another_part(&self, meaning: &Meaning) -> bool {
        let is_noun = |&at: &usize| {
            content_stem(self.word(at)).is_some()
                && mark_of(self.word(at)).is_none()
                && !is_in("most least", self.word(at.wrapping_sub(1)))
        };
        let Some(first) = (0..self.words.len()).find(is_noun) else { return false };
        let is_picked = is_in("what which", self.word(first.wrapping_sub(1)));
        let owned = self
            .words
            .iter()
            .rposition(|word| word == "'s")
            .filter(|_| !is_picked && !self.words.iter().any(|word| word == "of"));
        let head = owned.map_or(first, |at| at + 1);
        let said: Vec<_> = meaning.features[..meaning.parts].iter().filter(|part| self.says(head, part)).collect();
        asks(&self.words) == Asks::What
            && !said.is_empty()
            && meaning.asked.as_ref().is_some_and(|asked| !said.contains(&asked))
    }

    /// The stems that neither the source nor the form accounts for.
    fn unexplained(&self, source: &Self, meaning: &Meaning) -> Vec<&str> {
        let is_explained = |own: &str| {
            source.words.iter().any(|word| stem(word) == own)
                || meaning
                    .implied
                    .iter()
                    .chain(meaning.features.iter().flat_map(|feature| &feature.name))
                    .any(|stem| stem == own)
                || meaning.features.iter().any(|feature| self.stands_for(own, feature))
        };
        let plain = self.words.iter().filter(|word| mark_of(word).is_none());
        plain.filter_map(|word| content_stem(word)).filter(|stem| !is_explained(stem)).collect()
    }

    /// The places of the words, outwards from the entity: its possessives, then the words before
    /// it, then the rest. "Where was the coach of X's agent born" reads agent, coach, born.
    fn outwards(&self) -> Vec<usize> {
        let Some(entity) = self.entity() else { return Vec::new() };
        let last_possessive = self.words.iter().rposition(|word| word == "'s").filter(|&at| at > entity);
        let rest =
            last_possessive.map_or(entity + 1, |at| (at + 2..).find(|&at| !self.continues_noun(at)).unwrap_or(at));
        (entity + 1..rest).chain((0..entity).rev()).chain(rest..self.words.len()).collect()
    }

    fn continues_noun(&self, at: usize) -> bool {
        at < self.words.len() && content_stem(self.word(at)).is_some() && self.word(at + 1).is_empty()
    }

    fn entity(&self) -> Option<usize> {
        self.words.iter().position(|word| word == "x")
    }

    /// Whether the hops are said in their order.
    fn follows(&self, chain: &[Hop]) -> bool {
        let mut places = self.outwards().into_iter();
        chain.iter().all(|hop| places.any(|at| self.says(at, &hop.feature)))
    }

    fn role(&self, feature: &Feature) -> Option<Role> {
        let entity = self.entity()?;
        let at = self.outwards().into_iter().find(|&at| self.says(at, feature))?;
        let between = &self.words[at.min(entity) + 1..at.max(entity)];
        let has = |list: &str| between.iter().any(|word| is_in(list, word));
        let is_whose = self.words[..at].iter().rev().take(2).any(|word| word == "whose");
        Some(if entity < at {
            match self.word(at + 1) {
                _ if self.word(entity + 1) == "'s" => Role::Owner,
                _ if has("as") => Role::Filler,
                "of" => Role::Filler,
                "by" => Role::Patient,
                _ => Role::Agent,
            }
        } else if is_whose {
            Role::Filler
        } else if has("of") {
            Role::Owner
        } else if has("by") || has("does did do") {
            Role::Agent
        } else {
            Role::Patient
        })
    }
}
