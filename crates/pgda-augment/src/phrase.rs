//! A form as a stiff but faithful English question, by rule.

use pgda_graph::ValueType;
use pgda_sexpr::{Comparison, Expr, Extreme, Key, Path, Ranks, Relation, Role};

use crate::inflect::{base_form, plural, with_article};
use crate::phrasebook::{Grammar, Phrasebook};
use crate::wording::slot_of;

/// A noun with what narrows it: "ships" and "whose captain is X".
pub(crate) struct Phrase {
    noun: String,
    modifiers: Vec<String>,
    is_plural: bool,
}

impl Phrase {
    pub(crate) fn noun(&self) -> &str {
        &self.noun
    }

    pub(crate) fn is_plural(&self) -> bool {
        self.is_plural
    }

    fn without_article(&self) -> String {
        let noun = if self.is_plural { plural(&self.noun) } else { self.noun.clone() };
        [&[noun], &self.modifiers[..]].concat().join(" ")
    }

    pub(crate) fn text(&self) -> String {
        match self.noun.as_str() {
            "" => self.modifiers.join(" "),
            _ => format!("the {}", self.without_article()),
        }
    }

    fn is(&self) -> &'static str {
        be(self.is_plural)
    }
}

fn be(is_plural: bool) -> &'static str {
    if is_plural { "are" } else { "is" }
}

/// The question for a frame, or `None` if it has an operator that has no phrasing.
pub(crate) fn draft(frame: &Expr, phrasebook: &Phrasebook) -> Option<String> {
    if let Expr::Count(set) = frame {
        let counted = describe(set, Some(true), phrasebook)?;
        return Some(format!("What is the number of {}?", counted.without_article()));
    }
    let asked = describe(frame, None, phrasebook)?;
    let kind = if let Expr::Join(relation, _) = frame { phrasebook.end(relation)?.noun.as_deref() } else { None };
    let what = if kind.unwrap_or(&asked.noun) == "person" { "Who" } else { "What" };
    Some(format!("{what} {} {}?", asked.is(), asked.text()))
}

/// Whether the draft for a frame is good English without the writer.
pub(crate) fn is_sure(frame: &Expr, phrasebook: &Phrasebook) -> bool {
    let mut senses = frame.names(Role::Relation).into_iter().filter_map(|relation| phrasebook.sense(relation));
    senses.all(|sense| sense.grammar != Grammar::Unsure)
}

/// A noun phrase for a set. Its number follows the schema unless it is given, so that it never
/// tells how many answers one entity has.
pub(crate) fn describe(set: &Expr, is_plural: Option<bool>, phrasebook: &Phrasebook) -> Option<Phrase> {
    match set {
        Expr::Entity(name) => {
            Some(Phrase { noun: String::new(), modifiers: vec![slot_of(name)?.to_owned()], is_plural: false })
        }
        Expr::Literal(value) => {
            Some(Phrase { noun: String::new(), modifiers: vec![value.text.clone()], is_plural: false })
        }
        Expr::Superlative { extreme, set, key: Key::Value(path), ranks: Ranks::FIRST } => {
            let mut best = describe(set, Some(false), phrasebook)?;
            let (value, gives) = value_words(path, phrasebook)?;
            let end = match (extreme, gives) {
                (Extreme::Max, ValueType::Date) => "latest",
                (Extreme::Min, ValueType::Date) => "earliest",
                (Extreme::Max, _) => "largest",
                (Extreme::Min, _) => "smallest",
            };
            // After a clause it would seem to describe that clause's last noun.
            let first_clause = best.modifiers.iter().position(|modifier| !is_simple_possessor(modifier));
            best.modifiers.insert(first_clause.unwrap_or(best.modifiers.len()), format!("with the {end} {value}"));
            Some(best)
        }
        Expr::Join(relation, owner) if relation.reversed && phrasebook.sense(&relation.name)?.grammar.is_noun() => {
            let owner = describe(owner, None, phrasebook)?;
            let noun = phrasebook.sense(&relation.name)?.words.clone();
            Some(Phrase {
                modifiers: vec![format!("of {}", owner.text())],
                is_plural: is_plural.unwrap_or(owner.is_plural || plural(&noun) == noun),
                noun,
            })
        }
        _ => describe_members(set, is_plural, phrasebook),
    }
}

fn is_simple_possessor(modifier: &str) -> bool {
    modifier.starts_with("of ") && modifier.matches(' ').count() == 1
}

/// A class or a kind, with a clause for each condition.
fn describe_members(set: &Expr, is_plural: Option<bool>, phrasebook: &Phrasebook) -> Option<Phrase> {
    let (classes, mut conditions): (Vec<_>, Vec<_>) =
        set.conjuncts().into_iter().partition(|part| matches!(part, Expr::Class(_)));
    let end = |condition: &Expr| match condition {
        Expr::Join(relation, _) => phrasebook.end(relation),
        _ => None,
    };
    let noun = match classes[..] {
        [] => conditions.iter().find_map(|condition| end(condition))?.noun.clone().unwrap_or_else(|| "one".to_owned()),
        [Expr::Class(class)] => phrasebook.noun(class),
        _ => return None,
    };
    let is_plural = is_plural.unwrap_or_else(|| conditions.iter().all(|part| end(part).is_none_or(|end| end.many)));
    // A nested phrase swallows whatever follows it, so there may be one, and it goes last.
    conditions.sort_by_key(|condition| condition.depth());
    if conditions.iter().rev().skip(1).any(|condition| condition.depth() > 1) {
        return None;
    }
    let clauses: Option<Vec<_>> = conditions.iter().map(|part| clause(part, is_plural, phrasebook)).collect();
    let modifiers = clauses.filter(|clauses| !clauses.is_empty() || !classes.is_empty())?;
    let modifiers = (!modifiers.is_empty()).then(|| modifiers.join(" and "));
    Some(Phrase { noun, modifiers: modifiers.into_iter().collect(), is_plural })
}

fn clause(condition: &Expr, is_plural: bool, phrasebook: &Phrasebook) -> Option<String> {
    match condition {
        Expr::Join(relation, other) => hop_clause(relation, &describe(other, None, phrasebook)?, is_plural, phrasebook),
        Expr::Compare { op, path, bound } => {
            let (Expr::Literal(bound), (value, gives)) = (&**bound, value_words(path, phrasebook)?) else {
                return None;
            };
            let than = match (op, gives) {
                (Comparison::Greater, ValueType::Date) => "after",
                (Comparison::Less, ValueType::Date) => "before",
                (_, ValueType::Date) => return None,
                (Comparison::Greater, _) => "more than",
                (Comparison::Less, _) => "less than",
                (Comparison::GreaterOrEqual, _) => "at least",
                (Comparison::LessOrEqual, _) => "at most",
            };
            Some(format!("whose {value} is {than} {}", bound.text))
        }
        _ => None,
    }
}

fn hop_clause(relation: &Relation, other: &Phrase, is_plural: bool, phrasebook: &Phrasebook) -> Option<String> {
    let sense = phrasebook.sense(&relation.name)?;
    let (words, text) = (&sense.words, other.text());
    let verb = |is_plural| match words.split_once(' ').unwrap_or((words, "")) {
        ("has", rest) if is_plural => format!("have {rest}").trim_end().to_owned(),
        (verb, rest) if is_plural => format!("{} {rest}", base_form(verb)).trim_end().to_owned(),
        _ => words.clone(),
    };
    Some(match (sense.grammar, relation.reversed) {
        (Grammar::Noun | Grammar::Unsure, true) => format!("that {} the {words} of {text}", be(is_plural)),
        // A mediator is called after this very relation.
        (Grammar::Noun | Grammar::Unsure, false) if other.noun == *words => {
            let one = Phrase { noun: other.noun.clone(), modifiers: other.modifiers.clone(), is_plural: false };
            format!("with {}", with_article(&one.without_article()))
        }
        (Grammar::Noun | Grammar::Unsure, false) if other.is_plural => format!("whose {words} is one of {text}"),
        (Grammar::Noun | Grammar::Unsure, false) => format!("whose {words} is {text}"),
        (Grammar::Verb, true) => format!("that {text} {}", verb(other.is_plural)),
        (Grammar::Verb, false) => format!("that {} {text}", verb(is_plural)),
        (Grammar::Predicate, true) => format!("that {text} {} {words}", other.is()),
        (Grammar::Predicate, false) => format!("that {} {words} {text}", be(is_plural)),
        (Grammar::Event, true) => format!("when {text} {} {words}", if other.is_plural { "were" } else { "was" }),
        (Grammar::Event, false) => return None,
    })
}

/// What the value at the end of a one-step path is called, and its type.
fn value_words(path: &Path, phrasebook: &Phrasebook) -> Option<(String, ValueType)> {
    let [Relation { name, reversed: false }] = path.steps() else { return None };
    let sense = phrasebook.sense(name)?;
    match sense.grammar {
        Grammar::Noun | Grammar::Unsure => Some((sense.words.clone(), sense.gives)),
        Grammar::Event => Some((format!("{} date", sense.words), sense.gives)),
        Grammar::Verb | Grammar::Predicate => None,
    }
}
