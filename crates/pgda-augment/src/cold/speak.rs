//! A sketch as a question, in one of the many ways that people put it.

use itertools::Itertools;
use pgda_graph::ValueType;
use pgda_sexpr::{Aggregation, Extreme};

use super::phrases::{Clause, Members, agreeing, split_preposition, split_verb};
use super::sayings::Sayings;
use super::sketch::{Figure, Noun, Set, Sketch, Tie, Topic};
use super::voice::Voice;
use crate::gates::meaning::content_stems;
use crate::inflect::singular;
use crate::ways::Ways;
use crate::wording::fill;
use crate::words::{is_in, words};

pub(super) struct Speaker<'a> {
    pub ways: &'a Ways,
    pub sayings: &'a Sayings,
    pub voice: Voice,
}

impl Speaker<'_> {
    /// `None` where the words at hand do not fit together.
    pub(super) fn question(&mut self, sketch: &Sketch, is_held_out: bool) -> Option<String> {
        (self.voice.holds_out, self.voice.held_out) = (is_held_out, None);
        let text = match sketch {
            Sketch::Members(set) => self.ask_for(set),
            Sketch::Count(set) => self.ask_how_many(set),
            Sketch::Figure(figure, set, link) => {
                let template = match figure {
                    Figure::Of(Aggregation::Sum) => {
                        "what is the {total|total|combined|overall} $0 of $1|what is the $0 of $1 {combined|in total}"
                    }
                    Figure::Of(Aggregation::Average) => {
                        "{what is the|what is the|give me the} {average|average|mean} $0 {of|for} $1"
                    }
                    Figure::End(Extreme::Max) => "what is the {maximum|highest|largest} $0 {of|among} $1",
                    Figure::End(Extreme::Min) => "what is the {minimum|lowest|smallest} $0 {of|among} $1",
                };
                let (noun, members) = (self.voice.word(self.sayings.nouns(*link))?, self.phrase(set, Some(true))?);
                Some(self.voice.say(template, &[noun, &members.text]))
            }
            Sketch::Whether(entity, set) => {
                let (name, members) = (self.name(entity).text, self.members(set, Some(false))?);
                match &members.clauses[..] {
                    [Clause::Does(verb, object)] if !matches!(set.noun, Some(Noun::Sort(..) | Noun::Term(..))) => {
                        Some(format!("{} {object}", inverted(&name, false, verb)?))
                    }
                    _ => Some(format!("is {name} {}", self.phrase(set, Some(false))?.text)),
                }
            }
        }?;
        let mut letters = text.trim_end_matches('?').chars();
        let question: String = letters.next()?.to_uppercase().chain(letters).chain(['?']).collect();
        // A word may have been drawn for a wording that was then given up.
        let is_said = |word: &String| content_stems(word).iter().all(|stem| content_stems(&question).contains(stem));
        (self.voice.held_out.as_ref().is_some_and(is_said) == is_held_out).then_some(question)
    }

    fn ask_for(&mut self, set: &Set) -> Option<String> {
        if let (Set { noun: None, limit: None, rank: None, .. }, [tie]) = (set, &set.ties[..])
            && self.voice.chance(0.42)
            && let Some(question) = self.ask_of(tie)
        {
            return Some(question);
        }
        let members = self.members(set, None)?;
        let is_entity =
            set.ties.iter().all(|tie| tie.link.is_reversed || self.ways[tie.link.way].gives == ValueType::Entity);
        let may_be_people = is_entity && self.may_be_people(set);
        let word = match (members.head.is_empty(), may_be_people) {
            (true, true) => "who|who|who|what",
            (true, false) => "what",
            (false, _) => "what|which",
        };
        if (members.head.is_empty() || self.voice.chance(0.55))
            && let Some(question) = self.ask_by_verb(word, &members)
        {
            return Some(question);
        }
        let phrase = self.phrase(set, Some(members.is_plural))?;
        let be = if phrase.is_plural { "are" } else { "is" };
        let template = match self.voice.below(20) {
            0..=3 if may_be_people => "who $0 $1",
            4 if is_entity => "what $0 the name of $1|{give me|tell me} the name of $1|which $0 $1",
            5..=7 => {
                "{give me|tell me|show me|show|list|name|find|i need|i am looking for|can you tell me|please give me|i want to know|what can you tell me about} $1"
            }
            8..=9 => "$1",
            10 if set.noun.is_some() => {
                "what $0 $1 {we have|that we have|available|overall|of all|on record|that we offer}"
            }
            _ => "what {$0|$0|$0|$0|$0|$0|was} $1",
        };
        Some(self.voice.say(template, &[be, &phrase.text]))
    }

    /// Where the graph has no classes to tell, they may be.
    fn may_be_people(&self, set: &Set) -> bool {
        let end = |link| {
            let kinds = &self.ways.end(link).kinds;
            let mut classes = self
                .sayings
                .classes()
                .filter(|class| self.sayings.class_kinds(class).is_some_and(|own| own.overlaps(kinds)))
                .peekable();
            classes.peek().is_none() || classes.any(|class| self.sayings.is_people(class))
        };
        match &set.noun {
            Some(Noun::Class(class)) => self.sayings.is_people(class),
            Some(Noun::Sort(link, _)) => end(*link),
            _ => set.ties.first().is_some_and(|tie| end(tie.link)),
        }
    }

    /// The questions that suit one relation of one thing: "how long is X", "where was X born".
    fn ask_of(&mut self, tie: &Tie) -> Option<String> {
        let (known, link) = (self.topic(&tie.from)?, tie.link);
        let (be, does) = if known.is_plural { ("are", "do") } else { ("is", "does") };
        let fits = |question: &&String| known.can_own || !words(question).contains(&"'s".to_owned());
        let written = self.sayings.questions(link).iter().filter(fits).collect_vec();
        if self.voice.chance(0.6)
            && let Some(question) = self.voice.word(&written)
        {
            return Some(fill(&question.replace("the X", "X"), &[known.text]));
        }
        let kinds = match &tie.from {
            Topic::Named(entity) => entity.class.as_ref().and_then(|class| self.sayings.class_kinds(class)).cloned(),
            Topic::Set(set) => Some(self.kinds(set)),
            Topic::Value(_) => None,
        };
        let adjectives = self.sayings.adjectives(link, Extreme::Max, &kinds.unwrap_or_default());
        if !link.is_reversed
            && self.ways[link.way].gives == ValueType::Number
            && self.voice.chance(0.6)
            && let Some(adjective) = self.voice.word(&adjectives)
        {
            let is_size = is_in("large big", adjective) && self.voice.chance(0.3);
            return Some(if is_size {
                format!("what {be} the size of {}", known.text)
            } else {
                format!("how {adjective} {be} {}", known.text)
            });
        }
        if !link.is_reversed
            && self.voice.chance(0.7)
            && let Some(unit) = self.voice.word(self.sayings.units(link))
        {
            return Some(self.voice.say(
                "how many $0 {$1 $2 have|are in $2|are there in $2}|{what is the |}number of $0 in $2",
                &[unit, does, &known.text],
            ));
        }
        if self.sayings.is_whereabouts(link) && self.sayings.verbs(link)[0].is_telling {
            return Some(self.voice.say("where $0 $1{|| located}", &[be, &known.text]));
        }
        let noun = singular(self.voice.word(self.sayings.nouns(link))?);
        Some(self.voice.say(
            "{what|which} $0 $1 $2 have|{what|which} $0 $1 $2 have|what $0 $3 $2|$2 $0",
            &[&noun, does, &known.text, be],
        ))
    }

    /// A question that ends on the main clause: "which ships are based in X", "which town was X born in".
    fn ask_by_verb(&mut self, word: &'static str, members: &Members) -> Option<String> {
        let main = members.main.filter(|_| members.determiner.is_none())?;
        let (word, has_head) = (self.voice.say(word, &[]), !members.head.is_empty());
        if !has_head && members.clauses.len() > 1 {
            return None;
        }
        let asked = if has_head { format!("{word} {}", self.described(members, Some(main))) } else { word };
        match &members.clauses[main] {
            Clause::Attribute(_) => None,
            Clause::Does(verb, object) => {
                Some(format!("{asked} {} {object}", agreeing(verb, has_head && members.is_plural)))
            }
            Clause::Done(subject, verb) => {
                let turned = |verb| inverted(&subject.text, subject.is_plural, verb);
                match (split_preposition(verb), self.voice.below(10)) {
                    (Some((verb, "in" | "at")), 0..=6) if !has_head => Some(format!("where {}", turned(verb)?)),
                    (Some((verb, preposition)), 0..=2) if has_head => {
                        Some(format!("{preposition} {asked} {}", turned(verb)?))
                    }
                    (_, 9) => Some(format!("{} {} {asked}", subject.text, agreeing(verb, subject.is_plural))),
                    _ => Some(format!("{asked} {}", turned(verb)?)),
                }
            }
        }
    }

    fn ask_how_many(&mut self, set: &Set) -> Option<String> {
        let mut members = self.members(set, Some(true))?;
        if members.head.is_empty() {
            return None;
        }
        if self.voice.chance(0.55)
            && let Some(question) = self.ask_by_verb("how many", &members)
        {
            return Some(question);
        }
        if let Some(owner) = members.determiner.take() {
            return Some(format!(
                "how many {} does {} have",
                self.described(&members, None),
                owner.strip_suffix("'s")?
            ));
        }
        let all = self.described(&members, None);
        let template = "how many $0 {are there|are there|do we have|exist}$1|how many $0 {are there|do we have}$1|how many $0$1{ are there| do we have|}|{what is the |what is the |give me the |}number of $0$1|count the $0$1";
        Some(self.voice.say(template, &[&members.head, &all[members.head.len()..]]))
    }
}

/// The subject and verb of a question: "does X flow through", "was X born in". A past tense has no base form to go by.
fn inverted(subject: &str, is_plural: bool, verb: &str) -> Option<String> {
    match split_verb(verb) {
        (be @ ("is" | "was"), rest) => Some(format!("{} {subject}{rest}", agreeing(be, is_plural))),
        (first, _) => first
            .ends_with('s')
            .then(|| format!("{} {subject} {}", if is_plural { "do" } else { "does" }, agreeing(verb, true))),
    }
}
