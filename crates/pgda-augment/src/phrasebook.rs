//! How the schema's relations and classes are said in English.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use pgda_graph::{ClassInfo, Hop, Kinds, RelationInfo, Schema, ValueType, readable_name};
use pgda_sexpr::{Expr, Name, Relation, local_name};

use crate::gates::meaning::content_stems;
use crate::words::{is_in, is_preposition, stem, words};

/// Above this [`Schema::fan`], a hop's results are spoken of in the plural.
pub(crate) const MANY: f64 = 1.3;

/// The part of speech of a relation's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Grammar {
    /// "the *captain* of X"
    Noun,
    /// "X *supplies* Y", "X *works for* Y"
    Verb,
    /// "X is *based in* Y"
    Predicate,
    /// "X was *launched*" on a date.
    Event,
    /// "Reviews", a noun or a verb, or "films in this genre". It is read as a noun, for the writer to mend.
    Unsure,
}

impl Grammar {
    pub(crate) fn is_noun(self) -> bool {
        matches!(self, Self::Noun | Self::Unsure)
    }
}

/// How one relation is said.
pub(crate) struct Sense {
    pub(crate) words: String,
    pub(crate) grammar: Grammar,
    pub(crate) gives: ValueType,
    /// A node can be at either end.
    pub(crate) loops: bool,
    pub(crate) subjects: End,
    pub(crate) objects: End,
}

/// The nodes at one end of a relation.
pub(crate) struct End {
    /// What they all are, if there is a word for it.
    pub(crate) noun: Option<String>,
    /// A node at the other end tends to have several of them.
    pub(crate) many: bool,
    pub(crate) has_classes: bool,
    pub(crate) kinds: Kinds,
}

pub(crate) struct Phrasebook {
    senses: BTreeMap<String, Sense>,
    nouns: BTreeMap<String, String>,
    /// In how many relations' names each stem is.
    uses: BTreeMap<String, usize>,
}

impl Phrasebook {
    /// The questions settle whether a name is a noun or a verb.
    pub(crate) fn new(schema: &Schema, questions: &[&str]) -> Self {
        let usage = Usage::of(questions);
        let sense = |relation: &RelationInfo| (relation.iri.clone(), Sense::of(relation, schema, &usage));
        let senses: BTreeMap<_, _> = schema.data_relations().map(sense).collect();
        let names: BTreeSet<_> = senses.values().map(|sense| &sense.words).collect();
        let uses = names.iter().flat_map(|name| content_stems(name)).counts().into_iter().collect();
        let nouns = schema.classes().iter().map(|class| (class.iri.clone(), class_noun(class))).collect();
        Self { senses, nouns, uses }
    }

    pub(crate) fn sense(&self, relation: &Name) -> Option<&Sense> {
        self.senses.get(relation.as_str())
    }

    /// The end that `(JOIN relation S)` gives.
    pub(crate) fn end(&self, relation: &Relation) -> Option<&End> {
        let sense = self.sense(&relation.name)?;
        Some(if relation.reversed { &sense.objects } else { &sense.subjects })
    }

    pub(crate) fn noun(&self, class: &Name) -> String {
        self.nouns.get(class.as_str()).cloned().unwrap_or_else(|| plain_words(class.as_str(), None).join(" "))
    }

    pub(crate) fn class_nouns(&self) -> impl Iterator<Item = &String> {
        self.nouns.values()
    }

    /// Whether a stem is the whole name of a relation or a class.
    pub(crate) fn has_name(&self, stem: &str) -> bool {
        self.senses
            .values()
            .map(|sense| &sense.words)
            .chain(self.class_nouns())
            .any(|name| content_stems(name) == [stem])
    }

    /// Those of a name's stems that the fewest other relations share.
    pub(crate) fn rarest(&self, stems: &[String]) -> Vec<String> {
        stems.iter().cloned().min_set_by_key(|stem| self.uses.get(stem).copied())
    }

    /// What a form's answers are.
    pub(crate) fn gives(&self, form: &Expr) -> ValueType {
        match form {
            Expr::Count(_) | Expr::Aggregate { .. } => ValueType::Number,
            Expr::Join(relation, _) if relation.reversed => {
                self.sense(&relation.name).map_or(ValueType::Entity, |sense| sense.gives)
            }
            _ => ValueType::Entity,
        }
    }
}

impl Sense {
    fn of(relation: &RelationInfo, schema: &Schema, usage: &Usage) -> Self {
        let (forward, backward) = (Hop::forward(&relation.iri), Hop::backward(&relation.iri));
        let (words, grammar) =
            parse_name(&plain_words(&relation.iri, Some(&relation.label)), relation.value_type, usage);
        Self {
            words,
            grammar,
            gives: relation.value_type,
            loops: schema.after(&forward).overlaps(schema.after(&backward)),
            subjects: End::after(&backward, schema),
            objects: End::after(&forward, schema),
        }
    }
}

impl End {
    fn after(hop: &Hop, schema: &Schema) -> Self {
        let kinds = schema.after(hop);
        let classes = schema.classes_of(kinds);
        let common = classes.iter().filter(|class| schema.within_class(kinds, &class.iri) == *kinds);
        // A mediator is called after the relation that leads to it: a term, a marriage.
        let mediator_noun = || {
            let ways_in = schema.hops(kinds).into_iter().filter(|hop| *hop == &Hop::backward(&hop.relation));
            let way_in = schema.relation(&ways_in.exactly_one().ok()?.relation)?;
            schema.are_mediators(kinds).then(|| plain_words(&way_in.iri, Some(&way_in.label)).join(" "))
        };
        Self {
            noun: common
                .min_by_key(|class| class.size)
                .map(|class| class_noun(class))
                .or_else(mediator_noun)
                .or_else(|| (schema.value_type(hop) == ValueType::Date).then(|| "date".to_owned())),
            kinds: kinds.clone(),
            many: schema.fan(hop) > MANY,
            has_classes: !classes.is_empty(),
        }
    }
}

fn class_noun(class: &ClassInfo) -> String {
    plain_words(&class.iri, Some(&class.label)).join(" ")
}

/// The words of a label. Without one of its own, a dotted name such as Freebase's gives its last part.
pub(crate) fn plain_words(iri: &str, label: Option<&str>) -> Vec<String> {
    let last_part = local_name(iri).rsplit('.').next().unwrap_or(iri);
    let own_label = label.filter(|label| !label.eq_ignore_ascii_case(&readable_name(iri)));
    let mut words = words(&own_label.map_or_else(|| readable_name(last_part), str::to_owned));
    words.retain(|word| word != "s");
    words
}

fn parse_name(name: &[String], gives: ValueType, usage: &Usage) -> (String, Grammar) {
    let name: Vec<_> = name.iter().map(String::as_str).collect();
    let ends_in_s = |word: &str| word.ends_with('s') && !["ss", "us", "is"].iter().any(|end| word.ends_with(end));
    let (words, grammar) = match (&name[..], gives) {
        (["from"], ValueType::Date) => (&["start", "date"][..], Grammar::Noun),
        (["to" | "until"], ValueType::Date) => (&["end", "date"][..], Grammar::Noun),
        _ if name.iter().any(|word| is_in("this these", word)) => (&name[..], Grammar::Unsure),
        (["has", rest @ ..], _) if !rest.is_empty() => (rest, Grammar::Noun),
        (["is", rest @ ..], ValueType::Entity) if !rest.is_empty() => (rest, Grammar::Predicate),
        ([verb] | [verb, "at" | "in" | "on"], ValueType::Date) if verb.ends_with("ed") || *verb == "born" => {
            (&name[..1], Grammar::Event)
        }
        ([first, .., last], _) if is_preposition(last) && ends_in_s(first) => (&name[..], Grammar::Verb),
        ([.., last], _) if is_preposition(last) => (&name[..], Grammar::Predicate),
        ([first, _], ValueType::Entity) if is_in("in on at", first) => (&name[..1], Grammar::Predicate),
        ([verb], ValueType::Entity) if verb.ends_with("ed") && !verb.ends_with("eed") => (&name[..], Grammar::Verb),
        ([word], ValueType::Entity) if ends_in_s(word) => (&name[..], usage.grammar(word)),
        ([first, ..], ValueType::Entity) if ends_in_s(first) => (&name[..], Grammar::Unsure),
        _ => (&name[..], Grammar::Noun),
    };
    (words.join(" "), grammar)
}

/// For each stem in some questions, how many more times it is used as a noun than otherwise.
struct Usage(BTreeMap<String, i64>);

impl Usage {
    fn of(questions: &[&str]) -> Self {
        let mut votes = BTreeMap::new();
        for question in questions {
            let padded = [vec![String::new()], words(question), vec![String::new()]].concat();
            for (before, word, after) in padded.iter().tuple_windows() {
                let is_noun = is_in("the a 's whose what which many", before) || is_in("of 's", after);
                *votes.entry(stem(word).to_owned()).or_default() += if is_noun { 1 } else { -1 };
            }
        }
        Self(votes)
    }

    fn grammar(&self, word: &str) -> Grammar {
        match self.0.get(stem(word)) {
            Some(1..) => Grammar::Noun,
            Some(..=-1) => Grammar::Verb,
            _ => Grammar::Unsure,
        }
    }
}
