//! The parts of a sketch as noun phrases and clauses.

use itertools::Itertools;
use pgda_graph::Kinds;

use super::mention::Mention;
use super::sayings::Verb;
use super::sketch::{Noun, Set, Tie, Topic};
use super::speak::Speaker;
use crate::inflect::{base_form, gerund, plural, singular};
use crate::phrasebook::MANY;
use crate::words::{is_in, is_preposition};

/// Kin whose kin have "grand" before them.
const KIN: &str = "parent father mother dad mom child son daughter kid";

#[derive(Clone)]
pub(super) struct Phrase {
    pub text: String,
    pub is_plural: bool,
    /// Whether "'s" can follow it.
    pub can_own: bool,
}

/// What is said of a set's members.
pub(super) enum Clause {
    /// They do something: "borders" and "Peru".
    Does(String, String),
    /// Someone does something to them: "the Nile" and "flows through".
    Done(Phrase, String),
    /// It can only follow the noun: "whose captain is X".
    Attribute(String),
}

/// A set's noun with the words before it, and the clauses that narrow it, in their order.
pub(super) struct Members {
    /// "the", an owner, or nothing.
    pub determiner: Option<String>,
    /// Empty where there is no word for them.
    pub head: String,
    pub clauses: Vec<Clause>,
    pub is_plural: bool,
    /// The clause that a question must end on: that of a superlative, or else the last.
    pub main: Option<usize>,
}

pub(super) fn numbered(noun: &str, is_plural: bool) -> String {
    if is_plural { plural(noun) } else { noun.to_owned() }
}

/// A verb's first word, and the rest with its space.
pub(super) fn split_verb(verb: &str) -> (&str, &str) {
    verb.split_at(verb.find(' ').unwrap_or(verb.len()))
}

pub(super) fn agreeing(verb: &str, is_plural: bool) -> String {
    match split_verb(verb) {
        _ if !is_plural => verb.to_owned(),
        ("is", rest) => format!("are{rest}"),
        ("was", rest) => format!("were{rest}"),
        ("has", rest) => format!("have{rest}"),
        (first, rest) => base_form(first) + rest,
    }
}

/// A verb without its last word, and that word, if it is a preposition.
pub(super) fn split_preposition(verb: &str) -> Option<(&str, &str)> {
    verb.rsplit_once(' ').filter(|(_, last)| is_preposition(last) || is_in("within across", last))
}

impl Speaker<'_> {
    pub(super) fn topic(&mut self, topic: &Topic) -> Option<Phrase> {
        match topic {
            Topic::Named(entity) => Some(self.name(entity)),
            Topic::Value(value) => Some(Phrase { text: value.text.clone(), is_plural: false, can_own: false }),
            Topic::Set(set) => self.phrase(set, None),
        }
    }

    pub(super) fn name(&mut self, Mention { text, class, needs_class, within, .. }: &Mention) -> Phrase {
        let noun = class.as_ref().and_then(|class| self.sayings.class_nouns(class).first());
        let text = match (within, noun) {
            (Some(place), _) => self.voice.say("$0 $1|$0, $1|$0 in $1", &[text, place]),
            (_, Some(noun)) if *needs_class || !text.to_lowercase().contains(noun) && self.voice.chance(0.18) => {
                self.voice.say(
                    "the $1 $0|the $1 $0|$1 $0|the $1 of $0|the $0 $1|the $0 $1|$0 $1|{the|a} $1 {named|called} $0",
                    &[text, noun],
                )
            }
            _ if self.voice.chance(0.07) => format!("the {text}"),
            _ => text.clone(),
        };
        Phrase { text, is_plural: false, can_own: within.is_none() }
    }

    pub(super) fn phrase(&mut self, set: &Set, is_plural: Option<bool>) -> Option<Phrase> {
        let members = self.members(set, is_plural)?;
        let (is_plural, can_own) = (members.is_plural, members.clauses.is_empty());
        let article = if is_plural { "the |the |the ||all |all the " } else { "the |the |the |the |the |the |" };
        let determiner = match &members.determiner {
            Some(own) => format!("{own} "),
            None if set.noun.is_some() && set.rank.is_none() && self.voice.chance(0.04) => "our ".to_owned(),
            None => self.voice.say(article, &[]),
        };
        Some(Phrase { text: determiner + &self.described(&members, None), is_plural, can_own })
    }

    /// The head with its clauses, but for one.
    pub(super) fn described(&mut self, members: &Members, without: Option<usize>) -> String {
        let mut text = if members.head.is_empty() { numbered("one", members.is_plural) } else { members.head.clone() };
        let clauses = members.clauses.iter().enumerate().filter(|(place, _)| Some(*place) != without);
        let mut follows_clause = false;
        for (_, clause) in clauses {
            let modifier = self.modifier(clause, members.is_plural);
            let is_clause = is_in("that which whose", split_verb(&modifier).0);
            text = format!("{text} {}{modifier}", if follows_clause && is_clause { "and " } else { "" });
            follows_clause = is_clause;
        }
        text
    }

    fn modifier(&mut self, clause: &Clause, is_plural: bool) -> String {
        match clause {
            Clause::Attribute(text) => text.clone(),
            Clause::Does(verb, object) => match split_verb(verb) {
                ("is", rest)
                    if !rest.is_empty() && self.voice.chance(0.7) && !is_in("a an the", split_verb(&rest[1..]).0) =>
                {
                    format!("{} {object}", &rest[1..])
                }
                ("has", rest) if self.voice.chance(0.7) => format!("with{rest} {object}"),
                (first, rest)
                    if first.ends_with('s')
                        && !is_in("is was does", first)
                        && first != "has"
                        && self.voice.chance(0.3) =>
                {
                    format!("{}{rest} {object}", gerund(first))
                }
                _ => self.voice.say("{that|that|which} $0 $1", &[&agreeing(verb, is_plural), object]),
            },
            Clause::Done(subject, verb) => {
                let verb = agreeing(verb, subject.is_plural);
                match split_preposition(&verb) {
                    Some((verb, preposition)) if self.voice.chance(0.3) => {
                        format!("{preposition} which {} {verb}", subject.text)
                    }
                    _ => self.voice.say("{that |that |which |}$0 $1", &[&subject.text, &verb]),
                }
            }
        }
    }

    pub(super) fn members(&mut self, set: &Set, is_plural: Option<bool>) -> Option<Members> {
        let is_many = |tie: &Tie| self.ways.end(tie.link).fan > MANY || !tie.silent.is_empty();
        let is_many = set.ties.iter().all(is_many);
        let is_plural = is_plural
            .or(set.rank.as_ref().map(|rank| rank.top > 1))
            .unwrap_or_else(|| self.voice.chance(if is_many { 0.82 } else { 0.08 }));
        let mut members = Members { determiner: None, head: String::new(), clauses: Vec::new(), is_plural, main: None };
        let mut ties = set.ties.iter().sorted_by_key(|tie| tie.is_nested()).collect_vec();
        let mut owner = None;
        match (&set.noun, &ties[..]) {
            (Some(noun), _) => members.head = self.noun(noun, is_plural)?,
            (None, [tie])
                if !self.sayings.nouns(tie.link).is_empty()
                    && (set.rank.is_some()
                        || set.limit.is_some()
                        || self.sayings.verbs(tie.link).is_empty()
                        || self.voice.chance(0.72)) =>
            {
                owner = Some(self.belonging(tie, &mut members)?);
                ties.clear();
            }
            _ => {}
        }
        members.clauses.extend(owner.flatten());
        let nested = ties.pop_if(|tie| tie.is_nested());
        for tie in ties {
            self.attach(tie, &mut members)?;
        }
        let kinds = self.kinds(set);
        if let Some(limit) = &set.limit {
            members.clauses.push(self.limit(limit, &kinds)?);
        }
        if let Some(rank) = &set.rank {
            self.rank(rank, &kinds, &mut members)?;
        }
        if let Some(tie) = nested {
            self.attach(tie, &mut members)?;
        }
        if let Some(tie) = &set.except {
            let Clause::Does(verb, object) = self.clause(tie, true)? else { return None };
            let negated = match split_verb(&verb) {
                (be @ ("is" | "was"), rest) => format!("{be} not{rest}"),
                _ => format!("does not {}", agreeing(&verb, true)),
            };
            members.clauses.push(Clause::Does(negated, object));
        }
        if set.rank.is_none() {
            members.main = members.clauses.len().checked_sub(1);
        }
        Some(members)
    }

    pub(super) fn kinds(&self, set: &Set) -> Kinds {
        let class = if let Some(Noun::Class(class)) = &set.noun { self.sayings.class_kinds(class) } else { None };
        let sort = if let Some(Noun::Sort(link, _)) = &set.noun { Some(*link) } else { None };
        let reached = set.ties.first().map(|tie| tie.link).or(sort).map(|link| &self.ways.end(link).kinds);
        class.or(reached).cloned().unwrap_or_default()
    }

    fn noun(&mut self, noun: &Noun, is_plural: bool) -> Option<String> {
        Some(match noun {
            Noun::Class(class) => {
                let nouns = self.sayings.class_nouns(class);
                numbered(if self.voice.chance(0.55) { nouns.first() } else { self.voice.word(nouns) }?, is_plural)
            }
            Noun::Term(term, _) => numbered(term, is_plural),
            Noun::Sort(link, value) => {
                let name = match value {
                    Topic::Named(entity) => &entity.text,
                    Topic::Value(value) => &value.text,
                    Topic::Set(_) => return None,
                };
                match &self.ways.end(*link).noun {
                    Some(class) if self.voice.chance(0.2) => format!("{name} {}", numbered(class, is_plural)),
                    _ => numbered(name, is_plural),
                }
            }
        })
    }

    /// Makes the head "the captain of X" or "X's captain", and returns the clause for the former.
    fn belonging(&mut self, tie: &Tie, members: &mut Members) -> Option<Option<Clause>> {
        let mut noun = self.voice.word(self.sayings.nouns(tie.link))?.clone();
        if !members.is_plural && self.voice.chance(0.7) {
            noun = singular(&noun);
        }
        let mut from = &tie.from;
        if let Topic::Set(inner) = from
            && let (Set { noun: None, limit: None, rank: None, .. }, [first]) = (&**inner, &inner.ties[..])
            && first.link == tie.link
            && is_in(KIN, &singular(&noun))
            && self.voice.chance(0.6)
        {
            (noun, from) = (format!("grand{noun}"), &first.from);
        }
        let owner = self.topic(from)?;
        members.head = numbered(&noun, members.is_plural);
        if owner.can_own && self.voice.chance(0.42) {
            members.determiner = Some(format!("{}'s", owner.text));
            return Some(None);
        }
        let template = if self.ways[tie.link.way].loops() { "of $0" } else { "{of|of|of|of|of|of|in|for} $0" };
        Some(Some(Clause::Attribute(self.voice.say(template, &[&owner.text]))))
    }

    fn attach(&mut self, tie: &Tie, members: &mut Members) -> Option<()> {
        let has_head = !members.head.is_empty();
        match &tie.from {
            Topic::Named(Mention { text, needs_class: false, within: None, .. })
            | Topic::Value(pgda_sexpr::Literal { text, .. })
                if tie.is_obvious && tie.link.is_reversed && self.voice.chance(0.08) =>
            {
                members.head = format!("{text} {}", members.head)
            }
            Topic::Named(entity) if tie.is_obvious && members.determiner.is_none() && self.voice.chance(0.05) => {
                members.determiner = Some(format!("{}'s", self.name(entity).text));
            }
            _ if has_head && self.ways[tie.link.way].is_symmetric && self.voice.chance(0.12) => {
                // "the bordering states of X"
                let verbs = self
                    .sayings
                    .verbs(tie.link)
                    .iter()
                    .map(|verb| verb.words.as_str())
                    .filter(|verb| !verb.contains(' '));
                let words = verbs.chain(self.sayings.nouns(tie.link).iter().take(1).map(String::as_str)).collect_vec();
                members.head = format!("{} {}", gerund(self.voice.word(&words)?), members.head);
                let known = self.topic(&tie.from)?.text;
                members.clauses.push(Clause::Attribute(self.voice.say("{of|for} $0", &[&known])));
            }
            _ => members.clauses.push(self.clause(tie, has_head)?),
        }
        Some(())
    }

    fn clause(&mut self, tie: &Tie, has_head: bool) -> Option<Clause> {
        let (known, link) = (self.topic(&tie.from)?, tie.link);
        let does = |verb: &str| Clause::Does(verb.to_owned(), known.text.clone());
        let starts_from_group =
            tie.silent.first().is_none_or(|&first| self.ways.end(first).fan > 1.5 || link.is_reversed);
        if tie.is_obvious && (!starts_from_group || self.voice.chance(0.4)) {
            let is_member = self.ways.end(link).fan > self.ways.start(link).fan;
            return Some(match (is_member, self.voice.below(10)) {
                (true, 0..=4) => {
                    does(&self.voice.say("is in|is in|is in|is located in|is from|is found in|belongs to|is at", &[]))
                }
                (true, 5..=6) => Clause::Done(known, "has".to_owned()),
                (false, 0..=2) => Clause::Done(known, self.voice.say("is in|is in|belongs to|is located in", &[])),
                (false, 3..=6) => does(&self.voice.say("has|has|has|contains|is responsible for|includes", &[])),
                _ => Clause::Attribute(self.voice.say("{of|of|for} $0", &[&known.text])),
            });
        }
        let verbs: Vec<&Verb> = self.sayings.verbs(link).iter().filter(|verb| has_head || verb.is_telling).collect();
        let (own, opposite) = (self.sayings.nouns(link), self.sayings.nouns(link.flipped()));
        let by_noun = self.voice.chance(if link.is_reversed { 0.4 } else { 0.15 });
        if !(by_noun && has_head && !(own.is_empty() && opposite.is_empty()))
            && let Some(verb) = self.voice.word(&verbs)
        {
            return Some(if verb.is_inverse != link.is_reversed {
                does(&verb.words)
            } else {
                Clause::Done(known, verb.words.clone())
            });
        }
        if link.is_reversed || own.is_empty() {
            let noun = singular(self.voice.word(opposite)?);
            return Some(match self.voice.below(8) {
                0..=1 => Clause::Attribute(format!("whose {noun} is {}", known.text)),
                2 => Clause::Done(known, format!("is the {noun} of")),
                3 => {
                    Clause::Does("has".to_owned(), self.voice.say("$0 as {its |their |the |}$1", &[&known.text, &noun]))
                }
                _ => does(&self.voice.say("has {the |the |}$0", &[&noun])),
            });
        }
        Some(does(&format!("is the {} of", singular(self.voice.word(own)?))))
    }
}
