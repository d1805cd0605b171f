//! The words that people use for a graph's relations and classes, as a file that they can edit.

mod ask;
mod sift;

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use pgda_graph::{ClassInfo, Graph};
use pgda_sexpr::{Expr, Name};
use serde::{Deserialize, Serialize};

use crate::context::Context;
use crate::file::read_at_most;
use crate::phrasebook::Grammar;
use crate::ways::{Way, Ways};
use crate::wording::slot_number;
use crate::words::words;
use crate::{Error, Inputs, Report, Settings};

const VERSION: u32 = 1;
const MOST_KIBIBYTES: u64 = 4096;

/// Words for a graph's relations and classes. It prints as its TOML file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Glossary {
    version: u32,
    /// The user's own terms, each a noun phrase with the form of its members.
    pub terms: BTreeMap<String, String>,
    /// By the name of a class.
    pub classes: BTreeMap<String, ClassEntry>,
    /// By the name of a relation, or of two around a mediator: `term/mayor`.
    pub relations: BTreeMap<String, RelationEntry>,
}

/// How a class is said.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ClassEntry {
    /// For one member: `ship`, `vessel`.
    pub nouns: Vec<String>,
}

/// How a relation from X to Y is said. The first of each list is used most.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RelationEntry {
    /// Y is the … of X: `mentor`, `teacher`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nouns: Vec<String>,
    /// X is a … of Y: `pupil`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<String>,
    /// Sentences that start with one of the two and end with the other: `Y teaches X`, `X learns from Y`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub verbs: Vec<String>,
    /// What X is if the number Y is large: `long`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub much: Vec<String>,
    /// What X is if it is small: `short`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub little: Vec<String>,
    /// Questions that Y answers: `Where was X born?`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub questions: Vec<String>,
}

impl Default for Glossary {
    fn default() -> Self {
        Self { version: VERSION, terms: BTreeMap::new(), classes: BTreeMap::new(), relations: BTreeMap::new() }
    }
}

impl Display for Glossary {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&toml::to_string(self).map_err(|_| std::fmt::Error)?)
    }
}

/// The settings' glossary file, if any, with the writer's entries for the weightiest relations and classes that it lacks.
pub fn glossary(inputs: Inputs<'_>, settings: &Settings, seed: u64) -> Result<(Glossary, Report), Error> {
    let context = Context::new(inputs, settings)?;
    Glossary::complete(&context, &Ways::of(&context)?, seed)
}

impl Glossary {
    /// Reads a file, and checks it against the graph.
    pub fn read(path: &Path, graph: &dyn Graph) -> Result<Self, Error> {
        let fault = |entry: &str, cause: &dyn Display| Error::Glossary {
            place: format!("{}{entry}", path.display()),
            cause: cause.to_string(),
        };
        let text = read_at_most(MOST_KIBIBYTES, path).map_err(|cause| fault("", &cause))?;
        let mut glossary: Self = toml::from_str(&text).map_err(|cause| fault("", &cause))?;
        if glossary.version != VERSION {
            return Err(fault(
                "",
                &format!("its format version is {}, and this release reads version {VERSION}", glossary.version),
            ));
        }
        for (term, form) in &glossary.terms {
            term_form(form, graph).map_err(|cause| fault(&format!(", term `{term}`"), &cause))?;
        }
        for (key, mut entry) in std::mem::take(&mut glossary.classes) {
            tidy(&mut entry.nouns);
            let added = shortest_class(&key, graph).and_then(|short| add_once(&mut glossary.classes, short, entry));
            added.map_err(|cause| fault(&format!(", class `{key}`"), &cause))?;
        }
        for (key, mut entry) in std::mem::take(&mut glossary.relations) {
            let RelationEntry { nouns, roles, verbs, much, little, questions } = &mut entry;
            [nouns, roles, verbs, much, little, questions].into_iter().for_each(tidy);
            let short = entry.check().and_then(|()| shortest_key(&key, graph));
            let added = short.and_then(|short| add_once(&mut glossary.relations, short, entry));
            added.map_err(|cause| fault(&format!(", relation `{key}`"), &cause))?;
        }
        Ok(glossary)
    }

    pub(crate) fn complete(context: &Context<'_>, ways: &Ways, seed: u64) -> Result<(Self, Report), Error> {
        let own = context.settings.cold.glossary.as_deref().map(|path| Self::read(path, context.inputs.graph));
        let mut glossary = own.transpose()?.unwrap_or_default();
        let is_unused = |key: &&String| !ways.are_cut() && ways.iter().all(|way| way.key != **key);
        if let Some((key, path)) =
            glossary.relations.keys().find(is_unused).zip(context.settings.cold.glossary.as_ref())
        {
            let near: Vec<_> = ways.iter().map(|way| &way.key).filter(|own| own.contains(key.as_str())).collect();
            let cause = format!("no question can ask for it alone; those that hold it are {near:?}");
            return Err(Error::Glossary { place: format!("{}, relation `{key}`", path.display()), cause });
        }
        let report = ask::fill(&mut glossary, context, ways, seed)?;
        Ok((glossary, report))
    }
}

type Cause = Box<dyn std::error::Error>;

pub(crate) fn term_form(text: &str, graph: &dyn Graph) -> Result<Expr, Cause> {
    Ok(graph.resolve(&text.parse()?)?)
}

pub(crate) fn class_key(class: &ClassInfo, graph: &dyn Graph) -> Result<String, Error> {
    Ok(graph.shorten(&Expr::class(Name::iri(&class.iri)))?.to_string())
}

/// Drops stray spaces and empty words, which would go into questions as they stand.
fn tidy(words: &mut Vec<String>) {
    *words = words.iter().map(|word| word.trim().to_owned()).filter(|word| !word.is_empty()).collect();
}

fn add_once<T>(entries: &mut BTreeMap<String, T>, key: String, entry: T) -> Result<(), Cause> {
    match entries.insert(key.clone(), entry) {
        Some(_) => Err(format!("`{key}` has two entries, under different names").into()),
        None => Ok(()),
    }
}

/// A class's key as [`class_key`] gives it.
fn shortest_class(key: &str, graph: &dyn Graph) -> Result<String, Cause> {
    match graph.shorten(&key.parse()?)? {
        class @ Expr::Class(_) => Ok(class.to_string()),
        _ => Err("it is not a class; words for any other set go under `terms`".into()),
    }
}

/// A relation's key as [`Way::key`] has it.
fn shortest_key(key: &str, graph: &dyn Graph) -> Result<String, Cause> {
    let mut is_in_iri = false;
    let steps = key.split(|letter| {
        is_in_iri = letter == '<' || is_in_iri && letter != '>';
        letter == '/' && !is_in_iri
    });
    let shorten = |step: &str| {
        let (mark, name) = step.split_at(usize::from(step.starts_with('^')));
        let short = graph.shorten(&term_form(&format!("(HAS {name})"), graph)?)?;
        Ok(format!("{mark}{}", short.names(pgda_sexpr::Role::Relation)[0]))
    };
    Ok(steps.map(shorten).collect::<Result<Vec<_>, Cause>>()?.join("/"))
}

/// The words between X and Y in a sentence, and whether Y comes first.
pub(crate) fn verb_of(sentence: &str) -> Option<(&str, bool)> {
    let (first, rest) = sentence.trim().trim_end_matches('.').split_once(' ')?;
    let (verb, last) = rest.rsplit_once(' ')?;
    let ends = (slot_number(first)?, slot_number(last)?);
    matches!(ends, (0, 1) | (1, 0)).then_some((verb.trim(), ends.0 == 1))
}

impl RelationEntry {
    /// What the relation's own name says.
    pub(crate) fn by_name(way: &Way, grammar: Grammar) -> Self {
        let name = &way.names[0];
        match grammar {
            Grammar::Noun | Grammar::Unsure => Self { nouns: way.names.clone(), ..Self::default() },
            Grammar::Verb => Self { verbs: vec![format!("X {name} Y")], ..Self::default() },
            Grammar::Predicate => {
                Self { verbs: vec![format!("X is {name} Y")], nouns: way.names[1..].to_vec(), ..Self::default() }
            }
            Grammar::Event => Self {
                nouns: vec![format!("{name} date")],
                questions: vec![format!("When was X {name}?")],
                ..Self::default()
            },
        }
    }

    fn check(&self) -> Result<(), Cause> {
        if let Some(sentence) = self.verbs.iter().find(|sentence| verb_of(sentence).is_none()) {
            return Err(format!("`{sentence}` must start with X and end with Y, or the other way round").into());
        }
        match self.questions.iter().find(|question| !is_about_x(question)) {
            Some(question) => Err(format!("`{question}` must hold X once, and no Y or Z").into()),
            None => Ok(()),
        }
    }
}

fn is_about_x(question: &str) -> bool {
    words(question).iter().filter_map(|word| slot_number(word)).eq([0])
}
