//! Which of the writer's words go into a glossary.

use itertools::Itertools;
use pgda_graph::{Term, ValueType};
use pgda_sexpr::{Expr, Name};

use super::ask::{plain_question, plain_sentence};
use super::{RelationEntry, is_about_x, verb_of};
use crate::context::Context;
use crate::gates::marks::{Asks, asks, marks};
use crate::gates::meaning::content_stems;
use crate::gates::{require, surface};
use crate::inflect::singular;
use crate::ways::{Way, Ways};
use crate::words::{is_in, is_preposition, words};
use crate::{Error, Reason, Report};

pub(super) struct Sifter<'a> {
    context: &'a Context<'a>,
    ways: &'a Ways,
    /// The labels of the objects that many subjects share, in lower case. A class's noun must not be a category's name.
    sorts: Vec<String>,
}

type Verdict = Result<(), Reason>;

/// A few plain words.
fn is_term(text: &str, most_words: usize) -> bool {
    let is_plain = text.chars().all(|letter| letter.is_lowercase() || " -".contains(letter));
    is_plain
        && (1..=most_words).contains(&text.split_whitespace().count())
        && text != "none"
        && !words(text).iter().any(|word| is_in("x y z", word))
}

fn own_noun(way: &Way) -> String {
    way.names.iter().find(|name| !is_preposition(name)).unwrap_or(&way.names[0]).clone()
}

fn is_same(a: &str, b: &str) -> bool {
    content_stems(a) == content_stems(b)
}

impl<'a> Sifter<'a> {
    pub(super) fn new(context: &'a Context<'a>, ways: &'a Ways) -> Result<Self, Error> {
        let shared = ways.iter().filter(|way| way.subjects.fan > 1.5 && !way.gives.is_ordered());
        let objects =
            shared.flat_map(|way| way.pairs.iter().map(|(_, object)| object).unique().take(60)).cloned().collect_vec();
        Ok(Self {
            context,
            ways,
            sorts: context.inputs.graph.labels(&objects)?.iter().map(|label| singular(&label.to_lowercase())).collect(),
        })
    }

    pub(super) fn class_nouns(&self, own: String, written: Vec<String>) -> Result<Vec<String>, Error> {
        let rivals = self.context.phrasebook.class_nouns().cloned().collect_vec();
        let mut nouns = vec![own];
        for noun in written.iter().map(|noun| singular(noun)).filter(|noun| is_term(noun, 2)) {
            let is_taken = nouns
                .iter()
                .chain(&rivals)
                .chain(self.ways.iter().map(|way| &way.names[0]))
                .any(|name| is_same(name, &noun));
            if !is_taken && !self.sorts.contains(&noun) && self.context.inputs.leads_back(&noun, &nouns[0], &rivals)? {
                nouns.push(noun);
            }
        }
        Ok(nouns)
    }

    /// The `entry` with those of the `written` words that pass.
    pub(super) fn relation(
        &self,
        place: usize,
        mut entry: RelationEntry,
        written: RelationEntry,
        report: &mut Report,
    ) -> Result<RelationEntry, Error> {
        let (way, rivals) = (&self.ways[place], self.ways.rivals(place).map(|other| &self.ways[other]).collect_vec());
        let form = way.hops.iter().fold(Expr::entity(Name::bare("X")), |set, hop| hop.apply(set));
        let objects: Vec<Term> = way.pairs.iter().map(|(_, object)| object.clone()).unique().take(40).collect();
        let answers = self.context.inputs.graph.labels(&objects)?;
        let mut sift = |kept: &mut Vec<String>, written: &[String], judge: &dyn Fn(&str) -> Result<Verdict, Error>| {
            for text in written.iter().map(|text| text.trim_end_matches('.')) {
                let verdict = if kept.iter().any(|other| singular(other) == singular(text)) {
                    Err(Reason::Duplicate)
                } else {
                    judge(text)?
                };
                report.count(&form, false, &way.names[0], text, verdict);
                kept.extend(verdict.is_ok().then(|| text.to_owned()));
            }
            Ok::<_, Error>(())
        };
        // People drop the first word of "product manager".
        let head =
            entry.nouns.first().and_then(|name| name.split(' ').collect_tuple()).map(|(_, head)| head.to_owned());
        let head = head.filter(|head| !is_in("date number amount", head));
        let asked_for = written.questions.iter().filter_map(|question| {
            let rest =
                question.strip_prefix("What is ").or_else(|| question.strip_prefix("What's "))?.trim_end_matches('?');
            rest.strip_prefix("X's ").or_else(|| rest.strip_prefix("the ")?.strip_suffix(" of X")).map(str::to_owned)
        });
        let nouns = asked_for.filter(|_| !entry.nouns.is_empty()).interleave(written.nouns).chain(head).collect_vec();
        sift(&mut entry.nouns, &nouns, &|noun| self.noun(noun, way, &rivals, &answers))?;
        let taken = entry.nouns.clone();
        sift(&mut entry.roles, &written.roles, &|role| Ok(self.role(role, way, &rivals, &taken)))?;
        sift(&mut entry.verbs, &written.verbs, &|sentence| self.verb(sentence, way, &rivals, &written.verbs))?;
        let adjective = |word: &str, opposite: &[String]| {
            Ok(require(is_term(word, 1), Reason::NotAQuestion)
                .and(require(!opposite.iter().any(|other| other == word), Reason::Ambiguous)))
        };
        sift(&mut entry.much, &written.much, &|word| adjective(word, &written.little))?;
        sift(&mut entry.little, &written.little, &|word| adjective(word, &written.much))?;
        sift(&mut entry.questions, &written.questions, &|question| self.question(question, way, &rivals, &answers))?;
        Ok(entry)
    }

    fn round_trip(&self, text: &str, way: &Way, rivals: &[&Way], plain: fn(&Way) -> String) -> Result<Verdict, Error> {
        let leads_back = self.context.inputs.leads_back(
            text,
            &plain(way),
            &rivals.iter().map(|rival| plain(rival)).collect_vec(),
        )?;
        Ok(require(leads_back, Reason::NoRoundTrip))
    }

    fn is_class(&self, noun: &str) -> bool {
        self.context.phrasebook.class_nouns().any(|class| is_same(class, noun))
    }

    fn noun(&self, noun: &str, way: &Way, rivals: &[&Way], answers: &[String]) -> Result<Verdict, Error> {
        let is_taken = rivals.iter().any(|rival| is_same(&rival.names[0], noun)) || self.is_class(noun);
        Ok(match () {
            () if !is_term(noun, 3) || content_stems(noun).is_empty() || noun.ends_with(" of") => {
                Err(Reason::NotAQuestion)
            }
            () if answers.iter().any(|answer| answer.eq_ignore_ascii_case(noun)) => Err(Reason::LeakedAnswer),
            () if is_taken => Err(Reason::Ambiguous),
            // To the judge, a word can be nearer to "children" than to "parents", and yet nearer to "parent" than to "child".
            () => self
                .round_trip(noun, way, rivals, own_noun)?
                .or(self.round_trip(noun, way, rivals, |way| singular(&own_noun(way)))?),
        })
    }

    /// Where the graph has a relation each way, as for parents and children, a role would be the other one's noun.
    fn role(&self, role: &str, way: &Way, rivals: &[&Way], nouns: &[String]) -> Verdict {
        require(is_term(role, 2) && !content_stems(role).is_empty(), Reason::NotAQuestion)?;
        require(!self.is_class(role), Reason::Ambiguous)?;
        require(way.is_symmetric || !nouns.iter().any(|noun| is_same(noun, role)), Reason::DirectionChanged)?;
        require(
            (way.is_symmetric || !way.has_inverse) && !rivals.iter().any(|rival| is_same(&rival.names[0], role)),
            Reason::Ambiguous,
        )
    }

    fn verb(&self, sentence: &str, way: &Way, rivals: &[&Way], all: &[String]) -> Result<Verdict, Error> {
        let is_verb =
            |verb: &str| verb.split(' ').next().is_some_and(|first| first.ends_with('s') || first.ends_with("ed"));
        let Some((verb, y_is_first)) = verb_of(sentence).filter(|(verb, _)| is_term(verb, 5) && is_verb(verb)) else {
            return Ok(Err(Reason::NotAQuestion));
        };
        let (said, own) = (content_stems(verb), content_stems(&way.names[0]));
        let names_rival = |rival: &&Way| {
            rival.names[0] != way.names[0]
                && content_stems(&rival.names[0]).iter().any(|stem| said.contains(stem) && !own.contains(stem))
        };
        // Y is the manager, so it is Y who manages.
        let has_own_root = said.iter().any(|stem| own.iter().any(|name| name.starts_with(stem)));
        let is_turned = way.grammar.is_noun() && has_own_root && y_is_first == verb.ends_with(" by");
        let goes_both_ways = all.iter().any(|other| verb_of(other) == Some((verb, !y_is_first)));
        let alike =
            rivals.iter().copied().filter(|rival| rival.objects.kinds.overlaps(&way.objects.kinds)).collect_vec();
        Ok(match () {
            () if !marks(&words(verb)).iter().all(|mark| marks(&words(&way.names[0])).contains(mark))
                && !verb.ends_with("under") =>
            {
                Err(Reason::OperatorChanged)
            }
            () if way.loops() && !way.is_symmetric && (is_turned || goes_both_ways || said.is_empty()) => {
                Err(Reason::DirectionChanged)
            }
            () if way.grammar.is_noun()
                && (is_turned && verb.ends_with(" of") || said.is_empty() && !verb.contains("ed ")) =>
            {
                Err(Reason::PartLost)
            }
            () if alike.iter().any(names_rival) => Err(Reason::Ambiguous),
            () => self.round_trip(sentence, way, &alike, |way| plain_sentence(way, way.grammar))?,
        })
    }

    fn question(&self, question: &str, way: &Way, rivals: &[&Way], answers: &[String]) -> Result<Verdict, Error> {
        let (source, said) = (plain_question(way, way.grammar), words(question));
        let fits = match asks(&said) {
            Asks::What => true,
            Asks::Truth => false,
            Asks::When => way.gives == ValueType::Date,
            Asks::Amount => way.gives == ValueType::Number,
            Asks::Who | Asks::Where | Asks::Reason => !way.gives.is_ordered(),
        };
        let verdict = require(is_about_x(question), Reason::EntityChanged)
            .and_then(|()| surface::filter(question, &source, answers.iter()))
            .and_then(|()| surface::keeps_names_and_numbers(question, &source))
            .and(require(fits, Reason::AnswerTypeChanged))
            .and(require(marks(&said) == marks(&words(&source)), Reason::OperatorChanged));
        if verdict.is_ok() {
            self.round_trip(question, way, rivals, |way| plain_question(way, way.grammar))
        } else {
            Ok(verdict)
        }
    }
}
