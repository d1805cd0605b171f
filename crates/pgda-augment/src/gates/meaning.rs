//! What a question must say to mean a form.

use pgda_graph::ValueType;
use pgda_sexpr::{Expr, Extreme, Name, Relation, Role};

use crate::phrasebook::Phrasebook;
use crate::wording::{slot_number, slot_of};
use crate::words::{is_function_word, stem, words};

/// The measures that English has adjectives for.
const MEASURES: [(&str, &str); 5] = [
    ("length", "long longer longest short shorter shortest"),
    ("height", "tall taller tallest high higher highest"),
    ("width", "wide wider widest narrow narrower narrowest"),
    ("weight", "weigh heavy heavier heaviest light lighter lightest"),
    ("price", "cost expensive cheap cheaper cheapest"),
];

/// One thing that a form says: a relation, a class, a value, an operator or an unnamed entity.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Feature {
    pub(crate) key: String,
    pub(crate) is_relation: bool,
    /// The stems of its own name.
    pub(crate) name: Vec<String>,
    /// Those of them that tell it from others: `birth`, beside a `place of death`.
    pub(crate) telling: Vec<String>,
}

impl Feature {
    fn named(key: String, name: &str) -> Self {
        let name = content_stems(name);
        Self { key, is_relation: false, telling: name.clone(), name }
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
    /// The class or relation that the answers are of.
    pub(crate) asked: Option<Feature>,
    /// The hops from the first entity outwards.
    pub(crate) chain: Vec<Hop>,
    pub(crate) gives: ValueType,
    pub(crate) is_count: bool,
    /// The answer is the value of a relation, and not the members of a class.
    pub(crate) is_value: bool,
    /// The whole form is the value of one relation for one entity.
    pub(crate) is_simple: bool,
    /// Stems that add nothing: what its nodes are anyway.
    pub(crate) implied: Vec<String>,
}

impl Meaning {
    pub(crate) fn of(frame: &Expr, phrasebook: &Phrasebook) -> Self {
        let mut features = Vec::new();
        frame.visit_names(|role, name| {
            features.extend(match role {
                Role::Relation => Some(relation_feature(name, phrasebook)),
                Role::Class => Some(class_feature(name, phrasebook)),
                Role::Entity if slot_of(name).is_some() => None,
                Role::Entity => Some(Feature::named(format!("entity {name}"), "")),
            });
        });
        let values = frame.literals().into_iter();
        features.extend(values.map(|value| Feature::named(format!("value {}", value.text), &value.text)));
        let parts = features.len();
        features.extend(operators(frame).into_iter().map(|key| Feature::named(key.to_owned(), "")));
        let hop = |relation: &Relation| Hop {
            feature: relation_feature(&relation.name, phrasebook),
            loops: phrasebook.sense(&relation.name).is_none_or(|sense| sense.loops),
        };
        let senses = || frame.names(Role::Relation).into_iter().filter_map(|name| phrasebook.sense(name));
        let nouns =
            senses().flat_map(|sense| [&sense.subjects.noun, &sense.objects.noun]).flatten().map(String::as_str);
        let time = senses().any(|sense| sense.gives == ValueType::Date).then_some("year date day");
        let number = (phrasebook.gives(frame) == ValueType::Number).then_some("number count");
        let is_value = matches!(frame, Expr::Join(relation, _) if relation.reversed);
        Self {
            implied: nouns.chain(time).chain(number).flat_map(content_stems).collect(),
            asked: asked(frame, phrasebook),
            is_value,
            is_simple: is_value && frame.depth() == 1,
            features,
            parts,
            chain: chain(frame).unwrap_or_default().into_iter().map(hop).collect(),
            gives: phrasebook.gives(frame),
            is_count: matches!(frame, Expr::Count(_)),
        }
    }
}

fn asked(form: &Expr, phrasebook: &Phrasebook) -> Option<Feature> {
    match form {
        Expr::Class(name) => Some(class_feature(name, phrasebook)),
        Expr::Join(relation, _) if relation.reversed => Some(relation_feature(&relation.name, phrasebook)),
        Expr::And(a, b) => asked(a, phrasebook).or_else(|| asked(b, phrasebook)),
        Expr::Count(set) | Expr::Superlative { set, .. } => asked(set, phrasebook),
        _ => None,
    }
}

fn class_feature(name: &Name, phrasebook: &Phrasebook) -> Feature {
    Feature::named(format!("class {name}"), &phrasebook.noun(name))
}

fn relation_feature(name: &Name, phrasebook: &Phrasebook) -> Feature {
    // "located in" has no word of its own, so what it leads to stands for it.
    let words = phrasebook.sense(name).and_then(|sense| match content_stems(&sense.words).is_empty() {
        true => sense.objects.noun.as_deref(),
        false => Some(&sense.words),
    });
    let mut feature = Feature::named(format!("relation {name}"), words.unwrap_or_default());
    feature.is_relation = true;
    feature.telling = phrasebook.rarest(&feature.name);
    for (_, adjectives) in MEASURES.iter().filter(|(measure, _)| words == Some(measure)) {
        feature.telling.extend(content_stems(adjectives));
        feature.name.extend(content_stems(adjectives));
    }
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

/// Whether two frames could be asked of one entity. If not, its kind tells their wordings apart.
pub(crate) fn share_entities(a: &Expr, b: &Expr, phrasebook: &Phrasebook) -> bool {
    let kinds = |frame| Some(&phrasebook.end(&(*chain(frame)?.first()?).clone().inverse())?.kinds);
    kinds(a).zip(kinds(b)).is_none_or(|(a, b)| a.overlaps(b))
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
