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
use crate::words::{is_in, stem, words};

pub(crate) fn check(wording: &str, source: &str, meaning: &Meaning, cues: &Cues) -> Result<(), Reason> {
    let read = |text| Reading { words: words(text), cues };
    let (new, old) = (read(wording), read(source));
    require(asks_alike(&new.words, &old.words, meaning), Reason::AnswerTypeChanged)?;
    require(keeps_operators(&new.words, &old.words, meaning), Reason::OperatorChanged)?;
    require(keeps_parts(&new, &old, meaning), Reason::PartLost)?;
    require(adds_nothing(&new, &old, meaning), Reason::PartAdded)?;
    require(keeps_direction(&new, &old, &meaning.chain), Reason::DirectionChanged)
}

fn asks_alike(new: &[String], old: &[String], meaning: &Meaning) -> bool {
    match (asks(new), asks(old)) {
        (new, old) if new == old => true,
        (Asks::Truth | Asks::Reason, _) => false,
        (Asks::What, _) => true,
        (Asks::When, _) => meaning.gives == ValueType::Date,
        (Asks::Amount, _) => meaning.gives == ValueType::Number,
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

fn keeps_parts(new: &Reading<'_>, old: &Reading<'_>, meaning: &Meaning) -> bool {
    let parts = &meaning.features[..meaning.parts];
    parts.iter().all(|part| {
        let needed = parts.iter().filter(|other| *other == part).count();
        new.places(part).len() >= needed.min(old.places(part).len())
    })
}

fn adds_nothing(new: &Reading<'_>, old: &Reading<'_>, meaning: &Meaning) -> bool {
    let cues = new.cues;
    let is_explained = |stem: &str| meaning.features.iter().any(|feature| cues.says(stem, feature));
    let (added, lost) = (new.stems_not_in(old), old.stems_not_in(new));
    let unexplained = |stems: &[&str]| stems.iter().filter(|stem| !is_explained(stem)).count();
    let repeats = |hop: &Hop| hop.loops && new.places(&hop.feature).len() > old.places(&hop.feature).len().max(1);
    !added.iter().any(|stem| cues.is_foreign(stem, &meaning.features))
        && !meaning.chain.iter().any(repeats)
        && unexplained(&added) <= unexplained(&lost) + 1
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
}

impl Reading<'_> {
    fn word(&self, at: usize) -> &str {
        self.words.get(at).map_or("", String::as_str)
    }

    fn says(&self, at: usize, feature: &Feature) -> bool {
        let is_person = is_in("who whom", self.word(at)) && feature.name == [stem("person")];
        is_person || content_stem(self.word(at)).is_some_and(|stem| self.cues.says(stem, feature))
    }

    /// Where the feature is said. Neighbouring words, as in "other half", say it once.
    fn places(&self, feature: &Feature) -> Vec<usize> {
        let starts = |&at: &usize| self.says(at, feature) && !self.says(at.wrapping_sub(1), feature);
        (0..self.words.len()).filter(starts).collect()
    }

    fn stems_not_in<'a>(&'a self, other: &Self) -> Vec<&'a str> {
        let plain = self.words.iter().filter(|word| mark_of(word).is_none());
        let stems = plain.filter_map(|word| content_stem(word));
        stems.filter(|own| other.words.iter().all(|word| stem(word) != *own)).collect()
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
