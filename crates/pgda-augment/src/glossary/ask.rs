//! The short jobs that the writer gets for a glossary.

use std::cmp::Reverse;

use itertools::Itertools;
use pgda_graph::ValueType;
use pgda_sexpr::Name;

use super::sift::Sifter;
use super::{ClassEntry, Glossary, RelationEntry, class_key};
use crate::context::Context;
use crate::inflect::{singular, with_article};
use crate::phrasebook::Grammar;
use crate::ways::{Way, Ways};
use crate::writer::Prompt;
use crate::{Error, Reply, Report};

/// A prompt, and the room for its replies.
struct Task {
    name: &'static str,
    built_in: &'static str,
    lines: usize,
    tokens_a_line: usize,
    temperature: f32,
}

macro_rules! task {
    ($name:literal, $lines:literal x $tokens:literal, $temperature:literal) => {
        Task {
            name: $name,
            built_in: include_str!(concat!("../../prompts/", $name)),
            lines: $lines,
            tokens_a_line: $tokens,
            temperature: $temperature,
        }
    };
}

const GRAMMAR: Task = task!("grammar.txt", 1 x 2, 0.0);
const NOUNS: Task = task!("nouns.txt", 1 x 22, 0.3);
const SORTS: Task = task!("sorts.txt", 1 x 18, 0.3);
const VERBS: Task = task!("verbs.txt", 4 x 8, 0.3);
const ROLES: Task = task!("roles.txt", 1 x 12, 0.3);
const ADJECTIVES: Task = task!("adjectives.txt", 2 x 13, 0.3);
const QUESTIONS: Task = task!("questions.txt", 4 x 10, 0.3);

struct Asker<'a> {
    context: &'a Context<'a>,
    seed: u64,
    report: Report,
}

impl Asker<'_> {
    /// The reply to each input; an empty one where there is no input.
    fn ask(&mut self, task: &Task, inputs: impl Iterator<Item = Option<String>>) -> Result<Vec<Reply>, Error> {
        let own = self.context.settings.cold.prompts.as_ref().map(|folder| folder.join(task.name));
        let own = own.filter(|file| file.exists() || !file.parent().is_some_and(|folder| folder.is_dir()));
        let (prompt, inputs) = (Prompt::load(own.as_deref(), task.built_in)?, inputs.collect_vec());
        let requests =
            inputs.iter().flatten().map(|input| prompt.request(input, task.lines, task.tokens_a_line, (self.seed, 0)));
        let replies = self.context.inputs.replies(&requests.collect_vec(), task.temperature)?;
        self.report.pay_for(&replies);
        let mut replies = replies.into_iter();
        Ok(inputs.iter().map(|input| input.as_ref().and_then(|_| replies.next()).unwrap_or_default()).collect())
    }

    fn add_classes(&mut self, glossary: &mut Glossary, sifter: &Sifter<'_>) -> Result<(), Error> {
        let Context { inputs, settings, phrasebook, .. } = self.context;
        let classes = inputs.schema.classes().iter().filter(|class| !class.is_metadata);
        let mut lacking = Vec::new();
        for class in classes.sorted_by_key(|class| Reverse(class.size)).take(settings.cold.max_entries) {
            let key = class_key(class, inputs.graph)?;
            lacking
                .extend((!glossary.classes.contains_key(&key)).then(|| (key, phrasebook.noun(&Name::iri(&class.iri)))));
        }
        let replies = self.ask(&NOUNS, lacking.iter().map(|(_, noun)| Some(with_article(noun))))?;
        for ((key, noun), reply) in lacking.into_iter().zip(replies) {
            glossary.classes.insert(key, ClassEntry { nouns: sifter.class_nouns(noun, items(&reply, ""))? });
        }
        Ok(())
    }

    fn add_relations(&mut self, glossary: &mut Glossary, sifter: &Sifter<'_>, ways: &Ways) -> Result<(), Error> {
        let wanted = ways.iter().enumerate().take(self.context.settings.cold.max_entries);
        let (places, ways): (Vec<_>, Vec<_>) =
            wanted.filter(|(_, way)| !glossary.relations.contains_key(&way.key)).unzip();
        let verdicts = self.ask(&GRAMMAR, ways.iter().map(|way| in_doubt(way)))?;
        let grammar = |(&way, verdict): (&&'_ Way, Reply)| match way.grammar {
            Grammar::Unsure
                if Reply { cut: false, ..verdict.clone() }
                    .lines()
                    .first()
                    .is_some_and(|line| line.to_lowercase().starts_with("verb")) =>
            {
                Grammar::Verb
            }
            own => own,
        };
        let grammars = ways.iter().zip(verdicts).map(grammar).collect_vec();
        let each = || ways.iter().copied().zip(grammars.iter().copied());
        let is_entity = |way: &Way| way.gives == ValueType::Entity;

        let nouns = self.ask(&NOUNS, each().map(|(way, grammar)| grammar.is_noun().then(|| possession(way))))?;
        let sorts =
            self.ask(&SORTS, each().map(|(way, grammar)| (grammar.is_noun() && way.loops()).then(|| possession(way))))?;
        let verbs = self.ask(
            &VERBS,
            each().map(|(way, grammar)| {
                is_entity(way).then(|| statement(way, if may_be_both(way) { Grammar::Verb } else { grammar }))
            }),
        )?;
        let roles =
            self.ask(&ROLES, each().map(|(way, grammar)| way.loops().then(|| statement(way, grammar) + " X is Y's")))?;
        let adjectives =
            self.ask(&ADJECTIVES, each().map(|(way, _)| (way.gives == ValueType::Number).then(|| possession(way))))?;
        let questions =
            self.ask(&QUESTIONS, each().map(|(way, grammar)| (!way.loops()).then(|| question(way, grammar))))?;

        let lines = |reply: &Reply| reply.lines().into_iter().take(VERBS.lines).map(str::to_owned).collect();
        for (at, (way, grammar)) in each().enumerate() {
            let written = RelationEntry {
                nouns: items(&nouns[at], "").into_iter().interleave(items(&sorts[at], "")).collect(),
                roles: items(&roles[at], ""),
                verbs: lines(&verbs[at]),
                much: items(&adjectives[at], "much:"),
                little: items(&adjectives[at], "little:"),
                questions: lines(&questions[at]),
            };
            let mut own = RelationEntry::by_name(way, grammar);
            if may_be_both(way) {
                own.verbs = RelationEntry::by_name(way, Grammar::Verb).verbs;
            }
            let entry = sifter.relation(places[at], own, written, &mut self.report)?;
            glossary.relations.insert(way.key.clone(), entry);
        }
        Ok(())
    }
}

pub(super) fn fill(glossary: &mut Glossary, context: &Context<'_>, ways: &Ways, seed: u64) -> Result<Report, Error> {
    let (mut asker, sifter) = (Asker { context, seed, report: Report::default() }, Sifter::new(context, ways)?);
    asker.add_classes(glossary, &sifter)?;
    asker.add_relations(glossary, &sifter, ways)?;
    Ok(asker.report)
}

/// The items of the lists in the lines that begin so. Of a list that was cut, the whole ones.
fn items(reply: &Reply, beginning: &str) -> Vec<String> {
    let whole = if reply.cut { &reply.text[..reply.text.rfind([',', '\n']).unwrap_or(0)] } else { &reply.text };
    let whole = Reply { text: whole.to_lowercase(), ..Reply::default() };
    let lists = whole.lines().into_iter().filter_map(|line| line.strip_prefix(beginning));
    // A list is one line with commas, or else an item a line.
    let lists = lists.take_while_inclusive(|list| !list.contains(',')).take(8);
    lists.flat_map(|list| list.split(',')).map(|item| item.trim().trim_end_matches('.').to_owned()).collect()
}

/// "a ship's captain"
fn possession(way: &Way) -> String {
    let owner = way.subjects.example.as_deref().map_or_else(|| "someone".to_owned(), with_article);
    format!("{owner}'s {}", singular(&way.names[0]))
}

/// "X is a ship. Y is a person. "
fn introduction<'a>(nouns: impl IntoIterator<Item = &'a Option<String>>) -> String {
    let sentences = ["X", "Y"]
        .into_iter()
        .zip(nouns)
        .filter_map(|(name, noun)| Some(format!("{name} is {}. ", with_article(noun.as_ref()?))));
    sentences.collect()
}

pub(super) fn plain_sentence(way: &Way, grammar: Grammar) -> String {
    let verb = RelationEntry::by_name(way, grammar).verbs.pop();
    verb.unwrap_or_else(|| format!("Y is the {} of X", singular(&way.names[0])))
}

fn statement(way: &Way, grammar: Grammar) -> String {
    format!("{}{}.", introduction([&way.subjects.example, &way.objects.example]), plain_sentence(way, grammar))
}

/// To take "covers" for a verb as well as a noun does no harm, unless only the wording tells the direction.
fn may_be_both(way: &Way) -> bool {
    way.grammar == Grammar::Unsure && !way.names[0].contains(' ') && (way.is_symmetric || !way.loops())
}

/// For a name such as "reviews", which may be a verb or a noun.
fn in_doubt(way: &Way) -> Option<String> {
    let words = [way.subjects.example.as_ref(), Some(&way.names[0]), way.objects.example.as_ref()];
    (way.grammar == Grammar::Unsure).then(|| words.into_iter().flatten().join(" "))
}

pub(super) fn plain_question(way: &Way, grammar: Grammar) -> String {
    let (name, thing) = (&way.names[0], way.objects.noun.as_deref().unwrap_or("thing"));
    match grammar {
        Grammar::Noun | Grammar::Unsure => format!("What is the {name} of X?"),
        Grammar::Verb => format!("What is the {thing} that X {name}?"),
        Grammar::Predicate => format!("What is the {thing} that X is {name}?"),
        Grammar::Event => format!("When was X {name}?"),
    }
}

fn question(way: &Way, grammar: Grammar) -> String {
    introduction([&way.subjects.example]) + &plain_question(way, grammar)
}
