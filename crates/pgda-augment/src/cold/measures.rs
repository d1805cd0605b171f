//! Comparisons and superlatives in words.

use itertools::Itertools;
use pgda_graph::{Kinds, ValueType};
use pgda_sexpr::{Comparison, Extreme};

use super::phrases::{Clause, Members};
use super::sketch::{Limit, Rank, Topic};
use super::speak::Speaker;
use crate::inflect::{graded, plural, with_article};
use crate::ways::Link;

impl Speaker<'_> {
    fn adjective(&mut self, link: Link, extreme: Extreme, kinds: &Kinds) -> Option<String> {
        let adjectives = self.sayings.adjectives(link, extreme, kinds);
        self.voice.word(&adjectives).cloned()
    }

    pub(super) fn limit(&mut self, Limit { link, op, bound }: &Limit, kinds: &Kinds) -> Option<Clause> {
        let (noun, is_value) = (self.voice.word(self.sayings.nouns(*link))?, matches!(bound, Topic::Value(_)));
        let (bound, is_more) =
            (self.topic(bound)?.text, matches!(op, Comparison::Greater | Comparison::GreaterOrEqual));
        let is_date = self.ways[link.way].gives == ValueType::Date;
        let unit = self.ways[link.way].unit.as_ref().filter(|_| is_value && self.voice.chance(0.6));
        let bound = unit.map_or(bound.clone(), |unit| format!("{bound} {unit}"));
        let adjective = self.adjective(*link, if is_more { Extreme::Max } else { Extreme::Min }, kinds);
        if let Some(adjective) = adjective.filter(|_| {
            matches!(op, Comparison::Greater | Comparison::Less) && !(is_date && is_value) && self.voice.chance(0.4)
        }) {
            return Some(Clause::Does(format!("is {} than", graded(&adjective, false)), bound));
        }
        if !is_value {
            return Some(Clause::Does(
                "has".to_owned(),
                self.voice.say(
                    if is_more { "a {higher|greater|larger} $0 than $1" } else { "a {lower|smaller} $0 than $1" },
                    &[noun, &bound],
                ),
            ));
        }
        let than = match (op, is_date) {
            (Comparison::Greater, true) => "after|later than",
            (_, true) => "before|earlier than",
            (Comparison::Greater, _) => "more than|over|above|greater than|higher than",
            (Comparison::Less, _) => "less than|under|below|lower than|smaller than",
            (Comparison::GreaterOrEqual, _) => "at least|no less than",
            (Comparison::LessOrEqual, _) => "at most|no more than|up to",
        };
        let than = self.voice.say(than, &[]);
        if let Some(event) = noun.strip_suffix(" date").filter(|event| event.ends_with("ed") || *event == "born") {
            return Some(Clause::Does(format!("was {event} {than}"), bound));
        }
        // "How much does X weigh?" gives a verb for the number.
        let verbs = self
            .sayings
            .questions(*link)
            .iter()
            .filter_map(|question| question.strip_prefix("How much does X ")?.strip_suffix('?'))
            .collect_vec();
        if self.voice.chance(0.5)
            && let Some(verb) = self.voice.word(&verbs).filter(|verb| !verb.contains(' '))
        {
            return Some(Clause::Does(format!("{verb}s"), format!("{than} {bound}")));
        }
        Some(match (self.voice.word(self.sayings.units(*link)), self.voice.below(4)) {
            (Some(unit), 0..=1) => Clause::Does("has".to_owned(), format!("{than} {bound} {unit}")),
            (_, 2) => Clause::Attribute(format!("whose {noun} is {than} {bound}")),
            _ => {
                Clause::Does("has".to_owned(), self.voice.say("$0 {of ||}$1 $2", &[&with_article(noun), &than, &bound]))
            }
        })
    }

    pub(super) fn rank(
        &mut self,
        &Rank { link, extreme, by_count, top }: &Rank,
        kinds: &Kinds,
        members: &mut Members,
    ) -> Option<()> {
        let is_max = extreme == Extreme::Max;
        let most = if is_max {
            "the {most|most|most|largest number of|highest number of} $0"
        } else {
            "the {fewest|least|smallest number of} $0"
        };
        let clause = if by_count {
            let (class, verbs) = (self.ways.end(link).noun.as_ref(), self.sayings.verbs(link));
            let verbs = verbs.iter().filter(|verb| verb.is_inverse == link.is_reversed).collect_vec();
            match (class.zip(self.voice.word(&verbs)), self.voice.word(self.sayings.nouns(link)).or(class)) {
                (Some((class, verb)), _) if self.voice.chance(0.5) => {
                    Some(Clause::Does(verb.words.clone(), self.voice.say(most, &[&plural(class)])))
                }
                (_, noun) => Some(Clause::Does("has".to_owned(), self.voice.say(most, &[&plural(noun?)]))),
            }
        } else {
            let noun = self.voice.word(self.sayings.nouns(link))?;
            let end = match (is_max, self.ways[link.way].gives) {
                (true, ValueType::Date) => "latest|most recent",
                (false, ValueType::Date) => "earliest",
                (true, _) => "largest|highest|greatest|biggest|highest|most|maximum",
                (false, _) => "smallest|lowest|least|lowest|minimum",
            };
            let (end, adjective) =
                (self.voice.say(end, &[]), self.adjective(link, extreme, kinds).map(|word| graded(&word, true)));
            match (adjective, self.voice.word(self.sayings.units(link)), self.voice.below(20)) {
                (Some(best), _, 0..=9) => {
                    members.head = format!("{best} {}", members.head);
                    None
                }
                (Some(best), _, 10..=11) if top == 1 => Some(Clause::Does("is".to_owned(), format!("the {best}"))),
                (.., 12) if self.ways[link.way].gives == ValueType::Number => {
                    members.head = format!(
                        "{} {}",
                        self.voice.say(if is_max { "largest|biggest|top" } else { "smallest" }, &[]),
                        members.head
                    );
                    members.clauses.push(Clause::Attribute(self.voice.say("{by|by|in|in terms of} $0", &[noun])));
                    None
                }
                (_, Some(unit), 13..=15) => Some(Clause::Does("has".to_owned(), self.voice.say(most, &[unit]))),
                _ => Some(Clause::Does("has".to_owned(), format!("the {end} {noun}"))),
            }
        };
        if top > 1 {
            let word = ["two", "three", "", "five"].get(top as usize - 2).unwrap_or(&"ten");
            members.head = self.voice.say("$0 $2|$1 $2|top $0 $2", &[&top.to_string(), word, &members.head]);
        }
        members.main = clause.is_some().then_some(members.clauses.len());
        members.clauses.extend(clause);
        Some(())
    }
}
