//! What a question must say to mean a form.

use pgda_graph::ValueType;
use pgda_sexpr::{Expr, Extreme, Name, Relation, Role};

use crate::glossary::Glossary;
use crate::wording::{slot_number, slot_of};
use crate::words::{is_function_word, stem, words};

/// One thing that a form says: a relation, a class, a value, an operator or an unnamed entity.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature {
    pub(crate) key: String,
    /// The stems of its own name.
    pub(crate) name: Vec<String>,
    /// Those of them that tell it from others: `birth`, beside a `place of death`.
    pub(crate) telling: Vec<String>,
}

impl Feature {
    fn named(key: String, name: &str) -> Self {
        let name = content_stems(name);
        Self { key, telling: name.clone(), name }
    }
}

/// One hop from a named entity towards the answer.
pub(crate) struct Hop {
    pub(crate) feature: Feature,
    /// Its two ends are of one kind, so only the wording tells its direction.
    pub(crate) loops: bool,
}

pub(crate) struct Meaning {
    /// Everything that the words of a question may stand for.
    pub(crate) features: Vec<Feature>,
    /// How many of the features, from the first, a rewording has to keep. The rest are operators.
    pub(crate) parts: usize,
    /// The hops from the first entity outwards.
    pub(crate) chain: Vec<Hop>,
    pub(crate) gives: ValueType,
    pub(crate) is_count: bool,
}

impl Meaning {
    pub(crate) fn of(frame: &Expr, glossary: &Glossary) -> Self {
        let mut features = Vec::new();
        frame.visit_names(|role, name| {
            features.extend(match role {
                Role::Relation => Some(relation_feature(name, glossary)),
                Role::Class => Some(Feature::named(format!("class {name}"), &glossary.noun(name))),
                Role::Entity if slot_of(name).is_some() => None,
                Role::Entity => Some(Feature::named(format!("entity {name}"), "")),
            });
        });
        let values = frame.literals().into_iter();
        features.extend(values.map(|value| Feature::named(format!("value {}", value.text), &value.text)));
        let parts = features.len();
        features.extend(operators(frame).into_iter().map(|key| Feature::named(key.to_owned(), "")));
        let hop = |relation: &Relation| Hop {
            feature: relation_feature(&relation.name, glossary),
            loops: glossary.sense(&relation.name).is_none_or(|sense| sense.loops),
        };
        Self {
            features,
            parts,
            chain: chain(frame).unwrap_or_default().into_iter().map(hop).collect(),
            gives: glossary.gives(frame),
            is_count: matches!(frame, Expr::Count(_)),
        }
    }
}

fn relation_feature(name: &Name, glossary: &Glossary) -> Feature {
    // "located in" has no word of its own, so what it leads to stands for it.
    let words = glossary.sense(name).and_then(|sense| match content_stems(&sense.words).is_empty() {
        true => sense.objects.noun.as_deref(),
        false => Some(&sense.words),
    });
    let mut feature = Feature::named(format!("relation {name}"), words.unwrap_or_default());
    feature.telling = glossary.rarest(&feature.name);
    feature
}

fn operators(form: &Expr) -> Vec<&'static str> {
    let own = match form {
        Expr::Count(_) => Some("count"),
        Expr::Superlative { extreme: Extreme::Max, .. } => Some("max"),
        Expr::Superlative { extreme: Extreme::Min, .. } => Some("min"),
        Expr::Compare { .. } => Some("compare"),
        _ => None,
    };
    own.into_iter().chain(form.children().into_iter().flat_map(operators)).collect()
}

fn chain(form: &Expr) -> Option<Vec<&Relation>> {
    match form {
        Expr::Entity(name) => (slot_of(name).and_then(slot_number) == Some(0)).then(Vec::new),
        Expr::Join(relation, set) => Some([chain(set)?, vec![relation]].concat()),
        _ => form.children().into_iter().find_map(chain),
    }
}

/// The stem of a word that may stand for a feature.
pub(crate) fn content_stem(word: &str) -> Option<&str> {
    let is_content = !is_function_word(word) && slot_number(word).is_none();
    is_content.then(|| stem(word))
}

pub(crate) fn content_stems(text: &str) -> Vec<String> {
    words(text).iter().filter_map(|word| content_stem(word)).map(str::to_owned).collect()
}
